"""wget: a download that went well is one line; any other keeps its address and its messages."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.core.shell.options import Options, short
from rtk.filters.contract import Condenser, Filter, Lines, Pattern, Run
from rtk.filters.net.body import Body
from rtk.filters.table import Call

_VALUED = short("aABDeiIlnoOPQRtTUwX") + " --output-document --post-data --body-data --header"
_TIME = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d"
_DOTS = r" *+\d+K [ .,]*+"
_NOISE = Pattern(
    rf"$|{_DOTS}(?:\d+% *+)?(?:[\d.,]++[KMGT]? *+(?:=?[\d.,dhms ]++)?)?$|Connecting to .*\.\.\. connected\.$"
    r"|Resolving \S+ \(\S+\)\.\.\. [\da-f:., ]+$|Reusing existing connection to \S+$|Loaded CA certificate '"
)
_UNFINISHED_DOTS = Pattern(rf"{_DOTS}$")
_ADDRESS = Pattern(rf"--{_TIME}--  (.+)")
_RESPONSE = Pattern(r"(?:HTTP|Proxy) request sent, awaiting response\.\.\. (.*)")
_ANNOUNCEMENT = Pattern(r"Length: (?:\d|unspecified)|Saving to: ")
_SAVED = Pattern(rf"{_TIME} \([^)]*\) - [‘'](.+)[’'] saved \[(\d+)(?:/\2)?\]$")
_REFUSED = Pattern(rf"{_TIME} (ERROR (\d{{3}}): .*)")


def select(call: Call) -> Filter | None:
    options = Options(call.args, _VALUED)
    if options.has("-b --background -d --debug -h -V --progress --show-progress"):
        return None
    quiet = options.has("-q --quiet")
    if options.value("-O --output-document") in ("-", "/dev/stdout"):
        # Without -q the body and the log are mixed, and there is no telling them apart.
        return Filter(lambda run: [Body(run)], data=True) if quiet else None
    return None if quiet else Filter(lambda run: [Download(run)])


class Download(Condenser):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._held: list[str] = []  # what the line about the saved file will make needless
        self._response = ""

    def take(self, lines: Lines) -> Iterable[str] | None:
        result: Iterable[str] = ()
        if found := lines.match(_ADDRESS):
            result = self.flush()
            self._held = [found[1]]
        elif found := lines.match(_RESPONSE):
            self._response = found[1]
            self._held += filter(None, [found[1]])
        elif found := lines.match(_ANNOUNCEMENT):
            self._held.append(found.string)
        elif found := lines.match(_SAVED):
            result = [f"{self._response[:3]} saved {found[1]} {found[2]} bytes".lstrip()]
            self._held, self._response = [], ""
        elif found := lines.match(_REFUSED):
            result = [*(line for line in self.flush() if not line.startswith(found[2])), found[1]]
        elif not lines.take_while(_NOISE):
            return None
        return result

    def flush(self) -> Iterable[str]:
        held, self._held, self._response = self._held, [], ""
        return held

    def awaits(self, partial: str) -> bool:
        return bool(_UNFINISHED_DOTS.match(partial))
