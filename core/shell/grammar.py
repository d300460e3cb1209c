"""tree-sitter-bash, with the spellings that it misreads masked by text of the same length."""

from __future__ import annotations

import re
import time

from rtk.core.deferred import import_without

import_without("tree_sitter_bash", ("importlib.resources",))

import tree_sitter_bash  # noqa: E402
from tree_sitter import Language, Node, Parser  # noqa: E402

from rtk.core.shell.model import to_bytes, to_text  # noqa: E402
from rtk.core.shell.words import Word  # noqa: E402

_PARSER = Parser(Language(tree_sitter_bash.language()))  # it holds the GIL while it parses, so threads can share it
_MOST_PASSES = 20
MOST_SECONDS = 1.0  # of processor time for one text
_ONE_LINE = ("command", "file_redirect", "redirected_statement")


class TooHard(Exception):
    """The grammar needs too long for this text. Its time can grow with the cube of the length."""


class Parsed:
    """`root` has no heredocs: each has become `< ___` at an offset in `heredocs`, which has its body.

    `substitutions` are the `$(...)` of those bodies.
    """

    def __init__(self, source: bytes) -> None:
        self.heredocs: dict[int, bytes] = {}
        self.substitutions: list[Node] = []
        self._source = source
        self._masked = bytearray(source)
        if b"\n\\" in source:  # a line such as `\rm a` would be joined to the one before
            self._masked[:] = re.sub(rb"\n\\(?=[A-Za-z])", b"\n_", source)
        if b"extglob" in source:  # the grammar knows `!(a|b)` only in tests and `case`
            self._masked[:] = re.sub(rb"[?*+@!]\([\w.*?|/-]+\)", lambda found: b"_" * len(found[0]), self._masked)
        deadline = time.thread_time() + MOST_SECONDS
        for _ in range(_MOST_PASSES):
            if time.thread_time() > deadline:
                raise TooHard
            self.root = _PARSER.parse(bytes(self._masked)).root_node
            if not (self._mask_heredocs() or self._mask_time() or self._mask_line_ends()):
                break

    def _mask_heredocs(self) -> bool:
        """Commands after `<<EOF` would hang under the heredoc, and a line that starts with EOF would end it."""
        masked, at = False, 0
        while (at := self._masked.find(b"<<", at) + 2) > 1:
            operator = self.root.descendant_for_byte_range(at - 2, at - 1)
            start = operator.next_sibling if operator and operator.type in ("<<", "<<-") else None
            if not (operator and start and start.type == "heredoc_start"):
                continue
            name = re.match(rb"""(?:'[^']*'|"[^"]*"|\\.|[^\s;&|<>()])+""", self._source[start.start_byte :])
            if not name:
                continue
            name_end = start.start_byte + name.end()
            body = start.next_sibling
            while body and body.type != "heredoc_body":
                body = body.next_sibling
            first = self._masked.rfind(b"\n", name_end, body.start_byte) if body else -1
            first = self._line_end(name_end) if first < 0 else self._first_newline(first)
            last = self._terminator(to_bytes(Word(to_text(name[0])).best), operator.type == "<<-", first)
            self.substitutions += [
                node for node in (body.named_children if body else []) if first <= node.start_byte < last
            ]
            self.heredocs[operator.start_byte] = self._source[first + 1 : last].rpartition(b"\n")[0]
            self._masked[operator.start_byte : name_end] = b"<".ljust(name_end - operator.start_byte, b"_")
            self._masked[first + 1 : last] = b" " * (last - first - 1)
            masked = True
            if not (body and body.next_sibling and body.next_sibling.end_byte == last):
                break  # the tree is wrong from here on
            at = last
        return masked

    def _line_end(self, at: int) -> int:
        found = self._masked.find(b"\n", at)
        return len(self._masked) - 1 if found < 0 else found

    def _first_newline(self, at: int) -> int:
        """The body may start with blank lines, which the tree leaves out."""
        start = len(self._masked[:at].rstrip())
        return self._line_end(start)

    def _terminator(self, name: bytes, indented: bool, after: int) -> int:
        pattern = (rb"\n\t*" if indented else rb"\n") + re.escape(name)
        for ending in (rb"(?=\n|\Z)", rb"(?=\))"):
            if found := re.compile(pattern + ending).search(self._masked, after):
                return found.end()
        return len(self._masked)

    def _mask_line_ends(self) -> bool:
        """After a pipeline of three stages, the next line may be read as more arguments. A `;` ends the command."""
        masked = False
        for found in re.finditer(rb"(?<!\\)\n", self._source) if self._source.count(b"|") > 1 else ():
            at = found.start()
            node = self.root.descendant_for_byte_range(at, at + 1)
            if not (node and node.type in _ONE_LINE and self._masked[at] == ord("\n")):
                continue
            ends = [part.end_byte for part in node.children if part.end_byte <= at and part.type != "comment"]
            if ends and self._masked[ends[-1]] != ord(";"):
                self._masked[ends[-1] : at + 1] = b";".ljust(at + 1 - ends[-1])
                masked = True
        return masked

    def _mask_time(self) -> bool:
        """`time` before a compound command is not in the grammar."""
        masked = False
        if b"time" in self._masked:
            compound = rb"\btime(?:[ \t]+-p)?[ \t]*(?=\(|(?<=\s)(?:[{!]|for|while|until|if|case)\s)"
            for found in re.finditer(compound, bytes(self._masked)):
                word = self.root.descendant_for_byte_range(found.start(), found.start() + 4)
                if word and word.parent and word.parent.type == "command_name" and word.start_byte == found.start():
                    self._masked[found.start() : found.end()] = b" " * len(found[0])
                    masked = True
        return masked
