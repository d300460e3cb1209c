"""The shared shapes of test runs and diagnostics: what they record, and what they keep when space is short."""

import random
import re

import pytest

from rtk.filters.channel import condense, decode, without_colour
from rtk.filters.contract import Run
from tests.filters.captures import FIXTURES, PROJECT, Capture, select

BY_SHAPE = ["rtk", "test", "script"]
RUNS = {  # capture: runner, failed, passed, and the name, place and message of one failure
    "python/pytest-xdist-verbose": ("pytest", None, None, "test_db_one", "tests/conftest.py:6", "no database"),
    "python/unittest-verbose-colour": ("unittest", 3, None, "Red.test_lists", "test_cart.py:30", "Lists differ"),
    "js/npm-test-jest": ("jest", 3, 2, "distant events", "legacy/calendar.test.js:17", "Expected: 0"),
    "js/vitest5-agent-failures": ("vitest", 3, 7, "reads 1d", "test/duration.test.ts:13", "1440 to be 480"),
    "js/mocha-failures": ("mocha", 2, 2, "unowned events", "m.spec.cjs", "TypeError"),
    "js/node-test-tap": ("node", 2, 2, "unowned events", "", "TypeError"),
    "js/node-test-spec": ("node", 2, 2, "unowned events", "", "TypeError"),
    "js/playwright-line": ("playwright", 1, None, "fits in a day", "e2e/week.spec.ts:5", "480"),
    "js/bun-failures": ("bun", 6, 3, "cart > has an owner", "test/cart.test.ts:10", "TypeError"),
    "js/deno-failures": ("deno", 4, 1, "has an owner", "cart_test.ts:10", "TypeError"),
    "go/test-verbose": ("go test", 7, 4, "TestNested/a/c", "c_test.go:26", ""),
    "rust/test-failures": ("cargo test", 9, 4, "tests::nobody", "src/lib.rs:17", "divide by zero"),
    "rust/nextest-failures": ("nextest", None, None, "tests::parses", "", "ParseIntError"),
    "native/ctest-failures": ("ctest", 4, 5, "sum_overflow", "", "sum is 2"),
}
each_run = pytest.mark.parametrize("name", RUNS)
COUNT = re.compile(r"\b(\d+) (?:passed|failed)\b")


def load(name):
    return Capture.load(FIXTURES / f"{name}.in")


def parsed(argv, output, status=1, partial=False, limit=10_000):
    """What is shown, the run, and what went to the store."""
    store = []
    run = Run(PROJECT, lambda lines: store.extend(lines) or "ab12c")
    run.partial, run.limit = partial, limit
    data = output.encode() if isinstance(output, str) else output
    return decode(condense(select(argv), run, data, status, strict=True)), run, "\n".join(store)


@each_run
def test_a_run_is_recorded_behind_any_command(name):
    runner, failed, passed, test, place, message = RUNS[name]
    [result] = parsed(BY_SHAPE, load(name).output)[1].tests
    assert result.runner == runner
    assert all(n in (None, result.totals.get(key)) for key, n in (("failed", failed), ("passed", passed)))
    assert any(test in each.name and place in each.place and message in each.message for each in result.failures)


@each_run
def test_two_runs_in_a_loop_keep_their_own_headings_and_totals(name):
    output = load(name).output
    once = parsed(BY_SHAPE, b"### one\n" + output, limit=30_000)[0]
    shown, run, _ = parsed(BY_SHAPE, b"### one\n" + output + b"### two\n" + output, limit=30_000)
    first, second = shown.split("### two\n")
    assert [each.totals for each in run.tests] == [run.tests[0].totals] * 2
    assert first == once
    assert COUNT.findall(second) == COUNT.findall(first)
    assert second.count("FAIL ") == first.count("FAIL ")


@each_run
def test_no_slice_gets_a_total_that_it_does_not_hold(name):
    capture, chance = load(name), random.Random(name)
    lines = without_colour(decode(capture.output)).splitlines(keepends=True)
    for _ in range(15):
        start, end = sorted(chance.sample(range(len(lines) + 1), 2))
        for part in map("".join, (lines[:end], lines[start:], lines[start:end])):
            shown = parsed(chance.choice([capture.argv, BY_SHAPE]), part, None, partial=True)[0]
            printed = re.findall(r"\b(\d+) (?:tests? )?(?:pass|fail)|(?:pass|fail) (\d+)", part)
            assert set(COUNT.findall(shown)) <= {first or second for first, second in printed}, part
            assert "unfinished" not in shown and "no summary" not in shown


CAUSES = [("KeyError: 'tax_rate'", 150), ("TypeError: not a number", 45), ("OSError: no archive", 1)]
FLOODS = {  # constructed: the command, one failure, and the totals
    "unittest": (
        "python -m unittest",
        "=" * 70 + "\nERROR: test_{n} (t.C.test_{n})\n" + "-" * 70 + "\nTraceback (most recent call last):\n"
        '  File "t.py", line {n}, in test_{n}\n    self.assertEqual(orders.total({n}), {n}00)\n{error}\n{values}\n\n',
        "-" * 70 + "\nRan 196 tests in 0.1s\n\nFAILED (errors=196)\n",
    ),
    "jest": (
        "jest",
        "FAIL a.test.js\n  ● test_{n}\n\n    {error}\n    {values}\n\n      at Object.toBe (a.test.js:{n}:5)\n\n",
        "Test Suites: 1 failed, 1 total\nTests:       196 failed, 196 total\n",
    ),
    "go, a package for each": (
        "go test ./...",
        "--- FAIL: Test_{n} (0.00s)\n    a_test.go:{n}: {error}\n        {values}\nFAIL\nFAIL\tp{n}\t0.1s\n",
        "FAIL\n",
    ),
    "cargo": (
        "cargo test",
        "running 1 test\n---- test_{n} stdout ----\nthread 'main' panicked at src/lib.rs:{n}:9:\n{error}\n{values}\n\n"
        "test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out\n\n",
        "",
    ),
    "ctest": (
        "ctest --output-on-failure",
        "{n}/196 Test #{n}: test_{n} .......***Failed    0.00 sec\n{values}\n{error}\n\n",
        "0% tests passed, 196 tests failed out of 196\n",
    ),
}


