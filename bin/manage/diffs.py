"""Printing diffs: for a person to read, or as an exact patch for a program or an agent."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import click

from rtk.bin.manage import terminal
from rtk.core.files import FileProblem, read_bytes
from rtk.core.git_files import common_dir, git_dir
from rtk.safety.history import lines
from rtk.safety.history.caller import Denied, is_agent
from rtk.safety.history.patch import FileDiff, render

_MOST_NAMED = 20
_LARGEST_BINARY_FOR_MODEL = 1000
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def print_diffs(diffs: Iterable[FileDiff], root: str, paged: bool = False, heading: Sequence[str] = ()) -> None:
    """An agent gets no file that its client denies it. `heading` is shown only to a person at a terminal."""
    if terminal.is_for_a_person():
        terminal.print_lines(chain(heading, chain.from_iterable(map(_coloured, diffs))), paged)
        return
    denied = Denied(root)
    withheld: list[str] = []
    outside: list[bytes] = []
    has_patch = False
    algorithm = _hash_of(root)
    for diff in diffs:
        if diff.path in denied or diff.old_path in denied:
            withheld += filter(None, (diff.old_path, diff.path))
            continue
        is_noise = _model_reads_output() and sum(map(len, diff.contents)) > _LARGEST_BINARY_FOR_MODEL
        patch = render(diff, not is_noise, algorithm)
        if os.path.isabs(diff.path):
            outside.append(patch)
        elif patch:
            click.echo(patch, nl=False)
            has_patch = True
    for line in lines.split(b"".join(outside)):
        # `git apply` refuses a whole patch over one file that is not in the project.
        click.echo(b"# " + line if has_patch else line, nl=False)
    tell_left_out(withheld, "the client denies reading it")


def tell_left_out(paths: Sequence[str], reason: str) -> None:
    if not paths:
        return
    names = ", ".join(map(terminal.inert, paths[:_MOST_NAMED]))
    more = f" and {len(paths) - _MOST_NAMED} more" if len(paths) > _MOST_NAMED else ""
    click.echo(f"left out ({reason}): {names}{more}", err=True)


def _model_reads_output() -> bool:
    """A client sends both streams to one place, which a pipe into `git apply` or a redirect to a file does not."""
    try:
        return is_agent() and os.path.sameopenfile(sys.stdout.fileno(), sys.stderr.fileno())
    except OSError:
        return False


def _hash_of(root: str) -> str:
    try:
        settings = read_bytes(f"{common_dir(git_dir(root))}/config")
    except (OSError, FileProblem):
        return "sha1"
    return "sha256" if re.search(rb"(?im)^\s*objectformat\s*=\s*sha256", settings) else "sha1"


def _coloured(diff: FileDiff) -> Iterator[str]:
    # Carriage returns are worth showing only where line ends are mixed or have changed.
    all_crlf = all(data.count(b"\n") == data.count(b"\r\n") for data in diff.contents)
    in_header = True
    for raw in lines.split(render(diff, binary=False)):
        line = raw.decode(errors="surrogateescape").removesuffix("\n")
        line = terminal.inert(line.removesuffix("\r") if all_crlf else line)
        in_header = line.startswith("diff ") or (in_header and not line.startswith("@@"))
        if in_header:
            yield click.style(line, bold=True)
        elif colour := _COLOURS.get(line[:1]):
            yield click.style(line, fg=colour)
        else:
            yield line
