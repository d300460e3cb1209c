"""What a checkpoint holds, what it costs in the store, and what it says."""

import os
import sqlite3

import pytest

from rtk.core.config import Config
from rtk.core.shell.flow import follow
from rtk.core.shell.syntax import parse
from rtk.safety import stores, writes
from rtk.safety.save.checkpoint import coverage, pace, projects, recorder
from rtk.safety.undo import prune
from tests.safety.calls import Call, call, tick, undo
from tests.safety.helpers import git_state, tree
from tests.support import ok, wait_for

pytestmark = pytest.mark.needs("git")


@pytest.fixture
def repository(project):
    ok(
        "git init -q -b main; touch Makefile; seq 30 | tee a > b; printf '.env\\nout/\\ndist/\\n*.db\\n' > .gitignore; git add .; git commit -qm first"
    )
    tick()
    return project


def store_size():
    for name in stores.checkpoint_names(os.environ):
        with sqlite3.connect(f"{stores.checkpoints(os.environ)}/{name}.db") as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return prune.disk_use([os.path.dirname(stores.main())])


READERS = """ls -la | head -3; cat a 2>/dev/null; git -C d --no-pager log -5 2>&1; git branch -a; sed -n '1,5p' a
cd d && rg -n 'x > y' .; find . -name '*.py' | xargs wc -l; rtk git status; rtk undo; awk '$1 > 3 {print $2}' a"""
WRITERS = """cat a > b; ls 2>e; sed -i s/a/b/ a; sed -n 'w b' a; sed s/a/b/w\\ b a; sort -o a a; uniq a b; find . -delete
git diff --output=a; git branch new; git stash; ./cat a; echo $(make); ls | xargs rm; awk '{print > "b"}' a; rtk pytest
sh -c 'rm a'; source env; > a; cat a >> "$f"; gh pr checkout 1; exec 3<> a; nohup ls; diff <(make) a
/usr/bin/time -o a ls; sed -e"w a" b; git stash show --output=a; PATH=./bin ls; rtk init --project"""


@pytest.mark.parametrize(("commands", "read_only"), [(READERS, True), (WRITERS, False)])
def test_which_calls_are_plainly_read_only(commands, read_only):
    for command in commands.replace("\n", "; ").split("; "):
        script = parse(command)
        assert writes.of_script(script, follow(script, "/p", {}), {}).read_only == read_only, command


def test_a_read_only_call_and_the_switch_store_nothing(repository, monkeypatch):
    assert call("git status; cat a").key is None
    monkeypatch.setenv("RTK_CHECKPOINTS", "0")
    assert call("echo x > a").key is None
    assert not os.path.exists(stores.checkpoints(os.environ))


@pytest.mark.parametrize("resident", [False, True])
def test_it_writes_nothing_to_the_project_and_runs_none_of_its_code(repository, resident):
    ok("""printf '#!/bin/sh\\ntouch ~/ran\\ncat\\n' > ~/spy; chmod +x ~/spy; echo '* filter=spy' > .git/info/attributes
        git config filter.spy.clean ~/spy; git config core.fsmonitor ~/spy; cp ~/spy .git/hooks/post-index-change""")
    before = tree(repository, dates=True)
    call("sh /dev/null", resident=resident)
    assert tree(repository, dates=True) == before
    call("echo work >> a; : > b", resident=resident)
    undo()
    assert not os.path.exists(os.path.expanduser("~/ran"))


@pytest.mark.parametrize("layout", [":", "git update-index --index-version 4", "git update-index --split-index"])
def test_small_ignored_files_and_tracked_files_in_ignored_folders_are_held(repository, layout):
    ok(f"mkdir -p dist/kept dist/other; echo 1 | tee .env local.db dist/kept/f dist/other/f; {layout}")
    call("git add -f dist/kept/f")
    call("echo 2 | tee .env local.db dist/kept/f dist/other/f")
    undo()
    assert ok("cat .env local.db dist/kept/f dist/other/f").split() == ["1", "1", "1", "2"]


