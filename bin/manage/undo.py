"""`rtk undo`."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import tempfile
import time
from collections.abc import Iterable, Sequence

import click

from rtk.bin.manage import stored
from rtk.core import ledger
from rtk.core.config import Config
from rtk.core.files import Locked
from rtk.core.paths import inside, working_dir
from rtk.safety import stores
from rtk.safety.save.journal import NOTES, CannotSave
from rtk.safety.save.trash import located
from rtk.safety.undo import prune
from rtk.safety.undo.history import History, SavedCall
from rtk.safety.undo.plan import UndoPlan, bring_up_to_date
from rtk.safety.undo.step import Effect

_MOST_NAMED = 20
_MOST_LISTED = 40


class _Command(click.Command):
    """Keeps what follows `--` apart, so that the ID may be left out."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        at = args.index("--") if "--" in args else len(args)
        ctx.meta["paths"] = args[at + 1 :]
        return super().parse_args(ctx, args[:at])


@click.command("undo", cls=_Command)
@click.argument("key", metavar="[ID] [-- PATH...]", required=False)
@click.option("--list", "listing", is_flag=True, help="Show what can be taken back in this project.")
@click.option("--all", "everything", is_flag=True, help="With --list: every project. With --purge: all data.")
@click.option("--dry-run", "-n", is_flag=True, help="Show what would change, and change nothing.")
@click.option("--force", "-f", is_flag=True, help="Go on over later work, which is saved first.")
@click.option("--purge", is_flag=True, help="Delete all of rtk's saves now, or those of ID.")
@click.pass_context
def command(
    context: click.Context, /, key: str | None, listing: bool, everything: bool, dry_run: bool, force: bool, purge: bool
) -> None:
    """Take back the last shell call that overwrote or deleted something in this project.

    \b
    Examples:
      rtk undo
      rtk undo --list
      rtk undo k3f9a2m --dry-run
      rtk undo k3f9a2m -- src/app.py
    """
    cwd, only = working_dir() or os.environ.get("PWD", ""), [located(path) for path in context.meta["paths"]]
    if purge and (listing or dry_run or only):
        raise click.UsageError("--purge goes with no other option, and with no path")
    try:
        with (
            contextlib.closing(History(cwd)) as history,
            tempfile.TemporaryDirectory() as scratch,
            Locked(history.root) if os.access(history.root, os.R_OK) else contextlib.nullcontext(),
        ):
            session = _Session(history, key.lower() if key else "", scratch, only, looking=listing or dry_run or purge)
            if purge:
                session.purge()
                if not key:
                    stored.delete_all() if everything else stored.tell_what_is_left()
            elif listing:
                session.show(everything)
            else:
                session.undo(dry_run, force)
    except BrokenPipeError:
        raise  # click ends quietly
    except (CannotSave, OSError, sqlite3.Error) as error:
        raise click.ClickException(_printable(str(error))) from None


