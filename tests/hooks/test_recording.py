"""The hooks for prompts and file tools, and which conversation a command was typed in."""

import json
import os
import random
import re

import pytest

from rtk.core import calls
from rtk.core.conversation import typed_in
from rtk.hooks.answer import answer
from rtk.hooks.call import Caller
from rtk.hooks.clients.base import client_named
from rtk.hooks.clients.denials import denied_by_ignore_file
from rtk.hooks.history.prompts import first_line, is_from_the_user
from rtk.safety import sealed
from tests.calls import FileEdit, prompt, write
from tests.support import ok, sh

pytestmark = pytest.mark.usefixtures("project")
PATCH = "*** Begin Patch\r\n*** Delete File: a b\r\n*** Update File: c\n*** Move to: ../d\n+*** Add File: no\n"


def ask(client, payload, style="default", **env):
    return answer(client, style, json.dumps(payload).encode(), Caller(os.environ | env, os.getcwd(), 0))


def history():
    return [(entry["kind"], entry["files"] or entry["text"]) for entry in json.loads(ok("rtk history --json"))]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("\ufeff\r\n  Fix it. \r\nNow.", "Fix it."),
        ("<ide_opened_file>a\nb</ide_opened_file>\n<system-reminder>c</system-reminder>Why?", "Why?"),
        ('<skill name="x">\nlong text\n</skill>', '<skill name="x">'),
        ("<div> is wrong</div>", "<div> is wrong</div>"),
        ("x" * 10_000, "x" * 200),
        ("", ""),
    ],
    ids=range(6),
)
def test_a_prompt_is_kept_by_its_first_line(text, line):
    assert first_line(text) == line and is_from_the_user(text)


def test_what_the_client_tells_its_model_is_no_prompt():
    prompt("Do it.")
    prompt("Help me.", agent="helper")
    prompt("<task-notification>\n<task-id>a7</task-id>\n</task-notification>")
    write("a.txt", "new")
    assert history() == [("edit", ["a.txt"]), ("prompt", "Do it.")]


@pytest.mark.parametrize(
    ("client", "payload", "names"),
    [
        ("claude", {"tool_name": "NotebookEdit", "tool_input": {"notebook_path": "/n.ipynb"}}, ["/n.ipynb"]),
        ("claude", {"tool_name": "Write", "tool_input": {"file_path": "a\0"}}, []),
        ("codex", {"tool_name": "apply_patch", "tool_input": {"command": PATCH}}, ["a b", "c", "../d"]),
        ("opencode", {"tool_name": "apply_patch", "tool_input": {"patchText": PATCH}}, ["a b", "c", "../d"]),
        ("copilot", {"toolName": "apply_patch", "toolArgs": PATCH}, ["a b", "c", "../d"]),
        ("copilot", {"toolName": "create", "toolArgs": '{"path": "a"}'}, ["a"]),
        ("gemini", {"tool_name": "write_file", "tool_input": {"file_path": "@a"}}, ["@a", "a"]),
        ("pi", {"tool_name": "write", "tool_input": {"path": "@~/a\u00a0b"}}, ["../a b"]),
        ("pi", {"tool_name": "edit", "tool_input": {"path": "file:///a%20b"}}, ["/a b"]),
    ],
)
def test_the_files_that_a_tool_means(client, payload, names):
    adapter = client_named(client)
    call = adapter.call_of(payload, "", Caller(os.environ, os.getcwd(), 0))
    assert adapter.event_of(payload) == "before_edit"
    assert adapter.edit_of(payload, call).paths == [os.path.abspath(name) for name in names]


@pytest.mark.parametrize(
    ("command", "is_shell"),
    [
        ("apply_patch <<'EOF'\nx\nEOF\n", False),
        ("apply_patch <<EOF\n$(rm a)\nEOF", True),
        ("apply_patch <<'EOF'\nx\nEOF\nrm a\nEOF", True),
        ("rm a; apply_patch <<'EOF'\nx\nEOF", True),
    ],
)
def test_only_a_lone_patch_is_no_shell_call_in_codex(command, is_shell):
    assert (client_named("codex").event_of({"tool_input": {"command": command}}) == "before") == is_shell


def test_a_lone_patch_stays_a_shell_call_in_a_codex_that_reports_no_edit_for_it(home):
    (home / "rows").write_text('{"type":"session_meta","payload":{"cli_version":"0.165.0"}}\n')
    payload = {"transcript_path": f"{home}/rows", "tool_input": {"command": "apply_patch <<'EOF'\nx\nEOF"}}
    assert client_named("codex").event_of(payload) == "before"


def test_a_subagents_subagent_belongs_to_the_conversation_in_copilot():
    ask("copilot", {"sessionId": "child", "parentAgentId": "top", "prompt": "Help."})
    payload = {"sessionId": "grandchild", "parentAgentId": "child"}
    call = client_named("copilot").call_of(payload, "", Caller(os.environ, os.getcwd(), 0))
    assert (call.session, call.agent) == ("top", "grandchild")


def test_an_edit_that_is_denied_or_fails_owns_no_change(project):
    ok("git init -q; echo one > a.txt")
    FileEdit("a.txt")
    use = {"session_id": "g", "tool_name": "write_file", "tool_input": {"file_path": "a.txt"}}
    assert ask("gemini", use | {"hook_event_name": "BeforeTool"}) == ""
    ok("echo mine > a.txt")
    assert ask("gemini", use | {"hook_event_name": "AfterTool", "tool_response": {"error": {"message": "no"}}}) == ""
    sh("rtk undo")
    assert (project / "a.txt").read_text() == "mine\n" and "edit" not in dict(history())