@pytest.mark.parametrize(
    ("folder", "beside", "is_held"),
    [
        *(
            (name, "x", True)
            for name in "data runs uploads tmp logs .claude build target cache out bin env vendor cache_keys".split()
        ),
        *((name, "x", False) for name in ".cache cmake-build-debug .svelte-kit".split()),
        ("build", "Makefile", False),
        ("out", "package.json", False),
        ("bin", "App.csproj", False),
        ("anything", "anything/pyvenv.cfg", False),
    ],
)
def test_an_ignored_folder_is_held_unless_a_tool_makes_it(repository, folder, beside, is_held):
    ok(
        f"rm Makefile; mkdir -p {folder}/sub; touch {beside} {folder}/{{1..150}}; echo 1 > {folder}/sub/f; echo {folder}/ > .gitignore"
    )
    call(f"sh -c 'for f in a {folder}/sub/f; do echo 2 > $f; done'")
    undo()
    assert ok(f"cat {folder}/sub/f") == ("1\n" if is_held else "2\n")


def test_a_hidden_ignored_folder_is_held_too(repository):
    ok("mkdir .secrets; echo .secrets/ >> .git/info/exclude; echo key > .secrets/f")
    call("echo lost > .secrets/f")
    undo()
    assert ok("cat .secrets/f") == "key\n"


def test_an_ignored_folder_that_outgrows_the_limit_is_let_go(repository, monkeypatch):
    monkeypatch.setattr(coverage, "MOST_IN_IGNORED_FOLDER", 110)
    ok("mkdir data; echo data/ >> .git/info/exclude")
    call("touch data/{1..120}", resident=True)
    assert call("echo x > a", resident=True).warnings == []
    assert "restored a\n" in undo()
    assert "data, which no checkpoint held" in call("sh -c 'rm -r $0' data", resident=True).notes[0]


def test_a_changed_ignore_rule_makes_no_file_look_new_or_deleted(repository):
    ok("mkdir dist build; echo result > dist/f; echo code > build/f")
    before = git_state()
    call("sh -c 'eval echo build/ \\> .gitignore'")
    assert "dist/f" not in undo()
    assert git_state() == before


def test_what_is_not_held_is_named_and_can_still_be_moved_back(repository, monkeypatch):
    monkeypatch.setattr(coverage, "LARGEST_FILE", 10 << 20)
    ok("mkdir -p lib/node_modules; echo x > lib/node_modules/f; echo code > lib/f; truncate -s 11M big; cp big other")
    before = git_state()
    call("mv lib moved; mv big huge")
    undo()
    assert git_state() == before
    call("rm other a")
    assert "other: a checkpoint holds no file over 10 MB" in undo(status=1)
    assert os.path.exists("a")


def test_a_new_folder_with_the_inode_of_a_deleted_one_is_no_move(repository):
    ok("mkdir .hg .svn; echo rows | tee .hg/f .svn/f")
    before = git_state()
    call("mv .hg kept; mkdir .hg")
    undo()
    assert git_state() == before
    (note,) = call("rm -r .svn; mkdir other; echo x > other/f").notes
    assert ".svn, which no checkpoint held" in note
    assert ".svn: " in undo(status=1)
    assert not os.path.exists(".svn")


def test_a_saver_and_the_checkpoint_make_one_undo(repository, home):
    ok("mkdir dist; echo result > dist/f; echo mine > ~/notes; echo work >> a; echo gift > ~/gift")
    before = git_state(), tree(home / "notes"), tree(home / "gift")
    done = call("rm -r dist ~/notes; mv ~/gift b; git reset -q --hard; echo new > a", guarded="rm mv git")
    assert (done.output, len(done.notes)) == ("", 1)
    assert ok("git stash list; git for-each-ref refs/rtk") == ""
    undo()
    assert (git_state(), tree(home / "notes"), tree(home / "gift")) == before
    undo(status=1)


