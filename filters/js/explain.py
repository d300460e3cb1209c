"""From the text under a failed test's name to its place and the detail worth reading."""

from __future__ import annotations

from itertools import pairwise

from rtk.filters.contract import Pattern, Run, pointer
from rtk.filters.js.comparison import RESTATED, with_short_diffs
from rtk.filters.js.frames import Site, site, stack
from rtk.filters.shapes.text import clipped, indent

_CODE = Pattern(r" *(?:(> +)?(\d+) ?)?\|(?: (.*))?$")
_HARNESS = Pattern(
    r"node:|ext:|https://jsr\.io/@std/|.*node_modules/(?:@?jest[-/]|@?vitest/|vite(?:-node)?/|@?playwright[-/]|mocha/|chai/|expect/|tiny\w+/)"
)
_MATCHER = Pattern(r"(?:[Ee]rror: )?expect\((?:received|jest\.fn\(\))\)([.\w]+)\((?:(?:\.\.\.)?expected)?\)$")
_REMARK = Pattern(r" // (?:Object\.is equality|deep equality|indexOf)$")
_VALUE = Pattern(r"((?:Expected|Received)[a-z ]{0,30}:) +(?=\S)")
_SNAPSHOT = Pattern(r"Error: Snapshot `.* (\d+)` mismatched$")
_BOX = Pattern(r"║ (.*)║$")
ADVICE = Pattern(
    r"\s*(?:If this is a long-running (?:test|hook), pass a timeout|Add a timeout value to this test to increase"
    r"|Jest failed to parse a file\. This|Out of the box Jest supports Babel|By default \"node_modules\" folder is"
    r"|Here's what you can do:$|• (?:If you (?:are trying|need a custom|simply want)|To have some of your)"
    r"|You'll find more details and examples of|https://jestjs\.io/docs/[\w-]+$|For information about custom transf"
    r"|[╔╚]═+[╗╝]$|║ +║$|║ <3 Playwright Team"
    r"""|(?:generatedMessage: \w+|code: ['"]ERR_ASSERTION['"]|operator: ['"]\S+['"]|diff: ['"]simple['"]),?$)"""
)
_EQUALITY = (".toBe", ".toEqual")
_LONGEST_SOURCE = 160
_LONGEST_DUMP = 400

Part = str | list[Site]


class Explanation:
    """`where` is the test's own frame. `detail` leaves it out, so that failures with one cause compare equal."""

    __slots__ = ("detail", "where")

    def __init__(self, body: list[str], file: str, run: Run) -> None:
        parts = _parts(body, run)
        stacks = [part for part in parts if not isinstance(part, str)]
        self.where = _take_test_frame(stacks, file)
        quoted = " ".join(each.source for each in (self.where, *(sites[0] for sites in stacks if sites)) if each)
        margin = min((indent(part) for part in parts[:1] if isinstance(part, str)), default=0)
        text: list[str] = []
        for part in parts:
            if isinstance(part, str):
                text.append(_tidied(part[margin:] if indent(part) >= margin else part))
            else:
                text += stack(part)
        self.detail = [_without_dump(line, run) for line in _essential(with_short_diffs(text, run), quoted)]
        if self.where and any(line.endswith(" +received") for line in self.detail):
            self.where.source = ""  # the diff shows both values, and the code would only repeat one


def _parts(body: list[str], run: Run) -> list[Part]:
    """Lines of text and stacks. An excerpt of code counts as one only next to a stack; elsewhere it is a value."""
    parts: list[Part] = []
    excerpt: list[str] = []
    for line in body:
        sites = parts[-1] if parts and not isinstance(parts[-1], str) else None
        if found := site(line, run):
            if sites is None:
                parts += _quote(excerpt, found)
                parts.append(sites := [])
            elif excerpt:  # jest puts it above its frame, vitest below
                parts[-1:-1] = _quote(excerpt, sites[-1] if line.startswith(" ❯") else found)
            excerpt = []
            sites.append(found)
        elif _CODE.match(line):
            excerpt.append(line)
        elif not line.strip():
            if excerpt and not _marked(excerpt):  # rows of a value, such as a Markdown table
                parts += [*excerpt, line]
                excerpt = []
            elif parts and not excerpt and sites is None:
                parts.append(line)
        elif not ADVICE.match(line):
            parts += [*(_quote(excerpt, sites[-1]) if sites else excerpt), line]
            excerpt = []
    if parts and not isinstance(parts[-1], str):
        parts += _quote(excerpt, parts[-1][-1])
    else:  # alone only where the start of the failure was cut off
        marked = None if parts else _marked(excerpt)
        parts += [" | ".join(marked)] if marked else excerpt
    return parts


