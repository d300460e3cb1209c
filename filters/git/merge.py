"""A merge, rebase, cherry-pick or revert, also inside a pull or a `stash pop`."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run

_COUNTER = Pattern(r"(?:Rebasing \(\d+/\d+\)\r?)*+(?: *+\r)*+")
_UPDATING = Pattern(r"Updating ([0-9a-f]+\.\.[0-9a-f]+)$")
_CONFLICT = Pattern(r"(CONFLICT \([\w/ ]+\):) Merge conflict in (.+)")
_STOPPED = Pattern(r"error: could not apply ([0-9a-f]+)\.\.\. ")
_STOPPED_AGAIN = Pattern(r"Could not apply ([0-9a-f]+)\.\.\. ")
_REBASED = Pattern(r"Successfully rebased and updated refs/heads/(\S+)\.$")
_SKIPPED = Pattern(r"warning: skipped previously applied commit ([0-9a-f]+)$")
_DROPPED = Pattern(r"dropping ([0-9a-f]{8})[0-9a-f]{32,} (.*) -- patch contents already upstream$")
_SHORTER = {
    "Already up to date.": "Already up to date.",
    "Merge made by the 'ort' strategy.": "merge commit made",
    "Merge made by the 'recursive' strategy.": "merge commit made",
    "Automatic merge failed; fix conflicts and then commit the result.": "merge failed; fix conflicts, then commit",
}


class Merge(Condenser):
    opens = (
        r"Rebasing \(|Auto|Already |Updating |CONFLICT |Merge made |(?:error: c|C)ould not apply | *+\r|Successfully "
        r"|warning: skipped previously |dropping "
    )

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._stopped_at = ""

    def take(self, lines: Lines) -> Iterable[str] | None:
        if skipped := lines.take_while(_SKIPPED):
            return ["skipped, as applied before: " + " ".join(line.rpartition(" ")[2] for line in skipped)]
        whole = lines.next()
        counter = _COUNTER.match(whole)
        line = whole[counter.end() :] if counter else whole
        if not line or line.startswith("Auto-merging "):
            return ()
        if (found := _UPDATING.match(line)) and lines.peek() == "Fast-forward":
            lines.next()
            return [f"fast-forward {found[1]}"]
        if found := _CONFLICT.match(line):
            return [f"{found[1]} {found[2]}"]
        if found := _DROPPED.match(line):
            return [f"dropped, as upstream has it: {found[1]} {found[2]}"]
        if found := _REBASED.match(line):
            return [f"rebased {found[1]}"]
        if found := _STOPPED.match(line):
            self._stopped_at = found[1]
            return [line]
        if (found := _STOPPED_AGAIN.match(line)) and found[1] == self._stopped_at:
            return ()
        if line in _SHORTER:
            return [_SHORTER[line]]
        return None if line == whole else [line]

    def awaits(self, partial: str) -> bool:
        counter = _COUNTER.match(partial)
        return counter is not None and counter.end() == len(partial)
