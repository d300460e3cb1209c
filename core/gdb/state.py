"""A stopped program as plain data: its frames, locals and threads, all bounded."""

from __future__ import annotations

import linecache
import os
import re
from collections.abc import Callable
from typing import Literal

from rtk.core.gdb import causes
from rtk.core.gdb.session import Record, Session

MOST_FRAMES = 120
_MOST_DETAILED = 6
_MOST_VARIABLES = 8
MOST_THREADS = 32
_LONGEST_VALUE = 60

IsProject = Callable[[str], bool]
Kind = Literal["crash", "hang", "hit", "note"]


def shortened(value: str, most: int = _LONGEST_VALUE) -> str:
    return value if len(value) <= most else value[: most - 3] + "..."


def frames(session: Session, thread: str, is_project: IsProject, most: int = MOST_FRAMES) -> list[Record]:
    found = []
    for frame in session.ask(f"-stack-list-frames --thread {thread} 0 {most - 1}").get("stack", []):
        path = frame.get("fullname", "")
        found.append(
            {
                "function": frame.get("func", "??"),
                "file": path,
                "line": int(frame.get("line", 0)),
                "library": frame.get("from", ""),
                "project": bool(path) and is_project(path),
            }
        )
    return found


def _variables(session: Session, thread: str, level: int) -> tuple[dict[str, str], dict[str, str]]:
    """A frame's arguments and its locals. Of two with one name, gdb lists the inner one first."""
    arguments: dict[str, str] = {}
    others: dict[str, str] = {}
    listed = session.ask(f"-stack-list-variables --thread {thread} --frame {level} --all-values")
    for variable in listed.get("variables", []):
        value = variable.get("value", "")
        if not variable["name"].startswith("__"):  # the compiler's own, such as __PRETTY_FUNCTION__
            chosen = arguments if "arg" in variable else others
            chosen.setdefault(variable["name"], "<unreadable>" if value.startswith("<error") else shortened(value))
    return dict(list(arguments.items())[:_MOST_VARIABLES]), others


def _by_age(session: Session) -> list[Record]:
    """In a core dump gdb puts the faulting thread first; by the system's IDs the main one is."""
    listed: list[Record] = session.ask("-thread-info").get("threads", [])
    return sorted(listed, key=lambda thread: int(re.findall(r"\d+", f"0 {thread['target-id']}")[-1]))


def threads(session: Session, is_project: IsProject, but: str = "") -> tuple[list[Record], int]:
    """For each: where it waits, and the project's frames. Also how many more there are."""
    listed = [(number, each) for number, each in enumerate(_by_age(session), 1) if each["id"] != but]
    found = [
        {"id": number, "name": thread.get("name", ""), "frames": frames(session, thread["id"], is_project, 40)}
        for number, thread in listed[:MOST_THREADS]
    ]
    return found, len(listed) - len(found)


def crash(session: Session, thread: str, fault: causes.Fault, is_project: IsProject) -> Record:
    stack = frames(session, thread, is_project)
    own = [level for level, frame in enumerate(stack) if frame["project"]]
    report: Record = {"signal": fault.signal, "address": None if fault.address is None else hex(fault.address)}
    report["reading"] = shortened(causes.reading(session, fault, [frame["function"] for frame in stack]), 200)
    number = next((at for at, each in enumerate(_by_age(session), 1) if each["id"] == thread), 1)
    report |= {"thread": number, "source": "", "locals": {}, "more_locals": 0}
    for level in own[:_MOST_DETAILED]:
        stack[level]["arguments"], local_variables = _variables(session, thread, level)
        if level == own[0]:
            report["locals"] = dict(list(local_variables.items())[:_MOST_VARIABLES])
            report["more_locals"] = len(local_variables) - len(report["locals"])
            if os.path.isfile(stack[level]["file"]):
                report["source"] = shortened(linecache.getline(stack[level]["file"], stack[level]["line"]).strip(), 140)
    report["in_handler"] = any("signal handler" in frame["function"] for frame in stack[:20])
    report |= {"frames": stack, "more_frames": len(stack) == MOST_FRAMES}
    report["threads"], report["more_threads"] = threads(session, is_project, but=thread)
    return report
