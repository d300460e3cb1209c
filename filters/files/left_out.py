"""Which of several files a cut has left out. Their sizes tell, so that none is opened."""

from __future__ import annotations

import os
from collections.abc import Sequence

_MOST_NAMES = 12


def names(found: Sequence[str]) -> str:
    more = f" and {len(found) - _MOST_NAMES} more" if len(found) > _MOST_NAMES else ""
    return ", ".join(found[:_MOST_NAMES]) + more


def of_cat(files: Sequence[str], cwd: str, printed: int, cut: int) -> str:
    """`printed` and `cut` count bytes. The last line end may be counted or not."""
    try:
        sizes = [os.stat(os.path.join(cwd, name)).st_size for name in files]
    except (OSError, ValueError):
        sizes = []
    if abs(sum(sizes) - printed) > 1:
        return f"the last of {names(files[::-1][:_MOST_NAMES][::-1])}"
    shown = printed - cut
    for at, size in enumerate(sizes):
        if shown <= 0:
            return f"all of {names(files[at:])}"
        if shown < size:
            return f"the rest of {files[at]}" + (f", and all of {names(files[at + 1 :])}" if files[at + 1 :] else "")
        shown -= size
    return f"the rest of {files[-1]}"


def by_headings(lines: Sequence[str]) -> list[str]:
    """The files that `head` or `tail` names in these lines."""
    return [line[4:-4] for line in lines if line.startswith("==> ") and line.endswith(" <==")]
