"""What comes with call after call: library warnings, complaints of the shell's start-up, and long dumps of settings.

A conversation gets each in full once. After that, a reminder says that it came again.
"""

from __future__ import annotations

import os
import re

from rtk.core import recall, tokens
from rtk.core.exclusions import wants_raw
from rtk.filters.contract import Pattern, pointer
from rtk.hooks.turns import notes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.filters.whole.source import Source
    from rtk.hooks.call import Call

_LARGEST = 100_000  # characters
_WARNING_SIGNS = ("Warning: ", "npm warn ")
# The user's own functions report their errors at the same file, so only the builtins that restore settings count.
_START_UP = Pattern(
    r"/\S{1,300}/shell-snapshots/snapshot-\S+\.sh: (?:line \d+: )?(?:alias|unalias|shopt|setopt|complete|bind): "
)
_PACKAGE = Pattern(r".*/(?:site|dist)-packages/([^/:]+)")
_PROCESS = Pattern(r"^\(node:\d+\)")
_MARKED_LINES = Pattern(r"(?m)(?:^\0.*(?:\n|\Z))+")
_LONG_LINE = Pattern(r"(?m)^(?=.{700})(?!.{0,200}(?i:error|fail|exception|panic)).*")
_KEPT_OF_A_LINE = 100


def after(call: Call) -> None:
    text = call.shown
    if len(text) > _LARGEST or "\0" in text or wants_raw(call.env):
        return
    if "/shell-snapshots/" in text:
        text = _without_start_up(text, call)
    has_warnings = any(sign in text for sign in _WARNING_SIGNS)
    has_long_lines = bool(_LONG_LINE.search(text))
    if (has_warnings or has_long_lines) and (printers := _printers_of_messages(call)):
        if has_warnings and not _is_about_warnings(call):
            text = _with_reminders(text, call)
        if has_long_lines and not any(source.is_unknown for source in printers):  # a script's line is its result
            text = _LONG_LINE.sub(lambda line: _start_if_known(line[0], call), text)
    if len(text) < len(call.shown):
        notes.count(call, tokens.of_result(text) - tokens.of_result(call.shown))
        call.shown = text


def _without_start_up(text: str, call: Call) -> str:
    """The complaint comes first, or last where the client keeps the streams apart."""
    lines = text.splitlines(keepends=True)
    at = next((at for at in (0, -1) if _START_UP.match(lines[at])), None)
    if at is not None and not notes.is_first_time(call, lines[at].strip()):
        del lines[at]
    return "".join(lines)


def _printers_of_messages(call: Call) -> list[Source]:
    """None if the output may hold a file's text, or the values of a failed test."""
    from rtk.filters.whole.sources import Settings, sources

    found = sources(call.script, call.steps, Settings(call.cwd, call.env, call.config))
    is_data = any(source.opaque or (source.filter and source.filter.data and not source.is_unknown) for source in found)
    return [] if is_data or any(each.failures for each in call.tests) else found


def _is_about_warnings(call: Call) -> bool:
    options = (word for step in call.steps for word in step.argv if word.startswith("-"))
    return any(re.search(r"^-W|warn|deprecat", option) for option in options)


def _with_reminders(text: str, call: Call) -> str:
    from rtk.filters.whole.repeats import LIBRARY_WARNING

    found = {_PROCESS.sub("", each[0]) for each in LIBRARY_WARNING.finditer(text)}
    known = {warning for warning in found if not notes.is_first_time(call, warning)}

    def marked(warning: re.Match[str]) -> str:
        return f"\0{_name(warning)}" if _PROCESS.sub("", warning[0]) in known else warning[0]

    return _MARKED_LINES.sub(_reminder, LIBRARY_WARNING.sub(marked, text))


def _name(warning: re.Match[str]) -> str:
    if warning["place"]:
        package = _PACKAGE.match(warning["place"])
        return f"{warning['python']} at {f'package {package[1]}' if package else os.path.basename(warning['place'])}"
    return f"node's {warning['node']}" if warning["node"] else "npm's warning on its config"


def _reminder(marked: re.Match[str]) -> str:
    names = dict.fromkeys(name.strip() for name in marked[0].split("\0")[1:])
    listed, previous = [], ""
    for name in names:
        kind, _, place = name.partition(" at ")
        listed.append(place if kind == previous else name)
        previous = kind
    return f"[again, as in an earlier result: {', '.join(listed)}]" + "\n" * marked[0].endswith("\n")


def _start_if_known(line: str, call: Call) -> str:
    if notes.is_first_time(call, line):
        return line
    data = f"{line}\n".encode("utf-8", "surrogateescape")
    key = recall.ANY_KEY if call.recorded else recall.store(data, call.project_root, call.env)
    return f"{line[:_KEPT_OF_A_LINE]}… {pointer('the rest is as in an earlier result', key)}" if key else line
