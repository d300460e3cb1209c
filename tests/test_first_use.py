"""The README's path for a new user, with both real clients: install, condensed output, undo, gain, uninstall."""

import json

import pytest

from tests.hooks.clients import claude, gemini
from tests.support import ok


@pytest.mark.needs("git", "node")
def test_from_nothing_to_undo_and_back(home, project):
    ok("git init -q -b main; echo one > app.py; git add .; git commit -qm Start; echo two > app.py; echo mine > notes")
    ok("mkdir ~/.claude ~/.gemini; rtk init; rtk doctor")
    (status,) = claude(["git status"])
    assert "unstaged: M app.py" in status.output
    status, _ = gemini(["git status", "rm notes"], mode="yolo")
    assert "unstaged: M app.py" in status.output and not (project / "notes").exists()
    assert ok("rtk undo; cat notes").endswith("mine\n")
    gain = json.loads(ok("rtk gain --format json"))
    assert (gain["runs"], gain["commands_protected"], gain["commands_undone"]) == (2, 1, 1)
    assert gain["tokens_saved"] > 0
    ok("rtk init --uninstall")
    assert not [*home.glob(".*/hooks/*"), *home.glob(".gemini/policies/*")]
    assert not any("rtk-" in path.read_text() for path in home.glob(".*/settings.json"))