class _Session:
    def __init__(self, history: History, key: str, scratch: str, only: Sequence[str], looking: bool) -> None:
        self._history, self._key, self._scratch, self._only = history, key, scratch, only
        self._nearby = {database: root for database, root in history.databases.items() if history.is_here(root)}
        stale = {each: root for each, root in self._nearby.items() if not looking or any(each.calls("last IS NULL"))}
        bring_up_to_date(stale, by_rtk=False)
        self._calls = history.calls()
        self._undos = [call.record for call in self._calls if call.record.is_of_an_undo]
        if key:
            self._calls = [call for call in self._calls if any(record.key == key for record in call.records)]
            if not self._calls:
                hint = "; for a path, write rtk undo -- PATH" if os.path.lexists(key) else ""
                raise click.ClickException(f"there is no save {_printable(key)}; `rtk undo --list` shows them{hint}")

    def _plan(self, call: SavedCall) -> UndoPlan:
        return UndoPlan(call, self._undos, self._scratch, self._only)

    def _named(self, subjects: Iterable[str], most: int = _MOST_NAMED) -> str:
        names, history = list(dict.fromkeys(subjects)), self._history
        shown = (os.path.relpath(name, history.cwd) if inside(name, history.root) else name for name in names[:most])
        return _printable(", ".join(shown)) + (f" and {len(names) - most} more" if len(names) > most else "")

    def purge(self) -> None:
        history = self._history
        pruning = prune.Pruning(stores.main(), history.stores, Config(history.cwd), os.environ)
        found = [record for call in self._calls for record in call.records if record.files]
        in_databases = prune.disk_use([stores.checkpoints(os.environ)])
        sizes = {record: pruning.size(record) for record in found}
        for database in history.databases if self._key else ():
            database.forget(call.key for call in self._calls)
        for name in () if self._key else stores.checkpoint_names(os.environ):
            stores.delete_checkpoints(name, os.environ)
        stores.delete_damaged(0 if self._key else time.time(), os.environ)
        left = [record.key for record in found if not pruning.discard(record)]
        freed = sum(size for record, size in sizes.items() if record.key not in left)
        freed += max(0, in_databases - prune.disk_use([stores.checkpoints(os.environ)]))
        click.echo(f"deleted {len(self._calls) - len(left)} record(s), {freed / 1e6:.1f} MB")
        if left:
            raise click.ClickException(f"cannot delete {', '.join(left)}; is the store read-only here?")

    def show(self, everything: bool) -> None:
        from rtk.bin.manage.output import table

        rows: list[tuple[str, ...]] = []
        for call in self._calls:
            if len(rows) == _MOST_LISTED and not everything:
                rows.append(("...", "", "", "--all shows older calls too", ""))
                break
            if (everything or self._key or self._history.belongs_here(call)) and (row := self._row(call)):
                rows.append(row)
        if rows:
            table(("ID", "when", "state", "command", "files"), rows)
        else:
            click.echo("nothing is saved for this project")

    def _row(self, call: SavedCall) -> tuple[str, str, str, str, str] | None:
        saved = bool(call.saves) or any(checkpoint.own for checkpoint in call.checkpoints)
        if not (saved or call.was_undone):
            return None
        undos = {mark["of"] for mark in call.record.of_kind("undoing")}
        own_undos = [record for record in self._undos if record.key in undos]
        undone = [entry for record in own_undos for entry in record.entries]
        if not saved and undone and all(entry["kind"] in NOTES for entry in undone):  # its undo could restore nothing
            return call.key, _age(call.time), "not held", _short(call.command), ""
        restored = (path for record in own_undos for change in record.all_changes for path in change.paths)
        files = call.paths() or sorted(path for path in restored if "/.git/" not in path)
        names = [self._named(files, 5)] * bool(files) + ["(git)"] * (call.changes_git() or not files)
        return call.key, _age(call.time), "saved" if saved else "undone", _short(call.command), ", ".join(names)

    def _choose(self) -> UndoPlan:
        for call in self._calls:
            if self._key or self._history.belongs_here(call):
                plan = self._plan(call)
                if self._key or (plan.destroys() and (not self._only or plan.effects())):
                    return plan
        subject = "for these paths" if self._only else "in this project"
        raise click.ClickException(f"nothing to undo {subject}; `rtk undo --list --all` shows all that is saved")

    def undo(self, dry_run: bool, force: bool) -> None:
        plan = self._choose()
        call = plan.call
        title = f"`{_short(call.command)}` ({_age(call.time)}, {call.key})"
        if not dry_run:
            plan.unpack()
        conflicts = plan.conflicts()
        if conflicts and not force:
            reasons = [f"  {self._named([subject])} {reason}" for subject, reason in conflicts[:_MOST_NAMED]]
            reasons += [f"  and {len(conflicts) - _MOST_NAMED} more"] * (len(conflicts) > _MOST_NAMED)
            if dry_run:
                self._preview(title, plan.effects())
            raise click.ClickException(
                "\n".join([f"{title} {'would not be' if dry_run else 'was not'} taken back, because", *reasons])
                + f"\nNothing has changed. `rtk undo {call.key} -- PATH` takes back part; --force takes back all,"
                " and saves what it overwrites."
            )
        effects = plan.effects()
        if not effects and not plan.destroys():
            raise click.ClickException(self._why_nothing(plan))
        if dry_run:
            self._preview(title, effects)
        else:
            self._carry_out(plan, title, effects, bool(conflicts))

    def _why_nothing(self, plan: UndoPlan) -> str:
        if self._only:
            return f"{plan.call.key} has nothing to take back in {self._named(self._only)}"
        if plan.call.was_undone:
            return f"{plan.call.key} has been taken back already"
        others = plan.left_alone()
        return f"{plan.call.key} changed nothing" + (
            f"; something else changed {self._named(others)}" if others else ""
        )

    def _preview(self, title: str, effects: list[Effect]) -> None:
        click.echo(f"taking back {title} would")
        for verb, subject, reason in sorted(effects, key=lambda effect: effect.subject):
            name = self._named([subject])
            click.echo(f"  not restore {name}: {reason}" if verb == "lack" else f"  {verb} {name}")

    def _carry_out(self, plan: UndoPlan, title: str, effects: list[Effect], forced: bool) -> None:
        call, cwd = plan.call, self._history.cwd
        journal, failures = plan.carry_out(forced)
        bring_up_to_date(self._nearby | {database: root for database, root, _ in call.rows}, by_rtk=True)
        if failures:
            raise click.ClickException(
                f"taking back {title} stopped part of the way: {_printable(failures[0])}\n"
                f"Nothing is lost. Run it again once that is mended, or take it back with `rtk undo {journal.key}`."
            )
        lacking = [effect for effect in effects if effect.verb == "lack"]
        if len(lacking) < len(effects) or not effects:
            click.echo(f"took back {'part of ' * bool(lacking or self._only)}{title}")
            ledger.add("undone", "undo", cwd, call=call.key)
        for verb, done in (("restore", "restored"), ("remove", "removed")):
            if subjects := [effect.subject for effect in effects if effect.verb == verb]:
                click.echo(f"{done} {self._named(sorted(subjects))}")
        if journal.saves:
            self._caution(plan, journal.key, forced)
        prune.prune_when_due(journal, Config(cwd))
        if lacking:
            reasons = (f"  {self._named([subject])}: {reason}" for _, subject, reason in lacking[:_MOST_NAMED])
            raise click.ClickException("\n".join([f"of {title}, not restored:", *reasons]))

    def _caution(self, plan: UndoPlan, redo: str, forced: bool) -> None:
        call = plan.call
        if others := plan.left_alone():
            click.echo(f"left alone, as something else changed them during the call: {self._named(others)}")
        overlaps = sorted({key for checkpoint in call.checkpoints for key in checkpoint.overlaps})
        unended = any(row.outcome != "finished" for _, _, row in call.rows)
        if forced:
            click.echo(f"what that overwrote is saved; to get it back: rtk undo {redo}")
        elif overlaps or unended:
            doubt = f"{', '.join(overlaps)} ran at the same time" if overlaps else "the call never reported its end"
            click.echo(f"{doubt}; if any of this was another's work, get it back with: rtk undo {redo}")
        else:
            click.echo(f"to redo: rtk undo {redo}")


def _age(then: float) -> str:
    seconds = max(0, int(time.time() - then))
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= size:
            return f"{seconds // size} {unit}{'s' * (seconds >= 2 * size)} ago"
    return f"{seconds} second{'s' * (seconds != 1)} ago"


def _short(command: str) -> str:
    line = " ".join(command.split())
    return _printable(line if len(line) <= 80 else line[:77] + "...")


def _printable(text: str) -> str:
    """File names are bytes, and may hold line ends."""
    return "".join(char if char.isprintable() else "?" for char in text)
