"""Applying advice and taking it back, as changes that can be shown or made, and the record of what was there."""

from __future__ import annotations

import json
import os
import time
from dataclasses import asdict, dataclass, field
from typing import Any

from rtk.core.files import FileProblem, read_bytes, read_text, write_atomically
from rtk.core.paths import data_dir, private_dir
from rtk.hooks.cost.claude.batch import instruction_file
from rtk.hooks.cost.claude.piece import Edit
from rtk.hooks.cost.claude.settings import user_file
from rtk.hooks.install import jsonc
from rtk.hooks.install.plan import Change, Move, editing

_RECORDS = "cost-applied-v1.json"
_DENY: list[str | int] = ["permissions", "deny"]

Changes = list[Change | Move]


@dataclass
class Applied:
    """One applied piece of advice. It has either a `key`, or tools to `deny`, or an `instruction`."""

    time: float
    path: str
    basis: Any = None
    key: str = ""
    value: object = None
    earlier: str | None = None  # the JSON text of the value that it replaced
    deny: list[str] = field(default_factory=list)
    deny_depth: int = 0  # how much of `permissions.deny` was there before
    instruction: str = ""
    made: list[str] = field(default_factory=list)  # files that were not there before


def load() -> dict[str, Applied]:
    path = f"{data_dir()}/{_RECORDS}"
    if not os.path.exists(path):
        return {}
    try:
        return {name: Applied(**fields) for name, fields in json.loads(read_text(path)).items()}
    except (ValueError, TypeError, AttributeError):
        raise FileProblem("damaged; delete it, and take back by hand what was applied", path=path) from None


def store(records: dict[str, Applied]) -> None:
    path = f"{private_dir()}/{_RECORDS}"
    if records:
        text = json.dumps({name: asdict(record) for name, record in records.items()}, indent=1)
        write_atomically(path, text.encode(), 0o600)
    elif os.path.exists(path):
        os.unlink(path)


def applying(edit: Edit, standing: Applied | None) -> tuple[Changes, Applied]:
    """`standing` is the record of the same piece, if it was applied before. A revert then takes back both."""
    if edit.instruction:
        path = instruction_file()
        record = Applied(time.time(), path, edit.basis, instruction=edit.instruction)
        return [Change(path, None, edit.instruction.encode())], record

    record = Applied(time.time(), user_file(), edit.basis, edit.key, edit.value, deny=list(edit.deny))
    changes = editing(record.path, lambda text: _with_change(text, record))
    record.made = [change.path for change in changes if isinstance(change, Change) and change.before is None]
    if standing and standing.path == record.path:
        record.made += standing.made
        if edit.deny:
            record.time, record.deny_depth = standing.time, standing.deny_depth
            record.deny, record.basis = standing.deny + record.deny, standing.basis | edit.basis
        elif record.earlier == json.dumps(standing.value):
            record.earlier = standing.earlier
    return changes, record


def reverting(record: Applied) -> Changes:
    """Nothing, if the user has changed that setting or file since."""
    if not os.path.exists(record.path):
        return []
    before = read_bytes(record.path)
    if record.instruction:
        return [Change(record.path, before, None)] if before == record.instruction.encode() else []

    change = editing(record.path, lambda text: _without_change(text, record))[-1]
    assert isinstance(change, Change) and change.after is not None
    if not change.needed:
        return []
    backup = f"{record.path}.bak"
    copy = read_bytes(backup) if backup in record.made and os.path.exists(backup) else None
    if copy == change.after:
        return [change, Change(backup, copy, None)]
    if record.path in record.made and change.after.strip() == b"{}":
        change.after = None
    return [change]


def _with_change(text: str, record: Applied) -> str:
    """Also notes in the record what was there."""
    settings = jsonc.load(text, comments=False)
    text = text if text.strip() else "{}\n"
    if record.key and record.key in settings:
        text, record.earlier = jsonc.replace(text, record.key, json.dumps(record.value))
        return text
    if record.key:
        return jsonc.append(text, [], record.key, record.value)
    if "permissions" not in settings:
        return jsonc.append(text, [], "permissions", {"deny": record.deny})
    permissions = settings["permissions"]
    if not isinstance(permissions, dict) or not isinstance(permissions.get("deny", []), list):
        raise FileProblem("`permissions.deny` is not a list")
    record.deny_depth = 1 + ("deny" in permissions)
    if "deny" not in permissions:
        return jsonc.append(text, ["permissions"], "deny", record.deny)
    for rule in record.deny:
        text = jsonc.append(text, _DENY, None, rule)
    return text


def _without_change(text: str, record: Applied) -> str:
    settings = jsonc.load(text, comments=False)
    if not record.key:
        return _without_rules(text, settings.get("permissions"), record)
    if settings.get(record.key) != record.value:
        return text
    if record.earlier is None:
        return jsonc.remove(text, [record.key])
    return jsonc.replace(text, record.key, record.earlier)[0]


def _without_rules(text: str, permissions: object, record: Applied) -> str:
    if not isinstance(permissions, dict) or not isinstance(permissions.get("deny"), list):
        return text
    own = [at for at, rule in enumerate(permissions["deny"]) if rule in record.deny]
    if len(own) == len(permissions["deny"]) and record.deny_depth < len(_DENY):
        is_all = len(permissions) == 1 and record.deny_depth == 0
        return jsonc.remove(text, _DENY[:1] if is_all else _DENY)
    for at in reversed(own):
        text = jsonc.remove(text, [*_DENY, at])
    return text
