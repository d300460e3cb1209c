"""What taking back some calls would do, and doing it, as one step."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rtk.core import git_files
from rtk.core.calls import new_id
from rtk.core.files import Locked
from rtk.core.paths import inside, upward
from rtk.safety.records import Record
from rtk.safety.save.checkpoint.database import Database
from rtk.safety.save.checkpoint.manual import recording_undo
from rtk.safety.save.journal import CannotSave, Journal
from rtk.safety.undo.file_step import is_git_setting
from rtk.safety.undo.git_steps import GitStep
from rtk.safety.undo.in_use import InUse
from rtk.safety.undo.open_files import OpenFiles
from rtk.safety.undo.part import Choice, Part
from rtk.safety.undo.pathspec import Pathspecs, with_parents
from rtk.safety.undo.planned import PlannedProject, equal, on_disk
from rtk.safety.undo.restorer import Restorer
from rtk.safety.undo.stack import Request
from rtk.safety.undo.step import Conflict, Effect, Scope


class Author(NamedTuple):
    """Whose an undo is. `client` is "" if a person has typed it."""

    client: str
    session: str


def new_scope(scratch: str, force: bool = False) -> Scope:
    return Scope(Pathspecs(), (), force, PlannedProject(), OpenFiles(), scratch)


class UndoPlan:
    """`choices` are newest first, and `undos` are the records of all earlier undos."""

    def __init__(self, choices: Sequence[Choice], undos: Sequence[Record], scratch: str, force: bool) -> None:
        self._choices, self._undos = choices, undos
        self.scope = scope = new_scope(scratch, force)
        self.has_skipped = any(choice.spared for choice in choices)
        self.parts = [Part(choice, scope, undos) for choice in choices]
        together = {part.call.key for part in self.parts}
        conflicts: list[Conflict] = []
        effects: list[Effect] = []
        self._subjects: list[set[str]] = []  # of each part
        for part in self.parts:
            part.unpack()
            own_conflicts, own_effects = part.conflicts(together), part.effects()
            conflicts += own_conflicts
            effects += own_effects
            self._subjects.append({each.subject for each in own_conflicts} | {each.subject for each in own_effects})
            for step in part.steps:
                step.foresee(scope.project)
        self.effects = self._net(effects)
        self.in_use = InUse(self.effects, scope)
        self.conflicts = list(dict.fromkeys(conflicts + self.in_use.conflicts))

    def without_conflicts(self) -> UndoPlan:
        """A plan for the rest. It leaves a file with a conflict wholly alone, whichever call has changed it."""
        plan, reasons = self, dict[str, str]()
        while plan.conflicts and not any(each.stops_all or each.subject in reasons for each in plan.conflicts):
            reasons |= {each.subject: each.reason for each in plan.conflicts}
            choices = []
            for choice, subjects in zip(self._choices, self._subjects, strict=True):
                above = with_parents(subjects)
                spared = {each for each in reasons if each in above or not subjects.isdisjoint(upward(each))}
                choices.append(choice._replace(spared=spared))
            plan = UndoPlan(choices, self._undos, self.scope.scratch, force=False)
        plan.effects += [Effect("leave", subject, f"skipped, {reason}") for subject, reason in reasons.items()]
        return plan

    def _net(self, effects: list[Effect]) -> list[Effect]:
        """One for each subject. The last step has the last word, so an earlier copy makes up for a lacking one."""
        last: dict[str, Effect] = {}
        merged = {effect.subject for effect in effects if effect.verb == "merge"}
        for effect in effects:
            if effect.verb != "leave" or effect.subject not in last:
                last[effect.subject] = effect
        found = []
        for subject, effect in last.items():
            if effect.verb != "lack" and "/.git/" in subject and not is_git_setting(subject):
                continue
            if effect.verb in ("restore", "merge", "remove") and self._stays_as_it_is(effect):
                continue
            found.append(effect._replace(verb="merge") if effect.verb == "restore" and subject in merged else effect)
        return found

    def _stays_as_it_is(self, effect: Effect) -> bool:
        path = effect.subject
        if not path.startswith("/"):
            return False
        if effect.verb == "remove":
            return not os.path.lexists(path)
        if len(self.parts) == 1 or not self.scope.project.is_planned(path):
            return False
        now = on_disk(path)
        has_log = os.path.exists(f"{path}-wal")
        return now is not None and not (now.state.is_folder or has_log) and equal(now, self.scope.project.at(path))

    def subjects(self, *verbs: str) -> list[str]:
        return sorted(effect.subject for effect in self.effects if effect.verb in verbs)

    def carry_out(
        self, text: str, request: Request, author: Author, nearby: Mapping[Database, str]
    ) -> tuple[Journal, str]:
        """The undo's own record, and what went wrong. It stops at the first failure, and can then be repeated."""
        journal = Journal(text, key=new_id())
        journal.client, journal.session = author
        journal.add("request", **request._asdict())
        if self.scope.force and self.conflicts:
            journal.add("overwrote")
        restorer = Restorer(journal, self.scope.open_files)
        with contextlib.ExitStack() as stack:
            for database, root, paths in self._touched(nearby):
                stack.enter_context(
                    recording_undo(database, root, journal.key, author.session, text, paths, author.client)
                )
            try:
                for part, subjects in zip(self.parts, self._subjects, strict=True):
                    lacking = [each for each in self.effects if each.verb == "lack" and each.subject in subjects]
                    files = part.call.record.files
                    with Locked(files[0]) if files else contextlib.nullcontext():  # against pruning
                        part.carry_out(restorer, lacking)
            except (OSError, CannotSave) as error:
                path = f"{error.filename}: " if isinstance(error, OSError) and error.filename else ""
                return journal, f"{path}{getattr(error, 'strerror', None) or error}"
            finally:
                journal.tags = {}
                journal.finish()
        return journal, ""

    def _touched(self, nearby: Mapping[Database, str]) -> Iterator[tuple[Database, str, list[str]]]:
        """Each checkpoint that has to note this undo, with its root and the paths to look at."""
        steps = [step for part in self.parts for step in part.steps]
        written = {path for step in steps for path in step.paths()}
        git_dirs = {step.repository.git_dir for step in steps if isinstance(step, GitStep)}
        checkpoints = [checkpoint for part in self.parts for checkpoint in part.call.checkpoints]
        own = {checkpoint.database: checkpoint.root for checkpoint in checkpoints}
        for database, root in {**nearby, **own}.items():
            edited = {path for each in checkpoints if each.database is database for path in each.own}
            paths = [path for path in written if inside(path, root) or path in edited]
            git_dir = git_files.git_dir(root)
            paths += [folder for folder in git_dirs if inside(folder, root) and folder != git_dir]
            if git_dir in git_dirs:
                paths.append(".git")
            elif paths and git_dir:
                paths.append(f"{git_dir}/HEAD")  # a redo checks that the branch is the same
            if paths or database in own:
                yield database, root, sorted(paths)
