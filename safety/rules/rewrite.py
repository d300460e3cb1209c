"""The command line that a `rewrite` rule stands for."""

from __future__ import annotations

from rtk.core.shell.programs import global_options
from rtk.core.shell.words import join, quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.safety.rules.rule_set import Match


def replacement(match: Match) -> str:
    """`{args}` is the words that the pattern did not name, quoted so that none of them becomes code."""
    words, template = match.words, match.rule.redirect
    valued = global_options(words.program).split()
    known = {at for at in (*words.options, *words.operands) if words.argv[at] not in valued}
    first = min(match.used - {0}, default=0)
    leading = [at for at in range(1, first) if at not in known or words.program == "git"]
    if leading and template.startswith(words.program + " "):  # as in `git -C x stash drop`
        template = join([words.program, *(words.argv[at] for at in leading)]) + template[len(words.program) :]
    else:
        leading = []
    arguments = join([word for at, word in enumerate(words.argv) if at not in match.used and at not in leading])
    result, open_quote = "", ""
    for index, piece in enumerate(template.split("{args}")):
        if index:
            result += f"{open_quote}{quote(arguments)}{open_quote}" if open_quote else arguments
        result += piece
        open_quote = _quote_after(piece, open_quote)
    return result


def _quote_after(text: str, open_quote: str) -> str:
    chars = iter(text)
    for char in chars:
        if char == "\\" and open_quote != "'":
            next(chars, "")
        elif char == open_quote:
            open_quote = ""
        elif char in "'\"" and not open_quote:
            open_quote = char
    return open_quote
