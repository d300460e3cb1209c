"""go and golangci-lint: which calls are condensed, and the facts that must survive."""

import shlex

import pytest

from rtk.filters.channel import Channel
from rtk.filters.contract import Run
from tests.filters.captures import FIXTURES, PROJECT, Capture, filtered, select

TEST = ["go", "test", "-v", "./..."]
ANY = ["rtk", "test", "make"]
PASSING = "=== RUN   Test{0}\n    a_test.go:1: note {0}\n--- PASS: Test{0} (0.00s)\n"
FAILING = "=== RUN   TestLast\n    a_test.go:9: got 1\n--- FAIL: TestLast (0.00s)\nFAIL\nFAIL\ttill/b\t0.1s\n"


@pytest.mark.parametrize(
    ("command", "condensed"),
    [
        ("go test -race -count=1 ./...", True),
        ("go -C api build ./...", True),
        ("go vet ./...", True),
        ("golangci-lint run --fix", True),
        ("golangci-lint -c lint.yaml run", True),
        ("go test -json ./...", False),
        ("go test ./... --json=true", False),
        ("go test -fuzz=FuzzParse", False),
        ("go test -list .", False),
        ("go build -gcflags=-m", False),
        ("go vet -c=2", False),
        ("go run .", False),
        ("golangci-lint linters", False),
        ("golangci-lint run --out-format json", False),
        ("golangci-lint run --output.json.path=stdout", False),
    ],
)
def test_selection(command, condensed):
    assert bool(select(shlex.split(command))) is condensed


@pytest.mark.parametrize("name", ["test-mixed", "test-verbose", "test-timeout", "test-race", "golangci-colour"])
def test_a_script_s_output_is_condensed_like_the_tool_s_own(name):
    capture = Capture.load(FIXTURES / "go" / f"{name}.in")
    assert filtered(ANY, capture.output, capture.status).replace("go test: ", "") == capture.condensed().decode()


@pytest.mark.parametrize(
    "text", ["PASS\nFAIL\nexit status 1\n", "# build\nmain.c:1:2: oops\n", "panic: no disk\n\n", "3 issues:\n* a: 1\n"]
)
def test_look_alikes_are_left_alone(text):
    assert filtered(ANY, text) == text


def test_passed_tests_do_not_hide_a_failed_package():
    said = filtered(TEST, PASSING.format("A") + "PASS\nleaked a goroutine\nFAIL\ttill\t0.1s\nFAIL\n", 1)
    assert said.endswith("leaked a goroutine\nFAIL till\nPASS TestA\n1 passed; 1 package failed\n")


def test_a_killed_run_names_the_test_that_was_running():
    said = filtered(TEST, PASSING.format("A") + "=== RUN   TestB\n=== RUN   TestB/slow\n" * 3, -9)
    assert said.endswith("PASS TestA\ngo test: no result for TestB (last in TestB/slow); ended by signal 9\n")


def test_logs_of_passed_tests_do_not_crowd_out_the_failures():
    store = []
    said = filtered(TEST, "".join(map(PASSING.format, range(3000))) + "ok  \ttill/a\t1s\n" + FAILING, 1, store=store)
    assert "FAIL TestLast a_test.go:9\n got 1\n" in said
    assert said.endswith("1 failed, 3000 passed; 1 package failed, 1 ok\n")
    assert all(f"note {n}\n" in said + "\n".join([*store, ""]) for n in range(0, 3000, 111))


def test_a_log_keeps_its_test_s_name_over_a_pause():
    parts = []
    channel = Channel(select(TEST), Run(PROJECT), parts.append, strict=True)
    for piece in (b"=== RUN   TestSlow\n", b"    a_test.go:4: waiting\n"):
        channel.feed(piece)
        channel.advance()
        channel.release()
    assert b"".join(parts) == b"RUN TestSlow a_test.go:4: waiting\n"


def test_a_project_under_gopath_is_no_library():
    output = (
        "panic: boom\n\ngoroutine 1 [running]:\n"
        "github.com/lib/pq.Open(...)\n\t/home/user/go/pkg/mod/github.com/lib/pq@v1.0.0/conn.go:3\n"
        "example.com/till/db.Open(...)\n\t/home/user/go/src/example.com/till/db/db.go:7\n"
    )
    said = filtered(TEST, output, 2)
    library = "/home/user/go/pkg/mod/github.com/lib/pq@v1.0.0/conn.go:3 pq.Open"
    assert said == f"panic: boom\n {library}\n /home/user/go/src/example.com/till/db/db.go:7 Open\n"


def test_a_print_without_a_line_end_does_not_hide_a_verdict():
    quiet = "x=1--- FAIL: TestA (0.00s)\n    a_test.go:3: bad\n--- FAIL: TestB (0.00s)\nFAIL\nFAIL\ttill\t0.1s\n"
    assert filtered(TEST, quiet, 1) == "x=1\nFAIL TestA a_test.go:3\n bad\nFAIL TestB\nFAIL till\n2 failed\n"
    said = filtered(TEST, f"=== RUN   TestA\nx=1--- PASS: TestA (0.00s)\n{FAILING}", 1)
    assert said.startswith("PASS TestA x=1\nFAIL TestLast")
    assert said.endswith("FAIL till/b\nPASS TestA\n1 failed, 1 passed\n")


def test_a_print_without_a_line_end_stays_with_its_subtest():
    output = (
        "=== RUN   TestA\n=== RUN   TestA/one\nx=1=== RUN   TestA/two\n    a_test.go:3: bad\n--- FAIL: TestA (0.00s)\n"
    )
    output += "    --- PASS: TestA/one (0.00s)\n    --- FAIL: TestA/two (0.00s)\n"
    assert filtered(TEST, output, 1).startswith("PASS TestA/one x=1\nFAIL TestA/two a_test.go:3\n bad\n")


def test_another_tool_s_verdict_is_not_counted_as_go_s():
    assert filtered(ANY, "--- FAIL: upload\n" * 9, 1) == "--- FAIL: upload\n" * 9
