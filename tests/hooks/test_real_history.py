"""The history in each real client: two prompts that mix its file tools and the shell, there and back again."""

import json
import sys
from pathlib import Path

import pytest

from tests.hooks.clients import converse, edit_call, patch_call, write_call
from tests.support import failing_suite, ok, resident

pytestmark = pytest.mark.needs("node")

WHO = f"{sys.executable} -c 'from rtk.core.conversation import typed_in; print(\"in\", *typed_in())'"
PATCH = "*** Add File: new/made.txt\n+made\n*** Update File: a.txt\n*** Move to: moved.txt\n@@\n-two\n+three\n"
NOTEBOOK = {"cells": [{"cell_type": "code", "id": "c", "source": "1"}], "metadata": {}, "nbformat": 4}


def snapshot():
    paths = [path for path in Path.cwd().rglob("*") if ".git" not in path.parts]
    return {str(path.relative_to(Path.cwd())): path.is_file() and path.read_bytes() for path in paths}


def second_edits(client, model):
    if model != "mock":
        return [patch_call(client, PATCH)]
    edits = [write_call(client, "new/made.txt", "made\n"), edit_call(client, "a.txt", "two", "three")]
    if client == "claude":
        cell = {"notebook_path": "n.ipynb", "cell_id": "c", "new_source": "2"}
        edits += [{"tool": "Read", "input": {"file_path": "n.ipynb"}}, {"tool": "NotebookEdit", "input": cell}]
    if client == "gemini":  # it finds a file by the end of its path
        edits.append(edit_call(client, "deep.txt", "one", "found"))
    return edits


@pytest.mark.parametrize(
    ("client", "model"),
    [
        *((client, "mock") for client in ("claude", "gemini", "opencode", "copilot", "pi")),
        ("codex", "gpt-6.2-sol"),  # a model that it knows gets apply_patch
    ],
)
def test_back_to_each_prompt_and_forward_again(client, model, project, monkeypatch):
    (project / "n.ipynb").write_text(json.dumps(NOTEBOOK))
    ok(r"""git init -q; mkdir src; echo one | tee a.txt b.txt src/deep.txt; printf 'x\r\n\377\r\n' > odd.bin
        git add .; git commit -qm Start; echo mine > notes.txt""")
    ok(f"mkdir -p new; rtk init --{client}" if client == "copilot" else f"rtk init --{client}")  # it makes no folder
    at_start = snapshot()
    first_edit = edit_call(client, "a.txt", "one", "two")
    if model != "mock":
        first_edit = patch_call(client, "*** Update File: a.txt\n@@\n-one\n+two\n")
    steps = [{"prompt": "Fix.\nNow."}, first_edit, "echo two >> b.txt"]
    steps += [{"prompt": "Tidy."}, "rm notes.txt; echo y >> odd.bin", *second_edits(client, model)]
    steps += ["echo more >> new/made.txt", WHO]
    with resident(monkeypatch):
        outputs = converse(client, steps, model)
    at_end = snapshot()
    assert at_end["new/made.txt"] == b"made\nmore\n" and b"three\n" in at_end.values(), outputs

    entries = json.loads(ok("rtk history --json"))[::-1]
    assert [entry["text"] for entry in entries if entry["kind"] == "prompt"] == ["Fix.", "Tidy."]
    assert [(entry["kind"], entry["files"]) for entry in entries[1:3]] == [("edit", ["a.txt"]), ("shell", ["b.txt"])]
    assert {entry["kind"] for entry in entries} == {"prompt", "edit", "shell"}
    (session,) = {entry["session"] for entry in entries}
    assert f"in {client} {session}" in outputs[-1]

    after_first = at_start | {"a.txt": b"two\n", "b.txt": b"one\ntwo\n"}
    back, forward = "rtk undo --to prompt", "rtk redo"
    for command, expected in ((back, after_first), (back, at_start), (forward, after_first), (forward, at_end)):
        ok(command)
        assert snapshot() == expected


SUBAGENTS = {
    "opencode": {"tool": "task", "description": "x", "prompt": "Help.", "subagent_type": "general"},
    "copilot": {"tool": "task", "name": "x", "description": "x", "agent_type": "general-purpose", "mode": "sync"},
}


@pytest.mark.parametrize("client", SUBAGENTS)
def test_a_subagent_with_a_session_of_its_own_belongs_to_the_conversation(client, project, monkeypatch):
    """The mock gives all the calls after the task to the subagent, so the task's own result is never asked for."""
    ok(f"git init -q; echo one > a.txt; rtk init --{client}")
    task = SUBAGENTS[client] | {"prompt": "Help."}
    steps = [{"prompt": "Delegate."}, task, edit_call(client, "a.txt", "one", "two"), "echo new > b.txt", WHO]
    with resident(monkeypatch):
        outputs = converse(client, steps)
    entries = json.loads(ok("rtk history --json"))[::-1]
    assert [entry["kind"] for entry in entries] == ["prompt", "edit", "shell"]
    (session,) = {entry["session"] for entry in entries}
    assert f"in {client} {session}" in outputs[-1]


@pytest.mark.parametrize("run", ["python3 -m unittest", "env python3 -B -m unittest"])
def test_green_in_codex_with_and_without_a_wrapper(project, run):
    failing_suite(passes=3)
    ok("git init -q; sed -i s/41/42/ test_suite.py; rtk init --codex")
    converse("codex", [run, "sed -i s/42,/7,/ test_suite.py", run])
    assert "1 failed" in ok("rtk history")
    assert "assertEqual(42, 42)" in ok("rtk undo --to green; cat test_suite.py")


def test_codex_takes_a_patch_in_a_shell_command_for_an_edit(project):
    ok("git init -q; mkdir src; echo one > src/a.txt; rtk init --codex")
    patch = "*** Begin Patch\n*** Update File: a.txt\n@@\n-one\n+two\n*** End Patch"
    converse("codex", [f"cd src && apply_patch <<'EOF'\n{patch}\nEOF\n"])
    ok("echo mine > user.txt")
    newest = next(entry for entry in json.loads(ok("rtk history --json")) if entry["kind"] != "outside")
    assert (newest["kind"], newest["files"]) == ("edit", ["src/a.txt"])
    assert ok("rtk undo >/dev/null 2>&1; cat src/a.txt user.txt") == "one\nmine\n"


@pytest.mark.parametrize(("client", "file"), [("claude", "settings.json"), ("codex", "hooks.json")])
def test_what_a_formatting_hook_changes_is_part_of_the_edit(client, file, project, home, monkeypatch):
    formatter = {"type": "command", "command": "sleep 0.4; sed -i s/two/TWO/ a.txt"}
    (home / f".{client}").mkdir()
    hooks = {"PostToolUse": [{"matcher": "Edit|Write", "hooks": [formatter]}]}
    (home / f".{client}/{file}").write_text(json.dumps({"hooks": hooks}))
    ok(f"git init -q; echo one > a.txt; rtk init --{client}")
    with resident(monkeypatch):
        converse(client, [edit_call(client, "a.txt", "one", "two")])
    assert (project / "a.txt").read_text() == "TWO\n"
    assert [entry["kind"] for entry in json.loads(ok("rtk history --json"))] == ["edit", "prompt"]
    assert ok("rtk undo >/dev/null 2>&1; cat a.txt") == "one\n"
