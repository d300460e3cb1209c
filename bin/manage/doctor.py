"""`rtk doctor`."""

from __future__ import annotations

import json
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from enum import StrEnum

import click

from rtk.bin.manage.init import is_first_on_path, is_installed
from rtk.core import log
from rtk.core.clients import CLIENTS, Profile
from rtk.core.config import Config
from rtk.core.discovery import Discovery
from rtk.core.files import FileProblem, read_bytes, read_text
from rtk.core.paths import own_executable, project_root, which, working_dir
from rtk.core.process import capture
from rtk.hooks.clients.base import SHIM_LINES, client_named
from rtk.hooks.install import jsonc, plan, settings
from rtk.hooks.install.targets import InstallPlan, Target
from rtk.hooks.prelude import stage as prelude
from rtk.hooks.resident import control
from rtk.safety.rules.rule_set import RuleSet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.hooks.route import RouteName


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAULT = "FAULT"


Finding = tuple[Level, str]
_PROBE = "---\npatterns: [doctor-probe]\naction: block\n---\nthe hook answers\n"


@click.command("doctor")
def command() -> None:
    """Check the installation, and give the remedy for each fault.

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
            yield from _check_version(client)
        elif is_installed(name):
            yield Level.WARNING, f"{client.title} has no rtk hook; to add it, run `rtk init --{name}`"
    if not anywhere:
        yield Level.FAULT, "no hook is registered; run `rtk init`"
    yield from _check_log()
    config = Config(cwd)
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


def _check_log() -> Iterator[Finding]:
    for path in log.files():
        if headings := log.headings(path):
            remedy = f"please report {path}, and delete it"
            yield Level.WARNING, f"rtk has met {len(headings)} bug(s) of its own, last {headings[-1]}; {remedy}"


def _check_version(client: Profile) -> Iterator[Finding]:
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
    if which(client.name, os.environ.get("PATH", "")):
        printed = capture([client.name, "--version"], timeout=20).output.decode(errors="replace")
        found = re.search(r"(\d+\.\d+\.)\d+", printed)
        if found and not client.tried.startswith(found[1]):
            yield (
                Level.WARNING,
                f"{client.title} is {found[0]}, and rtk was tried with {client.tried}; what no longer fits stays raw",
            )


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
        works = _round_trip(planned, line, route)
        yield (Level.OK, f"{line}: a round trip works") if works else (Level.FAULT, f"{line} gave no answer; {remedy}")


def _check_settings(planned: InstallPlan, title: str, registered: bool, remedy: str) -> Iterator[Finding]:
    document = jsonc.load(read_text(planned.settings)) if os.path.exists(planned.settings) else {}
    client = client_named(planned.target.client)
    events = {event for event, _, _, hook in settings.hooks_in(document) if settings.is_own(hook)}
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
    if registered and (missing := [event for event in planned.groups if event not in events]):
        yield (
            Level.WARNING,
            f"{title}: no hook for {', '.join(missing)}, so `rtk undo` does not cover every call; {remedy}",
        )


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
        yield Level.WARNING, f"{path} is not the one that this rtk ships; {remedy}"


def _round_trip(planned: InstallPlan, line: str, route: RouteName) -> bool:
    """In a scratch HOME, so that the user's own rules and exclusions do not decide it."""
    target = planned.target
    with tempfile.TemporaryDirectory() as scratch:
        env = {"PATH": os.environ.get("PATH", ""), "HOME": scratch, "RTK_RESIDENT": "0", "RTK_RULES_DIRS": scratch}
        env |= {name: os.environ[name] for name in ("BASH_ENV", "SHELLOPTS") if name in os.environ}
        if (variable := planned.project_variable.strip("${}")).isidentifier():
            env[variable] = scratch
        os.symlink(os.path.expanduser("~"), f"{scratch}/real-home")
        line = re.sub(r"^(~|\"?\$HOME\"?)/", "~/real-home/", line)
        if target.project:
            os.makedirs(f"{scratch}/{target.profile.project}")
            os.symlink(f"{target.folder}/hooks", f"{scratch}/{target.profile.project}/hooks")
        with open(f"{scratch}/rtk.probe.md", "w") as rule:
            rule.write(_PROBE)
        typed, expected = ("cargo build", b"rtk cargo") if route == "suggest" else ("doctor-probe", b"the hook answers")
        payload = json.dumps(client_named(target.client).sample_payload(typed, scratch)).encode()
        return expected in capture(["bash", "-c", line], payload, timeout=20, env=env, cwd=scratch).output
