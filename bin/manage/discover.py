"""`rtk discover`."""

from __future__ import annotations

import json
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path

import click

from rtk.bin.manage.output import table
from rtk.bin.manage.progress import read_transcripts
from rtk.bin.manage.replay import recorded
from rtk.bin.manage.selection import Selection, selection_options
from rtk.core import tokens
from rtk.core.shell.flow import follow
from rtk.core.shell.syntax import parse
from rtk.filters.whole.programs import Kind
from rtk.filters.whole.view import View
from rtk.hooks.output.condense import replayed
from rtk.hooks.turns.learning import transcripts
from rtk.hooks.turns.learning.calls import PastCall
from rtk.hooks.turns.learning.waste import Waste


@dataclass
class Sum:
    calls: int = 0
    tokens: int = 0
    saved: int = 0

    def add(self, size: int, saved: int) -> None:
        self.calls += 1
        self.tokens += size
        self.saved += saved


class Savings:
    """Each call counts once, under the tool that printed most of it.

    `exact` is a file's text, what the agent selected or computed, and what the settings exclude.
    """

    def __init__(self) -> None:
        self.reached: dict[str, Sum] = defaultdict(Sum)
        self.unfiltered: dict[str, Sum] = defaultdict(Sum)
        self.exact, self.already, self.total = Sum(), Sum(), Sum()
        self.waste = Waste()
        self._seen: set[int] = set()

    @property
    def tokens_reached(self) -> int:
        return sum(part.tokens for part in self.reached.values()) + self.already.tokens

    def by_saving(self) -> list[tuple[str, Sum]]:
        return sorted(self.reached.items(), key=lambda item: -item[1].saved)

    def by_cost(self) -> list[tuple[str, Sum]]:
        return sorted(self.unfiltered.items(), key=lambda item: -item[1].tokens)

    def add(self, call: PastCall, session: str) -> None:
        identity = hash((call.id, call.command))  # a resumed session repeats the calls of the one before
        if not call.command:
            self.waste.edited(session)
        if call.status is None or identity in self._seen:
            return
        self._seen.add(identity)
        self.waste.add(session, call.command, call.cwd, call.status, call.output)
        finished = recorded(call.command, call.cwd, call.status, call.output, client=call.client)
        size, saved, account = tokens.of_result(call.output, finished.limit), 0, self.already
        if not (call.condensed or _was_wrapped(call)):
            seen = replayed(finished)
            saved = size - tokens.of_result(seen.text, finished.limit) if seen.text != call.output else 0
            account = self._account(seen, saved)
        account.add(size, saved)
        self.total.add(size, saved)

    def _account(self, seen: View, saved: int) -> Sum:
        label = "".join(filter(str.isprintable, seen.label)) or "(shell only)"
        if saved or seen.has_filter:
            return self.reached[label]
        return self.unfiltered[label] if seen.kind is Kind.TOOL else self.exact


def part_saved(call: PastCall) -> float:
    """The part of a call's tokens that the filters would save."""
    if _was_wrapped(call):
        return 0
    finished = recorded(call.command, call.cwd, call.status, call.output, client=call.client)
    shown = replayed(finished).text
    if shown == call.output:
        return 0
    return 1 - tokens.of_result(shown, finished.limit) / tokens.of_result(call.output, finished.limit)


def _was_wrapped(call: PastCall) -> bool:
    steps = follow(parse(call.executed), None, {}) if "rtk" in call.executed else []
    return any(step.name == "rtk" and step.argv[1:2] not in (["run"], ["raw"], ["gdb"]) for step in steps)


@click.command("discover")
@selection_options
@click.option("-l", "--limit", type=click.IntRange(0), default=15, metavar="N", help="Rows in each table.")
def command(project: str | None, everywhere: bool, since: int | None, limit: int, form: str) -> None:
    """Replay your transcripts: what rtk would save, and what has no filter. Nothing is run.

    \b
    Example:
      rtk discover --project --since 30
    """
    selection = Selection(project, everywhere, since)
    savings = Savings()

    def read(path: Path, report: transcripts.Report) -> None:
        if selection.has_file(path):
            for call in transcripts.Transcript(path).calls(report):
                if not call.command or selection.has_folder(call.cwd):
                    savings.add(call, str(path))

    read_transcripts(read, transcripts.find())
    if form == "json":
        _print_json(savings)
    elif savings.total.calls:
        _print_text(savings, limit)
    else:
        click.echo("no shell calls found in your clients' transcripts")


def _print_json(savings: Savings) -> None:
    report = {
        "calls": savings.total.calls,
        "tokens": savings.total.tokens,
        "tokens_reached": savings.tokens_reached,
        "tokens_saved": savings.total.saved,
        "tokens_already_condensed": savings.already.tokens,
        "tokens_held_back": savings.exact.tokens,
        "turns_saved_estimate": round(savings.waste.turns_saved, 1),
        "wasted_turns": dict(savings.waste.counts.most_common()),
        "reached": {label: asdict(part) for label, part in savings.by_saving()},
        "unfiltered": {label: asdict(part) for label, part in savings.by_cost()},
    }
    click.echo(json.dumps(report, indent=1))


def _print_text(savings: Savings, limit: int) -> None:
    total = savings.total
    share_reached, share_saved = (part / max(total.tokens, 1) for part in (savings.tokens_reached, total.saved))
    click.echo(f"{total.calls:,} shell calls printed {total.tokens:,} tokens; rtk reaches {share_reached:.0%} of them")
    click.echo(f"the filters would save {total.saved:,} tokens ({share_saved:.0%} of all)")
    click.echo(f"already condensed: {savings.already.tokens:,} tokens")
    click.echo(f"files' text, and what was selected, computed or excluded: {savings.exact.tokens:,} tokens")
    click.echo(f"apart from that, an estimated {savings.waste.turns_saved:,.0f} model turns would be saved")
    tables: dict[tuple[str, ...], list[tuple[str | int, ...]]] = {
        ("reached", "calls", "tokens", "saved"): [
            (name, s.calls, s.tokens, s.saved) for name, s in savings.by_saving()
        ],
        ("no filter", "calls", "tokens"): [(name, s.calls, s.tokens) for name, s in savings.by_cost()],
        ("wasted turns", "calls"): [*savings.waste.counts.most_common()],
    }
    for heading, rows in tables.items():
        if rows[:limit]:
            click.echo()
            table(heading, rows[:limit])
