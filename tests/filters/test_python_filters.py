"""The filters for pytest, ruff, mypy, pip and uv: which calls they take, and the facts that must stay."""

import re
import shlex

import pytest

from rtk.filters.channel import Channel, decode
from rtk.filters.contract import Run
from rtk.filters.python.pytest_summary import as_heading
from rtk.filters.shapes.names import joined
from tests.filters.captures import FIXTURES, PROJECT, Capture, captures, filtered, select
from tests.support import sh

PYTEST = ["pytest"]
BY_SHAPE = ["rtk", "test", "make"]


def rule(title, fill="="):
    return f" {title} ".center(80, fill)


def failure(name, line, *rest, statement="assert got == want"):
    return [
        rule(name, "_"),
        "",
        f"    def {name}():",
        f">       {statement}",
        *rest,
        "",
        f"t.py:{line}: AssertionError",
    ]


def failing_run(*blocks):
    body = [line for block in blocks for line in block]
    return "\n".join([rule("FAILURES"), *body, f"{len(blocks)} failed in 0.10s", ""])


@pytest.mark.parametrize(
    "command",
    [
        "pytest -xvs tests",
        "python3.12 -m pytest --tb=short",
        ".venv/bin/pytest --co -q",
        "uv run --with pytest-cov pytest --cov",
        "poetry run mypy --strict .",
        "ruff check --fix --output-format=concise",
        "python -m ruff format --check",
        "python -m pip install -r requirements.txt",
        "pip3 list --outdated",
        "uv pip --color never install flask",
        "uv sync --frozen",
    ],
)
def test_condensed(command):
    assert select(shlex.split(command))


@pytest.mark.parametrize(
    "command",
    [
        "pytest --pdb",
        "pytest --trace",
        "pytest -f",
        "pytest --fixtures",
        "pytest --full-trace",
        "pytest --junitxml=/dev/stdout",
        "ruff check --output-format json",
        "ruff check --watch",
        "ruff check --statistics",
        "ruff format --diff",
        "ruff format -",
        "mypy -O json .",
        "mypy --install-types",
        "pip list --format=freeze",
        "pip install --report - flask",
        "pip install -vv flask",
        "pip outdated",
        "uv pip freeze",
        "uv pip compile requirements.in",
        "uv pip list --format json",
        "uv sync --output-format json",
    ],
)
def test_untouched(command):
    assert not select(shlex.split(command))


@pytest.mark.parametrize("capture", captures("python"), ids=lambda capture: capture.name)
def test_a_pause_after_every_line_loses_no_error(capture):
    parts = []
    run = Run(capture.cwd)
    channel = Channel(select(capture.argv), run, parts.append, strict=True)
    for line in capture.output.splitlines(keepends=True):
        channel.feed(line)
        channel.advance()
        channel.release()
    run.status = capture.status
    channel.finish()
    said = decode(b"".join(parts))
    for word in ("KeyError", "RuntimeError", "ConnectionError", "SyntaxError", "F821", "attr-defined", " failed"):
        assert word in said or word not in decode(capture.condensed())


def test_names_share_what_they_have_in_common():
    assert joined(["a.py::t[1]", "a.py::t[x::y]", "a.py::u", "b.py::C::t"]) == "a.py::{t[1], [x::y], u}, b.py::C::t"
    assert as_heading("a.py::C::t[x::y]") == "C.t[x::y]"


def test_a_failure_is_named_once_even_if_its_parameter_holds_a_dash():
    block = failure("test_a[1 - 2]", 3, "E       assert 1 == 2")
    summary = [rule("short test summary info"), "FAILED t.py::test_a[1 - 2] - assert 1 == 2"]
    assert filtered(PYTEST, failing_run(block + summary), 1).count("test_a[1 - 2]") == 1


def test_rules_and_whole_runs_that_a_test_prints_are_its_output():
    inner = [rule("test session starts"), rule("FAILURES"), rule("test_inner", "_"), rule("7 passed in 0.01s")]
    printed = [rule("Captured stdout call", "-"), "=== step one ===", "3 files copied in 0.20s", *inner]
    said = filtered(PYTEST, failing_run(failure("test_a", 3, "E       assert 1 == 2") + printed), 1)
    assert said.count("FAIL ") == 1
    assert " === step one ===\n 3 files copied in 0.20s\n" in said
    assert said.endswith("\n1 failed\n")


def test_prints_that_look_like_the_header_or_progress_stay():
    output = [
        rule("test session starts"),
        "collected 2 items",
        "",
        "t.py x",
        "plugins: 3",
        ".s",
        ".",
        "2 passed in 0.10s",
    ]
    assert filtered([*PYTEST, "-s"], "\n".join(output) + "\n") == "t.py x\nplugins: 3\n.s\n2 passed\n"


