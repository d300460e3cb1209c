"""Which entries `rtk undo` and `rtk redo` take back."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from rtk.core.files import digest
from rtk.safety.undo import target, unsaved
from rtk.safety.undo.history import History
from rtk.safety.undo.part import Choice, Part
from rtk.safety.undo.pathspec import Pathspec, Pathspecs
from rtk.safety.undo.plan import new_scope
from rtk.safety.undo.saved_call import SavedCall

_BY_AGENTS = ("shell", "edit", "undo")


class NothingToDo(Exception):
    """The message is for the user."""


class Chooser:
    """`session` is the conversation of the agent that has typed the command, and None for a person."""

    def __init__(self, history: History, session: str | None, scratch: str) -> None:
        self._history, self._stack, self._session = history, history.stack, session
        self._scope = new_scope(scratch)
        self.calls = history.calls()
        self._by_key = {record.key: call for call in self.calls for record in call.records}
        self.undos = [call.record for call in self.calls if call.record.is_of_an_undo]

    def with_key(self, key: str) -> SavedCall | None:
        return self._by_key.get(key)

    def _here(self) -> Iterator[SavedCall]:
        return (call for call in self.calls if call.kind in _BY_AGENTS and self._history.belongs_here(call))

    def last_session(self) -> str:
        """The conversation that is meant: the agent's own, or the last whose changes to the project still stand."""
        if self._session is not None:
            return self._session
        for call in self._here():
            for choice in self._standing_for(call):
                if choice.call.session and choice.call.has_changes:
                    return choice.call.session
        return ""

    def _in_reach(self, session: str | None) -> Iterator[SavedCall]:
        """Of one conversation or of all, with what was saved where no hook has told of a conversation."""
        return (call for call in self._here() if session is None or not call.session or _is_of(call, session))

    def _standing_for(self, call: SavedCall) -> list[Choice]:
        """A call stands for itself, a redo for the calls that it made again, and an undo for none."""
        if call.kind != "undo":
            return [Choice(call, Pathspecs())]
        request = self._stack.request(call.key)
        if not request or not request.is_redo:
            return []
        undos = [undo for key in request.keys if (undo := self._stack.request(key))]
        if not undos:  # the undo of an earlier release names no calls
            return [] if call.is_undone else [Choice(call, Pathspecs())]
        only = Pathspecs(undos[0].words, undos[0].cwd)
        keys = {key for undo in undos for key in undo.keys}
        return [Choice(each, only) for each in self.calls if each.key in keys and not each.is_undone]

    def _part(self, choice: Choice) -> Part:
        return Part(choice, self._scope, self.undos)

    def last(self, only: Pathspecs) -> list[Choice]:
        """The last step that overwrote or deleted something. With paths, the last one for each of them."""
        sessions = [self.last_session()] if self._session is not None or not only else []
        for session in [*sessions, None] if self._session is None else sessions:
            if found := self._last_for(only, session) if only else self._last_step(session):
                return found
        subject = f"for {', '.join(only.words)}" if only else "in this project"
        whose = " by this conversation" if self._session else ""
        raise NothingToDo(f"nothing to undo {subject}{whose}; `rtk undo --list --all` shows all that is saved")

    def before(self, later: SavedCall) -> SavedCall | None:
        """The call that a bare undo would take if this one were not there."""
        choices = self._last_step(later.session or self._session, later.order)
        return choices[0].call if choices else None

    def last_prompt(self, session: str) -> SavedCall | None:
        return next((call for call in self.calls if call.kind == "prompt" and call.session == session), None)

    def _last_step(self, session: str | None, before: float = math.inf) -> list[Choice]:
        for call in self._in_reach(session):
            if call.order >= before:
                continue
            if call.kind == "undo" and call.record.of_kind("overwrote") and not call.is_undone:
                return [Choice(call, Pathspecs())]  # so that `--force` is easy to take back
            choices = self._standing_for(call)
            if call.kind == "undo" and any(self._part(choice).effects() for choice in choices):
                return choices
            if call.kind != "undo" and target.destroys(self._part(choices[0])):
                return choices
        return []

    def _last_for(self, only: Pathspecs, session: str | None) -> list[Choice]:
        found: list[Choice] = []
        missing = only.wanted
        for call in self._in_reach(session):
            if call.kind == "undo":
                continue
            part = self._part(Choice(call, only.narrowed(missing)))
            left = unmatched(missing, only, [part])
            if (len(left) < len(missing) or not missing) and part.effects() and target.destroys(part):
                found.append(Choice(call, only.narrowed(spec for spec in missing if spec not in left)))
                if not (missing := left):
                    return found
        if found:
            raise NothingToDo(f"nothing to undo for {', '.join(spec.word for spec in missing)}; nothing has changed")
        return []

    def named(self, call: SavedCall, only: Pathspecs) -> list[Choice]:
        """An ID. That of a prompt stands for all that was done for it."""
        if call.kind == "prompt":
            seqs = {database: row.seq for database, _, row in call.rows}
            for_it = (each for each in self.calls if any(seqs.get(db) == row.prompt for db, _, row in each.rows))
            return [Choice(each, only) for each in for_it if each.kind in ("shell", "edit") and _has_something(each)]
        request = self._stack.request(call.key)
        if request and request.is_redo:
            return [Choice(choice.call, only or choice.only) for choice in self._standing_for(call)]
        return [Choice(call, only, is_named=True)]

    def last_undo(self) -> list[Choice]:
        """With the earlier attempts at it, which were killed or failed part of the way."""
        undos = (call for call in self._in_reach(self._session) if call.kind == "undo" and not call.is_undone)
        found: list[SavedCall] = []
        for call in undos:
            request = self._stack.request(call.key)
            if request and request.is_redo:
                continue
            if found and not self._was_finished_by(call, found[-1]):
                break
            found.append(call)
        if not found:
            raise NothingToDo("nothing to redo in this project" + (" by this conversation" if self._session else ""))
        return [Choice(call, Pathspecs()) for call in found]

    def _was_finished_by(self, undo: SavedCall, later: SavedCall) -> bool:
        request, again = self._stack.request(undo.key), self._stack.request(later.key)
        if not (request and again):
            return False
        left = [key for key in request.keys if all(mark.get("by") != undo.key for mark in self._stack.marks(key))]
        return not set(left).isdisjoint(again.keys)

    def since(self, order: float, session: str | None, only: Pathspecs) -> list[Choice]:
        """All that a conversation has done from that stamp on, or with None all that anyone has."""
        later = [call for call in self.calls if call.order >= order and self._history.belongs_here(call)]
        if session is not None:
            later = [call for call in later if call.kind in _BY_AGENTS and _is_of(call, session)]
        keys = {call.key for call in later}
        reversed_undos: list[str] = []
        found: dict[str, Choice] = {}
        for recorded in later:
            call = recorded.once_redone(tuple(reversed_undos))  # as it stands once the later undos are reversed
            request = self._stack.request(call.key)
            if call.kind != "undo":
                found[call.key] = Choice(call, only)
            elif not request or call.is_undone or keys.issuperset(request.keys):
                continue  # it began and ended within the span
            elif session is not None and not call.client and keys.isdisjoint(request.keys):
                continue  # the user's own decision about earlier calls
            elif request.is_redo:
                again = (each for each in self._standing_for(call) if each.call.key not in keys)
                found |= {each.call.key: each for each in again if each.call.key not in found}
            else:
                found[call.key] = Choice(call, only, not_for=keys)
                reversed_undos.append(call.key)
        return [choice for choice in found.values() if _has_something(choice.call)]


def _has_something(call: SavedCall) -> bool:
    if call.kind == "prompt" or call.is_undone:
        return False
    is_told_of = any(checkpoint.unexpected for checkpoint in call.checkpoints)
    return call.has_changes or is_told_of or bool(unsaved.effects(call, Pathspecs()))


def _is_of(call: SavedCall, session: str) -> bool:
    """Version 1 of the checkpoints has only a digest."""
    return call.session == session or (bool(session) and call.session == digest(session))


def unmatched(specs: Sequence[Pathspec], only: Pathspecs, parts: Sequence[Part]) -> list[Pathspec]:
    """Those that choose nothing of what these parts would do."""
    paths = [path for part in parts for path in part.chosen_paths()]
    return only.narrowed(specs).unmatched(paths)
