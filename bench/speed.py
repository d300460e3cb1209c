"""Whole-process times of rtk, interleaved with upstream rtk and with the bare commands, in a scratch HOME.

    python bench/speed.py [SECTION...]      with the Python that rtk is installed in

It needs bench/trials/install-tools, and a quiet machine.
"""

import gc
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from stand_in import Agent

ROOT = Path(__file__).resolve().parent.parent
TOOLS = Path(os.environ.get("RTK_TRIALS_HOME", Path.home() / ".cache/rtk-trials"))
PEER = str(TOOLS / "peer/bin/rtk")
RTK = str(Path(sys.executable).with_name("rtk"))
MIX = [
    "git status", "git diff HEAD~1 --stat", "git log --oneline -20", "git add -A && git commit -m 'Fix && test' && git push",
    "cargo build", "cd app && cargo test 2>&1", "python -m pytest -q tests/", "npm test", "ls -la", "cat README.md",
    "grep -rn TODO . | head -20", "rm -f notes.txt", "git reset --hard", "./a.out input", "echo done", "mkdir -p a/b",
    "for f in *.py; do ruff check $f; done", "cat > notes.txt <<'E'\nsome text\nE", "find . -name '*.py'", "make check",
]  # fmt: skip
UNTOUCHED = (b"| head", b"./a.out", b"echo done", b"mkdir", b"<<")


def timed(argv, feed=b"", env=None, says=""):
    """Milliseconds from spawn to exit. The input waits in a pipe, and the output goes to a file, as with a client."""
    reader, writer = os.pipe()
    os.write(writer, feed)
    os.close(writer)
    actions = [
        (os.POSIX_SPAWN_DUP2, reader, 0),
        (os.POSIX_SPAWN_OPEN, 1, "../output", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600),
        (os.POSIX_SPAWN_DUP2, 1, 2),
    ]
    path, env = shutil.which(argv[0]), dict(os.environ, **(env or {}))
    start = time.perf_counter()
    os.waitpid(os.posix_spawn(path, argv, env, file_actions=actions), 0)
    took = time.perf_counter() - start
    os.close(reader)
    assert not says or says in Path("../output").read_text(), f"{argv} did not do its job"  # failing open is fast too
    return took * 1000


def interleaved(rounds, before=lambda: None, **runs):
    times = {name: [] for name in runs}
    for number in range(rounds):
        for name, run in runs.items():
            before()
            times[name].append(run(number))
    return times


def medians(rounds, **runs):
    return {name: statistics.median(each) for name, each in interleaved(rounds, **runs).items()}


def sh(script):
    subprocess.run(["bash", "-ec", script], check=True, stdout=subprocess.DEVNULL)


def payload(command):
    fields = {"session_id": "bench", "cwd": os.getcwd(), "permission_mode": "default", "hook_event_name": "PreToolUse"}
    return json.dumps(
        fields | {"tool_name": "Bash", "tool_input": {"command": command, "description": "Do it"}}
    ).encode()


def in_process(command):
    from rtk.hooks.answer import answer
    from rtk.hooks.call import Caller

    data, caller = payload(command), Caller(dict(os.environ), os.getcwd(), 0)
    start = time.perf_counter()
    reply = answer("claude", "rewrite", data, caller)
    assert reply
    return (time.perf_counter() - start) * 1000, reply


def many_files(folder, count, per_folder=100):
    for number in range(count):
        if not number % per_folder:
            os.makedirs(parent := f"{folder}/d{number // per_folder // 20}/d{number // per_folder}")
        with open(f"{parent}/f{number}", "w") as file:
            file.write(str(number))


