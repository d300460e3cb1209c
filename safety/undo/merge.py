"""Taking a change out of a text that has changed since, as `git revert` does."""

from __future__ import annotations

import os
import tempfile

from rtk.core.process import capture

LARGEST = 20 << 20


def without_change(now: bytes, before: bytes, after: bytes, scratch: str) -> bytes | None:
    """`now` without the change from `before` to `after`. None for a conflict, for binary data, and without git."""
    if now in (after, before):
        return before
    if before == after:
        return now
    versions = {"now": now, "after": after, "before": before}
    if any(len(data) > LARGEST or b"\0" in data for data in versions.values()):
        return None
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        for name, data in versions.items():
            with open(f"{folder}/{name}", "wb") as file:
                file.write(data)
        env = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1", "GIT_DIR": os.devnull}
        result = capture(["git", "merge-file", "--stdout", "--quiet", *versions], env=env, cwd=folder)
    return None if result.status else result.output
