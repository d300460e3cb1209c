"""From the text of a filter file to a `Spec`. It works on YAML's nodes, which know their lines.

Nodes also keep every value as it was typed, so `no`, `1.10` and `true` stay words.
"""

from __future__ import annotations

import re
import shlex
import warnings
from collections.abc import Collection
from difflib import get_close_matches

import yaml

from rtk.filters.declared.shapes import ANY, SHAPES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.filters.declared.spec import Example, Located, Spec

VERSION = "1"
_KEYS = ("version", "commands", "valued", "unless", "noise", "keep", "shapes", "examples")
_EXAMPLE_KEYS = ("command", "status", "input", "output")
_FENCE = re.compile(r"(?m)^```\w*[ \t]*$")
_SYNTAX = re.compile(r"(?m)^[ \xa0]*(?:-[ \xa0]+)?(?:\w+:[ \xa0]+)?")  # a line's indentation, dash and key
_CURLY_QUOTES = re.compile(r"[‘“].*[’”]$")
_UNFORESEEN = ("Zq7 ", "0:{~")  # short, so that no pattern is slow on them


def parse(text: str) -> Spec:
    reader = _Reader()
    fields = reader.document(text)
    commands = [reader.command(*each) for each in reader.texts(fields, "commands")]
    spec: Spec = {
        "problems": reader.problems,
        "commands": commands,
        "valued": [word for _, word in reader.texts(fields, "valued")],
        "unless": [word for _, word in reader.texts(fields, "unless")],
        "noise": reader.patterns(fields, "noise"),
        "keep": reader.patterns(fields, "keep"),
        "shapes": [
            name for line, name in reader.texts(fields, "shapes") if reader.known(line, "shape", name, [ANY, *SHAPES])
        ],
        "examples": [reader.example(node, commands[0] if commands else []) for node in _items(fields.get("examples"))],
    }
    if not commands and not reader.problems:
        reader.problems.append((1, "`commands` is missing: list the commands that this filter is for"))
    reader.problems.sort()
    return spec


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def _items(node: yaml.Node | None) -> list[yaml.Node]:
    """One value may stand for a list of one, and no value for an empty list."""
    if isinstance(node, yaml.SequenceNode):
        return list(node.value)
    return [] if node is None or node.tag.endswith(":null") else [node]


