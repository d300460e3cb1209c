"""A checkpoint before and after each call that may write. It never keeps a command from running."""

from __future__ import annotations

import os
import time
from itertools import islice

from rtk.core.files import digest
from rtk.core.paths import home, inside, upward
from rtk.safety import open_calls, sealed, writes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from rtk.core.config import Config
    from rtk.hooks.draft import Draft
    from rtk.hooks.finished import Finished
    from rtk.hooks.request import Request
    from rtk.safety.checkpoint.state import State
    from rtk.safety.open_calls import OpenCall
    from rtk.safety.records import Record

_MOST_PROJECTS = 4
_MOST_NAMED = 3
_LARGEST_RECORD = 200_000  # bytes; one of thousands of deletions is not read for the sake of a note

# SQLite is imported only once there is something to record, so that a read-only call pays nothing.


def before(draft: Draft, unreadable_paths: Callable[[], list[str]] = list) -> None:
    request = draft.request
    if not draft.config.flag("safety.checkpoints"):
        return
    session, calls = _session(request), open_calls.listed(request.env)
    written = writes.of_script(draft.script, draft.steps, request.env)
    unended = [call for call in calls if call.session == digest(session) and not call.followed]
    if written.read_only and not unended:
        draft.explain("checkpoint", "read-only")
        return
    from rtk.safety.checkpoint.recorder import PATIENCE

    sealed.remember(unreadable_paths(), request.env)
    deadline = time.monotonic() + PATIENCE
    open_calls.forget_old(calls)
    for call in unended:
        _cut_short(call, request, draft.config, deadline)
    if not written.read_only:
        _begin(draft, written, deadline)


def _session(request: Request) -> str:
    return request.session + request.agent


def _cut_short(call: OpenCall, request: Request, config: Config, deadline: float) -> None:
    from rtk.safety.checkpoint import recorder

    call.mark_followed()
    for name, root in call.read()[1].items():
        try:
            with recorder.Project.at(root, request.env, request.caller.resident, name).scanned(config, deadline) as now:
                recorder.cut_short(now, call.key)
        except recorder.NoCheckpoint:
            continue


def _begin(draft: Draft, written: writes.Writes, deadline: float) -> None:
    from rtk.safety.call import new_id
    from rtk.safety.checkpoint import projects, recorder

    request, env = draft.request, draft.env
    start = projects.root_of(draft.cwd, request.project, env)
    further = (projects.repository_of(folder, env) for folder in dict.fromkeys(written.folders) if folder != draft.cwd)
    roots = [root for root in dict.fromkeys([start, *further]) if root][:_MOST_PROJECTS]
    found = [recorder.Project.at(root, env, request.caller.resident) for root in roots]
    names = [project.name for project in found] if len(found) > 1 else []
    key, session = new_id(), digest(_session(request))
    recorded: dict[str, str] = {}
    covered: set[str] = set()
    unheld = list(dict.fromkeys(written.replaced))
    for project in found:
        try:
            if project.root not in covered:
                with project.scanned(draft.config, deadline) as now:
                    recorder.begin(now, key, session, request.command, written, names)
                    covered.update(root for root in roots if now.enters(root))
                    unheld = [path for path in unheld if not _holds(now.tree.files, path, now.root)]
                    if now.over_budget:
                        draft.outcome.warnings.append(_over_budget(project.root, now.budget))
                    elif now.is_behind:
                        draft.outcome.warnings.append(_behind(project.root))
                recorded[project.name] = project.root
        except recorder.NoCheckpoint as error:
            draft.outcome.warnings.append(_failed(project.root, error))
    draft.explain("checkpoint", f"{key} of {', '.join(recorded.values())}" if recorded else "none")
    if recorded:
        open_calls.announce(key, _session(request), request.call_id, draft.script.edited(draft.edits), recorded, env)
    if unheld := [path for path in unheld if os.path.isfile(path)]:
        from rtk.hooks import overwrites

        overwrites.arrange(draft, unheld, roots)


def _holds(files: Mapping[str, State], path: str, root: str) -> bool:
    state = files.get(path.removeprefix(f"{root}/"))
    return state is not None and state.is_stored


def after(call: Finished) -> None:
    request = call.request
    wanted = (digest(_session(request)), digest(request.call_id))
    calls = [] if call.recorded else open_calls.listed(call.env)
    if opened := next((each for each in calls if (each.session, each.call_id) == wanted), None):
        _end(call, opened)


