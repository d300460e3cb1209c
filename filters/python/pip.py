"""pip install, list and show."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Filter, Lines, Pattern, Run
from rtk.filters.python.launcher import launcher_noise
from rtk.filters.python.packages import PackageDetails, PackageTable, is_verbose
from rtk.filters.python.traceback import Traceback
from rtk.filters.shapes.verdict import with_status
from rtk.filters.table import Call

_STEPS = (
    r"(?:Installing (?:build|backend) dependencies|Getting requirements to build \w+|Preparing (?:\w+ )?metadata \S+"
    r"|Checking if build backend supports build_editable|Building (?:wheel|editable) for \S+ \S+"
    r"|Running setup\.py \w+ for \S+)(?:: started|: still running\.\.\.|: finished with status 'done'| \.\.\. done)$"
)
_PROGRESS = Pattern(
    rf" {{0,2}}{_STEPS}|Successfully built |Ignoring \S+ markers .* don't match your environment$"
    r"| {0,2}(?:Downloading|Using cached) \S+(?: \([\d.]+ (?:bytes|[kMG]B)\))?$| [━╸╺ ]{10,}+[\d.]+/[\d.]+ "
    r"|  (?:Created wheel for \S+ filename=|Stored in directory: |Obtaining dependency information for )"
    r"|  Attempting uninstall: | {0,4}(?:Found existing installation: |Uninstalling \S+:$)|$"
    r"|\[notice\] (?:A new release of pip |To update, run: )"
)
_CONTEXT = Pattern(r"(Looking in (?:indexes|links)): |Collecting \S|Processing [./]|Obtaining file://")
_FETCHED = Pattern(r"(?:Building wheels for|Installing) collected packages: ")
_PRESENT = Pattern(r"Requirement already satisfied: ([\w.-]++).*\(([^()\s]+)\)$")
_REMOVED = Pattern(r" *Successfully uninstalled (\S+)$")
_OUTCOME = Pattern(r"(?:Successfully installed|Would install) .+")
_TROUBLE = Pattern(r" *(?:ERROR|error): ")
_MOST_NAMED = 200


def select(call: Call) -> Filter | None:
    if call.has("-h", "--report", "--json") or call.value("--format") not in (None, "columns") or is_verbose(call):
        return None
    kind = {"install": Install, "list": PackageTable, "show": PackageDetails}.get(call.subcommand)
    if kind is None:
        return None
    return Filter(lambda run: [*launcher_noise(call, run), kind(run), Traceback(run)])


class Install(Condenser):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._context: dict[str, str] = {}  # where pip looked and what it was fetching, which an error may not say
        self._present: dict[str, str] = {}
        self._others = 0
        self._removed: list[str] = []

    def take(self, lines: Lines) -> Iterable[str] | None:
        if found := lines.match(_OUTCOME):
            self._context.clear()
            return [*self._satisfied(), *self.flush(), found[0].removeprefix("Successfully ")]
        if self._context and _TROUBLE.match(lines.peek() or ""):
            context, self._context = self._context, {}
            return [*self._satisfied(), *self.flush(), *context.values(), lines.next()]
        if found := lines.match(_CONTEXT):
            self._context[found[1] or "fetching"] = found.string
        elif found := lines.match(_PRESENT):
            indirect = " (from " in found[0] and " (from -r " not in found[0]
            if indirect or len(self._present) >= _MOST_NAMED:
                self._others += 1
            else:
                self._present[_canonical(f"{found[1]}-{found[2]}")] = f"{found[1]}-{found[2]}"
        elif found := lines.match(_REMOVED):
            self._removed.append(found[1])
            self._present.pop(_canonical(found[1]), None)  # an upgrade calls the old version satisfied first
        elif lines.match(_FETCHED):
            self._context.clear()
        elif not lines.take_while(_PROGRESS):
            return None
        return ()

    def _satisfied(self) -> list[str]:
        parts = [" ".join(self._present.values())] if self._present else []
        parts += [f"{self._others} {'more' if parts else 'dependencies'}"] if self._others else []
        self._present, self._others = {}, 0
        return [f"already satisfied{' in these lines' * self.run.partial}: {' and '.join(parts)}"] if parts else []

    def flush(self) -> list[str]:
        removed, self._removed = self._removed, []
        return [f"uninstalled {' '.join(removed)}"] if removed else []

    def finish(self) -> Iterable[str]:
        status = self.run.status
        return [*(with_status(line, status) for line in self._satisfied()), *(self._context.values() if status else ())]


def _canonical(release: str) -> str:
    return release.lower().replace("_", "-").replace(".", "-")
