"""Status 0 means that what was asked for is back, and that nobody else's work has gone."""

import os
import sqlite3
import sys
import threading
import time
from pathlib import Path

import pytest

from rtk.safety.save import trash
from rtk.safety.save.journal import Journal
from rtk.safety.undo.birth import born
from tests.safety.calls import Call, call, tick, undo
from tests.safety.helpers import git_state, tree
from tests.safety.undoing import redo, server, sql
from tests.support import ok

pytestmark = pytest.mark.needs("git")


@pytest.fixture(autouse=True)
def repository(project):
    ok("""git init -q -b main; mkdir src; seq 30 | tee a b src/x.py src/y.py > src/z.txt
        printf 'app.db*\\nroutes.json\\n.env\\n' > .gitignore; git add .; git commit -qm first""")
    return project


def script(text):
    """A call whose text tells nothing of what it writes."""
    Path("../script").write_text(text)
    return "sh ../script"


@pytest.mark.parametrize("guarded", ["", "rm"])
def test_patterns_match_saved_paths_and_each_must_match(guarded):
    done = call("rm -r src a", guarded=guarded)
    for words in (["x.py"], ["a", "*.js"], ["src/none"]):
        assert words[-1] in undo(done.key, "--", *words, status=1)
    assert sorted(os.listdir()) == [".git", ".gitignore", "b"]
    assert "part of" in undo(done.key, "--", "*.py", ":!*y.py")
    assert (os.listdir("src"), os.path.exists("a")) == (["x.py"], False)
    undo()
    assert ok("git status --short") == ""


def test_paths_of_different_calls_come_back_together():
    call("echo 1 > a"), call("echo 2 > b"), call("echo 3 > src/x.py")
    undo("--", "a", "b", "none", status=1)
    assert "part of" not in undo("--", "a", "b")
    assert ok("git status --short") == " M src/x.py\n"


def test_a_call_that_could_not_be_saved_is_never_passed_over(monkeypatch):
    wanted = call("echo wanted > a")
    with monkeypatch.context() as patch:
        patch.setattr("rtk.safety.save.checkpoint.pace.PATIENCE", 0)
        call(script("echo lost > b"))
    for _ in range(2):
        said = undo(status=1)
        assert "no checkpoint" in said and f"rtk undo {wanted.key}" in said
    assert "not held" in undo("--list")
    assert ok("cat a") == "wanted\n"


def test_order_does_not_come_from_the_clock(monkeypatch):
    real = time.time_ns
    with monkeypatch.context() as patch:
        patch.setattr(time, "time_ns", lambda: real() + 300 * 10**9)
        patch.setattr(time, "time", lambda: real() / 1e9 + 300)
        call("echo wanted > a")
    ok("rtk run -- rm b")
    undo()
    assert ok("git status --short") == " M a\n"


@pytest.mark.parametrize("remove", [lambda: call("rm -r src", guarded="rm"), lambda: ok("rtk run -- rm -r src")])
def test_a_new_folder_of_the_same_name_keeps_its_files(remove):
    remove()
    tick()
    ok("mkdir -p src/new; echo mine > src/new/f")
    undo()
    assert ok("git status --short; cat src/new/f") == "?? src/new/\nmine\n"


def test_a_file_that_was_moved_in_is_never_removed():
    ok("echo only > ~/scan; echo other > ~/other; echo copy > ~/kept; touch -d 'last week' ~/scan ~/other ~/kept")
    call(script("mv ~/scan .; cp -p b copy; echo new > a"))
    assert "the only copy): scan" in undo()
    assert ok("git status --short") == "?? scan\n"
    call(script("mv ~/other a"))
    assert "a is older than the call" in undo(status=1)
    undo(call("cp -p ~/kept .").key)
    assert not os.path.exists("kept")


@pytest.mark.parametrize("command", ["mv ../in d", "mkdir d; mv ../in/f d; echo more >> d/f"])
def test_nor_is_one_that_came_with_its_folder_or_was_then_edited(command):
    ok("mkdir ../in; echo only > ../in/f; sleep 0.06")
    if "more" in command and born("../in/f") is None:
        pytest.skip("this file system tells no birth")
    call(script(f"{command}; echo new > a"))
    undo()
    assert ok("git status --short; head -n1 d/f") == "?? d/\nonly\n"