def whole_call():
    """On the default route and with upstream, by the stand-in client, which is loaded into this process."""
    sh(
        "git init -q; touch README.md; git add .; git commit -qm one; echo x > README.md; yes 'a line of a log' | head -c 10000000 > ../log"
    )
    agents = {}
    for name, program, flags in (("bare", "", ""), ("ours", RTK, "--claude"), ("peer", PEER, "-g --auto-patch")):
        os.makedirs(f"../{name}/.claude")
        env = dict(
            os.environ,
            HOME=os.path.abspath(f"../{name}"),
            PATH=f"{os.path.dirname(program or RTK)}:{os.environ['PATH']}",
        )
        subprocess.run(
            f"{program} init {flags}" if program else ":",
            shell=True,
            env=env,
            input=b"",
            capture_output=True,
            check=True,
        )
        agents[name] = Agent(env, Path.cwd())

    def call(name, command):
        start = time.perf_counter()
        result = agents[name].call(command)
        assert "git status" not in command or ("On branch" in result.output) == (name == "bare"), result
        return (time.perf_counter() - start) * 1000

    call("ours", "true")
    time.sleep(1)  # for the resident
    for label, command in (
        ("git status", "git status"),
        ("a failing call", "git status && false"),
        ("a call that writes", "echo $RANDOM > README.md"),
    ):
        took = medians(200, **{name: lambda n, name=name, command=command: call(name, command) for name in agents})
        ours, peer = took["ours"] - took["bare"], took["peer"] - took["bare"]
        yield f"whole call, {label}", f"{ours:.1f} ms added; upstream {peer:.1f} ms; {ours / peer:.2f} times"
    took = medians(
        5, **{name: lambda n, name=name: call(name, "sh -c 'cat ../log; exit 1'") for name in ("bare", "ours")}
    )
    yield "whole call, 10 MB of output", f"{took['ours'] - took['bare']:.0f} ms added"
    subprocess.run([RTK, "resident", "stop"], env=agents["ours"].env, capture_output=True)
    agents["ours"].env["RTK_RESIDENT"] = "0"
    took = medians(30, **{name: lambda n, name=name: call(name, "git status") for name in ("bare", "ours")})
    yield "whole call, git status, no resident", f"{took['ours'] - took['bare']:.0f} ms added"


def decision():
    """What the resident does between a request and its reply, on the default route."""
    from rtk.hooks.answer import answer
    from rtk.hooks.call import Caller

    sh("git init -q; mkdir app; touch README.md app/Cargo.toml; git add .; git commit -qm one; echo x > README.md")
    env = dict(os.environ, CLAUDE_ENV_FILE=os.path.abspath("../env"))
    common = {"session_id": "bench", "cwd": os.getcwd(), "permission_mode": "default"}

    def ask(event, **fields):
        data = json.dumps(common | {"hook_event_name": event} | fields).encode()
        caller = Caller(env | {"RTK_DEBUG": "1"}, os.getcwd(), 0)
        caller.resident = True
        start = time.perf_counter()
        answer("claude", "default", data, caller)
        took = time.perf_counter() - start
        for task in caller.deferred:
            task()
        return took * 1000

    ask("SessionStart")
    gc.disable()  # as in the resident, which collects between calls
    times = {"before": [], "after": []}
    for number, command in enumerate(random.Random(1).choices(MIX, k=2100)):
        call = {"tool_name": "Bash", "tool_use_id": str(number), "tool_input": {"command": command}}
        times["before"].append(ask("PreToolUse", **call))
        time.sleep(0.002)
        times["after"].append(ask("PostToolUse", **call, tool_response={"stdout": "a line of output\n"}))
    gc.enable()
    for name, each in times.items():
        yield f"decision {name} a call", spread(each[100:])


def spread(times):
    return f"median {statistics.median(times):.2f} ms, p99 {statistics.quantiles(times, n=100)[98]:.2f} ms"


