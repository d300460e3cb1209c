"""The accounts behind `rtk gain`: a file of JSON lines for each day, in `ledger/v1`.

An append takes no lock, so it cannot wait. Of a command line, only the tool and a known subcommand are kept.
Where the store is read-only, rows wait in the spool until a hook takes them in.
"""

from __future__ import annotations

import os
import stat
import time

from rtk.core import spool
from rtk.core.clients import running
from rtk.core.config import Config
from rtk.core.paths import data_dir, private_dir, project_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping, Sequence
    from typing import Any

    Row = dict[str, Any]

FOLDER = "ledger/v1"
_SPOOLED = "ledger-v1.jsonl"
_MOST_PER_FILE = 20 << 20


def add(
    kind: str, name: str, cwd: str, env: Mapping[str, str] = os.environ, client: str = "", **figures: str | int
) -> None:
    """Without `client`, it is the one whose shell has this environment. A row that cannot be written is dropped."""
    numbers = {key: value if isinstance(value, str) else int(value) for key, value in figures.items()}
    _record([{"kind": kind, "name": name, **numbers}], cwd, env, client)


def reaches_model(env: Mapping[str, str] = os.environ) -> bool:
    """Whether a model reads this process's standard output, as far as the process can tell."""
    try:
        output, errors = os.fstat(1), os.fstat(2)
    except OSError:
        return False
    if stat.S_ISCHR(output.st_mode):  # some clients run commands on a terminal
        return os.isatty(1) and bool(running(env))
    if not stat.S_ISREG(output.st_mode):  # a pipe is the client's own only if the errors go into one too
        return not (stat.S_ISREG(errors.st_mode) or os.isatty(2))
    # Claude Code collects both streams in a file `ID.output`. Without /proc its name is not known.
    is_named_otherwise = os.path.exists("/proc/self") and not os.path.realpath("/proc/self/fd/1").endswith(".output")
    return os.path.samestat(output, errors) and not (is_named_otherwise and running(env))


def count(events: Sequence[tuple[str, str]], cwd: str, env: Mapping[str, str] = os.environ, client: str = "") -> None:
    if events:
        _record([{"kind": kind, "name": name} for kind, name in events], cwd, env, client)


def _record(new: Sequence[Row], cwd: str, env: Mapping[str, str], client: str) -> None:
    try:
        config = Config(cwd, env)
        if not config.flag("ledger.enabled"):
            return
        shared = {"time": int(time.time()), "project": project_root(cwd), "client": client or running(env)}
        lines = _encode({**shared, **row} for row in new)
        try:
            _store(lines, config, env)
        except OSError:
            _append(f"{spool.writable(env)}/{_SPOOLED}", lines)
    except (OSError, ValueError):
        return


def _encode(new: Iterable[Row]) -> bytes:
    """Each row starts with a newline, so that it also stands alone after a torn one."""
    import json

    return "".join("\n" + json.dumps(row, separators=(",", ":")) for row in new).encode()


def _store(lines: bytes, config: Config, env: Mapping[str, str]) -> None:
    folder = private_dir(FOLDER, env)
    if not _append(f"{folder}/{time.strftime('%Y-%m-%d', time.gmtime())}.jsonl", lines):
        _prune(folder, config.number("ledger.keep_days"))


def _append(path: str, lines: bytes) -> int:
    """Returns the size that the file had."""
    file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK, 0o600)
    try:
        size = os.fstat(file).st_size
        if size < _MOST_PER_FILE:
            os.write(file, lines)
    finally:
        os.close(file)
    return size


def expire(config: Config, env: Mapping[str, str]) -> None:
    if os.path.isdir(folder := f"{data_dir(env)}/{FOLDER}"):
        _prune(folder, config.number("ledger.keep_days"))


def _prune(folder: str, days: int) -> None:
    oldest = time.strftime("%Y-%m-%d", time.gmtime(max(0, time.time() - days * 86400)))
    for name in os.listdir(folder):
        if name.endswith(".jsonl") and name < oldest:
            os.unlink(f"{folder}/{name}")


def take_in(env: Mapping[str, str] = os.environ) -> None:
    """Move spooled rows to the store. With none waiting this is a few `access` calls. It never raises."""
    for folder in spool.existing(env):
        waiting = f"{folder}/{_SPOOLED}"
        try:
            if os.access(waiting, os.F_OK) and os.access(private_dir(FOLDER, env), os.W_OK):
                claimed = f"{waiting}.{os.urandom(4).hex()}"
                os.rename(waiting, claimed)  # of two hooks, only one gets them
                try:
                    _store(_encode(_read(claimed)), Config("", env), env)
                finally:
                    os.unlink(claimed)
        except (OSError, ValueError):
            continue


def _files(env: Mapping[str, str]) -> list[str]:
    folder = f"{data_dir(env)}/{FOLDER}"
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    stored = [f"{folder}/{name}" for name in names if name.endswith(".jsonl")]
    spooled = [f"{each}/{_SPOOLED}" for each in spool.existing(env)]
    return [path for path in stored + spooled if os.path.lexists(path)]


def rows(env: Mapping[str, str] = os.environ) -> Iterator[Row]:
    """Oldest first."""
    for path in _files(env):
        yield from _read(path)


def reset(env: Mapping[str, str] = os.environ) -> None:
    for path in _files(env):
        os.unlink(path)


def _read(path: str) -> Iterator[Row]:
    """A line that a full disk or a kill has torn is skipped."""
    import json
    import re

    python_flag = re.compile(rb'(?<="):(True|False)(?=[,}])')  # what the first release wrote for 1 and 0 tokens
    try:
        file = open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW), "rb")  # noqa: SIM115
    except OSError:
        return
    with file:
        for line in file if stat.S_ISREG(os.fstat(file.fileno()).st_mode) else ():
            try:
                row = json.loads(python_flag.sub(lambda found: b":%d" % (found[1] == b"True"), line))
            except (ValueError, RecursionError):
                continue
            if isinstance(row, dict) and {"time", "kind", "name", "project"} <= row.keys():
                yield row
