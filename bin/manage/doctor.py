"""`rtk doctor`."""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from rtk.bin.manage.init import is_first_on_path, is_on_path, is_present, no_client_found
from rtk.core import log
from rtk.core.clients import CLIENTS, Profile, running
from rtk.core.config import Config
from rtk.core.discovery import Discovery
from rtk.core.exclusions import is_off
from rtk.core.paths import data_dir, own_executable, project_root, which, working_dir
from rtk.core.process import capture
from rtk.hooks.clients.base import client_named
from rtk.hooks.install import health
from rtk.hooks.install.health import Finding, Level
from rtk.hooks.install.targets import Target
from rtk.hooks.prelude import stage as prelude
from rtk.hooks.resident import control
from rtk.safety.rules.rule_set import RuleSet

_LEAST_ROOM = 1 << 20  # bytes

_ONLY_HOOKS = "no client was found; the hooks are in place, and will work once you install it"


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
        results = [finding for target in targets.values() for finding in health.check(target)]
        yield from results
        if any(level is not Level.WARNING for level, _ in results):
            anywhere = True
            yield from _check_last_calls(client)
            yield from _check_version(client)
        elif is_present(name):
            yield Level.WARNING, f"{client.title} has no rtk hook; to add it, run `rtk init --{name}`"
    if not any(map(is_present, CLIENTS)):
        yield (Level.WARNING, _ONLY_HOOKS) if anywhere else (Level.FAULT, no_client_found(list(CLIENTS)))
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