@pytest.mark.parametrize("runner", FLOODS)
def test_a_flood_keeps_each_cause_and_the_totals_within_the_limit(runner):
    command, failure, totals = FLOODS[runner]
    errors = [error for error, times in CAUSES for _ in range(times)]
    failures = [failure.format(n=n, error=error, values=f"order {n} " * 9) for n, error in enumerate(errors, 1)]
    shown, run, stored = parsed(command.split(), "".join(failures) + totals)
    assert len(shown) <= run.limit
    assert all(error in shown for error, _ in CAUSES)
    assert "196" in shown.splitlines()[-1] and shown.count("rtk recall") == 1
    assert all(f"order {n} " in shown + stored for n in range(1, 197))
    assert len(run.tests[0].failures) == 196


def test_a_flood_of_distinct_causes_fits_too():
    _, failure, totals = FLOODS["jest"]
    words = ["".join(random.Random(n).choices("abcdefgh", k=12)) for n in range(400)]
    failures = (failure.format(n=n, error=f"Error: {word}", values=word * 20) for n, word in enumerate(words))
    shown, run, stored = parsed(["jest"], "".join(failures) + totals)
    assert len(shown) <= run.limit and shown.endswith("196 failed\n")
    assert all(word in stored for word in words)


def test_a_rare_cause_is_shown_behind_many_that_differ_in_a_name():
    _, failure, totals = FLOODS["jest"]
    words = ["".join(random.Random(n).choices("abcdefgh", k=12)) for n in range(300)]
    errors = [*(f"Error: no order '{word}'" for word in words), "RangeError: too deep"]
    failures = (failure.format(n=n, error=error, values=f"at depth {n}") for n, error in enumerate(errors))
    shown, run, _ = parsed(["jest"], "".join(failures) + totals)
    assert len(shown) <= run.limit and "RangeError: too deep\n at depth 300" in shown
    assert re.search(r"FAIL \d+ more like Error: no order", shown)


def test_one_huge_failure_does_not_crowd_out_the_next():
    _, failure, totals = FLOODS["jest"]
    huge = failure.format(n=1, error="Error: first", values="x" * 40_000)
    shown, run, stored = parsed(["jest"], huge + failure.format(n=2, error="Error: second", values="") + totals)
    assert len(shown) <= run.limit and "Error: first" in shown and "Error: second" in shown
    assert "x" * 40_000 in stored


def test_an_error_that_many_tests_reach_is_shown_once():
    _, failure, totals = FLOODS["jest"]
    way = "  at tax (orders.js:5:1)\n      at step{0} (orders.js:{0}0:1)"
    failures = (failure.format(n=n, error="TypeError: no rate", values=way.format(n)) for n in range(1, 5))
    shown, _, stored = parsed(["jest"], "".join(failures) + totals)
    assert shown.count("TypeError: no rate") == 1 and shown.count("FAIL test_") == 4
    assert "step1" in shown and "step4" in stored


def test_a_checklist_before_a_real_run_stays():
    checks = "  Services\n    ✔ db reachable\n    ✔ cache reachable\nready\n"
    shown = parsed(BY_SHAPE, f"{checks}\n  cart\n    ✔ adds\n    ✔ rounds\n\n  2 passing (4ms)\n\n", 0)[0]
    assert shown == f"{checks}2 passed\n"


def test_a_size_check_before_a_real_run_stays():
    totals = "Test Suites: 1 passed, 1 total\nTests:       3 passed, 3 total\n"
    assert parsed(BY_SHAPE, f"PASS dist/a.js\n  11 kB\nPASS a.test.js\n{totals}", 0)[0].startswith("PASS dist/a.js\n")


def test_a_banner_is_evidence_where_the_totals_are_cut_off():
    passes = "".join(f"PASS src/part{n}.test.js\n" for n in range(9))
    assert parsed(BY_SHAPE, passes, None, partial=True)[0] == passes
    shown = parsed(BY_SHAPE, f"$ jest --ci\n{passes}", None, partial=True)[0]
    assert shown == "$ jest --ci\njest: 9 files passed in these lines, the last src/part8.test.js\n"


def test_a_stress_run_has_its_own_summary():
    shown, run, _ = parsed(["cargo", "nextest", "run"], load("rust/nextest-stress").output, 0)
    assert shown == "2/2 stress run iterations: 2 passed\n"
    assert not run.tests[0].stopped


def test_a_flood_of_findings_keeps_errors_and_each_kind_within_the_limit():
    warnings = [f"src/m{n % 50}.c:{n}:1: warning: unused variable 'v{n}' [-Wunused]\n" for n in range(2000)]
    rare = "src/z.c:3:1: warning: comparison is always true\nsrc/z.c:9:1: error: 'total' undeclared\n"
    shown, run, stored = parsed(["gcc", "-c"], "".join(warnings) + rare)
    assert len(shown) <= run.limit
    assert "'total' undeclared" in shown and "always true" in shown and "src/m49.c" in shown
    assert "'v1999'" in stored and len(run.diagnostics) == 2002
