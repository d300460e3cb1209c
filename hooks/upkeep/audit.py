"""With RTK_HOOK_AUDIT=1, a line for each call: time | action | command | rewrite."""

from __future__ import annotations

import contextlib
import os
import re
import time

from rtk.core.paths import private_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.hooks.call import Caller


def _cell(text: str) -> str:
    """Neither a line break nor the separator can come out of a command."""
    text = re.sub(r"(?<![^ ])\|(?![^ ])", r"\\|", text.replace("\\", "\\\\"))
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text) or "-"


def record(caller: Caller, action: str, command: str, rewritten: str | None) -> None:
    if caller.env.get("RTK_HOOK_AUDIT") != "1":
        return
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    line = f"{now} | {action} | {_cell(command)} | {_cell(rewritten or '')}\n"
    with contextlib.suppress(OSError):
        chosen = caller.env.get("RTK_AUDIT_DIR")
        folder = os.path.join(caller.cwd, chosen) if chosen else private_dir("", caller.env)
        os.makedirs(folder, 0o700, exist_ok=True)
        log = os.open(f"{folder}/hook-audit.log", os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK, 0o600)
        try:
            os.write(log, line.encode())
        finally:
            os.close(log)
