"""What `rtk undo` and `rtk redo` share: choosing, planning, and refusing or going ahead."""

from __future__ import annotations

import contextlib
import os
import shlex
import sqlite3
import tempfile
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import click

from rtk.bin.manage.terminal import inert
from rtk.bin.manage.undo_report import Names, Report, short, title_of
from rtk.core import ledger
from rtk.core.config import Config
from rtk.core.conversation import typed_in
from rtk.core.files import Locked
from rtk.core.paths import working_dir
from rtk.safety.history.caller import is_visiting
from rtk.safety.save.journal import CannotSave
from rtk.safety.undo import prune
from rtk.safety.undo.choice import Chooser, NothingToDo, unmatched
from rtk.safety.undo.history import History
from rtk.safety.undo.part import Choice
from rtk.safety.undo.pathspec import BadPathspec, Pathspecs
from rtk.safety.undo.plan import Author, UndoPlan
from rtk.safety.undo.saved_call import SavedCall
from rtk.safety.undo.stack import Request

_Function = TypeVar("_Function", bound=Callable[..., None])
_OPTIONS = (
    click.option("--dry-run", "-n", is_flag=True, help="Show what would change, and change nothing."),
    click.option("--diff", "-p", is_flag=True, help="Like --dry-run, with the diff."),
    click.option("--skip-conflicts", is_flag=True, help="Leave what has a conflict, and take back the rest."),
    click.option("--force", "-f", is_flag=True, help="Go on over later work, which is saved first."),
)


def options(function: _Function) -> _Function:
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


class Manner(NamedTuple):
    dry_run: bool
    diff: bool
    skip_conflicts: bool
    force: bool

    @classmethod
    def of(cls, dry_run: bool, diff: bool, skip_conflicts: bool, force: bool) -> Manner:
        if skip_conflicts and force:
            raise click.UsageError("--skip-conflicts keeps later work and --force overwrites it; choose one")
        return cls(dry_run or diff, diff, skip_conflicts, force)


class Task(NamedTuple):
    """`title` names what is taken back, and `text` is the command for the history. `is_guess`: nothing named it."""

    choices: list[Choice]
    title: str
    text: str
    is_redo: bool = False
    is_guess: bool = False


@contextlib.contextmanager
def opened(words: Sequence[str] = (), scan_all: bool = False) -> Iterator[Project]:
    """The project of the working folder, locked against other undos. `words` are pathspecs."""
    cwd = working_dir() or os.environ.get("PWD", "")
    try:
        with (
            contextlib.closing(History(cwd)) as history,
            tempfile.TemporaryDirectory() as scratch,
            Locked(history.root) if os.access(history.root, os.R_OK) else contextlib.nullcontext(),
        ):
            history.bring_up_to_date(scan_all)
            yield Project(history, Pathspecs(words, cwd), scratch)
    except BrokenPipeError:
        raise  # click ends quietly
    except (BadPathspec, NothingToDo, CannotSave, OSError, sqlite3.Error) as error:
        raise click.ClickException(inert(str(error))) from None