@pytest.mark.parametrize("command", ["echo other > .git/hooks/pre-commit", "git remote remove origin"])
def test_a_lost_hook_or_setting_of_git_is_the_last_change(command):
    ok("mkdir -p .git/hooks; echo mine > .git/hooks/pre-commit; git remote add origin ../nowhere")
    call("echo wanted > a"), call(script(command))
    assert "restored .git/" in undo()
    assert ok("cat a .git/hooks/pre-commit; git remote").split() == ["wanted", "mine", "origin"]


def test_building_an_ignored_program_again_is_passed_over():
    ok("echo program >> .git/info/exclude; cp /bin/ls program")
    bad = call("echo bad > a")
    call(script("cp /bin/cat program"))
    assert bad.key in undo()


def test_a_second_bare_undo_stops_at_a_call_with_a_lasting_loss():
    ok("truncate -s 1G huge")
    wanted = call("echo wanted > a")
    call(script("rm huge b"))
    assert "restored b" in undo(status=1)
    assert f"rtk undo {wanted.key}" in undo(status=1)
    assert ok("git status --short") == " M a\n"


def test_a_checkout_that_replaces_only_a_staged_version_is_the_last_change():
    ok("git switch -qc side; echo side > a; git commit -qam side; git switch -q main; echo staged > a; git add a; rm a")
    before = git_state()
    call("git checkout side a")
    undo()
    assert git_state() == before


@pytest.mark.parametrize("command", ["mv ../in d && cp a d/f", "mv ../in d && truncate -s0 d/f && mv b d/g"])
def test_files_of_a_folder_that_was_moved_in_are_saved_before_they_are_overwritten(command, home):
    ok("mkdir ../in; echo F > ../in/f; echo G > ../in/g")
    tick()
    call(command, guarded="mv cp truncate")
    undo()
    assert ok("cat ../in/[fg] d/[fg] 2> /dev/null || :") == "F\nG\n"


def test_sources_that_changed_during_a_test_run_go_back_only_by_name(home, monkeypatch):
    ok("mkdir ~/bin; printf '#!/bin/sh\\n' > ~/bin/pytest; chmod +x ~/bin/pytest")
    monkeypatch.setenv("PATH", f"{home}/bin:{os.environ['PATH']}")
    call("echo two > a")
    tests = Call("pytest -q").run()
    ok("echo mine > b")
    tests.end()
    undo()
    assert ok("git status --short") == " M b\n"
    undo(tests.key)
    assert ok("git status --short") == ""


def test_an_ignored_file_that_keeps_changing_is_left_and_one_that_was_edited_is_not():
    ok("echo 0 | tee routes.json > .env")
    stop = threading.Event()

    def rewrite():
        while not stop.wait(0.01):
            Path("routes.json").write_text(str(time.time()))

    call(script("echo bad > a; echo 1 > routes.json"))
    call(script("echo 2 > routes.json"))
    (writer := threading.Thread(target=rewrite)).start()
    try:
        tick()
        assert "routes.json" in undo()
    finally:
        stop.set()
        writer.join()
    assert ok("git status --short") == ""
    call(script("echo bad > .env"))
    ok("echo edited > .env")
    assert ".env has changed since" in undo(status=1)


@pytest.mark.parametrize(
    "command",
    [
        "rm -rf .git",
        ": > .git/HEAD; : > .git/index",
        "rm -rf .git; git init -q; git add .; git commit -qm new",
    ],
)
def test_a_deleted_repository_comes_back(command):
    ok("git gc -q; echo two >> a; git commit -qam second; git branch side; echo staged >> b; git add b")
    before = git_state()
    call(script(command))
    after = git_state()
    undo()
    assert git_state() == before
    ok("git fsck --strict")
    redo()
    assert git_state() == after


def test_deleted_refs_come_back():
    before = git_state()
    call(script("rm -r .git/refs"))
    undo()
    assert git_state() == before


def test_commits_that_were_rewritten_and_pruned_come_back():
    ok("for n in 1 2; do echo $n >> a; git commit -qam $n; done")
    before, head = git_state(), ok("git rev-parse HEAD").strip()
    call(script("git reset -q --hard HEAD~2; git reflog expire --expire=now --all; git gc -q --prune=now"))
    undo("--dry-run")
    ok(f"! git cat-file -e {head}")
    undo()
    assert git_state() == before
    ok("git fsck --strict")


def test_a_program_that_reads_or_appends_sees_the_restored_file():
    with server() as ask:
        ask("(reader := open('a')), (log := open('b', 'a'))")
        call("echo bad | tee a > b")
        undo()
        assert ask("reader.read(4), log.write('more'), log.flush()") == repr(("1\n2\n", 4, None))
    assert ok("tail -n2 b") == "30\nmore"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells of deleted files that are open")
