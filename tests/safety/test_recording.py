"""What the history records, and whose each change is. It reads the database, and leaves undoing to other tests."""

import contextlib
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from rtk.core.ignore import IgnoreRules
from rtk.core.shell.flow import follow
from rtk.core.shell.syntax import parse
from rtk.hooks.call import Call as HookCall
from rtk.hooks.call import Caller
from rtk.hooks.saving import approval, recording
from rtk.hooks.saving.testing import only_tests
from rtk.safety import clock, project, stores
from rtk.safety.save.checkpoint import clean, coverage, entries, manual, recorder, state, storing, walk
from rtk.safety.save.checkpoint.attribution import Checkpoint
from rtk.safety.save.checkpoint.database import Database
from rtk.safety.save.checkpoint.scanner import Scanner
from tests.safety.calls import Call, call, tick
from tests.support import ok, wait_for

pytestmark = pytest.mark.needs("git")


@pytest.fixture(autouse=True)
def repository(project):
    ok("git init -q -b main; seq 30 | tee a > b; echo '*.ignored' > .gitignore; git add .; git commit -qm first")
    tick()
    return project


@contextlib.contextmanager
def opened():
    (name,) = stores.checkpoint_names(os.environ)
    with contextlib.closing(Database(name, os.environ)) as database:
        yield database


def history():
    """Oldest first: each entry's kind, and the files that it changed."""
    with opened() as database:
        rows = [(entry.kind, database.changes_by(entry.seq)) for entry in database.calls()]
    files = [(kind, sorted({row.path for row in changes if ".git/" not in row.path})) for kind, changes in rows]
    return [(kind, paths) for kind, paths in reversed(files) if paths or kind == "prompt"]


def earlier(key):
    """By path, the bytes before that call of what it changed. None where they are not held."""
    with opened() as database:
        own = Checkpoint(database, os.getcwd(), database.call(key), os.environ).own
        files = {path: change.before for path, change in own.items() if change.before and not change.before.is_folder}
        return {path: database.bytes_of(before) if before.is_held else None for path, before in files.items()}


def tool(session="one"):
    made = HookCall("", Caller(os.environ, os.getcwd(), 0), "claude", os.getcwd(), os.getcwd())
    made.session, made.client_id = session, "toolu_1"
    return made


@contextlib.contextmanager
def editing(path, session="one", found=None):
    paths = [os.path.abspath(path)]
    recording.edit_begins(tool(session), "Edit", paths)
    yield Path(path)
    recording.edit_ends(tool(session), "Edit", paths, found and {paths[0]: found})


def prompt(text):
    recording.prompt(made := tool(), text)
    made.caller.deferred[0]()


def test_entries_of_every_kind_are_in_one_sequence(home):
    call("touch c")
    ok("echo mine > b")
    prompt("Tidy up.")
    with editing("new/deep/f") as path:
        path.parent.mkdir(parents=True)
        path.write_text("x")
    with editing(home / "notes") as path:
        path.write_text("x")
    call("sh -c 'rm $0' a")
    with opened() as database, manual.recording_undo(database, os.getcwd(), "undo001", "one", "rtk undo", ["a"]):
        ok("seq 30 > a")
    edits = [("edit", ["new", "new/deep", "new/deep/f"]), ("edit", [f"{home}/notes"])]
    assert history() == [
        ("shell", ["c"]),
        ("outside", ["b"]),
        ("prompt", []),
        *edits,
        ("shell", ["a"]),
        ("undo", ["a"]),
    ]


def test_an_edit_scans_nothing_and_survives_a_first_scan_in_between(monkeypatch):
    with editing("a") as path:
        path.write_text("edited")
        call("touch c", session="two")
    monkeypatch.setattr(Scanner, "scan", None)
    with editing("b") as path:
        path.write_text("edited")
    assert history() == [("edit", ["a"]), ("shell", ["c"]), ("edit", ["b"])]


