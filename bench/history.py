"""What the history costs: reading a long one, and recording an edit.

    python bench/history.py [read] [edit] [--entries N] [--files N]    with the Python that rtk is installed in

It works in a scratch HOME, and needs a quiet machine.
"""

import argparse
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from checkpoints import TimedAgent, enter_project, sh, source, until_idle

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

ROUNDS = 5
EDITS = 100


def record_entries(count):
    """Through the real hooks, in this process. Of ten entries, one is a prompt, six are edits and three shell calls."""
    from tests.calls import ShellCall, prompt, write

    chance = random.Random(1)
    for number in range(count):
        session = f"conversation-{number // 200}"
        path = Path(source(0 if number % 10 == 1 else chance.randrange(200)))
        lines = path.read_text().splitlines(keepends=True)
        lines[chance.randrange(len(lines))] = f"changed = {number}\n"
        if number % 10 == 0:
            prompt(f"Do task {number}.", session=session)
        elif number % 10 <= 6:
            write(path, "".join(lines), session=session)
        elif number % 100 == 99:  # a saver's record too
            Path("scratch.txt").write_text(str(number))
            ShellCall("rm scratch.txt", session).run().end()
        else:
            call = ShellCall(f"sed -i s/old/new/ {path}", session)
            path.write_text("".join(lines))  # in place of the shell, which would take most of the time
            call.end()


def time_command(*args):
    """The medians of wall time and of CPU time, in ms."""
    walls, cpus = [], []
    for _ in range(ROUNDS):
        start, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        done = subprocess.run(["rtk", *args], capture_output=True, check=True)
        walls.append(time.perf_counter() - start)
        cpus.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used)
        assert done.stdout, f"rtk {' '.join(args)} printed nothing"
    return statistics.median(walls) * 1000, statistics.median(cpus) * 1000


def read(options):
    enter_project("long", 200)
    record_entries(options.entries)
    rows = json.loads(sh("rtk history --json"))
    assert len(rows) >= options.entries
    oldest = next(row["id"] for row in reversed(rows) if row["kind"] == "edit")
    prompt = next(row["id"] for row in rows[len(rows) // 2 :] if row["kind"] == "prompt")
    print(f"with {len(rows):,} entries, median of {ROUNDS}, whole process, piped")
    for name, args in {
        "rtk history": ["history"],
        "rtk history FILE": ["history", source(0)],
        "rtk history --json, all entries": ["history", "--json"],
        "rtk show ID": ["show", oldest],
        "rtk show PROMPT": ["show", prompt],
        "rtk show ID:PATH": ["show", f"{oldest}:{source(0)}"],
        "rtk show --from prompt": ["show", "--from", "prompt"],
        "rtk show --from OLDEST": ["show", "--from", oldest],
    }.items():
        print("  {:<34}{:>6.0f} ms, {:.0f} ms of CPU".format(name, *time_command(*args)))


def edit(options):
    folder = enter_project("large", options.files)
    agent = TimedAgent(dict(os.environ), folder)
    agent.wait_for("touch first")
    until_idle()
    waits = {"an edit": [], "a read-only shell call": [], "a prompt": []}
    for number in range(EDITS):
        waits["a read-only shell call"].append(agent.wait_for("ls p0"))
        agent.waited = 0.0
        agent.write(source(number), f"value = {number}\n" * 64)
        waits["an edit"].append(agent.waited)
        if number % 10 == 0:
            agent.waited = 0.0
            agent.prompt("Go on.")
            waits["a prompt"].append(agent.waited)
            time.sleep(0.5)  # the model's answer takes longer
    edits = [row for row in json.loads(sh("rtk history --json")) if row["kind"] == "edit"]
    assert len(edits) == EDITS, "some edits were not recorded"
    print(f"the wait in the hooks, before and after together, in a project of {options.files:,} files; median")
    for name, times in waits.items():
        print(f"  {name:<34}{statistics.median(times):>6.1f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", metavar="read|edit", default=["read", "edit"])
    parser.add_argument("--entries", type=int, default=10_000)
    parser.add_argument("--files", type=int, default=20_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        os.environ.clear()
        os.environ.update(HOME=home, PATH=path, LANG="C.UTF-8", SHELL="/bin/bash", GIT_CONFIG_NOSYSTEM="1")
        os.chdir(home)
        sh("git config --global user.name Dev; git config --global user.email dev@example.com; rtk init --claude")
        try:
            for section in options.sections:
                {"read": read, "edit": edit}[section](options)
        finally:
            os.chdir("/")
            sh("rtk resident stop")


if __name__ == "__main__":
    main()
