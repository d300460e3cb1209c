"""`rtk doctor`."""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rtk.bin.manage.init import is_first_on_path, is_on_path, is_present, no_client_found
from rtk.core import log
from rtk.core.clients import CLIENTS, Profile, running
from rtk.core.config import Config
from rtk.core.discovery import Discovery
from rtk.core.exclusions import is_off
from rtk.core.files import FileProblem, read_bytes, read_text
from rtk.core.paths import data_dir, own_executable, project_root, which, working_dir
from rtk.core.process import capture
from rtk.hooks.clients.base import SHIM_LINES, client_named
from rtk.hooks.install import jsonc, plan, proof, settings
from rtk.hooks.install.targets import InstallPlan, Target
from rtk.hooks.prelude import stage as prelude
from rtk.hooks.resident import control
from rtk.safety.rules.rule_set import RuleSet

if TYPE_CHECKING:
    from rtk.hooks.route import RouteName


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAULT = "FAULT"


Finding = tuple[Level, str]
_LEAST_ROOM = 1 << 20  # bytes


@click.command("doctor")
def command() -> None:
    """Check the installation, try it in a scratch project, and give the remedy for each fault.

    \b
    Example:
      rtk doctor
    """
    findings = list(_findings(working_dir()))
    for level, text in findings:
        click.echo(f"{level:<8}{text}")
    sys.exit(any(level is Level.FAULT for level, _ in findings))


def _findings(cwd: str) -> Iterator[Finding]:
    if is_first_on_path():
        yield Level.OK, f"rtk on PATH is this one: {own_executable()}"
    else:
        found = which("rtk", os.environ.get("PATH", "")) or "missing"
        yield Level.FAULT, f"the rtk on PATH is {found}; put {os.path.dirname(own_executable())} first on PATH"
    anywhere = False
    for name, client in CLIENTS.items():
        targets = {target.folder: target for target in (Target(name, project_root(cwd)), Target(name))}
        results = [finding for target in targets.values() for finding in _check(target)]
        yield from results
        if any(level is not Level.WARNING for level, _ in results):
            anywhere = True
            yield from _check_last_calls(client)
            yield from _check_version(client)
        elif is_present(name):
            yield Level.WARNING, f"{client.title} has no rtk hook; to add it, run `rtk init --{name}`"
    if not any(map(is_present, CLIENTS)):
        yield Level.WARNING if anywhere else Level.FAULT, no_client_found(list(CLIENTS))
    elif not anywhere:
        yield Level.FAULT, "no hook is registered; run `rtk init`"
    yield from _check_log()
    config = Config(cwd)
    yield from _check_recording(config, cwd)
    for problem in config.problems + RuleSet(Discovery(cwd, os.environ, config).rules(), config).problems:
        yield Level.WARNING, f"{problem}; mend or remove it"
    if not config.flag("resident.enabled"):
        yield Level.OK, "the resident is switched off"
    elif control.address() is None:
        yield Level.OK, "the resident is not running; the next hook call starts it"
    elif control.answers():
        yield Level.OK, "the resident answers"
    else:
        yield (
            Level.WARNING,
            "the resident does not answer; run `rtk resident stop`, or let the next hook call replace it",
        )


def _check_recording(config: Config, cwd: str) -> Iterator[Finding]:
    """What the trial cannot show, since it has settings and a store of its own."""
    if is_off(config, cwd):
        yield Level.WARNING, "rtk is switched off here; run `rtk on`"
    elif not config.flag("safety.checkpoints"):
        yield Level.WARNING, "no history is kept; run `rtk config set safety.checkpoints true`"
    nearest = next(folder for folder in (Path(data_dir()), *Path(data_dir()).parents) if os.path.exists(folder))
    if not os.access(nearest, os.W_OK):
        level = Level.WARNING if running() else Level.FAULT  # the hooks run outside an agent's sandbox
        yield level, f"{nearest} cannot be written from here, and the history is kept there; check its permissions"
    elif shutil.disk_usage(nearest).free < _LEAST_ROOM:
        yield Level.FAULT, f"the disk of {nearest} is full, so no history is kept; make room there"


def _check_log() -> Iterator[Finding]:
    for path in log.files():
        if headings := log.headings(path):
            remedy = f"please report {path}, and delete it"
            yield Level.WARNING, f"rtk has met {len(headings)} bug(s) of its own, last {headings[-1]}; {remedy}"


def _check_last_calls(client: Profile) -> Iterator[Finding]:
    if prelude.was_missing(client.name, os.environ):
        yield (
            Level.FAULT,
            f"the shell of {client.title} did not load rtk's functions in its last call, so deletes outside the "
            f"checkpoint may be unsaved; it must be bash or zsh. Run `rtk init --{client.name}`, and restart it",
        )
    for problem in client_named(client.name).incompatibilities(os.environ):
        yield (
            Level.FAULT,
            f"this version of {client.title} no longer fits: {problem}; upgrade rtk, or run `rtk init --rewrite`",
        )


def _check_version(client: Profile) -> Iterator[Finding]:
    printed = capture([client.name, "--version"], timeout=20).output if is_on_path(client.name) else b""
    found = re.search(r"\d+\.\d+\.\d+", printed.decode(errors="replace"))
    if not found:
        return
    version, oldest = found[0], client_named(client.name).oldest
    if _numbers(version) < _numbers(oldest):
        yield Level.FAULT, f"{client.title} is {version}, and rtk supports {oldest} and later; upgrade it"
    elif _numbers(version)[:2] > _numbers(client.tried)[:2]:
        yield (
            Level.WARNING,
            f"{client.title} is {version}, and rtk was tried with {client.tried}; what no longer fits stays raw",
        )


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def _route_of(commands: list[str]) -> tuple[RouteName, str]:
    """With the flag of `rtk init` that installs it."""
    joined = " ".join(commands)
    if found := re.search(r"(?:rtk-|--)(guard|suggest)", joined):
        return ("guard", " --functions") if found[1] == "guard" else ("suggest", " --suggest")
    return ("rewrite", " --rewrite") if re.search(r"rtk-rewrite[\w-]*\.sh(?!'? default)", joined) else ("default", "")


def _check(target: Target) -> Iterator[Finding]:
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
