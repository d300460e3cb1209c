"""From text to a Script."""

from __future__ import annotations

import os

from rtk.core.shell.grammar import MOST_SECONDS, Parsed, TooHard
from rtk.core.shell.model import Command, Redirect, Script, to_bytes, to_text
from rtk.core.shell.words import Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tree_sitter import Node

MOST_BYTES = 128 << 10
MOST_COMMANDS = 1000
MOST_DEPTH = 50
_ALWAYS_QUICK = 6 << 10  # bytes, on which one pass of the grammar takes half a second at worst

_ENCLOSES = {
    "command_substitution": "substitution",
    "process_substitution": "substitution",
    "subshell": "subshell",
    "compound_statement": "group",
    "function_definition": "function",
    "for_statement": "loop",
    "c_style_for_statement": "loop",
    "while_statement": "loop",
    "if_statement": "branch",
    "case_statement": "branch",
}
_FORKS = ("substitution", "subshell", "pipe", "background")
_SIMPLE = ("command", "declaration_command", "unset_command", "variable_assignment", "variable_assignments")
_REDIRECTS = ("file_redirect", "herestring_redirect")
_RESERVED = frozenset("{ } do done then else elif fi esac if for while until case coproc function".split())


class _Unreadable(Exception):
    pass


class _Place:
    """What surrounds a node.

    The grammar hangs pipes and redirects on a whole list. bash gives them to its first or its last command.
    """

    __slots__ = ("depth", "first_piped", "joiner", "last_piped", "last_redirects", "redirects", "scope", "within")

    def __init__(self) -> None:
        self.within: frozenset[str] = frozenset()
        self.scope: tuple[int, ...] = ()
        self.redirects: list[Redirect] = []
        self.last_redirects: list[Node] = []
        self.first_piped = self.last_piped = False
        self.joiner = ""
        self.depth = 0

    def copy(self, first: bool = True, last: bool = True) -> _Place:
        place = _Place()
        place.within, place.scope, place.redirects = self.within, self.scope, self.redirects
        place.joiner, place.depth = self.joiner, self.depth
        place.first_piped = first and self.first_piped
        if last:
            place.last_redirects, place.last_piped = self.last_redirects, self.last_piped
        return place

    def entering(self, kind: str, node: Node) -> _Place:
        place = self.copy()
        place.within |= {kind}
        place.depth += 1
        if kind in _FORKS:
            place.scope += (node.start_byte,)
        if place.depth > MOST_DEPTH:
            raise _Unreadable(f"nested more than {MOST_DEPTH} deep")
        return place


def parse(text: str) -> Script:
    try:
        script = Script(to_bytes(text))
    except UnicodeError:
        script = Script(b"")
        script.problem = "not valid Unicode"
    if len(script.source) > MOST_BYTES:
        script.problem = f"longer than {MOST_BYTES >> 10} KB"
    elif any(char in text for char in "\0\r\f\v"):  # blanks to the grammar, but parts of words to bash
        script.problem = "holds control characters"
    if not script.problem:
        try:
            _read_in_time(script)
        except TooHard:
            script.problem = "too hard to parse"
    return script


def _read_in_time(script: Script) -> None:
    """The grammar cannot be interrupted, so a long text is first tried in a copy of this process, which can."""
    if len(script.source) > _ALWAYS_QUICK:
        import signal

        try:
            child = os.fork()
        except OSError:
            raise TooHard from None
        if not child:
            try:
                signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)  # its signal ends the process
                _Reader(script).read()
            finally:
                os._exit(0)
        if os.waitpid(child, 0)[1]:
            raise TooHard
    _Reader(script).read()


