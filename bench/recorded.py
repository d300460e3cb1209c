"""Read recorded calls before and after rtk, or list where the tokens are. Only the calls that match are replayed.

    .venv/bin/python bench/recorded.py FOLDER 'gh api' --show 5

FOLDER has a file of JSON lines for each source, with the fields that `rtk replay` reads. Tokens are rtk's estimate.
`points` is what these calls add to the mean saving of the sources, and `left` what they would add if they vanished.
"""

from __future__ import annotations

import argparse
import difflib
import json
import os
import random
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rtk.bin.manage.replay import recorded
from rtk.core.tokens import CLIENT_CAP, of_result
from rtk.hooks.output.condense import replayed


@dataclass
class Replayed:
    source: str
    command: str
    status: int | None
    before: str
    after: str
    label: str
    points: float
    left: float


def replay(files: list[Path], args: argparse.Namespace) -> Iterator[Replayed]:
    for file in files:
        if not re.search(args.source, file.stem):
            continue
        rows = [json.loads(line) for line in file.read_bytes().splitlines() if b'"command"' in line]
        rows = [row for row in rows if row.get("command") and row.get("output")]
        weight = 100 / len(files) / max(1, sum(min(len(row["output"]), CLIENT_CAP) for row in rows))
        for row in rows:
            command, output, status = row["command"], row["output"], row.get("status")
            if re.search(args.command, command) and re.search(args.output, output):
                seen = replayed(recorded(command, row.get("cwd"), status, output))
                share = weight * min(len(output), CLIENT_CAP)
                left = share * (1 if seen.text == output else of_result(seen.text) / of_result(output))
                yield Replayed(file.stem, command, status, output, seen.text, seen.label, share - left, left)


def show(call: Replayed, args: argparse.Namespace) -> None:
    def clipped(text: str) -> str:
        half = args.width // 2
        return (
            text if len(text) <= args.width else f"{text[:half]}\n<<< {len(text) - args.width} more >>>\n{text[-half:]}"
        )

    print(
        f"\n######## {call.source}, status {call.status}, {len(call.before)} > {len(call.after)}\n$ {call.command[:400]}"
    )
    if args.form == "diff":
        changes = difflib.unified_diff(call.before.split("\n"), call.after.split("\n"), lineterm="", n=1)
        print(clipped("\n".join(list(changes)[2:])))
    elif args.form == "both" and call.after != call.before:
        print(f"{clipped(call.before)}\n-------- after\n{clipped(call.after)}")
    else:
        print(clipped(call.after))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("command", nargs="?", default="", help="a regular expression for the command")
    parser.add_argument("--output", default="", help="one for the bare output")
    parser.add_argument("--source", default="", help="one for the file's name")
    parser.add_argument("--label", default="", help="one for the tool that printed most")
    parser.add_argument("--show", type=int, default=0, metavar="N", help="print N calls, drawn by the tokens left")
    parser.add_argument("--changed", action="store_true", help="draw evenly, from the changed calls")
    parser.add_argument("--form", choices=["both", "after", "diff"], default="both")
    parser.add_argument("--width", type=int, default=3000, help="characters printed of each text")
    parser.add_argument("--rows", type=int, default=12)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, XDG_DATA_HOME=home, XDG_CONFIG_HOME=home, RTK_DEBUG="1")
        calls = [
            call for call in replay(sorted(args.folder.glob("*.jsonl")), args) if re.search(args.label, call.label)
        ]
    chance = random.Random(args.seed)
    drawn = [call for call in calls if call.after != call.before or not args.changed]
    drawn.sort(key=lambda call: chance.expovariate(1 if args.changed else call.left + 1e-9))
    for call in drawn[: args.show]:
        show(call, args)
    groups = defaultdict(list)
    for call in calls:
        groups[call.label].append(call)
    largest = sorted(groups.items(), key=lambda group: -sum(call.left for call in group[1]))[: args.rows]
    print(f"\n{'':<24}{'calls':>7}{'points':>8}{'left':>8}")
    for label, group in [*largest, ("all", calls)]:
        print(
            f"{label:<24}{len(group):>7}{sum(call.points for call in group):>8.2f}{sum(call.left for call in group):>8.2f}"
        )


if __name__ == "__main__":
    main()
