"""The calls are constructed, with the tools' own wording."""

from rtk.hooks.turns.learning.waste import RERUN, WRONG_PLACE, ZSH, ZSH_GLOB, Waste


def test_kinds_and_the_estimate():
    waste = Waste()
    calls = [
        ("grep -r x --include=*.py .", 1, "(eval):1: no matches found: --include=*.py", ZSH),
        ("ls; echo ===", 1, "a\n(eval):1: == not found", ZSH),
        ("ls *.none", 1, "(eval):1: no matches found: *.none", ZSH_GLOB),
        ("cd web && ls", 1, "bash: line 1: cd: web: No such file or directory", WRONG_PLACE),
        ("cd api && ls", 1, "bash: line 1: cd: api: No such file or directory", "missing-path"),
        ("pytest 2>&1 | tail -1", 0, "2 failed in 0.1s", ""),
        ("cat a.py", 0, "x = 1", ""),
        ("pytest 2>&1 | grep FAILED", 0, "FAILED a.py::test_a", RERUN),
        ("sed -i s/1/2/ a.py", 0, "", ""),
        ("pytest 2>&1 | tail -5", 0, "2 passed in 0.1s", ""),
        ("pytest 2>&1 | head", 0, "..", ""),
        ("./app", 1, "no luck", ""),
    ]
    assert [waste.add("s", command, "/app/web", status, output) for command, status, output, _ in calls] == [
        kind for *_, kind in calls
    ]
    assert (waste.calls, waste.failed, waste.turns_saved) == (12, 7, 4.5)
