"""What checkpoints cost, through the installed hooks of a scratch HOME.

    python bench/checkpoints.py [wait] [growth] [find] [--files N]...    with the Python that rtk is installed in

It needs a quiet machine.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from stand_in import Agent

ROUNDS = 30


class TimedAgent(Agent):
    waited = 0.0

    def hooks(self, *args, **env):
        start = time.perf_counter()
        reply = super().hooks(*args, **env)
        self.waited += (time.perf_counter() - start) * 1000
        return reply

    def wait_for(self, command):
        """Milliseconds in the hooks before and after it."""
        self.waited = 0.0
        done = self.call(command)
        assert done.status == 0, done.output
        return self.waited


def sh(script):
    return subprocess.run(["bash", "-ec", script], check=True, capture_output=True, text=True).stdout


def timed(action):
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def enter_project(name, count):
    """Source files of about 2 KB, 20 to a folder, committed."""
    os.makedirs(folder := Path.home() / name)
    os.chdir(folder)
    rng = random.Random(1)
    for number in range(count):
        path = Path(source(number))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"value_{line} = compute({rng.getrandbits(40)})\n" for line in range(64)))
    sh("echo 'build/' > .gitignore; mkdir build; git init -q; git add .; git -c gc.auto=0 commit -qm first")
    time.sleep(1.1)
    sh("git status")
    return folder


def source(number):
    return f"p{number // 400}/d{number // 20}/f{number}.py"


def resident():
    return psutil.Process(int((Path.home() / ".local/share/rtk/resident/address-v1").read_text().split()[3]))


def until_idle():
    """The resident finishes a large first checkpoint in the background."""
    process = resident()
    while process.cpu_percent(1) > 3:
        pass


def store_bytes():
    return int(sh("du -sk ~/.local/share/rtk/undo").split()[0]) * 1024


def wait(count):
    folder = enter_project(f"wait-{count}", count)
    on, off = (TimedAgent(dict(os.environ, RTK_CHECKPOINTS=flag), folder, flag) for flag in "10")
    cold = TimedAgent(dict(os.environ, RTK_RESIDENT="0"), folder, "cold")
    first = on.wait_for("touch first")
    until_idle()
    calls = {
        "read-only": f"cat {source(0)}",
        "writes one file": f"echo $RANDOM >> {source(1)}",
        "writes and stages one": f"echo $RANDOM >> {source(2)} && git add {source(2)}",
    }
    status = statistics.median(
        timed(lambda: subprocess.run(["git", "status"], stdout=subprocess.DEVNULL)) for _ in range(ROUNDS)
    )
    print(f"{count:,} files: git status {status:.1f} ms, so the target is {1.5 * status + 10:.1f} ms")
    print(f"  first call: {first:.0f} ms")
    for name, command in calls.items():
        times = []
        for _ in range(ROUNDS):
            without = off.wait_for(command)
            on.wait_for("touch first")  # so that the next call finds only its own change
            times.append((on.wait_for(command), without))
        total, without = map(statistics.median, zip(*times, strict=True))
        print(f"  {name}: both hooks {total:.1f} ms; with checkpoints off {without:.1f} ms")
    command = calls["writes one file"]
    print(f"  without the resident: {statistics.median(cold.wait_for(command) for _ in range(5)):.0f} ms")
    before = Path(source(1)).read_text()
    on.wait_for(f"echo gone > {source(1)}")
    sh("rtk undo")
    assert Path(source(1)).read_text() == before, "the checkpoint did not do its job"  # failing open is fast too


def growth(calls=1000):
    agent = TimedAgent(dict(os.environ), enter_project("growth", 5000), "growth")
    agent.wait_for("touch first")
    until_idle()
    start, changed = store_bytes(), 0
    for number in range(calls):
        agent.wait_for(f"echo 'edit = {number}' >> {source(number)}")
        changed += os.path.getsize(source(number))
    grown = store_bytes() - start
    print(f"{calls:,} calls changed files of {changed / 1e6:.2f} MB in all; the store grew by {grown / 1e6:.2f} MB")


def find(count=5000):
    agent = TimedAgent(dict(os.environ), enter_project("find", 20), "find")
    fill, command = f"mkdir -p objects; cd objects; touch {{1..{count}}}.o", "find . -name '*.o' -delete"
    agent.wait_for("touch first")
    bare, guarded = [], []
    for _ in range(3):
        sh(fill)
        bare.append(timed(lambda: sh(command)))
        sh(fill)
        guarded.append(timed(lambda: agent.wait_for(command)))
    assert not os.listdir("objects")
    sh("rtk undo")
    assert len(os.listdir("objects")) == count
    plain, ours = statistics.median(bare), statistics.median(guarded)
    print(
        f"find -delete of {count:,} files: bare {plain:.0f} ms, so the target is {5 * plain + 1000:.0f}; took {ours:.0f}"
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("sections", nargs="*", default=["wait", "growth", "find"])
    parser.add_argument("--files", type=int, action="append")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        for name in [name for name in os.environ if name.startswith(("XDG_", "GIT_", "CLAUDE", "RTK_"))]:
            del os.environ[name]
        os.environ.update(HOME=home, PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
        os.chdir(home)
        sh("git config --global user.name Dev; git config --global user.email dev@example.com; rtk init --claude")
        try:
            for _ in range(3):  # the first hook starts the resident
                Agent(dict(os.environ), Path(home)).call("sleep 1")
            for count in options.files or (5000, 50_000) if "wait" in options.sections else ():
                wait(count)
            for section in (growth, find):
                if section.__name__ in options.sections:
                    section()
        finally:
            sh("rtk resident stop")
            os.chdir("/")


if __name__ == "__main__":
    main()
