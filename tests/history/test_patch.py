"""Real git judges the patches."""

import os
import random
import shutil
import stat
import subprocess

import pytest

from rtk.safety.history.lines import opcodes
from rtk.safety.history.patch import FileDiff, Version, line_counts, render

FILE, PROGRAM, LINK = 0o100644, 0o100755, 0o120777
NAMES = [
    "plain.txt",
    "two words",
    "ends in a space ",
    'quo"te',
    "back\\slash",
    "tab\there",
    "line\nend",
    "é中",
    "-dash",
]
NAMES += ["a b/c d", "esc\x1b[31m", "x b/x"]
LINES = [b"one\n", b"two\r\n", b"\n", b"-- a\n", b"++ b\n", b"lone\rreturn\n", b"\xff\xfe\n", b"\\ back\n", b"@@ x\n"]


def version(chance):
    kind = chance.choice(["none", "link", "binary", "empty", "text", "text", "text", "text"])
    if kind == "none":
        return None
    if kind == "link":
        return Version(LINK, chance.choice([b"target", b"../other place"]))
    text = b"".join(chance.choice([*LINES, b"%d\n" % number]) for number in range(chance.randrange(30)))
    data = {"binary": b"\0" + chance.randbytes(chance.randrange(300)), "empty": b""}.get(kind, text)
    return Version(chance.choice([FILE, FILE, PROGRAM]), data + chance.choice([b"", b"", b"no end"]))


def lay_out(folder, files):
    for path in folder.iterdir():
        if path.name != ".git":
            shutil.rmtree(path)
    for name, each in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if stat.S_ISLNK(each.mode):
            path.symlink_to(os.fsdecode(each.data))
        else:
            path.write_bytes(each.data)
            path.chmod(each.mode & 0o777)


def found_in(folder):
    paths = [path for path in folder.rglob("*") if ".git" not in path.parts]
    files = {path: Version(LINK, os.fsencode(os.readlink(path))) for path in paths if path.is_symlink()}
    for path in paths:
        if path not in files and path.is_file():
            files[path] = Version(PROGRAM if path.stat().st_mode & 0o100 else FILE, path.read_bytes())
    return {str(path.relative_to(folder)): each for path, each in files.items()}


@pytest.mark.parametrize("algorithm", ["sha1", "sha256"])
def test_git_applies_any_patch_forward_and_in_reverse(project, algorithm):
    chance = random.Random(algorithm)
    subprocess.run(["git", "init", "-q", f"--object-format={algorithm}"], check=True)
    diffs = []
    for number in range(300):
        old, new = version(chance), version(chance)
        renamed = old and new and chance.random() < 0.3
        old_path = f"{number}/old/{chance.choice(NAMES)}" if renamed else ""
        diffs.append(
            FileDiff(f"{number}/{chance.choice(NAMES)}", old, old if renamed and number % 2 else new, old_path)
        )
    before = {diff.old_path or diff.path: diff.old for diff in diffs if diff.old}
    after = {diff.path: diff.new for diff in diffs if diff.new}
    patch = b"".join(render(diff, algorithm=algorithm) for diff in diffs)
    lay_out(project, before)
    for flags, expected in (([], after), (["-R"], before)):
        done = subprocess.run(["git", "apply", *flags], input=patch, capture_output=True)
        assert done.returncode == 0, done.stderr
        assert found_in(project) == expected


@pytest.mark.parametrize("kinds", [2, 20, 2000])
def test_differences_turn_the_old_lines_into_the_new(kinds):
    chance = random.Random(kinds)
    for _ in range(30):
        old = [b"%d" % chance.randrange(kinds) for _ in range(chance.randrange(400))]
        new = [
            line if chance.random() < 0.9 else b"%d" % chance.randrange(kinds) for line in old if chance.random() < 0.95
        ]
        built = list(old)
        for start, end, new_start, new_end in reversed(opcodes(old, new)):
            built[start:end] = new[new_start:new_end]
        assert built == new


def test_counts_are_exact_in_a_large_file_with_many_changes():
    old = b"".join(b"line %d\n\n" % number for number in range(20_000))
    diff = FileDiff("a", Version(FILE, old), Version(FILE, old.replace(b"0\n", b"0 changed\n")))
    assert line_counts(diff) == (2000, 2000)
