"""Each call runs in a real shell as Claude Code would run it, with the hook's stages before and after."""

import os
from pathlib import Path

import pytest

from rtk.core import ledger, recall
from rtk.hooks.turns.checks import is_check
from tests.calls import ShellCall
from tests.calls import bare as shell
from tests.hooks.corrections import lay
from tests.support import agent, ok, program, sh

SHELLS = ["bash", pytest.param("zsh", marks=pytest.mark.needs("zsh"))]
PYTEST = "pytest -p no:cacheprovider"


def call(command, name="bash", rc="", then="", **env):
    return ShellCall(command, **env).run(name, rc, then).end()


@pytest.fixture
def tools(home, project, monkeypatch):
    """`make` stands in for any check."""
    monkeypatch.setenv("PATH", f"{home}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    body = 'echo "args $# $*"; echo "error: first" >&2; printf "a\\0b\\377\\n"; echo "A=${A-}"; echo last; exit 3'
    program(home / "bin", "make", body)
    program(project, "run-tests.sh", body)
    return home / "bin"


def suite(*failing, passing=()):
    tests = [
        f"def test_{name}():\n    assert '{name}' == {name!r} * {1 + (name in failing)}\n"
        for name in (*failing, *passing)
    ]
    lay("test_app.py", text="".join(tests))


@pytest.mark.parametrize("name", SHELLS)
@pytest.mark.parametrize(
    "command",
    [
        "make 2>&1 | tail -1",
        "make 'a b' '' \"it's\" 2>&1 | od -c",
        "A=1 timeout 9 make |& tail -2",
        "set -euo pipefail; make 2>&1 | tail -1; echo unreachable",
        'make 2>&1 | tail -1; echo "${PIPESTATUS[*]-}${pipestatus[*]-}"',
        "make x >log 2>&1; echo $?; make 2>&1 | tail -1; v=$(make y 2>&1 | wc -c); echo $v",
        "(cd . && ./run-tests.sh *.sh) 2>&1 | tail -1",
        "for n in 1 2; do make $n 2>&1 | tail -1; done",
        "make 2>&1 | grep nothing",
    ],
)
def test_bytes_and_status_stay(tools, name, command):
    ended = call(command, name)
    assert (ended.status, ended.output) == shell(command, name)
    assert "status 3" in ended.said and ("error: first" in ended.said) == ("| od" not in command)


@pytest.mark.parametrize(
    "command",
    [
        "make 2>&1 | tail -1 > log",
        "make 2>&1 | tee log >/dev/null",
        "echo $(make 2>&1 | tail -1)",
        "make 2>&1 | tail -1 & wait",
        "make 2>&1 | cat",
        "echo y | make 2>/dev/null; echo a | cat",
        "type make; make 2>&1 | tail -1",
        "RTK_RAW=1 make 2>&1 | tail -1",
        "make --version 2>&1 | tail -1",
        "./no-tests.sh 2>&1 | tail -1 | sed 's/line [0-9]*//'",
        "ava 2>&1 | tail -1 | sed 's/line [0-9]*//'",
        ". none/bin/activate 2>/dev/null; ava 2>&1 | tail -1 | sed 's/line [0-9]*//'",
    ],
)
def test_left_alone(tools, command):
    ended = call(command)
    assert (ended.status, ended.output) == shell(command) and not any("pipe hid" in note for note in ended.notes)


@pytest.mark.parametrize("name", SHELLS)
def test_a_function_of_the_same_name_stays_in_charge(tools, name):
    rc = 'function make { echo "as ${FUNCNAME-$0}"; command make "$@"; }\n'
    command = "make a 2>/dev/null; make 2>&1 | head -1; make z 2>&1 | sed -n 1,2p"
    ended = call(command, name, rc)
    assert ended.output == shell(command, name, rc)[1] and "as make\nargs 1 z" in ended.output
    assert "status 3" in ended.said


@pytest.mark.parametrize("name", SHELLS)
def test_the_tool_meets_a_closed_pipe_at_its_next_write(tools, name):
    program(tools, "make", "echo one; until [ -e closed ]; do sleep 0.05; done; sleep 0.5; echo two; touch went-on")
    ended = call("make | { head -1; exec <&-; touch closed; }", name)
    assert ended.output == "one\n" and not Path("went-on").exists() and not ended.notes


def test_lines_are_not_held_back(tools):
    program(tools, "make", "printf one; until [ -e seen ]; do sleep 0.05; done; echo ' error: two'; exit 1")
    assert "status 1" in call("make | { head -c 3; touch seen; wc -l; }").notes[0]


def test_where_the_store_is_read_only(tools, home, tmp_path, monkeypatch):
    """root can write anywhere, so the test of the folder is made to fail."""

    monkeypatch.setenv("TMPDIR", str(tmp_path))
    begun = ShellCall("make 2>&1 | tail -1")
    [prelude] = home.glob(".local/share/rtk/shell/v1/" + "[0-9a-f]" * 8 + "*.sh")
    prelude.write_text(prelude.read_text().replace('[ -w "$_rtk_work" ]', "false"))
    assert "status 3" in begun.run().end().said
    assert list(tmp_path.glob("rtk-*/calls")) and not list(tmp_path.glob("rtk-*/calls/*"))


def test_the_report_of_the_whole_run_replaces_a_tail(tools):
    suite("parse", "parse_more", "store", passing=["fine"])
    ended = call(f"echo before; {PYTEST} 2>&1 | tail -3; echo after")
    before, heading, *report, totals, after = ended.shown.split("\n")
    assert (before, totals, after, ended.notes) == ("before", "3 failed, 1 passed", "after", [])
    assert heading.startswith("[pytest ended with status 1; this reports its whole run, not only what the pipe kept")
    for name in ("parse", "parse_more", "store"):
        assert ended.shown.count(f"FAIL test_{name} ") == 1 and any(f"{name}{name}" in line for line in report)
    stored = Path(recall.locate(heading.split()[-1].rstrip("]"), True, ended.env)).read_text()
    assert "test session starts" in stored
    assert [row["name"] for row in ledger.rows() if row["kind"] == "hidden"] == ["pytest"]
    assert call(f"{PYTEST} -q --tb=line 2>&1 | tail -4").shown.startswith("since the last run: 3 still failing\n")


@pytest.mark.parametrize("stages", ["tail -c 9", "cut -c1-200 | tail -n 1", "tee log | head -99 | tail -1"])
def test_other_ways_to_shorten(tools, stages):
    ended = call(f"make 2>&1 | {stages}")
    assert ended.shown.startswith("[make ended with status 3; ") and "error: first" in ended.shown and not ended.notes


def test_a_files_text_beside_the_report_stays_exact(tools):
    lay("a.txt", text="\n    indented\n\n")
    shown = call("cat a.txt; make 2>&1 | tail -1; cat a.txt; echo end").shown
    assert shown.startswith("\n    indented\n\n[make ended") and shown.endswith("last\n\n    indented\n\nend")


def test_under_pipefail_the_exit_trap_gives_the_report_and_no_note_repeats_it(tools):
    suite("parse", "store")
    ok("rtk init --claude")
    done = agent(f"set -o pipefail; {PYTEST} 2>&1 | tail -1")
    assert done.returncode == 1 and "the pipe hid" not in done.stdout and "since" not in done.stdout
    assert done.stdout.count("FAIL test_parse") == 1 and "storestore" in done.stdout


def test_a_passing_run_is_no_longer_than_its_tail(tools):
    lay("test_app.py", text="import warnings\ndef test_a():\n    warnings.warn('a long story ' * 20)\n")
    ended = call(f"{PYTEST} -q 2>&1 | tail -1")
    assert "1 passed" in ended.said and len(ended.said) <= len(ended.output)


def test_after_grep_its_lines_stay_and_only_missing_reasons_follow(tools):
    source = "def test_short():\n    raise KeyError(1)\ndef test_long():\n    raise ValueError('x' * 90 + ' is over')\n"
    lay("test_app.py", text=source)
    ended = call(f"{PYTEST} 2>&1 | grep FAILED")
    [note] = ended.notes
    assert ended.shown == ended.output and note.startswith("the pipe hid details of 1 failure; pytest ended with")
    assert "x is over" in note and "test_short" not in note


def test_a_long_log_is_not_brought_back(tools):
    program(tools, "make", "seq -f 'step %g went well' 900; echo 'error: no disk'; seq -f 'undoing %g' 50; exit 2")
    ended = call("make 2>&1 | tail -2")
    assert ended.shown == ended.output and "error: no disk" in ended.notes[0] and len(ended.said) < 300


def test_many_failures_fit_what_the_client_shows_of_one_run(tools):
    source = "import pytest\n@pytest.mark.parametrize('n', range(400))\ndef test_n(n):\n    assert not n"
    lay("test_app.py", text=source)
    said = call(f"{PYTEST} --tb=line -q | tail -1").said
    assert "399 failed" in said and "test_n[1]" in said and "rtk recall" in said and len(said) < 10_500


@pytest.mark.needs("gcc")
def test_hidden_errors_of_a_compiler(project):
    lay("a.c", text="int f() { return x; }\nint g() { return y; }\n")
    assert "1:18 error" in call("gcc -c a.c 2>&1 | tail -3").shown
    [note] = call("gcc -c a.c 2>&1 | grep a.c:2").notes
    assert "hid 1 error" in note and "a.c:1" in note and "a.c:2" not in note


@pytest.mark.parametrize(
    "stage",
    [
        'sed "s/$TOKEN/***/g"',
        "grep -v made-up",
        "awk '!/made/'",
        "sed /made/d",
        "cut -c1-5",
        "tr 0-9 x",
        "grep -o failed",
        "./mask",
        "while read -r line; do echo hidden; done",
    ],
)
@pytest.mark.parametrize("layout", ["{run} 2>&1 | {stage} | tail -1", "({run} 2>&1 | tail -40) | {stage} | tail -1"])
def test_what_a_stage_may_mask_is_not_told_or_stored(tools, home, stage, layout):
    source = "import os, pytest\n@pytest.mark.parametrize('t', [os.environ['TOKEN']])\ndef test_auth(t):\n    assert t == 'x'"
    lay("test_app.py", text=source)
    program(".", "mask", "sed s/made-up-4711/x/g")
    ended = call(layout.format(run=PYTEST, stage=stage), TOKEN="made-up-4711")
    assert ended.notes == ["the pipe hid 1 failure; pytest ended with status 1: 1 failed\nFAIL test_auth"]
    assert "4711" not in ended.said and not sh("grep -rl made-up-4711 ~/.local").stdout


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("uv run pytest -q", True),
        ("pnpm --filter web test:unit", True),
        ("mise run fmt", True),
        ("cargo +nightly clippy", True),
        ("python manage.py test", True),
        ("tests/runtests.py admin", True),
        ("npm run dev", False),
        ("npm view latest", False),
        ("go doc testing", False),
        ("python -c 'import test'", False),
        ("cat test.log", False),
        ("./latest.sh", False),
    ],
)
def test_what_counts_as_a_check(command, expected):
    assert is_check(command.split()) == expected