@pytest.mark.parametrize("command", ["echo bad > a", "sed -i 1d a"])
def test_a_program_that_would_write_over_the_restored_file_is_named(command):
    with server() as ask:
        ask("(file := open('a', 'r+'))")
        call(command)
        state = tree(".")
        assert f"(process {ask.pid})" in undo(status=1)
        assert tree(".") == state
    undo()
    assert ok("git status --short") == ""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells of deleted files that are open")
def test_a_deleted_file_comes_back_and_the_program_that_misses_it_is_named():
    with server() as ask:
        ask("(file := open('a', 'r+'))")
        call("rm a")
        assert f"(process {ask.pid}) still writes to the deleted file" in undo(status=1)
    assert ok("git status --short") == ""


def rows():
    with sqlite3.connect("app.db") as database:
        assert database.execute("pragma integrity_check").fetchall() == [("ok",)]
        found = [x for (x,) in database.execute("select x from t")]
    database.close()
    return found


def open_database(ask, mode):
    ask("(db := sqlite3.connect('app.db', isolation_level=None))")
    ask(f"db.executescript('pragma journal_mode={mode}; create table t(x); insert into t values (1), (2)')")


@pytest.mark.parametrize("mode", ["wal", "delete"])
@pytest.mark.parametrize("stops", [False, True])
def test_a_database_comes_back_whether_its_server_runs_or_has_stopped(mode, stops):
    with server() as ask:
        open_database(ask, mode)
        call(sql("delete from t"))
        if stops:
            ask("db.close()")
        for _ in range(2):
            assert "restored app.db\n" in undo()
            assert stops or ask("db.execute('select x from t').fetchall()") == "[(1,), (2,)]"
            redo()
            assert stops or ask("db.execute('select x from t').fetchall()") == "[]"
        undo()
        stops or ask("db.execute('insert into t values (3)'), db.close()")
    assert rows() == ([1, 2] if stops else [1, 2, 3])


def test_rows_that_a_server_wrote_since_are_not_taken_back():
    with server() as ask:
        open_database(ask, "wal")
        call(sql("delete from t"))
        ask("db.execute('insert into t values (3)')")
        assert "app.db has changed since" in undo(status=1)
    assert rows() == [3]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells of deleted files that are open")
def test_a_database_that_was_deleted_under_its_server():
    with server() as ask:
        open_database(ask, "wal")
        call("rm app.db*", guarded="rm")
        ask("db.execute('insert into t values (3)')")
        undo()
        ask("db.execute('insert into t values (4)')")
        assert rows() == [1, 2, 3, 4]
        call(script("rm app.db*"))
        assert f"(process {ask.pid})" in undo(status=1)
    undo()
    assert rows() == [1, 2, 3, 4]


def test_a_busy_database_is_left_alone_unless_the_call_deleted_rows():
    with server() as ask:
        open_database(ask, "wal")
        ask("db.execute('create table visits(x)')")
        call(script(f"echo bad > a; {sql('insert into visits values (1)')}"))
        visits = "[(db.execute('insert into visits values (1)'), time.sleep(0.02)) for _ in iter(lambda: os.path.exists('../stop'), True)]"
        (visitors := threading.Thread(target=ask, args=[f"len({visits})"])).start()
        try:
            tick()
            assert "keeps writing there): app.db" in undo()
            call(sql("delete from t"))
            tick()
            assert "\n  app.db" in undo(status=1)
        finally:
            Path("../stop").touch()
            visitors.join()


def test_a_call_that_only_opened_and_closed_a_database_is_passed_over():
    with server() as ask:
        open_database(ask, "wal")
        os.kill(ask.pid, 9)
    bad = call("echo bad > a")
    call(sql("select * from t"))
    assert bad.key in undo()


def test_a_folder_in_the_trash_of_macos_may_change_its_date(project, home, monkeypatch):
    (home / ".Trash").mkdir()
    monkeypatch.setattr(sys, "platform", "darwin")
    journal = Journal("rm -r src", key="aaaaaaa")
    assert trash.put_away(f"{project}/src", journal)
    journal.finish()
    tick()
    (home / ".Trash/src/.DS_Store").touch()
    undo()
    assert ok("git status --short") == "?? src/.DS_Store\n"
