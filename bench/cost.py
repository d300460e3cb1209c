"""Measure `rtk cost`: its time and memory, and what it finds in recorded sessions.

    .venv/bin/python bench/cost.py speed [--mb 1000]
    .venv/bin/python bench/cost.py recorded REPOS --tools FOLDER --converted OUT [--homes KEEP] [SOURCE...]

`speed` reads constructed transcripts of Claude Code, whose shell output is that of real commands.
`recorded` lays out each source as a scratch HOME. It compares the tokens with a plain sum, and the shares with those of
bill.py, a rough model that is no part of rtk. FOLDER has it, with sessions.py and sources.json; OUT is from convert.py.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

Json = dict[str, Any]
ROOT = Path(__file__).resolve().parent.parent
RTK = Path(sys.executable).with_name("rtk")
TOKENS = ("input", "cache_read", "cache_write", "output")
COMMANDS = ("git log -30", "git show --stat", "ls -laR hooks", "grep -rn 'def ' core", "git diff HEAD~3", "git status")


def run_cost(home: Path, **variables: str) -> tuple[Json, float, float, float]:
    """The report, the seconds on the clock and of CPU, and the peak memory in MB."""
    env = {"HOME": str(home), "PATH": os.environ["PATH"], **variables}
    began = time.monotonic()
    with subprocess.Popen([RTK, "cost", "--format", "json"], env=env, cwd=home, stdout=subprocess.PIPE) as process:
        assert process.stdout
        printed = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    return json.loads(printed), time.monotonic() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


# --- Time and memory


def conversation(number: int, results: list[tuple[str, Json, str]], chance: random.Random) -> Iterator[Json]:
    """200 requests, each with two streamed rows. Like the client, it stores each result twice."""
    context, now = 20_000, 1_780_000_000.0 + number * 10_000
    for turn in range(200):
        tool, arguments, output = chance.choice(results)
        now += chance.choice([5, 10, 30, 400])
        key, grown = f"{number:012}{turn:012}", 200 + len(output) // 3
        stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(now))
        shared = {"sessionId": f"session-{number}", "cwd": "/project", "version": "2.1.358", "timestamp": stamp}
        usage = {"input_tokens": 3, "cache_read_input_tokens": context, "cache_creation_input_tokens": grown}
        message = {"id": f"msg_{key}", "model": "claude-opus-4-6", "usage": usage | {"output_tokens": 200}}
        call = {"type": "tool_use", "id": key, "name": tool, "input": arguments}
        for block in ({"type": "text", "text": "Next, this."}, call):
            yield shared | {"type": "assistant", "message": message | {"content": [block], "stop_reason": "tool_use"}}
        result = {"type": "tool_result", "tool_use_id": key, "content": output}
        yield shared | {"type": "user", "message": {"content": [result]}, "toolUseResult": {"stdout": output}}
        context += grown


def speed(args: argparse.Namespace) -> None:
    results: list[tuple[str, Json, str]] = []
    for command in COMMANDS:
        output = subprocess.run(command, shell=True, cwd=ROOT, capture_output=True, text=True, errors="replace").stdout
        results += [("Bash", {"command": command}, output[:size]) for size in (300, 1500, 8000)]
    for path in sorted((ROOT / "core").glob("*.py"))[:12]:
        results.append(("Read", {"file_path": path.name}, path.read_text()))
        results.append(("Edit", {"file_path": path.name, "new_string": path.read_text()[:400]}, "Updated."))
    chance, size, number = random.Random(1), 0, 0
    with tempfile.TemporaryDirectory() as home:
        folder = Path(home, ".claude/projects/project")
        folder.mkdir(parents=True)
        while size < args.mb * 1e6:
            rows = conversation(number, results, chance)
            size += (folder / f"{number}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
            number += 1
        report, seconds, cpu, memory = run_cost(Path(home))
    assert report["requests"] == number * 200, report
    print(f"{size / 1e6:.0f} MB, {report['requests']:,} requests: {seconds:.1f} s, {cpu:.1f} s of CPU, {memory:.0f} MB")


# --- Recorded sessions


class Everything:
    def __contains__(self, key: object) -> bool:
        return True


def lay_out(source: str, spec: Json, home: Path, args: argparse.Namespace) -> None:
    """The Claude Code transcripts that convert.py has kept, and up to 40 of each other client."""
    sessions, stem = import_module("sessions"), source.replace("/", "+")
    listing = json.loads(Path(args.converted, f"{stem}.usage.json").read_text())
    wanted = {each["session"] for each in listing if each["client"] == "claude" and each["usage"]}
    repository = next(path for path in (Path(args.repos, stem, "repo"), Path(args.repos, stem)) if path.is_dir())
    others = {
        b'"session_meta"': ".codex/sessions/rollout-{}.jsonl",
        b'"projectHash"': ".gemini/tmp/p/chats/{}.jsonl",
        b'"type":"session"': ".pi/agent/sessions/p/{}.jsonl",
    }
    taken: Counter[str] = Counter()
    home.mkdir(parents=True)
    for number, (path, data) in enumerate(sessions.blobs(str(repository), spec)):
        first = data[: data.find(b"\n")]
        place = next((place for mark, place in others.items() if mark in first), None)
        if place:
            taken[place] += 1
            if taken[place] > 40:
                continue
        else:
            rows = sessions.rows_of(data)
            if not sessions.conversations(rows, sessions.short(path), wanted):
                continue
            place = ".claude/projects/p/{}.jsonl"
            if not first.endswith(b"}"):  # one JSON document
                data = "".join(json.dumps(row) + "\n" for row in rows).encode()
        file = home / place.format(number)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)


def usages(path: Path) -> Iterator[tuple[object, list[int]]]:
    """Each usage that a file mentions, with what tells it from the others. It shares no code with rtk."""
    for row in import_module("sessions").rows_of(path.read_bytes()):
        if row.get("type") == "progress" and isinstance(row["data"].get("message"), dict):
            row = row["data"]["message"]
        message, info = row.get("message"), (row.get("payload") or {}).get("info")
        usage = isinstance(message, dict) and message.get("usage")
        if usage and row["type"] == "assistant":
            names = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
            counts = [usage.get(name) or 0 for name in names]
            ids = [each for each in (message.get("id"), row.get("requestId")) if each and "REDACTED" not in each]
            yield ids[0] if ids else str(counts[:3]), counts
        elif usage and row["type"] in ("message", "message_end"):
            yield (
                (message["timestamp"], str(usage)),
                [usage[name] for name in ("input", "cacheRead", "cacheWrite", "output")],
            )
        elif info and info["last_token_usage"]["input_tokens"]:
            last = info["last_token_usage"]
            cached = last["cached_input_tokens"]
            yield str(info["total_token_usage"]), [last["input_tokens"] - cached, cached, 0, last["output_tokens"]]
        elif row.get("type") == "gemini" and (usage := row.get("tokens")):
            yield row["id"], [usage["input"] - usage["cached"], usage["cached"], 0, usage["output"] + usage["thoughts"]]


def plain_sum(home: Path) -> list[int]:
    largest: dict[object, list[int]] = {}
    for path in home.rglob("*.jsonl"):
        for key, counts in usages(path):
            largest[key] = list(map(max, counts, largest.get(key, counts)))
    counted = [counts for counts in largest.values() if any(counts)]
    return [len(counted), *map(sum, zip(*counted, strict=True))]


def rough_shares(home: Path, list_prices: bool) -> dict[str, float]:
    """By bill.py, for the same files."""
    sessions, bill = import_module("sessions"), import_module("bill")
    longest: dict[str, Json] = {}
    for path in sorted(home.glob(".claude/**/*.jsonl")):
        for talk in sessions.conversations(sessions.rows_of(path.read_bytes()), path.name, Everything()):
            talk["requests"] = [request for request in talk["requests"] if sum(request["usage"][:3])]
            if len(talk["requests"]) > len(longest.get(talk["key"], {"requests": []})["requests"]):
                longest[talk["key"]] = talk | {"source": "this"}
    table, paid = bill.Table(), set()
    for talk in sorted(longest.values(), key=lambda talk: -len(talk["requests"])):
        for request in talk["requests"]:
            request["own"] = request["id"] not in paid
            paid.add(request["id"])
        if all((request["model"] or "").startswith("claude") for request in talk["requests"]):
            bill.measure(talk, list_prices)
            bill.attribute(talk, table)
    rows = {
        "prefix": ["fixed prefix"],
        "reads": ["result of Read"],
        "shell": ["result of Bash"],
        "edits": ["input to Edit, Write", "result of Edit, Write"],
        "thinking": ["thinking"],
    }
    section, whole = "2 By content, with its rereading", table.sums["", "bill"]["this"]
    return {kind: sum(table.sums[section, row]["this"] for row in rows[kind]) / whole for kind in rows}


def as_current_client(home: Path) -> None:
    """No advice is given to a version that lacks the setting, and the recordings are older than the settings."""
    message = {"id": "upgrade", "model": "claude-haiku-4-5", "usage": {"output_tokens": 1}}
    row = {"type": "assistant", "version": "2.1.358", "timestamp": "2100-01-01T00:00:00Z", "isSidechain": True}
    (home / ".claude/projects/p/upgrade.jsonl").write_text(json.dumps(row | {"message": message}) + "\n")


def measure_source(source: str, home: Path) -> dict[str, float]:
    report = run_cost(home)[0]
    if not report["requests"]:
        print(f"{source}: no transcript of these clients")
        return {}
    ours = [report["requests"], *(report["tokens"][name] for name in TOKENS)]
    off = max(abs(mine - plain) / (plain or 1) for mine, plain in zip(ours, plain_sum(home), strict=True))
    clients = {name: part["requests"] for name, part in report["clients"].items()}
    print(f"{source}: {clients}, {report['damaged_rows']} damaged, no price: {report['unpriced_models']}")
    print(f"  requests and tokens differ from the plain sum by at most {off:.2%}")
    if "claude" not in clients:
        return {}

    as_current_client(home)
    with tempfile.TemporaryDirectory() as empty:  # bill.py knows only Claude Code
        report = run_cost(Path(empty), CLAUDE_CONFIG_DIR=str(home / ".claude"))[0]
    if not report["shares"]:
        return {}
    for flag, list_prices in ("", False), (" --list-prices", True):
        rough = rough_shares(home, list_prices)
        pairs = [f"{kind} {report['shares'][kind]:.1%} / {share:.1%}" for kind, share in rough.items()]
        points = max(abs(report["shares"][kind] - share) for kind, share in rough.items()) * 100
        print(f"  rtk / bill.py{flag}: {', '.join(pairs)}; at most {points:.1f} points apart")

    figures = {"shell": report["shares"]["shell"], "condensing": report["rtk"]["would_save"]}
    saves = {each["name"]: each["saves"] for each in report["advice"]}
    figures |= {name: saves.get(name, 0) for name in ("cache", "compact", "prefix", "batch")}
    left = math.prod(1 - figures[name] for name in ("condensing", "cache", "compact", "prefix"))  # they overlap
    figures |= {"together": 1 - left, "with batch's ceiling": 1 - left * (1 - figures["batch"])}
    print("  " + ", ".join(f"{name} {share:.1%}" for name, share in figures.items()), flush=True)
    return figures


def recorded(args: argparse.Namespace) -> None:
    sys.path.append(args.tools)
    found = []
    for source, spec in json.loads(Path(args.tools, "sources.json").read_text()).items():
        if args.sources and source not in args.sources:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            home = Path(args.homes or scratch, source.replace("/", "+"))
            if not home.exists():
                lay_out(source, spec, home, args)
            (home / ".claude/projects/p/upgrade.jsonl").unlink(missing_ok=True)
            found += filter(None, [measure_source(source, home)])
    print(f"\nshare of the Claude Code bill in {len(found)} sources, replayed: median (range)")
    for name in found[0] if found else ():
        shares = [figures[name] for figures in found]
        print(f"  {name}: {statistics.median(shares):.1%} ({min(shares):.1%} to {max(shares):.1%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    timed = commands.add_parser("speed")
    timed.add_argument("--mb", type=int, default=1000)
    timed.set_defaults(run=speed)
    compared = commands.add_parser("recorded")
    compared.add_argument("repos")
    compared.add_argument("sources", nargs="*")
    compared.add_argument("--tools", required=True)
    compared.add_argument("--converted", required=True)
    compared.add_argument("--homes", help="keep the scratch HOMEs here; they hold other people's text")
    compared.set_defaults(run=recorded)
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
