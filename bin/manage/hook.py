"""`rtk hook check`, and the help for `rtk hook`. The hook itself runs without click."""

from __future__ import annotations

import os

import click

from rtk.bin.manage.rules import rules_add
from rtk.core.clients import CLIENTS, DEFAULT
from rtk.core.paths import working_dir
from rtk.core.shell.words import join
from rtk.hooks import route
from rtk.hooks.before import decide
from rtk.hooks.call import Caller
from rtk.hooks.clients.base import client_named
from rtk.hooks.plan import Plan


class _Hooks(click.Group):
    def get_command(self, context: click.Context, name: str) -> click.Command:
        if found := super().get_command(context, name):
            return found
        raise click.UsageError(
            f"rtk has no hook for {name}, only for {', '.join(CLIENTS)}; see `rtk hook functions --help`"
        )


@click.group("hook", cls=_Hooks)
@rules_add
def command(added: tuple[str, ...]) -> None:
    """Answer a client's hook, or show what the hook would do.

    \b
    Examples:
      rtk hook check 'cd app && git status | head'
      echo '{"tool_input":{"command":"git status"}}' | rtk hook claude
    """


for _name in CLIENTS:
    command.add_command(
        click.Command(
            _name,
            help=f"Read {_name}'s payload on standard input, and print the reply.",
            options_metavar="[--default | --suggest] [--rules-add PATH]",
            epilog=f"Example: rtk hook {_name} < payload.json",
        )
    )


command.add_command(
    click.Command(
        "functions",
        help="Print shell functions that condense and guard, for an agent that rtk has no hooks for.",
        epilog='Example: eval "$(rtk hook functions)"',
    )
)


@command.command(
    epilog="Example: rtk hook check --client gemini 'rm -r build'",
    context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False},
)
@click.argument("words", metavar="COMMAND", nargs=-1, required=True)
@click.option("--client", "name", type=click.Choice(list(CLIENTS)), default=DEFAULT.name, show_default=True)
@click.option("--mode", default="default", show_default=True, help="Claude Code's permission mode.")
@click.option("--default", "default", is_flag=True, help="On the default route, and not on the rewrite route.")
@rules_add
@click.pass_context
def check(
    context: click.Context, words: tuple[str, ...], name: str, mode: str, default: bool, added: tuple[str, ...]
) -> None:
    """Show what becomes of a command, and why, stage by stage. Nothing is run."""
    text = words[0] if len(words) == 1 else join(list(words))
    added += context.parent.params["added"] if context.parent else ()
    client = client_named(name)
    caller = Caller(os.environ, working_dir(), 0, added)
    call = client.call_of({"tool_input": {}, "permission_mode": mode}, text, caller)
    call.route = route.for_client("default" if default else "rewrite", client.profile).without("has_after")
    plan = decide(Plan(call, client))
    click.echo(plan.new_command or text)
    for stage in ("parse", "skills", "folder", "gdb", "rules", "wrap", "permission"):
        for line in [line for where, line in plan.trace if where == stage] or ["nothing to do"]:
            click.echo(f"  {stage + ':':<12}{line}")
    for line in dict.fromkeys(plan.notes + plan.warnings):
        click.echo(f"  {'note:':<12}{line}")
    result = "unchanged" if plan.action.startswith("skip") else plan.action
    if plan.decision:
        result += f", {plan.decision}: {plan.reason}"
    click.echo(f"  {'result:':<12}{result}")
