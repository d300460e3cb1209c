"""The one option scanner. It splits words as getopt does, so `-sSo f` is three options.

Lists of names are parted by spaces.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

NUMBER = "-NUMBER"
"""Among the valued options, this stands for a count that is written as an option: `git log -5`."""


class Options:
    """A program's arguments. An option has a value as `--name=value`, or if it is said to take one.

    valued: options that take the next word, unless a value is attached.
    attached: letters that take a value only if it is attached.
    switches: in place of `valued`, the only options that take no value.
    abbreviated: long options that may be cut short, as GNU tools and git allow. They are reported in full.
    interspersed: whether options may follow the first operand.
    bundles: False for a program such as go or mvn, where `-race` is one option.
    until: options after which every word is an operand, as after python's `-m NAME`.

    `option_at` and `operand_at` give the index in `args` of each entry of `options` and `operands`.
    """

    __slots__ = ("_args", "_at", "_attached", "_switches", "_valued", "operand_at", "operands", "option_at", "options")

    def __init__(
        self,
        args: list[str],
        valued: str | Collection[str] = "",
        *,
        attached: str = "",
        switches: str = "",
        abbreviated: str = "",
        interspersed: bool = True,
        bundles: bool = True,
        until: str = "",
    ) -> None:
        self.options: list[tuple[str, str]] = []
        self.option_at: list[int] = []
        self.operand_at: list[int] = []
        self._valued = valued.split() if isinstance(valued, str) else valued
        self._args, self._at, self._attached, self._switches = args, 0, attached, switches.split()
        while self._at < len(args):
            start, word = self._at, self._next()
            if word == "--":
                break
            if word[:1] != "-" or word == "-":
                self.operand_at.append(start)
                if interspersed:
                    continue
                break
            if word[1:].isdigit() and NUMBER in self._valued:
                self.options.append((NUMBER, word[1:]))
            elif word[1] == "-" or not bundles or word in self._valued:
                self._read_whole(word, abbreviated)
            else:
                self._read_bundle(word)
            self.option_at += [start] * (len(self.options) - len(self.option_at))
            if until and self.options[-1][0] in until.split():
                break
        self.operand_at += range(self._at, len(args))
        self.operands = [args[at] for at in self.operand_at]

    def _next(self) -> str:
        self._at += 1
        return self._args[self._at - 1] if self._at <= len(self._args) else ""

    def _takes_value(self, name: str) -> bool:
        return name not in self._switches if self._switches else name in self._valued

    def _read_whole(self, word: str, abbreviated: str) -> None:
        name, equals, value = word.partition("=")
        if abbreviated and len(meant := [full for full in abbreviated.split() if full.startswith(name)]) == 1:
            name = meant[0]
        self.options.append((name, self._next() if self._takes_value(name) and not equals else value))

    def _read_bundle(self, word: str) -> None:
        for end, letter in enumerate(word[1:], 2):
            name = f"-{letter}"
            if self._takes_value(name):
                self.options.append((name, word[end:] or self._next()))
                return
            if letter in self._attached:
                self.options.append((name, word[end:]))
                return
            self.options.append((name, ""))

    @property
    def operands_start(self) -> int:
        """The index of the first operand, or the number of words."""
        return self.operand_at[0] if self.operand_at else len(self._args)

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [value for name, value in self.options if name in wanted]

    def has(self, names: str) -> bool:
        return bool(self.values(names))

    def first(self, names: str) -> str:
        return next(iter(self.values(names)), "")

    def value(self, names: str, default: str = "") -> str:
        """The value that was given last."""
        return next(reversed(self.values(names)), default)

    def last(self, names: str) -> str:
        """Of options that override each other, the one that counts."""
        wanted = names.split()
        return next((name for name, _ in reversed(self.options) if name in wanted), "")

    def unknown(self, known: str) -> str:
        """The first option that is not among these."""
        names = known.split()
        return next((name for name, _ in self.options if name not in names), "")

    @property
    def forces_colour(self) -> bool:
        return any(value in ("always", "yes", "force", "ansi") for value in self.values("--color --colour"))


def first_operand(words: list[str], valued: str | Collection[str]) -> int:
    """The index of the first word that is no option, option value or `+toolchain`."""
    skipped = 1 if words and words[0].startswith("+") else 0
    return skipped + Options(words[skipped:], valued, interspersed=False, bundles=False).operands_start


def short(letters: str) -> str:
    """`-a -b` for `ab`."""
    return " ".join(f"-{letter}" for letter in letters)
