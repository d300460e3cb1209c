"""Edits, merging, `--to`, redo, and whose change an undo takes."""

import os
import re
from pathlib import Path

import pytest

from rtk.safety.undo.restorer import Restorer
from tests.calls import edit, prompt, write
from tests.safety.calls import Call, call, tick, undo
from tests.safety.helpers import git_state, tree
from tests.safety.test_hostile_conditions import PYTHON
from tests.safety.undoing import redo, typed_by
from tests.support import ok

pytestmark = pytest.mark.needs("git")


@pytest.fixture(autouse=True)
def repository(project):
    ok("git init -q -b main; seq 30 | tee a b > c; echo node_modules > .gitignore; git add .; git commit -qm first")
    return project


def changed():
    return [line[3:] for line in ok("git status --short").splitlines()]


def test_undo_and_redo_form_a_stack_over_calls_and_edits(home):
    ok("echo mine > ~/notes")
    steps = [lambda: call("sed -i 1d a"), lambda: edit("b", "30", "x"), lambda: write(home / "notes", "other")]
    states = []
    for step in [*steps, lambda: None]:
        states.append((changed(), ok("cat ~/notes")))
        step()
    at = 3
    for move in "uuuUrrruurrRuuuUr":  # a capital letter has nothing left to do
        (undo if move in "uU" else redo)(status=int(move.isupper()))
        at += {"u": -1, "r": 1}.get(move, 0)
        assert (changed(), ok("cat ~/notes")) == states[at]


def test_what_only_a_saver_holds_goes_back_and_forth(home):
    ok("mkdir node_modules ~/d; echo 1 | tee node_modules/f > ~/d/f")
    before = tree("."), tree(home / "d")
    done = call("rm -r node_modules ~/d a", guarded="rm")
    for way_back in ([], [done.key], ["--to", done.key]):
        undo(*way_back)
        assert (tree("."), tree(home / "d")) == before
        redo()
        assert not any(map(os.path.exists, ("node_modules", home / "d", "a")))


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_a_later_edit_elsewhere_stays_with_its_line_ends(end):
    def text(third, last):
        return end.join([b"\xef\xbb\xbf1", b"2\r", third, b"4", b"caf\xe9", b"6", last])

    Path("a").write_bytes(text(b"3", b"7"))
    call("sed -i s/3/wrong/ a; chmod +x a")
    Path("a").write_bytes(text(b"wrong", b"later"))
    assert "later edits kept: a" in undo()
    assert (Path("a").read_bytes(), os.access("a", os.X_OK)) == (text(b"3", b"later"), False)
    Path("a").write_bytes(text(b"3", b"latest"))
    redo()
    assert Path("a").read_bytes() == text(b"wrong", b"latest")


def test_a_renamed_file_goes_back_with_its_later_edits():
    call("sed -i 5d a; mv a moved")
    ok("echo later >> moved")
    undo()
    assert (changed(), ok("cat a")) == (["a"], ok("seq 30; echo later"))


def test_a_change_is_taken_out_of_a_file_that_was_renamed_since():
    done = call("sed -i 5d a")
    call("mv a d; echo later >> d"), ok("mkdir e; mv d e")
    undo(done.key)
    assert (changed(), ok("cat e/d")) == (["a", "e/"], ok("seq 30; echo later"))


def test_a_new_file_from_a_file_tool_is_the_last_change():
    call("sed -i 1d a")
    write("new/file", "bad")
    undo()
    assert changed() == ["a"]


def test_a_conflict_changes_nothing_and_a_flag_restores_the_rest():
    ok("(printf '\\0'; seq 30) > binary; git add .; git commit -qm binary")
    done = call("sed -i s/^3$/wrong/ a b c binary")
    ok("sed -i s/wrong/mine/ a; echo later | tee -a b >> binary")
    state = tree(".")
    said = undo(status=1)
    assert "\n  a has changed since\n  binary has changed since\n" in said
    assert tree(".") == state
    assert "a, binary" in undo("--skip-conflicts")
    assert ok("sed -sn 3p a b c binary; tail -n1 b").split() == ["mine", "3", "3", "wrong", "later"]
    ok("sed -i s/mine/wrong/ a")
    undo(done.key, "--", "a")
    assert changed() == ["b", "binary"]


def test_the_diff_of_a_dry_run_is_what_the_undo_does():
    ok("mkdir node_modules; echo 1 > node_modules/f")
    call("sed -i 3d a; rm -r b node_modules; echo new > n", guarded="rm")
    ok("echo later >> a; cp -a . ../copy; rtk undo --diff > ../patch; diff -r . ../copy")
    undo()
    ok("cd ../copy; git apply ../patch; diff -r -x .git . ../project")


def test_an_agent_gets_no_diff_of_another_project(home, monkeypatch):
    done = call("sed -i 1d a")
    (home / "other").mkdir()
    monkeypatch.chdir(home / "other")
    with typed_by("two"):
        assert "another project" in undo(done.key, "--diff", status=1)
    assert "+1\n" in undo(done.key, "--diff")


