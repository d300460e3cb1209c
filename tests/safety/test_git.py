import random
import sys

import pytest

from rtk.safety.save.git import index
from rtk.safety.save.git.repository import Repository
from tests.safety.calls import undo
from tests.safety.helpers import agent, git_state, rewritten
from tests.support import ROOT, ok, sh

pytestmark = pytest.mark.needs("git")


@pytest.fixture(autouse=True)
def repository(project):
    ok("git init -q -b main; echo one | tee a b; echo '*.log' > .gitignore; git add .; git commit -qm first")


def stashes():
    return ok("git stash list --format=%gs").splitlines()


@pytest.mark.parametrize(
    ("command", "name"), [("git reset --hard", "reset"), ("git checkout .", "checkout"), ("git clean -fd", "clean")]
)
def test_the_backup_is_a_stash_that_applies(command, name):
    ok("echo edit > a; echo new > new")
    before = git_state()
    agent(command)
    assert stashes() == [f"RTK: {name} backup"]
    ok("git stash apply stash@{0}")
    assert git_state() == before


@pytest.mark.parametrize(
    ("setup", "command"),
    [
        (":", "git reset --hard"),
        ("echo edit > a", "git checkout -- b"),
        ("touch new", "git clean -f --dry"),
        ("echo edit > a; git add a", "git restore --staged a"),
        ("git worktree add -q ../w; git worktree lock ../w", "git worktree remove -f ../w"),
    ],
)
def test_no_save_where_nothing_is_lost(setup, command):
    ok(setup)
    assert "rtk" not in sh(f"rtk run -- {command}").stdout
    assert ok("git for-each-ref refs/rtk refs/stash") == ""


def test_random_states_and_commands_against_bare_git(home):
    ok(f"mkdir ~/cases; PYTHONPATH={ROOT} {sys.executable} -m tests.safety.git_differential ~/cases 50 80")


def test_a_conflict_comes_back_after_a_reset_to_a_third_version():
    ok("git switch -qc topic; echo t > a; git commit -qam t; git switch -q main; echo m > a; git commit -qam m")
    assert sh("git merge topic").returncode == 1
    before = git_state()
    ok("rtk run -- git reset --hard HEAD~")
    undo()
    assert git_state() == before


def test_undo_takes_away_a_folder_that_the_command_brought_back():
    ok("mkdir d; echo c > d/c; git add d; git commit -qm d; rm -r d")
    before = git_state()
    ok("rtk run -- git restore .")
    undo()
    assert git_state() == before


def test_a_moved_branch_is_recorded_without_a_stash():
    ok("echo two > a; git commit -qam second")
    before = git_state()
    ok("rtk run -- git reset --hard HEAD~")
    assert stashes() == []
    ok("git reflog expire --expire=now --all; git gc -q --prune=now; rtk undo")
    assert git_state() == before


@pytest.mark.parametrize("verb", ["pop", "apply", "drop"])
def test_a_command_that_names_no_entry_never_takes_a_backup(verb):
    ok("echo edit > a; rtk run -- git reset --hard")
    assert agent(f"git stash {verb}").returncode == 1
    assert (stashes(), ok("cat a")) == (["RTK: reset backup"], "one\n")


def test_a_bare_drop_becomes_a_pop_on_a_clean_tree():
    ok("echo edit > a; touch new; git stash -qu")
    before = git_state()
    assert "git stash pop" in agent("git stash drop").stdout
    assert (stashes(), ok("cat a new")) == ([], "edit\n")
    undo()
    assert git_state() == before


@pytest.mark.parametrize(
    ("setup", "entry"), [("echo dirty > b", ""), ("echo clash > a; git commit -qam clash", ""), (":", "stash@{0}")]
)
def test_any_other_drop_is_saved_and_dropped(setup, entry):
    ok(f"echo edit > a; git stash -q; {setup}")
    before = git_state()
    ok(f"rtk run -- git stash drop {entry}")
    assert (stashes(), git_state()[0]) == ([], before[0])
    ok("git gc -q --prune=now; rtk undo")
    assert git_state() == before


def test_ignored_and_large_files_stay_out_of_git(home):
    ok("echo secret > x.log; truncate -s 11M large; echo small > small; git init -q nested")
    before = git_state()
    ok("rtk run -- git clean -ffdx")
    assert ok("git ls-tree -r --name-only stash^3") == "small\n"
    assert {"x.log", "large", "nested"} <= {path.name for path in (home / ".local/share/Trash/files").iterdir()}
    undo()
    assert git_state() == before


def test_undo_after_later_work_can_be_undone():
    ok("echo two > a; git commit -qam second; echo edit > b")
    ok("rtk run -- git reset --hard HEAD~")
    ok("echo three > a; git commit -qam third; echo later > b")
    later = git_state()
    assert "branch main has moved since" in undo(status=1)
    assert git_state() == later
    assert "overwrote" in undo("--force")
    assert ok("cat a b; git log -1 --format=%s") == "two\nedit\nsecond\n"
    undo()
    assert git_state() == later


def test_undo_spares_later_work_in_other_files():
    ok("echo edit > a; rtk run -- git checkout a")
    ok("echo later > b; git add b; rtk undo")
    assert ok("git status --porcelain") == " M a\nM  b\n"


def test_purge_releases_the_commits_also_of_a_worktree_that_is_gone():
    ok("git worktree add -q ../w; cd ../w; echo edit > a; rtk run -- git reset --hard")
    ok("git worktree remove ../w; rtk undo --purge")
    assert ok("git for-each-ref refs/rtk refs/stash") == ""


@pytest.mark.parametrize("command", ["git checkout main", "git checkout -b x main", "git reset a", "git clean -n"])
def test_harmless_commands_are_not_routed(command):
    assert "rtk run" not in rewritten(command)


@pytest.mark.parametrize("seed", range(4))
def test_two_large_indexes_differ_in_just_the_changed_paths(project, seed, monkeypatch):
    monkeypatch.setattr(index, "_BLOCK", 37)
    rng = random.Random(seed)
    names = [f"f{number}" for number in range(40)]
    changed = set(rng.sample(names, seed * 2)) | {"new"}
    ok(f"git init -q; touch {' '.join(names)}; git add .; cp .git/index ../saved")
    ok(
        "".join(f"rm {name}; " if name in names and rng.random() < 0.5 else f"echo x > {name}; " for name in changed)
        + "git add -A"
    )
    assert index.changed_since(Repository(str(project), f"{project}/.git"), f"{project}/../saved") == changed
