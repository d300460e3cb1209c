"""A script from package.json: whether it may be condensed, and the banner that npm and pnpm put above it."""

from __future__ import annotations

import os
from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run
from rtk.filters.shapes.text import BLANK
from rtk.filters.table import Call

_ENDLESS_NAME = Pattern(r"(?:dev|start|serve|preview|storybook)(?::|$)|(?:.*[:-])?watch(?::|$)")
_ENDLESS = Pattern(
    r"(?:^|\s)--(?:watch|watchAll|ui|inspect-brk)(?:=true)?(?:\s|$)"
    r"|\b(?:tsc|vitest|mocha|rollup|webpack) (?:\S+ ){0,9}-w\b"
    r"|(?:^|[\s/])(?:nodemon|(?:next|nuxt|astro|vite|vitest|webpack|tsx|ng) (?:dev|start|serve|preview|watch))(?:\s|$)"
    r"|(?:^|&& )vite(?: -|$)"
)
_MACHINE = Pattern(r"(?:^|\s)--(?:json|(?:format|reporter|test-reporter)[= ](?:json|tap|junit|xunit))\b")
_NAMING = frozenset("--verbose verbose -t --testNamePattern --test-name-pattern -g --grep --fgrep".split())
_BANNER = Pattern(r"> (?:(\S[^\s@]*@\S*) )?(\S+)( /.*)?$")
_RUNNER = Pattern(
    r"\becho [^;&|]*|(?:\s|bin/)(jest|mocha|vitest|playwright|node(?= (?:-\S+ )*--test\b))(?:\.js)?(?![^\s;&|])"
)
_NEXT_SCRIPT = Pattern(r"[>$] \S")
_COMMAND = Pattern(r"> \S")


def runs_untouched(call: Call, script: str, folder: str | None) -> bool:
    """Servers, watch modes and machine formats. The name is never taken to say which tool runs."""
    args = [word for word in call.rest if word != script]
    if call.finished:  # this process may stand in any folder; the banner will tell what the script runs
        return not script or bool(_MACHINE.search(" ".join(args)))
    command = " ".join([_definition(script, folder or "."), *args])
    return bool(not script or _ENDLESS_NAME.match(script) or _ENDLESS.search(command) or _MACHINE.search(command))


def asks_for_names(call: Call) -> bool:
    """Whether it asks a test runner to list its tests, or selects some by their names."""
    return any(word.partition("=")[0] in _NAMING or word.endswith("=verbose") for word in call.args)


def _definition(script: str, folder: str) -> str:
    import json  # only scripts need it

    try:
        folder = os.path.abspath(folder)
        while not os.path.isfile(manifest := os.path.join(folder, "package.json")) and folder != "/":
            folder = os.path.dirname(folder)
        with open(manifest, "rb") as file:
            return str(json.load(file)["scripts"][script])
    except (OSError, ValueError, LookupError, TypeError):
        return ""


def note_tools(command: str, run: Run) -> None:
    """A runner that has no header of its own is then read even if its totals are cut off or slow to come."""
    run.named.update(filter(None, _RUNNER.findall(f" {command}")))


class Banner(Condenser):
    """The banner of the script that was asked for is dropped. Any other says whose output follows, in one line."""

    opens = r"$|[>$] \S"

    def __init__(self, run: Run, asked: str = "") -> None:
        super().__init__(run)
        self._asked = asked

    def take(self, lines: Lines) -> Iterable[str] | None:
        first = not (lines.at or lines.dropped)
        if (line := lines.peek() or "").startswith("$ "):  # Yarn, Bun and pnpm 11 print only the command
            note_tools(line, self.run)
            return [lines.next(), *lines.take_until(_NEXT_SCRIPT)] if _MACHINE.search(line) else None
        if not line:
            lines.next()
        banner = lines.match(_BANNER)
        if not (banner and (banner[1] or banner[2] == self._asked)):
            return None
        command = lines.match(_COMMAND)
        if not command or lines.peek() != "":
            return None
        lines.take_while(BLANK)
        note_tools(command.string, self.run)
        if _MACHINE.search(command.string):
            return [command.string, *lines.take_until(_NEXT_SCRIPT)]
        if banner[2] == self._asked:
            self._asked = ""
            return ()
        if first and self.run.ended and not any(map(_BANNER.match, lines.buffer[lines.at :])):
            return [command.string]  # the only script is the one that was asked for
        return [f"> {(banner[1] or '').rpartition('@')[0]} {banner[2]}: {command.string[2:]}"]
