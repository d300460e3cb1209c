"""Istanbul's coverage table, which jest, vitest, c8 and nyc all print, and bun with fewer columns."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern

_TITLE = Pattern(r" % Coverage report from \w+$")
_RULE = Pattern(r"-{4,}(?:\|-+){3,5}$")
_HEAD = Pattern(r"File +(?:\| % Stmts \| % Branch )?\| % Funcs \| % Lines \| Uncovered Line #s *$")
_ROW = Pattern(r"[^|]+(?:\| +[\d.]+ ){2,4}\|[^|]*$")


class Coverage(Condenser):
    opens = rf"-{{4,}}\|-| % Coverage report from|{_ROW.source}"

    def take(self, lines: Lines) -> Iterable[str] | None:
        lines.match(_TITLE)
        lines.match(_RULE)
        headed = lines.match(_HEAD) and lines.match(_RULE)
        rows = lines.take_while(_ROW)
        if not rows:
            return None
        if not (lines.match(_RULE) or headed):  # `tail` or `head` leaves one of them
            return rows
        shown = [f"coverage % of {'stmts branch ' * (rows[0].count('|') > 3)}funcs lines; uncovered lines"]
        for row in rows:
            name, *shares, uncovered = row.split("|")
            figures, name = [share.strip() for share in shares], name.rstrip()
            if name.startswith(" ") and "." in name and set(figures) <= {"100", "100.00"} and not uncovered.strip():
                lead = name.removesuffix(name.strip()) + "100%:"
                shown.append(f"{shown.pop() if shown[-1].startswith(lead) else lead} {name.strip()}")
            else:
                shown.append(f"{name} {' '.join(figures)}; {uncovered.strip()}".removesuffix("; "))
        return shown
