"""eslint's default format."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Filter, Lines, Noise, Pattern
from rtk.filters.js.frames import NodeStack
from rtk.filters.shapes.kinds import KindsCondenser
from rtk.filters.shapes.text import BLANK, plural
from rtk.filters.table import Call

_UNTOUCHED = "--print-config --inspect-config --env-info --init --debug --mcp -h -v".split()
_ROW = Pattern(r" +(\d+):\d+ +(error|warning) +(\S.*)")
_RULE = Pattern(r"[@\w][\w@/-]*$")
_TOTAL = Pattern(r"✖ \d+ problems? \((\d{1,9}) errors?, (\d{1,9}) warnings?\)$")
_FIXABLE = Pattern(r"  (\d{1,9}) errors? and (\d{1,9}) warnings? potentially fixable with the `--fix` option\.$")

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
    return Filter(lambda run: [Eslint(run), NodeStack(run), Noise(run, r"$")])


def _gist(message: str, rule: str) -> str:
    usual = _RESTATING.get(rule.removeprefix("@typescript-eslint/"))
    found = usual.match(message) if usual else None
    return found[1] if found else message


class Eslint(KindsCondenser):
    opens = r"/|<text>$|✖ \d+ problem"
    _seen = False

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
        return [*self.flush(), ", ".join(counted)]

    def _file(self, path: str, lines: Lines) -> bool:
        start = lines.at
        while row := lines.match(_ROW):
            message, _, rule = row[3].rstrip().rpartition("  ")
            if not (message and _RULE.match(rule)):
                message, rule = row[3], ""
            severity = "warning " if row[2] == "warning" else ""
            self.add(path, row[1], severity + f"{_gist(message.rstrip(), rule)} {rule}".strip())
            self._seen = True
        return lines.at > start
