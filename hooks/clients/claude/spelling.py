"""How a command's spelling looks to Claude Code."""

from __future__ import annotations

import re

from rtk.core.shell.flow import Step
from rtk.core.shell.launchers import past_prefix
from rtk.core.shell.model import Script
from rtk.core.shell.programs import basename
from rtk.core.shell.words import Word
from rtk.hooks.permissions.unwrap import started

_HEREDOC_MESSAGE = r"\"\$\(cat <<(['\"])(\w+)\1\n(?!-)(?:(?!\2|.*system *\()[^\n\\{]*\n)+\2\n[ \t]*\)\""
_ALARMING = r"/proc/.*/environ|~\[|<\d*-\d*>|[\xa0\u1680\u2000-\u200b\u2028\u2029\u202f\u205f\u3000\ufeff]"
_LONGEST = 10_000  # characters; a longer command is not analysed


def prefix_of(step: Step) -> str:
    """What stands before the program, as in `timeout 5`."""
    return " ".join(word.text for word in step.command.words[: -len(step.words)])


def is_alarming(text: str, steps: list[Step]) -> bool:
    """Spellings that bring a prompt whatever the rules allow, mostly because zsh would read them otherwise."""
    odd_word = any(re.match(r"(?s)=.|.*\\ ", word.text) for step in steps for word in step.words)
    return odd_word or len(text) > _LONGEST or bool(re.search(_ALARMING, text))


def has_expansion(step: Step) -> bool:
    return any(word.value is None or (word.expands and "{" in word.text) for word in step.words)


def heredoc_messages(step: Step) -> list[Word]:
    """Claude Code takes `git commit -m "$(cat <<'EOF' ...)"` for a plain message."""
    if step.argv[:2] != ["git", "commit"]:
        return []
    pairs = zip(step.words, step.words[1:], strict=False)
    return [
        word for option, word in pairs if option.text in ("-m", "-am") and re.fullmatch(_HEREDOC_MESSAGE, word.text)
    ]


def spellings_of(step: Step) -> set[str]:
    found = {" ".join(word.text for word in step.command.assignments + step.command.words)}
    for argv in started(step):
        found |= {" ".join(argv), " ".join([basename(argv[0]), *argv[1:]])}
    argv = [word.best for word in step.command.words]
    count = past_prefix(argv) if argv else 0
    return found | {" ".join(word.text for word in words) for words in (step.words, step.command.words[count:])}


def has_comment(script: Script) -> bool:
    source = bytearray(script.source)
    for command in script.commands:
        for word in command.assignments + command.words:
            source[word.start : word.end] = b" " * (word.end - word.start)
    return b"#" in source
