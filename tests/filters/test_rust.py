"""cargo: which calls are condensed, and the facts that must survive."""

import shlex
from itertools import pairwise

import pytest

from tests.filters.captures import FIXTURES, Capture, captures, filtered, select

TEST = ["cargo", "test"]
ANY = ["rtk", "test", "make"]
WARNING = "warning: unused variable: `v{0}`\n --> src/lib.rs:{0}:9\n  |\n{0} |     let v{0} = 1;\n  |\n\n"


def bare(name):
    return Capture.load(FIXTURES / "rust" / f"{name}.in").output.decode()


@pytest.mark.parametrize(
    ("arguments", "condensed"),
    [
        ("b --release", True),
        ("+nightly --color always clippy -- -D warnings", True),
        ("test -- --nocapture", True),
        ("nextest run -p till", True),
        ("fmt --all -- --check", True),
        ("install --path .", True),
        ("build --message-format=json", False),
        ("build -vv", False),
        ("test -- -Z unstable-options --format json", False),
        ("test -- --help", False),
        ("clippy --explain len_zero", False),
        ("fmt -- --emit=stdout", False),
        ("nextest list", False),
        ("install --list", False),
        ("run", False),
    ],
)
def test_selection(arguments, condensed):
    assert bool(select(["cargo", *shlex.split(arguments)])) is condensed


@pytest.mark.parametrize("name", ["test-failures", "nextest-failures", "check-errors", "clippy-colour", "fmt-check"])
def test_a_script_s_output_is_condensed_like_the_tool_s_own(name):
    capture = Capture.load(FIXTURES / "rust" / f"{name}.in")
    said = filtered(ANY, capture.output, capture.status)
    assert said.replace("cargo test: ", "").replace("cargo: ", "") == capture.condensed().decode()


@pytest.mark.parametrize(
    "text",
    [
        "running 3 tests\nall good\n",
        "error: unused import\n --> app.py:1:8\n  |\n1 | import os\n  |\n",
        "   Compiling the assets\n...\nfailures:\n    two\n",
        "------------\n        PASS [   0.1s] something\n",
        "stack backtrace:\nnot available\n",
    ],
)
def test_look_alikes_are_left_alone(text):
    assert filtered(ANY, text) == text


def test_a_binary_that_dies_is_counted_as_far_as_it_got():
    said = filtered(TEST, "\nrunning 9 tests\ntest a ... ok\ntest b ... FAILED\n" + "test c ... ok\n" * 3, -9)
    assert said == "FAIL b\n1 failed, 4 passed, 4 without a result\n"


@pytest.mark.parametrize(
    ("command", "ending", "advised"),
    [
        ("target/debug/deps/ring-73b7896704780f29", "signal: 11, SIGSEGV: invalid memory reference", True),
        ("target/debug/deps/ring-73b7896704780f29 wrap --quiet", "signal: 6, SIGABRT: process abort signal", True),
        ("target/debug/deps/ring-73b7896704780f29", "signal: 9, SIGKILL: kill", False),
        ("target/debug/deps/ring-73b7896704780f29", "exit status: 3", False),
        ("/bin/rtk gdb -- target/debug/deps/ring-73b7896704780f29", "signal: 11, SIGSEGV: invalid memory", False),
        ("target/debug/build/ring-73b7896704780f29/build-script-build", "signal: 11, SIGSEGV: invalid memory", False),
    ],
)
@pytest.mark.parametrize("argv", [TEST, ANY])
def test_a_crashed_test_binary_is_named(argv, command, ending, advised):
    output = "error: test failed, to rerun pass `--lib`\n\nCaused by:\n"
    said = filtered(argv, f"{output}  process didn't exit successfully: `{command}` ({ending})\n", 101)
    assert all(fact in said for fact in ("--lib", command, ending))
    assert (" died (signal" in said) is advised


def test_the_report_of_rtk_gdb_stays_whole():
    report = "rtk gdb: SIGSEGV at 0x10 in thread 2: null pointer dereference\n> *p\nsrc/lib.rs:5 ring::read(p=0x10)\n"
    for under_way in ("", "..", "test reads ... "):
        assert report in filtered(TEST, "\nrunning 9 tests\n" + "test a ... ok\n" * 6 + under_way + report, 101)


def test_a_merged_doctest_is_not_placed_in_a_temporary_file():
    panic = "thread 'main' panicked at /tmp/rustdoctestMr/doctest_bundle_2024.rs:6:1:\nboom\n"
    said = filtered(TEST, f"\nrunning 1 test\n---- src/lib.rs - add (line 1) stdout ----\n{panic}", 101)
    assert said.startswith("FAIL src/lib.rs - add (line 1)\n boom\n")


def test_an_interrupted_nextest_run_is_not_green():
    output = bare("nextest-green")
    said = filtered(["cargo", "nextest", "run"], output[: output.rindex("─" * 12)], -15)
    assert said == "nextest: 2 passes in these lines; last pass: till::drawer opens; ended by signal 15\n"


def test_the_two_streams_make_sense_apart():
    lines = bare("test-backtrace").splitlines(keepends=True)
    from_cargo = ("    Finished", "   Compiling", "     Running", "error: ")
    stderr = filtered(TEST, "".join(line for line in lines if line.startswith(from_cargo)), 101)
    stdout = filtered(TEST, "".join(line for line in lines if not line.startswith(from_cargo)), 101)
    assert stderr == "error: test failed, to rerun pass `--lib`\n"
    assert stdout.startswith("FAIL tests::nobody_again src/lib.rs:17\n attempt to divide by zero\n")


def test_a_harness_of_the_project_s_own_keeps_its_heading():
    output = "     Running tests/ui.rs (target/debug/deps/ui-1)\nchecked 4 snapshots\n"
    assert filtered(TEST, output) == output


def test_warnings_do_not_crowd_out_the_failures():
    store = []
    said = filtered(TEST, "".join(map(WARNING.format, range(1, 3000))) + bare("test-failures"), 101, store=store)
    assert "2999 warnings" in said
    assert "FAIL tests::thirds src/lib.rs:28" in said
    assert "2999 unused variable: `v2999`" in store


def test_general_advice_is_given_once():
    advice = WARNING.replace("  |\n\n", "  |\n  = help: think again\n\n")
    assert filtered(["cargo", "check"], advice.format(1) + advice.format(2)).count("think again") == 1


def test_a_finished_build_with_a_failing_status_says_so():
    output = "   Compiling till v0.1.0\n    Finished `release` profile [optimized] target(s) in 0.58s\n"
    assert filtered(["cargo", "build"], output, 1) == "finished release, but exit status 1\n"


def test_every_place_of_an_error_survives():
    for capture in captures("rust"):
        lines = capture.output.decode().splitlines()
        for head, place in pairwise(lines):
            if head.startswith("error[") and " --> " in place:
                assert place.partition(":")[2] in capture.condensed().decode(), capture.name


def test_a_test_that_prints_the_harness_s_words_keeps_them():
    section = "---- a stdout ----\nfailures:\n    row7\nafter\nthread 'a' panicked at src/lib.rs:1:9:\nboom\n"
    said = filtered(TEST, f"\nrunning 1 test\ntest a ... FAILED\n\nfailures:\n\n{section}\n\nfailures:\n    a\n\n", 101)
    assert said.startswith("FAIL a src/lib.rs:1\n boom\n printed:\n failures:\n     row7\n after\n")
    assert "FAIL row7" not in said
