"""gcc's and clang's diagnostics. One that arises in a library is shown at the project's line that led to it."""

from __future__ import annotations

from collections.abc import Iterable
from os.path import join, normpath

from rtk.filters.contract import Lines, Pattern, Run
from rtk.filters.native.messages import OPENS, Finding, Message, Reader
from rtk.filters.shapes.diagnostics import DiagnosticCondenser
from rtk.filters.shapes.text import plural

_EPILOGUE = Pattern(r"compilation terminated\.$|\d+ (?:warnings?|errors?)(?: and \d+ errors?)? generated\.$")
_ENTERING = Pattern(r"(?:g?make|ninja)(?:\[\d++\])?: Entering directory [`'](.*)'$")
_LEADS_HERE = Pattern(r"in (?:expansion of macro|instantiation of) |while (?:substituting|checking) |\(skipping \d")
_FRAME = Pattern(r"(?:recursively )?required from |in substitution of ")
_NEEDLESS = Pattern(
    r"each undeclared identifier is reported only once|template argument deduction/substitution failed:$"
    r"|there (?:is|are) \d+ candidates?$"
)
_CANDIDATE = Pattern(r"(?:built-in )?candidate(?::| \d+:| (?:function|template|constructor|inherited))")
_NAMED = Pattern(r"'([A-Za-z_]\w*+)[('\[]")
_WORD = Pattern(r"\w+")
_MOST_LIBRARY_CANDIDATES = 3
_MOST_LIBRARY_NOTES = 3
_LONGEST_SOURCE = 160
_MOST_REMEMBERED = 10_000


class Compiler(DiagnosticCondenser):
    opens = f"{OPENS}|{_ENTERING.source}"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._instantiation: Finding | None = None
        self._relocated: set[tuple[str, str, str]] = set()
        self._warned: set[int] = set()
        self._repeats = 0

    def take(self, lines: Lines) -> Iterable[str] | None:
        if entering := lines.match(_ENTERING):  # in a script's output, where make's own filter is not at work
            self.run.folder = entering[1]
            return None
        finding = Reader(self.run, lines).finding()
        if finding is None:
            return None
        lines.match(_EPILOGUE)
        self._add_finding(finding)
        return ()

    def _add_finding(self, finding: Finding) -> None:
        head, chain = finding.head, self._chain(finding)
        at = chain.pop(0) if head.system and chain else head
        text = f"{head.kind}: {head.text}"
        if at is not head:
            if (at.path, at.place, text) in self._relocated:  # one mistake trips up many lines of a library
                return
            self._relocated.add((at.path, at.place, text))
            text += f" (in {_where(head, at)})"
        if head.fix and head.fix not in head.text and not head.system:
            text += f"; try {head.fix}"
        notes = []
        if "error" in head.kind and not at.system and _needs_source(head, at):
            notes.append(f"| {at.source}")
        if at is head and finding.scope and finding.scope.text:
            notes.append(f"in {finding.scope.text}")
        notes += [_note_line(step, at) for step in chain]
        if at is head and (head.system or "error" in head.kind):
            notes += _includers(head)
        notes += self._notes(finding, at)
        if head.kind != "warning" or self._is_new(at, text, notes):
            self.add(at.path, at.place if "error" in head.kind else at.place.partition(":")[0], text, notes)

    def _chain(self, finding: Finding) -> list[Message]:
        """The project's lines that led to the finding. gcc tells them once for all findings in a template."""
        earlier = self._instantiation
        if finding.scope or finding.chain:
            self._instantiation = finding
        elif finding.head.system and earlier and earlier.scope and earlier.scope.path == finding.head.path:
            finding.chain = earlier.chain
        steps = finding.chain + [note for note in finding.notes if not note.depth and _LEADS_HERE.match(note.text)]
        return [step for step in steps if step.path and not step.system]

    def _notes(self, finding: Finding, at: Message) -> list[str]:
        groups = _grouped_by_candidate(finding.notes)
        candidates = [group for group in groups if _is_library_candidate(group[0])]
        others = [group for group in groups if group[0].system and not _CANDIDATE.match(group[0].text)]
        hidden = others[_MOST_LIBRARY_NOTES:]
        if len(candidates) > _MOST_LIBRARY_CANDIDATES or finding.head.system or "'operator" in finding.head.text:
            hidden += candidates
        what = plural(len(hidden), "library note" if others[_MOST_LIBRARY_NOTES:] else "library candidate")
        hiding = set(map(id, hidden))
        shown = [line for group in groups if id(group) not in hiding for line in _group_lines(group, at)]
        cut = [line for group in hidden for line in _group_lines(group, at)]
        return [*dict.fromkeys(shown), *self.run.cut(cut, what)]

    def _is_new(self, at: Message, text: str, notes: list[str]) -> bool:
        """A header's warning comes again for every file that includes it."""
        key = hash((normpath(join(self.run.folder, at.path)), at.place, text, *notes))
        if key in self._warned:
            self._repeats += 1
            return False
        if len(self._warned) < _MOST_REMEMBERED:
            self._warned.add(key)
        return True

    def flush(self) -> Iterable[str]:
        self._relocated.clear()
        return super().flush()

    def finish(self) -> Iterable[str]:
        return [f"(warnings above came {plural(self._repeats, 'more time')})"] if self._repeats else ()


def _needs_source(head: Message, at: Message) -> bool:
    """The source line helps where the message names nothing in it."""
    if not 0 < len(at.source) <= _LONGEST_SOURCE or at.source.startswith("#"):
        return False
    return not set(_NAMED.findall(head.text)) & set(_WORD.findall(at.source))


def _is_library_candidate(note: Message) -> bool:
    return bool(_CANDIDATE.match(note.text)) and (note.system or "built-in" in note.text)


def _grouped_by_candidate(notes: list[Message]) -> list[list[Message]]:
    """Each note alone, but a candidate together with the reasons why it does not fit."""
    groups: list[list[Message]] = []
    for note in notes:
        if _NEEDLESS.match(note.text) or _LEADS_HERE.match(note.text) or (note.system and _FRAME.match(note.text)):
            continue
        if groups and note.depth > groups[-1][0].depth and _CANDIDATE.match(groups[-1][0].text):
            groups[-1].append(note)
        else:
            groups.append([note])
    return groups


def _group_lines(group: list[Message], at: Message) -> list[str]:
    first, *reasons = group
    line = "; ".join([_note_line(first, at), *(reason.text for reason in reasons)])
    twice_defined = first.text.startswith(("previous definition", "originally defined"))
    return [line, *(_includers(first) if twice_defined else ())]


def _includers(message: Message) -> list[str]:
    places = [f"{step.path}:{step.place}" for step in message.included if not step.system]
    return [f"included from {', '.join(places)}"] if places else []


def _note_line(note: Message, at: Message) -> str:
    fix = f"; try {note.fix}" if note.fix.startswith("#") and note.fix not in note.text else ""
    return f"{_where(note, at)} {note.text}{fix}".lstrip()


def _where(message: Message, at: Message) -> str:
    """As much of a place as differs from that of the finding. A system header goes by the name to include."""
    line = message.place.partition(":")[0]
    if message.path == at.path:
        return "" if line == at.place.partition(":")[0] else f"line {line}"
    path = message.path
    if message.system and "/include/" in path:
        path = path.rpartition("/include/")[2]
        path = f"<{path.rpartition('/')[2] if 'c++/' in path else path}>"
    return f"{path}:{line}" if path else ""
