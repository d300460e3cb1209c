"""Becoming another program, and ending as another program ended. Nothing here is slow to import."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` would import enum
import errno
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn


_progress = {"has_run": False}


def note_run() -> None:
    """The user's command has been started, so no later fault may start it again."""
    _progress["has_run"] = True


def fail_open(argv: list[str], error: Exception) -> NoReturn:
    """After a bug or with a broken installation: the command runs as if rtk were not there, unless it has run."""
    if os.environ.get("RTK_DEBUG") == "1":
        raise error
    try:
        from rtk.core import log

        log.record("a wrapper", error)
    except ImportError:
        pass
    if argv and not _progress["has_run"]:
        become(argv)
    say(f"failed with {error!r}; `rtk doctor` may know the remedy")
    end(1)


def prepare() -> None:
    """The first step of every entry point: the environment belongs to the tool, and not to this Python."""
    _restore_locale()


def _restore_locale() -> None:
    """Under the C locale Python sets LC_CTYPE for itself, and tools must not inherit that."""
    if os.environ.get("LC_CTYPE") not in ("C.UTF-8", "C.utf8", "UTF-8"):
        return
    try:
        with open("/proc/self/environ", "rb") as file:
            found = [entry[9:] for entry in file.read().split(b"\0") if entry.startswith(b"LC_CTYPE=")]
        original = os.fsdecode(found[0]) if found else None
    except OSError:
        import psutil

        original = psutil.Process().environ().get("LC_CTYPE")
    if original is None:
        del os.environ["LC_CTYPE"]
    else:
        os.environ["LC_CTYPE"] = original


def become(argv: list[str]) -> NoReturn:
    """Replace this process, failing with a shell's statuses."""
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):  # Python ignores these, and that would be inherited
        _signal.signal(number, _signal.SIG_DFL)
    try:
        try:
            os.execvp(argv[0], [_encoded(word) for word in argv])
        except OSError as error:
            if error.errno != errno.ENOEXEC:
                raise
            os.execv("/bin/sh", as_script(argv))
    except (OSError, ValueError) as error:
        end(cannot_start(argv[0], error))


def _encoded(word: str) -> bytes:
    try:
        return os.fsencode(word)
    except UnicodeEncodeError:  # the shell parser reads UTF-8 whatever the locale
        return word.encode("utf-8", "surrogateescape")


def as_script(argv: list[str]) -> list[str]:
    """A shell runs an executable file without a `#!` line as a script."""
    from rtk.core.paths import which

    return ["/bin/sh", which(argv[0], os.environ.get("PATH", os.defpath)) or argv[0], *argv[1:]]


def cannot_start(name: str, error: Exception) -> int:
    missing = not isinstance(error, OSError) or error.errno == errno.ENOENT
    reason = "command not found" if missing and "/" not in name else getattr(error, "strerror", error)
    say(f"{name}: {reason}")
    return 127 if missing else 126


def say(message: str) -> None:
    """One line of rtk's own, on standard error."""
    try:
        os.write(2, _encoded(f"rtk: {message}\n"))
    except (OSError, UnicodeError):
        return


def end(status: int) -> NoReturn:
    """Exit with this status, or die by signal -status. Python's own slow shutdown is skipped."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except (OSError, ValueError, AttributeError):
            continue
    if status < 0:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # the core worth having is the tool's
        _forbid_dump()
        if -status != _signal.SIGKILL:
            _signal.signal(-status, _signal.SIG_DFL)
        os.kill(os.getpid(), -status)
        status = 128 - status
    os._exit(status)


def _forbid_dump() -> None:
    """Linux ignores the core limit where it pipes dumps to a handler, such as apport or systemd-coredump."""
    if sys.platform == "linux":
        import ctypes

        set_dumpable = 4
        ctypes.CDLL(None).prctl(set_dumpable, 0, 0, 0, 0)
