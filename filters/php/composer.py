"""composer install, update, require and remove: a long list of new packages is counted, and every change stays."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Filter, Lines, Pattern, Run
from rtk.filters.shapes.text import plural
from rtk.filters.table import Call

_PACKAGE = Pattern(r"  - (Locking|Downloading|Installing|Upgrading|Downgrading|Removing) (\S+/\S+ \([^()]+\))(: .*)?$")
_NOISE = Pattern(
    r"(?:Loading composer repositories with package information|Updating dependencies|Writing lock file"
    r"|Installing dependencies from lock file(?: \(including require-dev\))?|Generating (?:optimized )?autoload files"
    r"|Verifying lock file contents can be installed on current platform\."
    r"|\d+ packages? you are using (?:is|are) looking for funding\.|Use the `composer fund` command to find out more!"
    r"|(?: *+\d+(?:/\d+)? \[[=>-]+\](?: +\d+%)?)++)$"
)
_USUAL_WAY = (": Extracting archive", ": Symlinking from ", ": Mirroring from ")
_MOST_NAMED = 10


def select(call: Call) -> Filter | None:
    if call.has("-v", "-vv", "-vvv", "--verbose", "--dry-run"):
        return None
    return Filter(lambda run: [Composer(run)], by_shape=True)


class Composer(Condenser):
    opens = f"  - [A-Z]|{_NOISE.source}"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._changes: set[str] = set()  # each is printed for the lock file, and again for vendor/

    def take(self, lines: Lines) -> Iterable[str] | None:
        if lines.take_while(_NOISE):
            return ()
        new: list[str] = []
        shown: list[str] = []
        while found := lines.match(_PACKAGE):
            verb, package, how = found.groups("")
            change = package if verb in ("Locking", "Installing") else f"{verb} {package}"
            if how and not how.startswith(_USUAL_WAY):
                shown.append(found[0])
            elif verb != "Downloading" and change not in self._changes:
                self._changes.add(change)
                (new if change == package else shown).append(f"{verb} {package}")
        return [*shown, *(self.run.cut(new, plural(len(new), "new package")) if len(new) > _MOST_NAMED else new)]
