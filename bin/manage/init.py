"""`rtk init`."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from rtk.bin.manage import stored
from rtk.core.clients import CLIENTS, DEFAULT
from rtk.core.files import FileProblem, Locked
from rtk.core.isolation import isolate_scripts
from rtk.core.paths import config_dir, own_executable, project_root, which
from rtk.hooks.clients.base import client_named
from rtk.hooks.install import plan
from rtk.hooks.install.targets import Target
from rtk.hooks.prelude.stage import forget_missing

if TYPE_CHECKING:
    from rtk.hooks.route import RouteName

_ROUTE_FLAGS: dict[str, RouteName] = {"rewrite": "rewrite", "functions": "guard", "suggest": "suggest"}
_WITHOUT_EFFECT = ("--auto-patch", "--hook-only", "--no-trust-filters")  # upstream's; rtk always behaves so
_DECLINED = {
    "claude_md": "rtk writes no instructions for the model; `rtk init --suggest` names the rtk form of each command",
    "trust_filters": "trust is given for each project: run `rtk trust` there",
}


def _generated_options(function: Callable[..., None]) -> Callable[..., None]:
    for client in reversed(CLIENTS.values()):
        function = click.option(f"--{client.name}", is_flag=True, help=f"For {client.title}.")(function)
    for name in (*_WITHOUT_EFFECT, *(f"--{name.replace('_', '-')}" for name in _DECLINED)):
        function = click.option(name, is_flag=True, hidden=True)(function)
    return function


@click.command("init")
@_generated_options
@click.option("--agent", "agents", metavar="NAME", multiple=True, help="For the client of that name.")
@click.option("-g", "--global", "everywhere", is_flag=True, help="For all projects (the default).")
@click.option("--project", is_flag=True, help="For the current project only.")
@click.option("--rewrite", is_flag=True, help="Put `rtk` before commands, in place of condensing after the call.")
@click.option("--functions", is_flag=True, help=f"{DEFAULT.title}: only shell functions, and no hook after the call.")
@click.option("--suggest", is_flag=True, help="Only name the rtk form of each command.")
@click.option("--no-patch", is_flag=True, help="Write the hook scripts, and only show the change to the settings.")
@click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")
@click.option("--show", is_flag=True, help="Show what is installed.")
@click.option("--uninstall", is_flag=True, help="Remove the hooks.")
def command(agents: tuple[str, ...], **flags: Any) -> None:
    """Install the hooks, for the clients that are found or for those that you name.

    \b
    Examples:
      rtk init
      rtk init --codex
      rtk init --gemini --rewrite --project --dry-run
      rtk init --uninstall
    """
    for name, reason in _DECLINED.items():
        if flags[name]:
            raise click.UsageError(reason)
    for group in (("project", "everywhere"), tuple(_ROUTE_FLAGS)):
        if len(given := [f"--{name}".replace("everywhere", "global") for name in group if flags[name]]) > 1:
            raise click.UsageError(f"{given[0]} and {given[1]} exclude each other")
    route: RouteName = next((route for name, route in _ROUTE_FLAGS.items() if flags[name]), "default")
    clients = _clients([*(name for name in CLIENTS if flags[name]), *map(str.lower, agents)], route, flags)
    root = project_root(os.getcwd()) if flags["project"] or flags["show"] else ""
    if flags["show"]:
        _show([Target(client, place) for client in clients for place in ([root] if flags["project"] else ["", root])])
        return
    targets = [Target(client, root) for client in clients]
    for target in [] if flags["uninstall"] else targets:
        plan.installing(target, route)  # a file that cannot be read stops everything, before anything is written
    for target in targets:
        _carry_out(target, None if flags["uninstall"] else route, flags["dry_run"], flags["no_patch"])
    if not (flags["uninstall"] or flags["dry_run"]):
        isolate_scripts()
    if flags["uninstall"] and not flags["dry_run"]:
        from rtk.hooks.resident.control import disown

        disown()
        stored.tell_what_is_left()
        if os.path.isdir(config_dir()):
            click.echo(f"your settings and rules stay in {config_dir()}")
    elif not flags["uninstall"] and not is_first_on_path():
        click.echo(f"The hooks need this rtk first on the client's PATH: add {os.path.dirname(own_executable())}")


def _clients(named: list[str], route: RouteName, flags: dict[str, Any]) -> list[str]:
    if unknown := [name for name in named if name not in CLIENTS]:
        raise click.UsageError(
            f"rtk has hooks for {', '.join(CLIENTS)}; for {unknown[0]}, load the shell functions that "
            "`rtk hook functions` prints, or pass its calls through `rtk replay`"
        )
    able = [name for name in CLIENTS if route in client_named(name).routes]
    if unable := [name for name in named if name not in able]:
        flag = next(name for name in _ROUTE_FLAGS if flags[name])
        raise click.UsageError(f"--{flag} and --{unable[0]} exclude each other")
    if named or flags["uninstall"] or flags["show"]:
        return list(dict.fromkeys(named)) or able
    found = [name for name in able if is_on_path(name) or os.path.isdir(CLIENTS[name].folder())]
    if not found:
        raise click.ClickException(no_client_found(able))
    return found


def no_client_found(names: list[str]) -> str:
    return (
        f"no client was found: none of {', '.join(names)} is on PATH or has been run. "
        f"Install one and run `rtk init`, or name one in advance, as in `rtk init --{names[0]}`"
    )


def is_on_path(client: str) -> bool:
    return which(client, os.environ.get("PATH", "")) is not None


def is_present(client: str) -> bool:
    """Whether it is on PATH, or has written to its folder, as one that an editor starts does."""
    return is_on_path(client) or plan.has_other_files(Target(client))


def is_first_on_path() -> bool:
    found = which("rtk", os.environ.get("PATH", ""))
    return found is not None and os.path.realpath(found) == os.path.realpath(own_executable())


def _carry_out(target: Target, route: RouteName | None, dry_run: bool, keep_settings: bool) -> None:
    def changes() -> list[plan.Change | plan.Move]:
        return plan.installing(target, route) if route else plan.uninstalling(target)

    if not dry_run:
        forget_missing(target.client, os.environ)  # the next call tells anew
    title, planned = target.profile.title, plan.plan_for(target, route or "default")
    if dry_run or not changes():
        shown = [each.diff() for each in changes() if isinstance(each, plan.Move) or not each.path.endswith(".bak")]
        click.echo("\n".join(shown) or f"{title}: {'up to date' if route else 'not installed'}")
        return
    settings = tuple(filter(None, (planned.settings, *planned.edits))) if keep_settings else ()
    os.makedirs(target.folder, exist_ok=True)
    with Locked(target.folder):
        for change in changes():
            if not change.path.startswith(settings):
                _make(change, title)
            elif change.path in settings:
                click.echo(f"{title}: left to you:\n{change.diff()}")
    where = planned.settings or target.folder
    if not route:
        click.echo(f"{title}: removed from {where}")
        return
    with contextlib.suppress(OSError):  # the first hook call does it too
        client_named(target.client).after_install()
    if not settings:
        click.echo(f"{title}: installed in {where}; restart it to begin")
    if not is_present(target.client):
        click.echo(f"{title}: the client itself was not found; the hooks will work once you have it")
    for step in planned.steps:
        click.echo(f"{title}: left to you: {step}")


def _make(change: plan.Change | plan.Move, title: str) -> None:
    try:
        change.make()
    except OSError as error:
        raise click.ClickException(f"cannot write {change.path}: {error.strerror}") from None
    if change.message:
        click.echo(f"{title}: {change.message}")


def _show(targets: list[Target]) -> None:
    for target in targets:
        try:
            found = ", ".join(plan.registered(target)) or "not installed"
        except FileProblem as problem:
            found = f"line {problem.line}: {problem.message}"
        click.echo(f"{target.profile.title} ({plan.plan_for(target, 'default').settings or target.folder}): {found}")
