"""An image build, down to the step that failed. Of the other steps' output, the warnings stay in sight."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run, pointer
from rtk.filters.shapes.log import condensed
from rtk.filters.shapes.text import EMPTY, plural
from rtk.filters.shapes.verdict import with_status

_WARNING = Pattern(r"(?i)(?<![\w/.-])(?:warn|warning|error|fatal|deprecated|vulnerabilit\w+)(?![\w/-]|\.\w)|^[EW]: ")
_MOST_WARNINGS = 10
_LONGEST_TAIL = 2000  # lines of a running step that are at hand if it fails
_MOST_STEPS = 1000

_FRAMED = Pattern(r"#(\d{1,6}) (.*)")
_NAME = Pattern(
    r"\[[^\]]+\] |building with |exporting (?:to|cache to) |importing (?:to|cache manifest from) "
    r"|resolve image config for |docker-image://|resolving provenance "
)
_INSTRUCTION = Pattern(r"\[[^\]]*\d+/\d+\] ")
_OUTPUT = Pattern(r"\d+\.\d+(?: |$)(.*)")
_PROGRESS = Pattern(
    r"\.\.\.$|(?:transferring \S+:|resolve \S+|(?:extracting )?sha256:\w+|unpacking to \S+|reading from stdin"
    r"|(?:exporting|pushing) (?:layers|(?:attestation )?manifest(?: list)?|config)(?: sha256:\w+)?)"
    r"[ \d./kMGBs]*+(?:done)?$"
)
_IMAGE = Pattern(r"(writing image sha256:\w{12}|naming to \S+)\w*+(?: [\d.]+s)?( done)?$")
_END = Pattern(r"DONE [\d.]+s$|CACHED$|CANCELED$")
_RECAP_RULE = "------"

_LEGACY_STEP = Pattern(r"Step \d+/\d+ : ")
_LEGACY_LAYER = Pattern(r" ---> [0-9a-f]{12}$")
_LEGACY_NOISE = Pattern(r" ---> (?:Using cache|Running in \w{12})$|(?: ---> )?Remov(?:ed|ing) intermediate container ")
_LEGACY_END = Pattern(f"{_LEGACY_STEP.source}|{_LEGACY_LAYER.source}")


def _warnings(output: list[str], most: int) -> list[str]:
    return list(dict.fromkeys(filter(_WARNING.search, output)))[:most]


class _Step:
    __slots__ = ("name", "running", "tail", "unstored", "warnings")

    def __init__(self, name: str) -> None:
        self.name = name
        self.running = True
        self.unstored: list[str] = []
        self.tail: deque[str] = deque(maxlen=_LONGEST_TAIL)  # stored, and so far out of sight
        self.warnings = 0


class BuildKit(Condenser):
    """Plain progress, in which each line starts with the number of its step and steps run side by side."""

    opens = rf"#\d|{_RECAP_RULE}$"

    def __init__(self, run: Run, all_output: bool) -> None:
        super().__init__(run)
        self._all_output = all_output
        self._steps: dict[str, _Step] = {}
        self._last_named: _Step | None = None
        self._failed: set[str] = set()
        self._built = self._cached = self._hidden = 0
        self._key = ""

    def take(self, lines: Lines) -> Iterable[str] | None:
        framed = lines.match(_FRAMED)
        if framed is None:
            return self._recap(lines)
        number, text = framed.groups()
        step = self._steps.get(number)
        shown: list[str] = []
        if _NAME.match(text) and len(self._steps) < _MOST_STEPS:
            if step is None or step.name != text:
                shown = self._store(step) if step else []
                self._steps[number] = _Step(text)
        elif step:
            shown = self._about(step, text)
        else:
            return None
        lines.match(EMPTY)
        return shown

    def _about(self, step: _Step, text: str) -> list[str]:
        if output := _OUTPUT.match(text):
            step.unstored.append(output[1])
            return []
        if _PROGRESS.match(text):
            return []
        if image := _IMAGE.match(text):
            return [image[1]] if image[2] else []
        if _END.match(text):
            if step.running and text != "CANCELED" and _INSTRUCTION.match(step.name):
                self._built += 1
                self._cached += text == "CACHED"
            shown = self._store(step)
            step.running = False
            step.tail.clear()
            return shown
        if text.startswith("ERROR"):
            self._failed.add(f" > {step.name}:")
            return self._under_name(step, [*self._final_output(step), text])
        return self._store(step) + self._under_name(step, [text])

    def _under_name(self, step: _Step, lines: list[str]) -> list[str]:
        if not lines or step is self._last_named:
            return lines
        self._last_named = step
        return [step.name, *lines]

    def _store(self, step: _Step) -> list[str]:
        """Put the step's new output away, and give what of it must be seen."""
        output, step.unstored = step.unstored, []
        key = self.run.keep([step.name, *output]) if output and not self._all_output else None
        if key is None:
            return self._under_name(step, output)
        warnings = _warnings(output, _MOST_WARNINGS - step.warnings)
        step.warnings += len(warnings)
        step.tail += output
        self._key = key
        self._hidden += len(output) - len(warnings)
        return self._under_name(step, warnings)

    def _final_output(self, step: _Step) -> list[str]:
        output = [*step.tail, *step.unstored]
        self._hidden -= max(0, len(step.tail) - step.warnings)
        step.running, step.unstored = False, []
        step.tail.clear()
        return condensed(self.run, output, self.run.limit // 2)

    def _recap(self, lines: Lines) -> list[str] | None:
        """The end of the failed step's output, told again."""
        if lines.next() != _RECAP_RULE or lines.peek() not in self._failed:
            return None
        lines.next()
        lines.take_while(_OUTPUT)
        if lines.peek() != _RECAP_RULE:
            return None
        lines.next()
        return []

    def flush(self) -> Iterable[str]:
        shown = [line for step in self._steps.values() if step.unstored for line in self._store(step)]
        self._last_named = None
        return shown

    def finish(self) -> Iterable[str]:
        if self.run.status != 0 and not self._failed:  # killed, the engine went away, or `head` took the rest
            for step in self._steps.values():
                if step.running and _INSTRUCTION.match(step.name):
                    yield from (
                        step.name if self.run.partial else f"unfinished: {step.name}",
                        *self._final_output(step),
                    )
        if self._built:
            done = f"{plural(self._built, 'step')} done" + (f" ({self._cached} cached)" if self._cached else "")
            yield with_status(self.run.in_sight(done), self.run.status)
        if self._hidden > 0:
            yield pointer(f"{plural(self._hidden, 'line')} of step output", self._key)


class LegacyBuild(Condenser):
    """Its steps' output has no mark, so only that of a step which has just ended well is put away."""

    opens = rf"{_LEGACY_END.source}|{_LEGACY_NOISE.source}"

    def take(self, lines: Lines) -> Iterable[str]:
        if not (step := lines.match(_LEGACY_STEP)):
            lines.next()
            return ()
        between = lines.take_until(_LEGACY_END)
        output = [line for line in between if not _LEGACY_NOISE.match(line)]
        name = f"{step.string} (cached)" if " ---> Using cache" in between else step.string
        if lines.match(_LEGACY_LAYER) and len(output) > _MOST_WARNINGS and (key := self.run.keep(output)):
            warnings = _warnings(output, _MOST_WARNINGS)
            return [name, *warnings, pointer(f"{len(output) - len(warnings)} more lines", key)]
        return [name, *condensed(self.run, output, self.run.limit // 2)]
