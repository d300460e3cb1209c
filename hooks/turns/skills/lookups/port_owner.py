"""Which process listens on the captured `port`. Python names none, so then the command's own numbers are tried."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator

import psutil

from rtk.core.files import FileProblem, read_text
from rtk.hooks.turns.skills.lookups import Symptom, processes

_DEFAULT_PORTS = {"http.server": 8000, "runserver": 8000, "uvicorn": 8000, "flask": 5000}
_NUMBER = r"(?<![\w.])\d{2,5}(?![\w.])"


def look_up(symptom: Symptom) -> str:
    listeners = dict(sorted(_listeners(), reverse=True))  # of a server's workers, the oldest
    for candidates in _ports(symptom):
        if len(taken := candidates & listeners.keys()) == 1:
            port = taken.pop()
            with contextlib.suppress(psutil.Error):
                return f"port {port} is held by {processes.described(psutil.Process(listeners[port]), symptom)}"
    return ""


def _ports(symptom: Symptom) -> Iterator[set[int]]:
    """From the best evidence to the weakest."""
    if port := symptom.captured.get("port"):
        yield {int(port)}
        return
    argv = symptom.step.argv
    typed = " ".join([*argv, *filter(None, symptom.step.variables.values())])
    numbers = set(map(int, re.findall(_NUMBER, typed)))
    yield numbers or {_DEFAULT_PORTS[word] for word in argv if word in _DEFAULT_PORTS}
    for script in [word for word in argv if word.endswith(".py")][:1]:
        with contextlib.suppress(OSError, FileProblem):
            yield set(map(int, re.findall(_NUMBER, read_text(f"{symptom.cwd}/{script}"))))


def _listeners() -> list[tuple[int, int]]:
    try:
        sockets = [(each, each.pid) for each in psutil.net_connections("tcp")]
    except psutil.AccessDenied:  # macOS tells only about the user's own processes, one by one
        sockets = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                sockets += [(each, process.pid) for each in process.net_connections("tcp")]  # type: ignore[misc]
    return [(each.laddr[1], pid) for each, pid in sockets if pid and each.laddr and each.status == psutil.CONN_LISTEN]
