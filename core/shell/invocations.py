"""The programs that one command starts: itself, and whatever stands behind its launchers, `find -exec` and `sh -c`."""

from __future__ import annotations

from rtk.core.shell.launchers import SHELLS, find_commands, is_assignment, launch, shell_script
from rtk.core.shell.programs import basename
from rtk.core.shell.rtk_forms import inside_rtk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    from rtk.core.shell.flow import Step
    from rtk.core.shell.launchers import Launch

_MOST_NESTING = 8
_OPEN_TO_RTK = ("prefix", "environment", "xargs")


class Invocation:
    """A program with its words.

    cwd: None where it cannot be known beforehand.
    variables: its environment, with None for a value that only the shell knows.
    unknown: the indexes of the words that the shell, xargs or find has yet to fill in.
    start: where it begins among the words of what starts it; 0 if it stands in a script.
    reachable: whether `rtk run` can be put before it. It cannot behind sudo or npx, or in a heredoc.
    other_user: sudo or doas starts it.
    """

    __slots__ = ("argv", "cwd", "depth", "heredoc", "other_user", "reachable", "start", "unknown", "variables")

    def __init__(
        self,
        argv: list[str],
        cwd: str | None,
        variables: Mapping[str, str | None],
        unknown: frozenset[int] = frozenset(),
    ) -> None:
        self.argv, self.cwd, self.variables, self.unknown = argv, cwd, variables, unknown
        self.start = self.depth = 0
        self.reachable, self.other_user = True, False
        self.heredoc = ""

    @classmethod
    def of(cls, step: Step, variables: Mapping[str, str | None]) -> Invocation:
        unknown = frozenset(at for at, word in enumerate(step.words) if word.value is None)
        argv = step.argv
        if step.words[0].text[0] == "=":  # zsh expands `=rm` to the program's path
            argv = [argv[0][1:], *argv[1:]]
        made = cls(argv, step.cwd, {**variables, **step.variables} if step.variables else variables, unknown)
        made.heredoc = step.command.input_text
        return made

    @property
    def name(self) -> str:
        return basename(self.argv[0])

    def walk(self, own: Sequence[str] = ()) -> Iterator[Invocation]:
        """This one, and all below it. `own` is the user's `hooks.transparent_prefixes`."""
        yield self
        if self.depth < _MOST_NESTING:
            for child in self.children(own):
                yield from child.walk(own)

    def children(self, own: Sequence[str] = ()) -> Iterator[Invocation]:
        argv, name = self.argv, self.name
        if (inner := inside_rtk(argv)) is not None:
            if inner:
                yield self._adopt(Invocation(inner, self.cwd, self.variables))
        elif at := shell_script(argv):
            text = argv[at]
            if at in self.unknown and text[:1] == text[-1:] == '"':  # as in: bash -c "rm $file"
                text = text[1:-1].replace('\\"', '"')
            yield from self._in_script(text, reachable=True)
        elif name == "eval":
            yield from self._in_script(" ".join(argv[1:]), reachable=False)
        elif name in SHELLS and self.heredoc and all(word[:1] == "-" for word in argv[1:]):
            yield from self._in_script(self.heredoc, reachable=False)
        elif launched := launch(argv, own):
            yield self._behind(launched)
        for start, end in find_commands(argv):
            yield self._among_words(start, argv[start:end], None, "{}")

    def _adopt(self, child: Invocation, reachable: bool = True) -> Invocation:
        child.depth, child.reachable, child.other_user = self.depth + 1, self.reachable and reachable, self.other_user
        return child

    def _among_words(self, start: int, argv: list[str], cwd: str | None, placeholder: str) -> Invocation:
        unknown = (at for at, word in enumerate(argv) if at + start in self.unknown or placeholder in word)
        child = self._adopt(Invocation(argv, cwd, self.variables, frozenset(unknown)))
        child.start = start
        return child

    def _behind(self, launched: Launch) -> Invocation:
        argv, placeholder = launched.argv, launched.placeholder
        if launched.kind == "xargs" and not placeholder:
            argv, placeholder = [*argv, "{}"], "{}"
        child = self._among_words(launched.start, argv, None if launched.moves else self.cwd, placeholder or "\0")
        if assigned := [word.split("=", 1) for word in self.argv[1 : launched.start] if is_assignment(word)]:
            child.variables = {**self.variables, **dict(assigned)}
        child.reachable &= launched.kind in _OPEN_TO_RTK
        child.other_user |= launched.kind == "user"
        child.heredoc = self.heredoc
        return child

    def _in_script(self, text: str, reachable: bool) -> Iterator[Invocation]:
        from rtk.core.shell.flow import follow
        from rtk.core.shell.syntax import parse  # slow to import, and most commands hold no script

        known = {name: value for name in ("HOME", "CDPATH") if (value := self.variables.get(name))}
        for step in follow(parse(text), self.cwd, known):
            if step.argv and not step.redefined:
                yield self._adopt(Invocation.of(step, self.variables), reachable)
