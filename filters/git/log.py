"""Commits in git's default format, as `hash date author: subject` with the whole message below."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run
from rtk.filters.shapes.diff_header import uncoloured

_COMMIT = Pattern(r"([-*|\\/_. ]{0,400}?)commit ([0-9a-f]{4,64})( \(.*\))?$")
_ONE_LINE = Pattern(r"[-*|\\/_. ]{0,400}+[0-9a-f]{7,64} ")
_AUTHOR = Pattern(r"Author: ([^<]*) <[^<>]*>$")
_DATE = Pattern(r"\w{3} (\w{3}) (\d\d?) (\d\d:\d\d):\d\d (\d{4}) ([-+]\d{4})$")
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
_COMPLAINTS = ("fatal: ", "error: ", "warning: ")
_COMPLAINT = Pattern("|".join(_COMPLAINTS))
_INDENT = "    "
_HASH_LENGTH = 8


class Commits(Condenser):
    """`addresses`, `times` and `full_hashes` keep what is otherwise left out. `graph` is for --graph."""

    opens = r"[-*|\\/_. \x1b]|commit |[0-9a-f]{7,64} |$"

    def __init__(self, run: Run, addresses: bool, times: bool, full_hashes: bool, graph: bool) -> None:
        super().__init__(run)
        self.seen = False
        self._addresses, self._times, self._full_hashes, self._graph = addresses, times, full_hashes, graph
        self._coloured = False
        self._in_commit = False
        self._in_message = False
        self._margin = 0  # the width of the graph beside this commit

    def take(self, lines: Lines) -> Iterable[str] | None:
        line = lines.peek() or ""
        found = _COMMIT.match(uncoloured(line))
        if found and (self._graph or not found[1]):
            self._coloured, self._margin = "\x1b" in line, len(found[1])
            lines.next()
            return self._commit(lines, *found.groups(""))
        if _ONE_LINE.match(uncoloured(line)):
            self.seen = True
            lines.next()
            return [uncoloured(line)]
        return self._message(lines) if self._in_commit else None

    def _split(self, lines: Lines) -> tuple[str, str] | None:
        """The next line as its part of the graph and its text."""
        line = lines.peek()
        if line is None:
            return None
        line = uncoloured(line) if self._coloured else line
        margin = line[: self._margin]
        return None if margin.strip("-|\\/_. ") else (margin, line[self._margin :])

    def _commit(self, lines: Lines, node: str, name: str, decoration: str) -> list[str] | None:
        self._in_commit = self._in_message = False
        fields: dict[str, str] = {}
        edges: list[str] = []
        for label in ("Merge: ", "Author: ", "Date:   "):
            if (parts := self._split(lines)) and parts[1].startswith(label):
                fields[label[0]] = parts[1]
                edges += _bends(parts[0])
                lines.next()
        author = _AUTHOR.match(fields.get("A", ""))
        if not author or "D" not in fields:
            return None
        self.seen = self._in_commit = self._in_message = True
        if len(name) >= 40 and not self._full_hashes:
            name = name[:_HASH_LENGTH]
        parents = f" (merge {fields['M'][7:]})" if "M" in fields else ""
        who = author[0][8:] if self._addresses or not author[1] else author[1]
        title = f"{node}{name}{decoration}{parents} {self._date(fields['D'][8:])} {who}:"
        message = self._message(lines)
        subject = next((line for line in message if line[self._margin :].strip()), None)
        if subject is None:
            return [title, *edges, *message]
        message.remove(subject)
        return [title + subject[self._margin :], *edges, *_bends(subject[: self._margin]), *message]

    def _date(self, text: str) -> str:
        found = _DATE.match(text)
        if not found or found[1] not in _MONTHS:  # --date or log.date chose this form
            return text
        day = f"{found[4]}-{_MONTHS.index(found[1]) + 1:02}-{int(found[2]):02}"
        return f"{day} {found[3]} {found[5]}" if self._times else day

    def _message(self, lines: Lines) -> list[str]:
        shown: list[str] = []
        while parts := self._split(lines):
            margin, text = parts
            if not text or (self._in_message and text.rstrip(" ") in ("", "---")):
                shown += _bends(margin)
            elif self._in_message and text.startswith(_INDENT):
                shown.append(f"{margin} {text[len(_INDENT) :]}")
            else:
                break
            lines.next()
        if parts and parts[1].startswith((" ", "diff ", "Notes")):
            self._in_message = False
            self._in_commit = not self._graph  # beside a graph, a patch passes with its blank lines
        return shown


class Remainder(Condenser):
    """Passes on the rest of a log, so that it is cut together with the commits that it belongs to."""

    def take(self, lines: Lines) -> Iterable[str] | None:
        return None if _COMPLAINT.match(lines.peek() or "") else [lines.next()]


class PastBudget(Condenser):
    """Once the log is certain to be cut, the rest goes to the store as git wrote it, which is many times quicker."""

    def __init__(self, run: Run, counted: list[Counted], budget: int) -> None:
        super().__init__(run)
        self._counted, self._budget = counted, budget

    def take(self, lines: Lines) -> Iterable[str] | None:
        if self.run.text_fits or sum(each.characters for each in self._counted) <= self._budget:
            return None
        start = lines.at
        rest = lines.buffer[start:]
        text = "\n" + "\n".join(rest)
        if any(f"\n{word}" in text for word in _COMPLAINTS):
            return lines.take_until(_COMPLAINT)
        lines.at += len(rest)
        return rest


class Counted(Condenser):
    """Measures what a condenser shows."""

    def __init__(self, inner: Condenser) -> None:
        super().__init__(inner.run)
        self.opens, self.characters, self._inner = inner.opens, 0, inner

    def take(self, lines: Lines) -> Iterable[str] | None:
        shown = self._inner.take(lines)
        if shown is not None:
            shown = list(shown)
            self.characters += sum(map(len, shown)) + len(shown)
        return shown

    def finish(self) -> Iterable[str]:
        return self._inner.finish()


def _bends(margin: str) -> list[str]:
    """A row of the graph can go with its text, unless a line forks or joins in it."""
    return [margin.rstrip()] if margin.strip("| ") else []
