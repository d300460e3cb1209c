"""Lines that `| grep` picked, where some are so long that the client would not show them all."""

from __future__ import annotations

from rtk.core.shell.options import NUMBER, Options
from rtk.filters.contract import Run, pointer
from rtk.filters.files.excerpt import Excerpter

_VERY_LONG = 1_500  # characters
_VALUED = f"-e --regexp -m -A -B -C {NUMBER}"
_KNOWN = f"{_VALUED} -E -F -P -i -n -a -w --line-buffered"


def around_matches(text: str, argv: list[str], run: Run) -> str:
    """Every match with its surroundings tells more than the first few lines in full."""
    words = Options(argv[1:], _VALUED)
    patterns = words.values("-e --regexp") or words.operands[:1]
    if words.unknown(_KNOWN) or not patterns:
        return text
    is_basic = not (argv[0].endswith("rg") or words.has("-E -P"))
    excerpter = Excerpter(patterns, words.has("-F"), is_basic, words.has("-i"))

    def shortened(line: str) -> str:
        excerpt = excerpter.excerpt(line, matchless=False) if len(line) >= _VERY_LONG else None
        key = run.keep([line]) if excerpt else None
        return f"{excerpt[0]} {pointer(excerpt[1], key)}" if excerpt and key else line

    return "\n".join(map(shortened, text.split("\n")))
