"""Models write bash. These options only affect words that zsh would otherwise refuse, so what works stays the same."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.config import Config


def text(config: Config) -> str:
    """NO_NOMATCH also covers `===`, while `=ls` still expands."""
    if not config.flag("shell.zsh_as_bash"):
        return ""
    return 'if [ -n "${ZSH_VERSION-}" ]; then setopt no_nomatch no_bad_pattern; fi\n'
