"""The file that the agent's shell reads before each call, in `shell/v1`. It suits bash 3.2 and zsh.

The client is given only a line that sources it. So a fault in it breaks no call, `pgrep -f` does not find its words in
every shell, and the hook before a call can bring it up to date.
"""

from __future__ import annotations

import contextlib
import os
import re

from rtk.core.discovery import remembered
from rtk.core.files import expire, read_bytes, write_atomically
from rtk.core.paths import data_dir, own_executable, private_dir
from rtk.core.shell.words import quote
from rtk.hooks.prelude import checkpoint, crashes, guards, pipes, zsh
from rtk.safety.rules import RuleSet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from rtk.core.config import Config
    from rtk.core.discovery import Discovery

_FOLDER = "shell/v1"
_LIFETIME = 30 * 86400
_PARTS = (zsh, crashes, pipes, checkpoint)  # each may define a function `_rtk_exit_NAME`, which the trap calls

# A login shell may have reset PATH, and the model is told to run `rtk recall` and `rtk undo`.
_FINDS_RTK = """case $_rtk_script in *"rtk "*)
  { command -v rtk || hash -p "$_rtk_path" rtk || hash rtk="$_rtk_path"; } >/dev/null 2>&1;;
esac"""

# The trap must not change the status, be traced, or stop at an unset variable.
_TRAP = """
function _rtk_exit {
  set +eu
  %s
}
trap '{ _rtk_status=$?; set +xv; } 2>/dev/null; _rtk_exit "$_rtk_status" 2>/dev/null || :' EXIT
"""


def path_for(name: str, env: Mapping[str, str]) -> str:
    """`name` stands for a session, or for a client whose shell does not know its session."""
    return f"{data_dir(env)}/{_FOLDER}/{name}.sh"


def text(config: Config, discovery: Discovery, at_exit: str = "", wraps: bool = False) -> str:
    """`at_exit` is run last by the exit trap, with the status in `$1`. With `wraps`, the functions condense too."""
    files = discovery.rules()

    def build() -> str:
        parts = [module.text(config) for module in _PARTS]
        exits = [f'{name} "$1"' for name in re.findall(r"function (_rtk_exit_\w+)", "".join(parts))]
        return "\n".join(
            [
                f"_rtk_path={quote(own_executable())} _rtk_cwd=$PWD _rtk_home=${{HOME-}} _rtk_search=$PATH",
                "_rtk_script=${BASH_EXECUTION_STRING-${ZSH_EXECUTION_STRING-}}",
                _FINDS_RTK,
                guards.text(RuleSet(files, config), config, wraps),
                *parts,
                _TRAP % "\n  ".join([*exits, at_exit]),
            ]
        )

    return remembered(files, build, "prelude", repr(config.values), at_exit, wraps)


def write(path: str, script: str, env: Mapping[str, str]) -> None:
    data = os.fsencode(f"_rtk_data={quote(data_dir(env))}\n{script}")
    with contextlib.suppress(FileNotFoundError):
        if read_bytes(path) == data:
            return os.utime(path)
    folder = private_dir(_FOLDER, env)
    write_atomically(path, data, 0o600, durable=False)
    expire(folder, _LIFETIME)


def source_line(path: str) -> str:
    return f"[ ! -r {quote(path)} ] || . {quote(path)}"