@pytest.mark.parametrize(
    ("setup", "command", "told"),
    [
        ("echo work >> a", "for n in 1 2 3; do git checkout -q -- a; done", True),
        ("echo work >> a; git add a", "git reset -q --hard", True),
        ("echo work >> a", "echo gone > a", True),
        ("echo work > new", "rm new", True),
        ("echo KEY=1 > .env", ": > .env", True),
        (":", "echo gone > a; rm b", False),
        (":", "git rm -q a", False),
        ("echo work >> a", "sed -i s/work/play/ a", False),
        ("echo work >> a", "git stash -q", False),
        ("echo work > new", "mv new other", False),
        ("echo work > new", "mv new other; echo more >> other", False),
        ("echo work > new", "rm new; echo unrelated > other", True),
        ("echo rows > local.db", "rm local.db", False),
        ("git config core.autocrlf true; rm a; git checkout -q a", "rm a", False),
    ],
)
def test_the_model_is_told_only_of_discarded_work(repository, setup, command, told):
    ok(setup)
    done = call(command)
    assert [f"rtk undo {done.key}" in note for note in done.notes] == [True] * told


def test_the_store_grows_by_little_more_than_the_changes(repository):
    ok("for n in $(seq 300); do head -c 3000 /dev/urandom > f$n; done")
    call("touch a", resident=True)
    start = store_size()
    for number in range(80):
        pending = Call(f"./generate f{number + 1}", resident=True)
        (repository / f"f{number + 1}").write_bytes(os.urandom(3000))
        pending.end()
    assert store_size() - start < 80 * 3000 * 1.6


def test_a_project_over_the_limit_is_reported_and_the_command_runs(project, monkeypatch):
    monkeypatch.setattr(coverage, "MOST_PATHS_WITHOUT_GIT", 5)
    ok("touch 1 2 3 4 5 6")
    first, second = call("echo x > 1"), call("echo y > 1")
    assert second.warnings == []  # once a session
    assert "more than 5 files" in first.warnings[0]
    assert ok("cat 1") == "y\n"


def test_the_resident_finishes_a_checkpoint_that_ran_out_of_time(repository, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(pace, "PATIENCE", 0)
        assert "no checkpoint" in call("touch c", resident=True).warnings[0]
    warm = recorder.Project.at(str(repository), os.environ, True)
    wait_for(lambda: not warm.is_working)
    assert warm._scanner.holds("a")


def test_home_is_no_project(home, monkeypatch):
    monkeypatch.chdir(home)
    assert call("echo x > f").key is None
    call("sh -c 'echo y > $0' f")
    assert "its folder is no project" in undo(status=1)


def test_a_damaged_or_purged_store_starts_afresh(repository):
    call("echo 1 > a", resident=True)
    undo("--purge")
    undo(status=1)
    call("echo 2 > a", resident=True)
    undo()
    assert ok("cat a") == "1\n"
    recorder.Project.at(str(repository), os.environ, True).close()
    ok(f"cd {stores.checkpoints(os.environ)}; for file in *.db; do seq 9999 > $file; done")
    assert "damaged" in call("echo 3 > a", resident=True).warnings[0]
    assert [name for name in os.listdir(stores.checkpoints(os.environ)) if name.endswith(".damaged")]
    call("echo 4 > a", resident=True)
    undo()
    assert ok("cat a") == "3\n"


def test_which_paths_a_checkpoint_would_hold(repository):
    ok("mkdir -p src/deep dist; touch src/deep/f dist/f; truncate -s 300M big")
    held = [path for path in "a src new dist dist/f big .git ../x .".split() if holds(repository, path)]
    assert held == ["a", "src", "new"]


def holds(repository, path):
    return projects.holds(str(repository), [path], Config(str(repository)), os.environ)


def test_the_limit_bounds_the_store_and_spares_small_saves(project, monkeypatch):
    monkeypatch.setenv("RTK_KEEP_MB", "4")
    ok("echo 'the only copy' > notes")
    small = call("echo gone > notes")
    for _ in range(8):
        call("head -c 1200000 /dev/urandom > data")
    assert store_size() < 4.5 * 2**20
    undo(small.key)
    assert ok("cat notes") == "the only copy\n"


def test_the_mode_of_the_root_comes_back(repository):
    before = ok("stat -c %a . a")
    call("chmod -R 777 .")
    undo()
    assert ok("stat -c %a . a") == before


def test_a_tracked_log_that_a_call_names_is_its_last_change(repository):
    ok("echo one > notes.log; git add notes.log; git commit -qm Log")
    call("echo good > a")
    call("echo two >> notes.log")
    undo()
    assert ok("cat a notes.log") == "good\none\n"
