import os
import random

import pytest

from rtk.core.ignore import IgnoreRules
from tests.support import ok, sh

NAMES = ["a", "build", "x.log", "src"]
LINES = (
    "a a/ /a build/ build/* build/** !build/a !a *.log !x.log **/src src/**/a !*/ [z-a] [a-c] s?c /src/*/ \\#a".split()
)


@pytest.mark.needs("git")
def test_random_rules_agree_with_git(project):
    ok("git init -q")
    folders = ["a", "a/build", "build", "build/a", "src", "src/src", "src/src/a"]
    files = [f"{folder}/{name}" for folder in folders for name in NAMES if f"{folder}/{name}" not in folders]
    ok(f"mkdir {' '.join(folders)}; touch {' '.join(files)}")
    rng = random.Random(1)
    for _ in range(40):
        rules = {place: rng.sample(LINES, rng.randint(0, 3)) for place in (".git/info/exclude", ".gitignore")}
        rules["src/.gitignore"] = rng.sample(LINES, 2)
        for place, lines in rules.items():
            (project / place).write_text("\r\n".join(lines))
        expected = set(sh("git check-ignore --stdin", "\n".join(folders + files)).stdout.split())
        ours = IgnoreRules(str(project), os.environ)
        assert {path for path in folders + files if ours.ignores(path, path in folders)} == expected, rules
