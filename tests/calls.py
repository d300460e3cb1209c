"""Claude Code's side of a shell call, a prompt or an edit. The real hook answers in this process, which is quick."""

import itertools
import json
import os
import subprocess
from pathlib import Path

from rtk.core import calls
from rtk.hooks.answer import answer
from rtk.hooks.call import Caller

_NUMBERS = itertools.count()


class Hooks:
    """The hooks of one conversation. Making the first starts the conversation."""

    def __init__(self, session="one", resident=False, agent="", mode="default", **env):
        self.env = os.environ | {"RTK_DEBUG": "1", "CLAUDE_CODE_SESSION_ID": session} | env
        self.cwd, self._resident = os.getcwd(), resident
        self.notes, self.warnings = [], []
        self._payload = {"session_id": session, "cwd": self.cwd, "permission_mode": mode}
        self._payload |= {"agent_id": agent} if agent else {}
        self._env_file = Path.home() / f".claude/session-env/{session}.sh"
        if not self._env_file.exists():
            self._env_file.parent.mkdir(parents=True, exist_ok=True)
            self._ask("SessionStart", source="startup")

    def _use(self, tool):
        self._payload |= {"tool_name": tool, "tool_use_id": f"toolu_{next(_NUMBERS)}"}

    def _record(self, event, **fields):
        assert (self._ask(event, **fields), self.warnings) == ({}, []), "this hook must print nothing"

    def _ask(self, event, **fields):
        caller = Caller(self.env | {"CLAUDE_ENV_FILE": str(self._env_file)}, self.cwd, 0)
        caller.resident = self._resident
        payload = self._payload | {"hook_event_name": event} | fields
        reply = json.loads(answer("claude", "default", json.dumps(payload).encode(), caller) or "{}")
        for task in caller.deferred:
            task()
        specific = reply.get("hookSpecificOutput", {})
        self.notes += _lines(specific.get("additionalContext"))
        self.warnings += _lines(reply.get("systemMessage"))
        return specific


class FileEdit(Hooks):
    """Once made, it has passed the hook before it. `apply` writes the file, and is followed by the hook after it."""

    def __init__(self, file, tool="Edit", **conversation):
        super().__init__(**conversation)
        self.path = Path(os.path.abspath(file))
        self._use(tool)
        self._payload["tool_input"] = {"file_path": str(self.path)}
        self._record("PreToolUse")

    def apply(self, content):
        original = self.path.read_bytes().decode(errors="replace") if self.path.exists() else None
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(content.encode() if isinstance(content, str) else content)
        self._record("PostToolUse", tool_response={"filePath": str(self.path), "originalFile": original})


def prompt(text, **conversation):
    """Here and below, the options are those of `Hooks`."""
    Hooks(**conversation)._record("UserPromptSubmit", prompt=text)


def write(file, content, **conversation):
    FileEdit(file, "Write", **conversation).apply(content)


def edit(file, old, new, **conversation):
    text = Path(file).read_bytes().decode()
    assert text.count(old) == 1, f"{old!r} is not in {file} exactly once"
    FileEdit(file, "Edit", **conversation).apply(text.replace(old, new))


class ShellCall(Hooks):
    """Once made, it has passed the hook before it. `run` starts its shell, and `end` is the hook after it."""

    def __init__(self, command, session="one", resident=False, agent="", mode="default", **env):
        super().__init__(session, resident, agent, mode, **env)
        self.output, self.status = "", 0
        self._use("Bash")
        self.reply = self._ask("PreToolUse", tool_input={"command": command})
        self.command = self.reply.get("updatedInput", {}).get("command", command)
        own = [each for each in calls.listed(self.env) if self._payload["tool_use_id"] in each.client_ids]
        self.record = own[0].read() if own else None
        self.id = self.record and self.record.id

    def argv(self, shell="bash", rc="", then="", reads_input=False):
        """`rc` is shell text before rtk's prelude, and `then` after it."""
        script = shell_script(self.command, f"{rc}\n{self._env_file.read_text()}\n{then}")
        return [shell, "-c", script.replace("' < /dev/null && pwd", "' && pwd") if reads_input else script]

    def start(self, shell="bash", rc="", then=""):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        argv = self.argv(shell, rc, then)
        self._shell = subprocess.Popen(argv, cwd=self.cwd, env=self.env, start_new_session=True, **streams)
        return self

    def wait(self):
        self.output = self._shell.communicate(timeout=100)[0].decode(errors="replace")
        code = self._shell.returncode
        self.status = code if code >= 0 else 128 - code
        return self

    def run(self, shell="bash", rc="", then=""):
        return self.start(shell, rc, then).wait()

    def end(self, running=False):
        fields = {"tool_input": {"command": self.command}}
        if self.status and not running:
            reply = self._ask("PostToolUseFailure", error=f"Exit code {self.status}\n{self.output}", **fields)
        else:
            response = {"stdout": self.output, "stderr": ""} | ({"backgroundTaskId": "b1"} if running else {})
            reply = self._ask("PostToolUse", tool_response=response, **fields)
        self.shown = reply.get("updatedToolOutput", {}).get("stdout", self.output)
        return self

    @property
    def said(self):
        """All that the model sees."""
        return "\n".join([self.shown, *self.notes]) if self.notes else self.shown


def shell_script(command, prelude=""):
    """As Claude Code lays it out."""
    quoted = command.replace("'", "'\"'\"'")
    return f"{prelude}\n: && eval '{quoted}' < /dev/null && pwd -P >| /dev/null"


def bare(command, shell="bash", rc="", **env):
    """The status and the output without rtk."""
    argv = [shell, "-c", shell_script(command, rc)]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(argv, env=os.environ | env, timeout=100, **streams)
    return done.returncode, done.stdout.decode(errors="replace")


def _lines(text):
    return text.removeprefix("rtk: ").split("\nrtk: ") if text else []
