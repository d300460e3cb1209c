"""The prelude's functions. A call that looks programs up gets none: `command -v git` would print no path."""

from __future__ import annotations

from fnmatch import fnmatchcase

from rtk.hooks import functions
from rtk.hooks.stages import typed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.config import Config
    from rtk.safety.rules import RuleSet

_WORDS = ("type", "which", "whence", "where")
_LOOKUPS = ("*command -[vV]*", *(f"*{before}{word} *" for word in _WORDS for before in ("[;&|('`]", "[;&|] ")))
_READERS = frozenset({"cat", "head"})  # the agent edits from a file's text


def looks_up_programs(command: str) -> bool:
    """The shell makes the same test."""
    return any(fnmatchcase(f"'{command}", pattern) for pattern in _LOOKUPS)


def text(rules: RuleSet, config: Config, wraps: bool) -> str:
    block = functions.text(rules, config, "run --function", functions.wrapped_names() - _READERS if wraps else ())
    lookups = "|".join("".join(f"\\{char}" if char in " ;&|('`" else char for char in pattern) for pattern in _LOOKUPS)
    return f"""case "'$_rtk_script" in {lookups}) ;; *) {block}{typed.FUNCTION};; esac"""
