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
from rtk.core.shell.flow import Step
from rtk.core.shell.words import join
from rtk.core.tokens import of_result
from rtk.filters.whole.programs import most_lines
from rtk.hooks.after import review
from rtk.hooks.call import Call
from rtk.hooks.turns.checks import is_check, piped_checks
from rtk.hooks.turns.learning.waste import RERUN, SHOWS_FAILURE, WRONG_PLACE, ZSH, ZSH_GLOB, Waste
from rtk.hooks.turns.pipes.copies import Copy
from rtk.hooks.turns.pipes.reading import Reading

EDITS = re.compile(r"(?i)edit|write|patch|replace|task|agent")
LINE = 35
"""Tokens charged for a correction or a remedy, whose words depend on the machine."""
ACTIONS = {ZSH: "prevented", WRONG_PLACE: "prevented", RERUN: "answered", ZSH_GLOB: "runs as in bash"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", default="", metavar="KIND", help="print the calls whose kind holds this text")
    args = parser.parse_args()
    waste, notes = Waste(), Notes()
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
            call = recorded(*facts)
            call.session = session
            notes.add(call, kind)
            if args.show and args.show in kind:
                print(f"--- {kind}, in {row.get('cwd')}\n$ {row['command'][:300]}\n{row['output'][:300]}")
        notes.end_source()
    print(f"{waste.calls:,} calls; {waste.failed:,} failed or were wasted; about {waste.turns_saved:.0f} turns saved\n")
    print("| Kind | Calls | Share | Sources | With rtk |\n| --- | --- | --- | --- | --- |")
    for kind, count in waste.counts.most_common():
        action = ACTIONS.get(kind, "a remedy, if the machine has one")
        print(f"| {kind} | {count} | {count / waste.failed:.1%} | {len(sources[kind])} | {action} |")
    tokens = notes.tokens
    shown = tokens.pop("shown")
    print(f"\nNotes add {tokens.total() / shown:.2%} to {shown:,} tokens shown: {dict(tokens)}")


class Notes:
    """The tokens that notes add.

    What a pipe hid was not recorded. So each piped check that shows a failure is replaced by the nearest failed one of
    the same source that had no pipe. That is cut as `head` or `tail` cut it, or to three lines for any other filter, and
    what rtk adds to that is counted.
    """

    def __init__(self) -> None:
        self.tokens: Counter[str] = Counter()
        self._whole: list[tuple[int, Call, Step]] = []
        self._piped: list[tuple[int, str, slice]] = []
        self._place = 0

    def add(self, call: Call, kind: str) -> None:
        review(call, ["output.condense"])
        shown = of_result(call.shown, call.limit)
        review(call, ["turns.reruns"])
        changes = of_result("\n".join([call.shown, *call.notes]), call.limit) - shown
        self.tokens.update(shown=shown, changes=changes, remedies=LINE * (kind not in ("", ZSH, ZSH_GLOB, RERUN)))
        self._place += 1
        checks, piped = [step for step in call.steps if is_check(step.argv)], piped_checks(call.steps)
        if piped and (kind == RERUN or re.search(SHOWS_FAILURE, call.output)):
            reader = call.steps[call.steps.index(piped[-1]) + 1]
            most = most_lines(reader.name, reader.argv[1:], piped=True) if reader.name in ("head", "tail") else None
            if most is None or len(call.output.splitlines()) >= most - 2:  # clients trim blank lines
                cut = slice(most) if most and reader.name == "head" else slice(-(most or 3), None)
                self._piped.append((self._place, piped[-1].name, cut))
        elif call.status and len(checks) == 1 and not piped and call.steps[-1] is checks[0]:
            self._whole.append((self._place, call, checks[0]))

    def end_source(self) -> None:
        for place, name, cut in self._piped:
            if self._whole:
                _, call, step = min(self._whole, key=lambda each: (each[2].name != name, abs(each[0] - place)))
                self.tokens["pipes"] += _added_behind_a_pipe(call, step, cut)
            else:
                self.tokens["pipes"] += 3 * LINE
        self._whole, self._piped = [], []


def _added_behind_a_pipe(failed: Call, step: Step, cut: slice) -> int:
    stage = f"head -n {cut.stop}" if cut.stop else f"tail -n {-cut.start}"
    piece = "\n".join(failed.output.splitlines()[cut])
    call = recorded(f"{join(step.argv)} 2>&1 | {stage}", step.cwd, 0, piece)
    review(call, ["output.condense"])
    before = of_result(call.shown)
    reading = Reading(Copy(call.steps[0], failed.output, failed.status, partial=False), call)
    call.piped, call.record.copies_pipes = [reading], True
    review(call, ["turns.pipes.whole", "turns.pipes.stage"])
    return of_result("\n".join([call.shown, *call.notes])) - before


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, XDG_CONFIG_HOME=home, XDG_DATA_HOME=home)
        main()
