"""Random calls, then `--to` and redo, then an undo of each in reverse: every earlier state comes back byte for byte."""

import os
import random
import shlex
import subprocess

import pytest

from tests.safety.calls import call, undo
from tests.safety.helpers import tree
from tests.safety.undoing import redo
from tests.support import ok

NAMES = ["a", "b.txt", "d", "e", "sp ace", "-n", "caf\udce9", "two\nlines", ".env", "x*"]
FILE_CALLS = """
echo {n} > {p}
echo {n} >> {p}
: > {p}
head -c 200000 /dev/urandom > {p}
seq {n} | tee {p} {q}
sed -i s/1/{n}/ {p}
rm -rf {p}
rm {p} {q}
rm -rf {p} && mkdir -p {p}/d && echo {n} > {p}/d/a
rm -rf {p}; echo {n} > {p}
mv {p} {q}
mv {p} tmp; mv {q} {p}; mv tmp {q}
echo {n} > tmp; cat tmp >> {p}; rm tmp
cp -r {p} {q}
ln -sfn {q} {p}
ln -f {q} {p}
chmod {mode} {p}
mkdir -p {p}
truncate -s 3 {p}
find . -name a -not -path './.git/*' -delete
for f in ./*; do [ -f "$f" ] && echo {n} > "$f"; done
echo 'echo {n} > "$1"; rm -rf "$2"' | sh -s {p} {q}
""".strip().split("\n")
GIT_CALLS = """
git add -A
git add -A && git commit -qm {n}
git commit -qa --amend -m {n}
git reset -q --hard
git reset -q --hard HEAD~
git reset -q
git checkout -q -- .
git switch -qc b{n}
git checkout -qf main
git checkout -q --detach
git branch -f side; git tag t{n}
git branch -D side
git merge -q --no-edit side
git stash -qu
git stash pop -q
git clean -fdxq
git rm -rq --cached {p}
git pack-refs --all
""".strip().split("\n")
GIT_STATE = (
    "git ls-files -sv; git for-each-ref refs/heads refs/tags; git stash list --format=%H; cat .git/HEAD .git/MERGE_HEAD"
)


def state(git):
    return tree(".", skip=[".git"]), git and subprocess.run(GIT_STATE, shell=True, capture_output=True).stdout


def random_command(rng, choices):
    def path():
        existing = sorted(name for name in tree(".", skip=[".git"]) if name != ".")
        if existing and rng.random() < 0.7:
            return shlex.quote(rng.choice(existing))
        return shlex.quote("./" + "/".join([*rng.choices(["d", "e"], k=rng.randint(0, 1)), rng.choice(NAMES)]))

    return rng.choice(choices).format(p=path(), q=path(), n=rng.randint(10, 999), mode=rng.choice([700, 755, 750]))


def play(seed, count, git, resident, guarded=""):
    rng = random.Random(seed)
    ok(
        "mkdir d e; for name in a b.txt d/a d/b.txt e/a .env; do seq 20 > $name; echo $name >> $name; done; ln -s a link"
    )
    if git:
        ok(
            "git init -q -b main; printf '.env\\n!.env/' > .git/info/exclude; git add .; git commit -qm first; git branch side"
        )
    done = []
    for _ in range(count):
        before, command = state(git), random_command(rng, GIT_CALLS if git and rng.random() < 0.45 else FILE_CALLS)
        done.append((command, call(command, resident=resident, guarded=guarded).key, before))
    end = state(git)
    for at in sorted(rng.sample(range(count), 2)):
        _, key, before = done[at]
        said = undo("--to", key, status=None)
        story = "\n".join([f"seed {seed}, from {at}:", *(each[0] for each in done), said])
        assert state(git) == before, story
        if "Error" not in said:
            story += redo(status=None)
        assert state(git) == end, story
    for at, (command, key, before) in reversed(list(enumerate(done))):
        said = undo(key, status=None)
        story = "\n".join([f"seed {seed}:", *(each[0] for each in done[: at + 1]), said])
        assert state(git) == before, story
        assert "Error" not in said or "changed nothing" in said, (command, story)


@pytest.mark.needs("git")
@pytest.mark.parametrize(
    ("count", "git", "resident", "guarded"),
    [(40, False, False, ""), (40, False, True, ""), (25, True, True, ""), (10, True, False, "rm mv cp git find")],
)
@pytest.mark.parametrize("seed", os.environ.get("SEEDS", "1").split())
def test_each_earlier_state_comes_back(project, seed, count, git, resident, guarded):
    play(f"{seed}-{count}-{resident}", count, git, resident, guarded)