def _end(call: Finished, opened: OpenCall) -> None:
    from rtk.safety import prune, records, stores
    from rtk.safety.checkpoint import recorder
    from rtk.safety.checkpoint.attribution import Checkpoint
    from rtk.safety.checkpoint.losses import Losses, worth_looking_at

    resident, roots = call.request.caller.resident, opened.read()[1]
    lost: list[str] = []
    unheld: dict[str, bool] = {}
    deadline = time.monotonic() + recorder.PATIENCE
    background = call.running or ("&" in call.request.command and _leaves_a_job(call))
    for name, root in roots.items():
        try:
            project = recorder.Project.at(root, call.env, resident, name)
            call.request.caller.deferred.append(project.while_idle)
            with project.scanned(call.config, deadline) as now:
                recorder.end(now, opened.key, background)
                if row := now.database.call(opened.key):
                    checkpoint = Checkpoint(now.database, now.root, row, call.env, choose=worth_looking_at)
                    losses = Losses(checkpoint, now.tree.files, call.env)
                    lost += map(checkpoint.place, islice(losses.paths(), _MOST_NAMED + 1))
                    unheld |= {checkpoint.place(path): is_gone for path, is_gone in losses.unheld()}
        except recorder.NoCheckpoint as error:
            call.warnings.append(_failed(root, error))
            background = True  # so that the session's next call ends it
    if not background:
        opened.close()
    saves = records.files_of(opened.key, stores.existing(call.request.cwd, call.env))
    if unheld:
        lost += _tell_of_unheld(call, unheld, records.Record(opened.key, saves))
    if not lost and 0 < sum(map(os.path.getsize, saves)) < _LARGEST_RECORD:
        lost = _lost_elsewhere(records.Record(opened.key, saves), list(roots.values()), home(call.env))
    if lost:
        call.notes.append(_note(lost, opened.key, call.request.cwd))
        if not saves:  # a saver counts its own
            call.events.append(("saved", "checkpoint"))
    prune.from_hook(call.config, call.env, resident)


def _leaves_a_job(call: Finished) -> bool:
    jobs = any("background" in step.command.within for step in call.steps)
    return jobs and not any(step.name == "wait" for step in call.steps)


def _lost_elsewhere(record: Record, roots: list[str], home_folder: str) -> list[str]:
    """What a saver has kept and no checkpoint sees: a dropped stash, or a file in the user's other folders."""
    from rtk.safety.checkpoint.losses import is_edited

    lost = []
    for entry in record.pending:
        if entry["kind"] == "stashes":
            lost.append("a stash")
        elif "saved" in entry and inside(path := entry.get("path", ""), home_folder):
            seen = any(inside(path, root) for root in roots) or "/." in path
            lost += [] if seen or is_edited(entry["saved"], path) else [path]
    return list(dict.fromkeys(lost))


def _tell_of_unheld(call: Finished, unheld: dict[str, bool], record: Record) -> list[str]:
    """Names the files that no saver has either. Returns those that a saver has, and that the call has discarded."""
    from rtk.safety.records import files_changed

    kinds = {top: entry["kind"] for entry in record.pending for top in files_changed(entry)}
    savers = {path: next((kinds[top] for top in upward(path) if top in kinds), None) for path in unheld}
    if unsaved := [path for path, kind in savers.items() if not kind]:
        names = _names(unsaved, call.request.cwd)
        call.notes.append(f"this call changed or deleted {names}, which no checkpoint held; rtk cannot take that back")
    return [path for path, kind in savers.items() if kind not in (None, "moved") and unheld[path]]


def _names(paths: list[str], cwd: str) -> str:
    names = [path.removeprefix(os.path.realpath(cwd) + "/") for path in paths[:_MOST_NAMED]]
    shown = "".join(char if char.isprintable() else "?" for char in ", ".join(names))
    return shown + (" and more" if len(paths) > _MOST_NAMED else "")


def _note(lost: list[str], key: str, cwd: str) -> str:
    return f"this call discarded uncommitted work in {_names(lost, cwd)}; to take it back: rtk undo {key}"


def _failed(root: str, error: Exception) -> str:
    return f"no checkpoint of {root}: {error}. Commands run as usual, and only the safety rules save."


def _over_budget(root: str, budget: int) -> str:
    return f"checkpoints of {root} hold at most {budget >> 20} MB, so some files are left out"


def _behind(root: str) -> str:
    return f"the checkpoint of {root} is not complete yet; the files that changed last are held first"
