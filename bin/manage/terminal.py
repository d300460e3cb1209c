"""Long output: colour and a pager on a terminal, plain text anywhere else."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable

import click

from rtk.safety.history.caller import is_agent

# Control characters, the marks that reorder text, and the bytes that are no UTF-8.
_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def is_for_a_person() -> bool:
    """Some clients give their agent's shell a terminal too."""
    return sys.stdout.isatty() and not is_agent()


def has_colour() -> bool:
    return is_for_a_person() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def inert(line: str) -> str:
    """The line with an escape in place of each character that a terminal would act on."""
    return _CONTROL.sub(lambda found: _escaped(found[0]), line)


def _escaped(char: str) -> str:
    is_raw_byte = "\udc80" <= char <= "\udcff"
    return f"\\x{ord(char) - 0xDC00:02x}" if is_raw_byte else ascii(char)[1:-1]


def print_lines(lines: Iterable[str], paged: bool = True) -> None:
    """The lines are made as the pager asks for them."""
    colour = has_colour()
    ended = (f"{line}\n" for line in lines)
    if paged and is_for_a_person():
        os.environ.setdefault("LESS", "FRX")  # as git does: show colours, and do not wait after a short text
        click.echo_via_pager(ended, color=colour)
        return
    for line in ended:
        click.echo(line, nl=False, color=colour)
