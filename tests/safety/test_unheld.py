"""Files that no checkpoint holds: saved by the agent's shell where the call names them, and otherwise told of."""

import os
from functools import partial
from pathlib import Path

import pytest

from rtk.safety.save.checkpoint import coverage
from tests.safety import calls
from tests.safety.calls import undo
from tests.support import ok

call = partial(calls.call, plans=True)
LARGE = "work\n" * 20_000


@pytest.fixture(autouse=True)
def files(project, monkeypatch):
    monkeypatch.setattr(coverage, "LARGEST_FILE", 50_000)
    ok("git init -q . && git commit -q --allow-empty -m Start")
    Path("large.txt").write_text(LARGE)
    Path("~/notes.txt").expanduser().write_text(LARGE)


@pytest.mark.parametrize(
    "command",
    ["echo 'x' > large.txt; echo y | tee ~/notes.txt", 'sed -i s/work/x/ "$HOME/notes.txt"; false && : > large.txt'],
)
def test_a_named_file_is_saved(command):
    made = call(command)
    assert [f"rtk undo {made.key}" in note for note in made.notes] == [True]
    undo()
    assert Path("large.txt").read_text() == Path("~/notes.txt").expanduser().read_text() == LARGE


def test_a_small_edit_is_saved_without_a_word():
    assert call("sed -i 1s/work/play/ ~/notes.txt").notes == []
    undo()
    assert Path("~/notes.txt").expanduser().read_text() == LARGE


def test_an_append_outside_the_project_is_saved():
    assert call("echo more >> ~/notes.txt; echo x > a").notes == []
    undo()
    assert Path("~/notes.txt").expanduser().read_text() == LARGE


def test_a_file_that_stays_or_only_grows_is_no_save():
    assert call("false && echo x > ~/notes.txt; echo more >> large.txt; echo more >> ~/none.txt").notes == []
    assert not list(Path.home().glob(".local/share/rtk/undo/v1/*.d/*"))


def test_what_a_script_destroys_is_told_of():
    assert call("mv large.txt other.txt; chmod 600 other.txt").notes == []
    (note,) = call("sh -c 'f=other.txt; echo x > $f'").notes
    assert "other.txt, which no checkpoint held" in note
    assert "not restored" in undo(status=1) and "not held" in undo("--list")


def test_a_file_that_git_has_is_not_told_of():
    os.utime("large.txt", (1e9, 1e9))
    ok("git add . && git commit -qm Large")
    assert call("git checkout -q HEAD~").notes == []


def test_a_call_from_another_folder_is_undone_where_its_files_are(project):
    ok("git init -q ~/other; echo work > ~/other/a.txt")
    call("echo x > ~/other/a.txt")
    os.chdir(project.parent / "other")
    undo()
    assert Path("a.txt").read_text() == "work\n"
