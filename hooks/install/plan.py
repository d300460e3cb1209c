"""Installing and uninstalling, as a list of changes that can be shown or made."""

from __future__ import annotations

import contextlib
import difflib
import hashlib
import itertools
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rtk.core.files import FileProblem, read_bytes, write_atomically
from rtk.hooks.clients.base import client_named
from rtk.hooks.install import jsonc, settings
from rtk.hooks.install.targets import InstallPlan, Target

if TYPE_CHECKING:
    from rtk.hooks.route import RouteName

_BOM = "\ufeff"
_OWN_FOLDERS = ("hooks", "policies", "plugins", "extensions", "rtk-zsh")
# The SHA-256 of each file that a release has installed, without the first three lines, which vary.
_RELEASED = (
    "7353c6f024f360616aaad4740be64af4045b29e0c4a86ec5a17a4c2737c9fd2b",
    "a96c44f2f920884c3d951dda9889d90317faa621d4e5ead62b0c81c91ba391d0",
    "28d3b9e880a77975493dc7e359144c0295a4f694cfe0af4f928c22307bc5c320",
    "a06ab063cd74e2dd372aac0fefe3e1354392da3002be1faa87bde03375c26890",
    "59de5fca705df6929aedc483639a23ce905b44da6ad163cae9643d038c4442ab",
    "6316a290a2d3c946515b940b1a3a25dd248f04e18655eb8f7783e5ea1b58537d",
    "7bd89b2c013ad51746f133f52a572c8daa8dd0148c0731a2f704512958017a41",
    "be6ae2f090cd1b8a2072e262f39c814e1cf25ee72065d8b59c2e8935fb20d1b4",
    "d8d6ce531dd689bdfb4608803a116964cc880e269bf7b7b51c500bf3a4d92b38",
)


@dataclass
class Change:
    """None stands for a file that does not exist. `message` is what the user must hear of it."""

    path: str
    before: bytes | None
    after: bytes | None
    mode: int | None = None
    message: str = ""

    @property
    def needed(self) -> bool:
        lacks_run_bit = self.after is not None and self.mode == 0o755 and not os.access(self.path, os.X_OK)
        return self.before != self.after or lacks_run_bit

    def diff(self) -> str:
        old, new = ((data or b"").decode(errors="replace").splitlines() for data in (self.before, self.after))
        return "\n".join(difflib.unified_diff(old, new, self.path, self.path, lineterm=""))

    def make(self) -> None:
        folder = os.path.dirname(self.path)
        if self.after is not None:
            os.makedirs(folder, exist_ok=True)
            write_atomically(self.path, self.after, self.mode)
            return
        os.unlink(self.path)
        with contextlib.suppress(OSError):
            while os.path.basename(folder) in _OWN_FOLDERS:
                os.rmdir(folder)
                folder = os.path.dirname(folder)


@dataclass
class Move:
    """A link moves as a link, so the file behind it is never touched."""

    source: str
    path: str
    message: str
    needed: bool = True

    def diff(self) -> str:
        return f"rename {self.source} to {self.path}"

    def make(self) -> None:
        os.renames(self.source, self.path)


def _read(path: str) -> bytes | None:
    return read_bytes(path) if os.path.exists(path) else None


def _text(path: str, data: bytes | None) -> str:
    try:
        return (data or b"").decode().removeprefix(_BOM)
    except UnicodeError:
        raise FileProblem("not UTF-8, so it is left untouched", 1, path) from None


@contextlib.contextmanager
def _left_untouched(path: str) -> Iterator[None]:
    try:
        yield
    except FileProblem as problem:
        raise (
            problem
            if problem.path
            else FileProblem(f"{problem.message}; the file is left untouched", problem.line, path)
        ) from None


def settings_text(plan: InstallPlan, data: bytes | None) -> str:
    """Without its BOM. Raises FileProblem, with the line, if the client could not read it either."""
    text = _text(plan.settings, data)
    with _left_untouched(plan.settings):
        jsonc.load(text, plan.comments)
    return text


def _encoded(text: str, like: bytes | None) -> bytes:
    return (_BOM + text if like and like.startswith(_BOM.encode()) else text).encode()


def plan_for(target: Target, route: RouteName) -> InstallPlan:
    return client_named(target.client).install_plan(target, route)


def _all_plans(target: Target) -> list[InstallPlan]:
    return [plan_for(target, route) for route in client_named(target.client).routes]


def _all_files(target: Target) -> dict[str, bytes]:
    return {path: content for plan in _all_plans(target) for path, content in plan.files.items()}


def _is_ours(path: str, current: bytes) -> bool:
    if not os.path.isfile(path):
        return False
    content = read_bytes(path)
    if os.path.islink(path):  # as a manager of dotfiles leaves it
        return content == current
    if path.endswith(".json"):  # it names the shim by a path that varies
        return settings.runs_only_shims(content.decode(errors="replace"))
    return content == current or hashlib.sha256(content.split(b"\n", 3)[-1]).hexdigest() in _RELEASED


def _free_name(path: str) -> str:
    return next(
        name
        for name in itertools.chain([path], (f"{path}.{n}" for n in itertools.count(1)))
        if not os.path.lexists(name)
    )


def _set_aside(path: str, why: str) -> Move:
    kept = _free_name(f"{path}.bak")
    return Move(path, kept, f"{path} {why}; it is kept as {os.path.basename(kept)}")


