"""What `prompt` and `green` mean."""

import json
from pathlib import Path

import pytest

from rtk.core.shell.flow import follow
from rtk.core.shell.syntax import parse
from rtk.safety.history.entry import Entry, Row
from rtk.safety.history.green import last_green
from rtk.safety.history.runs import run_of
from rtk.safety.history.timeline import NoSuchPoint
from tests.calls import edit, prompt, write
from tests.history.helpers import repository, rows, rtk, shell


def run(command, passed=True):
    (step,) = follow(parse(command), "/project", {})
    return run_of(step, "/project", passed, {})


@pytest.mark.parametrize(
    ("passed", "failed", "counts"),
    [
        ("pytest -q", "python -m pytest -x --tb=short", True),
        ("uv run pytest -n 4", "pytest tests/test_a.py::test_b -k fast", True),
        ("pytest tests/", "pytest ./tests/test_a.py", True),
        ("pytest /project/tests/test_a.py", "pytest 'tests/test_a.py::test_b[1]'", True),
        ("pytest tests/test_a.py", "pytest", False),
        ("pytest -k fast", "pytest", False),
        ("pytest -qk fast", "pytest", False),
        ("PYTEST_ADDOPTS='-k fast' pytest", "pytest", False),
        ("pytest --cov=shop --cov-report term -p no:cacheprovider", "pytest", True),
        ("cargo test -p shop", "cargo test", False),
        ("pytest --lf", "pytest", False),
        ("pytest tests", "pytest tests_slow", False),
        ("pytest", "pytest --runslow", False),
        ("go test -v ./...", "go test ./shop -run TestRate", True),
        ("go test", "go test ./...", False),
        ("go test .", "go test ./...", False),
        ("go test ./...", "go test -race ./...", False),
        ("cargo test", "cargo test rate -- --nocapture", True),
        ("cargo test rate", "cargo test", False),
        ("npm test", "npm test -- shop.test.js", True),
        ("npm run test", "npm run e2e", False),
        ("make test", "make test integration", False),
        ("pytest", "npm test", False),
    ],
)
def test_a_pass_counts_only_if_it_ran_the_same_tests(passed, failed, counts):
    assert run(passed).covers(run(failed, False)) == counts


@pytest.mark.parametrize(
    ("story", "green"),
    [
        ("+pytest; +pytest; -pytest", 1),
        ("+pytest; +pytest a.py; -pytest; +pytest a.py", 0),
        ("+pytest; -pytest; -pytest a.py; +pytest a.py", 0),
        ("+pytest; +pytest a.py; -pytest a.py", 1),
        ("+pytest; -pytest; +pytest; +pytest a.py; -pytest a.py", 3),
        ("+pytest; -pytest; +pytest", 2),
        ("+pytest; +npm test; -pytest; +npm test", 0),
        ("+pytest; +pytest a.py", 0),
        ("+pytest a.py; -pytest", None),
    ],
)
def test_which_run_is_green(story, green):
    entries = []
    for number, step in enumerate(story.split("; ")):
        tests = json.dumps([run(step[1:], step[0] == "+")._asdict()])
        entries.append(Entry(Row(str(number), "shell", step, number, number, tests=tests), "/project", []))
    if green is None:
        with pytest.raises(NoSuchPoint, match="no pass of `pytest`"):
            last_green(entries, "")
    else:
        assert last_green(entries, "")[0] is entries[green]


@pytest.mark.needs("git", "pytest")
def test_green_behind_a_pipe(project):
    repository()
    Path("test_a.py").write_text("def test_a(): assert open('a.txt').read() == 'one\\n'\ndef test_b(): pass\n")
    assert "no test run" in rtk("show", "--from", "green", status=1).stderr
    shell("pytest -q 2>&1 | tail -1")
    edit("a.txt", "one", "broken")
    shell("pytest -q -k test_b")
    assert "rtk show --from green" in shell("pytest -q 2>&1 | tail -1").said
    assert [[run["passed"] for run in row["tests"]] for row in rows()] == [[False], [True], [], [True]]
    assert "1 failed, 1 passed" in rtk("history").stdout
    assert rtk("show", "--from", "green").stdout.endswith("-one\n+broken\n")


@pytest.mark.needs("git")
def test_prompt_is_the_last_one_whose_changes_stand(project):
    repository()
    prompt("First")
    write("a.txt", "first\n")
    prompt("Second")
    write("a.txt", "second\n")
    prompt("A question")
    prompt("Another agent's", session="two")
    write("b.txt", "two\n", session="two")
    assert "+two" in rtk("show", "prompt").stdout
    assert "+second" in rtk("show", "prompt", by="one").stdout
    rtk("undo", by="one")
    assert "+first" in rtk("show", "prompt", by="one").stdout
    assert "Write  a.txt +1 -1  (undone)" in rtk("history").stdout
    assert "this conversation" in rtk("show", "prompt", by="three", status=1).stderr


@pytest.mark.needs("git")
@pytest.mark.parametrize(
    ("command", "at_green"),
    [
        ("sh run-test >/dev/null 2>&1", "good"),
        ("sh run-test && git commit -qam good", "good"),
        ("sh run-test && echo later > b.txt", "good"),
        ("echo later > b.txt; sh run-test && git status", "later"),
        ("git stash -q && sh run-test && git stash pop -q", "one"),
        ("echo between > b.txt; sh run-test && echo later > b.txt", "one"),
        ("sh run-test; true", "one"),
        ("pytest -q > ../log 2>&1; tail -1 ../log", "good"),
    ],
)
def test_green_is_a_state_that_passed(project, command, at_green):
    repository()
    Path("run-test").write_text("grep -q one a.txt")
    Path("test_a.py").write_text("def test_a(): assert 'one' in open('a.txt').read()")
    runner = "pytest -q" if "pytest" in command else "sh run-test"
    shell(runner)
    write("b.txt", "good\n")
    shell(command)
    write("a.txt", "bad\n")
    shell(runner)
    rtk("undo", "--to", "green")
    assert Path("a.txt").read_text() + Path("b.txt").read_text() == f"one\n{at_green}\n"