class Project:
    def __init__(self, history: History, only: Pathspecs, scratch: str) -> None:
        self.history, self.only, self._scratch = history, only, scratch
        agent = typed_in()
        self._agent = agent if agent and agent.session else None  # one that cannot be told reaches what a person does
        self.chooser = Chooser(history, self._agent.session if self._agent else None, scratch)

    def call(self, key: str) -> SavedCall:
        if call := self.chooser.with_key(key.lower()):
            return call
        hint = "; for a path, write rtk undo -- PATH" if os.path.lexists(key) else ""
        raise NothingToDo(f"there is no save {key}; `rtk undo --list` shows them{hint}")

    def last(self) -> Task:
        return self._task(self.chooser.last(self.only))._replace(is_guess=True)

    def last_undo(self) -> Task:
        return self._task(self.chooser.last_undo())._replace(is_guess=True)

    def named(self, call: SavedCall) -> Task:
        choices = self.chooser.named(call, self.only)
        if not choices:
            raise NothingToDo(f"nothing of {call.key} is left to take back")
        if call.kind == "prompt":
            return Task(choices, f'all that was done for "{short(call.command)}" ({call.key})', f"rtk undo {call.key}")
        return self._task(choices)

    def _task(self, choices: list[Choice]) -> Task:
        oldest = choices[-1].call
        requests = [request for choice in choices if (request := self.history.stack.request(choice.call.key))]
        if any(choice.call.kind != "undo" for choice in choices) or any(request.is_redo for request in requests):
            return Task(choices, self._title(oldest, len(choices)), f"rtk undo {oldest.key}")
        keys = {key for request in requests for key in request.keys}
        undone = [call for call in self.chooser.calls if call.key in keys]
        if undone and "--to" not in oldest.command.split():
            return Task(choices, f"the undo of {self._title(undone[-1], len(undone))}", "rtk redo", is_redo=True)
        return Task(choices, self._title(oldest), "rtk redo", is_redo=True)

    def _title(self, first: SavedCall, count: int = 1) -> str:
        later = f" and {count - 1} later change{'s' * (count > 2)}" if count > 1 else ""
        return title_of(first, Names(self.history)) + later

    def since(self, text: str, others: bool) -> Task:
        order, session, moment = self._point(text)
        choices = self.chooser.since(order, None if others else session, self.only)
        if not choices:
            raise NothingToDo(f"nothing to take back since {moment}; --others takes what others did as well")
        command = f"rtk undo --to {text}{' --others' * others}"
        return Task(choices, f"all changes since {moment}", command, is_guess=not others)

    def _point(self, text: str) -> tuple[float, str, str]:
        """Its stamp, the conversation that is meant, and words for it."""
        if call := self.chooser.with_key(text.lower()):
            if not self.history.belongs_here(call):
                raise NothingToDo(f"{call.key} is of another project; run rtk undo there")
            is_anyones = call.kind == "outside" or self._agent is not None
            moment = f'the prompt "{short(call.command)}" ({call.key})' if call.kind == "prompt" else self._title(call)
            return call.order, self.chooser.last_session() if is_anyones else call.session, f"before {moment}"
        from rtk.safety.history import points, timeline  # only needed here

        entries = timeline.Timeline(self.history.cwd, history=self.history)
        try:
            point = points.resolve(entries, text, entries.conversation())
        except timeline.NoSuchPoint as error:
            raise NothingToDo(str(error)) from None
        session = point.conversation.session if point.conversation else ""
        return point.order, session, inert(point.title.removeprefix("when "))

    def take_back(self, task: Task, manner: Manner) -> None:
        if manner.diff and not all(self._may_read(choice.call) for choice in task.choices):
            raise NothingToDo("that change is of another project, so its diff is not shown here")
        plan = whole = UndoPlan(task.choices, self.chooser.undos, self._scratch, manner.force)
        if any(each.subject.startswith("/") and not os.path.lexists(each.subject) for each in plan.conflicts):
            self.history.bring_up_to_date(always=True)  # the file may have been renamed since the last scan
            plan = whole = UndoPlan(task.choices, self.chooser.undos, self._scratch, manner.force)
        if missing := unmatched(self.only.wanted, self.only, plan.parts):
            words = ", ".join(spec.word for spec in missing)
            raise NothingToDo(f"nothing of {task.title} matches {words}; nothing has changed")
        if manner.skip_conflicts:
            plan = whole.without_conflicts()
        report = Report(plan, task.title, self.history)
        is_refused = bool(plan.conflicts) and not manner.force
        has_work = bool(plan.subjects("restore", "merge", "remove"))
        if manner.dry_run and plan.effects:
            report.preview(manner.diff)
        if is_refused:
            raise click.ClickException(self._refusal(task, plan, report))
        if not has_work and (plan.effects or not task.is_guess):
            raise click.ClickException(self._why_nothing(task, plan, report))
        if not manner.dry_run:
            self._carry_out(task, plan, report)

    def _may_read(self, call: SavedCall) -> bool:
        if self._agent is None or call.session == self._agent.session:
            return True
        return self.history.belongs_here(call) and not is_visiting(self.history.root)

    def _refusal(self, task: Task, plan: UndoPlan, report: Report) -> str:
        can_skip = not any(conflict.stops_all for conflict in plan.conflicts)
        return (
            f"cannot take back {task.title}, because{report.conflicts()}\nNothing has changed. "
            + "--skip-conflicts takes back the rest; " * can_skip
            + "--force takes back all, and saves what it overwrites."
        )

    def _why_nothing(self, task: Task, plan: UndoPlan, report: Report) -> str:
        call = task.choices[-1].call
        if plan.subjects("lack"):
            message = f"cannot take back {task.title}; not restored:{report.reasons('lack', 'leave')}"
        elif plan.effects:
            message = f"{task.title} changed nothing that can be taken back:{report.reasons('leave')}"
        elif all(choice.call.marks for choice in task.choices):
            return f"{call.key} has been taken back already"
        else:
            return f"{task.title} changed nothing"
        earlier = self.chooser.before(call) if task.is_guess and not self.only else None
        advice = f" To take back {self._title(earlier)} instead: rtk undo {earlier.key}" if earlier else ""
        return f"{message}\nNothing has changed.{advice}"

    def _carry_out(self, task: Task, plan: UndoPlan, report: Report) -> None:
        history, calls = self.history, [choice.call for choice in task.choices]
        session = next((call.session for call in calls if call.session), "")
        author = Author(*self._agent) if self._agent else Author("", session)
        words = dict.fromkeys(word for choice in task.choices for word in choice.only.words)
        request = Request([call.key for call in calls], task.is_redo, tuple(words), task.choices[0].only.cwd)
        text = f"{task.text} -- {shlex.join(words)}" if words else task.text
        leaves_some = any(map(_leaves_some, task.choices))
        journal, failure = plan.carry_out(text, request, author, history.nearby)
        if failure:
            raise click.ClickException(
                f"taking back {task.title} stopped part of the way: {inert(failure)}\n"
                f"Nothing is lost. Run it again once that is mended, or take it back with `rtk undo {journal.key}`."
            )
        is_partial = leaves_some or bool(plan.subjects("lack")) or plan.has_skipped
        click.echo(f"took back {'part of ' * is_partial}{task.title}")
        if task.is_guess and not self._agent and session and not task.is_redo:
            click.echo(f"of {self._conversation(calls)}")
        ledger.add("undone", "undo", history.cwd, call=calls[-1].key)
        report.done()
        if journal.saves:
            report.way_back(journal.key, task.is_redo)
        prune.prune_when_due(journal, Config(history.cwd))
        if shortcomings := report.shortcomings():
            raise click.ClickException(shortcomings)

    def _conversation(self, calls: list[SavedCall]) -> str:
        call = next(call for call in calls if call.session)
        prompt = self.chooser.last_prompt(call.session)
        topic = f', whose last prompt was "{short(prompt.command)}"' if prompt else ""
        return inert(f"the {call.client + ' ' if call.client else ''}conversation {call.session[:8]}{topic}")


def _leaves_some(choice: Choice) -> bool:
    """Whether its paths choose less than all that the call did."""
    call, only = choice.call, choice.only
    return bool(only) and (call.changes_git() or not all(map(only.matches, call.paths())))
