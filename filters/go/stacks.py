"""Go's panics, goroutine dumps and race reports."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run
from rtk.filters.shapes.stack import Frame, folded, is_library
from rtk.filters.shapes.text import EMPTY

_PANIC = Pattern(r"(panic: .*?)(?: \[recovered(?:, repanicked)?\])?$")
_NIL_SIGNAL = Pattern(r"\[signal SIGSEGV: segmentation violation code=\w+ addr=0x\w{1,3} pc=\w+\]$")
_GOROUTINE = Pattern(r"goroutine (\d+) (?:gp=\w+ m=\w+ (?:mp=\w+ )?)?\[(.+)\]:$")
_CALL = Pattern(r" *(created by )?(\S+?)(?:\([^()]*\)| in goroutine \d+)?$")
_PLACE = Pattern(r"(?:\t| {6})(\S.*?):(\d+)(?: \+0x\w+)?(?: fp=\w+ sp=\w+ pc=\w+)?$")
_ELIDED = Pattern(r"\.\.\.(?:\d+|additional) frames elided\.\.\.$")
_SCAFFOLDING = Pattern(r"testing\.|panic$|runtime\.(?:gopanic|goexit|main|panicmem|sigpanic)$")
_ALARM = "testing.(*M).startAlarm"
_RULE = Pattern(r"={18}$")
_ACCESS = Pattern(
    r"((?:Previous )?(?:[Aa]tomic )?(?:[Rr]ead|[Ww]rite)) at 0x\w+ (by (?:main goroutine|goroutine \d+):)$"
)
_CREATION = Pattern(r"Goroutine \d+ \(\w+\) created at:$")


class Goroutines(Condenser):
    opens = f"$|panic: |{_GOROUTINE.source}"

    def take(self, lines: Lines) -> Iterable[str] | None:
        shown: list[str] = []
        if panic := lines.match(_PANIC):
            shown.append(panic[1])
            if lines.peek() == f"\t{panic[1]}":  # the testing package panics anew; Go before 1.25 says it twice
                lines.next()
            lines.match(_NIL_SIGNAL)
        alike: dict[tuple[str, ...], list[str]] = {}
        foreign: list[str] = []
        while heading := _GOROUTINE.match(lines.peek() or lines.peek(1) or ""):
            start = lines.at
            lines.match(EMPTY)
            lines.next()
            number, state = heading.groups()
            frames = _frames(lines, self.run)
            culprit = not (alike or foreign) and not any(_ALARM in frame.text for frame in frames)
            if culprit or not all(frame.library for frame in frames):
                alike.setdefault((state, *_shown(frames)), []).append(number)
            else:
                foreign += lines.buffer[start : lines.at]
        if not (alike or foreign):
            return None
        for (state, *stack), numbers in alike.items():
            if not (panic and len(alike) == 1 and state == "running"):
                who = f"goroutine {numbers[0]}" if len(numbers) == 1 else f"{len(numbers)} goroutines"
                shown.append(f"{who} [{state}]:")
            shown += stack
        return shown + self.run.cut(foreign, f"{len(foreign)} lines of goroutines outside the project")


class Races(Condenser):
    opens = _RULE.source

    def take(self, lines: Lines) -> Iterable[str] | None:
        lines.next()
        if lines.peek() != "WARNING: DATA RACE":
            return None
        shown = [lines.next()]
        while True:
            if access := lines.match(_ACCESS):
                shown += [" ".join(access.groups()), *_shown(_frames(lines, self.run))]
            elif creation := lines.match(_CREATION):
                frames = _frames(lines, self.run)
                if not (frames and all(frame.library for frame in frames)):
                    shown += [creation.string, *_shown(frames)]
            elif not lines.match(EMPTY):
                lines.match(_RULE)
                return shown


class _GoFrame(Frame):
    __slots__ = ("scaffolding",)

    def __init__(self, text: str, library: bool = False, scaffolding: bool = False) -> None:
        super().__init__(text, library)
        self.scaffolding = scaffolding


def _frames(lines: Lines, run: Run) -> list[_GoFrame]:
    frames: list[_GoFrame] = []
    while (line := lines.peek()) is not None:
        if lines.match(_ELIDED):
            frames.append(_GoFrame(line))
            continue
        place = _PLACE.match(lines.peek(1) or "")
        call = place and len(line) < 2000 and _CALL.match(line)
        if not (place and call and ("." in call[2] or call[2] == "panic")):
            break
        lines.next()
        lines.next()
        path, function = run.relative(place[1]), call[2]
        library = _is_library(path, function)
        name = function.rpartition("/")[2]
        name = name if library else name.partition(".")[2]
        text = f"{call[1] or ''}{path}:{place[2]} {name}".replace("created by ", "started at ", 1)
        frames.append(_GoFrame(text, library, library and bool(_SCAFFOLDING.match(function))))
    return frames


def _is_library(path: str, function: str) -> bool:
    if not path.startswith("/"):  # inside the working directory, or built with -trimpath
        return path.startswith(("vendor/", "runtime/", "testing/", "_testmain.go", "<")) or "@v" in path
    if "." in function.partition("/")[0] and "/" in function:  # a module, perhaps the project's under GOPATH
        return "/pkg/mod/" in path or "/vendor/" in path
    folder, slash, name = function.rpartition("/")
    return is_library(path) or "/src/runtime/" in path or f"/src/{folder}{slash}{name.partition('.')[0]}/" in path


def _shown(frames: list[_GoFrame]) -> list[str]:
    frames = [frame for frame in frames if not frame.scaffolding] or frames
    in_a_module = bool(frames) and ("/pkg/mod/" in frames[0].text or "vendor/" in frames[0].text)
    return [f" {line}" for line in folded(frames, 0 if in_a_module else None)]
