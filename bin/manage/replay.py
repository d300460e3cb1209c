"""`rtk replay`."""

from __future__ import annotations

import json
import os
from typing import BinaryIO

import click

from rtk.core.clients import CLIENTS, DEFAULT, profile
from rtk.hooks.after import review
from rtk.hooks.call import Call, Caller
from rtk.hooks.clients.claude.exit_trap import is_failure

_FIELDS = {"command": (str, "text"), "output": (str, "text"), "cwd": (str, "text"), "status": (int, "a whole number")}


def recorded(command: str, cwd: str | None, status: int | None, output: str, client: str = DEFAULT.name) -> Call:
    """The call as the client's hooks would have got it."""
    folder = cwd or ""
    call = Call(command, Caller(os.environ, folder, 0), client, folder, folder).end(status, output, 0)
    call.limit = profile(client).limit_for(status if is_failure(call) else 0)
    call.recorded = True
    return call


def shown(call: Call) -> str:
    review(call)
    return "\n".join([call.shown.removesuffix("\n"), *call.notes]) if call.notes else call.shown


def _read(line: bytes) -> Call:
    row = json.loads(line)
    if not isinstance(row, dict):
        raise ValueError("expected a JSON object")
    for name, (kind, words) in _FIELDS.items():
        if not (isinstance(row.get(name), kind) or (row.get(name) is None and name in ("cwd", "status"))):
            raise ValueError(f"`{name}` must be {words}")
    client = row.get("client") or DEFAULT.name
    if not (isinstance(client, str) and client in CLIENTS):
        raise ValueError(f"`client` must be one of {', '.join(CLIENTS)}")
    call = recorded(row["command"], row.get("cwd"), row.get("status"), row["output"], client)
    call.session = str(row.get("session") or "")
    return call


@click.command("replay")
@click.argument("file", type=click.File("rb"), default="-")
def command(file: BinaryIO) -> None:
    """Show what the model would see of recorded calls. Nothing is run or stored.

    Each line of FILE, or of standard input, is a JSON object with `command` and `output`, and optionally `cwd`,
    `status`, `session` and `client`, whose default limit then applies (claude, if left out).
    Each gets a line {"shown": TEXT}.

    \b
    Example:
      rtk replay calls.jsonl
    """
    for number, line in enumerate(file, 1):
        if line.strip():
            try:
                call = _read(line)
            except (ValueError, RecursionError) as error:
                raise click.ClickException(f"line {number}: {error}") from None
            click.echo(json.dumps({"shown": shown(call)}))
