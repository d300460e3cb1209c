"""What Django's test runner prints around unittest's report: the making and removing of test databases."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import BY_SHAPE, Condenser, Filter, Lines, Pattern
from rtk.filters.table import Call

_DATABASE = Pattern(r"(?:Creating|Cloning|Destroying) test database for alias '[^']*'(?: \('.*'\))?\.\.\.$")
_PREPARATION = Pattern(
    r"Importing application [\w.]+$|Found \d+ test\(s\)\.$|Skipping setup of unused database\(s\): "
    r"|System check identified no issues \(\d+ silenced\)\.$"
)
_OPERATIONS = Pattern(r"Operations to perform:$")
_SCHEMA = Pattern(
    r"  (?:Synchronize unmigrated apps|Apply all migrations): |Synchronizing apps without migrations:$"
    r"|  Creating tables\.\.\.$|    Creating table \w+$|    Running deferred SQL\.\.\.$|Running migrations:$"
    r"|  Applying [\w.]+\.\.\. OK(?: \([\d.]+s\))?$|  No migrations to apply\.$"
)


def select(call: Call) -> Filter | None:
    """By shape, since a project may name any runner in its settings, and any script `runtests.py`."""
    return None if call.has("-h", "--pdb", "--debug-sql", "--durations") else BY_SHAPE


class TestDatabases(Condenser):
    opens = "|".join(each.source for each in (_DATABASE, _PREPARATION, _OPERATIONS))

    def take(self, lines: Lines) -> Iterable[str] | None:
        if lines.match(_OPERATIONS):  # `migrate` itself does not synchronise apps, and its lines are news
            return () if (lines.peek() or "").startswith("  Synchronize ") and lines.take_while(_SCHEMA) else None
        lines.next()
        return ()