@pytest.mark.needs("zsh")
def test_zsh_passes_on_what_bash_would(project):
    lay("a.py", "app/[slug]/page.tsx")
    words = "echo --include=*.py app/[slug]/page.tsx host/a?b=1 === pkg[extra] a[ *.py; [ a == a ]"
    ended = call(words, "zsh")
    assert (ended.status, ended.output) == shell(words)
    works = "echo =ls **/*.tsx *(.) none*(N); v='a b'; printf '<%s>' $v; zsh -fc 'echo none*'"
    assert call(works, "zsh").output == shell(works, "zsh")[1]
    assert "not found" in call(words, "zsh", RTK_ZSH_AS_BASH="0").output


@pytest.mark.needs("zsh")
@pytest.mark.parametrize(
    ("command", "goes_on"),
    [
        ("cd build-*; touch done", False),
        ("cd build[ab]; touch done", False),
        ("git restore *.none; touch done", False),
        ("d=none; cd $d/*; touch done", False),
        ("grep -r x --include=*.py .; cd build-*; touch done", False),
        ("echo ===; eval 'cd build-*'; touch done", False),
        ("echo ===; for f in *.none; do :; done; touch done", False),
        ("grep -r x --include=*.py .; touch done", True),
        ("find . -name *.none; touch done", True),
        ("echo requests[socks] http://host/a?b=1 >done", True),
        ("cp app/[slug]/page.tsx app/[slug]/new.tsx && touch done", True),
    ],
)
def test_zsh_still_refuses_a_glob_in_a_call_that_writes(project, command, goes_on):
    lay("a.py", "app/[slug]/page.tsx")
    call(command, "zsh")
    assert os.path.exists("done") == goes_on
