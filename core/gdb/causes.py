"""The plain reading of a crash."""

from __future__ import annotations

import re
import struct

from rtk.core.gdb.session import Session

_CXX_EXCEPTION = b"\0++CCUNG"  # "GNUCC++\0", which starts the unwinder's header
_TYPE_BEFORE_HEADER, _OBJECT_AFTER_HEADER = 80, 32
NULL_PAGE = 4096
_NEAR_STACK = 1 << 16


def number(session: Session, expression: str) -> int | None:
    session.ask("-gdb-set language c")
    text = session.value(f"(unsigned long) {expression}")
    session.ask("-gdb-set language auto")
    return int(text) if text.isdigit() else None


class Fault:
    """What the kernel said of a signal. `address` is None for one that was sent."""

    def __init__(self, session: Session, signal: str) -> None:
        self.signal = signal
        self.code = number(session, "$_siginfo.si_code")
        raised = signal in ("SIGSEGV", "SIGBUS") and self.code is not None and 0 < self.code < 128
        self.address = number(session, "$_siginfo._sifields._sigfault.si_addr") if raised else None
        stack = number(session, "$sp") if raised else None
        self.overflow = self.address is not None and stack is not None and abs(self.address - stack) < _NEAR_STACK
        self.overflow &= self.address != number(session, "$pc")


def reading(session: Session, fault: Fault, functions: list[str]) -> str:
    if fault.overflow:
        return "stack overflow"
    if fault.address is not None and fault.address < NULL_PAGE:
        return "null pointer dereference"
    if fault.signal == "SIGFPE":
        return "division by zero" if fault.code in (1, 3) else "arithmetic error"
    if fault.signal != "SIGABRT":
        return "invalid memory access" if fault.signal in ("SIGSEGV", "SIGBUS") and fault.code != 0 else ""
    if any(name in ("__cxa_throw", "__cxa_rethrow") or "terminate" in name for name in functions):
        return _exception(session) or "std::terminate was called"
    message = _text(session, (number(session, "*(void **) &__abort_msg") or -4) + 4)
    if assertion := re.search(r"Assertion [`'](.*)' failed", message):
        return f"failed assertion: {assertion[1]}"
    if any("panic" in name for name in functions):
        return "panic"
    return message or ("failed assertion" if "__assert_fail" in functions else "abort() was called")


def _text(session: Session, address: int) -> str:
    text = session.memory(address, 400).partition(b"\0")[0].decode(errors="replace").strip() if address > 0 else ""
    return text if text.replace("\n", " ").isprintable() and "\ufffd" not in text else ""


def _pointer(session: Session, address: int) -> int:
    return int.from_bytes(session.memory(address, 8), "little")


def _exception(session: Session) -> str:
    """Found through the pointers to it on the stack, since calling into a crashed program is not safe."""
    stack = session.memory(number(session, "$sp") or 0, 2048)
    pointers = dict.fromkeys(struct.unpack(f"<{len(stack) // 8}Q", stack[: len(stack) // 8 * 8]))
    for pointer in (each for each in pointers if each > 1 << 16 and each % 16 == 0):
        found = session.memory(pointer - 32, 160).find(_CXX_EXCEPTION)
        header = pointer - 32 + found
        if found >= 0 and (
            mangled := _text(session, _pointer(session, _pointer(session, header - _TYPE_BEFORE_HEADER) + 8))
        ):
            name = (
                session.console_command(f"demangle -l c++ _ZTS{mangled.lstrip('*')}")
                .strip()
                .removeprefix("typeinfo name for ")
            )
            message = _text(session, _pointer(session, header + _OBJECT_AFTER_HEADER + 8)) if len(mangled) > 3 else ""
            return f"uncaught C++ exception {name or mangled}: {message}".removesuffix(": ")
    return ""
