"""A unified diff: each file named once, every changed line exact, and `@LINE` in place of the context.

    src/cart.py
    @22 def total
    -    return net
    +    return net + vat

LINE is where the lines below stand in the new file. Use it with `Filter(data=True)`, so that colour
codes in the files survive; those of a diff that is itself coloured are removed here.
"""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run
from rtk.filters.shapes.diff_header import Header, git_header, plain_header, uncoloured
from rtk.filters.shapes.diff_scope import is_unplaced, scope

_HUNK = Pattern(r"@@ -\d{1,12}(?:,(\d{1,12}))? \+(\d{1,12})(?:,(\d{1,12}))? @@ ?(.*)")
_COMBINED_HUNK = Pattern(r"@@@+ -\d")
_GAP_MARK = Pattern(r"\d \w+ truncated")  # another program has cut the diff here
_RUNS = Pattern(r" +|\\|[-+][-+\\]*|.")  # of the lines' marks
_WORDS = Pattern(r"\w+")
_DEFAULT_CONTEXT = 3
_LONGEST_GAP = 2  # unchanged lines between two changes that are shown rather than skipped
_MOST_AT_ONCE = 5000
_MOST_ABOVE = 300  # lines that are searched for the enclosing definition
_FEWEST_WORDS = 4  # a changed line with fewer means nothing alone


