"""node --test: TAP, which it prints to a pipe up to Node 22, and the spec reporter that replaced it."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import BY_SHAPE, Filter, Lines, Pattern, Run
from rtk.filters.js.explain import Explanation
from rtk.filters.js.frames import with_short_stacks
from rtk.filters.js.report import JsRunner
from rtk.filters.shapes.results import Failure
from rtk.filters.shapes.text import BLANK
from rtk.filters.table import Call

_VERSION = Pattern(r"TAP version 13$")
_SUBTEST = Pattern(r"( *)# Subtest: (.*)")
_POINT = Pattern(r"( *)(not )?ok \d+ - (.*)")
_DIRECTIVE = Pattern(r"(.*) # (SKIP|TODO)(?: (.*))?$")
_PLAN = Pattern(r" *1\.\.\d+$")
_YAML_START = Pattern(r" +---$")
_YAML_END = Pattern(r" +\.\.\.$")
_YAML_ROW = Pattern(r"  +(?!\.\.\.$)(?:\S|$)")
_DURATION = Pattern(r" +duration_ms: [\d.]+$")
_KIND = Pattern(r" +type: '\w+'$")
_KEY = Pattern(r"(\w+):(?: (.*))?$")
_PLAIN_FIELDS = frozenset({"testCodeFailure", "ERR_ASSERTION", "ERR_TEST_FAILURE"})
_TOTAL = Pattern(r"[#ℹ] (tests|suites|pass|fail|cancelled|skipped|todo|duration_ms) (\d{1,12})(?:\.\d+)?$")
_COUNTED = {"pass": "passed", "fail": "failed", "cancelled": "cancelled", "skipped": "skipped", "todo": "todo"}

_TIMED = r" \(\d+\.\d+ms\)"
_SPEC_PASS = Pattern(rf" *[✔﹣] .*{_TIMED}(?: # (?:SKIP|TODO))?$")
_SPEC_SUITE = Pattern(r" *▶ ")
_SPEC_FAIL = Pattern(rf"( *)✖ (.*){_TIMED}$")
_SPEC_LISTED = Pattern(rf"✖ (.*?)(?:{_TIMED}( # .*)?)?$")  # a cancelled test has no time, and a TODO has its reason
_COMMENTED_FRAME = Pattern(r"# {5,}at ")
_SPEC_LIST = Pattern(r"✖ failing tests:$")
_SPEC_PLACE = Pattern(r"test at (.*):(\d+):\d+$")
_SPEC_BODY = Pattern(r"  |$")


def select(call: Call) -> Filter | None:
    endless = call.has("--watch", "--watch-path", "--inspect-brk", "--inspect-wait") and not call.finished
    return None if endless or call.value("--test-reporter") not in (None, "spec", "dot") else BY_SHAPE


class NodeTest(JsRunner):
    name = "node"
    opens = r"TAP version 13$| *(?:# Subtest: |(?:not )?ok \d|1\.\.\d|[✔﹣▶✖] )|[#ℹ] tests \d|test at |# {5,}at "
    header = Pattern(r"# Subtest: ")
    totals = Pattern(r"[#ℹ] (?:tests|duration_ms) [\d.]+$|test at \S+:\d+:\d+$")

    def __init__(self, run: Run, certain: bool = False) -> None:
        super().__init__(run, certain)
        self._titles: list[str] = []

    def take(self, lines: Lines) -> Iterable[str] | None:
        if _VERSION.match(lines.peek() or "") and self.header.match(lines.peek(1) or ""):
            lines.next()
        return super().take(lines)

    def read(self, lines: Lines) -> Iterable[str] | None:
        line = lines.peek() or ""
        if _TOTAL.match(line):
            return self._summary(lines)
        if subtest := lines.match(_SUBTEST):
            self._enter(len(subtest[1]) // 4, subtest[2])
            return ()
        if lines.match(_VERSION) or lines.match(_PLAN):
            return ()
        if frames := lines.take_while(_COMMENTED_FRAME):  # a test file did not load
            return [f"#{line}" for line in with_short_stacks((frame[1:] for frame in frames), self.run)]
        return self._tap_point(lines) if _POINT.match(line) else self._spec_result(lines)

    def _enter(self, depth: int, title: str) -> None:
        """The titles above it may have been cut off."""
        self._titles = [*(self._titles + [""] * depth)[:depth], title]

    def _summary(self, lines: Lines) -> Iterable[str] | None:
        found: dict[str, int] = {}
        while "duration_ms" not in found and (total := lines.match(_TOTAL)):
            found[total[1]] = int(total[2])
        if "duration_ms" not in found or "fail" not in found or "pass" not in found:
            return None
        self.ended({name: found.get(key, 0) for key, name in _COUNTED.items()}, green=not found.get("cancelled"))
        lines.take_while(BLANK)
        return ()

    def _tap_point(self, lines: Lines) -> Iterable[str] | None:
        point = lines.match(_POINT)
        if not (point and lines.match(_YAML_START) and lines.match(_DURATION)):
            return None
        kind = lines.match(_KIND)
        rows = [row.removeprefix(f"{point[1]}  ") for row in lines.take_while(_YAML_ROW)]
        if not lines.match(_YAML_END) or (rows and not point[2]):
            return None
        name = " › ".join([*filter(None, self._titles[: len(point[1]) // 4]), point[3]])
        if directive := _DIRECTIVE.match(name):
            self.skipped(directive[1], directive[3] or "", directive[2])
            if rows:
                self._not_counted(directive[1], self._tap_explanation(rows)[1])
            return ()
        if not point[2]:
            self.passed([] if kind and "'suite'" in kind[0] else [name])
        elif "failureType: 'subtestsFailed'" not in rows or not all(map(_KEY.match, rows)):
            file, why, line = self._tap_explanation(rows)
            self.explain(name, file, why, line)
        return ()

    def _not_counted(self, name: str, why: Explanation) -> None:
        heading = f"TODO {name} failed" + (f" at {why.where.place}" if why.where else "")
        self.noted([heading, *(f" {line}" for line in why.detail)])

    def _tap_explanation(self, rows: list[str]) -> tuple[str, Explanation, str]:
        fields: dict[str, list[str]] = {"": []}
        field = fields[""]
        for row in rows:
            if key := _KEY.match(row):
                field = fields.setdefault(key[1], [])
                field += [key[2]] if key[2] and key[2] != "|-" else []
            else:
                field.append(row.removeprefix("  "))
        file, line, *_ = [*_text(fields.pop("location", [])).rsplit(":", 2), ""]
        frames = [f"    at {frame}" for frame in fields.pop("stack", [])]
        body = _text(fields.pop("error", [])).split("\n")
        if kind := _text(fields.pop("name", [])):
            body[0] = f"{kind}: {body[0]}"
        if "+ actual - expected" in body:
            for shown in ("expected", "actual", "operator"):
                fields.pop(shown, None)
        for key_name, value in fields.items():
            if value and _text(value) not in _PLAIN_FIELDS:
                body += [f"{key_name}: {value[0]}"] if len(value) == 1 else [f"{key_name}:", *(f"  {v}" for v in value)]
        file = self.run.relative(file.removeprefix("file://"))
        return file, Explanation(body + frames, file, self.run), line

    def _spec_result(self, lines: Lines) -> Iterable[str] | None:
        if passed := lines.take_while(_SPEC_PASS):
            self.ticked(passed)
        elif failed := lines.match(_SPEC_FAIL):
            if failed[2] not in self._titles:  # a suite fails with any of its tests
                self.announced(Failure(failed[2]))
        elif suites := lines.take_while(_SPEC_SUITE):
            following = lines.peek() or ""
            if not (_SPEC_PASS.match(following) or _SPEC_FAIL.match(following)):
                return None
            for suite in suites:
                margin, _, title = suite.partition("▶ ")
                self._enter(len(margin) // 2, title)
        else:
            return self.read_after_totals(lines)
        return ()

    def read_after_totals(self, lines: Lines) -> Iterable[str] | None:
        if lines.match(_SPEC_LIST):
            lines.take_while(BLANK)
        elif (place := lines.match(_SPEC_PLACE)) and (failed := lines.match(_SPEC_LISTED)):
            why = Explanation(_without_properties(lines.take_while(_SPEC_BODY)), place[1], self.run)
            if failed[2]:
                self._not_counted(failed[1], why)
            else:
                self.explain(failed[1], place[1], why, place[2])
        else:
            return None
        return ()


def _text(value: list[str]) -> str:
    text = "\n".join(value)
    return text[1:-1] if len(value) == 1 and text[:1] in ("'", '"', "`") and text[-1] == text[0] else text


def _without_properties(body: list[str]) -> list[str]:
    """Node prints an error's properties in braces after its last frame."""
    shown = [line.removesuffix(" {") if line.startswith("      at ") else line for line in body]
    if "  }" in shown and shown != body:
        del shown[len(shown) - 1 - shown[::-1].index("  }")]
    return shown
