"""MSBuild, NuGet and dotnet format: each finding once, and the closing counts on one line."""

from __future__ import annotations

import re
from collections.abc import Iterable

from rtk.filters.contract import Lines, Pattern, Run
from rtk.filters.dotnet.phrases import phrase
from rtk.filters.shapes.kinds import KindsCondenser
from rtk.filters.shapes.results import MOST_RECORDED, Diagnostic
from rtk.filters.shapes.text import BLANK

_PROJECT = r"\.(?:\w{0,6}proj|sln[fx]?)"
_FINDING = Pattern(
    r" *+(?:[\d:]+>)?(\S.{0,500}?)(?:\((\d+)(?:,\d+){0,3}\))? ?: (error|warning) ([A-Za-z]\w*)? ?: (.*)",
)
_SUFFIX = Pattern(rf" \[([^\[\]]+{_PROJECT})(?:::TargetFramework=([^\]]+))?\]$")
_IS_PROJECT = Pattern(rf".*{_PROJECT}$")
_OWN_CODE = Pattern(r"(?:CS|FS|BC|CA|IDE|MSB|NU|NETSDK)\d{4}$")
_OUTPUT = Pattern(r" {2,}([\w.-]+) -> (\S.*[/\\](?:[\w.-]+\.(?:dll|exe))?)$")
_USUAL_FOLDER = Pattern(r"(?:.*/)?(bin/(?:Debug|Release)/[^/]+)/([^/]+)\.dll$")
_RESTORE = Pattern(rf" {{2,}}(?:{phrase('restoring')}|{phrase('restored', value='[^ ].{0,300}?')})$")
_TIME = Pattern(phrase("time", value=r"\d[\d:./ APM-]{5,30}") + "$")
_VERDICT = Pattern(phrase("verdict") + "$")
_COUNT = Pattern(rf" {{4}}{phrase('warnings', 'errors')}$")
_COMPILER_CALL = Pattern(r' {2,}\S{0,300}(?: exec "[^"]*|/|\\)(?:csc|vbc|fsc)(?:\.dll"|\.exe)? .{1000}')


class Build(KindsCondenser):
    opens = ""  # in another language a line may start with anything
    share_for_minor = 0.3

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._seen: set[int] = set()
        self._by_framework: dict[tuple[str, str, str], Diagnostic] = {}
        self._built: dict[str, dict[str, None]] = {}

    def take(self, lines: Lines) -> Iterable[str] | None:
        line = lines.next()
        shown: list[str] = []
        if (": error " in line or ": warning " in line) and (found := _FINDING.match(line)):
            if not self._finding(found):
                return None
        elif output := _OUTPUT.match(line):
            self._output(output[1], self.run.relative(output[2]))
        elif _RESTORE.match(line):
            shown = [line.strip()] if lines.peek() is None else []  # then it is the result
        elif _VERDICT.match(line):
            shown = [*self.flush(), line]
        elif _COUNT.match(line):
            shown = [*self.flush(), ", ".join(map(str.strip, [line, *lines.take_while(_COUNT)]))]
            self._seen.clear()  # what the next build reports is news
        elif _COMPILER_CALL.match(line):
            shown = [*self.flush(), *self.run.cut([line], "the compiler's command line")]
        elif not _TIME.match(line):
            return None
        lines.take_while(BLANK)
        return shown

    def _finding(self, found: re.Match[str]) -> bool:
        origin, line, severity, code, text = found.groups("")
        suffix = _SUFFIX.search(text)
        if not (suffix or _OWN_CODE.match(code) or _IS_PROJECT.match(origin)):
            return False
        project, framework = suffix.groups("") if suffix else ("", "")
        path, text = self.run.relative(origin), text[: suffix.start()] if suffix else text
        key = hash((origin, found[0][found.end(1) :]))  # with the column, and without the summary's indent
        if key in self._seen:
            return True
        if len(self._seen) < MOST_RECORDED:
            self._seen.add(key)
        message = f"{severity} {code}".rstrip() + f": {text}"
        if project and origin.endswith((".targets", ".props")) and path == origin:
            # The place is in the SDK or a package, and it is the project that has the problem.
            message += f" (from {origin}:{line})" if severity == "error" else ""
            path, line = self.run.relative(project), ""
        elif project and origin.isalpha():  # CSC, EXEC: a tool and no file
            path, message = self.run.relative(project), f"{origin} {message}"
        self._add(path, line, message, framework)
        return True

    def _add(self, path: str, line: str, message: str, framework: str) -> None:
        """A project with several target frameworks is compiled for each."""
        if framework and (earlier := self._by_framework.get((path, line, message))):
            if framework not in earlier.message[len(message) + 2 : -1].split(", "):
                earlier.message = f"{earlier.message[:-1]}, {framework}]"
            return
        finding = Diagnostic(path, line, f"{message} [{framework}]" if framework else message)
        self.report(finding)
        if framework:
            self._by_framework[path, line, message] = finding

    def _output(self, name: str, path: str) -> None:
        usual = _USUAL_FOLDER.match(path)
        self._built.setdefault(f"<project>/{usual[1]}" if usual and usual[2] == name else path, {})[name] = None

    def flush(self) -> Iterable[str]:
        built, self._built, self._by_framework = self._built, {}, {}
        return [*super().flush(), *(f"{', '.join(names)} -> {place}" for place, names in built.items())]
