"""A call stack: the project's frames kept, library frames folded, recursion counted."""

from __future__ import annotations

from collections.abc import Sequence

from rtk.filters.shapes.text import plural

_LIBRARY_PARTS = (
    "site-packages/", "dist-packages/", "node_modules/", "/lib/python", "/rustc/", "/.cargo/registry/",
    "/.cargo/git/", "/.rustup/", "/pkg/mod/", "/go/src/", "/sysdeps/", "/libsanitizer/", "/compiler-rt/",
)  # fmt: skip
_LIBRARY_STARTS = (
    "node:",
    "ext:",
    "https:",
    "<",
    "/usr/lib",
    "/usr/include/",
    "/usr/local/lib/",
    "/usr/local/go/",
    "/lib/",
)
_LONGEST_CYCLE = 4
_MOST_FOREIGN = 8


class Frame:
    """`text` is the frame as it is to be printed, such as `shop/cart.py:22 summary`."""

    __slots__ = ("library", "text")

    def __init__(self, text: str, library: bool = False) -> None:
        self.text = text
        self.library = library


def is_library(path: str) -> bool:
    """Judge a path after `Run.relative`, so that a project under /usr/lib is still the project."""
    return not path or path.startswith(_LIBRARY_STARTS) or any(part in path for part in _LIBRARY_PARTS)


def folded(frames: Sequence[Frame], keep: int | None = None) -> list[str]:
    """A line for each project frame, in the order given. Frame `keep` stays even if it is a library's.

    A stack with no project frame is all there is to go by, so it stays: whole, or the frames nearest to `keep`.
    """
    foreign = all(frame.library for frame in frames)
    kept = None if keep is None or not frames else keep % len(frames)
    shown: list[str] = []
    hidden = 0
    for at, frame in enumerate(frames):
        if frame.library and at != kept and not (foreign and (kept is None or abs(at - kept) < _MOST_FOREIGN)):
            hidden += 1
            continue
        shown += [*library_frames(hidden), frame.text]
        hidden = 0
    return without_recursion(shown + library_frames(hidden))


def called_by_test(frames: Sequence[Frame]) -> list[str]:
    """The frames inside a test's own, innermost first. That one stays, and the others are folded even if foreign."""
    return folded([Frame(frames[0].text), *frames[1:]]) if frames else []


def library_frames(count: int) -> list[str]:
    return [f"({plural(count, 'library frame')})"] if count else []


def without_recursion(lines: list[str]) -> list[str]:
    shown: list[str] = []
    at = 0
    while at < len(lines):
        for size in range(1, _LONGEST_CYCLE + 1):
            cycle, times = lines[at : at + size], 1
            while lines[at + times * size : at + (times + 1) * size] == cycle:
                times += 1
            if times > 2:
                shown += [*cycle, f"({'this frame' if size == 1 else f'these {size} frames'} {times} times)"]
                at += times * size
                break
        else:
            shown.append(lines[at])
            at += 1
    return shown
