"""The management commands. Each lives in a module of its own, which is imported when it is asked for."""

from __future__ import annotations

import sys
from importlib import import_module
from typing import NoReturn

import click

from rtk import __version__
from rtk.core.files import FileProblem
from rtk.core.shell.rtk_forms import RAW
from rtk.filters.table import TOOLS

_COMMANDS = {  # name: its module and the command in it
    **{
        name: (name, "command")
        for name in "init doctor config rules trust undo recall gain discover replay learn skills resident hook".split()
    },
    **{name: (name, "command") for name in "history show redo cost".split()},
    "completion": ("completion", "command"),
    "off": ("switch", "off"),
    "on": ("switch", "on"),
}
_DISPATCHED = {
    "run": ("-c STRING | -- COMMAND...", "Apply the safety rules, save, then run a command.", "run -c 'rm -r build'"),
    "gdb": ("-- PROGRAM...", "Run a program, and explain a crash.", "gdb -- ./a.out"),
    "raw": ("COMMAND...", "Run a command without condensing its output.", "raw git diff"),
    **{name: ("COMMAND...", "The same as raw; also takes one quoted line.", f"{name} git diff") for name in RAW[1:]},
    "rewrite": (
        "COMMAND",
        "Print the rtk form of a command. Status 0: allowed; 1: it has none; 2: denied; 3: the client decides.",
        "rewrite 'git status'",
    ),
    "test": ("COMMAND...", "Run any command, and condense the test runs in its output.", "test ./run-tests.sh"),
    "err": ("COMMAND...", "Run any command, and condense the errors in its output.", "err ./build.sh"),
    "pipe": ("[-f TOOL] [--passthrough]", "Condense standard input, by its shape or as TOOL's.", "pipe < ci.log"),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_COMMANDS, *_DISPATCHED]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _DISPATCHED:  # `rtk` runs these itself, without click; this is their help
            usage, summary, example = _DISPATCHED[cmd_name]
            return click.Command(cmd_name, help=summary, options_metavar=usage, epilog=f"Example: rtk {example}")
        command: click.Command | None = None
        if cmd_name in _COMMANDS:
            module, attribute = _COMMANDS[cmd_name]
            command = getattr(import_module(f"rtk.bin.manage.{module}"), attribute)
        return command


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog=f"`rtk TOOL ...` runs a tool and condenses its output: {', '.join(TOOLS)}.",
)
@click.version_option(__version__, message="rtk %(version)s (rtk-toolkit)")
def cli() -> None:
    """Stands between a coding agent and its shell.

    \b
    Examples:
      rtk init          install the hooks
      rtk git status    run a tool, condensed
      rtk undo          take back the last destructive command
    """


def main(args: list[str] | None = None) -> NoReturn:
    if sys.stdout is not None:
        sys.stdout.reconfigure(errors="surrogateescape")  # type: ignore[union-attr]  # file names are bytes
    try:
        cli(args, prog_name="rtk")
    except (OSError, FileProblem) as error:
        cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        click.echo(f"Error: {cause}", err=True)
    sys.exit(1)
