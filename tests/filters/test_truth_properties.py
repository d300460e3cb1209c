"""Over all captures: other text changes no run's totals, and a diff that fits loses no changed line."""

import random
import re
import shlex

import pytest

from rtk.bin.manage.replay import recorded
from rtk.filters.channel import decode, without_colour
from rtk.hooks.output.condense import replayed
from tests.filters.captures import PROJECT, captures

ALL = captures()
QUOTE = re.compile(r"(?m)^(E? *)QUOTE$")
AFTERWORDS = [
    "\n",
    "\nsys:1: ResourceWarning: the pool is still open\n\n",
    "/app/conftest.py:2: UserWarning: still open\n\n  warnings.warn(message)\n",
    "ok  \tmigrations\t0.1s\n",
    "ok\nPASS\nFAIL\n",
    "....\n3 passed\n",
    "  ✓ uploaded\n  1) clean up\n",
    "test upload ... ok\n",
    "==== done ====\n---\n",
]


@pytest.fixture(autouse=True)
def strict(monkeypatch):
    monkeypatch.setenv("RTK_DEBUG", "1")


def text_of(capture):
    return without_colour(decode(capture.output)).rstrip("\n") + "\n"


def typed(capture):
    return shlex.join(capture.argv[2:] if capture.argv[:2] == ["rtk", "test"] else capture.argv)


def read(command, status, output):
    """What is shown, and the test runs that were found."""
    call = recorded(command, PROJECT, status, output)
    return replayed(call).text, call.tests


def totals(runs):
    return [(run.runner, run.totals, run.summary) for run in runs]


@pytest.fixture(scope="module")
def whole_runs():
    """The captures of one finished test run, each with that run."""
    found = ((each, read(typed(each), each.status, text_of(each))[1]) for each in ALL if len(each.output) < 20_000)
    return [(capture, runs[0]) for capture, runs in found if len(runs) == 1 and runs[0].totals is not None]


def quoting(host, guest):
    """The guest's output in the place of each line QUOTE, with that line's margin."""
    return QUOTE.sub(lambda found: "\n".join(found[1] + line for line in guest.splitlines()), host)


@pytest.mark.parametrize("host", captures("quoting"), ids=lambda capture: capture.name)
def test_a_quoted_run_changes_no_total(host, whole_runs):
    """Each host is a real run in which a test prints QUOTE, or fails with it."""
    expected = read(typed(host), host.status, text_of(host))[1]
    assert len(expected) == 1 and QUOTE.search(text_of(host))
    # A run without an end looks like one that crashed before the next began. Under a task's name, it has that name.
    guests = [each for each in whole_runs if "without a result" not in each[1].totals and "tasks/" not in each[0].name]
    alike = [each for each, run in guests if run.runner == expected[0].runner]
    others = random.Random(host.name).sample([each for each, _ in guests], 3)
    wrong = []
    for guest in alike + others:
        for command in (typed(host), "./script"):
            found = read(command, host.status, quoting(text_of(host), text_of(guest)))[1]
            own = [run for run in found if run.runner == expected[0].runner]
            wrong += [(guest.name, command, totals(own))] * (totals(own) != totals(expected))
    assert not wrong, "\n".join(map(str, wrong))


def test_a_run_quoted_in_a_message_changes_no_total(whole_runs):
    """Constructed: each capture quotes itself below the message of a failure."""
    wrong = []
    for capture, run in whole_runs:
        text = text_of(capture)
        messages = (
            re.search(rf"(?m)^(E? *){re.escape(each.message)}\n", text) for each in run.failures if each.message
        )
        if found := next(filter(None, messages), None):
            output = quoting(f"{text[: found.end()]}{found[1]}QUOTE\n{text[found.end() :]}", text)
            found = totals(read(typed(capture), capture.status, output)[1])
            wrong += [(capture.name, found)] * (found != totals([run]))
    assert not wrong, "\n".join(map(str, wrong))


def test_text_after_a_run_changes_no_total_and_is_not_taken_for_a_run(whole_runs):
    wrong = []
    for capture, _ in whole_runs:
        chance = random.Random(capture.name)
        command = chance.choice([typed(capture), f"{typed(capture)}; ./clean-up"])
        expected = totals(read(command, capture.status, text_of(capture))[1])
        for afterword in chance.sample(AFTERWORDS, 5):
            shown, found = read(command, capture.status, text_of(capture) + afterword)
            if totals(found) != expected or "no summary came" in shown:
                wrong.append((capture.name, command, afterword, totals(found)))
    assert not wrong, "\n".join(map(str, wrong))


def changed_lines(diff):
    return [
        line for line in diff.splitlines() if re.match(r"[-+]", line) and not re.match(r"(?:---|\+\+\+)(?: |$)", line)
    ]


def random_diff(chance, size):
    """Constructed: new, deleted and changed files, lock files among them, of up to `size` characters."""
    diff = ""
    while True:
        name = f"d{len(diff)}/" + chance.choice(["a.py", "uv.lock", "package-lock.json", "b.min.js", "c.md"])
        fate = chance.choice(["", "", "new", "deleted"])
        removed, added = (0 if fate == gone else chance.choice([1, 12, 150]) for gone in ("new", "deleted"))
        part = f"diff --git a/{name} b/{name}\n" + (fate and f"{fate} file mode 100644\n")
        part += f"--- a/{name}\n+++ b/{name}\n@@ -1,{removed} +1,{added} @@\n"
        for mark in "-" * removed + "+" * added:
            part += mark + chance.choice(["}", "    return None", f"v = {chance.random()}"]) + "\n"
        if len(diff) + len(part) > size:
            return diff
        diff += part


@pytest.mark.parametrize("command", ["git diff", "git show", "git log -p", "gh pr diff 1", "git diff | head -9999"])
def test_a_diff_that_fits_loses_no_changed_line(command):
    chance = random.Random(command)
    commit = "commit " + "a" * 40 + "\nAuthor: D <d@e>\nDate:   Mon Nov 3 10:00:00 2025 +0000\n\n    Step\n\n"
    cases = [(command, commit * ("diff" not in command) + random_diff(chance, size)) for size in (5000, 29_850) * 3]
    diffs = [each for each in ALL if b"\n@@ -" in each.output and each.argv[0] in ("git", "diff")]
    cases += [(typed(each), text_of(each)) for each in diffs if command == "git diff" and "--graph" not in each.argv]
    for command, diff in cases:
        shown = iter(read(command, 0, diff)[0].splitlines())
        assert all(line in shown for line in changed_lines(diff)), command
