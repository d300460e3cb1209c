"""Keeping PYTHONPATH, PYTHONHOME and their kind away from rtk's own Python, while tools still inherit them.

Only an option in a script's first line does that, and installers write none there. Until rtk has added it,
`isolation.pth` starts Python again with the option if PYTHONPATH is set.
"""

from __future__ import annotations

import contextlib
import os
import re
import sys

from rtk.core.files import FileProblem, read_bytes, write_atomically
from rtk.core.paths import own_executable

FLAGS = "-EP"  # -I would also hide an installation made with `pip install --user`
_NAMES = ("rtk", "precc-hook")
# The second form is for an interpreter whose path is long or has a blank.
_INTERPRETER = re.compile(rb"""\A#!/\S*/(?:python|pypy)[\w.]*(?=\n)|\A#!/bin/sh\n'''exec' .*[^P](?= "\$0" "\$@"\n)""")


def _with_flags(path: str) -> bytes | None:
    with contextlib.suppress(OSError, FileProblem):
        script = read_bytes(path, 4096)
        if b"\nfrom rtk." in script and (found := _INTERPRETER.match(script)):
            return b"%s %s%s" % (found[0], FLAGS.encode(), script[found.end() :])
    return None


def _stands_alone() -> bool:
    """An installation made with `pip install --target` is found through PYTHONPATH."""
    if sys.flags.ignore_environment or not (os.environ.get("PYTHONPATH") or os.environ.get("PYTHONHOME")):
        return True
    from rtk.core import process

    return process.capture([sys.executable, FLAGS, "-c", "import rtk, psutil"], timeout=20, cwd="/").status == 0


def isolate_scripts(script: str = "") -> None:
    """Add the option to rtk's console scripts. Once that is done it costs one read. Read-only ones stay as they are."""
    script = os.path.realpath(script or own_executable())
    folder = os.path.dirname(script)
    if not (_with_flags(script) and os.access(folder, os.W_OK) and _stands_alone()):
        return
    with contextlib.suppress(OSError):
        for name in sorted(os.listdir(folder), key="rtk".__eq__):  # `rtk` after the others: it tells that all are done
            if (name in _NAMES or name.startswith("rtk-")) and (changed := _with_flags(f"{folder}/{name}")):
                write_atomically(f"{folder}/{name}", changed, durable=False)