class _Reader:
    def __init__(self) -> None:
        self.problems: list[Located] = []

    def document(self, text: str) -> dict[str, yaml.Node]:
        # Text from a web page comes with its fence, and with no-break spaces, which YAML takes for letters.
        text = _SYNTAX.sub(lambda found: found[0].replace("\xa0", " "), _FENCE.sub("", text))
        try:
            documents = [each for each in yaml.compose_all(text, yaml.SafeLoader) if _items(each)]
        except yaml.MarkedYAMLError as error:
            self.problems.append(_syntax_problem(error))
        except yaml.reader.ReaderError as error:
            self.problems.append((text.count("\n", 0, error.position) + 1, f"not valid YAML: {error.reason}"))
        except RecursionError:
            self.problems.append((1, "not valid YAML: nested too deeply"))
        else:
            self.problems += [(_line(each), "a second filter needs a file of its own") for each in documents[1:]]
            if documents and self._has_our_version(documents[0]):
                return self._fields(documents[0], _KEYS)
        return {}

    def _has_our_version(self, root: yaml.Node) -> bool:
        """Judged first, since the keys of a later version would only bring confusing complaints."""
        for key, value in root.value if isinstance(root, yaml.MappingNode) else ():
            if str(key.value).lower() == "version" and value.value not in ("", VERSION, f"{VERSION}.0"):
                self.problems.append((_line(key), f"this rtk reads only `version: {VERSION}`; a newer one may help"))
        return not self.problems

    def _fields(self, node: yaml.Node, keys: Collection[str]) -> dict[str, yaml.Node]:
        if not isinstance(node, yaml.MappingNode):
            self.problems.append((_line(node), f"expected `key: value` lines, with the keys {', '.join(keys)}"))
            return {}
        fields: dict[str, yaml.Node] = {}
        for key, value in node.value:
            name = self._text(key, "a key")
            name = name and name.lower()
            if name in fields:
                self.problems.append((_line(key), f"`{name}` is given twice"))
            elif name is not None and self.known(_line(key), "key", name, keys):
                fields[name] = value
        return fields

    def known(self, line: int, kind: str, name: str, choices: Collection[str]) -> bool:
        if name not in choices:
            close = get_close_matches(name.lower(), choices, 1)
            advice = f"did you mean `{close[0]}`?" if close else f"choose from {', '.join(choices)}"
            self.problems.append((line, f"unknown {kind} `{name}`; {advice}"))
        return name in choices

    def _text(self, node: yaml.Node, what: str) -> str | None:
        if isinstance(node, yaml.ScalarNode):
            return str(node.value)
        self.problems.append((_line(node), f"{what} must be text; put it in single quotes"))
        return None

    def texts(self, fields: dict[str, yaml.Node], key: str) -> list[Located]:
        found = []
        for node in _items(fields.get(key)):
            text = self._text(node, f"an entry of `{key}`")
            if text and not getattr(node, "style", None) and _CURLY_QUOTES.match(text):
                self.problems.append((_line(node), f"{text} has curly quotes; YAML needs straight ones"))
            elif text and text.strip("\n"):
                found.append((_line(node), text.rstrip("\n")))
            elif text is not None:
                self.problems.append((_line(node), f"an entry of `{key}` is empty; a leading # needs single quotes"))
        return found

    def command(self, line: int, text: str) -> list[str]:
        program, *words = text.split() or [""]
        if not program or any(word[0] == "-" for word in words):
            self.problems.append((line, f"`{text}` must be a program and its subcommands, without options"))
        return [program.rpartition("/")[2], *words]

    def patterns(self, fields: dict[str, yaml.Node], key: str) -> list[Located]:
        found = self.texts(fields, key)
        for line, source in found:
            try:
                with warnings.catch_warnings(action="error"):  # `[[:space:]]` only warns, and then matches wrongly
                    pattern = re.compile(source)
            except (re.error, Warning, OverflowError, RecursionError) as error:
                self.problems.append((line, f"`{source}` is not a Python regular expression: {error}"))
                continue
            if key == "noise" and pattern.search("") and all(pattern.match(text) for text in _UNFORESEEN):
                self.problems.append((line, f"`{source}` matches every line; blank lines are `^\\s*$`"))
        return found

    def example(self, node: yaml.Node, argv: list[str]) -> Example:
        before = len(self.problems)
        fields = self._fields(node, _EXAMPLE_KEYS)
        given = {key: self._text(value, f"`{key}`") or "" for key, value in fields.items()}
        if len(self.problems) == before and not {"input", "output"} <= given.keys():
            self.problems.append((_line(node), "an example needs `input` and `output`"))
        status = given.get("status", "0")
        if not re.fullmatch(r"-?[0-9]{1,3}", status):
            self.problems.append((_line(fields["status"]), f"`status` must be an exit status, not `{status}`"))
            status = "0"
        try:
            argv = shlex.split(given.get("command", "")) or argv
        except ValueError as error:
            self.problems.append((_line(fields["command"]), f"`command` is not a command line: {error}"))
        bare, short = given.get("input", ""), given.get("output", "")
        return {"line": _line(node), "argv": argv, "status": int(status), "input": bare, "output": short}


def _syntax_problem(error: yaml.MarkedYAMLError) -> Located:
    problem, context = error.problem or "", error.context or ""
    unclosed = "quoted scalar" in context and "escape" not in problem
    mark = error.context_mark if unclosed else error.problem_mark
    advice = ""
    if "escape" in problem:
        advice = "; put regular expressions in single quotes"
    elif "'\\t'" in problem:
        advice = "; indent with spaces"
    return (mark.line + 1 if mark else 1, f"not valid YAML: {', '.join(filter(None, (context, problem)))}{advice}")
