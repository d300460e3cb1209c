"""`rtk read --outline`: the lines that open a definition, told by their look and not by parsing."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rtk.filters.contract import Pattern, Run
from rtk.filters.files.budget import Block, Budgeted
from rtk.filters.shapes.text import clipped

_NUMBERED = Pattern(r" *(\d+)\t")
_HEADING = Pattern(r"==> (.+) <==$")
_WIDEST = 200
_NOT_A_NAME = r"(?!(?:if|else|for|foreach|while|do|switch|case|catch|return|throw|new|await|yield|delete|using)\b)"
_MODIFIERS = (
    r"(?:(?:public|private|protected|internal|fileprivate|static|final|abstract|sealed|open|override|async|suspend"
    r"|inline|data|partial|readonly|export|default|declare|case|get|set) )"
)
_TYPES = r"(?:class|interface|enum|struct|union|record|trait|object|protocol|extension|namespace|module)"
_C_FUNCTION = rf"{_NOT_A_NAME}(?!.* << )[\w<\[][\w:<>,.*&\[\]? ]*[ *&][\w:~]+ ?\("

_PYTHON = r"\s*(?:(?:async )?def|class) \w|type \w+.*=|[A-Z][A-Z0-9_]+(?::[^=]+)? = "
_JAVASCRIPT = (
    rf"\s*{_MODIFIERS}*(?:function\b|(?:const )?{_TYPES} [\w$]|type \w+(?:<.*>)? =)"
    r"|(?:export )?(?:const|let|var) [\w$](?!.*\brequire\()|export default |module\.exports\b|exports\.\w+ ="
    rf"|\s+{_MODIFIERS}*(?:const )?#?[\w$]+ = (?:async )?(?:\(.*\)(?::.*)?|\w+) =>"
    rf"|\s+{_MODIFIERS}*\*?#?{_NOT_A_NAME}[\w$]+(?:<.*>)?\((?!.*\bfunction\b)[^'\"`]*\)(?::.*)? \{{\}}?$"
    rf"|\s+(?:{_MODIFIERS}+#?[\w$]+|constructor)(?:<.*>)?\(|\s*(?:describe|it|test)(?:\.\w+)?\("
)
_RUST = (
    r'\s*(?:pub(?:\([^)]*\))? )?(?:(?:async|const|unsafe|default|extern(?: "\w+")?) )*'
    r"(?:(?:fn|struct|enum|union|trait|type|mod|macro_rules!) \w|impl\b|(?:const|static) (?:mut )?[A-Z])"
)
_C = (
    rf"\s*(?:template ?<.*> )?(?:typedef )?{_TYPES}\b[^;=()*]*(?<!,)$|typedef .*;|# ?define \w|\}} \w+;|{_C_FUNCTION}"
    rf"|{_NOT_A_NAME}[\w:~]+ ?\([^;]*$|\s+{_C_FUNCTION}(?:[^;]*\{{|\)|[\w:<>]+[ *&]+\w)"
)
_JAVA = (
    rf"\s*{_MODIFIERS}*(?:(?:{_TYPES}|fun|func|def|function|typealias) [\w<`]|init\()"
    rf"|\s*{_MODIFIERS}+[^=(]*\(|\s*{_C_FUNCTION}[^;=]*\{{$"
)
_MARKDOWN = r"#{1,6} \S"
_LANGUAGES = {
    "py pyi pyx": _PYTHON,
    "js jsx mjs cjs ts tsx mts cts vue svelte": _JAVASCRIPT,
    "rs": _RUST,
    "go": r"(?:func|type|const|var) |\t\w+ +(?:struct|interface) \{",
    "c h cc cpp cxx hh hpp hxx cu": _C,
    "java cs kt kts scala swift php dart groovy": _JAVA,
    "rb rake ex exs": r"\s*(?:class|module|def|defp|defmodule|defmacro) ",
    "sh bash zsh": r"\s*(?:function [\w:.-]+|[\w:.-]+ ?\(\))",
    "lua": r"\s*(?:local )?function\b",
    "sql": r"(?i:\s*(?:create|alter) )",
    "md markdown mdx": _MARKDOWN,
    "toml ini cfg": r"\[",
    "yaml yml": r"(?:  )?[\w\"'][^:#]*:(?: |$)",
    "mk makefile": r"[^\s#=:.][^=:]*:(?!=)",
}
_ANY = rf"\s*{_MODIFIERS}*(?:{_TYPES}|def|fn|func|function|sub|proc) \w|[\w-]+ ?\(\) ?\{{"
_QUOTES = {_PYTHON: Pattern("\"\"\"|'''"), _MARKDOWN: Pattern(r"^ {0,3}(?:```|~~~)")}
"""What opens and closes text in which a definition is only an example."""


def language_of(name: str) -> str:
    return name.rpartition("/")[2].rpartition(".")[2].lower()


class Definitions:
    """Tells which lines of one file open a definition. It must see them all, in order."""

    def __init__(self, name: str) -> None:
        source = next((source for kinds, source in _LANGUAGES.items() if language_of(name) in kinds.split()), _ANY)
        self._definition = Pattern(source)
        self._quotes = _QUOTES.get(source)
        self._inside = ""

    def opens(self, text: str) -> bool:
        was_inside = bool(self._inside)
        for quote in self._quotes.findall(text) if self._quotes else ():
            if not self._inside:
                self._inside = quote.strip()
            elif self._inside == quote.strip():
                self._inside = ""
        return not was_inside and bool(self._definition.match(text[:_WIDEST]))


class Outline(Budgeted):
    """Reads numbered lines, and `==> name <==` before each of several files."""

    def __init__(self, run: Run, files: Sequence[str]) -> None:
        super().__init__(run)
        self._lines = self._found = 0
        self._definitions = Definitions(files[0])

    def blocks(self, lines: list[str]) -> list[Block]:
        result = []
        for line in lines:
            if number := _NUMBERED.match(line):
                self._lines += 1
                text = line[number.end() :].rstrip()
                if self._definitions.opens(text):
                    self._found += 1
                    result.append(f"{number[1]}:{clipped(text, _WIDEST)}")
            else:
                if heading := _HEADING.match(line):
                    self._definitions = Definitions(heading[1])
                result.append(line)
        return [Block(result)]

    def finish(self) -> Iterable[str]:
        nothing = self._lines and not self._found and self.run.status == 0
        return [f"no definitions recognised in {self._lines} lines"] if nothing else super().finish()