def _marked(excerpt: list[str]) -> tuple[str, str] | None:
    """The number and the code of the line that an excerpt points at."""
    rows = [found for line in excerpt if (found := _CODE.match(line))]
    for at, row in enumerate(rows):
        caret = at + 1 < len(rows) and not rows[at + 1][2] and "^" in (rows[at + 1][3] or "")
        if row[2] and (row[1] or caret):
            code = (row[3] or "").strip()
            if code.endswith(("(", "{", "[")):  # the statement goes on, and its next line may say more
                code += "".join([f" {(each[3] or '').strip()} …" for each in rows[at + 1 :] if each[2]][:1])
            return row[2], clipped(code.removesuffix(";"), _LONGEST_SOURCE)
    return None


def _quote(excerpt: list[str], frame: Site) -> list[str]:
    """Gives the marked line to the frame, or back if it belongs to another place."""
    marked = _marked(excerpt)
    if marked is None:
        return excerpt
    number, source = marked
    if frame.line.partition(":")[0] != number:
        return [f"{number} | {source}"]
    frame.source = source
    return []


def _take_test_frame(stacks: list[list[Site]], file: str) -> Site | None:
    """Removes the runner's frames, and the first frame in the test's file, which it returns."""
    where = None
    for sites in stacks:
        sites[:] = [
            each
            for each in sites
            if each.line and not _HARNESS.match(each.path) and (each.source or not each.function.endswith("describe"))
        ]
        for each in sites:  # jest's frames are relative to its rootDir, and its headings to the working folder
            each.path = file if "/" in each.path and file.endswith(f"/{each.path}") else each.path
        sites[1:] = [each for inner, each in pairwise(sites) if not each.is_beside(inner)]
        own = [each for each in sites if not each.library and each.path.endswith(file)]
        if own and where is None:
            where = own[0] if file else own[-1]
            del sites[sites.index(where)]
            if all(each.library for each in sites):
                del sites[1:]
        elif where and sites and sites[0].place == where.place:
            sites[0].source = ""
    return where


def _tidied(line: str) -> str:
    if line.startswith(("-", "+", " ")):  # perhaps a row of a diff, where every character counts
        return line
    if boxed := _BOX.match(line):
        return boxed[1].strip()
    if value := _VALUE.match(line):
        return f"{value[1]} {line[value.end() :]}"
    if snapshot := _SNAPSHOT.match(line):
        return f"snapshot {snapshot[1]} mismatched"  # its name is the test's
    if line.startswith("AssertionError: expected "):
        line = line.removeprefix("AssertionError: ")
    return _REMARK.sub("", line)


def _without_dump(line: str, run: Run) -> str:
    """vitest prints all of an error's properties in one line. Those of a failed process hold its output three times."""
    if len(line) > 2 * _LONGEST_DUMP and line.startswith("Serialized Error: ") and (key := run.keep([line])):
        return f"{clipped(line, _LONGEST_DUMP)} {pointer('the rest', key)}"
    return line


def _essential(text: list[str], quoted: str) -> list[str]:
    """Without the spacing, and without a matcher's name that the quoted code shows already."""
    shown: list[str] = []
    in_string = False
    diffed = any(line.endswith(" +received") for line in text)
    for line in text:
        matcher = _MATCHER.match(line)
        implied = matcher and (matcher[1] in _EQUALITY or (f"{matcher[1]}(" in quoted and not diffed))
        if in_string or (line and not implied):
            shown.append(line)
        if in_string:
            in_string = not line.endswith('"')
        elif value := _VALUE.match(line):
            rest = line[value.end() :]
            in_string = rest.startswith('"') and rest.count('"') == 1
    if len(shown) > 2 and RESTATED.match(shown[0]) and shown[1].startswith("Expected: "):
        del shown[0]
    if shown[1:2] == ["Cause:"] and [line.strip() for line in shown[2:3]] == shown[:1]:
        del shown[1:3]  # jest 30 gives a time-out as its own cause
    return shown
