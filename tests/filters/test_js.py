"""The JavaScript filters: which calls they take, and the facts that must outlive them."""

import json
import re
import shlex

import pytest

from rtk.filters.channel import Channel, decode
from rtk.filters.contract import Filter, Run
from tests.filters.captures import FIXTURES, PROJECT, Capture, filtered, select

SCRIPT = ["npm", "test"]


def capture(name):
    return Capture.load(FIXTURES / "js" / f"{name}.in")


def jest_failure(name, *message, file="a.test.js"):
    body = "".join(f"    {line}\n" for line in message)
    return f"FAIL {file}\n  ● {name}\n\n{body}\n      at Object.toBe ({file}:3:5)\n\n"


@pytest.mark.parametrize(
    "command",
    [
        "vitest run", "npx vitest --watch=false", "vitest run list", "pnpm exec vitest run --reporter=verbose",
        "jest --watchAll=false", "npx jest -t list", "pnpm jest", "playwright test --reporter=line", "tsc -b",
        "npx vue-tsc --noEmit", "eslint . --format stylish", "prettier -c .", "prettier --write .",
        "prisma migrate deploy", "next build", "npm t", "npm run build:dev", "npm test -- --verbose", "npm ci",
        "npx mocha -R dot", "bun test", "bun add ms", "deno test -A", "deno lint", "biome check .",
        "pnpm -r test", "pnpm add ms", "pnpm ls --depth 2", "pnpm outdated",
    ],
)  # fmt: skip
def test_condenses(project, command):
    assert select(shlex.split(command))


@pytest.mark.parametrize(
    "command",
    [
        "vitest watch", "vitest --config a.ts dev", "vitest --watch", "vitest list", "vitest run --reporter json",
        "vitest run --reporter=json --reporter=default", "jest --watch", "jest --json", "jest --listTests",
        "playwright test --list", "playwright test --ui", "playwright test --reporter=list,json", "tsc -w",
        "tsc --showConfig", "eslint -f json .", "eslint --print-config a.js", "prettier a.js", "prettier -l .",
        "prisma studio", "prisma db pull --print", "prisma generate --watch", "prisma migrate diff", "next dev",
        "npm run", "npm run dev", "npm run test:watch", "npm test -- --watch", "npm test -- --json",
        "mocha -R json", "mocha -w", "bun test --watch", "bun run dev", "deno lint --json", "biome ci --reporter=json",
        "npm install --json", "pnpm run start", "pnpm list --json", "pnpm outdated --format list",
    ],
)  # fmt: skip
def test_leaves_alone(project, command):
    assert not select(shlex.split(command))


@pytest.mark.parametrize(
    ("definition", "condensed"),
    [("jest --watch", False), ("tsc -p . -w", False), ("vite", False), ("next dev", False),
     ("eslint --format json", False), ("vite build", True), ("jest --watchAll=false", True), ("prettier -w .", True)],
)  # fmt: skip
def test_a_script_is_judged_by_what_it_runs(project, definition, condensed):
    (project / "package.json").write_text(json.dumps({"scripts": {"check": definition}}))
    assert bool(select(["npm", "run", "check"])) is condensed


@pytest.mark.parametrize("manifest", ["{", "[]", '{"scripts": 3}'])
def test_a_broken_manifest_is_left_for_npm_to_report(project, manifest):
    (project / "package.json").write_text(manifest)
    assert select(SCRIPT)


@pytest.mark.parametrize(
    "text",
    [
        "FAIL\texample.com/till\t0.1s\n",
        "PASS lint\nFAIL types\n",
        "  ✓ step one\n\n  ● step two\n",
        "✔ Preparing\n  ✔ Running tasks\n",
        "[warn] disk-is-full\nquery 12ms\n",
        "/usr/bin/cc\n  3:4 is the ratio\n",
        "> quoted\n> reply\n\n",
        "ok 1 - adds\n1..1\n",
        "dist/app.js  3.10 kB\n  3 passed\n",
    ],
)
def test_look_alikes_pass_unchanged(text):
    parts = []
    channel = Channel(Filter(by_shape=True), Run(PROJECT), parts.append, strict=True)
    channel.feed(text.encode())
    channel.finish()
    assert decode(b"".join(parts)) == text