class Diff(Condenser):
    """With `context`, hunks stay as they are and only the files' headers are shortened."""

    opens = r"[-+ \\@\x1b]|diff |$"

    def __init__(self, run: Run, context: bool = False) -> None:
        super().__init__(run)
        self.file: Header | None = None
        self._context = self._verbatim = context
        self._coloured = False
        self._combined = False
        self._old_left = self._new_left = 0  # a hunk outlasts a pause, and only counting finds its end
        self._line = 0
        self._above: list[str] = []  # the hunk so far
        self._gap: list[str] = []  # the unchanged lines since the last one that was shown
        self._adjoins = False  # whether any was shown
        self._owed = 0  # unchanged lines to show after the last change
        self._heading = self._shown_scope = ""

    def take(self, lines: Lines) -> Iterable[str] | None:
        start = lines.at
        title = [] if self._in_hunk(self._peek(lines) or "") else self._header(lines)
        body = self._hunks(lines) if self.file else []
        if self.run.partial and self._gap and not (self._peek(lines) or "").startswith("diff "):
            body += self._unchanged()  # after `head`, these may be the next command's lines
        return self.present(title, body) if lines.at > start else None

    def present(self, title: list[str], body: list[str]) -> list[str]:
        """What to print for `self.file`. The title is empty when this continues an earlier part."""
        return title + body

    def _peek(self, lines: Lines) -> str | None:
        line = lines.peek()
        return uncoloured(line) if line and self._coloured else line

    def _in_hunk(self, line: str) -> bool:
        mark = line[:1]
        if self._combined:
            return mark in (" ", "+", "-")
        if mark in (" ", ""):  # diff.suppressBlankEmpty leaves out the space
            return self._old_left > 0 and self._new_left > 0
        return (mark == "-" and self._old_left > 0) or (mark == "+" and self._new_left > 0)

    def _header(self, lines: Lines) -> list[str]:
        start = lines.at
        header = git_header(lines) or plain_header(lines)
        if header is None and self.file is None and self.run.partial and _HUNK.match(lines.buffer[start]):
            header = Header("", [])  # `tail` has taken it
        if header is None:
            self._combined = self._combined and bool(lines.buffer[start])
            return []
        self.file, self._coloured = header, lines.buffer[start].startswith("\x1b")
        self._combined, self._shown_scope, self._gap = False, "", []
        self._old_left = self._new_left = 0
        return header.title

    def _hunks(self, lines: Lines) -> list[str]:
        shown: list[str] = []
        while (line := self._peek(lines)) is not None:
            if self._in_hunk(line) and not self._combined:
                shown += self._body(lines)
                continue
            if self._in_hunk(line):
                shown.append(line)
            elif line.startswith("\\ "):  # no newline at the end of the line before
                shown += [] if self._gap else [line]
            elif found := _HUNK.match(line):
                self._old_left, self._new_left = int(found[1] or 1), int(found[3] or 1)
                self._line = int(found[2]) + (not self._new_left)  # an empty side names the line before
                self._above, self._gap, self._adjoins, self._combined = [], [], False, False
                self._heading, self._owed = found[4], 0
                self._verbatim = self._context or self._has_more_context(lines)
                shown += [line] if self._verbatim or _GAP_MARK.search(found[4]) else []
            elif _COMBINED_HUNK.match(line):  # a merge: both sides and their surroundings matter
                self._combined, self._gap = True, []
                shown.append(line)
            else:
                self._combined = self._combined and bool(line)
                break
            lines.next()
        return shown

    @staticmethod
    def _has_more_context(lines: Lines) -> bool:
        """Then it was asked for, perhaps by a second `git diff` whose output cannot be told from the first's."""
        first = lines.buffer[lines.at + 1 : lines.at + 2 + _DEFAULT_CONTEXT]
        return len(first) > _DEFAULT_CONTEXT and all(line[:1] == " " for line in reversed(first))

    def _body(self, lines: Lines) -> list[str]:
        """The lines of the hunk that have arrived. They go by runs of equal marks, which is what makes this fast."""
        window = lines.buffer[lines.at : lines.at + min(self._old_left + self._new_left + 1, _MOST_AT_ONCE)]
        if self._coloured:
            window = list(map(uncoloured, window))
        shown: list[str] = []
        at = 0
        for marks in _RUNS.findall("".join([line[:1] or " " for line in window])):
            size, removed, added = self._share(marks)
            part = window[at : at + size]
            if not size:
                break
            if self._verbatim:
                shown += part
            elif marks[0] == " ":
                shown += part[: self._owed]
                self._gap += part[self._owed :]
                self._owed = max(0, self._owed - size)
            else:
                shown += self._lead(part, removed, added) + part
                self._gap, self._adjoins = [], True
            self._above += part
            self._old_left -= removed
            self._new_left -= added
            self._line += added
            at += size
            if size < len(marks):
                break
        if len(self._above) > _MOST_ABOVE:
            self._heading = ""
            del self._above[:-_MOST_ABOVE]
        lines.at += at
        return shown

    def _share(self, marks: str) -> tuple[int, int, int]:
        """How many of these lines belong to the hunk, and how many of those to the old file and the new."""
        if marks[0] == " ":
            size = min(len(marks), self._old_left, self._new_left)
            return size, size, size
        if marks[0] not in "+-":
            return 0, 0, 0
        removed, added = marks.count("-"), marks.count("+")
        size = len(marks)
        while removed > self._old_left or added > self._new_left:
            size -= 1
            removed -= marks[size] == "-"
            added -= marks[size] == "+"
        return size, removed, added

    def _unchanged(self) -> list[str]:
        gap, self._gap = self._gap, []
        lead = [] if self._adjoins else [f"@{self._line - len(gap)}"]
        self._adjoins = True
        return lead + gap

    def _lead(self, block: list[str], removed: int, added: int) -> list[str]:
        """What stands before a block of changed lines."""
        remark = _invisible(block[:removed], block[removed:]) if removed == added else ""
        if self.file is None or self.file.whole:
            return self._gap
        text = next((line[1:] for line in block if line[1:].strip()), "")
        in_context = self.run.fits and is_unplaced(self.file.path, self._above, text)
        self._owed = _DEFAULT_CONTEXT * in_context
        if self._adjoins and len(self._gap) <= max(_LONGEST_GAP, self._owed) and not remark:
            return self._gap
        # Lines that replace nothing, that nothing replaces, or that say little, are placed by the line above them.
        if removed and added:
            needs_anchor = len(block) <= 4 and all(len(_WORDS.findall(line[:200])) < _FEWEST_WORDS for line in block)
        else:
            needs_anchor = bool(block[0][1:].strip())
        anchor = [line for line in self._gap[-1:] if needs_anchor and line.strip()]
        anchor = self._gap[-_DEFAULT_CONTEXT:] if in_context else anchor
        name = scope(self.file.path, self._above, self._heading, text)
        is_news = name != self._shown_scope and not any(name in line for line in anchor)
        self._shown_scope = name
        return [" ".join(filter(None, (f"@{self._line - len(anchor)}", name * is_news, remark))), *anchor]


def _invisible(removed: list[str], added: list[str]) -> str:
    """Names a difference that the reader could not see."""
    if len(removed) != len(added) or removed[0][1:].rstrip() != added[0][1:].rstrip():
        return ""
    old, new = [line[1:] for line in removed], [line[1:] for line in added]
    if [line + "\r" for line in old] == new:
        return "(LF -> CRLF)"
    if [line + "\r" for line in new] == old:
        return "(CRLF -> LF)"
    same = old != new and list(map(str.rstrip, old)) == list(map(str.rstrip, new))
    return "(trailing whitespace)" if same else ""
