"""The turns that recorded sessions wasted, and what rtk would have done about them: `bench/turns.py FOLDER`.

FOLDER holds a JSON Lines file for each source, with a row for each tool call: `session`, `tool`, and for a shell call
`command`, `cwd`, `status` and `output`. Nothing of it is run.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from rtk.bin.manage.replay import recorded
from rtk.core.tokens import of_result
from rtk.hooks.after import review
from rtk.hooks.checks.commands import piped_checks
from rtk.hooks.history.waste import RERUN, SHOWS_FAILURE, WRONG_PLACE, ZSH, ZSH_GLOB, Waste

EDITS = re.compile(r"(?i)edit|write|patch|replace|task|agent")
LINE = 35
"""Tokens charged for a correction or a remedy, whose words depend on the machine."""
PIPE_NOTE = 120
"""Tokens charged for a note on a pipe, as for two hidden failures. What the pipe hid was not recorded."""
ACTIONS = {ZSH: "prevented", WRONG_PLACE: "prevented", RERUN: "answered", ZSH_GLOB: "runs as in bash"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", default="", metavar="KIND", help="print the calls whose kind holds this text")
    args = parser.parse_args()
    waste, tokens = Waste(), Counter[str]()
    sources: dict[str, set[str]] = defaultdict(set)
    for file in sorted(args.folder.glob("*.jsonl")):
        for row in map(json.loads, file.read_bytes().splitlines()):
            session = f"{file.stem}/{row['session']}"
            if "command" not in row or "output" not in row:
                if EDITS.search(row["tool"]):
                    waste.edited(session)
                continue
            facts = (row["command"], row.get("cwd"), row.get("status"), row["output"])
            kind = waste.add(session, *facts)
            sources[kind].add(file.stem)
            tokens += charged(facts, session, kind)
            if args.show and args.show in kind:
                print(f"--- {kind}, in {row.get('cwd')}\n$ {row['command'][:300]}\n{row['output'][:300]}")
    print(f"{waste.calls:,} calls; {waste.failed:,} failed or were wasted; about {waste.turns_saved:.0f} turns saved\n")
    print("| Kind | Calls | Share | Sources | With rtk |\n| --- | --- | --- | --- | --- |")
    for kind, count in waste.counts.most_common():
        action = ACTIONS.get(kind, "a remedy, if the machine has one")
        print(f"| {kind} | {count} | {count / waste.failed:.1%} | {len(sources[kind])} | {action} |")
    shown = tokens.pop("shown")
    print(f"\nNotes add {tokens.total() / shown:.2%} to {shown:,} tokens shown: {dict(tokens)}")


def charged(facts: tuple[str, str | None, int | None, str], session: str, kind: str) -> Counter[str]:
    """Every piped check that shows a failure is charged a note, though many of them hid nothing."""
    call = recorded(*facts, session)
    review(call, ["condense"])
    shown = of_result(call.shown, call.limit)
    review(call, ["rerun"])
    changes = of_result("\n".join([call.shown, *call.notes]), call.limit) - shown
    piped = kind == RERUN or (re.search(SHOWS_FAILURE, call.output) and piped_checks(call.steps))
    line = kind not in ("", ZSH, ZSH_GLOB, RERUN)
    return Counter(shown=shown, changes=changes, pipes=PIPE_NOTE * bool(piped), remedies=LINE * line)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, XDG_CONFIG_HOME=home, XDG_DATA_HOME=home)
        main()
