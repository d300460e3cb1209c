"""The report of `rtk cost`, as text and as JSON."""

from __future__ import annotations

import heapq
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import click

from rtk.bin.manage.output import table
from rtk.bin.manage.terminal import inert
from rtk.core.clients import profile
from rtk.hooks.cost.bill import CAUSES, Bill, Conversation, Part
from rtk.hooks.cost.claude.advisor import Advisor, Effect
from rtk.hooks.cost.claude.piece import Advice
from rtk.hooks.cost.claude.settings import CLIENT
from rtk.hooks.cost.usage import Kind

_KINDS = {
    Kind.PREFIX: "fixed prefix: system prompt, tools, instructions",
    Kind.READS: "file reads",
    Kind.SHELL: "shell output",
    Kind.EDITS: "edits",
    Kind.THINKING: "thinking",
    Kind.REST: "the rest",
}
_BAR_WIDTH = 40
_MOST_CONVERSATIONS = 5
_LONGEST_TITLE = 70
_LAST_TIME = 1 << 33


@dataclass
class Report:
    bill: Bill
    advisor: Advisor
    saved: float  # the cost that rtk has taken off the bill
    has_transcripts: bool
    is_sampled: bool  # only some of the shell calls were replayed

    @property
    def why_empty(self) -> str:
        if not self.has_transcripts:
            return "no transcripts found"
        return "" if self.bill.requests else "no token usage found in your transcripts, for these days and projects"

    @property
    def costliest(self) -> list[tuple[str, Conversation]]:
        priced = (item for item in self.bill.conversations.items() if item[1].cost)
        return heapq.nlargest(_MOST_CONVERSATIONS, priced, key=lambda item: item[1].cost)


def as_json(report: Report) -> dict[str, Any]:
    bill, share = report.bill, report.bill.share

    def parts(by_name: Mapping[str, Part]) -> dict[str, Any]:
        return {name: {"requests": part.requests, "share": share(part.cost)} for name, part in by_name.items()}

    tokens = asdict(bill.tokens)
    del tokens["hour_write"]
    return {
        **({"message": report.why_empty} if report.why_empty else {}),
        "requests": bill.requests,
        "tokens": tokens,
        "shares": {kind.name.lower(): share(bill.by_kind[kind]) for kind in Kind if bill.total},
        "clients": parts(bill.clients),
        "cache_misses": parts(bill.misses),
        "conversations": [
            {
                "id": session,
                "title": bill.titles.get(session),
                "client": part.client,
                "requests": part.requests,
                "share": share(part.cost),
            }
            for session, part in report.costliest
        ],
        "rtk": {"saved": share(report.saved), "would_save": share(bill.condensable), "sampled": report.is_sampled},
        "advice": [_advice_json(advice) for advice in report.advisor.advice(bill)],
        "applied": [asdict(effect) for effect in report.advisor.effects()],
        "unpriced_models": dict(bill.unpriced.most_common()),
        "damaged_rows": bill.damaged_rows,
    }


def _advice_json(advice: Advice) -> dict[str, Any]:
    fields = asdict(advice)
    del fields["edit"]
    return fields


def print_text(report: Report) -> None:
    bill, tokens = report.bill, report.bill.tokens
    if report.why_empty:
        click.echo(report.why_empty)
    else:
        clients = ", ".join(f"{profile(name).title} {part.requests:,}" for name, part in bill.clients.items())
        click.echo(f"{bill.requests:,} requests ({clients})")
        click.echo(
            f"tokens: {tokens.input:,} input, {tokens.cache_read:,} cache read, "
            f"{tokens.cache_write:,} cache write, {tokens.output:,} output"
        )
    if bill.damaged_rows:
        click.echo(f"damaged rows skipped: {bill.damaged_rows:,}")
    if bill.unpriced:
        models = [f"{inert(model or '(unnamed)')} ({count:,})" for model, count in bill.unpriced.most_common()]
        click.echo(f"requests that are in no share, since their model has no price: {', '.join(models)}")
        click.echo("to add one: rtk config set cost.prices 'MODEL INPUT CACHE_READ CACHE_WRITE HOUR_WRITE OUTPUT'")
    if bill.total:
        _print_shares(report)
        _print_savings(report)
    for effect in report.advisor.effects():
        click.echo(f"applied {effect.name} on {_day(effect.time)}: {_outcome(effect)}")


def _print_shares(report: Report) -> None:
    bill = report.bill

    def percent(cost: float) -> str:
        return f"{bill.share(cost):6.1%}"

    def bar(cost: float) -> str:
        return "█" * round(bill.share(cost) * _BAR_WIDTH)

    kinds = [(label, bill.by_kind[kind]) for kind, label in _KINDS.items()]
    misses = sorted(bill.misses.items(), key=lambda item: -item[1].cost)
    tables: dict[tuple[str, ...], list[tuple[object, ...]]] = {
        ("what the bill pays for", " share", ""): [(label, percent(cost), bar(cost)) for label, cost in kinds],
        ("cache misses, part of the above", " share", "requests"): [
            (CAUSES[cause], percent(part.cost), part.requests) for cause, part in misses
        ],
        ("costliest conversations", " share", "requests", "last used", "client"): [
            (
                (bill.titles.get(session) or session)[:_LONGEST_TITLE],
                percent(part.cost),
                part.requests,
                _day(part.time),
                profile(part.client).title,
            )
            for session, part in report.costliest
        ],
    }
    for headings, rows in tables.items():
        if rows:
            click.echo()
            table(headings, rows)


def _print_savings(report: Report) -> None:
    bill = report.bill
    click.echo()
    if report.saved:
        click.echo(f"rtk has saved {bill.share(report.saved):.1%} of this bill")
    sample = ", by a sample of the calls" if report.is_sampled else ""
    more = " more" if report.saved else " of this bill"
    click.echo(f"rtk's condensing would have saved {bill.share(bill.condensable):.1%}{more}{sample}")
    if CLIENT.name not in bill.clients:
        return
    advice = report.advisor.advice(bill)
    click.echo()
    click.echo(
        f"advice for {CLIENT.title}, replayed on your requests:"
        if advice
        else "no change of settings would save you 1% or more"
    )
    for each in advice:
        print_advice(each)
    if any(each.edit for each in advice):
        click.echo("to see a change and make it: rtk cost --apply NAME")


def print_advice(advice: Advice) -> None:
    amount = f"{advice.saves:.1%}" if advice.at_best is None else f"{advice.saves:.1%} to {advice.at_best:.1%}"
    click.echo(f"{advice.name}: {advice.action}; saves {'at most ' * advice.is_ceiling}{amount}")
    click.echo(f"  {advice.caveat}")
    for name, share in advice.items.items():
        click.echo(f"  {share:6.1%}  {inert(name)}")


def _outcome(effect: Effect) -> str:
    if not effect.requests:
        return "no requests since"
    if effect.saved < 0:
        requests = f"the {effect.requests:,} requests since"
        return f"it has made {requests} {-effect.saved:.1%} dearer; to take it back: rtk cost --revert {effect.name}"
    return f"it has saved {effect.saved:.1%} on the {effect.requests:,} requests since"


def _day(seconds: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(seconds)) if 0 < seconds < _LAST_TIME else ""
