"""For `rtk doctor`: plays a client's side of one shell call through its installed hook, in a scratch project.

HOME is a scratch folder too. So the user's own rules do not decide the result, and nothing is left behind.
"""

from __future__ import annotations

import json
import os
import re
import site
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rtk.core.paths import own_executable
from rtk.core.process import capture
from rtk.hooks.clients.base import client_named
from rtk.hooks.install.targets import InstallPlan

_SESSION = "doctor"
_TIME_LIMIT = 60  # seconds for each step
_COMMAND = "echo changed > notes.txt; python3 -m unittest -v"
_ORIGINAL = "the only copy\n"
_TESTS = "".join(f"    def test_number_{number}(self): pass\n" for number in range(50))
_NOISE = "test_number_25"
_RULE = "---\npatterns: [doctor-probe]\naction: block\n---\nthe hook answers\n"


class Trial:
    """`line` is the hook's command, as the client runs it."""

    def __init__(self, planned: InstallPlan, line: str, home: Path) -> None:
        self._client = client_named(planned.target.client)
        self._line = re.sub(r"^(~|\"?\$HOME\"?)/", "~/real-home/", line)
        self._loader = next((path for path in planned.files if path.endswith("/rtk-env.sh")), "")
        self._home, self._project = home, home / "project"
        self._project.mkdir()
        (home / "real-home").symlink_to(Path.home())
        (home / "bin").mkdir()
        (home / "bin/python3").symlink_to(os.path.realpath(sys.executable))
        self._env = {
            "PATH": f"{home}/bin:{os.environ.get('PATH', '')}",
            "HOME": str(home),
            "TMPDIR": str(home),
            "PYTHONUSERBASE": site.getuserbase(),
            "RTK_RESIDENT": "0",
            "RTK_RULES_DIRS": str(home),
        }
        if (variable := planned.project_variable.strip("${}")).isidentifier():
            self._env[variable] = str(self._project)
        if planned.target.project:
            folder = self._project / planned.target.profile.project
            folder.mkdir()
            (folder / "hooks").symlink_to(f"{planned.target.folder}/hooks")

    def answers(self, only_advises: bool) -> bool:
        """All that can be tried on a route with no hook after the call."""
        (self._home / "rtk.probe.md").write_text(_RULE)
        typed, expected = ("cargo build", "rtk cargo") if only_advises else ("doctor-probe", "the hook answers")
        return expected in self._ask(self._payload(typed))

    def faults(self) -> list[str]:
        """What did not work of recording a change, taking it back, and condensing the output."""
        notes = self._project / "notes.txt"
        notes.write_text(_ORIGINAL)
        (self._project / "test_trial.py").write_text(f"import unittest\nclass Trial(unittest.TestCase):\n{_TESTS}")
        command = _new_command(self._ask(self._payload(_COMMAND))) or _COMMAND
        output = self._run(command)
        reply = self._ask(self._payload(command) | self._client.sample_end(output, str(self._home)))
        was_changed = notes.read_text() != _ORIGINAL
        capture([own_executable(), "undo"], timeout=_TIME_LIMIT, env=self._env, cwd=self._project)
        found = []
        if not was_changed or notes.read_text() != _ORIGINAL:
            found.append("a change could not be taken back")
        is_replaced = f'"{self._client.replacement_key}"' in reply and _NOISE not in reply
        if not is_replaced and (_NOISE in output or "50" not in output):
            found.append("output was not condensed")
        return found

    def _payload(self, command: str) -> dict[str, Any]:
        return self._client.sample_payload(command, str(self._project), _SESSION)

    def _ask(self, payload: dict[str, Any]) -> str:
        inherited = {name: os.environ[name] for name in ("BASH_ENV", "SHELLOPTS") if name in os.environ}
        return self._bash(self._line, json.dumps(payload).encode(), inherited)

    def _run(self, command: str) -> str:
        profile = self._client.profile
        env = {profile.marker: "1", profile.session_variable: _SESSION, "BASH_ENV": self._loader, "SHLVL": "2"}
        return self._bash(command, None, {name: value for name, value in env.items() if name and value})

    def _bash(self, script: str, feed: bytes | None, env: dict[str, str]) -> str:
        done = capture(["bash", "-c", script], feed, _TIME_LIMIT, env=self._env | env, cwd=self._project)
        return (done.output + done.errors).decode(errors="replace")


def _new_command(reply: str) -> str:
    """What the rewrite route runs, in the layout of either client that has it."""
    try:
        specific = json.loads(reply)["hookSpecificOutput"]
        return str((specific.get("updatedInput") or specific["tool_input"])["command"])
    except (ValueError, KeyError, TypeError):
        return ""


@contextmanager
def trial(planned: InstallPlan, line: str) -> Iterator[Trial]:
    with tempfile.TemporaryDirectory(prefix="rtk-doctor-") as scratch:
        yield Trial(planned, line, Path(scratch).resolve())