def test_a_long_diff_keeps_the_change_and_the_keys_above_it():
    before = [f"E                   'item{n}'," for n in range(20)]
    marked = [
        "E       AssertionError: assert [{'basket': [...]}] == [{'basket': [...]}]",
        "E         Full diff:",
        "E           [",
        "E               'basket': [",
        *before,
        "E         -         'tea',",
        "E         +         'mug',",
        "E               ],",
    ]
    said = filtered(PYTEST, failing_run(failure("test_a", 3, *marked)), 1)
    assert all(fact in said for fact in ("'basket': [", "(19 equal lines)", "-         'tea'", "+         'mug'"))
    assert "item3" not in said


def test_of_very_many_failures_every_name_stays_and_the_rest_can_be_recalled():
    blocks = [failure(f"test_{n}", n, "E       ValueError: bad", f"E       {n} {'why ' * 40}") for n in range(250)]
    store = []
    said = filtered(PYTEST, failing_run(*blocks), 1, store=store)
    assert all(re.search(rf"\btest_{n}\b", said) for n in range(250))
    assert any(line.startswith(" 249 why") for line in store)
    assert len(said) < 10_000


def test_long_captured_output_keeps_its_start_and_end():
    printed = [rule("Captured log call", "-"), *(f"step {n}" for n in range(2000))]
    store = []
    said = filtered(PYTEST, failing_run(failure("test_a", 3, "E       assert 1 == 2") + printed), 1, store=store)
    assert "step 0\n" in said and "step 1999\n" in said and "rtk recall" in said
    assert "step 250" in store


@pytest.mark.parametrize("status", [0, 1, -9])
def test_a_run_that_stops_short_does_not_read_as_passed(status):
    output = "".join(f"tests/test_till.py::test_{n} PASSED      [ {n}%]\n" for n in range(10, 20))
    said = filtered(PYTEST, output, status)
    assert said.startswith("PASS tests/test_till.py::{test_10, ") and "test_19}\npytest: no summary came" in said


@pytest.mark.parametrize(
    ("partial", "held"),
    [("tests/test_a.py ..F", True), ("tests/test_a.py::test_b[1] ", True), ("tests/test_a.py .Name? ", False)],
)
def test_only_progress_may_wait_for_its_line_end(partial, held):
    parts = []
    channel = Channel(select(PYTEST), Run(PROJECT), parts.append, strict=True)
    channel.feed(partial.encode())
    channel.release()
    assert b"".join(parts) == (b"" if held else partial.encode())


@pytest.mark.parametrize(
    "text",
    [
        "=== FAILURES ===\nnone today\n",
        "....\nFAILED to reach the server\n3 passed in 0.10s\n",
        "Found 2 errors.\nE501 is switched off here\n",
        "unused-variable: x\n --> src/main.rs:1:1\n  |\n",
        "Traceback (most recent call last):\nnothing follows\n",
    ],
)
def test_look_alikes_are_not_claimed_by_shape(text):
    assert filtered(BY_SHAPE, text, 1) == text


def test_an_upgraded_package_is_not_called_satisfied():
    capture = Capture.load(FIXTURES / "python/pip-upgrade.in")
    assert b"already satisfied: six" in capture.output
    assert b"six" not in capture.condensed().splitlines()[0]


@pytest.mark.needs("pytest")
def test_a_real_failure_through_the_wrapper(project):
    (project / "test_sum.py").write_text("def test_sum():\n    print('adding')\n    assert sum([1, 2]) == 4\n")
    done = sh("rtk pytest -p no:cacheprovider")
    assert done.returncode == 1
    failure = "FAIL test_sum test_sum.py:3\n assert sum([1, 2]) == 4\n assert 3 == 4\n stdout: adding\n"
    assert done.stdout == f"{failure}1 failed\n"


def test_a_printed_verdict_is_not_taken_for_pytest_s():
    summary = "=" * 20 + " 1 passed in 0.01s " + "=" * 20 + "\n"
    assert filtered(PYTEST, f"self-check\nPASSED\n.\n{summary}") == "self-check\nPASSED\n1 passed\n"
    said = filtered(PYTEST, f"t.py::test_a self-check\nPASSED\n\n{summary}")
    assert said == "t.py::test_a self-check\nPASS t.py::test_a\n1 passed\n"


@pytest.mark.needs("pytest")
def test_a_constant_assertion_is_told_once(project):
    (project / "test_todo.py").write_text("def test_todo():\n    assert False\n")
    assert sh("rtk pytest -p no:cacheprovider").stdout == "FAIL test_todo test_todo.py:2\n assert False\n1 failed\n"
