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
from rtk.hooks.prelude import checkpoint, crashes, guards, pipes
from rtk.safety.rules import RuleSet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from rtk.core.config import Config
    from rtk.core.discovery import Discovery

_FOLDER = "shell/v1"
_LIFETIME = 30 * 86400
_PARTS = (crashes, pipes, checkpoint)  # each may define a function `_rtk_exit_NAME`, which the trap calls

# The file reads itself again under known options, and then gives the user's back.
_OWN_OPTIONS = """if [ -z "${_rtk_loading-}" ]; then
  { _rtk_flags=$-; set +avx; } 2>/dev/null
  typeset +x _rtk_flags
  _rtk_self=%(path)s _rtk_loading=1 _rtk_relax=
  if [ -n "${ZSH_VERSION-}" ]; then
    emulate -R zsh +o aliases -c '. "$_rtk_self"' || :
    [ -z "$_rtk_relax" ] || setopt no_nomatch no_bad_pattern
  else
    _rtk_shopts=
    for _rtk_name in expand_aliases failglob nocasematch; do
      if shopt -q $_rtk_name; then _rtk_shopts="$_rtk_shopts $_rtk_name"; shopt -u $_rtk_name; fi
    done
    case :$SHELLOPTS: in *:posix:*) _rtk_posix=1; set +o posix;; *) _rtk_posix=;; esac
    set +efku
    . "$_rtk_self"
    [ -z "$_rtk_posix" ] || set -o posix
    [ -z "$_rtk_shopts" ] || shopt -s $_rtk_shopts
    for _rtk_name in e f k u; do case $_rtk_flags in *$_rtk_name*) set -$_rtk_name;; esac; done
  fi
  _rtk_loading=
  case $_rtk_flags in *a*) set -a;; esac
  case $_rtk_flags in *v*) set -v;; esac
  case $_rtk_flags in *x*) set -x;; esac
  return 0
fi"""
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
_rtk_theirs=${RTK_OUTER_BASH_ENV-${BASH_ENV-}} # a start-up file's own trap stays
case $_rtk_theirs in */rtk-env.sh) _rtk_theirs=;; esac
if [ -n "$_rtk_theirs" ] && [ -n "${BASH_VERSION-}" ] && [ -n "$(trap -p EXIT)" ]; then return 0; fi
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
    data = os.fsencode(f"{_OWN_OPTIONS % {'path': quote(path)}}\n_rtk_data={quote(data_dir(env))}\n{script}")
    with contextlib.suppress(FileNotFoundError):
        if read_bytes(path) == data:
            return os.utime(path)
    folder = private_dir(_FOLDER, env)
    write_atomically(path, data, 0o600, durable=False)
    expire(folder, _LIFETIME)


def source_line(path: str) -> str:
    return f"[ ! -r {quote(path)} ] || . {quote(path)}"
