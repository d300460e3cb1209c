"""From a client's payload to the reply. Both `rtk hook` and the resident answer through this."""

from __future__ import annotations

import json
import os

from rtk.core import ledger
from rtk.core.clients import CLIENTS
from rtk.core.exclusions import is_off
from rtk.hooks import audit, expiry, handoff, marks
from rtk.hooks.after import NOTE_STAGES, OUTPUT_STAGES, review
from rtk.hooks.client import client_named
from rtk.hooks.request import ROUTES, NeedsEnvironment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.hooks.client import Client, Json
    from rtk.hooks.request import Caller, Outcome, Request, Route

__all__ = ["CLIENTS", "STYLES", "NeedsEnvironment", "answer", "client_named"]

STYLES = (*ROUTES, "paired", "exit")
"""How a shim is called. `paired` is the rewrite route with hooks after the call, and `exit` is the shell's trap."""
_ENCODER = json.JSONEncoder(allow_nan=False)


def answer(name: str, style: str, data: bytes, caller: Caller) -> str:
    """One line of JSON, or "" for silence, which is also the answer to bad input and to any fault.

    The resident runs `caller.deferred` itself, once the reply is out.
    """
    try:
        client = client_named(name)
        if style == "exit":
            client.exit(os.fsdecode(data), caller)
            return ""
        reply = _answer(client, style, json.loads(data), caller)
        while caller.deferred and not caller.resident:
            caller.deferred.pop(0)()
        return _ENCODER.encode(reply) if reply else ""
    except NeedsEnvironment:
        raise
    except Exception:
        if caller.env.get("RTK_DEBUG") == "1":
            raise
        audit.record(caller, "skip:bad_input", "", None)
        return ""


def _answer(client: Client, style: str, payload: Json, caller: Caller) -> Json:
    event = client.event_of(payload)
    if event is None:
        audit.record(caller, "skip:other_tool", "", None)
        return {}
    if event == "start":
        client.start(payload, caller)
        return {}
    route: Route = next((route for route in ROUTES if route == style), "rewrite")
    if not client.profile.rewrites:  # whatever hook was registered for it
        route = "default"
    request = client.request(payload, client.command(payload), caller)
    if is_off(request.config, request.cwd):
        audit.record(caller, "skip:off", request.command, None)
        return {}
    if event == "after" or style not in ("default", "paired"):
        caller.deferred.append(lambda: expiry.sweep_when_due(request.cwd, request.config, request.env, caller.resident))
    request.paired = route == "default" or style == "paired"
    if event == "after":
        return _after(client, route, payload, request)
    return _before(client, route, payload, request)


def _before(client: Client, route: Route, payload: Json, request: Request) -> Json:
    from rtk.hooks.pipeline import decide  # the hooks after a call need none of it

    outcome = decide(request, client.judge, route, client.prepare_shell)
    if outcome.needs_environment and request.caller.resident:
        raise NeedsEnvironment
    audit.record(request.caller, outcome.action, request.command, outcome.command)
    if route == "suggest":
        _only_suggest(outcome)
    outcome.warnings = _unseen(request, outcome.warnings)
    request.caller.deferred.append(lambda: ledger.count(outcome.events, request.cwd, request.env, client.name))
    if outcome.decision != "deny" and (request.paired or (client.notes_wait and outcome.notes)):
        notes = outcome.notes if client.notes_wait else []
        # Where the client gives no id, the hook after the call derives one from the text that ran.
        later = client.request(payload, outcome.command, request.caller) if outcome.command else request
        facts = {"cwd": outcome.cwd or request.cwd, "id": request.call_id, "notes": notes, **outcome.handoff}
        for call_id in {request.call_id, later.call_id}:
            handoff.leave(request, call_id, **facts)
    return client.reply(payload, request, outcome)


def _after(client: Client, route: Route, payload: Json, request: Request) -> Json:
    left = handoff.collect(request)
    request.cwd, request.call_id = left.get("cwd", request.cwd), left.get("id", request.call_id)
    call = client.finished(payload, request, left)
    call.notes += left.get("notes", [])
    if request.paired:
        replaces = route == "default" and call.replaceable and not call.running
        review(call, (OUTPUT_STAGES if replaces else ()) + NOTE_STAGES)
        call.warnings = _unseen(request, call.warnings)
        request.caller.deferred.append(lambda: ledger.count(call.events, request.cwd, request.env, client.name))
        request.caller.deferred.append(lambda: ledger.take_in(request.env))
    return client.reply_after(payload, call)


def _unseen(request: Request, warnings: list[str]) -> list[str]:
    """The user is told of each thing once in a session."""
    return [each for each in warnings if not request.session or marks.set_once(request.env, request.session + each)]


def _only_suggest(outcome: Outcome) -> None:
    if outcome.command:
        outcome.notes = outcome.warnings = [f"this command has an rtk form: {outcome.command}"]
    outcome.command, outcome.cwd, outcome.decision, outcome.events = None, None, "", []
