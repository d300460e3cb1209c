"""The JSON, table and log shapes."""

import json

import pytest

from rtk.filters.channel import condense, decode
from rtk.filters.contract import Filter, Run
from rtk.filters.shapes.json import Json
from rtk.filters.shapes.log import Log, Repeats
from rtk.filters.shapes.table import PaddedTable, unpadded


def through(shape, text, store=None):
    def keep(lines):
        return None if store is None else store.extend(lines) or "ab12c"

    return decode(condense(Filter(lambda run: [shape(run)]), Run("/", keep), text.encode(), 0, strict=True))


def test_json_values_stay_as_written():
    values = ["1.10", "1E+400", "-0", "9" * 5000, r'"\u00e9 \/ \" , \\"', '"é  \u2028 "', "null", '""']
    text = "{\r\n" + ",\r\n".join(f'\t"k": {value}' for value in values) + "\r\n}\r\n"
    assert through(Json, text) == "{" + ",".join(f'"k":{value}' for value in values) + "}\n"


@pytest.mark.parametrize(
    "text",
    [
        "[1 2]\n",
        "[INFO] two  spaces\n",
        '{\n  "a": 1,\n}\n',
        '{\n  "a": 1,\n  "b": [\n',
        '{\n  // note\n  "a": 1\n}\n',
        '{\n  "a": "two\n  lines"\n}\n',
        "[ " * 100_000 + "]" * 100_000 + "\n",
        "{\n" * 20_000,
    ],
    ids=range(8),
)
def test_what_is_not_json_stays(text):
    assert through(Json, text) == text


def test_json_needs_no_line_end():
    assert through(Json, '{\n  "a": 1\n}') == '{"a":1}\n'


def test_each_json_document_gets_a_line():
    assert through(Json, '{"a": 1}\n[\n1,\n2\n]\nwarning\n') == '{"a":1}\n[1,2]\nwarning\n'


def test_large_json_is_whole_and_valid():
    document = {"items": [{"id": n, "text": "a, b"} for n in range(5000)], "next": "token"}
    shown = through(Json, json.dumps(document, indent=2) + "\n", store=[])
    assert json.loads(shown) == document
    assert max(map(len, shown.splitlines())) < 1100


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([["A", "B"], ["1", "two words"]], ["A B", "1 two words"]),
        ([["A", "B"], ["two words", "1"]], ["A|B", "two words|1"]),
        ([["A", "B", "C"], ["1", "", ""]], ["A|B|C", "1||"]),
        ([["A", "B C"], ["1", "2"]], ["A|B C", "1 2"]),
        ([["A", "B"], ["x|y", "1"]], ["A\tB", "x|y\t1"]),
        ([["A", "B"], ["x|y", "\t"]], None),
    ],
)
def test_cells_stay_apart(rows, expected):
    assert unpadded(rows) == expected


def test_a_table_is_cut_at_its_columns():
    text = "CONTAINER ID   PORTS   NAMES\na  b                   web\nerror: the rest could not be listed\n"
    assert through(PaddedTable, text) == "CONTAINER ID|PORTS|NAMES\na  b||web\nerror: the rest could not be listed\n"


def test_log_lines_that_differ_in_time_are_counted_and_the_end_stays_true():
    states = ["connected", "lost"] * 5 + ["connected"]
    shown = through(Log, "".join(f"2025-12-01 10:00:{n:02} {state}\n" for n, state in enumerate(states)))
    assert shown.splitlines() == [
        "2025-12-01 10:00:00 connected [x5 until 2025-12-01 10:00:08]",
        "2025-12-01 10:00:01 lost [x4 until 2025-12-01 10:00:07]",
        "2025-12-01 10:00:09 lost",
        "2025-12-01 10:00:10 connected",
    ]


@pytest.mark.parametrize(
    "line",
    [
        '10.0.0.1 - - [01/Dec/2025:10:00:0{} +0000] "GET /health HTTP/1.1" 200 2',
        '{{"level":"info","time":"2025-12-01T10:00:0{}.120Z","msg":"tick"}}',
        '{{"level":30,"time":176458320000{},"msg":"tick"}}',
        "I1201 10:00:0{}.000123       1 loop.go:7] tick",
        "web-1  | 2025/12/01 10:00:0{} tick",
        "1:M 01 Dec 2025 10:00:0{}.120 * tick",
    ],
)
def test_common_time_stamps_are_known(line):
    shown = through(Log, "".join(line.format(n) + "\n" for n in range(9)))
    assert shown.startswith(line.format(0) + " [x9 until ")


@pytest.mark.parametrize("line", ["token expires 2025-12-01 10:00:0{}", "10:00:00 order {} paid", "[a] 176458320{} x"])
def test_lines_that_differ_in_a_value_are_not_repeats(line):
    text = "".join(line.format(n) + "\n" for n in range(9))
    assert through(Log, text) == text


def test_stacks_that_share_frames_stay_whole():
    text = "".join(f"10:00:0{n} ERROR failed\nTraceback:\n  main.py:3\nKeyError: {n}\n" for n in range(6))
    assert through(Log, text) == text


def test_a_long_log_keeps_its_start_its_end_and_each_kind_of_error():
    lines = [f"request {n} timed out" if n % 3 == 0 else f"request {n} served" for n in range(30_000)]
    lines[9000] = "FATAL disk is full\n  at store.write"
    text, store = "\n".join(lines) + "\n", []
    shown = through(Log, text, store)
    assert len(shown) < 30_000
    assert all(f"{lines[at]}\n" in shown for at in (1, 9000, -1))
    assert shown.endswith("of them mentioning errors: rtk recall ab12c]\n")
    assert set(text.splitlines()) <= {*shown.splitlines(), *store}
    assert through(Log, text) == text


def test_neighbouring_repeats_are_counted():
    assert through(Log, "poll queue\nnothing to do\n" * 9) == "poll queue\nnothing to do\n[these 2 lines x9]\n"
    assert through(Repeats, "waiting for db\n" * 4 + "}\n" * 4) == "waiting for db [x4]\n" + "}\n" * 4