@pytest.mark.parametrize("setup", ["rtk off", "rtk config set safety.checkpoints false"])
def test_nothing_is_recorded_once_that_is_switched_off(home, setup):
    ok(f"git init -q; {setup}")
    prompt("A secret plan.")
    write("a.txt", "new")
    assert not list(home.rglob("*.db"))


def test_what_the_user_saves_while_an_edit_waits_for_approval_stays(project):
    ok("git init -q; seq 30 > a.txt")
    waiting = FileEdit("a.txt")
    ok("echo mine >> a.txt")
    waiting.apply("first\n" + (project / "a.txt").read_text())
    ok("rtk undo")
    assert (project / "a.txt").read_text() == ok("seq 30; echo mine")


@pytest.mark.parametrize(("version", "takes_it"), [("2.1.120", False), ("2.1.121", True), ("2.10.0", True)])
def test_a_success_is_replaced_only_for_a_claude_code_that_takes_it(home, version, takes_it):
    rows = [{"sessionId": "s", "version": each} for each in ("2.0.0", version)]
    (home / "rows").write_text("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows))
    payload = {"hook_event_name": "PostToolUse", "transcript_path": f"{home}/rows"}
    payload |= {"tool_input": {"command": "git status"}, "tool_response": {"stdout": ok("git init -q; git status")}}
    assert ("updatedToolOutput" in ask("claude", payload)) == takes_it


def test_a_store_that_cannot_be_written_stops_no_edit(home, project):
    (home / "file").touch()
    for event in ("UserPromptSubmit", "PreToolUse", "PostToolUse"):
        payload = {"hook_event_name": event, "prompt": "Go.", "tool_name": "Write", "tool_input": {"file_path": "a"}}
        assert ask("claude", payload, XDG_DATA_HOME=f"{home}/file", RTK_DEBUG="1") == ""


def test_odd_payloads_get_no_reply_and_meet_no_bug():
    chance = random.Random(1)
    odd = [None, 1, "", "a", "\ud800", "/", "a" * 5000, [], {}, {"error": 1}]
    for _ in range(300):
        client = client_named(chance.choice(["claude", "gemini", "codex", "opencode", "copilot", "pi"]))
        tool, key = chance.choice(list(client.file_tools.items()))
        arguments = chance.choice([{key: chance.choice(odd)}, chance.choice(odd)])
        event = chance.choice([client.event, client.prompt_event, client.start_event, *client.after_events])
        payload = {"hook_event_name": event, "tool_name": tool, "toolName": tool}
        payload |= {"tool_input": arguments, "toolArgs": arguments}
        names = ["prompt", "session_id", "tool_response", "toolResult", "result", "read_rules"]
        assert ask(client.name, payload | {name: chance.choice(odd) for name in chance.sample(names, 3)}) == ""


def test_files_that_opencode_and_gemini_deny_are_noted(project):
    rules = {"secrets/*": "deny", "secrets/open.txt": "allow"}
    ask("opencode", {"tool_name": "write", "tool_input": {"filePath": "a"}, "read_rules": rules})
    (project / ".geminiignore").write_text("# keys\r\n*.pem\r\n!public.pem\r\n")
    ask("gemini", {"tool_name": "write_file", "tool_input": {"file_path": "a"}})
    names = [".env", "app/.env.local", "secrets/a/b", "app/key.pem"]
    others = [".env.example", "secrets/open.txt", "app/public.pem", "a", "../other/.env"]
    assert [name for name in names + others if sealed.covers(os.path.abspath(name))] == names


@pytest.mark.parametrize("pattern", [r'"file_path":"[^"]*\.env"', r'"file_path"\s*:\s*".*\.env"', r'\.env"'])
def test_files_that_a_policy_of_geminis_denies_are_noted(home, pattern):
    (home / ".gemini/policies").mkdir(parents=True)
    rule = f'[[rule]]\ntoolName = "read_file"\nargsPattern = \'{pattern}\'\ndecision = "deny"\npriority = 100\n'
    (home / ".gemini/policies/mine.toml").write_text(rule)
    ask("gemini", {"tool_name": "write_file", "tool_input": {"file_path": "a"}})
    names = [".env", "app/prod.env", ".env.example", "a"]
    assert [name for name in names if sealed.covers(os.path.abspath(name))] == names[:2]


def test_an_ignore_file_is_read_as_git_reads_it(project):
    text = "/top\nbuild/\n*.log\n!keep.log\ndocs/**/draft?\n"
    names = ["top", "a/top", "a/build/x", "a/b.log", "a/keep.log", "docs/draft1", "docs/a/draft2", "a/docs/draft1"]
    (project / ".gitignore").write_text(text)
    patterns = denied_by_ignore_file("/p", text)
    denied = [name for name in names if any(re.fullmatch(pattern, f"/p/{name}") for pattern in patterns)]
    assert denied == ok(f"git init -q; git check-ignore {' '.join(names)}").split()


def test_who_typed_a_command(monkeypatch):
    def begin(client, session):
        ask(client, client_named(client).sample_payload("sh script.sh", os.getcwd(), session))

    assert typed_in() is None
    monkeypatch.setenv("GEMINI_CLI", "1")
    assert typed_in() == ("gemini", "")
    begin("gemini", "outer")
    assert typed_in() == ("gemini", "outer")
    begin("gemini", "rival")
    assert typed_in() == ("gemini", "")
    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "inner")
    begin("claude", "inner")
    assert typed_in() == ("claude", "inner")
    for each in calls.listed(os.environ):
        each.close()
    monkeypatch.delenv("GEMINI_CLI")
    assert typed_in() == ("claude", "inner")
