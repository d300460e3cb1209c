"""Has the agent's shell save what a call will overwrite outside its checkpoint: see `safety/unheld.py`."""

from __future__ import annotations

import os
import sys

from rtk.core.files import digest, expire, write_atomically
from rtk.core.paths import is_scratch, private_dir
from rtk.core.shell.words import join, quote
from rtk.hooks.checks import FOLDER, LIFETIME, for_one_call
from rtk.safety.checkpoint.coverage import is_by_product

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.hooks.draft import Draft


def arrange(draft: Draft, paths: list[str], roots: list[str]) -> None:
    """`paths` are files that exist. Agents overwrite their logs and scratch files all the time, and miss none."""
    paths = [path for path in paths if not (is_by_product(path) or is_scratch(path, roots, draft.env))]
    if not paths:
        return
    command, folder = draft.script.edited(draft.edits), private_dir(FOLDER, draft.env)
    plan = f"{folder}/saves-{digest(draft.cwd + command)}.sh"
    run = f"{quote(sys.executable)} -EP -m rtk.safety.unheld"
    words = f"{join([command[:200], *paths])} </dev/null >/dev/null 2>&1 || :"
    text = f"{run} save {words}\nfunction _rtk_exit_plans {{ {run} finish {words}; command -p rm -f {quote(plan)}; }}\n"
    expire(folder, LIFETIME)
    write_atomically(plan, os.fsencode(for_one_call(command, draft.cwd) + text), 0o600, durable=False)
