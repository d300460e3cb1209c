"""The real rm as the judge, kills, full disks, sandboxes and other file systems."""

import os
import shlex
import subprocess
import sys

import pytest

from tests.safety.helpers import UNPRIVILEGED, contents, tree, undo_id
from tests.support import ROOT, ok, sh

PYTHON = f"env PYTHONPATH={ROOT} {sys.executable}"


def with_own_mounts(script):
    unshare = "unshare -m" if os.geteuid() == 0 else "unshare -rm"
    return ok(f"{unshare} bash -ec {shlex.quote(script)}")


def sandboxed(project, script):
    """Only the project and the temporary folder are writable."""
    scratch = project.parent / "sandbox-tmp"
    scratch.mkdir(exist_ok=True)
    mounts = f"--ro-bind / / --dev /dev --proc /proc --bind {scratch} {scratch} --bind {project} {project}"
    return sh(f"TMPDIR={scratch} bwrap {mounts} --unshare-pid --unshare-net bash -ec {shlex.quote(script)}")


def test_rm_is_the_real_rm(project):
    ok(f"{PYTHON} -m tests.safety.differential {project} 0 70")


@pytest.mark.needs("setpriv")
def test_rm_is_the_real_rm_without_privileges(project):
    ok(f"{UNPRIVILEGED} {PYTHON} -m tests.safety.differential {project} 1000 1100")


@pytest.mark.needs("unshare", "setpriv")
def test_rm_is_the_real_rm_on_another_file_system(project):
    differential = f"{UNPRIVILEGED} {PYTHON} -m tests.safety.differential {project} 2000 2050"
    with_own_mounts(f"mount -t tmpfs none {project}; {differential}; test -z \"$(find {project} -name '.Trash*')\"")


@pytest.mark.parametrize(
    ("scenario", "stride"), [("rm", 7), ("rm-verbose", 11), ("mv", 11), ("cp", 11), ("reset", 37), ("clean", 29)]
)
def test_a_kill_at_any_step_loses_nothing(project, scenario, stride):
    ok(f"{PYTHON} -m tests.safety.killing {project} {scenario} {stride}")


def test_twenty_parallel_calls_with_one_file_name(project, home):
    for number in range(20):
        (project / str(number)).mkdir()
        (project / f"{number}/same.txt").write_text(str(number))
    before = tree(project)
    commands = [["rtk", "run", "--", "rm", f"{number}/same.txt"] for number in range(20)]
    calls = [subprocess.Popen(command, stderr=subprocess.PIPE, text=True) for command in commands]
    keys = [undo_id(call.communicate()[1]) for call in calls]
    assert len(contents(home / ".local/share/Trash/files")) == 20
    undos = [subprocess.Popen(["rtk", "undo", key]) for key in keys + keys[:3]]
    assert sorted(undo.wait() for undo in undos) == [0] * 20 + [1] * 3
    assert tree(project) == before


def test_parallel_processes_of_one_call_are_one_undo(project):
    ok("seq 8 | xargs touch")
    ok("rtk run -c 'seq 8 | xargs -P8 -n1 rm'")
    assert not os.listdir()
    ok("rtk undo")
    assert len(os.listdir()) == 8


@pytest.mark.needs("unshare")
@pytest.mark.parametrize("spare_pages", [0, 1, 2, 4])
def test_a_full_disk_refuses_or_saves(project, spare_pages):
    output = with_own_mounts(f"""
        mount -t tmpfs -o size=1m none {project}; export HOME={project}; mkdir ~/p ~/other; cd ~/p
        git init -q; echo old > tracked; git add .; git commit -qm first
        echo work > tracked; seq 5000 > big; echo small > small; mkdir d; echo inner > d/f
        state() {{ cat tracked big small d/f | cksum; }}; before=$(state)
        for command in 'rm small' 'rm -rv d' 'cp small big' 'git reset --hard' 'git clean -fd'; do
            head -c {spare_pages * 4096} /dev/zero > ~/spare; cat /dev/zero > ~/filler 2>/dev/null || true; rm ~/spare
            rtk run -- $command || echo "status $?"
            rm ~/filler; rtk undo || true
            test "$(state)" = "$before"
        done
        rtk undo --list; git fsck""")
    assert "Traceback" not in output
    assert "RTK_SAFE_COMMANDS=0" in output
    assert "status 2" in output


@pytest.mark.needs("unshare")
def test_a_folder_that_an_overlay_cannot_rename(project):
    with_own_mounts(f"""
        mount -t tmpfs none {project}; cd {project}; mkdir -p lower/p/d upper work merged; echo kept > lower/p/d/f
        mount -t overlay none -o lowerdir=lower,upperdir=upper,workdir=work merged
        export HOME={project}/merged; cd ~/p
        rtk run -- rm -r d; test ! -e d; rtk undo; grep kept d/f""")


@pytest.mark.needs("bwrap")
@pytest.mark.parametrize(
    ("setup", "command"),
    [
        ("git init -q", "rm -r sub a"),
        ("git init -q", "rm -rf .git"),
        ("git init -q; git add .; git commit -qm first; echo more >> a", "git reset --hard"),
        ("git init -q", "git clean -xdf"),
        (":", "cd sub && rm f"),
        (":", "rm a; find . -type f -delete"),
        (":", "cp a sub/f"),
    ],
)
def test_a_sandbox_with_only_the_project_writable(project, setup, command):
    ok(f"mkdir sub; echo 1 > a; echo 2 > sub/f; {setup}")
    before = tree(project, skip=[".git", ".rtk"]), os.path.exists(".git")
    done = sandboxed(project, f"rtk run -c {shlex.quote(command)}")
    assert done.returncode == 0, done.stdout
    assert (tree(project, skip=[".git", ".rtk"]), os.path.exists(".git")) != before
    done = sandboxed(project, "rtk undo")
    assert done.returncode == 0, done.stdout
    assert (tree(project, skip=[".git", ".rtk"]), os.path.exists(".git")) == before
    assert "rtk" not in ok("find .")


@pytest.mark.needs("bwrap")
def test_saves_cross_the_sandbox_in_both_directions(project):
    ok("git init -q; echo 1 > a; echo 2 > b")
    ok("rtk run -- rm a")
    assert sandboxed(project, "rtk undo; rtk undo --list; rtk run -- rm b").returncode == 0
    ok("rtk undo", TMPDIR=str(project.parent / "sandbox-tmp"))
    assert ok("cat a b") == "1\n2\n"
    assert "nothing to undo" in sh("rtk undo", TMPDIR=str(project.parent / "sandbox-tmp")).stdout
