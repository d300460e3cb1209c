"""bundle install and update: the gems that changed stay, and the others are counted."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Filter, Lines, Pattern
from rtk.filters.shapes.text import plural
from rtk.filters.table import Call

_GEM = r"([\w.-]+ \d[\w.]*(?: \([\w-]+\))?)"
_STEP = Pattern(
    rf"Using {_GEM}$|Installing {_GEM}(?: with native extensions)?$|Fetching {_GEM}(?: \(was [\w.]+\))?$"
    r"|Fetching gem metadata from \S+$|Resolving dependencies\.+$"
    r"|Use `bundle info \[gemname\]` to see where a bundled gem is installed\.$"
)
_MOST_NAMED = 10


def select(call: Call) -> Filter | None:
    return None if call.has("-V", "--verbose") else Filter(lambda run: [Bundler(run)], by_shape=True)


class Bundler(Condenser):
    opens = _STEP.source

    def take(self, lines: Lines) -> Iterable[str]:
        steps = lines.take_while(_STEP)
        shown: list[str] = []
        for verb in ("Using", "Installing"):
            gems = [step for step in steps if step.startswith(verb)]
            if len(gems) > (1 if verb == "Using" else _MOST_NAMED):
                gems = self.run.cut(gems, f"{verb} {plural(len(gems), 'gem')}")
            shown += gems
        return shown
