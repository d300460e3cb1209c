"""Models write bash. These options only affect words that zsh would otherwise refuse, so what works stays the same."""

from __future__ import annotations

import re

from rtk.core.clients import profile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.config import Config
    from rtk.hooks.finished import Finished


def text(config: Config) -> str:
    """NO_NOMATCH also covers `===`, while `=ls` still expands."""
    if not config.flag("shell.zsh_as_bash"):
        return ""
    return 'if [ -n "${ZSH_VERSION-}" ]; then setopt no_nomatch no_bad_pattern; fi\n'


def is_bash_word(word: str) -> bool:
    """Whether an unquoted word is one that zsh would refuse, and that was not meant as a glob."""
    return re.search(r"^==|^-.*[*?[]|\?\w+=|^[^*?]*\[[\w.,]+[^\W\d]\][^*?]*$", word) is not None


def was_needed(call: Finished) -> bool:
    """For the ledger: whether this call would have failed without the options."""
    if not (call.env.get("SHELL", "").endswith("zsh") and profile(call.request.client).reads_rc):
        return False
    if not call.config.flag("shell.zsh_as_bash") or re.search(
        r":\d+: (?:no matches found|=\S* not found)", call.output
    ):
        return False
    words = [word for step in call.steps for word in step.words]
    return any(word.text == word.value and is_bash_word(word.text) for word in words)
