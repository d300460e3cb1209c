"""eslint's default format."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import BUDGET, Filter, Lines, Noise, Pattern, Run
from rtk.filters.js.frames import NodeStack
from rtk.filters.shapes.diagnostics import DiagnosticCondenser
from rtk.filters.shapes.text import BLANK, plural
from rtk.filters.table import Call

_UNTOUCHED = "--print-config --inspect-config --env-info --init --debug --mcp -h -v".split()
_ROW = Pattern(r" +(\d+):\d+ +(error|warning) +(\S.*)")
_RULE = Pattern(r"[@\w][\w@/-]*$")
_PARTICULAR = Pattern(r"['\"`\d:]")
_TOTAL = Pattern(r"✖ \d+ problems? \((\d{1,9}) errors?, (\d{1,9}) warnings?\)$")
_FIXABLE = Pattern(r"  (\d{1,9}) errors? and (\d{1,9}) warnings? potentially fixable with the `--fix` option\.$")
_QUOTED = Pattern(r"""(?<!\w)(?:'[^']*'|`[^`]*`|"[^"]*")""")
_LONG_MESSAGE = 50
_REMEMBERED = 2000

# Rules whose usual message only spells out their name. The group is the part that it adds.
_RESTATING = {
    "eqeqeq": Pattern(r"Expected '[=!]==' and instead saw ('[=!]=')$"),
    "no-console": Pattern(r"Unexpected console statement()$"),
    "no-debugger": Pattern(r"Unexpected 'debugger' statement()$"),
    "no-dupe-keys": Pattern(r"Duplicate key ('.*')$"),
    "no-explicit-any": Pattern(r"Unexpected any\. Specify a different type()$"),
    "no-fallthrough": Pattern(r"Expected a 'break' statement before 'case'()$"),
    "no-non-null-assertion": Pattern(r"Forbidden non-null assertion()$"),
    "no-undef": Pattern(r"('\S+') is not defined$"),
    "no-unreachable": Pattern(r"Unreachable code()$"),
    "no-unused-vars": Pattern(r"('\S+') is (?:defined|assigned a value) but never used$"),
    "no-useless-escape": Pattern(r"Unnecessary escape character: (.*)"),
    "no-var": Pattern(r"Unexpected var, use let or const instead()$"),
    "prefer-const": Pattern(r"('\S+') is never reassigned\. Use 'const' instead$"),
}


def select(call: Call) -> Filter | None:
    if call.has(*_UNTOUCHED) or call.value("-f", "--format") not in (None, "stylish"):
        return None
    return Filter(lambda run: [Eslint(run), NodeStack(run), Noise(run, r"$")], budget=BUDGET)


def _gist(message: str, rule: str) -> str:
    usual = _RESTATING.get(rule.removeprefix("@typescript-eslint/"))
    found = usual.match(message) if usual else None
    return found[1] if found else message


class Eslint(DiagnosticCondenser):
    """A rule that always says the same is spelled out in the first file, and only named in later ones.

    So is a long message that differs from the rule's previous one only in the names that it quotes.
    """

    opens = r"/|<text>$|✖ \d+ problem"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._wording: dict[str, str | None] = {}
        self._templates: dict[str, tuple[str, tuple[str, str]]] = {}
        self._seen = False

    def take(self, lines: Lines) -> Iterable[str] | None:
        total = lines.match(_TOTAL)
        if not (self._seen if total else self._file(lines.next(), lines)):
            return None
        fixable = lines.match(_FIXABLE) if total else None
        lines.take_while(BLANK)
        if not total:
            return ()
        counted = [plural(int(n), noun) for n, noun in ((total[1], "error"), (total[2], "warning")) if int(n)]
        if fixable:
            counted.append(f"{int(fixable[1]) + int(fixable[2])} fixable with --fix")
        self._wording, self._templates = {}, {}
        return [*self.flush(), ", ".join(counted)]

    def _file(self, path: str, lines: Lines) -> bool:
        rows = []
        while row := lines.match(_ROW):
            message, _, rule = row[3].rstrip().rpartition("  ")
            if not (message and _RULE.match(rule)):
                message, rule = row[3], ""
            severity = "warning " if row[2] == "warning" else ""
            rows.append((row[1], severity, _gist(message.rstrip(), rule), rule))
        for _, _, message, rule in rows:
            if self._wording.get(rule, message) != message:
                self._wording[rule] = None
        for line, severity, message, rule in rows:
            told = rule and self._wording.get(rule) == message
            self.add(path, line, severity + (rule if told else f"{self._news(path, message, rule)} {rule}".strip()))
        for _, _, message, rule in rows:
            if len(self._wording) < _REMEMBERED:
                self._wording.setdefault(rule, None if _PARTICULAR.search(message) else message)
        self._seen |= bool(rows)
        return bool(rows)

    def _news(self, path: str, message: str, rule: str) -> str:
        template = _QUOTED.sub("", message)
        if len(template) < _LONG_MESSAGE or template == message or not rule:
            return message
        known, spelled_out = self._templates.get(rule, ("", ("", "")))
        if known != template:
            self._templates[rule] = (template, spelled_out := (path, message))
        return message if spelled_out == (path, message) else " ".join(_QUOTED.findall(message))