def hook():
    sh(f"""git init -q; mkdir app; touch README.md app/Cargo.toml; git add .; git commit -qm one; echo x > README.md
        echo 'int main() {{}}' | gcc -g -xc -; {RTK} init --claude --rewrite""")
    settings = Path.home() / ".claude/settings.json"
    rules = {"allow": ["Bash(npm test:*)", "Bash(cargo *)"], "deny": ["Read(./.env)", "Bash(sudo:*)"]}
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"permissions": rules}))
    shim = [str(Path.home() / ".claude/hooks/rtk-rewrite.sh")]
    payloads = [payload(command) for command in random.Random(1).choices(MIX, k=2000)]
    for data in payloads[:40]:
        timed(shim, data)
        time.sleep(0.02)
    times = interleaved(
        2000,
        bash=lambda n: timed(["bash", "-c", ":"]),
        ours=lambda n: timed(shim, payloads[n], says="" if any(each in payloads[n] for each in UNTOUCHED) else "rtk "),
        peer=lambda n: timed([PEER, "hook", "claude"], payloads[n]),
    )
    for name, label in (("bash", "bash -c :"), ("ours", "hook"), ("peer", "upstream's hook")):
        yield label, spread(times[name])
    sh(f"{RTK} init --claude")
    timed(
        [*shim, "default"],
        json.dumps({"session_id": "bench", "hook_event_name": "SessionStart"}).encode(),
        {"CLAUDE_ENV_FILE": os.path.abspath("../env")},
    )
    yield "hook before a call, default route", spread([timed([*shim, "default"], data) for data in payloads])
    status = payload("git status")
    both = medians(
        200,
        ours=lambda n: timed(shim, status) + timed([RTK, "git", "status"], says="unstaged: M"),
        peer=lambda n: timed([PEER, "hook", "claude"], status) + timed([PEER, "git", "status"]),
        alone=lambda n: timed(shim, payloads[n], {"RTK_RESIDENT": "0"}),
        peer_hook=lambda n: timed([PEER, "hook", "claude"], payloads[n]),
    )
    yield (
        "hook and git status",
        f"{both['ours']:.1f} ms; upstream {both['peer']:.1f} ms; {both['ours'] / both['peer']:.2f} times",
    )
    yield "hook, no resident", f"{both['alone']:.1f} ms; {both['alone'] / both['peer_hook']:.2f} times upstream's"
    huge = {
        "1 MB": "echo " + "x" * 10**6,
        "10,000 links": " && ".join(["ls"] * 10**4),
        "10,000 deep": "( " * 10**4 + "ls" + " )" * 10**4,
    }
    for name, command in huge.items():
        start = time.perf_counter()
        subprocess.run(shim, input=payload(command), stdout=subprocess.DEVNULL, check=True)
        yield f"hook, {name}", f"{(time.perf_counter() - start) * 1000:.0f} ms"
    sh(f"{RTK} resident stop")


def throughput():
    count, chance = 700_000, random.Random(1)
    words = re.findall(r"[A-Za-z]+[,.]?", (ROOT / "LICENSE").read_text())
    logs = {
        "pytest": f"=== test session starts ===\ncollected {count} items\n\n"
        + "".join(f"tests/test_module_{n // 50}.py::test_case_number_{n} PASSED      [{n * 100 // count:3}%]\n" for n in range(count))
        + f"\n====== {count} passed in 9.00s ======\n",
        "cargo": f"\nrunning {count} tests\n"
        + "".join(f"test ledger::account_{n // 50}::tests::keeps_the_balance_{n} ... ok\n" for n in range(count))
        + f"\ntest result: ok. {count} passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 9.00s\n",
        "go": "".join(f"=== RUN   TestCase{n}\n--- PASS: TestCase{n} (0.00s)\n" for n in range(count))
        + "PASS\nok  \texample.com/shop\t9.000s\n",
        "git": subprocess.run(["git", "-C", ROOT, "log", "-p", "67d9902"], capture_output=True, text=True, errors="replace").stdout * 10,
        "job": "".join(f"{' '.join(chance.choices(words, k=chance.randint(3, 14)))}\n" for _ in range(count)),
    }  # fmt: skip
    commands = {
        "pytest": "pytest -v",
        "cargo": "cargo test",
        "go": "go test -v",
        "git": "git log -p",
        "job": "test job",
    }
    for tool, log in logs.items():
        Path("log").write_text(log)
        Path(tool).write_text("#!/bin/sh\nexec cat log\n")
        Path(tool).chmod(0o755)
        typed, env = commands[tool].split(), {"PATH": f"{os.getcwd()}:{os.environ['PATH']}"}
        took = medians(3, ours=lambda n: timed([RTK, *typed], env=env), peer=lambda n: timed([PEER, *typed], env=env))  # noqa: B023
        yield (
            f"{commands[tool]}, {len(log) / 1e6:.0f} MB",
            f"{len(log) / 1000 / took['ours']:.0f} MB/s; upstream {len(log) / 1000 / took['peer']:.0f} MB/s",
        )
    for name, source in (
        ("1 GB of lines", "yes 'a line of an ordinary log' | head -c 1000000000"),
        ("a 100 MB line", "head -c 100000000 /dev/zero"),
    ):
        child = subprocess.Popen([RTK, "test", "sh", "-c", source], stdout=subprocess.DEVNULL)
        yield f"memory, {name}", f"{peak_memory(child):.0f} MB"


