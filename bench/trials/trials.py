"""Run each case twice with the real tools, bare and as an agent with rtk would, and compare.

See README.md for the case format. Start it with ./run, which installs what it needs.
"""

from __future__ import annotations

import argparse
import contextlib
import hashlib
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import yaml
from agent import Agent, Call
from rs_bpe.bpe import openai

TIME_LIMIT = 120
CACHES = {".git", "target", "node_modules", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
GIT_STATE = "git status --porcelain -uall --branch; git for-each-ref refs/heads refs/tags; git ls-files -s"
TOKENIZER = openai.o200k_base()


@dataclass
class Case:
    name: str
    command: str
    fixture: str = ""
    setup: str = ""
    serve: str = ""
    needs: list[str] = field(default_factory=list)
    keeps: list[str] = field(default_factory=list)
    never: list[str] = field(default_factory=list)
    exact: bool = False
    undo: bool = False
    refused: bool = False
    prevented: bool = False
    untouched: bool = False
    silent: bool = False
    shell: str = "bash"
    says: list[str] = field(default_factory=list)
    shows: list[str] = field(default_factory=list)
    hide: list[str] = field(default_factory=list)
    probe: str = ""
    ignore: list[str] = field(default_factory=list)
    why: str = ""


@dataclass
class Run:
    output: str
    code: int
    seen: str = ""  # what reaches the model
    state: dict[str, str] = field(default_factory=dict)


@dataclass
class Result:
    case: Case
    rewritten: str
    bare: Run
    hooked: Run
    faults: list[str]


class BrokenCase(Exception):
    """The case itself is wrong: its set-up fails, or the bare run contradicts it."""


def tokens(text: str) -> int:
    return int(TOKENIZER.count(text))


class Bench:
    """A scratch home and project folder, laid afresh for every run."""

    def __init__(self, root: Path, rtk: Path, init: str) -> None:
        self.init = init
        self.root, self.home, self.work = root, root / "home", root / "home" / "project"
        (root / "bin").mkdir()
        (root / "bin" / "rtk").symlink_to(rtk)
        passed_on = ("CARGO_HOME", "RUSTUP_HOME", "GOCACHE", "GOPATH", "RTK_TRIALS_HOME", "RTK_RESIDENT")
        self.env = {name: os.environ[name] for name in passed_on if name in os.environ} | {
            "PATH": f"{root / 'bin'}:{os.environ['PATH']}",
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "CLAUDECODE": "1",  # Claude Code sets it, and some tools print less when they see it
            "RTK_TELEMETRY_DISABLED": "1",
            "CARGO_NET_OFFLINE": "true",
            "GOPROXY": "off",
            "GOTOOLCHAIN": "local",
            "PIP_NO_INDEX": "1",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "UV_OFFLINE": "1",
            "npm_config_offline": "true",
            "npm_config_update_notifier": "false",
            "AWS_EC2_METADATA_DISABLED": "true",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        for role in ("AUTHOR", "COMMITTER"):
            self.env |= {
                f"GIT_{role}_NAME": "Dev",
                f"GIT_{role}_EMAIL": "dev@example.com",
                f"GIT_{role}_DATE": "2026-01-05T10:00:00Z",
            }

    def shell(self, script: str) -> Run:
        self.work.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile() as out:
            child = subprocess.Popen(
                ["bash", "-c", script], cwd=self.work, env=self.env, start_new_session=True,
                stdin=subprocess.DEVNULL, stdout=out, stderr=out,
            )  # fmt: skip
            try:
                child.wait(TIME_LIMIT)
            except subprocess.TimeoutExpired:
                os.killpg(child.pid, signal.SIGKILL)
                child.wait()
            out.seek(0)
            code = child.returncode if child.returncode >= 0 else 128 - child.returncode
            return Run(out.read().decode(errors="backslashreplace"), code)

    def prepare(self, script: str) -> None:
        done = self.shell(f"set -e\n{script}")
        if done.code:
            raise BrokenCase(f"set-up failed: {done.output[-400:]}")

    def lay(self, case: Case) -> None:
        """Fixtures are built once, at the path they are used at, so that build caches hold."""
        kept = self.root / hashlib.sha256(case.fixture.encode()).hexdigest()[:16]
        shutil.rmtree(self.home, ignore_errors=True)
        if kept.exists():
            subprocess.run(["cp", "-a", kept, self.home], check=True)
        else:
            self.prepare(case.fixture)
            subprocess.run(["cp", "-a", self.home, kept], check=True)
        self.prepare(case.setup)

    @contextlib.contextmanager
    def serving(self, case: Case) -> Iterator[None]:
        if not case.serve:
            yield
            return
        server = subprocess.Popen(
            ["bash", "-c", case.serve], cwd=self.work, env=self.env, start_new_session=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
        )  # fmt: skip
        try:
            if not (server.stdout and server.stdout.readline()):
                raise BrokenCase("the server ended before it printed a line")
            yield
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGTERM)
            server.wait()

    @contextlib.contextmanager
    def hiding(self, programs: list[str]) -> Iterator[None]:
        """Each folder on PATH that has one of the programs gives way to a folder of links to the others."""
        usual = self.env["PATH"]
        self.env["PATH"] = ":".join(str(self.without(programs, Path(folder))) for folder in usual.split(":"))
        try:
            yield
        finally:
            self.env["PATH"] = usual

    def without(self, programs: list[str], folder: Path) -> Path:
        if not any((folder / name).exists() for name in programs):
            return folder
        links = self.root / hashlib.sha256(f"{folder} {programs}".encode()).hexdigest()[:16]
        if not links.exists():
            links.mkdir()
            for name in set(os.listdir(folder)) - set(programs):
                (links / name).symlink_to(folder / name)
        return links

    def state(self, case: Case) -> dict[str, str]:
        skipped = CACHES | set(case.ignore)
        state = {"(probe)": self.shell(case.probe).output} if case.probe else {}
        if (self.work / ".git").exists():
            state["(git)"] = self.shell(GIT_STATE).output
        for folder, folders, files in os.walk(self.work):
            folders[:] = [name for name in folders if name not in skipped]
            for name in folders + [name for name in files if name not in skipped]:
                path = Path(folder, name)
                body = hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""
                content = os.readlink(path) if path.is_symlink() else body
                state[str(path.relative_to(self.work))] = f"{path.lstat().st_mode:o} {content}"
        return state

    def install(self) -> None:
        """`rtk init` runs once, and later cases get a copy of what it wrote, and of the cache of parsed rules."""
        kept = self.root / "installed"
        if not kept.exists():
            self.prepare(f"mkdir -p {kept}/.claude && HOME={kept} rtk init {self.init}")
            self.shell(f"for line in 'rm a' make; do HOME={kept} rtk hook check \"$line\"; done")
        shutil.copytree(kept, self.home, dirs_exist_ok=True)

    def call(self, command: str) -> tuple[Call, Run]:
        call = Agent(self.env, self.work).call(command)
        return call, Run(call.output, call.status, call.seen)

    def ask(self, command: str) -> Call:
        """Only the hook before the call: nothing is run."""
        tool = {"tool_name": "Bash", "tool_use_id": "toolu_asked", "tool_input": {"command": command}}
        reply = Agent(self.env, self.work).hooks("PreToolUse", tool)
        ran = reply.get("updatedInput", {}).get("command", command)
        return Call(
            ran, "", 0, denied=reply.get("permissionDecision") == "deny", context=reply.get("additionalContext", "")
        )


def differences(one: dict[str, str], other: dict[str, str]) -> str:
    return ", ".join(sorted(key for key in one | other if one.get(key) != other.get(key))[:5])


def missing(patterns: list[str], output: str) -> list[str]:
    return [pattern for pattern in patterns if not re.search(pattern, output, re.MULTILINE)]


def compare(case: Case, bare: Run, hooked: Run) -> Iterator[str]:
    if hooked.code != bare.code:
        yield f"exit status {hooked.code}, bare {bare.code}"
    if changed := differences(bare.state, hooked.state):
        yield f"effect differs: {changed}"
    if case.exact and hooked.output != bare.output:
        yield "output is not byte for byte the same"
    if lost := missing(case.keeps, hooked.seen):
        yield f"lost {len(lost)} of {len(case.keeps)} facts, first: {lost[0]}"
    for pattern in case.never:
        if re.search(pattern, hooked.seen, re.MULTILINE):
            yield f"says what the tool did not: {pattern}"


def unsaid(case: Case, call: Call) -> list[str]:
    if case.silent and call.context:
        return [f"the model is told: {call.context.strip()}"]
    absent = missing(case.says, call.context) + missing(case.shows, call.output)
    return [f"the model is not told: {pattern}" for pattern in absent]


def judge_prevented(bench: Bench, case: Case) -> Result:
    bench.lay(case)
    with bench.hiding(case.hide):
        _, bare = bench.call(case.command)
    if bare.code == 0:
        raise BrokenCase("the bare command does not fail")
    bench.lay(case)
    bench.install()
    with bench.hiding(case.hide):
        call, hooked = bench.call(case.command)
    faults = unsaid(case, call)
    if hooked.code:
        faults.append(f"still fails, with status {hooked.code}")
    elif not (call.context or case.silent):
        faults.append("the model is not told of the correction")
    faults += [f"the output lacks {pattern}" for pattern in missing(case.keeps, hooked.output)]
    if case.probe and bench.shell(case.probe).code:
        faults.append("the probe fails")
    return Result(case, call.ran, bare, hooked, faults)


def judge_untouched(bench: Bench, case: Case) -> Result:
    bench.lay(case)
    bench.install()
    with bench.hiding(case.hide):
        call = bench.ask(case.command)
    faults = unsaid(case, call)
    if call.denied:
        faults.append("denied by the hook")
    if re.sub(r"\brtk (gdb (--auto )?-- )?", "", call.ran) != case.command:
        faults.append(f"changed to: {call.ran}")
    return Result(case, call.ran, Run("", 0), Run(call.context, 0), faults)


def judge(bench: Bench, case: Case) -> Result:
    bench.env |= {"AGENT_SHELL": case.shell}
    if case.prevented:
        return judge_prevented(bench, case)
    if case.untouched:
        return judge_untouched(bench, case)
    bare = Run("", 0)
    if not case.refused:
        bench.lay(case)
        with bench.serving(case):
            _, bare = bench.call(case.command)
            bare.state = bench.state(case)
        if absent := missing(case.keeps, bare.output):
            raise BrokenCase(f"the bare output lacks {absent[0]}")
        if len(missing(case.never, bare.output)) < len(case.never):
            raise BrokenCase("the bare output has a `never` pattern")
    bench.lay(case)
    bench.install()
    with bench.serving(case):
        before = bench.state(case)
        call, hooked = bench.call(case.command)
        hooked.state = bench.state(case)
    if case.refused:
        explained = hooked.output.strip() and "Traceback" not in hooked.output
        faults = [] if hooked.code and explained and hooked.state == before else ["not refused with a reason"]
    else:
        faults = ["denied by the hook"] if call.denied else [*compare(case, bare, hooked), *unsaid(case, call)]
    if case.undo:
        if bare.state == before:
            raise BrokenCase("the command destroys nothing")
        bench.shell("rtk undo")
        if changed := differences(before, bench.state(case)):
            faults.append(f"`rtk undo` did not restore: {changed}")
    return Result(case, call.ran, bare, hooked, faults)


def load(paths: list[Path]) -> Iterator[Case]:
    for path in paths:
        for file in sorted(path.rglob("*.yaml")) if path.is_dir() else [path]:
            document = yaml.safe_load(file.read_text())
            for entry in document["cases"]:
                case = Case(**document.get("defaults", {}) | entry)
                case.name = f"{file.stem}/{case.name}"
                case.fixture = document["fixtures"][case.fixture] if case.fixture else ""
                case.needs += document.get("needs", [])
                yield case


def savings(results: list[Result]) -> tuple[float, float]:
    """Total and median share of tokens saved. After a fault the agent must run the bare command too."""
    pairs = [
        (tokens(r.bare.seen), tokens(r.hooked.seen) + (tokens(r.bare.seen) if r.faults else 0))
        for r in results
        if r.case.keeps and not (r.case.exact or r.case.prevented)
    ]
    if not pairs:
        return 0.0, 0.0
    total = 1 - sum(spent for _, spent in pairs) / sum(bare for bare, _ in pairs)
    return 100 * total, 100 * statistics.median(1 - spent / bare for bare, spent in pairs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="case files, or folders of them")
    parser.add_argument("--rtk", default="rtk", help="the executable on trial")
    parser.add_argument("--init", default="--claude", metavar="FLAGS", help="what follows `rtk init`")
    parser.add_argument("-k", default="", metavar="REGEX", help="only the cases whose name matches")
    parser.add_argument("-v", action="store_true", help="print both outputs of every case")
    parser.add_argument("--saves", type=float, metavar="PERCENT", help="fail below this total saving")
    args = parser.parse_args()
    rtk = shutil.which(args.rtk) or sys.exit(f"no such executable: {args.rtk}")

    results, unjudged = [], 0
    with tempfile.TemporaryDirectory(prefix="trial") as root:
        bench = Bench(Path(root), Path(rtk).resolve(), args.init)
        for case in load(args.paths):
            if not re.search(args.k, case.name):
                continue
            try:
                if absent := [tool for tool in case.needs if not shutil.which(tool)]:
                    raise BrokenCase(f"not installed: {', '.join(absent)}")
                result = judge(bench, case)
            except BrokenCase as error:
                print(f"???? {case.name}: {error}", flush=True)
                unjudged += 1
                continue
            if (log := bench.home / ".local/share/rtk/errors-v1.log").exists():
                result.faults.append(f"rtk logged a bug: {log.read_text().splitlines()[0]}")
                log.unlink()
            results.append(result)
            sizes = f"{tokens(result.bare.seen):>6} ->{tokens(result.hooked.seen):>6}"
            verdict = "FAIL" if result.faults else "ok  "
            print(f"{verdict} {case.name:<52}{sizes}  {'; '.join(result.faults)}", flush=True)
            if args.v:
                print(f"$ {case.command}\n{result.bare.output}\n$ {result.rewritten}\n{result.hooked.seen}")

    held = sum(not result.faults for result in results)
    total, median = savings(results)
    print(
        f"{held} of {len(results)} hold, {unjudged} not judged; tokens saved: {total:.1f}% in all, median {median:.1f}%"
    )
    short = args.saves is not None and total < args.saves
    return int(not results or held < len(results) or unjudged > 0 or short)


if __name__ == "__main__":
    sys.exit(main())
