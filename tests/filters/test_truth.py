"""What rtk says in its own words has evidence in the output, and what the agent needs stays. The outputs are constructed."""

import re

import pytest

from rtk.bin.manage.replay import recorded
from rtk.filters.shapes.diff_scope import scope
from rtk.hooks.output.condense import replayed
from tests.filters.captures import PROJECT, filtered


@pytest.fixture(autouse=True)
def strict(monkeypatch):
    monkeypatch.setenv("RTK_DEBUG", "1")


def shown(command, output, status=0):
    return replayed(recorded(command, PROJECT, status, output)).text


def rule(title, mark="="):
    return f" {title} ".center(80, mark) + "\n"


@pytest.mark.parametrize(
    ("command", "output", "said"),
    [
        (
            "prettier -w .",
            "".join(f"src/{name}.js 1ms (unchanged)\n" for name in "abcde"),
            "in these lines: 5 unchanged",
        ),
        ("prettier -c .", "[warn] a.js\n" * 4 + "[warn] Code style issues found in 12 files. Run it.\n", "in 12 files"),
        ("ruff format --check", "Would reformat: src/a.py\n" * 4 + "12 files would be reformatted\n", "12 files would"),
        ("cargo clippy", "   Compiling a v1.0.0\n" * 4 + "warning: `a` (lib) generated 40 warnings\n", "40 warnings"),
        ("ninja", "[9/9] Building C object a.o\n" * 5, "in these lines: 5 objects"),
    ],
)
def test_the_end_of_a_run_is_not_summed_up_as_the_whole(command, output, said):
    assert said in shown(f"{command} 2>&1 | tail -5", output)


def test_a_scripts_line_is_no_go_package():
    steps = "ok  \tmigrations\t0.412s\nok  \tdb/seed\t1.2s\n"
    packages = "".join(f"ok  \texample.com/shop/{name}\t0.002s\n" for name in ("cart", "tax", "mail"))
    assert shown("make check", steps + packages) == f"{steps}go test: 3 packages ok\n"


def test_a_warning_in_pytests_header_stays():
    warning = "configfile: pytest.ini (WARNING: ignoring pytest config in pyproject.toml!)\n"
    output = f"{rule('test session starts')}{warning}collected 1 item\n\nt.py .  [100%]\n\n{rule('1 passed in 0.01s')}"
    assert shown("pytest", output) == f"{warning}1 passed\n"


@pytest.mark.parametrize(("count", "named"), [(2, True), (10, True), (11, False)])
def test_a_few_passes_are_named_where_their_names_were_asked_for(count, named):
    names = [f"test_{n}" for n in range(count)]
    verbose = "".join(f"t.py::{name} PASSED [100%]\n" for name in names) + rule(f"{count} passed in 0.01s")
    assert ("test_1" in shown("pytest -v", verbose)) == named
    harness = f"running {count} tests\n" + "".join(f"test {name} ... ok\n" for name in names)
    harness += f"\ntest result: ok. {count} passed; 0 failed; 0 ignored; 0 measured; 0 filtered out\n"
    assert ("test_1" in shown("cargo test test_", harness)) == named
    assert "test_1" not in shown("cargo test -p shop", harness)


def traceback(packages):
    frames = (
        f'  File "job.py", line 1, in <module>\n    go()\n  File "{packages}/lib/a.py", line 2, in go\n    raise E\n'
    )
    return f"Traceback (most recent call last):\n{frames}E: old\n"


def test_an_installation_is_spelled_out_once():
    old, new = "/opt/old/lib/python3.11/site-packages", "/opt/new/lib/python3.11/site-packages"
    said = filtered(["rtk", "test"], traceback(old) * 2 + traceback(new) + traceback(old), 1)
    assert re.findall(r"(\S+)/lib/a.py", said) == [old, "...", new, old]


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ("3 ~     if a && b {\n4 |         first();\n...\n9 |         last();\n", "first(); ⏎ ... ⏎ last();"),
        ("1 + use a::Cart;\n  |\n1 + use b::Cart;\n", "use a::Cart;  OR  use b::Cart;"),
    ],
)
def test_a_suggestion_is_not_closed_up(rows, said):
    output = (
        f"warning: bad\n --> src/a.rs:3:5\n  |\n3 |     if a {{\n  |     ^^^^^^\n  |\nhelp: do this\n  |\n{rows}  |\n\n"
    )
    assert said in shown("cargo clippy", output)


@pytest.mark.parametrize(
    ("path", "above", "text", "label"),
    [
        ("a.ts", ["}", "", "/**", " * Loads."], " * At most twenty.", ""),
        ("a.ts", [" * Loads."], " * At most twenty.", ""),
        ("a.c", ["/*"], "   At most twenty.", ""),
        ("a.rs", ["}", "#[derive("], "    Clone,", ""),
        ("A.java", ["  void save() {", "    go();", "  }", "  /**"], "   * Loads.", "class Above"),
        ("a.ts", ["  if (a) {", "  } else {"], "    go();", "class Above"),
        ("a.toml", ["[old]", "a = 1"], "# The new one", ""),
        ("a.md", ["## Old", "text"], "## New", ""),
        ("a.md", ["```sh", "# install"], "pip install", ""),
    ],
)
def test_a_change_is_not_labelled_with_what_has_ended_above_it(path, above, text, label):
    assert scope(path, [f" {line}" for line in above], "class Above {", text) == label


