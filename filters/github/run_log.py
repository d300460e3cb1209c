"""`gh run view --log`, where every line repeats its job, its step and the time."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import BY_SHAPE, Condenser, Lines, Pattern, Run, pointer
from rtk.filters.shapes.fit import size
from rtk.filters.shapes.log import condensed, room_for_a_log
from rtk.filters.shapes.nested import condensed as condensed_alone

_TIME = r"\ufeff?\d{4}-\d\d-\d\dT[\d:.]++Z ?"
_LINE = Pattern(rf"([^\t]++)\t([^\t]++)\t(?:{_TIME}|\ufeff)?(.*)")
_TIMED_LINE = Pattern(rf"([^\t]++)\t([^\t]++)\t{_TIME}(.*)")
_LINE_OF_JOB = Pattern(rf"()(){_TIME}(.*)")
_SPELLED_COLOUR = Pattern(r"\^\[\[[0-9;]*[mK]")  # gh writes the escape character as ^[
_UNNAMED = ("UNKNOWN STEP", "")  # when the archive has one file for the whole job
_RUN = "##[group]Run "
_STEP_STARTS = (_RUN, "Post job cleanup.", "Cleaning up orphan processes")
_HOUSEKEEPING = ("Current runner version: ", f"{_RUN}actions/checkout@", *_STEP_STARTS[1:])
_LEAST_SPACE = 2000


class _Step:
    __slots__ = ("job", "lines", "name")

    def __init__(self, job: str, name: str) -> None:
        self.job = job
        self.name = name
        self.lines: list[str] = []

    @property
    def title(self) -> list[str]:
        return [f"== {self.job}" if self.name in _UNNAMED else f"== {self.job} / {self.name}"] if self.job else []

    @property
    def has_error(self) -> bool:
        return any(line.startswith("##[error]") for line in self.lines)


class RunLog(Condenser):
    """Each step is condensed like a run of its own. Where some failed, the others are cut.

    `one_job` is for the log as the API gives it, with only the time before each line.
    """

    def __init__(self, run: Run, only_failed: bool = False, one_job: bool = False) -> None:
        super().__init__(run)
        self._first = _LINE_OF_JOB if one_job else _TIMED_LINE
        self._following = _LINE_OF_JOB if one_job else _LINE
        self.opens = self._first.source
        self._only_failed = only_failed
        self._space = room_for_a_log(run)
        self._cut_lines = 0
        self._key = ""

    def take(self, lines: Lines) -> Iterable[str]:
        steps = self._steps(lines)
        wanted = self._wanted(steps)
        space = max(self._space // (len(wanted) or 1), _LEAST_SPACE)
        shown: list[str] = []
        title: list[str] = []
        firsts: dict[str, _Step] = {}
        for step in steps:
            body = self._body(step, space) if step in wanted else self._cut([*step.title, *step.lines])
            first = firsts.setdefault("\n".join(body), step)  # a matrix often fails alike in every job
            if step not in wanted:
                shown += body
            elif first.job != step.job and size(body) > len(first.title[0]):
                shown.append(f"{step.title[0]}: the same as {first.title[0][3:]}")
            else:
                shown += body if step.title == title else [*step.title, *body]
                title = step.title
        if size(shown) > max(self._space, _LEAST_SPACE) * 1.2:
            shown = condensed(self.run, shown, max(self._space, _LEAST_SPACE), timed=False)
        self._space -= size(shown)
        return shown

    def _wanted(self, steps: list[_Step]) -> set[_Step]:
        work = {step for step in steps if step.has_error or not step.lines[0].startswith(_HOUSEKEEPING)}
        failed = {step for step in steps if step.has_error or (self._only_failed and step.name not in _UNNAMED)}
        # Behind `head` or `tail`, the line that marks a step as failed may be missing.
        return (failed | work if self.run.partial else failed or work) or set(steps)

    def _body(self, step: _Step, space: int) -> list[str]:
        lines, script = step.lines, []
        if lines[0].startswith(_RUN) and "##[endgroup]" in lines:
            end = lines.index("##[endgroup]")
            script = [lines[0].removeprefix("##[group]"), *lines[1:end]]
            if script[1:2] == [script[0].removeprefix("Run ")]:
                del script[1]
            settings = next((at for at, line in enumerate(script) if line.startswith("shell: ")), len(script))
            script[settings:] = self._cut(script[settings:])
            lines = lines[end + 1 :]
        lines = [line.removeprefix("##[group]") for line in lines if line != "##[endgroup]"]
        lines = condensed_alone(BY_SHAPE, lines, self.run)
        return script + condensed(self.run, lines, space, timed=False)

    def _cut(self, lines: list[str]) -> list[str]:
        key = self.run.keep(lines) if lines else None
        if key is None:
            return lines
        self._key = key
        self._cut_lines += len(lines)
        return []

    def _steps(self, lines: Lines) -> list[_Step]:
        steps: list[_Step] = []
        while found := self._following.match(lines.peek() or ""):
            job, name, text = found.groups()
            text = _SPELLED_COLOUR.sub("", text).removesuffix("\r")
            goes_on = steps and (steps[-1].job, steps[-1].name) == (job, name)
            if not (goes_on or self._first.match(found[0])):  # a row of some other command
                break
            if not goes_on or (name in _UNNAMED and text.startswith(_STEP_STARTS)):
                steps.append(_Step(job, name))
            steps[-1].lines.append(text)
            lines.next()
        return steps

    def finish(self) -> Iterable[str]:
        return [pointer(f"{self._cut_lines} lines of set-up and other steps", self._key)] if self._key else ()