@pytest.mark.parametrize(
    ("name", "stop", "facts"),
    [
        ("vitest5-agent-failures", "⎯", ["reads 1d", "reads 2d4h", "reads the estimate and tags"]),
        ("playwright-failures", "\n\n  1) ", ["slow e2e/more.spec.ts:8", "new tasks are open"]),
    ],
)
def test_a_run_that_is_cut_short_still_names_its_failures(name, stop, facts):
    run = capture(name)
    said = filtered(run.argv, decode(run.output).partition(stop)[0], -15)
    assert all(fact in said for fact in facts), said
    assert not re.search(r"\d passed", said)


def test_a_green_run_in_a_failing_script_does_not_read_as_success():
    green = decode(capture("vitest5-green").output)
    assert filtered(SCRIPT, green, 2) == "1 passed, 6 skipped, but exit status 2\n"
    assert filtered(SCRIPT, green + "deploy refused\n", 2).splitlines()[1:] == ["deploy refused", "exit status 2"]


def test_each_run_in_a_script_keeps_its_own_counts():
    output = b"".join(capture(name).output for name in ("vitest5-green", "npm-test-jest", "vitest5-agent-failures"))
    found = re.findall(r"(?m)^\d+ (?:passed|failed).*", filtered(SCRIPT, output, 1))
    assert found == ["1 passed, 6 skipped", "3 failed, 2 passed", "3 failed, 7 passed"]


def test_a_name_shared_by_two_files_is_not_reported_a_third_time():
    files = ("a.test.ts", "b.test.ts")
    output = " RUN  v5.1.2 /p\n" + "".join(f" ❯ {file} (1 test | 1 failed) 2ms\n   × adds 1ms\n" for file in files)
    output += "⎯⎯ Failed Tests 2 ⎯⎯\n" + "".join(f" FAIL  {file} > adds\nError: {file}\n⎯⎯\n" for file in files)
    assert filtered(SCRIPT, output, 1).count("FAIL adds") == 2


def test_jest_s_closing_repetition_is_dropped():
    failure = jest_failure("adds", "Expected: 1", "Received: 2")
    assert filtered(["jest"], f"{failure}Summary of all failing tests\n{failure}", 1).count("Received: 2") == 1


def test_values_that_look_like_code_or_spacing_stay():
    output = jest_failure("renders", "1 | first", "2 | second", 'Received: "one', "", 'two"')
    assert ' 1 | first\n 2 | second\n Received: "one\n \n two"\n' in filtered(["jest"], output, 1)


def test_a_negated_matcher_stays_when_no_code_shows_it():
    assert ".not.toContain" in filtered(["jest"], jest_failure("omits", "expect(received).not.toContain(expected)"), 1)


def test_a_diff_keeps_what_locates_the_change():
    filler = [f'        "f{n}": {n},' for n in range(6)]
    rows = ["  Object {", '    "users": Array [', "      Object {", '        "id": 7,', *filler]
    rows += ['-       "role": "admin",', '+       "role": "guest",', *filler, "      },", "    ],", "  }"]
    said = filtered(["jest"], jest_failure("lists", "- Expected  - 1", "+ Received  + 1", "", *rows), 1)
    assert all(fact in said for fact in ('"users"', '"id": 7', "admin", "guest", "…"))
    assert '"f2"' not in said


@pytest.mark.parametrize("size", range(12))
def test_equal_lines_of_a_diff_are_shown_or_can_be_recalled(size):
    rows = [*(f"  line {n}" for n in range(size)), "- old", "+ new"]
    output, store = jest_failure("text", "- Expected  - 1", "+ Received  + 1", "", *rows), []
    said = filtered(["jest"], output, 1, store=store)
    missing = [row for row in rows if f"{row}\n" not in said]
    assert set(missing) <= set(store)
    assert not missing or f"[{len(missing)} equal lines: rtk recall " in said
    assert all(row in filtered(["jest"], output, 1, store=False) for row in rows)


