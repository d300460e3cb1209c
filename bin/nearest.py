"""For a command that rtk lacks, mistyped or upstream's, the nearest one that it has."""

from __future__ import annotations

import os

from rtk.core.paths import which
from rtk.core.shell.rtk_forms import MANAGEMENT, RAW
from rtk.filters.table import TOOLS

_COMMANDS = {
    "verify": "`rtk doctor` for the hooks, and `rtk rules check` for filter files",
    "summary": "`rtk err COMMAND` or `rtk test COMMAND`",
    "smart": "`rtk read FILE --outline`",
    "deps": "the package manager's own list, such as `rtk pip list` or `rtk pnpm list`",
    "format": "the formatter itself, such as `rtk ruff format`, `rtk prettier` or `rtk cargo fmt`",
    "session": "`rtk discover`",
    "hook-audit": "`rtk hook check COMMAND`, or the log that RTK_HOOK_AUDIT=1 writes",
    "cc-economics": "`rtk cost`",
    "telemetry": "`rtk config set ledger.enabled false` for the local accounts; nothing is ever sent",
    **dict.fromkeys(
        ("pipeline", "methods", "plugins", "tasks"), "a YAML filter in .rtk/filters/; see `rtk rules --help`"
    ),
    "llm-proxy": "`rtk init`, whose hooks condense shell output",
}
_GUESSES = {
    "status": "`rtk history` shows what has changed, and `rtk doctor` whether rtk works",
    "restore": "`rtk undo` takes back the last change, and `rtk undo -- PATH` brings one file back",
    "revert": "`rtk undo` takes back the last change, and `rtk undo --to prompt` all since your last prompt",
    "install": "`rtk init` installs the hooks",
    "uninstall": "`rtk init --uninstall` removes the hooks",
}
_NEED_INPUT = {
    "log": "`rtk history` lists what has changed; `rtk log FILE` condenses a log",
    "diff": "`rtk show ID` and `rtk show --from prompt` print what has changed; `rtk diff A B` compares two files",
}
_ARGUMENTS = {
    ("kubectl", "pods"): "`rtk kubectl get pods`",
    ("kubectl", "services"): "`rtk kubectl get services`",
    ("prisma", "db-push"): "`rtk prisma db push`",
    ("env", "-f"): "`env | grep NAME`",
    ("grep", "--max-len"): "plain `rtk grep`, which shortens long lines by itself",
    ("grep", "--context-only"): "`rtk grep -o`",
}


def for_guess(name: str, args: list[str]) -> str:
    """For a word that people try from habit, the command that they want; or "". Nothing is to run then."""
    if name in _NEED_INPUT and not args and os.isatty(0):
        return _NEED_INPUT[name]
    is_program = which(name, os.environ.get("PATH", os.defpath)) if name in _GUESSES else None
    if name in _GUESSES and not (is_program and args):
        return f"there is no `rtk {name}`: {_GUESSES[name]}"
    return ""


def for_arguments(argv: list[str]) -> str:
    """What to say before the command runs as typed, and most likely fails; or ""."""
    name = argv[0]
    words = argv[1:] if name == "grep" and "--" not in argv and "-e" not in argv else argv[1:2]
    for word in words:
        if nearest := _ARGUMENTS.get((name, word)):
            return f"`{name} {word}` is upstream's own form; the nearest here is {nearest}"
    if argv == ["diff", "-"]:
        return "`diff -` is upstream's own form; the nearest here is `rtk pipe`"
    return ""


def for_command(name: str) -> str:
    """A program of that name comes first."""
    if name in TOOLS or "/" in name or which(name, os.environ.get("PATH", os.defpath)):
        return ""
    if name in _COMMANDS:
        return f"`{name}` is upstream's own command; the nearest here is {_COMMANDS[name]}"
    from difflib import get_close_matches  # slow to import, and only a failure gets here

    close = get_close_matches(name.lower(), sorted({*MANAGEMENT, *RAW, *TOOLS, "run", "gdb", "test", "err"}), 1, 0.7)
    return f"did you mean `rtk {close[0]}`?" if close else ""
