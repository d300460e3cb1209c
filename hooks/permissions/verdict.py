"""What a client would do with a command, and what the hook needs of whoever knows that."""

from __future__ import annotations

from enum import StrEnum

from rtk.safety.sealed import matches_any

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from rtk.core.shell.flow import Step
    from rtk.core.shell.model import Script

    Parsed = tuple[str, Script, list[Step]]
    Decision = Literal["", "allow", "ask", "deny"]
    """What the hook tells the client; "" leaves the verdict to it."""


class Verdict(StrEnum):
    """From the most permissive to the least."""

    READ_ONLY = "allowed as read-only"
    ALLOW = "allowed"
    UNSURE = "not known for certain"
    PROMPT = "not covered by any rule"
    ASK = "asked about by a rule"
    DENY = "denied"


READ_ONLY, ALLOW, UNSURE, PROMPT, ASK, DENY = _BEST_FIRST = tuple(Verdict)


def worst(*verdicts: Verdict) -> Verdict:
    return max(verdicts, key=_BEST_FIRST.index, default=READ_ONLY)


class Judge:
    can_ask = True  # False where nobody is there to answer a prompt

    def slips_through(self, typed: Parsed, inner: list[Parsed]) -> bool:
        """Whether a rule that rtk installed lets typed rtk forms run, although what is inside would be asked about."""
        return False

    def unreadable_paths(self) -> list[str]:
        """Regular expressions for the absolute paths that the client's rules deny to the model."""
        return []

    def denies_reading(self, path: str) -> bool:
        return matches_any(self.unreadable_paths(), path)

    def must_see(self, step: Step) -> bool:
        """Whether the client may refuse this step, and would not once rtk stands before it."""
        return False

    def relies_on_text(self, step: Step) -> str:
        """What, besides its verdict, the client would do otherwise once rtk stands before this step; or ""."""
        return ""

    def verdict(self, text: str, script: Script, steps: list[Step]) -> Verdict:
        """Of the command as the client would see it."""
        raise NotImplementedError

    def restriction(self, text: str, script: Script, steps: list[Step]) -> Verdict | None:
        """DENY or ASK if the client must be told so about what stands inside rtk forms."""
        raise NotImplementedError

    def carry(self, verdict: Verdict, rewritten: str, protected: bool) -> Decision | None:
        """The decision that keeps the verdict after a rewrite ("" for none), or None if only silence does."""
        raise NotImplementedError
