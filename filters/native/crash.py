"""What gdb found, in few words."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from rtk.filters.contract import Run
from rtk.filters.shapes.stack import Frame, folded

Report = Mapping[str, Any]

_MOST_STACK_LINES = 9
_MOST_THREAD_LINES, _MOST_HUNG_LINES = 4, 12
_ROOM_FOR_VARIABLES = 220
_LONGEST_NAME = _LONGEST_COMMAND = 70
NO_DEBUG_INFO = "no debug information: build with -g (cargo: debug = true) and do not strip, to get lines and values"


def _name(function: str) -> str:
    """Without template arguments, which can run to pages."""
    while len(function) > _LONGEST_NAME and (shorter := re.sub(r"<[^<>]*>", "", function)) != function:
        function = shorter
    return function[:_LONGEST_NAME]


def _place(frame: Report, run: Run) -> str:
    name = _name(frame["function"])
    if frame["file"] and not frame.get("project", True):  # an installed program's path is long, and leads nowhere
        return f"{frame['file'].rpartition('/')[2]}:{frame['line']} {name}"
    if frame["file"]:
        return f"{run.relative(frame['file'])}:{frame['line']} {name}"
    library = frame.get("library", "").rpartition("/")[2]
    return f"{name} in {library}" if library else name


def _listed(variables: Mapping[str, str], room: int, more: int = 0) -> str:
    shown: list[str] = []
    for name, value in variables.items():
        room -= len(name + value) + 3
        if room < 0 and shown:
            break
        shown.append(f"{name}={value}")
    more += len(variables) - len(shown)
    return ", ".join([*shown, f"{more} more"] if more else shown)


def _own_levels(frames: list[Report]) -> list[int]:
    """The project's frames. Without debug information, those in the program's own file stand in."""
    project = [level for level, frame in enumerate(frames) if frame["project"]]
    return project or [
        level for level, frame in enumerate(frames) if not frame["library"] and frame["function"] != "_start"
    ]


def _stack(frames: list[Report], run: Run, cut_short: bool) -> list[str]:
    handler = next((level for level, frame in enumerate(frames) if "signal handler" in frame["function"]), None)
    if handler is not None and not any(frame["project"] for frame in frames[:handler]):
        frames = frames[handler + 1 :]  # a runtime's handler has only raised the signal again
    own = _own_levels(frames)
    called = own[0] - 1 if own and own[0] and frames[own[0] - 1]["function"] != "??" else None
    outermost = own[-1] + 1 if own else len(frames)  # below that, the process or the thread is only starting
    lines = folded(
        [Frame(_place(frame, run), level not in own) for level, frame in enumerate(frames[:outermost])], called
    )
    _add_arguments(lines, frames, run)
    if len(lines) > _MOST_STACK_LINES:
        return [*lines[: _MOST_STACK_LINES - 1], f"({len(lines) - _MOST_STACK_LINES + 1} more; --json has them)"]
    if cut_short:
        lines.append(f"(and deeper: only the top {len(frames)} frames were read)")
    return lines


def _add_arguments(lines: list[str], frames: list[Report], run: Run) -> None:
    """After the folding, since arguments would make the frames of a recursion differ."""
    room, told = _ROOM_FOR_VARIABLES, set()
    for frame in frames:
        place = _place(frame, run)
        if frame.get("arguments") and place in lines and place not in told and room > 0:
            arguments = _listed(frame["arguments"], min(room, _ROOM_FOR_VARIABLES // 2))
            lines[lines.index(place)] = f"{place}({arguments})"
            room -= len(arguments)
            told.add(place)


def _standing(frames: list[Report], run: Run, depth: int) -> str:
    """A thread's innermost frames of the project, and the library call that it waits in."""
    own = _own_levels(frames) or [0]
    where = " < ".join(_place(frames[level], run) for level in own[:depth] if frames)
    named = [frame["function"] for frame in frames[: own[0]] if frame["function"] != "??"]
    return f"{where}, in {_name(named[-1])}" if named else where


def _threads(report: Report, run: Run, depth: int, most: int) -> list[str]:
    """Threads that stand at the same place share a line."""
    places: dict[str, list[str]] = {}
    for thread in report["threads"]:
        places.setdefault(_standing(thread["frames"], run, depth), []).append(str(thread["id"]))
    lines = [f"thread {','.join(ids)}: {where}" for where, ids in list(places.items())[:most]]
    if more := report["more_threads"] + sum(map(len, list(places.values())[most:])):
        lines.append(f"({more} more threads)")
    return lines


def _advice(report: Report) -> list[str]:
    return [] if report["debug_info"] else [NO_DEBUG_INFO]


def _command(report: Report, run: Run) -> str:
    words = [run.relative(word) if word.startswith("/") else word for word in report["command"].split()]
    words[:2] = [word.rpartition("/")[2] if word.startswith("/") else word for word in words[:2]]
    command = " ".join(words)
    return f"`{command if len(command) <= _LONGEST_COMMAND else command[:_LONGEST_COMMAND] + '...'}`"


def crash(report: Report, run: Run) -> list[str]:
    who = f"{_command(report, run)} crashed: " if report.get("command") else ""
    head = f"rtk gdb: {who}{report['signal']}"
    if report["address"]:
        head += f" at {report['address']}"
    if report["threads"]:
        head += f" in thread {report['thread']}"
    lines = [f"{head}: {report['reading']}" if report["reading"] else head]
    if report["source"]:
        lines.append(f"> {report['source']}")
    lines += _stack(report["frames"], run, report["more_frames"])
    if report["locals"]:
        lines.append("locals: " + _listed(report["locals"], _ROOM_FOR_VARIABLES, report["more_locals"]))
    if report.get("python"):
        lines.append(f"called from Python: {_standing(report['python'], run, 3)}")
    return lines + _threads(report, run, 1, _MOST_THREAD_LINES) + _advice(report)


def hang(report: Report, run: Run) -> list[str]:
    who = f"{_command(report, run)} " if report.get("command") else ""
    if report["seconds"]:
        head = f"rtk gdb: {who}timed out: still running after {report['seconds']:g} s, so it was ended"
    else:
        head = f"rtk gdb: {who}is running"
    native = [f"native {line}" for line in _threads(report["native"], run, 3, 2)] if "native" in report else []
    return [head, *_threads(report, run, 3, _MOST_HUNG_LINES), *native, *_advice(report)]


def hit(report: Report, run: Run) -> list[str]:
    head = f"hit {report['hit']} {_place(report, run)}"
    values = ", ".join(f"{expression} = {value}" for expression, value in report["values"].items())
    return [f"{head}: {values}" if values else head]


def note(report: Report, run: Run) -> list[str]:
    return [f"rtk gdb: {report['text']}"]
