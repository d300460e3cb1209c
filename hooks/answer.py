"""From a client's payload to the reply. Both `rtk hook` and the resident answer through this."""

from __future__ import annotations

import contextlib
import json
import os
import time

from rtk.core import calls, ledger, log
from rtk.core.exclusions import is_off
from rtk.core.files import digest
from rtk.hooks import route
from rtk.hooks.after import NOTE_STAGES, OUTPUT_STAGES, review
from rtk.hooks.call import NeedsEnvironment
from rtk.hooks.clients.base import BadPayload, client_named, reading_payload, text_field, well_formed
from rtk.hooks.upkeep import audit, expiry, marks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.hooks.call import Call, Caller
    from rtk.hooks.clients.base import Client, Event, Json
    from rtk.hooks.plan import Plan

EXIT = "exit"
"""The style with which the shell's exit trap calls a shim. Any other names a route."""
_SHELL_EVENTS = ("before", "after")
_ENCODER = json.JSONEncoder(allow_nan=False)


def answer(name: str, style: str, data: bytes, caller: Caller) -> str:
    """One line of JSON, or "" for silence, which is also the answer to bad input and to any bug.

    The resident runs `caller.deferred` itself, once the reply is out.
    """
    reply = ""
    try:
        reply = _answer(client_named(name), style, data, caller)
        if not caller.resident:
            run_deferred(caller)
    except (NeedsEnvironment, ImportError):
        raise
    except BadPayload:
        if caller.env.get("RTK_DEBUG") == "1":
            raise
        audit.record(caller, "skip:bad_input", "", None)
    except Exception as error:
        log.failed("the hook", error, caller.env)
    return reply


def run_deferred(caller: Caller) -> None:
    while caller.deferred:
        try:
            caller.deferred.pop(0)()
        except Exception as error:
            log.failed("after the reply", error, caller.env)


def _answer(client: Client, style: str, data: bytes, caller: Caller) -> str:
    if style == EXIT:
        client.exit(os.fsdecode(data), caller)
        return ""
    with reading_payload():
        payload = json.loads(data)
        event = client.event_of(payload)
        if event is None:
            audit.record(caller, "skip:other_tool", "", None)
            return ""
        call = client.call_of(payload, client.command(payload) if event in _SHELL_EVENTS else "", caller)
    call.route = route.for_client(style if style in route.HOOK_STYLES else "rewrite", client.profile)
    if event not in _SHELL_EVENTS:
        _only_record(client, event, payload, call)
        return ""
    reply = _after(client, payload, call) if event == "after" else _before(client, payload, call)
    if event == "after" or not call.route.has_after:
        caller.deferred.append(lambda: expiry.sweep_when_due(call.cwd, call.config, call.env, caller.resident))
    with reading_payload():  # a reply repeats parts of it
        return _ENCODER.encode(reply) if reply else ""


def _only_record(client: Client, event: Event, payload: Json, call: Call) -> None:
    from rtk.hooks.history import stages  # a shell call needs none of this

    if event == "start":
        client.start(call)
    if not stages.is_recorded(call):
        return
    if event == "start":
        stages.conversation_begins(call)
    elif event == "prompt":
        stages.prompt(call, well_formed(text_field(payload, "prompt")))
    else:
        with reading_payload():
            edit = client.edit_of(payload, call)
        if not edit.paths:
            return
        call.client_id = text_field(payload, "tool_use_id") or digest("\0".join([call.agent, edit.tool, *edit.paths]))
        if event == "before_edit":
            stages.edit_begins(call, edit, client)
        else:
            stages.edit_ends(call, edit, client)


def _before(client: Client, payload: Json, call: Call) -> Json:
    from rtk.hooks.before import decide  # the hooks after a call need none of this
    from rtk.hooks.plan import Plan

    if is_off(call.config, call.cwd):
        audit.record(call.caller, "skip:off", call.command, None)
        return {}
    plan = decide(Plan(call, client))
    audit.record(call.caller, plan.action, call.command, plan.edited_text if plan.action in _CHANGING else None)
    _wind_up(call, tells_notes=not client.notes_wait)
    if plan.decision != "deny" and (call.route.has_after or (client.notes_wait and plan.notes)):
        with contextlib.suppress(OSError):  # as on a full disk; the call still runs
            _write_record(client, payload, plan)
    return client.reply(payload, plan)


_CHANGING = ("rewrite", "suggest")


def _write_record(client: Client, payload: Json, plan: Plan) -> None:
    call, record = plan.call, plan.call.record
    record.client, record.session, record.project = call.client, call.session, call.project
    record.text = plan.new_command or call.command
    record.cwd = plan.new_cwd or call.cwd
    record.started = time.time()
    record.notes = plan.notes if client.notes_wait else []
    client_ids = [call.client_id]
    if plan.new_command:  # where the client gives no ID, the hook after the call makes one from the text that ran
        client_ids.append(client.call_of(payload, plan.new_command, call.caller).client_id)
    shell_text = ""
    if record.has_prelude:
        from rtk.hooks.prelude.build import for_one_call

        shell_text = for_one_call(record, client, plan.shell_text)
    calls.write(record, call.agent, client_ids, shell_text, call.env)


def _after(client: Client, payload: Json, call: Call) -> Json:
    _find_record(call)
    try:
        if is_off(call.config, call.cwd):
            audit.record(call.caller, "skip:off", call.command, None)
            return {}
        with reading_payload():
            client.finish(payload, call)
        call.notes += call.record.notes
        if call.route.has_after:
            condenses = call.route.condenses_after and call.replaceable and not call.running
            review(call, (OUTPUT_STAGES if condenses else ()) + NOTE_STAGES)
            call.caller.deferred.append(lambda: ledger.take_in(call.env))
        _wind_up(call, tells_notes=True)
        return client.reply_after(payload, call)
    finally:
        if call.opened and not (call.running or call.goes_on):
            call.opened.close()


def _find_record(call: Call) -> None:
    if found := calls.finished(call.env, call.owner, call.client_id, call.cwd):
        call.opened, call.record = found
        call.cwd = call.record.cwd


def _wind_up(call: Call, tells_notes: bool) -> None:
    """Drop the warnings that this session has had, and count the call's events and notes in the ledger."""
    if call.session:
        call.warnings[:] = [each for each in call.warnings if marks.set_once(call.env, call.session + each)]
    if call.events:
        call.caller.deferred.append(lambda: ledger.count(call.events, call.cwd, call.env, call.client))
    if call.notes and tells_notes:
        from rtk.hooks.turns.notes import count_notes

        call.caller.deferred.append(lambda: count_notes(call))
