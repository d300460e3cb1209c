"""The built-in YAML filters and the C and C++ shapes: what runs untouched, and the facts that must stay."""

import pytest

from tests.filters.captures import FIXTURES, Capture, filtered, select

BY_SHAPE = ["rtk", "test", "script"]


def capture(name):
    return Capture.load(FIXTURES / f"{name}.in")


@pytest.mark.parametrize(
    "command",
    "make|make -j8 check|make -Cbuild|make -C docs V=0|make -k -s|cmake -S . -B build|cmake --build build -j2|ninja -j4"
    "|ctest --output-on-failure|gcc -MMD -MP -c a.c|g++ -Wunused-variable -E2 a.cc|/usr/bin/clang++ -S a.cc|yarn"
    "|yarn run test|apt-get -o A=b -y install sl|apt-get dist-upgrade|poetry -C app install"
    "|python3 -m unittest discover -v".split("|"),
)
def test_is_condensed(command):
    assert select(command.split())


@pytest.mark.parametrize(
    "command",
    "make -n|make -kn all|make -qp|make --dry-run|make --debug=b|make V=1|make serve|make test-watch|cmake -E cat a"
    "|cmake -LAH|cmake -P a.cmake|cmake --build b -v|ninja -t targets|ninja -v|ctest -N|ctest --show-only=json-v1"
    "|gcc -E a.c|gcc -M a.c|clang -MM a.c|gcc -S a.c -o -|gcc -S a.c -o/dev/stdout|gcc -v|gcc -print-search-dirs"
    "|g++ -fdiagnostics-format=json a.cc|yarn dev|yarn test --watchAll|yarn info ms|yarn install --json"
    "|apt-get changelog sl|apt-get install --print-uris sl|poetry show|poetry install -vvv"
    "|python -m unittest --locals".split("|"),
)
def test_runs_untouched(command):
    assert select(command.split()) is None


@pytest.mark.parametrize(
    ("name", "facts"),
    [
        ("native/gcc-errors", ["5:13 error", "did you mean 'size'", "try %ld", "from bad/broken.h:1, bad/errors.c:3"]),
        ("native/gxx-templates", ["14:12 error: no match for 'operator<'", "expects 2 arguments", "line 20 required"]),
        ("native/gxx16-nested", ["14:18 error", "line 7 candidate 2: 'int cost(const Item&)'"]),
        ("native/ld-defined-twice", ["multiple definition of `log_init'", "'other' in bad/link.c:2"]),
        ("native/asan-use-after-free", ["heap-use-after-free", "bugs.c:9 drop", "bugs.c:8 make_name"]),
        ("native/tsan-race-and-deadlock", ["data race", "global 'counter'", "potential deadlock", "bugs.c:13 both"]),
        ("native/ctest-failures", ["sum_overflow\n sum is 2", "slow (Timeout)", "4 tests failed out of 9"]),
        ("native/make-recursive", ["Entering directory 'lib'", "-std=c11", "config.c", "[1, 2, 3] != [1, 2, 4]"]),
        ("python/unittest-failures", ["checking the empty cart", "(price=3)", "No module named 'nowhere'"]),
        ("system/apt-install", ["cowsay 3.03+dfsg2-8", "2 newly installed"]),
    ],
)
def test_facts_stay(name, facts):
    said = capture(name).condensed().decode()
    assert [fact for fact in facts if fact not in said] == []


@pytest.mark.parametrize("name", ["native/gcc-errors", "native/lld-undefined", "python/unittest-failures"])
def test_is_recognised_in_a_script_too(name):
    run = capture(name)
    assert filtered(BY_SHAPE, run.output, run.status) == run.condensed().decode()


@pytest.mark.parametrize(
    "text",
    [
        "notes.txt:3:1: error: not a compiler's\n    3 | text\n",
        "In file included from a.c:1:\nand then something else\n",
        "    #0 0x55 in main a.c:3\n",
        "==================\nA heading\n==================\n",
        "    Start 1: warm up\n",
        "...\nx\n" + "=" * 70 + "\nA heading\n" + "-" * 70 + "\n",
        "[1/3] Downloading objects\n",
    ],
)
def test_look_alikes_are_left_alone(text):
    assert filtered(BY_SHAPE, text) == text


def test_a_headers_warning_is_told_once():
    unit = "In file included from {0}.c:1:\na.h:2:5: warning: unused thing [-Wunused]\nbetween\n"
    said = filtered(["make"], "".join(map(unit.format, "abc")))
    assert said.count("unused thing") == 1 and "2 more times" in said


def test_a_compiler_command_with_other_flags_stays():
    output = "cc -O2 -c a.c -o a.o\ncc -O2 -DX -c b.c -o b.o\ncc -O2 -DX -c c.c -o other.o\n"
    assert filtered(["make"], output) == output


def test_an_interrupted_ctest_names_what_was_running():
    output = capture("native/ctest-failures").output.partition(b" 7/10")[0]
    assert filtered(["ctest"], output, -15).endswith("no result for slow; ended by signal 15\n")


def test_an_interrupted_unittest_names_what_had_failed():
    output = "".join(f"test_{n} (t.C.test_{n}) ... {word}\n" for n, word in enumerate(["ok", "FAIL", "ok", "ok"]))
    said = filtered(["python", "-m", "unittest", "-v"], output, -9)
    assert said == "FAIL t.C.test_1\nPASS t.C.{test_0, test_2, test_3}\nunittest: ended by signal 9\n"


def test_unittest_does_not_pass_on_a_failing_status():
    run = capture("python/unittest-green")
    assert "signal 11" in filtered(run.argv, run.output, -11)
