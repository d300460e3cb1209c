"""Names that the user's own shell redefines. Claude Code runs commands with the rc file's aliases and functions."""

from __future__ import annotations

import os
import re

from rtk.core import calls
from rtk.core.cache import parsed
from rtk.core.clients import DEFAULT
from rtk.core.files import FileProblem
from rtk.core.paths import home, which

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from rtk.hooks.call import Call

_DEFINITION = r"(?m)^[ \t]*(?:alias (?:-- )?([\w.+-]+)=(.*)|function +([\w.+-]+)|([\w.+-]+) *\(\))"
_ONLY_LOOKS = r"--colou?r(?:=(?:auto|tty))?|-G|--exclude-dir=\{\.bzr,[\w.,]*\}"  # the last is Oh My Zsh's
_SNAPSHOT_FUNCTION = r'(?m)^eval "\$\(echo \'([A-Za-z0-9+/]{8,40})'
_CLIENTS_OWN = ("grep", "find", "rg")


def _defined(text: str) -> dict[str, str]:
    """Each name with its alias's text, or "" for a function."""
    names = {}
    for alias, value, keyword_function, function in re.findall(_DEFINITION, text):
        if not alias:
            names[keyword_function or function] = ""
        elif names.get(alias) != "" and (rest := re.sub(_ONLY_LOOKS, "", value).strip("'\" \t")) != alias:
            names[alias] = rest or ":"
    return names


def _defined_in_snapshot(text: str) -> dict[str, str]:
    """The client's own grep, find and rg are functions too, but not the user's."""
    import binascii

    names = {name: value for name, value in _defined(text).items() if value or name not in _CLIENTS_OWN}
    for start in re.findall(_SNAPSHOT_FUNCTION, text):
        names |= dict.fromkeys(binascii.a2b_base64(start[: len(start) // 4 * 4]).decode("latin-1").split()[:1], "")
    return names


def shell_of(call: Call) -> str:
    """`bash` or `zsh`: the one that this conversation has been seen to run, or else the one that the client picks."""
    if seen := calls.known_shell(call.owner, call.env):
        return seen
    for variable in ("CLAUDE_CODE_SHELL", "SHELL"):
        name = os.path.basename(call.env.get(variable, ""))
        if "zsh" in name or "bash" in name:
            return "zsh" if "zsh" in name else "bash"
    return "zsh" if which("zsh", f"{call.env.get('PATH', '')}:/bin:/usr/bin") else "bash"


def definitions(call: Call) -> dict[str, str]:
    """Each name with its alias's text, or "" for a function."""
    env = call.env
    zsh = shell_of(call) == "zsh"
    files: list[tuple[str, Callable[[str], dict[str, str]]]]
    files = [(f"{home(env)}/{name}", _defined) for name in ((".zshrc",) if zsh else (".bashrc", ".bash_aliases"))]
    snapshots = f"{DEFAULT.folder(env)}/shell-snapshots"
    if os.access(snapshots, os.R_OK):  # what the client found after running the rc file, with all that it sources
        prefix = "snapshot-zsh-" if zsh else "snapshot-bash-"
        if newest := max((name for name in os.listdir(snapshots) if name.startswith(prefix)), default=None):
            files.append((f"{snapshots}/{newest}", _defined_in_snapshot))
    found: dict[str, str] = {}
    for path, parse in files:
        try:
            defined = parsed(path, parse)
        except (OSError, FileProblem):
            continue
        for name, text in defined.items():
            if name not in found or text.split()[:1] != [name]:  # one that displaces the program outweighs the others
                found[name] = text
    return found
