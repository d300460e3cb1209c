"""`rtk gain`."""

from __future__ import annotations

import csv
import json
import sys
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal

import click

from rtk.bin.manage.output import table
from rtk.core import ledger
from rtk.core.accounts import NO_CLIENT, Accounts, Line
from rtk.core.clients import CLIENTS
from rtk.core.paths import project_root, working_dir
from rtk.hooks.turns.learning.waste import turns_saved

Record = dict[str, object]
View = Literal["tool", "client", "day", "week", "month", "history", "failures", "recalls"]

_PERIODS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}
_FIELDS = ("runs", "tokens_bare", "tokens_shown", "tokens_refetched", "tokens_saved", "recalls")
_EVENTS = {
    "corrected": "commands_corrected",
    "remedy": "remedies_given",
    "hidden": "hidden_failures_shown",
    "crash": "crashes_explained",
    "saved": "commands_protected",
    "undone": "commands_undone",
}
_GRAPH_DAYS, _GRAPH_WIDTH, _MOST_HISTORY = 30, 40, 50
_NO_QUOTA = "no plan's quota is published in tokens, so rtk guesses no share of it; see `rtk gain --monthly`"
_NO_CHAINS = "rtk has no chains of rules to tell apart; see `rtk gain` (by tool) and `rtk gain --by-client`"
_DECLINED = {  # upstream's
    "--quota -q": _NO_QUOTA,
    "--tier -t": _NO_QUOTA,
    "--watch": "there is no live view; use `watch rtk gain`",
    "--by-method --by-rule --by-layer --by-pipeline --pipeline --shadow": _NO_CHAINS,
}


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            for options, reason in _DECLINED.items():
                if error.option_name in options.split():
                    raise click.UsageError(f"{error.option_name}: {reason}", ctx) from None
            raise


@click.command("gain", cls=_Command)
@click.option("-p", "--project", is_flag=True, help="Only the current project.")
@click.option("--client", type=click.Choice(list(CLIENTS), case_sensitive=False), help="Only this client.")
@click.option("--by-client", is_flag=True, help="By client, in place of by tool.")
@click.option("-d", "--daily", is_flag=True, help="By day.")
@click.option("-w", "--weekly", is_flag=True, help="By week.")
@click.option("-m", "--monthly", is_flag=True, help="By month.")
@click.option("-a", "--all", "every_period", is_flag=True, help="By day, week and month.")
@click.option("-H", "--history", is_flag=True, help="The latest runs, one by one.")
@click.option("-F", "--failures", is_flag=True, help="The runs in which a filter failed, and output went bare.")
@click.option("--recalls", is_flag=True, help="By tool: outputs stored, against those fetched again.")
@click.option("-g", "--graph", is_flag=True, help="A bar for each of the last 30 days.")
@click.option("-f", "--format", "form", type=click.Choice(["text", "json", "csv"]), default="text")
@click.option("--text", is_flag=True, hidden=True)
@click.option("--reset", is_flag=True, help="Delete the accounts of all projects.")
@click.option("--yes", is_flag=True, help="With --reset: do not ask.")
def command(form: str, client: str | None, **flags: Any) -> None:
    """Show what rtk has done for you. Tokens and turns are estimates.

    \b
    Examples:
      rtk gain --graph
      rtk gain --by-client
      rtk gain --project --daily --format csv
    """
    if flags["reset"]:
        _reset(flags["yes"], flags["project"] or client is not None)
        return
    accounts = Accounts(ledger.rows(), project_root(working_dir()) if flags["project"] else None, client)
    asked: dict[View, bool] = {
        "history": flags["history"],
        "failures": flags["failures"],
        "recalls": flags["recalls"],
        "client": flags["by_client"],
        "day": flags["daily"] or flags["every_period"],
        "week": flags["weekly"] or flags["every_period"],
        "month": flags["monthly"] or flags["every_period"],
    }
    views = [view for view, wanted in asked.items() if wanted]
    if form == "json":
        _print_json(accounts, views)
    elif form == "csv":
        _print_csv(accounts, views or ["tool"])
    else:
        _print_text(accounts, views, flags["graph"])


def _reset(confirmed: bool, partial: bool) -> None:
    if partial:
        raise click.UsageError("--reset deletes all accounts, and takes neither --project nor --client")
    if not (confirmed or sys.stdin.isatty()):
        raise click.UsageError("--reset deletes all accounts; with no terminal to ask on, add --yes")
    if confirmed or click.confirm("Delete the accounts of all projects?", abort=True):
        ledger.reset()
        click.echo("the accounts are deleted")


def _figures(line: Line) -> Record:
    return dict(zip(_FIELDS, (line.runs, line.bare, line.shown, line.refetched, line.saved, line.recalls), strict=True))


def _headings(view: View) -> tuple[str, ...]:
    if view == "recalls":
        return ("tool", "runs", "stored", "recalls", "tokens_refetched")
    if view in ("history", "failures"):
        return ("time", "tool", *_FIELDS)
    return (view, *_FIELDS, "turns_estimate") if view == "client" else (view, *_FIELDS)


