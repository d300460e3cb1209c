"""A command line as a flat list of simple commands, each with what surrounds it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.words import Word


class Redirect:
    """`body` is a heredoc's text, as written."""

    __slots__ = ("body", "descriptor", "operator", "target")

    def __init__(self, descriptor: str, operator: str, target: Word | None, body: str = "") -> None:
        self.body = body
        self.descriptor = descriptor or ("0" if operator[0] == "<" else "1")
        self.operator = operator
        self.target = target

    @property
    def duplicates(self) -> bool:
        """`2>&1` and `>&-`, but not `>&file`."""
        value = self.target.best if self.target else "-"
        return self.operator.endswith(("&", "&-")) and (value.isdigit() or value == "-")

    @property
    def harmless(self) -> bool:
        """Names no file but /dev/null."""
        named = self.target.literal if self.target else None
        return self.duplicates or self.operator in ("<<", "<<<") or named == "/dev/null"


class Command:
    """`within` holds what encloses it: pipe, substitution, background, function, loop, branch, subshell, group.

    `redirects` has those of enclosing groups first. `scope` names the subshells it runs in, outermost first.
    """

    __slots__ = ("assignments", "joiner", "redirects", "scope", "start", "within", "words")

    def __init__(self, start: int, within: frozenset[str], scope: tuple[int, ...], joiner: str) -> None:
        self.start = start
        self.within = within
        self.scope = scope
        self.joiner = joiner  # the && or || before it, if any
        self.assignments: list[Word] = []
        self.words: list[Word] = []
        self.redirects: list[Redirect] = []

    @property
    def words_and_targets(self) -> list[Word]:
        return [*self.words, *(each.target for each in self.redirects if each.target)]

    @property
    def has_heredoc(self) -> bool:
        return any(redirect.operator == "<<" for redirect in self.redirects)

    @property
    def input_text(self) -> str:
        """What a heredoc or a here-string feeds it."""
        for redirect in reversed(self.redirects):
            if redirect.descriptor == "0":
                return redirect.target.best if redirect.operator == "<<<" and redirect.target else redirect.body
        return ""

    def _streams(self) -> dict[str, str]:
        places = {"1": "reader", "2": "reader"}
        for redirect in self.redirects:
            target = redirect.target.best if redirect.target else "-"
            if redirect.duplicates:
                places[redirect.descriptor] = places.get(target, "file")
            else:
                both = redirect.operator in ("&>", "&>>", ">&")
                for descriptor in ("1", "2") if both else (redirect.descriptor,):
                    places[descriptor] = "null" if target == "/dev/null" else "file"
        return places

    @property
    def redirected(self) -> bool:
        """Whether standard output goes anywhere but to the reader, or standard error into a file."""
        places = self._streams()
        return places["1"] != "reader" or places["2"] == "file"

    @property
    def writes_to_file(self) -> bool:
        """Of standard output."""
        return self._streams()["1"] == "file"


class Script:
    """`problem` says why the text could not be read to its end; `commands` then has the lines before that."""

    __slots__ = ("commands", "constructs", "functions", "problem", "source")

    def __init__(self, source: bytes) -> None:
        self.source = source
        self.commands: list[Command] = []
        self.functions: set[str] = set()
        self.constructs: set[str] = set()  # anything beyond commands, lists and pipelines
        self.problem = ""

    def edited(self, edits: list[tuple[int, int, str]]) -> str:
        """The text with each span of bytes replaced, and every other byte as it was."""
        parts, at = [], 0
        for start, end, text in sorted(edits, key=lambda edit: edit[:2]):
            parts += [self.source[at:start], to_bytes(text)]
            at = end
        return to_text(b"".join([*parts, self.source[at:]]))


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def to_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")
