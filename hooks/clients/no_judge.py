"""The judge of a client whose permissions rtk does not mirror."""

from __future__ import annotations

from rtk.hooks.permissions.verdict import Judge, Verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.flow import Step
    from rtk.core.shell.model import Script
    from rtk.hooks.permissions.verdict import Decision


class NoJudge(Judge):
    """The text never changes there, and nothing is granted."""

    can_ask = False  # a prompt of rtk's could take the place of a refusal of the client's

    def __init__(self, unreadable: list[str]) -> None:
        self._unreadable = unreadable

    def unreadable_paths(self) -> list[str]:
        return self._unreadable

    def verdict(self, text: str, script: Script, steps: list[Step]) -> Verdict:
        return Verdict.PROMPT

    def restriction(self, text: str, script: Script, steps: list[Step]) -> None:
        return None

    def carry(self, verdict: Verdict, rewritten: str, protected: bool) -> Decision:
        return ""
