"""gh's lists: rows parted by tabs, a pull request's checks, and a run's steps."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run

_ROW = Pattern(r"[^\t]*+\t")
_STAMP = Pattern(r"\t(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d):\d\d(?:Z| \+0000 UTC)$")
CHECK = Pattern(r"([^\t]++)\t(pass|skipping|fail|pending)\t([^\t]*+)\t([^\t]*+)(?:\t([^\t]*+))?$")
_PASSED_STEP = Pattern("  ✓ ")
_ADVICE = Pattern(r"(?:To see what failed|For more information about (?:a|the) job), try: gh run view ")


class Rows(Condenser):
    """The last column is a time to the second, where the day will do, or with `times` the minute."""

    opens = _ROW.source

    def __init__(self, run: Run, times: bool) -> None:
        super().__init__(run)
        self._form = r"\t\1 \2Z" if times else r"\t\1"

    def take(self, lines: Lines) -> Iterable[str]:
        return [_STAMP.sub(self._form, line) for line in lines.take_while(_ROW)]


class Checks(Condenser):
    """Those that passed or were skipped are named. The others keep their link, which holds the job's ID."""

    opens = CHECK.source

    def take(self, lines: Lines) -> Iterable[str]:
        return checks(lines)


def checks(lines: Lines) -> list[str]:
    shown = []
    quiet: dict[str, list[str]] = {}
    while found := lines.match(CHECK):
        name, state, _, _, description = found.groups("")
        if state in ("pass", "skipping"):
            quiet.setdefault(state, []).append(f"{name} ({description})" if description else name)
        else:
            shown.append(found[0].rstrip("\t"))
    return shown + [f"{state}: {'; '.join(names)}" for state, names in quiet.items()]


class Steps(Condenser):
    """In a run's summary, the steps that passed are counted."""

    opens = f"{_PASSED_STEP.source}|{_ADVICE.source}|$"

    def take(self, lines: Lines) -> Iterable[str]:
        passed = lines.take_while(_PASSED_STEP)
        if not passed:
            lines.next()
        return [f"  ✓ {len(passed)} steps"] if passed[1:] else passed