def test_to_prompt_takes_back_commits_and_branches_as_one_step():
    start = git_state()
    prompt("First")
    edit("a", "30", "fixed")
    middle = git_state()
    prompt("Second")
    call("git switch -qc side; git commit -qam one")
    write("new/file", "new")
    call("git mv a moved; git add .; git commit -qm two; git tag v1")
    edit("moved", "fixed", "broken")
    call("rm b; git stash -q", guarded="rm git")
    prompt("Third, which changes nothing")
    end = git_state()
    assert 'prompt "Second"' in undo("--to", "prompt")
    assert (git_state(), ok("git tag")) == (middle, "")
    assert "took back `rtk undo --to prompt`" in redo()
    assert git_state() == end
    undo()
    assert git_state() == middle
    undo("--to", "prompt")
    assert git_state() == start
    undo("--to", "prompt", status=1)
    redo(), redo()
    assert git_state() == end


def test_a_point_inside_what_was_taken_back(home):
    ok("echo 1 | tee ~/one > ~/two")
    first, second = call("sed -i 1d a; rm ~/one", guarded="rm"), call("sed -i 1d a; rm ~/two", guarded="rm")
    undo("--to", first.key)
    undo("--to", second.key)
    assert ok("head -n1 a; ls ~").split() == ["2", "project", "two"]
    undo(first.key)
    assert ok("head -n1 a; ls ~").split() == ["1", "one", "project", "two"]


def test_to_does_not_reverse_the_users_own_undo_of_an_earlier_call():
    first, second = call("sed -i 1d a"), call("sed -i 1d b")
    undo(first.key)
    undo("--to", second.key)
    assert changed() == []


def test_to_keeps_the_work_of_others_unless_asked():
    first = call("sed -i 1d a")
    call("sed -i 30d b", session="two")
    ok("echo mine >> a")
    edit("c", "30", "x")
    tick()
    ok("echo mine > new")
    undo("--to", first.key)
    assert (changed(), ok("head -n1 a; tail -n1 a")) == (["a", "b", "new"], "1\nmine\n")
    redo()
    undo("--to", first.key, "--others")
    assert changed() == []


def test_a_conflict_with_an_early_call_leaves_the_later_ones_too():
    first = call("sed -i s/^3$/wrong/ a")
    call("sed -i 30d a b")
    ok("sed -i s/wrong/mine/ a")
    state = tree(".")
    undo("--to", first.key, status=1)
    assert tree(".") == state
    undo("--to", first.key, "--skip-conflicts")
    assert (changed(), tree(".")["./a"]) == (["a"], state["./a"])


def test_an_agent_reaches_its_own_conversation_and_a_person_the_last():
    prompt("Mend a")
    edit("a", "30", "x", agent="helper")
    prompt("Mend b", session="two")
    call("sed -i 1d b", session="two")
    with typed_by("three"):
        undo(status=1)
    with typed_by("one"):
        undo()
        assert changed() == ["b"]
        undo(status=1)
    with typed_by("two"):
        redo(status=1)
    assert 'conversation two, whose last prompt was "Mend b"' in undo()
    assert changed() == []


@pytest.mark.parametrize(
    "args", ["--to", "--to=", "x --to prompt", "--others", "--force --skip-conflicts", "--purge --to prompt"]
)
def test_options_that_do_not_go_together(args):
    call("rm a")
    undo(*args.split(), status=2)
    assert changed() == ["a"]


def test_a_kill_while_going_back_or_forward_loses_nothing(home):
    ok(f"{PYTHON} -m tests.safety.killing_undos {home} {os.environ.get('STRIDE', 97)}")


def test_an_undo_that_no_checkpoint_could_note_is_nobodys_change(monkeypatch):
    """As in a sandbox."""
    first, _ = call("sed -i 1d a"), call("sed -i 1d b")
    with monkeypatch.context() as patch:
        patch.setattr("rtk.safety.save.checkpoint.manual._can_record", lambda database, root: False)
        pending = Call("rtk undo && make")
        undo()
    pending.end()
    undo("--to", first.key, "--others")
    assert changed() == []


def test_the_undo_of_an_earlier_release_joins_the_stack(home):
    """Constructed: such a record has no request, and its mark does not say which undo made it."""
    call("sed -i 1d a"), call("sed -i 1d b")
    undo()
    for record in home.glob(".local/share/rtk/undo/v1/*.jsonl"):
        lines = [line for line in record.read_text().split("\n") if '"kind": "request"' not in line]
        record.write_text(re.sub(r'"by": "\w+", ', "", "\n".join(lines)))
    for step, expected in ((redo, ["a", "b"]), (undo, ["a"]), (undo, [])):
        step()
        assert changed() == expected


def test_one_redo_returns_an_undo_that_had_to_be_run_again(monkeypatch):
    first, _ = call("sed -i 1d a"), call("sed -i 1d b")
    restore = Restorer.restore

    def fail_for_a(self, change, *rest):
        if change.path.endswith("/a"):
            raise OSError(28, "No space left on device")
        restore(self, change, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(Restorer, "restore", fail_for_a)
        assert "stopped part of the way" in undo("--to", first.key, status=1)
    undo("--to", first.key)
    assert changed() == []
    redo()
    assert changed() == ["a", "b"]
    undo()
    assert changed() == []
