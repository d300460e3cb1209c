"""The report on a core dump."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator

from rtk.core.gdb import core_file, state
from rtk.core.gdb.causes import Fault
from rtk.core.gdb.session import GdbGone, Record, Session


@contextlib.contextmanager
def _opened(core: str, program: str | None) -> Iterator[Session]:
    if "\n" in os.path.abspath(core):  # it would end gdb's command
        raise ValueError("its path has a line break")
    header = core_file.read(core)
    try:
        session = Session()
    except OSError:
        raise ValueError("gdb is not installed") from None
    try:
        if header:  # a library may have been opened by a relative path
            folders = dict.fromkeys(os.path.dirname(path) for path in header.files if path.isprintable())
            session.console_command(f"set solib-search-path {':'.join(folders)}")
        if program := program or (header.program if header else None):
            session.load_program(program)
        session.ask(f"-target-select core {os.path.abspath(core)}")
        if session.error:
            raise ValueError(session.error)
        yield session
    except GdbGone:
        raise ValueError("gdb could not read it") from None
    finally:
        session.close()


def from_core(core: str, program: str | None, is_project: state.IsProject) -> Record:
    """Raises ValueError with the cause."""
    with _opened(core, program) as session:
        name = re.search(r"terminated with signal (SIG\w+)", session.console)
        thread = session.ask("-thread-info").get("current-thread-id", "1")
        return state.crash(session, thread, Fault(session, name[1] if name else "no signal"), is_project)


def threads_in(core: str, is_project: state.IsProject) -> tuple[list[Record], int]:
    with _opened(core, None) as session:
        return state.threads(session, is_project)
