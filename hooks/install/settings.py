"""rtk's entries in a client's settings.json. Every other byte of the file stays."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from rtk.core.cache import parsed
from rtk.core.files import FileProblem
from rtk.hooks.install import jsonc
from rtk.safety import sealed

_SHIM = r"(?:^|[/\s'\"])rtk-(?:rewrite|suggest|functions|guard)[\w-]*\.sh\b"
_OWN = rf"{_SHIM}|(?:^|[/\s'\"])(?:rtk['\"]? hook \w|rtk-hook-\w+\.sh\b|precc-hook\b)"  # upstream's and PRECC's too

_UNREADABLE: list[str | int] = ["sandbox", "filesystem", "denyRead"]
Group = dict[str, Any]


def is_own(hook: object) -> bool:
    return isinstance(hook, dict) and bool(re.search(_OWN, str(hook.get("command", ""))))


def hooks_in(settings: dict[str, Any]) -> Iterator[tuple[str, int, int, Any]]:
    """Each hook with its event, the index of its group, and its index there."""
    events = settings.get("hooks")
    for event, groups in events.items() if isinstance(events, dict) else ():
        for at, group in enumerate(groups if isinstance(groups, list) else ()):
            hooks = group.get("hooks") if isinstance(group, dict) else None
            for index, hook in enumerate(hooks if isinstance(hooks, list) else ()):
                yield event, at, index, hook


def matches(group: Group, tool: str) -> bool:
    matcher = str(group.get("matcher") or "*")
    try:
        return matcher == "*" or bool(re.search(matcher.replace(",", "|"), tool))
    except re.error:
        return True


def other_hooks(settings: dict[str, Any], event: str, tool: str) -> list[dict[str, Any]]:
    """Those that are not rtk's, and run at this event for this tool."""
    return [
        hook
        for its_event, at, _, hook in hooks_in(settings)
        if its_event == event and isinstance(hook, dict) and not is_own(hook)
        if matches(settings["hooks"][event][at], tool)
    ]


def waited_for(text: str) -> list[tuple[str, Group]]:
    """The event and the matcher of each command of the user's that the client waits for."""
    settings = jsonc.load(text)
    return [
        (event, {"matcher": settings["hooks"][event][at].get("matcher")})
        for event, at, _, hook in hooks_in(settings)
        if isinstance(hook, dict) and hook.get("command") and not hook.get("async") and not is_own(hook)
    ]


def any_waited_for(paths: Iterable[str], event: str, tool: str) -> bool:
    for path in paths:
        try:
            found = parsed(path, waited_for, on_disk=False) if os.access(path, os.F_OK) else []
        except (OSError, FileProblem):
            continue
        if any(its_event == event and matches(group, tool) for its_event, group in found):
            return True
    return False


def own_hooks(text: str) -> list[tuple[str, int, int, Any]]:
    return [found for found in hooks_in(jsonc.load(text)) if is_own(found[3])]


def own_groups(text: str) -> dict[str, Group]:
    """For each event, the group that has rtk's hook, with that hook alone."""
    events = jsonc.load(text).get("hooks", {})
    return {event: events[event][at] | {"hooks": [hook]} for event, at, _, hook in own_hooks(text)}


def has_rtk(text: str) -> bool:
    """Whether `rtk init` has been here, and not only upstream's."""
    return any(re.search(_SHIM, str(hook["command"])) for *_, hook in own_hooks(text))


def runs_only_shims(text: str) -> bool:
    """For a file of hooks in Copilot CLI's layout."""
    try:
        commands = [hook["bash"] for hooks in jsonc.load(text)["hooks"].values() for hook in hooks]
        return bool(commands) and all(re.search(_SHIM, command) for command in commands)
    except (FileProblem, LookupError, TypeError, AttributeError):
        return False


def without_rtk(text: str) -> str:
    """A group, an event or `hooks` itself goes too once rtk's entry was all that it held."""
    while found := own_hooks(text):
        event, at, index, _ = found[-1]
        events = jsonc.load(text)["hooks"]
        path: list[str | int] = ["hooks", event, at, "hooks", index]
        for length, siblings in ((3, events[event][at]["hooks"]), (2, events[event]), (1, events)):
            if len(siblings) > 1:
                break
            path = path[:length]
        text = jsonc.remove(text, path)
    return _without_unreadable(text)


def _containers(text: str) -> list[Any]:
    """The settings, and then each value on the way to the sandbox's list of unreadable paths, as far as they exist."""
    found: list[Any] = [jsonc.load(text)]
    for key in _UNREADABLE:
        if not isinstance(found[-1], dict) or key not in found[-1]:
            break
        found.append(found[-1][key])
    return found


def unreadable_paths(text: str) -> list[Any]:
    found = _containers(text)
    return found[-1] if len(found) > len(_UNREADABLE) and isinstance(found[-1], list) else []


def _without_unreadable(text: str) -> str:
    own = [at for at, path in enumerate(unreadable_paths(text)) if str(path).endswith(f"/rtk/{sealed.FOLDER}")]
    for at in reversed(own):
        path = [*_UNREADABLE, at]
        containers = _containers(text)
        while len(path) > 1 and len(containers[len(path) - 1]) == 1:
            path.pop()
        text = jsonc.remove(text, path)
    return text


def _with_unreadable(text: str, folder: str) -> str:
    """Has the sandbox hide the folder. That does not switch the sandbox on."""
    containers = _containers(text)
    depth = len(containers) - 1
    if not isinstance(containers[-1], list if depth == len(_UNREADABLE) else dict):
        key = str(_UNREADABLE[depth - 1])
        raise FileProblem(f"`{key}` has the wrong type", _line_of(text, key))
    if depth == len(_UNREADABLE):
        return jsonc.append(text, _UNREADABLE, None, folder)
    value: object = [folder]
    for inner in reversed(_UNREADABLE[depth + 1 :]):
        value = {inner: value}
    return jsonc.append(text, _UNREADABLE[:depth], str(_UNREADABLE[depth]), value)


def with_rtk(text: str, groups: dict[str, Group], unreadable: str = "") -> str:
    has_hooks = len(own_hooks(text)) == len(groups) and own_groups(text) == groups
    if has_hooks and (not unreadable or unreadable in unreadable_paths(text)):
        return text
    text = without_rtk(text) if jsonc.blanked(text).strip() else f"{text}\n{{}}\n".lstrip()
    for event, group in groups.items():
        events = jsonc.load(text).get("hooks")
        if "hooks" not in jsonc.load(text):
            text = jsonc.append(text, [], "hooks", {event: [group]})
        elif not isinstance(events, dict):
            raise FileProblem("`hooks` is not an object", _line_of(text, "hooks"))
        elif event not in events:
            text = jsonc.append(text, ["hooks"], event, [group])
        elif not isinstance(events[event], list):
            raise FileProblem(f"`hooks.{event}` is not a list", _line_of(text, event))
        else:
            text = jsonc.append(text, ["hooks", event], None, group)
    return _with_unreadable(text, unreadable) if unreadable else text


def _line_of(text: str, key: str) -> int:
    return text.partition(f'"{key}"')[0].count("\n") + 1
