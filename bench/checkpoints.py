"""What checkpoints cost, through the installed hooks of a scratch HOME.

    python bench/checkpoints.py [wait] [growth] [find] [--copies N]... [--source FOLDER] [--keep FOLDER]

Run it with the Python that rtk is installed in, on a quiet machine. `wait` commits the first 22,000 files of a real
source tree, once and ten times over. Without `--source` that is the Rust compiler's, from Debian's package `rust-src`.
`--keep` holds these repositories for the next run.
"""

import argparse
import contextlib
import os
import random
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from stand_in import Agent

ROUNDS = 11
FILES = 22_000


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


def fetched_source():
    sh("[ -d source ] && exit; apt-get download rust-src && dpkg -x rust-src*.deb source")
    return next(Path("source/usr/src").iterdir()).resolve()


def enter_real_project(folder, source, copies):
    if not (folder / ".git").exists():
        source = source or fetched_source()
        files = sorted(path for path in source.rglob("*") if path.is_file() and ".git" not in path.parts)[:FILES]
        for copy in range(copies):
            for path in files:
                target = folder / f"copy{copy}" / path.relative_to(source)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, target)
        os.chdir(folder)
        sh("git init -q; seq 99 | tee one.txt > two.txt; git add -f .; git -c gc.auto=0 commit -qm first; git gc -q")
    os.chdir(folder)
    time.sleep(1.1)
    sh("git reset -q --hard; git status")


def ask(query, *values):
    """The newest database's answer, or None while it is being made."""
    files = sorted((Path.home() / ".local/share/rtk/undo/checkpoints-v1").glob("*.db"), key=os.path.getmtime)
    with contextlib.suppress(sqlite3.Error, IndexError), contextlib.closing(sqlite3.connect(files[-1])) as database:
        return database.execute(query, values).fetchone()[0]
    return None


def is_complete():
    """Whether every folder is listed, and no file waits to be stored."""
    query = """SELECT EXISTS (SELECT 1 FROM settings WHERE name = 'root' AND value = ?) AND EXISTS (SELECT 1 FROM files)
        AND NOT EXISTS (SELECT 1 FROM files WHERE gap > 0 AND gap >= 3)
        AND NOT EXISTS (SELECT 1 FROM listings WHERE names IS NULL)"""
    return ask(query, os.getcwdb())


def first_checkpoint(folder):
    Agent(dict(os.environ), folder, f"first-{folder.name}")
    while not is_complete():
        time.sleep(0.03)


def git_status():
    return timed(lambda: subprocess.run(["git", "status"], stdout=subprocess.DEVNULL))


def peak_megabytes():
    status = Path(f"/proc/{resident().pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def wait(folder):
    status = statistics.median(git_status() for _ in range(ROUNDS))
    print(f"{len(sh('git ls-files').splitlines()):,} files: git status {status:.0f} ms")
    first = timed(lambda: first_checkpoint(folder))
    print(f"  first checkpoint: {first:.0f} ms; the target is {15 * status:.0f}")
    until_idle()
    on, off = (TimedAgent(dict(os.environ, RTK_CHECKPOINTS=flag), folder, flag + folder.name) for flag in "10")
    calls = {
        "read-only": "cat one.txt",
        "writes one file": "echo $RANDOM >> one.txt",
        "a script that writes one file": "sh -c 'echo $RANDOM $$ >> $0' one.txt",
        "writes and stages one": "echo $RANDOM >> two.txt && git add two.txt",
    }
    for name, command in calls.items():
        times = []
        for _ in range(ROUNDS):
            times.append((on.wait_for(command), off.wait_for("cat one.txt"), git_status()))
        total, without, status = map(statistics.median, zip(*times, strict=True))
        target = (
            f"with checkpoints off {without:.0f}" if name == "read-only" else f"the target is {2 * status + 20:.0f}"
        )
        print(f"  {name}: both hooks {total:.0f} ms; {target}")
    paused = "SELECT count(*) FROM entries WHERE unsaved != '' OR details LIKE '%\"named\"%'"
    assert not ask(paused), "scans were too slow and paused; the machine is not quiet"
    before = Path("one.txt").read_text()
    on.wait_for("echo gone > one.txt")
    print(f"  undoing one file: {timed(lambda: sh('rtk undo')):.0f} ms; the target is 1000")
    assert Path("one.txt").read_text() == before, "the checkpoint did not do its job"  # failing open is fast too
    print(f"  the resident's peak: {peak_megabytes():.0f} MB; the target is 250")
    cold = TimedAgent(dict(os.environ, RTK_RESIDENT="0"), folder, f"cold-{folder.name}")
    print(f"  writes one file, without the resident: {cold.wait_for(calls['writes one file']):.0f} ms")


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
    parser.add_argument("--copies", type=int, action="append")
    parser.add_argument("--source", type=lambda text: Path(text).resolve())
    parser.add_argument("--keep", type=lambda text: Path(text).resolve())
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
            for copies in options.copies or (1, 10) if "wait" in options.sections else ():
                os.chdir(home)
                enter_real_project(folder := (options.keep or Path(home)) / f"copies-{copies}", options.source, copies)
                wait(folder)
            for section in (growth, find):
                if section.__name__ in options.sections:
                    section()
        finally:
            sh("rtk resident stop")
            os.chdir("/")


if __name__ == "__main__":
    main()
