"""Runs a command with a save around it, and tells of the save in one line."""

from __future__ import annotations

import os

from rtk.core import ledger
from rtk.core.handover import become, cannot_start, end, note_run, say
from rtk.core.paths import which
from rtk.core.shell.programs import basename
from rtk.safety.save.journal import CannotSave, Journal
from rtk.safety.undo.prune import prune_when_due

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn, Protocol

    from rtk.core.config import Config
    from rtk.safety.rules.rule_set import Rule

    class Settings(Protocol):
        """What a saver needs of the guard."""

        cwd: str
        config: Config
        as_function: bool
        stash_entries: bool

        @property
        def runner(self) -> list[str]: ...

    Saved = tuple[int, Journal] | None
    """The command's status and the record; None if there was nothing to save, and it has not run."""
    Saver = Callable[[list[str], Rule, Settings], Saved]


def run_plainly(argv: list[str]) -> int:
    from rtk.core import process  # plumbum, which a plain rm never needs
    from rtk.core.relay import Relay

    relay = Relay()
    try:
        child = process.start(argv)
    except OSError as error:
        return cannot_start(argv[0], error)
    note_run()
    with relay:
        while child.poll() is None:
            os.read(relay.wakeup, 512)
            relay.pass_on(child.pid)
    return child.returncode


# Each saver imports its module itself, since `rm` should not wait for git's.


def _removal(argv: list[str], rule: Rule, guard: Settings) -> Saved:
    from rtk.safety.save import remove

    return remove.remove(argv, run_plainly)


def _overwrite(argv: list[str], rule: Rule, guard: Settings) -> Saved:
    from rtk.safety.save import overwrite

    return overwrite.run_saved(argv, run_plainly)


def _operands(argv: list[str], rule: Rule, guard: Settings) -> Saved:
    from rtk.safety.save import remove

    return remove.with_operands_saved(argv, run_plainly)


def _repository(argv: list[str], rule: Rule, guard: Settings) -> Saved:
    from rtk.safety.save.git import commands

    if rule.action == "rewrite":
        return commands.pop_saved(argv, run_plainly)
    return commands.run_saved(argv, run_plainly, guard.stash_entries)


def _find(argv: list[str], rule: Rule, guard: Settings) -> Saved:
    from rtk.safety.save import find_delete

    if "-delete" in argv:
        become(find_delete.rewritten(argv, guard.runner))
    return _BY_ACTION[rule.action](argv, rule, guard)


_BY_PROGRAM: dict[str, Saver] = {
    "rm": _removal,
    "unlink": _removal,
    "mv": _overwrite,
    "cp": _overwrite,
    "truncate": _overwrite,
    "find": _find,
    "git": _repository,
}
"""A program that rtk knows is saved in its own way, so that no rule can put a weaker save in its place."""
_BY_ACTION: dict[str, Saver] = {"trash": _operands, "snapshot": _repository}


def run_saved(argv: list[str], rule: Rule, guard: Settings) -> NoReturn:
    if not which(argv[0], os.environ.get("PATH", os.defpath)):
        become(argv)
    saver = _BY_PROGRAM.get(basename(argv[0])) or _BY_ACTION[rule.action]
    try:
        done = saver(argv, rule, guard)
    except (CannotSave, OSError) as error:
        _refuse(error, rule.env_var)
    if done is None:
        become(argv)
    status, journal = done
    _report(journal, "moved to the trash" if rule.action == "trash" else "saved first", rule.name, guard)
    end(status)


def delete_for_find(names: list[str], taken_over: list[str], guard: Settings) -> NoReturn:
    from rtk.safety.save import find_delete

    try:
        status, journal = find_delete.delete(names, taken_over)
    except (CannotSave, OSError) as error:
        _refuse(error, "RTK_SAFE_COMMANDS")
    what = "saved first" if len(names) > find_delete.MOST_FOR_THE_TRASH else "moved to the trash"
    _report(journal, what, "rm-to-trash", guard)
    end(status)


def _refuse(error: Exception, switch: str) -> NoReturn:
    way_on = f"put {switch}=0 before the command" if switch else "switch the rule off"
    say(f"refused: {error}. To go on with no undo, and only if the user wants that, {way_on}.")
    end(2)


def _report(journal: Journal, what: str, rule: str, guard: Settings) -> None:
    note_run()
    if journal.store:
        journal.finish()
    if journal.should_announce(quiet=guard.as_function):
        say(f"{what}; to take it back: rtk undo {journal.key}")
    if journal.saves > 0:
        ledger.add("saved", rule, guard.cwd, call=journal.key)
        prune_when_due(journal, guard.config)
