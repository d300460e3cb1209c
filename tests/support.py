"""Helpers that tests share."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil

from rtk.hooks.before import decide
from rtk.hooks.call import Caller
from rtk.hooks.clients.base import client_named
from rtk.hooks.plan import Plan

ROOT = Path(__file__).resolve().parent.parent
TOOLS_HOME = Path(os.environ.get("RTK_TRIALS_HOME", Path.home() / ".cache/rtk-trials"))


def sh(script, stdin=None, merge=True, timeout=120, **env):
    """Run bash. As in Claude Code, stdout and stderr are one stream unless `merge` is off."""
    return subprocess.run(
        ["bash", "-c", script],
        input=stdin or "",
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT if merge else subprocess.PIPE,
        encoding="utf-8",
        errors="surrogateescape",
        env=os.environ | env,
        timeout=timeout,
    )


def ok(script, **options):
    """The output of a script that must succeed."""
    done = sh(f"set -e\n{script}", **options)
    assert done.returncode == 0, done.stdout
    return done.stdout


def hook(command, client="claude", **payload):
    """The reply of `rtk hook`, or {} for silence."""
    done = sh(f"rtk hook {client}", json.dumps({"tool_input": {"command": command}, **payload}), RTK_DEBUG="1")
    assert done.returncode == 0, done.stdout
    return json.loads(done.stdout or "{}")


def rewritten(command, mode="default"):
    """What Claude Code would run, decided in this process."""
    client = client_named("claude")
    caller = Caller(dict(os.environ), os.getcwd(), 0)
    call = client.call_of({"tool_input": {}, "permission_mode": mode}, command, caller)
    return decide(Plan(call, client)).new_command or command


def program(folder, name, body):
    """A shell script that stands in for a tool."""
    path = Path(folder) / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/bash\n{body}\n")
    path.chmod(0o755)
    return path


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return result


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def make_repository():
    ok("""
        git init -q -b main; mkdir src; printf 'test other:\\n\\t@echo made\\n' > Makefile
        for name in a.txt b.txt c.txt d.txt .env src/x.py ../outside.txt; do echo hi > $name; done
        ln -s ../outside.txt link; git add -A; git commit -qm first; echo more >> a.txt
    """)


def failing_suite(passes):
    """A unittest module in the working directory, with one failure: `41 != 42`."""
    tests = "".join(f"    def test_passes_{number}(self): pass\n" for number in range(passes))
    text = f"import unittest\n\nclass Suite(unittest.TestCase):\n{tests}    def test_breaks(self): self.assertEqual(41, 42)\n"
    Path("test_suite.py").write_text(text)


@contextlib.contextmanager
def resident(monkeypatch):
    """Hooks start a resident, as they do for users. It is stopped afterwards."""
    with monkeypatch.context() as patch:
        patch.delenv("RTK_RESIDENT")
        try:
            yield
        finally:
            ok("rtk resident stop")


def agent(command, **env):
    """A call by the stand-in for Claude Code, through the installed hooks. `stdout` is what the model sees."""
    argv = [sys.executable, "-I", ROOT / "bench/trials/agent.py", command]
    return subprocess.run(argv, capture_output=True, text=True, env=os.environ | env, timeout=120)
