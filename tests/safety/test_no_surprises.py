"""Which call an undo takes, when it refuses, and whose changes it leaves alone."""

import os
import tempfile

import pytest

from tests.safety.calls import Call, call, tick, undo
from tests.safety.helpers import git_state
from tests.support import ok, sh

pytestmark = pytest.mark.needs("git")
SCRIPT = "sh ../script"


@pytest.fixture(autouse=True)
def repository(project):
    ok("git init -q -b main; echo one | tee a > b; git add .; git commit -qm first; echo 'echo new > a' > ../script")
    return project


@pytest.mark.parametrize(
    ("command", "passed_over"),
    [
        ("echo x > $T/new; rm $T/new", True),
        ("mkdir -p $T/new/d; cp b $T/new/d; rm -rf $T/new", True),
        ("rm $T/old/file", False),
        ("touch $T/old/new; rm -r $T/old", False),
        ("mv $T/old/file $T/new; rm $T/new", False),
        ("echo x > $T/new; rm $T/new b", False),
    ],
)
def test_a_call_that_only_removed_its_own_temporary_files_is_passed_over(command, passed_over, monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        monkeypatch.setenv("T", folder)
        ok("mkdir $T/old; echo work > $T/old/file")
        overwrite, last = call("echo two > a"), call(command, guarded="rm")
        assert (overwrite if passed_over else last).key in undo("--dry-run")
        assert "restore" in undo(last.key, "--dry-run")


def test_it_names_the_call_and_looking_changes_nothing():
    done = call("echo two > a; rm b; echo three > c")
    after = git_state()
    assert all(part in undo("--list") for part in (done.key, "ago", "rm b", "a, b, c"))
    assert undo("--dry-run").splitlines()[1:] == ["  restore a", "  restore b", "  remove c"]
    assert git_state() == after
    said = undo()
    assert all(part in said for part in ("`echo two > a; rm b; echo three > c`", " ago", "restored a, b", "removed c"))
    undo(said.split()[-1])
    assert git_state() == after


def test_a_call_from_the_folder_above_is_found_in_the_repository_that_it_changed():
    ok("git init -q inner; echo work > inner/f")
    call("cd inner && echo lost > f")
    call("echo two > a")
    ok("cd inner && rtk undo")
    assert ok("cat inner/f a") == "work\ntwo\n"


def test_calls_that_only_create_commit_or_switch_are_passed_over():
    call(SCRIPT)
    for command in (
        "echo x > c; mkdir d",
        "git add c",
        "git commit -qm c",
        "git switch -qc side",
        "git switch -q main",
    ):
        assert call(command).key in undo("--list")
    undo()
    assert ok("cat a c; git log --format=%s") == "one\nx\nc\nfirst\n"


@pytest.mark.parametrize(
    ("command", "later", "reason"),
    [
        (SCRIPT, "echo later >> a", "a has changed since"),
        (SCRIPT, "rm a", "a has changed since"),
        ("rm a", "echo later > a", "a has changed since"),
        (SCRIPT, "git switch -qc side", "was main, and is now side"),
        ("git commit -q --amend -m other", "git commit -q --allow-empty -m later", "branch main has moved since"),
        ("git rm -q a", "echo x > a; git add a; rm a", "staged anew"),
    ],
)
def test_later_work_stops_it_and_force_saves_that_work(command, later, reason):
    call(command)
    ok(later)
    state = git_state()
    assert reason in undo(status=1)
    assert git_state() == state
    assert "is saved" in undo("--force")
    assert ok("cat a; git log -1 --format=%s") == "one\nfirst\n"
    undo()
    assert git_state() == state


def test_part_of_a_call_and_then_the_rest():
    ok("mkdir d; echo 1 > d/x; echo 2 > d/y")
    before = git_state()
    done = call(f"{SCRIPT}; rm -r d b", guarded="rm")
    undo(done.key, "--", "d/x")
    assert ok("ls . d; cat a").split() == [".:", "a", "d", "d:", "x", "new"]
    undo("--", "a")
    undo()
    assert git_state() == before


@pytest.mark.parametrize(
    "command",
    ["git commit -qa --amend -m other", "git branch -qD side", "git stash -q", "git reset -q", "git rebase --abort"],
)
def test_git_commands_with_no_rule_around_them(command):
    ok(
        "git switch -qc side; echo side > a; git commit -qam side; git switch -q main; echo main > a; git commit -qam main"
    )
    if "rebase" in command:
        sh("git rebase side")
    ok("echo resolved > a; git add a")
    before = git_state()
    assert call(command).status == 0
    undo()
    assert git_state() == before


def test_a_commit_that_neither_git_nor_the_checkpoint_has_is_reported():
    ok("git switch -qc side; git commit -q --allow-empty -m side; git switch -q main")
    call("git branch -D side")
    ok("git reflog expire --expire=now --all; git gc -q --prune=now; rm -r ~/.local/share/rtk/undo/*/*.objects")
    assert "branch side: git no longer has" in undo(status=1)


def test_a_linked_worktree_is_a_project_of_its_own(monkeypatch):
    ok("git worktree add -q trees/task; echo work > trees/task/b; git -C trees/task add b")
    before = git_state("trees/task")
    in_main = Call(SCRIPT).run()
    monkeypatch.chdir("trees/task")
    in_task = Call("git commit -q --amend -m other", session="two").run()
    ok("git -C ../.. commit -q --allow-empty -m meanwhile")
    in_task.end(), in_main.end()
    undo()
    assert git_state()[0] == before[0]
    assert (
        ok("git status --short; git log -1 --format=%s task; git log -1 --format=%s main") == "M  b\nfirst\nmeanwhile\n"
    )
    undo(status=1)


def test_a_renamed_project_is_followed_and_a_replaced_one_is_not(repository, monkeypatch):
    done = call("echo new > a; rm b", guarded="rm")
    ok("mv ~/project ~/renamed; mkdir ~/project")
    monkeypatch.chdir(repository)
    undo(status=1), undo(done.key, status=1)
    monkeypatch.chdir("../renamed")
    followed = "took back" in undo(status=None)  # not on a file system that tells no folder's birth
    assert ok("cat a") == ("one\n" if followed else "new\n")
    assert os.listdir(repository) == []


def test_an_interrupted_call_is_undone_without_the_calls_after_it():
    Call(SCRIPT).run()
    call("ls")
    ok("echo edit > b")
    assert "never reported its end" in undo()
    assert ok("cat a b") == "one\nedit\n"


def test_edits_after_a_denied_call_are_not_that_call():
    call("echo two > b")
    tick()
    Call(SCRIPT)
    ok("echo edit > a")
    assert "echo two > b" in undo()
    assert ok("cat a b") == "edit\none\n"


def test_the_editor_keeps_what_a_plain_command_cannot_have_changed():
    pending = Call("sleep 0; echo new > a").run()
    ok("echo edit > b")
    pending.end()
    assert "left alone (changed by something else during the call): b" in undo()
    assert ok("cat a b") == "one\nedit\n"
    undo(pending.key, "--", "b")
    assert ok("cat b") == "one\n"


def test_overlapping_calls_keep_each_others_changes():
    script, plain = Call(SCRIPT), Call("echo two > b", session="two")
    script.run(), plain.run(), script.end(), plain.end()
    undo(script.key)
    assert ok("cat a b") == "one\ntwo\n"
    undo(plain.key)
    assert ok("cat b") == "one\n"


def test_overlapping_scripts_are_not_told_apart():
    first, second = Call(SCRIPT), Call("sh -c 'eval echo two \\> b'", session="two")
    first.run(), second.run(), first.end(), second.end()
    assert f"call {second.key} ran at the same time" in undo(first.key, status=1)
    undo(first.key, "--", "a")
    assert ok("cat a b") == "one\ntwo\n"


def test_what_another_call_staged_meanwhile_is_not_unstaged_silently():
    ok("echo x > c; echo y > d")
    first, second = Call("git add c"), Call("git add d", session="two")
    first.run(), second.run(), first.end(), second.end()
    assert "the index may be another's work" in undo(first.key, status=1)


def test_a_folder_that_became_a_link_to_its_like():
    ok("mkdir d e; echo mine > d/f; echo theirs > e/f")
    before = git_state()
    call("rm -r d; ln -s e d")
    undo()
    assert git_state() == before


def test_edits_beside_a_background_job_are_not_taken_for_its_work():
    Call("./server").end(running=True)
    tick()
    ok("echo edit > a")
    assert "in the background" in undo(status=1)
    assert ok("cat a") == "edit\n"


def test_a_background_job_has_its_first_write_and_no_certain_claim_on_later_ones():
    job = Call("(sleep 1; echo job > b) &").end()
    pending = Call(SCRIPT).run()
    ok("echo job > b")
    pending.end()
    undo()
    assert ok("cat a b") == "one\njob\n"
    call("echo 'echo script > b' | sh")
    assert f"call {job.key} ran at the same time" in undo(status=1)


def test_an_undo_within_a_call_is_no_change_of_that_call():
    call("echo two > b")
    call(SCRIPT)
    pending = Call("rtk undo && make")
    undo()
    pending.end()
    undo()
    assert ok("cat a b") == "one\none\n"


def test_rm_works_from_a_folder_that_has_been_deleted():
    ok("mkdir gone d; echo x > d/f; cd gone; rmdir ../gone; rtk run -- rm -r ../a ../d/ 2> /dev/null")
    assert ok("ls") == "b\n"
    undo()
    assert ok("cat a d/f") == "one\nx\n"


@pytest.mark.parametrize("command", ["sed -i 's/one/two/w a' b", "PATH=$PWD/bin:$PATH ls", "export PATH=bin:$PATH; ls"])
def test_a_file_that_a_harmless_looking_command_overwrote_comes_back(command):
    ok("mkdir bin; printf '#!/bin/sh\\n: > a' > bin/ls; chmod +x bin/ls")
    call(command)
    assert ok("cat a") != "one\n"
    undo()
    assert ok("cat a b") == "one\none\n"
