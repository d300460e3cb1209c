"""The progress lines of a build that CMake or Meson has set up, under make or Ninja."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run
from rtk.filters.shapes.text import plural

_PROGRESS = r"\[(?:[ \d]{3}%|\d++/\d++)\] "
_COMPILE = Pattern(_PROGRESS + r"(?:Building|Compiling) [\w+-]{1,12} object ")
_LINK = Pattern(_PROGRESS + r"Linking (?:\w{1,12} (?:executable|s\w{5} (?:library|module))|(?:static )?target) (.*)")
_TARGET = Pattern(r"\[[ \d]{3}%\] Built target (.*)")
_SCAN = Pattern(
    r"(?:Scanning|Consolidate compiler generated) dependencies of target \S++$"
    rf"|{_PROGRESS}(?:Scanning \S++ for CXX dependencies$|Generating CXX dyndep file )"
)
_FAILED = Pattern(r"FAILED: (?:\[code=\d++\] )?\S+\.o(?:bj)? ?$")
_MOST_NAMED = 10


class BuildSteps(Condenser):
    opens = "|".join(part.source for part in (_COMPILE, _LINK, _TARGET, _SCAN, _FAILED))

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._compiled = 0
        self._linked = _Names()
        self._targets = _Names()

    def take(self, lines: Lines) -> Iterable[str] | None:
        if failed := lines.match(_FAILED):
            command = lines.peek() or ""
            if " -c " not in command or " -o " not in command:
                return None
            return [failed[0].rstrip(), *self.run.cut([lines.next()], "its command")]
        if link := lines.match(_LINK):
            self._linked.add(link[1])
        elif target := lines.match(_TARGET):
            self._targets.add(target[1])
        elif not lines.match(_SCAN):
            self._compiled += len(lines.take_while(_COMPILE))
        return ()

    def finish(self) -> Iterable[str]:
        """A step is announced when it starts, so this does not say that it went well."""
        work = [plural(self._compiled, "object")] if self._compiled else []
        work += self._linked.listed()
        if work:
            return [f"build steps{' in these lines' * self.run.partial}: {', '.join(work)}"]
        if targets := self._targets.listed():
            return [f"Built target {', '.join(targets)}" + ("" if self.run.partial else " (no build steps)")]
        return ()


class _Names:
    """The first few, and how many more."""

    def __init__(self) -> None:
        self._first: list[str] = []
        self._more = 0

    def add(self, name: str) -> None:
        if len(self._first) < _MOST_NAMED:
            self._first.append(name)
        else:
            self._more += 1

    def listed(self) -> list[str]:
        return [*self._first, f"{self._more} more"] if self._more else self._first
