"""Has the agent's shell save what a call will overwrite outside its checkpoint: see `safety/save/unheld.py`."""

from __future__ import annotations

import sys

from rtk.core.paths import is_scratch
from rtk.core.shell.words import join, quote
from rtk.safety.save.checkpoint.coverage import is_by_product

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.hooks.plan import Plan


def arrange(plan: Plan, paths: list[str], roots: list[str]) -> None:
    """`paths` are files that exist. Agents overwrite their logs and scratch files all the time, and miss none."""
    paths = [path for path in paths if not (is_by_product(path) or is_scratch(path, roots, plan.env))]
    if not paths:
        return
    if not plan.call.record.has_prelude:
        plan.notes.append(f"no checkpoint holds {', '.join(paths[:3])}, so `rtk undo` will not bring its content back")
        return
    plan.call.record.overwrites = paths[:3]
    run = f"{quote(sys.executable)} -EP -m rtk.safety.save.unheld"
    words = f"{join([plan.call.id, plan.text[:200], *paths])} </dev/null >/dev/null 2>&1 || :"
    plan.shell_text.append(f"{run} save {words}\nfunction _rtk_exit_call {{ {run} finish {words}; }}")
