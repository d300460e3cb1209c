"""Pathspecs choose what git's own do."""

import shlex

import pytest

from rtk.safety.undo.pathspec import BadPathspec, Pathspecs
from tests.support import ok

FILES = "a.py B.PY x* xy src/a.py src/b.txt src/deep/c.py src/[id].tsx src/i.tsx srcs/d.py docs/a.md".split()
WORDS = r"""
.
*.py
a.py
src
src/
src/*
src/*.py
s*/a.py
*/deep
?.py
[ab].py
[^a].PY
x\*
s[r]c/
x*
src/[id].tsx
:(literal)x*
:(icase)*.py
:(glob)*.py
:(glob)**/*.py
:(glob)src/**
:(glob)src/**/c.py
:/docs
../docs/*.md
../*.py
. :!*.txt
*.py :(exclude)deep :^src/deep
""".strip().split("\n")


@pytest.mark.needs("git")
@pytest.mark.parametrize("folder", [".", "src"])
def test_it_agrees_with_git(project, folder):
    ok(f"git init -q; mkdir -p src/deep srcs docs; touch {shlex.join(FILES)}; git add .")
    for line in WORDS:
        if line.startswith("../") and folder == ".":
            continue
        words = line.split()
        specs = Pathspecs(words, str((project / folder).resolve()))
        ours = sorted(name for name in FILES if specs.matches(f"{project}/{name}"))
        assert ours == sorted(ok(f"git -C {folder} ls-files --full-name -- {shlex.join(words)}").split()), line


@pytest.mark.parametrize("word", ["", ":(attr:text)a"])
def test_a_word_that_cannot_be_followed_is_refused(word):
    with pytest.raises(BadPathspec):
        Pathspecs([word], "/")