class _Reader:
    def __init__(self, script: Script) -> None:
        self._script = script
        self._parsed = Parsed(script.source)
        self._todo: list[tuple[Node, _Place]] = []

    def read(self) -> None:
        script, root = self._script, self._parsed.root
        sound = len(script.source)
        try:
            statements = self._statements(root, _Place())
            if root.has_error:
                script.problem = "not understood"
                sound = 0 if root.is_error else next((n.start_byte for n in root.children if n.has_error), 0)
                sound = script.source.rfind(b"\n", 0, sound) + 1
                statements = [entry for entry in statements if entry[0].end_byte <= sound]
            self._todo = [(node, _Place()) for node in self._parsed.substitutions if node.end_byte <= sound]
            self._todo += statements
            while self._todo:
                self._visit(*self._todo.pop())
        except _Unreadable as problem:
            script.problem = str(problem)
            script.commands.clear()
        script.commands.sort(key=lambda command: command.start)

    def _statements(self, node: Node, place: _Place) -> list[tuple[Node, _Place]]:
        found: list[tuple[Node, _Place]] = []
        for child in node.children:
            if child.is_named:
                if child.type not in _REDIRECTS and (child.child_count or child.type == "ERROR"):
                    found.append((child, place))
            elif child.type == "&" and found:
                self._script.constructs.add("background")
                found[-1] = (found[-1][0], place.entering("background", found[-1][0]))
        return found

    def _visit(self, node: Node, place: _Place) -> None:
        kind = node.type
        if kind == "list":
            left, right = node.children[0], node.children[-1]
            after = place.copy(first=False)
            after.joiner = next(child.type for child in node.children if not child.is_named)
            self._todo += [(left, place.copy(last=False)), (right, after)]
        elif kind == "negated_command":
            self._script.constructs.add("negation")
            self._todo.append((node.children[-1], place))
        elif kind == "pipeline":
            stages = [child for child in node.named_children if child.type != "comment"]
            for at, stage in enumerate(stages):
                inner = place.copy(first=not at, last=stage is stages[-1])
                inner.last_piped |= stage is not stages[-1]
                if at:
                    inner.first_piped, inner.joiner = True, "|"
                self._todo.append((stage, inner))
        elif kind == "redirected_statement" and (body := node.child_by_field_name("body")):
            place = place.copy()
            place.last_redirects = [n for n in node.named_children if n.type in _REDIRECTS] + place.last_redirects
            self._todo.append((body, place))
        else:
            place = place.entering("pipe", node) if place.first_piped or place.last_piped else place
            if kind in _SIMPLE or kind == "redirected_statement":
                self._simple(node, place)
            else:
                self._compound(node, place)

    def _compound(self, node: Node, outer: _Place) -> None:
        kind = _ENCLOSES.get(node.type)
        place = (outer.entering(kind, node) if kind else outer).copy(first=False, last=False)
        if kind or node.type == "test_command":
            self._script.constructs.add(kind or "test")
        if kind == "function" and (name := node.child_by_field_name("name")):
            self._script.functions.add(self._word(name.start_byte, name.end_byte).best)
        if node.type == "for_statement" and (variable := node.child_by_field_name("variable")):
            setting = self._add(node, place)
            setting.assignments.append(Word(self._word(variable.start_byte, variable.end_byte).text + "=$_"))
        attached = [child for child in node.named_children if child.type in _REDIRECTS] + outer.last_redirects
        if attached:
            holder = self._add(node, place)
            self._redirect(holder, attached, place, [])
            place.redirects = holder.redirects
        self._todo += self._statements(node, place)

    def _add(self, node: Node, place: _Place) -> Command:
        command = Command(node.start_byte, place.within, place.scope, place.joiner)
        command.redirects += place.redirects
        self._script.commands.append(command)
        if len(self._script.commands) > MOST_COMMANDS:
            raise _Unreadable(f"more than {MOST_COMMANDS} commands")
        return command

    def _simple(self, node: Node, place: _Place) -> None:
        command = self._add(node, place)
        inner = place.copy(first=False, last=False)
        parts: list[Node] = []
        redirects: list[Node] = []
        for child in [node] if node.type == "variable_assignment" else node.children:
            if child.type in _REDIRECTS:
                redirects.append(child)
            elif child.type == "variable_assignment" and not parts:
                command.assignments.append(self._word(child.start_byte, child.end_byte))
                self._todo += self._statements(child, inner)
            elif child.type != "comment":
                parts.append(child)
        redirects += place.last_redirects
        self._redirect(command, redirects, inner, parts)
        parts.sort(key=lambda part: part.start_byte)
        for part in parts:
            self._append_word(command.words, part, bool(redirects))
            if part.type == "variable_assignment":
                self._todo += self._statements(part, inner)
            elif part.child_count and command.words[-1].value is None:
                self._todo.append((part, inner))
        if command.words and command.words[0].text in _RESERVED:
            raise _Unreadable("not understood")

    def _append_word(self, words: list[Word], part: Node, redirected: bool) -> None:
        start = part.start_byte
        if words:
            gap = self._script.source[words[-1].end : start].replace(b"\\\n", b"")
            if not gap:
                start = words.pop().start
            elif gap.strip(b" \t") and (not redirected or gap.lstrip(b" \t")[:1] == b"\n"):
                raise _Unreadable("not understood")
        word = self._word(start, part.end_byte)
        if word.text[:1].isspace():
            raise _Unreadable("not understood")
        words.append(word)

    def _redirect(self, command: Command, nodes: list[Node], place: _Place, parts: list[Node]) -> None:
        """In `git > f status`, the grammar takes `status` for a second target; it goes to `parts`."""
        for node in nodes:
            operator = next(child for child in node.children if not child.is_named)
            number = node.child_by_field_name("descriptor")
            targets = [child for child in node.named_children if child.start_byte >= operator.end_byte]
            target = None
            if targets and not operator.type.endswith("-"):
                first = targets.pop(0)
                target = self._word(first.start_byte, first.end_byte)
                if first.child_count and target.value is None:
                    self._todo.append((first, place))
            parts += targets
            name = "<<" if operator.start_byte in self._parsed.heredocs else operator.type
            descriptor = self._word(number.start_byte, number.end_byte).text if number else ""
            body = to_text(self._parsed.heredocs.get(operator.start_byte, b""))
            command.redirects.append(Redirect(descriptor, name, target, body))

    def _word(self, start: int, end: int) -> Word:
        return Word(to_text(self._script.source[start:end]), start, end)
