"""For the tests of corrections: asking the hook, laying files, and writing transcripts."""

import itertools
import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner

from rtk.hooks.answer import answer
from rtk.hooks.call import Call, Caller, travels

_serial = itertools.count()


@dataclass
class Reply:
    command: str  # without rtk's wrapping
    note: str
    raw: dict


def hook(command, client="claude", tool_input=None, **env):
    """As the resident asks: with only the variables that travel."""
    cwd = str(Path.cwd())
    env = {name: value for name, value in os.environ.items() if travels(name)} | {"RTK_DEBUG": "1"} | env
    payload = {"cwd": cwd, "session_id": "s", "tool_input": {"command": command, **(tool_input or {})}}
    reply = answer(client, "rewrite", json.dumps(payload).encode(), Caller(env, cwd, 0))
    specific = json.loads(reply or "{}").get("hookSpecificOutput", {})
    final = specific.get("updatedInput", specific.get("tool_input", {})).get("command", command)
    return Reply(
        re.sub(r"\brtk (gdb (--auto )?--unasked -- )?", "", final), specific.get("additionalContext", ""), specific
    )


def finished(command, status, output, **env):
    cwd = str(Path.cwd())
    env = {name: value for name, value in os.environ.items() if travels(name)} | {"RTK_DEBUG": "1"} | env
    call = Call(command, Caller(env, cwd, 0), "claude", cwd, cwd)
    call.session = "s"
    return call.end(status, output, 30_000)


def ran(command, shell="bash"):
    """Really run, without rtk."""
    done = subprocess.run([shell, "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return finished(command, done.returncode, done.stdout)


def lay(*names, text="", mode=0o644):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(mode)


def manage(module, *args, status=0):
    """A management command, in this process."""
    result = CliRunner().invoke(module.command, args, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def claude_call(command, status=0, output="", cwd=None, executed=None, tool="Bash"):
    key = f"toolu_{next(_serial)}"
    use = {"type": "tool_use", "id": key, "name": tool, "input": {"command": command}}
    content = f"Exit code {status}\n{output}" if status else output
    result = {"type": "tool_result", "tool_use_id": key, "content": content, "is_error": bool(status)}
    rows = [{"type": "assistant", "cwd": str(cwd or Path.cwd()), "message": {"content": [use]}}]
    if executed:
        stdout = json.dumps({"hookSpecificOutput": {"updatedInput": {"command": executed}}})
        rows.append({"type": "attachment", "attachment": {"type": "hook_success", "toolUseID": key, "stdout": stdout}})
    rows.append({"type": "user", "message": {"content": [result]}})
    return "".join(json.dumps(row) + "\n" for row in rows)


def gemini_call(command, status=0, output="", folder="", moved_to=""):
    call = {"id": f"call_{next(_serial)}", "name": "run_shell_command"}
    code = f"Exit Code: {status}\n" if status else ""
    told = f"<untrusted_context>\nOutput: {output}\n{code}Process Group PGID: 7\n</untrusted_context>"
    first = call | {"status": "scheduled", "args": {"command": command, "dir_path": folder}}
    last = call | {"status": "success", "args": {"command": command, "dir_path": moved_to or folder}}
    last["result"] = [{"functionResponse": {"response": {"output": told}}}]
    return "".join(json.dumps({"type": "gemini", "toolCalls": [each]}) + "\n" for each in (first, last))


def record(*calls, client="claude", session="one"):
    """Append to a transcript."""
    if client == "claude":
        path = Path.home() / f".claude/projects/-project/{session}.jsonl"
    else:
        path = Path.home() / f".gemini/tmp/project/chats/session-{session}.jsonl"
        lay(path.parent.parent / ".project_root", text=str(Path.cwd()))
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write("".join(calls))
    return path
