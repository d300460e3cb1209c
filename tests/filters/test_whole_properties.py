"""Seeded properties of the whole-call view, over every capture and over text that no filter knows."""

import random
import re
import shlex

import pytest

from rtk.bin.manage.replay import recorded
from rtk.filters.channel import decode, without_colour
from rtk.hooks.output.condense import replayed
from tests.filters.captures import PROJECT, captures

ALL = captures()
TOTAL = re.compile(r"(?<![\w.])(\d+) (passed|failed|tests|examples)\b")
WORDS = "build ok done PASS FAIL ✔ ✓ test tests passed failed error: warning: at -> 12 3 0.4s src/a.js (2ms) == --- # [1/2]".split()


@pytest.fixture(autouse=True)
def strict(monkeypatch):
    monkeypatch.setenv("RTK_DEBUG", "1")


def shown(command, output, status=0):
    return replayed(recorded(command, PROJECT, status, output)).text


def typed(capture):
    return shlex.join(capture.argv[2:] if capture.argv[:2] == ["rtk", "test"] else capture.argv)


def by_folder():
    folders = {}
    for capture in ALL:
        folders.setdefault(capture.name.partition("/")[0], []).append(capture)
    return pytest.mark.parametrize("group", folders.values(), ids=folders)


@pytest.mark.parametrize("command", ["./job", "make deploy", "npm run migrate | tail -99", "python job.py; git push"])
def test_text_that_no_filter_knows_is_unchanged_but_for_its_colour(command):
    chance = random.Random(command)
    for _ in range(60):
        lines = (
            " " * chance.choice([0, 0, 2, 4]) + " ".join(chance.choices(WORDS, k=chance.randint(1, 4))) + f" step{n}"
            for n in range(chance.randint(1, 30))
        )
        output = "".join(
            chance.choice(["{}\n", "{}\n", "{}\n\n", "\x1b[32m{}\x1b[0m\n"]).format(line) for line in lines
        )
        assert shown(command, output, chance.choice([0, 1])) == without_colour(output)


@by_folder()
def test_no_slice_crashes_grows_or_gets_a_total_that_it_does_not_hold(group):
    for capture in group:
        chance = random.Random(capture.name)
        lines = decode(capture.output).splitlines(keepends=True)
        first, last = sorted(chance.randint(0, len(lines)) for _ in range(2))
        for pipe, part in (
            (f"head -n {last}", lines[:last]),
            (f"tail -n {len(lines) - first}", lines[first:]),
            (f"sed -n {first + 1},{last}p", lines[first:last]),
        ):
            output = "".join(part)
            for command in (typed(capture), "./script"):
                text = shown(f"{command} 2>&1 | {pipe}", output)
                assert len(text) <= len(output)
                assert text.strip() or not output.strip(), f"{capture.name} | {pipe} reads as a silent success"
                totals = [
                    found for line in text.split("\n") if "these lines" not in line for found in TOTAL.findall(line)
                ]
                numbers = set(re.findall(r"\d+", output))
                assert all(number in numbers for number, _ in totals), f"{capture.name} | {pipe}:\n{text}"


@by_folder()
def test_a_files_text_stays_beside_any_tool(group):
    for capture in group:
        chance = random.Random(capture.name)
        text = decode(capture.output)[:9000].rstrip("\n") + "\n"
        other = chance.choice([capture, chance.choice(ALL)])
        tool, output = typed(other), decode(other.output)[:9000].rstrip("\n") + "\n"
        count = text.count("\n")
        assert shown(f"head -n {count} f; {tool}", text + output).startswith(text), capture.name
        assert shown(f"{tool}; sed -n 1,{count}p f", output + text).endswith(text), capture.name
        assert f"---\n{text}---\n" in shown(
            f"{tool}; echo ---; cat f; echo ---; {tool}", f"{output}---\n{text}---\n{output}"
        )


@pytest.mark.parametrize("line", ["   Compiling styles v1.2.0", "> Task :backup"])
def test_a_build_tools_progress_line_is_no_evidence_without_its_end(line):
    output = f"{line}\n{line}.1\nwrote 3 files\n"
    assert shown("./job", output) == output


