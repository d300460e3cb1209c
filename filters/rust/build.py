"""Cargo's progress, and the compiler's errors and warnings."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Lines, Pattern, Run
from rtk.filters.rust.rustc import HEAD, read_message
from rtk.filters.rust.wording import diagnostic
from rtk.filters.shapes.diagnostics import DiagnosticCondenser
from rtk.filters.shapes.text import EMPTY, plural
from rtk.filters.shapes.verdict import Concluding

_NOISE = Pattern(
    r"(?:   Compiling|    Checking| Downloading|  Downloaded|  Installing) [\w-]+ v\d+\.\d+\.\S+(?: \(.*\))?$"
    r"| Downloading crates \.\.\.$|  Downloaded \d+ crates? \(|    Updating (?:crates\.io|`[^`]+`) index$"
    r"|Some errors have detailed explanations: E\d"
    r"|For more information about (?:this|an) error, try `rustc --explain "
    r"|warning: build failed, waiting for other jobs to finish\.\.\.$"
    r"|  cargo::?rerun-if-(?:env-)?changed="
    r"|  = note: some arguments are omitted\. use `--verbose`"
)
_WARNED = Pattern(
    r"(warning: `[\w-]+` \([^)]+\) generated \d+ warnings?(?: \(\d+ duplicates?\))?)(?: \(run `cargo .*\))?$"
)
_RUSTC_TOTAL = Pattern(r"error: aborting due to (?:\d+ )?previous error|warning: \d+ warnings? emitted$")
_WAITED = Pattern(r"    Blocking waiting for file lock on ")
_FINISHED = Pattern(r"    Finished `?([\w-]+)`? (?:profile )?\[[a-z +]+\] target\(s\) in [\dms. ]+$")
_GAVE_UP = Pattern(r"error: (could not compile `[\w-]+`(?: \([^)]+\))?) due to (?:(\d+) )?previous error")
_LINKER_COMMAND = Pattern(r'  = note: +(?:LC_ALL="C" |env -u |"[^"]+" "-).{200}')


class Build(DiagnosticCondenser, Concluding):
    """With `verdict`, the last line says that cargo finished; a test run has a better last line."""

    opens = "|".join(each.source for each in (_NOISE, _WARNED, _WAITED, _FINISHED, _LINKER_COMMAND, HEAD))

    def __init__(self, run: Run, verdict: bool = True, label: str = "") -> None:
        super().__init__(run)
        self._verdict, self._label = verdict, label
        self.share_for_minor = 1.0 if verdict and not label else 0.35
        self._seen_message = False
        self._advised: set[str] = set()

    def take(self, lines: Lines) -> Iterable[str] | None:
        if lines.take_while(_NOISE):
            return ()
        if warned := lines.match(_WARNED):  # where lines are missing, only this tells how many there are
            return [*self.flush(), warned[1]] if self.run.partial else ()
        if lines.match(_WAITED):
            return () if lines.peek() else None  # as the last line it explains a hang
        if finished := lines.match(_FINISHED):
            if self._verdict and not (self._label and finished[1] == "test"):
                self.conclude(self._label + ("finished" if finished[1] == "dev" else f"finished {finished[1]}"))
            return ()
        if command := lines.match(_LINKER_COMMAND):
            return [*self.flush(), *self.run.cut([command.string], "linker command")]
        if self._seen_message and (gave_up := lines.match(_GAVE_UP)):
            counted = sum(not each.minor for each in self.found) == int(gave_up[2] or 1) and not self.run.partial
            return [*self.flush(), gave_up[1] if counted else gave_up.string]
        if not (self._seen_message and not self.run.partial and lines.match(_RUSTC_TOTAL)):
            message = read_message(lines)
            if message is None:
                return None
            self._seen_message = True
            self.report(diagnostic(message, self.run, self._advised))
        lines.match(EMPTY)
        return ()

    def flush(self) -> Iterable[str]:
        found, self.found = self.found, []
        lines: list[str] = []
        for kind, minor in (("error", False), ("warning", True)):
            if findings := [each for each in found if each.minor == minor]:
                lines += [f"{kind}s:" if self.run.partial else plural(len(findings), kind), *self.fitted(findings)]
        return [*lines, *Concluding.flush(self)]
