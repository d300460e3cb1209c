"""Many agents on one HOME, with random kills."""

import contextlib
import json
import os
import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from tests.safety.helpers import contents
from tests.support import ok

AGENTS = 12
DESTRUCTIVE = ["rm -rf same.txt d", "rm -rv d", "mv same.txt d/f", "cp d/f same.txt", "git checkout .", "git clean -fd"]


def call(argv, folder, rng, pace, stdin=b""):
    """Two calls in five are killed at a random moment, together with what they have started."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(argv, cwd=folder, start_new_session=True, **pipes) as process:
        try:
            output = process.communicate(stdin, timeout=rng.uniform(0, pace) if rng.random() < 0.4 else 120)[0]
        except subprocess.TimeoutExpired:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            return b""
    assert b"Traceback" not in output, output
    return output


def work(folder, pace):
    number = int(folder.name)
    rng, command = random.Random(number), DESTRUCTIVE[number % len(DESTRUCTIVE)]
    payload = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}}
    reply = call(["rtk", "hook", "claude"], folder, rng, pace, json.dumps(payload | {"cwd": str(folder)}).encode())
    assert not reply or "rtk run" in json.loads(reply)["hookSpecificOutput"]["updatedInput"]["command"]
    call(["rtk", "run", "--", *command.split()], folder, rng, pace)
    call(["rtk", "ls", "-la"] if number % 2 else ["rtk", "undo"], folder, rng, pace)
    for lock in (folder / ".git").glob("**/*.lock"):  # a killed git leaves these, with or without rtk
        lock.unlink()
    return folder


def strays(home):
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.pid != os.getpid() and process.environ().get("HOME") == str(home):
                found.append(process.cmdline())
    return found


def test_many_agents_and_random_kills(project, home):
    ok(f"""for n in $(seq {AGENTS}); do mkdir -p $n/d; cd $n; git init -q; touch same.txt; git add .; git commit -qm first
        echo "edit $n" > same.txt; echo "new $n" > d/f; cd ..; done""")
    folders = sorted(project.iterdir())
    before = {folder: contents(folder / "d") | contents(folder / "same.txt") for folder in folders}
    started = time.monotonic()
    ok("rtk run -- true")
    pace = (time.monotonic() - started) * AGENTS / 2  # about as long as a call takes in the crowd
    with ThreadPoolExecutor(AGENTS) as pool:
        list(pool.map(work, folders, [pace] * AGENTS))
        finishing = "rtk undo; git fsck --no-dangling"
        done = pool.map(lambda cwd: subprocess.run(finishing, shell=True, cwd=cwd, capture_output=True), folders)
        assert [each.stderr for each in done if each.returncode or b"Traceback" in each.stderr] == []
    for folder in folders:
        assert contents(folder / "d") | contents(folder / "same.txt") == before[folder]
    ok("rtk undo --list --all; rtk gain; rtk undo --purge")
    assert not list((home / ".local/share/rtk/undo").glob("*/*.jsonl"))
    assert not os.listdir(home / ".local/share/Trash/files")
    assert strays(home) == []