def peak_memory(child):
    """MB. Read from /proc, since rusage would count what this process held when it forked."""
    peak = 0
    while child.poll() is None:
        status = Path(f"/proc/{child.pid}/status").read_text()
        peak = int(status.partition("VmHWM:")[2].split()[0]) if "VmHWM" in status else peak
        time.sleep(0.02)
    return peak / 1000


def safety():
    took = medians(
        100,
        before=lambda: Path(f"file{time.time_ns()}").touch(),
        python=lambda n: timed([sys.executable, "-c", ""]),
        ours=lambda n: timed([RTK, "run", "-c", f"rm {max(os.listdir())}"], says="rtk undo"),
    )
    yield "guarded rm of one file", f"{took['ours']:.1f} ms; {took['ours'] / took['python']:.1f} times an empty Python"
    took = medians(
        3,
        before=lambda: many_files("tree", 50_000),
        bare=lambda n: timed(["rm", "-rf", "tree"]),
        ours=lambda n: timed([RTK, "run", "-c", "rm -rf tree"], says="rtk undo"),
    )
    yield "rm -rf of 50,000 files", f"{took['ours']:.0f} ms; bare {took['bare']:.0f} ms"
    many_files("tree", 50_000)
    sh("git init -q; git add .; git -c gc.auto=0 commit -qm all; sleep 1; git status")
    took = medians(
        5,
        before=lambda: Path("tree/d0/d0/f0").write_text("changed"),
        status=lambda n: timed(["git", "status"]),
        bare=lambda n: timed(["git", "reset", "--hard"]),
        ours=lambda n: timed([RTK, "run", "--", "git", "reset", "--hard"], says="rtk undo"),
    )
    yield (
        "snapshot among 50,000 files",
        f"{took['ours'] - took['bare']:.0f} ms added to git reset --hard; git status takes {took['status']:.0f} ms",
    )


def gdb():
    sh(
        f"gcc -g {ROOT}/tests/bin/fixtures/crashes.c -o app -pthread; cargo new -q --lib --vcs none small; cd small; cargo test -q"
    )
    manifest = ["--manifest-path", "small/Cargo.toml", "--lib"]
    took = medians(
        15,
        bare=lambda n: timed(["./app", "loop"]),
        ours=lambda n: timed([RTK, "gdb", "--", "./app", "loop"]),
        overflow=lambda n: timed([RTK, "gdb", "--", "./app", "overflow"], says="stack overflow"),
        cargo=lambda n: timed([RTK, "cargo", "test", *manifest]),
        traced=lambda n: timed([RTK, "gdb", "--", "cargo", "test", *manifest]),
    )
    yield "gdb, small program", f"{took['ours'] - took['bare']:.0f} ms added"
    yield "gdb, stack overflow", f"{took['overflow']:.0f} ms"
    yield "cargo test under gdb", f"{took['traced']:.0f} ms; without {took['cargo']:.0f} ms"