@pytest.mark.parametrize(
    "output",
    [
        "ok  \tweb1\t0.1s\nok  \tweb2.example.com\t0.312s\nFAIL\tdb1\t5.0s\n",
        "x.go:4:2: later (ann)\ny.go:5:1: now (bo)\nx.go:9:2: later (ann)\n",
        "users.json 12ms (unchanged)\norders.json 14ms\n",
        "Checking formatting...\n[warn] config.toml\n",
        "".join(f"{name:.<65}Passed\n" for name in ("database", "cache", "queue", "mail")),
        "[backup] Call in 3.2s\n[upload] Call in 40.1s\n",
        "[db] $ migrate\n[db] 1\n[web] $ reload\n[web] ok\n",
        "app.py:10: note: starting\napp.py:12: error: retry\n" * 2,
        "main.c:10: error: retry\nmain.c:12: warning: gave up\n" * 2,
        "  ✓ db\n  2 passed (1.2s)\n",
        "Offenses:\n speeding\n",
        "Alarms\n    at 10:30:15\n    at host:8080:1\n",
        "[INFO] Copying 3 resources\n[INFO] Total time: 3 s\n[INFO] BUILD SUCCESS\n",
        "packed\n\nBUILD SUCCESSFUL in 3s\n",
        "  core -> /opt/lib/core.dll\n",
        "Found 3 test(s).\nall listed\n",
    ],
)
@pytest.mark.parametrize("command", ["./job.sh", "just check", "npm run -s job"])
def test_lines_in_the_form_of_a_tools_are_no_evidence(command, output):
    assert shown(command, output) == output


@pytest.mark.parametrize("script", ["./mocha.sh", "node scripts/mocha-setup.js", "echo before mocha && ./check"])
def test_a_script_is_no_runner_for_having_its_name_in_it(script):
    checklist = "  hosts\n    ✔ db reachable\n    ✔ cache warm\n"
    assert shown("npm run check | head", f"\n> app@1.0.0 check\n> {script}\n\n{checklist}" * 2).count(checklist) == 2


@pytest.mark.parametrize(
    "command",
    [
        "gzip -dc f.gz",
        "hg cat f",
        "fd f -x cat",
        "black -q - < f",
        "gofmt f",
        "echo 'cat f' | sh",
        "php -r 'readfile(1);'",
    ],
)
def test_a_files_text_stays_through_other_readers(command):
    text = decode(next(each for each in ALL if each.name == "python/pytest-tb-native").output)
    assert shown(command, text) == text != shown("./job < /dev/null", text)


def test_a_failed_size_check_before_a_real_run_stays():
    sizes = "PASS dist/a.js\n  11 kB\nFAIL dist/b.js\n  148 kB\n"
    run = decode(next(each for each in ALL if each.name == "js/npm-test-jest").output)
    text = shown("./ci.sh", sizes + run)
    assert text.startswith(sizes) and text.endswith("3 failed, 2 passed\n") and text.count("dist/b.js") == 1


def test_equal_values_in_json_are_not_counted():
    text = "[\n" + '  "the same value",\n' * 9 + "  0\n]\n"
    assert shown("python -m json.tool f", text) == text


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("1/3 fetch\r2/3 FAILED: no disk\r3/3 done\n", "2/3 FAILED: no disk\r3/3 done\n"),
        ("copy 5%\x1b[2K\x1b[1Gcopy 50%\x1b[2K\x1b[1Gdone\n", "done\n"),
    ],
)
def test_only_a_meters_readings_are_written_over(output, expected):
    assert shown("./job", output) == expected


@pytest.mark.parametrize("command", ["./vet-all", "for d in a b; do (cd $d; go vet ./...); done"])
def test_files_of_one_name_in_two_go_modules_stay_apart(command):
    output = "# a\n./m.go:3:1: bad\n# b\n./m.go:3:1: bad\n./m.go:9:1: bad\n"
    assert shown(command, output) == "# a\nm.go:3 bad\n# b\nm.go lines 3,9 bad\n"