def installing(target: Target, route: RouteName) -> list[Change | Move]:
    """The shims come before the settings that name them."""
    plan, changes = plan_for(target, route), list[Change | Move]()
    for path, content in plan.files.items():
        foreign = os.path.lexists(path) and not _is_ours(path, content)
        changes += [_set_aside(path, "was not written by this rtk")] if foreign else []
        changes.append(Change(path, None if foreign else _read(path), content, 0o755 if content[:2] == b"#!" else None))
    changes += [_set_aside(path, "is upstream rtk's hook") for path in plan.upstream_files if os.path.lexists(path)]
    if plan.settings:
        before = _read(plan.settings)
        text = settings_text(plan, before)
        with _left_untouched(plan.settings):
            after = _encoded(settings.with_rtk(text, plan.groups, plan.unreadable), before)
        again = settings.has_rtk(text)
        only_rtk = again and settings.without_rtk(text).strip() == "{}"
        changes += [Change(plan.settings, before, after)] if only_rtk else _edited(plan.settings, before, after, again)
    for path, edit in plan.edits.items():
        text = _text(path, before := _read(path))
        with _left_untouched(path):
            changes += _edited(path, before, _encoded(edit(text, True), before), again=edit(text, False) != text)
    unused = {path: content for path, content in _all_files(target).items() if path not in plan.files}
    return [change for change in changes + _removed(unused) if change.needed]


def editing(path: str, edit: Callable[[str], str]) -> list[Change | Move]:
    """One edit of a client's file, as the last change. A copy comes first, unless there is one from before rtk."""
    before = _read(path)
    with _left_untouched(path):
        after = _encoded(edit(_text(path, before)), before)
    return _edited(path, before, after, again=True)


def _edited(path: str, before: bytes | None, after: bytes, again: bool) -> list[Change | Move]:
    """With a copy of the file as it was before rtk. An earlier copy may be the user's own, so it moves aside."""
    changes: list[Change | Move] = []
    backup = f"{path}.bak"
    if before is not None and before != after and not (again and os.path.exists(backup)):
        if _read(backup) not in (None, before):
            changes.append(Move(backup, _free_name(backup), ""))
        behind = f"{path} is a link, so {os.path.realpath(path)} is changed; " if os.path.islink(path) else ""
        changes.append(Change(backup, None, before, 0o600, f"{behind}the earlier settings are kept as {backup}"))
    return [*changes, Change(path, before, after)]


def _removed(files: dict[str, bytes]) -> list[Change | Move]:
    changes: list[Change | Move] = []
    for path, content in files.items():
        if _is_ours(path, content):
            changes.append(Change(path, _read(path), None))
            if os.path.lexists(f"{path}.bak"):
                changes.append(Move(f"{path}.bak", path, f"{path} is back as it was"))
    return changes


def uninstalling(target: Target) -> list[Change | Move]:
    plan, changes = plan_for(target, "default"), list[Change | Move]()
    if plan.settings and settings.own_hooks(text := settings_text(plan, _read(plan.settings))):
        plain = settings.without_rtk(text)
        changes += _restored(plan.settings, plain, _was_original(plan, plain), plain.strip() == "{}")
    for path, edit in plan.edits.items():
        text = _text(path, _read(path))
        with _left_untouched(path):
            if (plain := edit(text, False)) != text:
                original = _text(path, _read(f"{path}.bak"))
                unchanged = os.path.exists(f"{path}.bak") and edit(edit(original, True), False) == plain
                changes += _restored(path, plain, unchanged and edit(original, False) == original, not plain.strip())
    installed = any(_is_ours(path, content) for path, content in plan.files.items())
    back = [Move(f"{path}.bak", path, f"{path} is back as it was") for path in plan.upstream_files if installed]
    return changes + _removed(_all_files(target)) + [move for move in back if os.path.lexists(move.source)]


def _restored(path: str, plain: str, from_backup: bool, empty: bool) -> list[Change | Move]:
    before, original = _read(path), _read(f"{path}.bak")
    if from_backup:
        return [Change(path, before, original), Change(f"{path}.bak", original, None)]
    made_by_rtk = empty and original is None and not os.path.islink(path)
    return [Change(path, before, None if made_by_rtk else _encoded(plain, before))]


def _was_original(plan: InstallPlan, plain: str) -> bool:
    """Whether nothing but rtk has changed the settings since the backup."""
    if (original := _read(f"{plan.settings}.bak")) is None:
        return False
    try:
        text = settings_text(plan, original)
        again = (
            settings.without_rtk(settings.with_rtk(text, each.groups, each.unreadable))
            for each in _all_plans(plan.target)
        )
        return not settings.own_hooks(text) and plain in again
    except FileProblem:
        return False


def has_other_files(target: Target) -> bool:
    """Whether the client's folder holds anything that `rtk init` cannot have made."""
    plan = plan_for(target, "default")
    edited = tuple(os.path.basename(path) for path in (plan.settings, *plan.edits) if path)
    names = os.listdir(target.folder) if os.path.isdir(target.folder) else []
    return any(name not in _OWN_FOLDERS and not name.startswith(edited) for name in names)


def registered(target: Target) -> list[str]:
    """The commands of rtk's hooks in the target's settings; or the files of rtk's that the client loads by itself."""
    plan = plan_for(target, "default")
    if not plan.settings:
        return [path for path in plan.files if not path.endswith((".sh", ".zshenv")) and os.path.exists(path)]
    hooks = settings.own_hooks(settings_text(plan, _read(plan.settings)))
    return list(dict.fromkeys(str(hook["command"]) for *_, hook in hooks))
