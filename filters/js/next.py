"""next build: the routes, warnings and errors without the progress."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Filter, Lines, Pattern
from rtk.filters.js.frames import NodeStack
from rtk.filters.js.tsc import Tsc
from rtk.filters.shapes.text import BLANK
from rtk.filters.shapes.verdict import Concluding
from rtk.filters.table import Call

_BANNER = Pattern(r" *▲ Next\.js \d")
_STEPS = (
    "Creating an optimized production build|Compiled successfully|Running TypeScript|Finished TypeScript"
    "|Linting and checking validity of types|Checking validity of types|Collecting page data|Generating static pages"
    "|Finalizing page optimization|Collecting build traces|Running next\\.config\\S* took"
)
_PROGRESS = Pattern(
    rf" *(?:✓ )?(?:{_STEPS})(?: using \d+ workers?| \(\d+/\d+\)| (?:in )?[\d.]+(?:m?s|min)| +\.\.\.)*\s*$"
)
_TABLE = Pattern(r"Route \((?:app|pages)\)")
_ROW = Pattern(r"[┌├└─+] | +[├└] ")
_LEGEND = Pattern(r"[○●ƒλ◐ℇ]  \(")
_GAP = Pattern(r"  +")


def select(call: Call) -> Filter | None:
    if call.has("-h", "-d", "--debug"):
        return None
    return Filter(lambda run: [NextBuild(run), Tsc(run), NodeStack(run)])


class NextBuild(Concluding):
    opens = rf" *(?:▲ Next|(?:✓ )?(?:{_STEPS}))|Route \(|[○●ƒλ◐ℇ]  \("
    _started = False

    def take(self, lines: Lines) -> Iterable[str] | None:
        shown = []
        if banner := lines.match(_BANNER):
            self._started = True
            shown = [banner.string.lstrip(" ▲")]
        elif not self._started:
            return None
        elif table := lines.match(_TABLE):
            rows = [table.string, *(row.lstrip("┌├└─ ") for row in lines.take_while(_ROW))]
            shown = [_GAP.sub(" ", row).rstrip() for row in rows]
        elif legend := lines.take_while(_LEGEND):
            shown = [", ".join(_GAP.sub(" ", row.partition(")")[0].replace("(", "")) for row in legend)]
            self.conclude("built")
        elif not lines.take_while(_PROGRESS):
            return None
        lines.take_while(BLANK)
        return shown
