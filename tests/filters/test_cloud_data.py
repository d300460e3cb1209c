"""The real psql against PostgreSQL, and the real aws against moto."""

import json

import pytest

from tests.filters.captures import select
from tests.filters.services import serving
from tests.support import TOOLS_HOME

PSQL = "psql -X -h 127.0.0.1 -p $PORT -U app postgres"
AWS = "aws --endpoint-url http://127.0.0.1:$PORT"
needs_postgres = pytest.mark.needs("psql", "runuser")
needs_moto = pytest.mark.needs("aws", TOOLS_HOME / "moto/bin/python")


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("psql"), "net.yaml", "database", ". ../postgres.sh") as service:
        yield service


@pytest.fixture(scope="module")
def moto(tmp_path_factory):
    command = "$RTK_TRIALS_HOME/moto/bin/python ../aws.py"
    with serving(tmp_path_factory.mktemp("aws"), "cloud.yaml", "aws", command) as service:
        yield service


@pytest.mark.parametrize(
    ("command", "condensed"),
    [
        ("psql -c q", True),
        ("psql -Xqf q.sql", True),
        ("psql -Uadmin -d cat -l", True),
        ("psql shop", False),
        ("psql -Ucarl", False),
        ("psql -Atc q", False),
        ("psql --csv -c q", False),
        ("psql -P format=html -c q", False),
        (r"psql -c q\watch", False),
        ("aws ec2 describe-instances --query R", True),
        ("aws --profile login iam list-users --output table", True),
        ("aws logs tail group", True),
        ("aws logs tail group --follow", False),
        ("aws iam list-users --output json", False),
        ("aws --output=text iam list-users", False),
        ("aws s3 cp s3://b/k -", False),
        ("aws --profile p sso login", False),
        ("aws configure", False),
        ("aws s3 ls help", False),
    ],
)
def test_select(command, condensed):
    assert (select(command.split()) is not None) == condensed


@needs_postgres
@pytest.mark.parametrize(
    ("options", "query", "rows"),
    [
        ("-P null=NULL", "values ('', null::int, 'a'), (null, 123456789, '')", ["|NULL|a", "NULL|123456789|"]),
        ("", "values ('', null, 1)", ["||1"]),
        ("", "values ('a | b', 1, 'c'), ('', 20, '|')", ["a | b\t1\tc", "\t20\t|"]),
        ("", "values ('  indented', 1, 'trailing  '), ('x', 2, ' y')", ["  indented|1|trailing  ", "x|2| y"]),
        ("", "values ('日本語', 1, 'e' || chr(769)), ('C++', 2, 'A+')", ["日本語 1 e\u0301", "C++ 2 A+"]),
        ("", "values (E'a\\n b', 1, E'日本\\nd\\ne'), ('f', 2, 'g')", ["a↵ b|1|日本↵d↵e", "f|2|g"]),
        ("", "select 1, 2, 3 where false", []),
    ],
)
def test_psql_cells_stay_as_psql_tells_them(database, options, query, rows):
    short = database.both(f'{PSQL} {options} -c "{query}"')[1].splitlines()
    assert short[1:-1] == rows
    assert short[-1].startswith(f"({len(rows)} row")


@needs_postgres
def test_psql_keeps_a_plans_indentation_and_an_errors_caret(database):
    assert "\n  ->  Seq Scan" in database.both(f"{PSQL} -c 'explain select * from orders order by note'")[1]
    bare, short = database.both(f"{PSQL} -c 'select nope from orders'")
    assert short == bare
    assert "^" in short


@needs_postgres
def test_psql_cuts_a_huge_result_and_keeps_what_follows(database):
    short = database.both(f"{PSQL} -c 'select generate_series(1, 20000)' -c 'select 4711 as last'")[1]
    assert short.endswith("]\n(20000 rows)\nlast\n4711\n(1 row)\n")
    key = short.partition("rtk recall ")[2][:5]
    assert database.run(f"rtk recall {key}").stdout.endswith(b"19999\n20000\n")


@needs_moto
def test_aws_json_is_the_same_with_its_paging_token(moto):
    bare, short = moto.both(f"{AWS} s3api list-objects-v2 --bucket shop --max-items 3")
    assert json.loads(short) == json.loads(bare)
    assert json.loads(short)["NextToken"]
    assert short.count("\n") == 1


@needs_moto
def test_aws_errors_stay(moto):
    bare, short = moto.both(f"{AWS} s3api list-objects-v2 --bucket absent")
    assert "NoSuchBucket" in short
    assert short == bare


@needs_moto
def test_aws_names_every_file_it_moved_and_leaves_an_objects_bytes_alone(moto):
    route, _, names = moto.run(f"rtk {AWS} s3 sync site s3://shop/www").stdout.decode().rpartition(": ")
    assert route == "upload: site/ to s3://shop/www/"
    assert sorted(names.split()) == sorted(path.name for path in (moto.project / "site").iterdir())
    assert moto.run(f"rtk {AWS} s3 cp s3://shop/www/index.html -").stdout == moto.run("seq 2000").stdout