def test_a_table_in_a_value_is_not_taken_for_the_code_below_it():
    value = ['Received string: "| a | b |', "| 1 | 2 |", "", "| 3 | 4 |", '  5 | x"']
    code = ["> 3 | expect(table).toContain(row)", "    |               ^", "", "  at Object.toContain (a.test.js:3:15)"]
    said = filtered(["jest"], jest_failure("renders", *value, "", *code), 1)
    assert all(row in said for row in value)


def test_ticks_that_a_test_printed_are_not_taken_for_vitest_s_own():
    printed = "first\n\n ✓ my own check\n   ✓ and a nested one\n"
    results = " ✓ |unit| a.test.js (1 test) 400ms\n   ✓ prints 399ms\n\n"
    results += " Test Files  1 passed (1)\n      Tests  1 passed (1)\n"
    said = filtered(["vitest"], f" RUN  v3.2.4 /p\n\n   ✓ raw\nstdout | a.test.js > prints\n{printed}\n{results}")
    assert said == f"   ✓ raw\nstdout | a.test.js > prints\n{printed}1 passed\n"


def test_a_test_file_in_the_root_folder_gives_the_place():
    output = "FAIL ./a.test.js\n  ● adds\n\n    boom\n\n      at Object.<anonymous> (a.test.js:7:3)\n\n"
    assert filtered(["jest"], output, 1) == "FAIL adds a.test.js:7\n boom\n"


def test_a_flood_of_failures_leaves_the_counts_in_view():
    output = "".join(jest_failure(f"case {n}", f"Error: value {n} " + "x" * 80) for n in range(900))
    output += "Test Suites: 1 failed, 1 total\nTests:       900 failed, 900 total\n"
    store = []
    said = filtered(["jest"], output, 1, store=store)
    assert len(said) < 30_000
    assert said.endswith("900 failed\n")
    assert all(f"value {n} " in said + "\n".join(store) for n in range(0, 900, 7))


def test_tsc_keeps_paths_with_brackets():
    output = "app/(auth)/[id]/page.tsx(3,7): error TS2304: Cannot find name 'x'.\n"
    assert filtered(["tsc"], output, 2) == "app/(auth)/[id]/page.tsx:3 TS2304 Cannot find name 'x'\n"


def test_eslint_keeps_a_message_that_says_more_than_its_rule():
    message = "'a' is defined but never used. Allowed unused args must match /^_/u"
    assert message in filtered(["eslint"], f"/p/a.js\n  1:1  error  {message}  no-unused-vars\n\n", 1)


def test_prettier_says_which_files_it_fixed():
    output = "Checking formatting...\n[warn] a.js\n[warn] Code style issues fixed in the above file.\n"
    assert filtered(["prettier", "--check", "--write", "."], output).startswith("reformatted: a.js\n")


def test_a_list_that_a_mocha_test_prints_is_no_list_of_pending_tests():
    printed = "  hosts:\n" + "".join(f"    - node{n}\n" for n in range(7))
    assert printed in filtered(["mocha"], f"  cart\n    ✔ adds\n{printed}    ✔ rounds\n\n  2 passing (4ms)\n")


def test_ticks_that_a_bun_test_prints_stay():
    output = "bun test v1.5.0 (9749a871a)\n\n✓ connected\n(pass) adds [0.05ms]\n\n 1 pass\n 0 fail\n"
    assert filtered(["bun", "test"], output) == "✓ connected\n1 passed\n"


@pytest.mark.parametrize(("status", "stays"), [(1, False), (None, True)])
def test_pnpm_s_closing_line_stays_where_nothing_else_tells_of_the_failure(status, stays):
    output = "\n> till@1.0.0 check /p\n> ./check\n\nno stock\n ELIFECYCLE  Command failed with exit code 1.\n"
    assert ("ELIFECYCLE" in filtered(["pnpm", "run", "check"], output, status)) is stays


def test_a_script_that_asks_for_a_machine_format_keeps_it():
    tap = decode(capture("node-test-tap").output).partition("TAP version 13")[2]
    output = f"\n> till@1.0.0 test\n> node --test --test-reporter=tap\n\nTAP version 13{tap}"
    assert filtered(["rtk", "test", "script"], output, 1).endswith(f"TAP version 13{tap}")
