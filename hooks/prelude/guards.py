"""The prelude's functions. A call that could tell them from the programs gets none."""

from __future__ import annotations

import re

from rtk.hooks import functions
from rtk.hooks.stages import typed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.config import Config
    from rtk.safety.rules import RuleSet

_STARTS = ("[;&|('`\n]", "[;&|\n] ", "\n  ")
_TELLING = (
    "*command -[vV]*",  # it would print no path
    *(f"*{start}{word} *" for word in ("type", "which", "whence", "where", "time") for start in _STARTS),
    *(f"*set -{'[a-z]' * before}x*" for before in range(3)),  # it would trace the functions' own lines
    "*xtrace*",
    "*$!*",  # it would name a subshell, and `kill` would miss the program
    "*kill %*",
)
_TELLING_TEXT = "|".join(each.strip("*").replace("$", r"\$") for each in _TELLING)
_READERS = frozenset({"cat", "head"})  # the agent edits from a file's text


def would_notice(command: str) -> bool:
    """The shell makes the same test."""
    return re.search(_TELLING_TEXT, f"'{command}") is not None


def text(rules: RuleSet, config: Config, wraps: bool) -> str:
    block = functions.text(rules, config, "--function", functions.wrapped_names() - _READERS if wraps else ())
    patterns = "|".join(re.sub(r"[ ;&|('`$!]", r"\\\g<0>", each).replace("\n", "$'\\n'") for each in _TELLING)
    return f"""case "'$_rtk_script" in {patterns}) ;; *) {block};; esac{typed.FUNCTION}"""
