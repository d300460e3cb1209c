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

_JOBS = {
    "History and undo": {
        "history": "List what was changed, grouped by prompt.",
        "show": "Print the diff of an entry, or a file as it was.",
        "undo": "Take back the last change, or all changes since a point.",
        "redo": "Take back the last undo.",
    },
    "Setting up": {
        "init": "Install the hooks in your clients, or remove them.",
        "doctor": "Check that rtk works, and give the remedy for each fault.",
        "config": "Show or change a setting.",
        "off": "Switch rtk off, in this project or everywhere.",
        "on": "Switch it on again.",
        "completion": "Print the completion script for a shell.",
    },
    "Costs and savings": {
        "cost": "Show where your bill goes, and the settings that lower it.",
        "gain": "Show what rtk has saved.",
        "discover": "Show what it would have saved in past conversations.",
    },
    "Output": {
        "recall": "Print what was cut from a result.",
        "raw": "Run a command without condensing its output.",
        "test": "Run any command, and condense its test runs.",
        "err": "Run any command, and condense its errors.",
        "pipe": "Condense standard input.",
        "replay": "Condense recorded calls.",
        "gdb": "Run a program, and explain a crash.",
    },
    "Rules and skills": {
        "run": "Run a command under the safety rules.",
        "rules": "List, show and check rules and filters.",
        "trust": "Let this project's rules, skills and filters act.",
        "skills": "List and switch the repairs of failing commands.",
        "learn": "Learn such repairs from past conversations.",
    },
    "For hooks and plug-ins": {
        "hook": "Answer a client's hook, or show what becomes of a command.",
        "rewrite": "Print the rtk form of a command.",
        "resident": "Show or stop the process that answers the hooks.",
    },
}
"""What `rtk --help` lists. A command is `command` in the module of its name, unless it is named below."""
_SWITCHES = ("off", "on")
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
        return [*(name for job in _JOBS.values() for name in job), *RAW[1:]]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _DISPATCHED:  # `rtk` runs these itself, without click; this is their help
            usage, summary, example = _DISPATCHED[cmd_name]
            return click.Command(cmd_name, help=summary, options_metavar=usage, epilog=f"Example: rtk {example}")
        if cmd_name not in self.list_commands(ctx):
            return None
        module, attribute = ("switch", cmd_name) if cmd_name in _SWITCHES else (cmd_name, "command")
        command: click.Command = getattr(import_module(f"rtk.bin.manage.{module}"), attribute)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for title, job in _JOBS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in job.items()])


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog=f"`rtk TOOL ...` runs a tool and condenses its output: {', '.join(TOOLS)}.",
)
@click.version_option(__version__, message="rtk %(version)s (rtk-toolkit)")
def cli() -> None:
    """Records what a coding agent changes and takes it back, and shortens what its tools print.

    \b
    Examples:
      rtk init                install the hooks
      rtk history             see what the agent has changed
      rtk undo --to prompt    take back all that it did for your last prompt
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
