"""What a check wrote into a pipe, parsed as it would be without the pipe."""

from __future__ import annotations

from rtk.core import recall
from rtk.core.shell.flow import follow
from rtk.core.shell.syntax import parse
from rtk.core.shell.words import join
from rtk.filters.channel import encode
from rtk.filters.contract import Run
from rtk.filters.whole.sources import Settings, sources
from rtk.filters.whole.view import view
from rtk.hooks.turns.checks import label_of, runs_tests
from rtk.hooks.turns.pipes import copies, masking

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from rtk.hooks.call import Call

_FOR_TESTS, _FOR_FINDINGS = 10_000, 5_000  # characters of a report, unless the pipe let more through
_FOR_HEADINGS = 600
_BROKEN_PIPE = (120, 141)  # Python's status when it cannot flush, and SIGPIPE
_NO_KEY_YET = "\ue000" * 5


class Draft:
    """Condensed text whose cuts are stored only if the model gets it."""

    def __init__(self, cwd: str, limit: int, size: int) -> None:
        self._cuts: list[Sequence[str]] = []
        self.run = Run(cwd, self._keep)
        self.run.limit = self.run.success_limit = limit
        self.run.size = size

    def _keep(self, lines: Sequence[str]) -> str:
        self._cuts.append(lines)
        return _NO_KEY_YET

    def stored(self, text: str, bare: str, call: Call) -> str | None:
        """The text with the ID of its cuts. None if they cannot be stored."""
        if call.recorded:
            return text.replace(_NO_KEY_YET, recall.ANY_KEY)
        entry = recall.Entry(call.env, call.project_root)
        keys = [entry.keep(lines) for lines in self._cuts]
        entry.add_bare(encode(bare))
        entry.close(wanted=True)
        if _NO_KEY_YET in text and not (entry.stored and all(keys)):
            return None
        return text.replace(_NO_KEY_YET, entry.key)

    @property
    def has_cuts(self) -> bool:
        return bool(self._cuts)

    @property
    def way_to_all(self) -> str:
        return f"rtk recall {_NO_KEY_YET}" + " --full" * self.has_cuts


class Reading:
    """`status` is the check's own, and None if it is not known. `masked`: the model must not see the copy's text."""

    def __init__(self, copy: copies.Copy, call: Call) -> None:
        self.copy, self.step, self.label = copy, copy.step, label_of(copy.step)
        self.status = None if copy.partial and copy.status in _BROKEN_PIPE else copy.status
        self.masked = masking.may_mask(call.steps, copy.step)
        self.is_shown = False  # its report has taken the place of what the pipe let through
        room = max(_FOR_TESTS if runs_tests(copy.step) else _FOR_FINDINGS, len(call.output))
        self.draft = Draft(call.cwd, min(room, call.limit - _FOR_HEADINGS), len(copy.output))
        script = parse(join(copy.step.argv))
        own = sources(script, follow(script, copy.step.cwd, call.env), Settings(call.cwd, call.env, call.config))
        for source in own:
            source.partial = copy.partial
        self.report = view(own, copy.output, None if copy.partial else copy.status, self.draft.run).text
        self.tests, self.diagnostics = self.draft.run.tests, self.draft.run.diagnostics
