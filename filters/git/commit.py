"""What `git commit` says when it has made one."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run
from rtk.filters.git.stat import summary, total_of

_MADE = r"(\[(?:\S+|detached HEAD)(?: \(root-commit\))? [0-9a-f]{4,64}\]) (.*)"
_MADE_LINE = Pattern(_MADE)
_HEREDOC = Pattern(r"""^"?\$\(cat <<-? ?['"]?\w+['"]?\n|\n\w+\s*\)"?$""")  # after a call the word is as typed
_IDENTITY = Pattern(r" (?:Author|Date): ")


class Committed(Condenser):
    """The subject is left out when it is the one just typed, so that a hook's change to it shows."""

    opens = _MADE

    def __init__(self, run: Run, message: str = "") -> None:
        super().__init__(run)
        message = _HEREDOC.sub("", message)
        self._typed = " ".join(message.strip().partition("\n\n")[0].split())

    def take(self, lines: Lines) -> Iterable[str] | None:
        made = lines.match(_MADE_LINE)
        if not made:
            return None
        identity = lines.take_while(_IDENTITY)
        total = total_of(lines)
        if self._typed and " ".join(made[2].split()) == self._typed:
            shown = [f"{made[1]} {total or 'committed'}", *identity]
        else:
            shown = [made[0], *identity, *filter(None, [total])]
        return shown + summary(self.run, lines)
