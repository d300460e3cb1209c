"""curl: no progress meter, and compact JSON. Headers and whatever -v tells stay as they are."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.core.shell.options import Options, short
from rtk.filters.contract import Filter, Lines, Pattern, Run
from rtk.filters.net.body import EVERY_LINE, Body
from rtk.filters.table import Call

_VALUED = short("AbcCdDeEFHKmoPQrtTuUwxXyYz") + " --data --data-raw --data-binary --header --json --output --write-out"
_UNTOUCHED = "-N --no-buffer --raw --trace --trace-ascii -r --range -Z --parallel -h -V -M --manual"

# The body may follow a reading at once, and may start with a digit, so the fields are matched by their width.
_SIZE, _TIME = r"[ \d.kMGTP]", r"[-: \ddhms]"
_READING = (
    rf"\r(?:(?:[ \d]{{3}} {_SIZE}{{5}}  ){{3}}{_SIZE}{{5}}  {_SIZE}{{5}} (?:{_TIME}{{8}} ){{3}}{_SIZE}{{5}}"  # curl 7
    rf"|(?:[ \d]{{3}} {_SIZE}{{6}} ){{3}}(?:{_SIZE}{{6}} ){{2}}(?:{_TIME}{{7}} ){{3}}{_SIZE}{{6}})"  # late curl 8
)
_BAR = r"\r[# ]{10,256} [ \d]{2}\d\.\d%"
_HEADING = Pattern(r"  % Total +% Received % Xferd +Average Speed .*+\n +Dload +Upload .*+\n")


def select(call: Call) -> Filter | None:
    options = Options(call.args, _VALUED)
    if options.has(_UNTOUCHED):
        return None
    return Filter(lambda run: [Transfer(run, bar=options.has("-# --progress-bar"))], data=True)


class Transfer(Body):
    """Where stdout and stderr are one stream, the meter cuts into the body wherever a buffer ends."""

    def __init__(self, run: Run, bar: bool) -> None:
        super().__init__(run)
        self._metered = bar
        self._line_start = ""  # of a line that the meter's own line end cut in two
        self._meter = Pattern(rf"(?:{_BAR if bar else _READING})++\n?")

    def take(self, lines: Lines) -> Iterable[str]:
        text = "\n".join(lines.take_while(EVERY_LINE)) + "\n"
        if _HEADING.search(text):
            self._metered = True
            text = _HEADING.sub("", text)
        if self._metered:
            text = self._meter.sub("", text)
        *whole, self._line_start = (self._line_start + text).split("\n")
        return super().take(Lines(whole))

    def flush(self) -> Iterable[str]:
        rest, self._line_start = self._line_start, ""
        return [*super().take(Lines([rest] if rest else [])), *super().flush()]

    def awaits(self, partial: str) -> bool:
        return self._metered and not self._meter.sub("", partial)
