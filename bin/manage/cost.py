"""`rtk cost`."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable

import click

from rtk.bin.manage.cost_report import Report, as_json, print_advice, print_text
from rtk.bin.manage.discover import part_saved
from rtk.bin.manage.progress import read_transcripts
from rtk.bin.manage.selection import Selection, selection_options
from rtk.bin.manage.terminal import inert
from rtk.core.config import Config
from rtk.core.files import Locked
from rtk.core.paths import working_dir
from rtk.hooks.cost.bill import Bill
from rtk.hooks.cost.claude import applied
from rtk.hooks.cost.claude.advisor import PIECES, Advisor
from rtk.hooks.cost.claude.settings import CLIENT
from rtk.hooks.cost.prices import Prices
from rtk.hooks.cost.reading import Reading, Saving
from rtk.hooks.cost.saved import cost_saved
from rtk.hooks.cost.usage import Request

_NAMES = click.Choice(list(PIECES), case_sensitive=False)


@click.command("cost")
@selection_options
@click.option("--apply", "to_apply", type=_NAMES, help="Show the change that this advice makes, ask, and make it.")
@click.option("--revert", "to_revert", type=_NAMES, help="Put back what was there before --apply.")
@click.option("--yes", is_flag=True, help="Do not ask for confirmation.")
def command(
    project: str | None,
    everywhere: bool,
    since: int | None,
    form: str,
    to_apply: str | None,
    to_revert: str | None,
    yes: bool,
) -> None:
    """Show where your bill goes, by your transcripts, and the settings that would lower it.

    \b
    Examples:
      rtk cost --since 30
      rtk cost --apply cache
      rtk cost --revert cache
    """
    selection = Selection(project, everywhere, since)
    if to_apply and to_revert:
        raise click.UsageError("--apply and --revert exclude each other")
    if to_apply:
        _apply(to_apply, selection, yes)
    elif to_revert:
        _revert(to_revert, yes)
    elif form == "json":
        click.echo(json.dumps(as_json(measure(selection)), indent=1))
    else:
        print_text(measure(selection))


def measure(selection: Selection, saving: Saving = part_saved) -> Report:
    def is_wanted(request: Request) -> bool:
        is_too_old = 0 < request.time < selection.start
        return not is_too_old and selection.has_folder(request.folder)

    config = Config(working_dir())
    for problem in config.problems:
        click.echo(f"rtk: {inert(str(problem))}", err=True)
    advisor = Advisor(applied.load())
    bill = Bill(Prices(config.words("cost.prices")), is_wanted, {CLIENT.name: advisor})
    reading = Reading(bill, saving)
    has_transcripts = bool(reading.sizes)
    reading.sizes = {path: size for path, size in reading.sizes.items() if selection.has_file(path)}
    read_transcripts(reading.read, reading.sizes)
    saved = cost_saved(bill, selection.has_folder)
    return Report(bill, advisor, saved, has_transcripts, reading.is_sampled)


def _apply(name: str, selection: Selection, confirmed: bool) -> None:
    report = measure(selection, saving=lambda call: 0)
    advice = next((each for each in report.advisor.advice(report.bill) if each.name == name), None)
    if not (advice and advice.edit) and name in applied.load():
        click.echo(f"{name} is applied already; to take it back: rtk cost --revert {name}")
        return
    if not advice:
        raise click.ClickException(f"`rtk cost` does not advise {name} for your requests, so nothing is changed")
    print_advice(advice)
    if not (edit := advice.edit):
        raise click.ClickException("rtk does not edit your instruction files, so nothing is changed")

    def planned() -> tuple[applied.Changes, dict[str, applied.Applied]]:
        records = applied.load()
        changes, records[name] = applied.applying(edit, records.get(name))
        return changes, records

    _confirm(planned()[0], confirmed)
    _carry_out(planned, record_first=True)
    click.echo(f"applied {name}; restart {CLIENT.title} to begin. To take it back: rtk cost --revert {name}")


def _revert(name: str, confirmed: bool) -> None:
    if not (record := applied.load().get(name)):
        raise click.ClickException(f"{name} has not been applied, so there is nothing to put back")

    def planned() -> tuple[applied.Changes, dict[str, applied.Applied]]:
        records = applied.load()
        records.pop(name, None)
        return applied.reverting(record), records

    changes, records = planned()
    if not changes:
        applied.store(records)
        click.echo(f"what {name} wrote to {record.path} has been changed since, and stays as it is now")
        return
    _confirm(changes, confirmed)
    _carry_out(planned, record_first=False)
    click.echo(f"reverted {name}")


def _confirm(changes: applied.Changes, confirmed: bool) -> None:
    for change in changes:
        if not change.path.endswith(".bak"):
            click.echo(change.diff())
    if not (confirmed or sys.stdin.isatty()):
        raise click.UsageError("nothing is changed; with no terminal to ask on, add --yes")
    if not confirmed:
        click.confirm("Make this change?", abort=True)


def _carry_out(planned: Callable[[], tuple[applied.Changes, dict[str, applied.Applied]]], record_first: bool) -> None:
    """It is planned anew, since the client may have written its settings while the question was open.

    The record outlasts the change at both ends, so that a crash leaves no change that cannot be reverted.
    """
    os.makedirs(CLIENT.folder(), exist_ok=True)
    with Locked(CLIENT.folder()):
        earlier = applied.load()
        changes, records = planned()
        if record_first:
            applied.store(records)
        for change in changes:
            try:
                change.make()
            except OSError as error:
                applied.store(earlier)
                raise click.ClickException(f"cannot write {change.path}: {error.strerror}") from None
            if change.message:
                click.echo(change.message)
        applied.store(records)