def _records(accounts: Accounts, view: View) -> list[Record]:
    if view in ("history", "failures"):
        runs = (run for run in accounts.runs if view == "history" or run.fallbacks)
        return [{"time": run.date("%Y-%m-%d %H:%M:%S"), "tool": run.name, **_figures(run)} for run in runs]
    if view in _PERIODS:
        lines = sorted(accounts.summed(lambda line: line.date(_PERIODS[view])), key=lambda line: line.name)
        return [{view: line.name, **_figures(line)} for line in lines]
    if view == "client":
        by_name = {name: Line(name) for name in accounts.events_by_client}
        by_name |= {line.name: line for line in accounts.summed(lambda line: line.client)}
        return [
            {"client": name, **_figures(line), "turns_estimate": _turns(accounts.events_by_client[name])}
            for name, line in sorted(by_name.items(), key=lambda pair: -pair[1].saved)
        ]
    tools = sorted(accounts.summed(lambda line: line.name), key=lambda line: -line.saved)
    if view == "recalls":
        fetched = sorted((line for line in tools if line.stored or line.recalls), key=lambda line: -line.recalls)
        values = ((line.name, line.runs, line.stored, line.recalls, line.refetched) for line in fetched)
        return [dict(zip(_headings(view), row, strict=True)) for row in values]
    return [{"tool": line.name, **_figures(line)} for line in tools]


def _turns(events: Counter[str]) -> int:
    return int(turns_saved(events))


def _counts(accounts: Accounts) -> dict[str, int]:
    return {name: accounts.events[kind].total() for kind, name in _EVENTS.items()}


def _tokens_of_notes(accounts: Accounts) -> int:
    """A report behind a pipe, or a reminder of a warning, can also be shorter than what it replaces."""
    return sum(line.shown for line in accounts.added if line.shown > 0)


def _all_turns(accounts: Accounts) -> int:
    return _turns(sum(accounts.events_by_client.values(), Counter()))


def _print_json(accounts: Accounts, views: Sequence[View]) -> None:
    report = {**_figures(accounts.total), **_counts(accounts), "turns_estimate": _all_turns(accounts)}
    report["tokens_of_notes"] = _tokens_of_notes(accounts)
    report["rules"] = dict(accounts.rules.most_common())
    always: list[View] = ["tool", "day", "client"]
    for view in [*always, *views]:
        name = {"history": "history", "failures": "failures", "recalls": "recalls_by_tool"}.get(view, f"by_{view}")
        report[name] = _records(accounts, view)
    click.echo(json.dumps(report, indent=1))


def _print_csv(accounts: Accounts, views: Sequence[View]) -> None:
    """One table. Several periods share it, since their labels differ."""
    periods = all(view in _PERIODS for view in views)
    headings = _headings(views[0])
    rows = [record.values() for view in (views if periods else views[:1]) for record in _records(accounts, view)]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(("period", *headings[1:]) if periods and len(views) > 1 else headings)
    writer.writerows(map(_as_text, row) for row in rows)


def _as_text(cell: object) -> object:
    """A spreadsheet would run a name that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _print_text(accounts: Accounts, views: Sequence[View], graph: bool) -> None:
    _summary(accounts)
    several = len({run.client for run in accounts.runs} - {NO_CLIENT}) > 1
    defaults: list[View] = ["tool", "client"] if several else ["tool"]
    for view in views or defaults:
        records = _records(accounts, view)[-_MOST_HISTORY if view in ("history", "failures") else 0 :]
        if records:
            click.echo()
            headings = [name.removeprefix("tokens_").replace("_", " ") for name in _headings(view)]
            table(headings, [list(record.values()) for record in records])
        elif view == "failures":
            click.echo("\nno filter has failed")
    days = sorted(accounts.summed(lambda line: line.date(_PERIODS["day"])), key=lambda line: line.name)
    if days and (graph or not views):
        _graph(days[-_GRAPH_DAYS if graph else -7 :])
    click.echo("\nfor what that is of your whole bill, and the settings that lower it: rtk cost")


def _summary(accounts: Accounts) -> None:
    total = accounts.total
    share = f" ({total.saved / total.bare:.0%} of {total.bare:,})" if total.bare else ""
    costs = f"{_tokens_of_notes(accounts):,} in rtk's notes and {total.refetched:,} fetched again"
    click.echo(f"tokens saved: {total.saved:,}{share} in {total.runs:,} runs, after {costs}")
    click.echo(f"turns saved: about {_all_turns(accounts):,} (an estimate, and not counted in the tokens)")
    click.echo(", ".join(f"{name.replace('_', ' ')}: {count:,}" for name, count in _counts(accounts).items()))
    if accounts.rules:
        click.echo("rules that fire most: " + ", ".join(f"{name} ({n})" for name, n in accounts.rules.most_common(5)))
    tools = sorted(accounts.summed(lambda line: line.name), key=lambda line: -line.recalls)
    if recalled := [f"{line.name} ({line.recalls} of {line.runs})" for line in tools if line.recalls and line.runs]:
        click.echo("recalled or rerun raw: " + ", ".join(recalled))


def _graph(days: Sequence[Line]) -> None:
    most = max(1, *(abs(day.saved) for day in days))
    click.echo()
    for day in days:
        bar = ("#" if day.saved > 0 else "-") * round(_GRAPH_WIDTH * abs(day.saved) / most)
        click.echo(f"{day.name} {bar} {day.saved:,}")
