"""The history's entries that are no shell call's checkpoint: prompts, edits by a client's file tools, and test runs."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping, Sequence
from typing import Any

from rtk.core import calls
from rtk.core.paths import inside, resolved
from rtk.hooks.call import Call
from rtk.hooks.saving.checkpoint import author_of, end_interrupted, note_gap
from rtk.safety.save.checkpoint import entries, named, pace, projects
from rtk.safety.save.checkpoint.recorder import NoCheckpoint, Project
from rtk.safety.spelling import as_stored
from rtk.safety.undo import prune

_MOST_OPEN_EDITS = 200  # entries back to which an edit's start is looked for


def _project(call: Call, anywhere: bool = False) -> Project | None:
    """With `anywhere`, a folder that is no project, such as HOME, has a history too. It is never scanned."""
    if not call.config.flag("safety.checkpoints"):
        return None
    root = projects.root_of(call.cwd, call.project, call.env, call.session)
    if not root and anywhere and os.path.isdir(call.cwd):
        root = resolved(call.cwd)
    return Project.at(root, call.env, call.caller.resident) if root else None


def conversation_begins(call: Call) -> None:
    """Starts the first checkpoint, or brings an old one up to date, while the user types."""

    def start(project: Project) -> None:
        with contextlib.suppress(NoCheckpoint), project.transaction(call.config) as scanner:
            scanner.judge_folders_again()
        project.work_on()

    if call.caller.resident and (project := _project(call)):
        call.caller.deferred.append(lambda: start(project))


def prompt(call: Call, text: str) -> None:
    """What the user saved before it is found first. The resident does that once its reply is out."""

    def record(project: Project) -> None:
        end_interrupted(call)
        is_project = bool(projects.root_of(call.cwd, call.project, call.env, call.session))
        with contextlib.suppress(NoCheckpoint), project.transaction(call.config) as scanner:
            database = scanner.database
            if is_project and not project.resident:
                entries.prepare(scanner, resident=False)
            elif scanner.is_listed:
                pace.scan(scanner, resident=True)
            database.end_entry(database.add_entry("prompt", calls.new_id(), author_of(call), text, {}))
        if is_project:
            project.work_on()

    if project := _project(call, anywhere=True):
        call.caller.deferred.append(lambda: record(project))


def _name_in(project: Project, path: str) -> str:
    """A file tool writes through a link."""
    place = as_stored(os.path.realpath(path))
    return place[len(project.root) + 1 :] if inside(place, project.root) and project.root != "/" else place


def edit_begins(call: Call, tool: str, paths: Sequence[str]) -> None:
    if not (project := _project(call, anywhere=True)):
        return
    names = [name for name in dict.fromkeys(_name_in(project, path) for path in paths) if name]
    details = {"client_id": call.client_id, "writes": [names, True, False]}
    try:
        with project.transaction(call.config) as scanner:
            named.begin(scanner, "edit", calls.new_id(), author_of(call), tool, names, details)
    except NoCheckpoint:
        return  # its end leaves the record, if it comes to that


def edit_ends(call: Call, tool: str, paths: Sequence[str], found: Mapping[str, str] | None = None) -> None:
    """`found` has, by path, the text that the tool found just before it wrote, where the client tells that."""
    if not (project := _project(call, anywhere=True)):
        return
    texts = {_name_in(project, path): text for path, text in (found or {}).items()}
    try:
        with project.transaction(call.config) as scanner:
            database = scanner.database
            recent = database.number("SELECT max(seq) FROM entries") - _MOST_OPEN_EDITS
            begun = database.calls(
                "seq > ? AND kind = 'edit' AND outcome = 'open' AND session = ?", recent, call.session
            )
            entry = next((each for each in list(begun) if each.details["client_id"] == call.client_id), None)
            if entry:
                named.end(scanner, entry, texts)
            else:
                entries.add_unsaved(
                    database, "edit", calls.new_id(), author_of(call), tool, "its start was not recorded"
                )
    except NoCheckpoint as error:
        note_gap(call, calls.new_id(), " ".join([tool, *paths]), project.root, str(error))
    call.caller.deferred.append(project.while_idle)
    call.caller.deferred.append(lambda: prune.from_hook(call.config, call.env, project.resident))


def note_tests(call: Call, runs: list[dict[str, Any]]) -> None:
    """After a shell call. One that was read-only gets its entry now."""
    known = call.record.checkpoints
    found = [Project.at(each["root"], call.env, call.caller.resident, each["name"]) for each in known]
    if not found and (own := _project(call)):
        found = [own]
    for project in found if runs else ():
        with contextlib.suppress(NoCheckpoint), project.transaction(call.config) as scanner:
            database = scanner.database
            if entry := database.call(call.id):
                seq = entry.seq
            else:
                seq = database.add_entry("shell", call.id, author_of(call), call.command[: entries.LONGEST_COMMAND], {})
                database.end_entry(seq)
            database.update_entry(seq, tests=runs, status=call.status)
