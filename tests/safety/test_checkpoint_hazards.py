"""Checkpoints under kills, a full disk, a sandbox and eight agents; saves of the first release; macOS's trash."""

import json
import os
import shlex
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from rtk.safety.save import trash
from rtk.safety.save.journal import Journal
from tests.safety.calls import Call, call, undo
from tests.safety.helpers import git_state, tree
from tests.safety.test_hostile_conditions import PYTHON, with_own_mounts
from tests.support import ok, sh

pytestmark = pytest.mark.needs("git")


@pytest.fixture
def repository(project):
    ok("git init -q -b main; echo one | tee a > b; git add .; git commit -qm first")
    return project


def test_a_kill_during_a_checkpoint_or_its_undo_loses_nothing(project):
    ok(f"{PYTHON} -m tests.safety.killing_checkpoints {project} {os.environ.get('STRIDE', 71)}")


@pytest.mark.needs("unshare")
def test_a_full_disk_lets_the_command_run_and_loses_nothing(project):
    script = """
import os
from tests.safety.calls import call, undo
def fill(): os.system("cat /dev/zero > ~/filler 2>/dev/null")
open("a", "wb").write(work := os.urandom(50_000))
done = call("echo gone > a")
os.system("head -c 50000 /dev/urandom > b")
fill()
late = call(": > c")
assert "cannot be written" in late.warnings[0] and os.path.exists("c"), late.warnings
undo(done.key, status=1)
assert open("a").read() == "gone\\n"
os.unlink("../filler")
undo(done.key)
assert open("a", "rb").read() == work
"""
    home = f"mount -t tmpfs -o size=2m none {project}; export HOME={project}; mkdir ~/p; cd ~/p"
    with_own_mounts(f"{home}; {PYTHON} -c {shlex.quote(script)}")


def test_eight_agents_in_one_repository(repository):
    def work(agent):
        return [call(f"echo {turn} > file{agent}", session=str(agent), resident=True) for turn in range(1, 4)]

    ok("for n in $(seq 0 7); do echo 0 > file$n; done")
    with ThreadPoolExecutor(8) as pool:
        agents = list(pool.map(work, range(8)))
    expected = ["3"] * 8
    for number, calls in enumerate(agents):
        for turn, done in reversed(list(enumerate(calls))):
            undo(done.key)
            expected[number] = str(turn)
            assert [(repository / f"file{n}").read_text().strip() for n in range(8)] == expected


@pytest.mark.needs("bwrap")
def test_a_sandbox_where_the_store_and_git_are_read_only(repository, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))

    def sandboxed(script):
        mounts = f"--ro-bind / / --dev /dev --proc /proc --bind {repository} {repository}"
        mounts += f" --ro-bind {repository}/.git {repository}/.git --bind {tmp_path} {tmp_path}"
        done = sh(f"bwrap {mounts} --unshare-pid --unshare-net bash -c {shlex.quote(script)}")
        assert done.returncode == 0, done.stdout
        return done.stdout

    ok("echo work >> a; echo idea > new; echo '*.tmp' > .git/info/exclude; mkdir d.tmp; echo result > d.tmp/f")
    before = tree(repository, skip=[".git", ".rtk"])
    pending = Call(command := "git clean -fq; rm -r d.tmp; echo gone > a")
    functions = "".join(f'{name}() {{ rtk run --function -- {name} "$@"; }}\n' for name in ("git", "rm"))
    assert sandboxed(functions + command) == ""
    assert len(pending.end().notes) == 1
    assert ok("git status --porcelain") == " M a\n"
    sandboxed("rtk undo")
    assert tree(repository, skip=[".git", ".rtk"]) == before
    undo(status=1)


def first_release_record(home, key, age=0):
    """Constructed: the entries that release 67d9902 writes for `git reset --hard HEAD~`, with its ref and its stash."""
    store, root = home / ".local/share/rtk/undo/v1", os.getcwd()
    (slots := store / f"{key}.d").mkdir(parents=True)
    head, stash, index_tree = ok("git rev-parse HEAD; git stash create; git write-tree").split()
    ok(f"""cp -p b {slots}/b; cp .git/index {slots}/index; git update-ref refs/rtk/{key} {stash}
        git reset -q --hard HEAD~; git stash store -m 'RTK: reset backup' {stash}""")
    saved = {"root": root, "git_dir": f"{root}/.git", "branch": "refs/heads/main", "head": head, "settings": []}
    saved |= {"refs": {"refs/heads/main": head}, "index": f"{slots}/index", "ref": f"refs/rtk/{key}", "stash": stash}
    after = {"head_moved": False, "refs": {"refs/heads/main": ok("git rev-parse HEAD").strip()}, "paths": ["a"]}
    entries = [
        {"kind": "command", "text": "git reset --hard HEAD~", "cwd": root, "origins": []},
        {"kind": "copied", "id": "1", "path": f"{root}/b", "saved": f"{slots}/b", "inode": 1},
        {"kind": "git", "id": "2", **saved, "index_tree": index_tree, "copied": ["b"]},
        {"kind": "amend", "id": "3", "of": "2", "after": after},
        {"kind": "finished", "id": "4"},
    ]
    (record := store / f"{key}.jsonl").write_text(
        "".join(f"\n{json.dumps(e | {'time': time.time()})}" for e in entries)
    )
    (store / "pruned").touch()
    for path in (record, store / "pruned"):
        os.utime(path, (time.time() - age, time.time() - age))


@pytest.mark.parametrize("expired", [False, True])
def test_a_save_of_the_first_release(repository, home, expired):
    ok("echo two > a; git commit -qam second; echo work > b")
    before = git_state()
    first_release_record(home, "aaaaaaa", age=30 * 86400 * expired)
    assert "aaaaaaa" in undo("--list")
    if expired:
        ok("touch other; rtk run -- rm other")
        assert "aaaaaaa" not in undo("--list")
        assert ok("git for-each-ref refs/rtk refs/stash") == ""
    else:
        undo()
        assert (git_state(), ok("git stash list")) == (before, "")


def test_on_macos_a_file_is_where_the_record_says(project, home, monkeypatch):
    (home / ".Trash").mkdir()
    monkeypatch.setattr(sys, "platform", "darwin")
    for text in ("first", "second"):
        (project / "same.txt").write_text(text)
        journal = Journal("rm same.txt", key=text)
        assert trash.put_away(f"{project}/same.txt", journal)
        journal.finish()
    assert sorted(path.read_text() for path in (home / ".Trash").iterdir()) == ["first", "second"]
    undo()
    assert (project / "same.txt").read_text() == "second"
