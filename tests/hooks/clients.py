"""Run shell commands through a real client, offline, with a scripted model.

    ok("rtk init")
    [status] = claude(["git status"])
    assert status.verdict == RAN and "main" in status.output

The client starts in the working directory with the test's scratch HOME, and the commands really run.
Starting a client takes seconds, so give one call many commands.
"""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support import ROOT, TOOLS_HOME

RAN, PROMPTED, REFUSED = "ran", "prompted", "refused"

_MODULES = TOOLS_HOME / "clients/node_modules"
_EXECUTABLES = {"claude": _MODULES / "@anthropic-ai/claude-code-linux-x64/claude", "gemini": _MODULES / ".bin/gemini"}
RUN_ALL = {
    "codex": ["--sandbox=workspace-write", "--dangerously-bypass-hook-trust"],
    "opencode": [],
    "copilot": ["--allow-all-tools", "--allow-all-paths"],
    "pi": [],
}


@dataclass
class Result:
    command: str
    verdict: str
    output: str  # the tool's result, as the model got it
    context: str  # what Claude Code sent beside it, such as a hook's note; Gemini puts that in the output
    is_error: bool


def claude(commands, *, mode="default", flags=(), env=None, approve=False):
    """A command may be a dict, the whole tool input. Prompts are declined unless `approve` is set."""
    env = {"IS_SANDBOX": "1", **(env or {})}  # without it, root may not use bypassPermissions
    return _drive("claude", commands, mode, flags, env, ["--approve"] if approve else [])


def gemini(commands, *, mode="default", flags=(), env=None, terminal=False):
    """Headless, it refuses what needs approval (`mode="yolo"` runs all). On a terminal, prompts are approved."""
    return _drive("gemini", commands, mode, flags, env or {}, ["--terminal"] if terminal else [])


def other(client, commands, *, flags=(), env=None, model="mock"):
    """Codex, OpenCode, Copilot CLI or pi, headless. For each command, all the text that the model got."""
    install = TOOLS_HOME / "more-clients"
    if not ((install / "node_modules/.bin" / client).exists() and shutil.which("unshare")):
        pytest.skip(f"not installed: {client}")
    results = _run("drive_more.py", [client, install, f"--model={model}"], commands, flags, env or {})
    return ["\n".join(map(_text, [each.get("output"), *each.get("context", [])])) for each in results]


def converse(client, steps, model="mock"):
    """Any client, with all that it asks about allowed. For each call, the text that the model got."""
    if client == "claude":
        return [result.output for result in claude(steps, approve=True)]
    if client == "gemini":
        return [result.output for result in gemini(steps, mode="yolo")]
    return other(client, steps, flags=RUN_ALL[client], model=model)


def write_call(client, name, text):
    path = os.path.abspath(name)
    tool, arguments = {
        "claude": ("Write", {"file_path": name, "content": text}),
        "gemini": ("write_file", {"file_path": name, "content": text}),
        "opencode": ("write", {"filePath": name, "content": text}),
        "copilot": ("create", {"path": path, "file_text": text}),
        "pi": ("write", {"path": name, "content": text}),
        "codex": ("exec_command", {"cmd": _patch_command(f"*** Add File: {name}\n+{text}")}),
    }[client]
    return {"tool": tool, "input": arguments}


def edit_call(client, name, old, new):
    """`old` is a whole line."""
    path = os.path.abspath(name)
    tool, arguments = {
        "claude": ("Edit", {"file_path": name, "old_string": old, "new_string": new}),
        "gemini": ("replace", {"file_path": name, "old_string": old, "new_string": new, "instruction": "Do it."}),
        "opencode": ("edit", {"filePath": name, "oldString": old, "newString": new}),
        "copilot": ("edit", {"path": path, "old_str": old, "new_str": new}),
        "pi": ("edit", {"path": name, "edits": [{"oldText": old, "newText": new}]}),
        "codex": ("exec_command", {"cmd": _patch_command(f"*** Update File: {name}\n@@\n-{old}\n+{new}\n")}),
    }[client]
    return {"tool": tool, "input": arguments}


def patch_call(client, body):
    patch = f"*** Begin Patch\n{body}*** End Patch\n"
    arguments = {"codex": patch, "copilot": {"input": patch}, "opencode": {"patchText": patch}}[client]
    return {"tool": "apply_patch", "input": arguments}


def _patch_command(body):
    """Codex offers a model that it does not know no file tool, but takes this command for one."""
    return f"apply_patch <<'EOF'\n*** Begin Patch\n{body}*** End Patch\nEOF"


def _text(content):
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content or [])


def _drive(client, commands, mode, flags, env, options):
    if not (_EXECUTABLES[client].exists() and shutil.which("unshare")):
        pytest.skip(f"not installed: {client}")
    results = _run("drive.py", [client, _EXECUTABLES[client], *options, f"--mode={mode}"], commands, flags, env)
    return [_result(client, each) for each in results]


def _run(driver, options, commands, flags, env):
    inherited = {name: value for name, value in os.environ.items() if name.startswith(("RTK_", "GIT_", "PATH"))}
    argv = [sys.executable, ROOT / "tests" / driver, *options]
    argv += [f"--project={Path.cwd()}", f"--home={Path.home()}", "--timeout=300"]
    argv += [f"--env={name}={value}" for name, value in (inherited | env).items()]
    argv += [f"--arg={flag}" for flag in flags]
    argv += ["--", *(each if isinstance(each, str) else json.dumps(each) for each in commands)]
    # A driver refuses its own HOME as the client's, and here that is the scratch one.
    own_env = {name: value for name, value in os.environ.items() if name != "HOME"}
    done = subprocess.run(argv, capture_output=True, text=True, env=own_env)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return json.loads(done.stdout)["results"]


def _result(client, raw):
    output = raw["output"] if isinstance(raw["output"], str) else json.dumps(raw["output"])
    refused = raw["is_error"] and not (client == "claude" and output.startswith("Exit code"))
    verdict = PROMPTED if "prompt" in raw else REFUSED if refused else RAN
    command = raw["input"].get("command") or json.dumps(raw["input"])
    return Result(command, verdict, output, "\n".join(raw.get("context", [])), raw["is_error"])
