"""aws: compact JSON and tables, and transfers without their progress. No JSON is cut, so paging tokens stay."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.core.shell.options import first_operand
from rtk.core.shell.programs import global_options
from rtk.filters.contract import Condenser, Filter, Lines, Pattern, Run
from rtk.filters.shapes.json import Json
from rtk.filters.shapes.listing import quoted
from rtk.filters.table import Call

_VALUED = global_options("aws")
_INTERACTIVE = frozenset(
    "configure login help wizard start-session execute-command start-live-tail ssh open-tunnel "
    "credential-helper get-token".split()
)
_RULE = Pattern(r"\|*+\+[-+]++\|*$")
_PROGRESS = Pattern(r"(?:Completed [^\r]{1,120} remaining(?: \(calculating\.\.\.\))? *+\r)++")
_MOVE = Pattern(r"((?:\(dryrun\) )?(?:upload|download|copy|move): |(?:\(dryrun\) )?delete: )(.+)")
_ENTRY = Pattern(r"(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d ) *+(\d.*)| {27}()(PRE .*)")


def select(call: Call) -> Filter | None:
    after = call.args[first_operand(call.args, _VALUED) :]
    service = after[0] if after else "help"
    operation = "".join(after[1:][first_operand(after[1:], _VALUED) :][:1])
    if _INTERACTIVE & {service, operation, *after[-1:]} or call.has("--follow", "--cli-auto-prompt", "--debug"):
        return None
    if {"-", "/dev/stdout", "/dev/fd/1"} & set(after):  # an object's own bytes
        return None
    if service == "s3":
        return Filter(lambda run: [Transfers(run), Listing(run)], cap=1 if operation == "ls" else 0)
    if (service, operation) == ("logs", "tail"):
        from rtk.filters.shapes.log import Log  # no other operation needs it

        return None if call.has("--format") else Filter(lambda run: [Log(run)])
    if call.value("--output") in (None, "table"):
        return Filter(lambda run: [Json(run), BoxedTable(run)], data=True)
    return None


class BoxedTable(Condenser):
    """`--output table`. A nested table has one more bar on each side, and gets one more space in front."""

    opens = r"-{4,}$"

    def take(self, lines: Lines) -> Iterable[str] | None:
        rule = lines.next()
        shown: list[str] = []
        while (line := lines.peek()) and len(line) == len(rule):
            depth = len(line) - len(line.lstrip("|"))
            if _RULE.match(line):
                rule = line
            elif depth and line.endswith("|" * depth):
                inside = line[depth:-depth]
                bars_are_borders = all(rule[at] == "+" for at, char in enumerate(inside, depth) if char == "|")
                row = "|".join(cell.strip() for cell in inside.split("|"))
                shown.append(" " * (depth - 1) + row if bars_are_borders else line)
            else:
                break
            lines.next()
        return shown or None


class Listing(Condenser):
    opens = _ENTRY.source

    def take(self, lines: Lines) -> Iterable[str]:
        return [_ENTRY.sub(r"\1\2\4", line) for line in lines.take_while(_ENTRY)]


class Transfers(Condenser):
    """Files that go from one folder to another under their own names share a line."""

    opens = rf"{_PROGRESS.source}|{_MOVE.source}"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._routes: dict[str, list[tuple[str, str]]] = {}

    def take(self, lines: Lines) -> Iterable[str]:
        line = lines.next()
        if progress := _PROGRESS.match(line):
            line = line[progress.end() :].rstrip(" ")  # padded to wipe out the progress
        found = _MOVE.match(line)
        ends = [end.rpartition("/") for end in found[2].split(" to ")] if found else []
        if not found or len(ends) != (1 if "delete" in found[1] else 2) or ends[0][2] != ends[-1][2]:
            return [*self.flush(), line] if line else ()
        route = found[1] + " to ".join(f"{folder}/" if slash else "./" for folder, slash, _ in ends)
        self._routes.setdefault(route, []).append((ends[0][2], line))
        return ()

    def flush(self) -> Iterable[str]:
        routes, self._routes = self._routes, {}
        for route, files in routes.items():
            if len(files) > 2:
                yield f"{route}: {' '.join(quoted(name) for name, _ in files)}"
            else:
                yield from (line for _, line in files)

    def awaits(self, partial: str) -> bool:
        progress = _PROGRESS.match(partial)
        return progress is not None and progress.end() == len(partial)