@pytest.mark.parametrize("command", ["./job", "docker logs job", "cat job.log"])
@pytest.mark.parametrize("routine", ["INFO row {} read", "INFO row {} read, errors=0", "WARN row {} is slow"])
def test_errors_about_different_records_outrank_routine_lines(command, routine):
    lines = [f"ERROR cannot import C-{n}" if n % 100 == 50 else routine.format(n) for n in range(4000)]
    said = shown(command, "\n".join([*lines, ""]))
    assert len(set(re.findall(r"C-\d+", said))) == 40 and lines[0] in said and lines[-1] in said
    assert "mentioning errors" not in said


@pytest.mark.parametrize("command", ["./job", "docker logs job"])
def test_a_cut_says_how_many_errors_it_holds(command):
    lines = [f"ERROR cannot import C-{n}" if n % 4 else f"INFO row {n} read" for n in range(2000)]
    lines[1000] = "connection refused"
    said = shown(command, "\n".join([*lines, ""]))
    hidden = re.search(r"(\d+) of them mentioning errors: rtk recall", said)
    assert int(hidden[1]) == 1500 - said.count("ERROR") and "connection refused" in said


def test_passes_that_are_listed_are_not_said_to_be_hidden():
    quiet = "".join(f"=== RUN   TestA{n}\n--- PASS: TestA{n} (0.00s)\n" for n in range(20))
    text = shown("go test -v | head -43", f"=== RUN   TestB\nhello\n--- PASS: TestB (0.00s)\n{quiet}")
    assert text == "PASS TestB hello\ngo test: 21 passes in these lines; last pass: TestA19\n"


def test_vitest_without_its_totals_keeps_the_counts_of_its_files():
    output = (
        " RUN  v1.6.1 /p\n\n ✓ b.test.ts  (3 tests) 2ms\n ❯ a.test.ts  (44 tests | 1 failed | 32 skipped) 9ms\n"
        "   ❯ a.test.ts > cart > adds\n     → expected 1 to be 2\n ↓ c.test.ts  (5 tests | 5 skipped)\n"
    )
    assert shown("vitest run | head -7", output).splitlines() == [
        "FAIL cart > adds a.test.ts",
        " expected 1 to be 2",
        "vitest: 3 files in these lines (tests: 52, failed: 1, skipped: 37)",
    ]


def test_the_next_tests_title_does_not_stand_under_a_failure():
    output = (
        '     60|   });\n     61|   it("innocent", () => {\n\n⎯⎯⎯⎯⎯⎯⎯⎯[1/1]⎯\n\n'
        " Test Files  1 failed (1)\n      Tests  1 failed | 5 passed (6)\n"
    )
    assert shown("vitest run | tail -7", output) == "FAIL (name cut off)\n1 failed, 5 passed\n"


HEADER = "diff --git a/{0} b/{0}\nindex 0a027c3..faf87c3 100644\n--- a/{0}\n+++ b/{0}\n"


@pytest.mark.parametrize(
    ("path", "hunk", "names_it"),
    [
        ("a.json", '     {\n       "id": "x",\n-      "on": 1,\n+      "on": 2,\n       "z": 0\n', '"id": "x"'),
        ("a.json", '     {\n       "a": 0,\n-      "on": 1,\n+      "on": 2,\n       "id": "x"\n', '"id": "x"'),
        ("a.yml", "   - uses: a\n     name: x\n-    if: a b c d\n+    if: a b c e\n     id: y\n", "name: x"),
    ],
)
def test_a_changed_record_keeps_the_lines_that_say_which_it_is(path, hunk, names_it):
    text = shown("git diff", HEADER.format(path) + "@@ -5,4 +5,4 @@\n" + hunk)
    assert names_it in text and "diff --git" not in text


def test_the_mark_of_another_programs_cut_stays_in_a_diff():
    hunk = "@@ -5,1 +5,1 @@ function f(a…406 tokens truncated… b\n-old\n+new\n"
    assert "406 tokens truncated" in shown("git diff", HEADER.format("a.ts") + hunk)


def test_a_failure_without_its_heading_keeps_the_title_in_its_excerpt():
    output = (
        ' ❯ a.test.ts:16:5\n     15|   it("stays still", () => {\n     16|     expect(1).toBe(2);\n       |     ^\n'
        '     17|   });\n     18|   it("innocent", () => {\n\n⎯⎯⎯⎯⎯⎯⎯⎯[1/1]⎯\n\n'
        " Test Files  1 failed (1)\n      Tests  1 failed | 5 passed (6)\n"
    )
    text = shown("vitest run | tail -11", output)
    assert 'above it: it("stays still"' in text and "innocent" not in text


@pytest.mark.parametrize(("upstream", "said"), [("origin/fix/long-branch", "origin"), ("origin/main", "origin/main")])
def test_a_long_branch_name_is_said_once(upstream, said):
    output = f"On branch fix/long-branch\nYour branch is up to date with '{upstream}'.\n\nnothing to commit, working tree clean\n"
    assert shown("git status", output).startswith(f"on fix/long-branch, up to date with {said}\n")
