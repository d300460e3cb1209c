"""`relay.py COPY`: passes standard input on as it comes, and appends it to a file.

Unlike tee, it ends the moment that its reader does, so the writer meets a closed pipe when it would without a relay.
It runs beside the tool as `python -IS`, and so imports nothing of rtk's.
"""

import os
import select
import sys

MOST_BYTES = 16 << 20
_CHUNK = 1 << 20


class _Copy:
    """A copy that cannot be written must not disturb the pipe."""

    def __init__(self, path: str) -> None:
        self._path, self._room = path, MOST_BYTES

    def add(self, data: bytes) -> None:
        if self._room > 0:
            self._room -= len(data)
            if not _append(f"{self._path}.out", data) or self._room <= 0:
                self.mark_partial()

    def mark_partial(self) -> None:
        self._room = 0
        _append(f"{self._path}.status", b"partial\n")


def _append(path: str, data: bytes) -> bool:
    try:
        with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW, 0o600), "wb") as file:
            file.write(data)
    except OSError:
        return False
    return True


def _pass_on(data: bytes) -> bool:
    """False if the reader has gone."""
    while data:
        try:
            data = data[os.write(1, data) :]
        except BlockingIOError:  # another writer to this pipe has made it non-blocking
            select.select([], [1], [])
        except BrokenPipeError:
            return False
    return True


def relay(path: str) -> None:
    copy = _Copy(path)
    while True:
        ready, _, _ = select.select([0, 1], [], [])  # the writing end of a pipe is "readable" once its reader has gone
        if 1 in ready:
            break
        if not (data := os.read(0, _CHUNK)):
            return
        has_reader = _pass_on(data)
        copy.add(data)
        if not has_reader:
            break
    waiting: list[bytes] = []  # what the tool has written already is kept, but nothing is waited for
    while len(waiting) < 2 and select.select([0], [], [], 0)[0]:
        waiting.append(os.read(0, _CHUNK))
    os.close(0)
    copy.add(b"".join(waiting))
    if b"" not in waiting:
        copy.mark_partial()


if __name__ == "__main__":
    relay(sys.argv[1])
