"""diff(1). Only the unified format has anything to spare."""

from __future__ import annotations

from rtk.core.shell.options import NUMBER, Options
from rtk.filters.contract import Filter
from rtk.filters.shapes.diff import Diff
from rtk.filters.table import Call

_OTHER_LAYOUTS = (
    "-c -C --context -e --ed -n --rcs -y --side-by-side -D --ifdef -q --brief -T --initial-tab -l --paginate "
    "--color --normal --line-format --old-line-format --new-line-format --unchanged-line-format"
)
_WITH_CONTEXT = f"-p --show-c-function -F --show-function-line {NUMBER}"


def select(call: Call) -> Filter | None:
    options = Options(call.args, f"-U -C -D -F -I -L -S -W -x -X --label --exclude {NUMBER}")
    if options.has(_OTHER_LAYOUTS) or not options.has("-u -U --unified"):
        return None
    context = any(options.values("-U --unified")) or options.has(_WITH_CONTEXT)
    return Filter(lambda run: [Diff(run, context)], data=True, cap=1)
