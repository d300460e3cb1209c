"""The line that compares a test run with the last one."""

import pytest

from rtk.filters.shapes.results import Failure, Result
from rtk.hooks.turns import reruns
from tests.hooks.corrections import finished, lay
from tests.support import agent, ok

pytestmark = pytest.mark.usefixtures("project")
PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTHONDONTWRITEBYTECODE=1 pytest -p no:cacheprovider"


def suite(*failing, passing=()):
    tests = [f"def test_{name}():\n    assert {name in passing}\n" for name in (*failing, *passing)]
    lay("test_app.py", text="".join(tests))


def changes(failures, totals, runner="runner", **facts):
    """Of a constructed result."""
    result, ended = Result(runner), finished("npm test", 1, "")
    result.failures = [Failure(each, "a.js:1") if isinstance(each, str) else each for each in failures]
    result.totals, result.passes, result.skips = totals, facts.get("passes", []), facts.get("skips", [])
    ended.tests.append(result)
    return reruns.changes(ended).removeprefix("since the last run: ")


def test_what_changed_since_the_last_run():
    suite("a", "b", passing=["c"])
    ok("rtk init --claude")
    assert "since" not in agent(PYTEST).stdout
    suite("b", "c", passing=["a"])
    shown = agent(f"{PYTEST} -v").stdout
    assert shown.startswith("since the last run: 1 fixed (test_a); 1 newly failing (test_c); 1 still failing\n")
    assert "test_b test_app.py:2" in shown
    assert "fixed" not in agent(f"{PYTEST} -x").stdout  # test_c was not reached


@pytest.mark.parametrize(
    ("code", "totals", "facts", "expected"),
    [
        ("it('adds')", {"passed": 10}, {}, "1 fixed (adds)"),
        ("", {"passed": 2}, {"passes": ["adds"]}, "1 fixed (adds)"),
        ("it('other')", {"passed": 10}, {}, "1 removed or renamed (adds)"),
        ("// it('adds')", {"passed": 10}, {}, "1 removed or renamed (adds)"),
        ("it.skip('adds')", {"passed": 10, "skipped": 1}, {"skips": ["adds"]}, "1 now skipped (adds)"),
        ("it.skip('adds')", {"passed": 10, "skipped": 1}, {}, "1 no longer failing (adds), but 1 more skipped"),
        ("it('adds')", {"passed": 10, "xfailed": 1}, {}, "1 no longer failing (adds), but 1 more xfailed"),
        ("it('adds')", {"passed": 10, "deselected": 2}, {}, "1 no longer failing (adds), but 2 more deselected"),
        ("it('adds')", {"skipped": 1, "ran": 11}, {}, "1 no longer failing (adds), but 1 more skipped"),
        ("it('adds')", {"passed": 9}, {}, "1 no longer failing (adds), but 1 fewer ran"),
        ("it('adds')", {}, {"runner": "go test"}, "1 no longer failing (adds)"),
        ("it('adds')", {"passed": 7, "did not run": 3}, {}, ""),
        ("it('adds')", {"failed": 1, "passed": 9}, {}, ""),  # that failure may be this one
        ("it('adds')", None, {}, ""),
    ],
)
def test_fixed_is_said_only_of_a_test_that_is_known_to_have_passed(code, totals, facts, expected):
    lay("a.js", text="it('adds')")
    assert changes(["adds"], {"failed": 1, "passed": 9}) == ""
    lay("a.js", text=code)
    assert changes([], totals, **facts) == expected


def test_a_name_that_its_file_does_not_spell_proves_nothing():
    lay("a.js", text="it.each(rows)('adds %d')")
    changes(["adds 1"], {"failed": 1})
    assert changes([], {"passed": 1}) == "1 no longer failing (adds 1)"


def test_a_file_that_did_not_load_is_no_test():
    changes([Failure("collecting", "a.py:1", is_test=False)], {"errors": 1})
    assert changes(["adds"], {"failed": 1}) == ""


@pytest.mark.parametrize("pipe", ["", "2>&1 | tail -1", "2>&1 | grep failed"])
def test_the_first_new_failure_names_the_way_to_the_last_pass(pipe):
    ok("git init -q; rtk init --claude")
    suite("a")
    assert "green" not in agent(f"{PYTEST} {pipe}").stdout
    suite(passing=["a"])
    agent(f"{PYTEST} {pipe}")
    suite("a", "b")
    assert "2 newly failing; edits since they passed: rtk show --from green" in agent(f"{PYTEST} {pipe}").stdout
    assert "+def test_b" in ok("rtk show --from green")


def test_counts_that_a_pipe_cut_off_are_not_taken_for_zero():
    changes(["adds"], None)
    assert changes([], {"passed": 35, "todo": 13}) == "1 no longer failing (adds)"
    assert changes(["sums", "(name cut off)"], {"failed": 3, "passed": 32}) == "1 newly failing (sums)"


def test_below_another_commands_output_the_line_names_its_runner():
    suite("a")
    ok("rtk init --claude")
    agent(PYTEST)
    assert agent(f"echo start; {PYTEST}").stdout.startswith("since the last run of pytest: 1 still failing\n")