def test_a_killed_undo_still_owns_what_it_wrote():
    call("echo gone > a")
    script = """import os; from rtk.safety import stores; from rtk.safety.save.checkpoint import database, manual
opened = database.Database(*stores.checkpoint_names(os.environ), os.environ)
with manual.recording_undo(opened, os.getcwd(), "undo001", "one", "rtk undo", ["a"]):
    os.system("seq 30 > a"); os.kill(os.getpid(), 9)"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    call("touch c")
    assert history() == [("shell", ["a"]), ("undo", ["a"]), ("shell", ["c"])]


def test_a_denied_edit_owns_nothing():
    call("touch c")
    recording.edit_begins(tool(), "Edit", [os.path.abspath("a")])
    ok("echo mine > a")
    call("touch d")
    assert history()[1:] == [("outside", ["a"]), ("shell", ["d"])]


@pytest.mark.parametrize("held", [None, b"\xef\xbb\xbfold\r\n"])
def test_a_save_while_an_edit_waits_is_the_users(held):
    held and Path("f").write_bytes(held)
    with editing("f", found="mine\n") as path:
        path.write_text("edited")
    with opened() as database:
        (change,) = database.changes_by(next(database.calls("kind = 'edit'")).seq)
        assert database.bytes_of(change.before) == (b"\xef\xbb\xbfmine\r\n" if held else b"mine\n")


def test_another_agents_edit_is_never_the_calls():
    running = Call("sh -c ': $0'", session="one").run()
    with editing("a", session="two") as path:
        path.write_text("theirs")
        assert running.end().notes == []
    assert history() == [("edit", ["a"])]


def test_the_resident_holds_what_the_user_saves_while_a_call_waits(monkeypatch):
    monkeypatch.setattr(recorder, "_SHORTEST_REST", 0.02)
    call("touch c", resident=True)
    waiting = Call("sh -c 'echo gone > $0' a", resident=True)
    ok("echo mine > a")
    wait_for(lambda: ("outside", ["a"]) in history())
    assert earlier(waiting.run().end().key) == {"a": b"mine\n"}


def test_without_the_resident_a_late_shell_holds_it(monkeypatch):
    monkeypatch.setattr(approval, "_WITHOUT_APPROVAL", 0)
    waiting = Call("sh -c 'echo gone > $0' a")
    tick()
    ok("echo mine > a")
    tick()
    assert earlier(waiting.run().end().key) == {"a": b"mine\n"}


def test_a_prompt_ends_an_interrupted_call():
    Call("sh -c 'echo gone > $0' a").run()
    prompt("Stop.")
    ok("echo mine > b")
    call("touch c")
    assert history()[:3] == [("shell", ["a"]), ("prompt", []), ("outside", ["b"])]


def test_a_rename_before_an_edit_is_one_entry():
    call("touch c")
    ok("mv a z")
    with editing("z") as path:
        path.write_text("edited")
    call("touch d")
    assert history()[1:3] == [("outside", ["a", "z"]), ("edit", ["z"])]


TESTS = """pytest -q tests/test_update.py | tail -3; cd web && npm test; go test ./record; cargo nextest run; make test
make check; sed -i s/a/b/ f && pytest
python -m unittest; ruff check . && mypy . && uv run pytest; . .venv/bin/activate && ./run_tests.sh > log; tsc --noEmit"""
NOT_TESTS = """pytest --snapshot-update; npx jest -u; npm run test:update; UPDATE_EXPECT=1 cargo test; black tests; tsc
echo x > $f && pytest
make format test; ruff check --fix; python fix.py && pytest; go test -update; npm run build; gcc test.c; eslint --fix ."""


@pytest.mark.parametrize(("commands", "expected"), [(TESTS, True), (NOT_TESTS, False)])
def test_which_calls_only_test(commands, expected):
    for command in commands.replace("\n", "; ").split("; "):
        script = parse(command)
        assert only_tests(script, follow(script, "/", {}), {}) == expected, command


def test_a_test_run_owns_only_ignored_files_and_is_told_of_a_deletion():
    ok("echo 1 > db.ignored; echo work > c; echo 'echo 2 | tee a db.ignored; rm c' > test.sh")
    done = call("sh test.sh")
    assert history() == [("shell", ["db.ignored"]), ("outside", ["a", "c"])]
    assert f"work in c; to take it back: rtk undo {done.key}" in done.notes[0]


@pytest.mark.parametrize("has_hook", [False, True])
def test_a_commit_edits_no_source_unless_it_has_a_hook(has_hook):
    ok("echo work > a" + "; ln -s /bin/true .git/hooks/pre-commit" * has_hook)
    running = Call("git add a && git commit -qm second").run()
    ok("echo changed > b")
    assert ".git/refs/heads/main" in earlier(running.end().key)
    assert history() == [("shell" if has_hook else "outside", ["b"])]


def test_a_test_run_does_not_name_its_own_files():
    ok("echo ': $0' > test.sh")
    running = Call("sed -i 1d a && sh test.sh").run()
    ok("echo mine | tee b >> test.sh")
    running.end()
    assert sorted(history()) == [("outside", ["b", "test.sh"]), ("shell", ["a"])]


def test_without_git_the_project_stays_where_the_conversation_began(monkeypatch):
    ok("rm -rf .git; mkdir sub")
    call("touch c")
    monkeypatch.chdir("sub")
    call("sh -c 'rm ../$0' a")
    assert history() == [("shell", ["c"]), ("shell", ["a"])]


def test_a_file_that_is_rewritten_all_the_time_is_the_calls_only_when_emptied():
    for number in range(4):
        call("touch c")
        ok(f"echo {number}00 > routes.ignored")
    assert earlier(call("sh -c 'echo 999 > $0.ignored' routes").key) == {}
    assert earlier(call("sh -c ': > $0.ignored' routes").key) == {"routes.ignored": b"999\n"}


def test_a_persons_saves_do_not_make_an_ignored_file_restless():
    ok("seq 9 > notes.ignored")
    for number in range(3):
        call("touch c")
        ok(f"echo {number} >> notes.ignored")
    assert list(earlier(call("sh -c 'sed -i 2s/2/x/ $0.ignored' notes").key)) == ["notes.ignored"]


CONVERSIONS = [
    ":",
    "git update-index --index-version 4",
    "echo '* text=auto' > .gitattributes",
    "git config core.autocrlf input",
    "rm -rf .git; git init -q --object-format=sha256",
    "git config filter.up.clean 'tr a-z A-Z'; mkdir sub; echo '* filter=up' | tee sub/.gitattributes > .git/info/attributes",
]


@pytest.mark.parametrize("setup", CONVERSIONS)
def test_clean_files_are_held_through_git_exactly(monkeypatch, setup):
    monkeypatch.setattr(storing, "FEWEST_FROM_GIT", 1)
    files = {"plain": b"plain\n", "mixed": b"one\r\ntwo\n", "crlf": b"one\r\n", "edited": b"first\n"}
    for name, data in files.items():
        Path(name).write_bytes(data)
    tick()
    ok(f"{setup}; git add . 2>/dev/null; git commit -qm second; git gc -q; echo later > edited")
    done = call("sh -c 'rm -rf .git $0' 'plain mixed crlf edited'")
    held = earlier(done.key)
    assert {name: held[name] for name in files} == files | {"edited": b"later\n"}
    with opened() as database:
        assert database.contents.has(state.digest_of(b"plain\n")) == ("filter" in setup or "sha256" in setup)


@pytest.mark.parametrize("version", [2, 3, 4])
def test_the_index_is_read_as_git_reads_it(version):
    rng = random.Random(version)
    for _ in range(60):
        path = Path(*(rng.choice(["d", "é", "long" * 40]) for _ in range(rng.randrange(4))), "f" * rng.randrange(1, 20))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    ok(
        f"git add .; git update-index --index-version {version}"
        + "; git update-index --skip-worktree a" * (version > 2)
    )
    listed = subprocess.check_output(["git", "ls-files", "-z"]).split(b"\0")[:-1]
    assert [name for name, _ in clean.entries_of(Path(".git/index").read_bytes())] == listed


def held_commit(database, commit):
    (folder,) = database.object_stores(".git")
    return (
        subprocess.run(["git", "cat-file", "-e", commit], env=os.environ | {"GIT_OBJECT_DIRECTORY": folder}).returncode
        == 0
    )


@pytest.mark.parametrize("can_link", [True, False])
def test_pruned_commits_are_held_until_their_entry_goes(monkeypatch, can_link):
    def refuse(*_, **__):
        raise OSError(18, "Invalid cross-device link")

    if not can_link:
        monkeypatch.setattr(os, "link", refuse)
    commit = ok("echo 2 > a; git commit -qam second; git gc -q; git rev-parse HEAD").strip()
    done = call("git reset -q --hard HEAD~; git reflog expire --expire=now --all; git gc -q --prune=now")
    later = call("touch c")
    with opened() as database:
        for _ in range(2):
            database.forget(())
            assert held_commit(database, commit)
        assert len(list(Path(database.object_stores(".git")[0]).glob("pack/*.pack"))) == 1
        database.forget([done.key, later.key])
        assert not held_commit(database, commit)


def test_a_database_that_a_server_writes_is_held_sound_or_not_at_all(tmp_path):
    stop = threading.Event()

    def serve():
        with contextlib.closing(sqlite3.connect("app.db", isolation_level=None)) as server:
            server.executescript("PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 8; CREATE TABLE t (x UNIQUE)")
            while not stop.wait(random.choice([0.001, 0.001, 0.08])):
                server.execute("INSERT INTO t VALUES (randomblob(9000))")

    call("touch c")
    (thread := threading.Thread(target=serve)).start()
    wait_for(lambda: os.path.exists("app.db-wal"))
    sound = 0
    try:
        while sound < 5:
            with opened() as database:
                manual.bring_up_to_date(database, os.getcwd())
                unit = {path: each for path, each in database.files().items() if path.startswith("app.db")}
                assert "app.db-shm" not in unit
                if all(each.is_held for each in unit.values()):
                    (copy := tmp_path / f"copy{sound}").mkdir()
                    for path, each in unit.items():
                        (copy / path).write_bytes(database.bytes_of(each))
                    with contextlib.closing(sqlite3.connect(copy / "app.db")) as held:
                        assert held.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
                    sound += 1
    finally:
        stop.set()
        thread.join()


def test_past_the_budget_sources_come_first_and_a_loss_is_named(monkeypatch):
    monkeypatch.setattr(coverage, "MOST_BYTES", 100_000)
    ok("seq 2000 > work; touch -d 'last week' work; mkdir d.ignored; head -c 79000 /dev/urandom > d.ignored/scan")
    done = call("sh -c 'rm -r $0' 'work d.ignored'")
    assert earlier(done.key) == {"work": ok("seq 2000").encode(), "d.ignored/scan": None}
    assert any("d.ignored/scan, which no checkpoint held" in note for note in done.notes)


def test_a_large_file_is_stored_in_chunks_that_an_append_keeps():
    Path("big").write_bytes(data := os.urandom(3_000_000))
    assert earlier(call("echo more >> big").key) == {"big": data}
    with opened() as database:
        assert database.number("SELECT sum(length(data)) FROM contents") < 3_400_000


def test_what_is_only_in_the_cloud_is_never_opened(monkeypatch):
    """Constructed: Linux has no SF_DATALESS, so a mode bit stands for it."""
    ok("mkdir cloud; echo x | tee cloud/f > far; chmod +t cloud far")
    for module in (walk, storing):
        monkeypatch.setattr(module, "is_dataless", lambda facts: bool(facts.st_mode & 0o1000))
    opens, real = [], os.open
    monkeypatch.setattr(os, "open", lambda path, *args, **more: opens.append(path) or real(path, *args, **more))
    monkeypatch.setattr(project, "identity", lambda folder: "1-1")
    assert earlier(call("sh -c 'rm $0' far").key) == {"far": None}
    assert not [path for path in opens if os.fsdecode(path).endswith(("/far", "/cloud", "/cloud/f"))]


@pytest.mark.parametrize(
    ("command", "changed", "scans"),
    [
        ("echo x > d/e/f; rm a", ["a", "d/e/f"], 1),
        ("mv d moved", ["d/e/f"], 1),
        ("chmod -R go= d", ["d/e/f"], 1),
        ("git add d && git commit -qm second", [".git/index", ".git/refs/heads/main"], 1),
        ("echo x > twin", ["b", "twin"], 2),
        ("rm d/*/f", ["d/e/f"], 2),
    ],
)
def test_after_a_call_that_names_its_files_only_those_are_looked_at(monkeypatch, command, changed, scans):
    ok("mkdir -p d/e; echo 1 > d/e/f; ln b twin")
    monkeypatch.setattr(entries, "FEWEST_FOR_PARTIAL_SCANS", 0)
    whole, scan = [], Scanner.scan
    monkeypatch.setattr(Scanner, "scan", lambda self: whole.append(scan(self)))
    assert (sorted(earlier(call(command).key)), len(whole)) == (changed, scans)


def test_a_slow_project_is_left_alone_and_named_files_are_still_saved(monkeypatch):
    call("touch c")
    scans = []

    def slow(self):
        scans.append(self)
        raise walk.TooSlow

    monkeypatch.setattr(Scanner, "scan", slow)
    unsaved = [call("sh -c 'echo x > $0' b") for _ in range(3)]
    assert len(scans) == 2
    assert earlier(call("echo gone > a").key) == {"a": ok("seq 30").encode()}
    with opened() as database:
        assert all("takes more than" in database.call(each.key).unsaved for each in unsaved)


@pytest.mark.parametrize("seed", range(3))
def test_scans_that_are_cut_short_add_up_to_the_project(monkeypatch, seed):
    rng, root = random.Random(seed), os.getcwd()
    looks = iter(lambda: rng.random() < 0.2, None)
    list_next = walk.Walk.list_next

    def sometimes_late(self, deadline):
        if next(looks):
            raise walk.TooSlow
        list_next(self, deadline)

    monkeypatch.setattr(walk.Walk, "list_next", sometimes_late)
    with contextlib.closing(Database("1-1", os.environ, create=True)) as database:
        scanner = Scanner(root, database, os.environ, 1 << 20)

        def scan():
            with scanner.transaction(time.monotonic() + 60), contextlib.suppress(walk.TooSlow):
                scanner.scan()
                scanner.catch_up()
                return True

        for step in range(150):
            one, other = (Path(*rng.choices("xyz", k=rng.randrange(1, 4))) for _ in range(2))
            with contextlib.suppress(OSError):
                change_at_random(rng, one, other, str(step))
            if step % 3 == 0:
                scan()
            if step % 15 == 14:
                wait_for(scan)
                seen = {path: (each.mode, each.content) for path, each in database.files().items() if path[0] in "xyz"}
                assert seen == on_disk(), step


def change_at_random(rng, one, other, text):
    actions = [
        lambda: one.mkdir(parents=True),
        lambda: one.write_text(text),
        lambda: one.write_text(text),
        lambda: one.rename(other),
        lambda: one.chmod(rng.choice([0o700, 0o755])),
        lambda: one.symlink_to(other.name),
        one.unlink,
        lambda: shutil.rmtree(one),
    ]
    rng.choice(actions)()


def on_disk():
    found = {}
    for folder, folders, files in os.walk("."):
        for path in (os.path.join(folder, name)[2:] for name in folders + files):
            if path[0] in "xyz":
                facts, data = state.read(path)
                found[path] = facts.st_mode, state.ENTERED if facts.st_mode & 0o40000 else state.digest_of(data)
    return found


def test_gits_ignore_rules_are_read_whole(home):
    ok("""printf '[includeIf "gitdir:~/project/"]\\npath = more\\n' >> ~/.gitconfig
        printf '[core]\\nexcludesFile = ~/global\\nignoreCase = true\\n' > ~/more; printf 'one\\ntwo\\n' > ~/global
        printf '!two\\nthree\\n' > .git/info/exclude; git worktree add -q ~/linked""")
    for root in (os.getcwd(), f"{home}/linked"):
        names = ["one", "ONE", "two", "three", "four"]
        rules = IgnoreRules(root, os.environ)
        by_git = ok(f"git -C {root} check-ignore {' '.join(names)}").split()
        assert [name for name in names if rules.ignores(name, folder=False)] == by_git == ["one", "ONE", "three"]


def test_a_clock_that_jumps_expires_nothing(monkeypatch):
    saved = call("echo gone > a")
    now, day = time.time(), 86400
    monkeypatch.setattr(time, "time", lambda: now + 400 * day)
    call("echo gone > b")
    assert earlier(saved.key)
    uptime = clock._uptime()
    monkeypatch.setattr(time, "time", lambda: now + 415 * day)
    monkeypatch.setattr(clock, "_uptime", lambda: uptime + 15 * day)
    call("touch c")
    with opened() as database:
        assert database.call(saved.key) is None


def test_on_macos_an_earlier_birth_is_the_same_folder(monkeypatch):
    assert not project.is_same("5-10", "5-20")
    monkeypatch.setattr(project.sys, "platform", "darwin")
    assert [project.is_same(now, "5-20") for now in ("5-10", "5-30", "6-10", "")] == [True, False, False, False]
