"""For `rtk doctor`: what is wrong with the hooks of one client in one place, and the remedy."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from enum import StrEnum
from typing import TYPE_CHECKING

from rtk.core.files import FileProblem, read_bytes, read_text
from rtk.hooks.clients.base import SHIM_LINES, client_named
from rtk.hooks.install import jsonc, plan, proof, settings
from rtk.hooks.install.targets import InstallPlan, Target

if TYPE_CHECKING:
    from rtk.hooks.route import RouteName


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAULT = "FAULT"


Finding = tuple[Level, str]


def _route_of(commands: list[str]) -> tuple[RouteName, str]:
    """With the flag of `rtk init` that installs it."""
    joined = " ".join(commands)
    if found := re.search(r"(?:rtk-|--)(guard|suggest)", joined):
        return ("guard", " --functions") if found[1] == "guard" else ("suggest", " --suggest")
    return ("rewrite", " --rewrite") if re.search(r"rtk-rewrite[\w-]*\.sh(?!'? default)", joined) else ("default", "")


def check(target: Target) -> Iterator[Finding]:
    init = f"rtk init --{target.client}{' --project' if target.project else ''}"
    try:
        commands = plan.registered(target)
    except FileProblem as problem:
        yield Level.FAULT, f"{problem}; mend it, then run `{init}`"
        return
    route, flag = _route_of(commands if target.profile.rewrites else [])
    planned, remedy = plan.plan_for(target, route), f"run `{init}{flag}`"
    title = f"{target.profile.title} ({planned.settings or target.folder})"
    yield from _check_settings(planned, title, bool(commands), remedy)
    if not commands:
        return
    yield Level.OK, f"{title}: registered"
    for path in filter(os.path.exists, planned.upstream_files):
        yield Level.WARNING, f"{path} is upstream rtk's hook, and would run too; {remedy}"
    for path, edit in planned.edits.items():
        if edit(text := read_text(path) if os.path.exists(path) else "", True) != text:
            yield Level.FAULT, f"{path} does not load rtk's shell functions; {remedy}"
    by_hand = planned.settings and not any("hooks/rtk-" in line for line in commands)
    faults = (
        []
        if by_hand
        else [finding for path in planned.files for finding in _check_file(planned, path, commands, remedy)]
    )
    yield from faults
    if not any(level is Level.FAULT for level, _ in faults):
        line = next((line for line in commands if "rtk-functions" not in line), "") if planned.settings else ""
        line = line or planned.command(SHIM_LINES["default"])
        yield _try_out(planned, line, route, remedy)
    for step in client_named(target.client).steps_left(planned):
        yield Level.WARNING, f"{title}: {step}"


def _try_out(planned: InstallPlan, line: str, route: RouteName, remedy: str) -> Finding:
    """A hook that was registered by hand, or by the first `rtk init`, may have no hook after the call."""
    is_whole = not planned.settings or bool(re.search(r"[ -](default|paired)\b", line))
    with proof.trial(planned, line) as trial:
        faults = trial.faults() if is_whole else []
        if (faults or not is_whole) and not trial.answers(only_advises=route == "suggest"):
            return Level.FAULT, f"{line} gave no answer; {remedy}"
    title = planned.target.profile.title
    if faults:
        return Level.FAULT, f"{title}: in a scratch project {' and '.join(faults)}; {remedy}"
    shown = "a change was recorded and taken back, and output was condensed, so " if is_whole else ""
    return Level.OK, f"{title}: {shown}a round trip works"


def _check_settings(planned: InstallPlan, title: str, registered: bool, remedy: str) -> Iterator[Finding]:
    document = jsonc.load(read_text(planned.settings)) if os.path.exists(planned.settings) else {}
    client = client_named(planned.target.client)
    for hook in settings.other_hooks(document, client.event, client.tool):
        advice = "if this other hook rewrites commands too, remove one of the two"
        yield Level.WARNING, f"{title}: {advice}: {hook.get('command')}"
    switches = document.get("hooksConfig")
    if registered and (
        document.get("disableAllHooks") or (isinstance(switches, dict) and switches.get("enabled") is False)
    ):
        yield Level.FAULT, f"{title}: hooks are switched off; remove disableAllHooks or hooksConfig.enabled"
    hidden = settings.unreadable_paths(json.dumps(document))
    if registered and planned.unreadable and planned.unreadable not in hidden:
        yield Level.WARNING, f"{title}: the sandbox can read rtk's copies of files that your rules deny; {remedy}"
    if registered and (missing := _missing_hooks(planned, json.dumps(document))):
        yield Level.WARNING, f"{title}: no hook for {', '.join(missing)}, so the history has gaps; {remedy} again"


def _missing_hooks(planned: InstallPlan, text: str) -> list[str]:
    """The events and the tools that `rtk init` would register and the settings lack."""
    present = settings.own_groups(text)
    missing = [event for event in planned.groups if event not in present]
    for event in planned.groups.keys() & present.keys():
        tools = planned.groups[event].get("matcher", "").split("|")
        missing += [tool for tool in tools if tool and not settings.matches(present[event], tool)]
    return list(dict.fromkeys(missing))


def _check_file(planned: InstallPlan, path: str, commands: list[str], remedy: str) -> Iterator[Finding]:
    name = os.path.basename(path)
    script = planned.files[path].startswith(b"#!")
    if script and planned.settings and not any(name in line for line in commands):
        return  # a shim of another name, registered by hand
    if not os.path.exists(path):
        yield Level.FAULT if script else Level.WARNING, f"{path} is missing; {remedy}"
    elif script and not os.access(path, os.X_OK):
        yield Level.FAULT, f"{path} is not executable; run chmod +x on it, or {remedy}"
    elif read_bytes(path) != planned.files[path]:
        yield Level.WARNING, f"{path} is not the one that this rtk ships; {remedy} again"