def prevention():
    from rtk.hooks.turns.folders import index
    from rtk.hooks.turns.skills import database

    sh("git init -q; mkdir -p services/api; touch services/api/Cargo.toml")
    many_files(".", 200_000, 500)
    for command in ("cargo build", "go build"):
        in_process(command)
        times = []
        for _ in range(20):
            index._listings.clear()
            times.append(in_process(command)[0])
        found = "found" if "services/api" in in_process(command)[1] else "none there"
        yield f"scan among 200,000 files, {found}", f"{statistics.median(times):.1f} ms with no index"
    before = statistics.median(in_process("git status")[0] for _ in range(500))
    with database.connect() as connection:
        connection.executemany(
            "INSERT INTO skills (name, project, cwd, trigger, exact, replacement, folder, automatic, seen) VALUES (?, ?, ?, ?, 0, 'x', '', 1, 3)",
            [(f"s{n}", os.getcwd(), os.getcwd(), f"{('git', 'make', 'npm')[n % 3]} task{n}") for n in range(1000)],
        )
    connection.close()
    time.sleep(0.1)
    yield (
        "1,000 learned skills",
        f"{statistics.median(in_process('git status')[0] for _ in range(500)) - before:.2f} ms added to a call",
    )


def learning():
    folder = Path.home() / ".claude/projects/p"
    folder.mkdir(parents=True)
    chance, size = random.Random(1), 0
    while size < 10**9:
        with open(folder / f"{size}.jsonl", "w") as file:
            for number in range(4000):
                key, failed = f"{size}-{number}", chance.random() < 0.1
                use = {"type": "tool_use", "id": key, "name": "Bash", "input": {"command": chance.choice(MIX)}}
                text = "Exit code 1\n" * failed + "a line of output\n" * chance.randrange(200)
                result = {"type": "tool_result", "tool_use_id": key, "content": text, "is_error": failed}
                for kind, part in (
                    ("assistant", {"type": "text", "text": "Thinking. " * 60}),
                    ("assistant", use),
                    ("user", result),
                ):
                    size += file.write(
                        json.dumps(
                            {
                                "type": kind,
                                "cwd": os.getcwd(),
                                "message": {"content": [part]},
                                "toolUseResult": text * (kind == "user"),
                            }
                        )
                        + "\n"
                    )
    start = time.perf_counter()
    peak = peak_memory(subprocess.Popen([RTK, "learn"], stdout=subprocess.DEVNULL))
    yield "1 GB of constructed transcripts", f"{time.perf_counter() - start:.0f} s, {peak:.0f} MB"


def main():
    sections = {
        section.__name__: section
        for section in (whole_call, decision, hook, throughput, safety, gdb, prevention, learning)
    }
    kept = {
        name: os.environ.get(name, str(Path.home() / folder))
        for name, folder in (("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup"))
    }
    path = f"{Path(RTK).parent}:{os.environ['PATH']}"
    print(f"Python {sys.version.split()[0]}, {os.cpu_count()} cores")
    for name in sys.argv[1:] or sections:
        with tempfile.TemporaryDirectory(prefix="rtk-bench") as home:
            os.environ.clear()
            os.environ.update(kept, HOME=home, PATH=path, LANG="C.UTF-8", RTK_TELEMETRY_DISABLED="1")
            os.environ.update(
                {f"GIT_{role}_{field}": "dev" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")}
            )
            os.environ["CLAUDE_PROJECT_DIR"] = f"{home}/project"
            os.mkdir(f"{home}/project")
            os.chdir(f"{home}/project")
            for label, figure in sections[name]():
                print(f"{label:<40}{figure}", flush=True)
            os.chdir("/")


if __name__ == "__main__":
    main()
