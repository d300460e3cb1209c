"""A filter file as plain data, which can be cached, and the command lines that it is for."""

from __future__ import annotations

from rtk.core.shell.options import first_operand

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    Located = tuple[int, str]  # a line of the file, and what stands there or is wrong there

    class Example(TypedDict):
        line: int
        argv: list[str]
        status: int
        input: str
        output: str

    class Spec(TypedDict):
        problems: list[Located]
        commands: list[list[str]]
        valued: list[str]
        unless: list[str]
        noise: list[Located]
        keep: list[Located]
        shapes: list[str]
        examples: list[Example]


def names(spec: Spec, tool: str, args: list[str]) -> bool:
    """Whether one of the file's `commands` is this program with its first operands."""
    valued = frozenset(spec["valued"])
    return any(_fits(tool, program) and _leads(words, args, valued) for program, *words in spec["commands"])


def exempts(spec: Spec, args: list[str]) -> bool:
    """Whether an argument is listed under `unless`, alone or as `name=value`."""
    spellings = {*args, *(word.partition("=")[0] for word in args)}
    return any(_fits(word, pattern) for pattern in spec["unless"] for word in spellings)


def _leads(words: list[str], args: list[str], valued: frozenset[str]) -> bool:
    for word in words:
        at = first_operand(args, valued)
        if at == len(args) or not _fits(args[at], word):
            return False
        args = args[at + 1 :]
    return True


def _fits(word: str, pattern: str) -> bool:
    """Shell patterns, not regular expressions: they cannot be slow, so the hook needs no timer."""
    literal = pattern.partition("*")[0].partition("?")[0].partition("[")[0]
    if literal == pattern or not word.startswith(literal):
        return word == pattern
    from fnmatch import fnmatchcase  # it compiles each pattern, which most words need not wait for

    return fnmatchcase(word, pattern)
