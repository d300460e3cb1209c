"""Copies of what checks write into a pipe, in `pipes/v1`.

The hook before the call leaves `KEY.sh`, which the prelude reads. It wraps the checks of that one command in functions.
They write `KEY.N.out` and `KEY.N.status`, in the spool if a sandbox makes the store read-only. The hook after the call
takes them.
"""

from __future__ import annotations

import contextlib
import os
import stat
import sys
from itertools import takewhile

import rtk
from rtk.core import spool
from rtk.core.files import digest, expire, write_atomically
from rtk.core.paths import data_dir, private_dir
from rtk.core.shell.flow import is_activation
from rtk.core.shell.words import is_plain, quote
from rtk.hooks.checks import FOLDER, LIFETIME, for_one_call
from rtk.hooks.checks.relay import MOST_BYTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from rtk.core.shell.flow import Step
    from rtk.core.shell.words import Word

_FIND_SPOOL = (
    "import os, sys; sys.path.append(sys.argv[1]); from rtk.core.spool import writable; "
    "path = writable(os.environ) + '/pipes'; os.makedirs(path, exist_ok=True); print(path)"
)

# Without the merging, the two streams of `2>&1` could change their order.
_PLAN = """[ -x %(python)s ] || return 0
_rtk_copies=%(folder)s
[ -w "$_rtk_copies" ] || _rtk_copies=$(%(python)s -IS -c %(find_spool)s %(package)s 2>/dev/null) || return 0
function _rtk_tool { if [ -n "$_rtk_merge" ]; then "$@" 2>&1; else "$@"; fi; }
function _rtk_copy {
  _rtk_file=$_rtk_copies/%(key)s.$1
  shift
  if [ /dev/fd/1 -ef /dev/fd/2 ]; then _rtk_merge=1; else _rtk_merge=; fi
  if _rtk_tool "$@" | { %(python)s -IS %(relay)s "$_rtk_file" || command cat; } 2>/dev/null
  then _rtk_result=${PIPESTATUS[0]-${pipestatus[1]}}
  else _rtk_result=${PIPESTATUS[0]-${pipestatus[1]}}
  fi
  { echo "$_rtk_result" >>"$_rtk_file.status"; } 2>/dev/null || :
  return "$_rtk_result"
}
"""

# A function of the same name, the user's or a safety rule's, is put back for as long as the command runs.
_WRAPPER = """_rtk_before_%(number)d=$(typeset -f %(name)s 2>/dev/null) || :
function _rtk_wrap_%(number)d {
  function %(name)s {
    unset -f %(name)s
    eval "$_rtk_before_%(number)d"
    if [ -p /dev/fd/1 ]; then case "$*" in %(cases)s esac; fi
    \\%(name)s "$@"
    set -- "$?"
    _rtk_wrap_%(number)d
    return "$1"
  }
}
if %(exists)s >/dev/null 2>&1; then _rtk_wrap_%(number)d; fi
"""


class Copy:
    """`status` is None if the tool was not seen to end. `partial`: the reader left early, or there was too much."""

    def __init__(self, step: Step, output: str, status: int | None, partial: bool) -> None:
        self.step, self.output, self.status, self.partial = step, output, status, partial


def _key(command: str, cwd: str) -> str:
    return digest(f"{cwd}\0{command}")


def _words(step: Step) -> list[Word]:
    """From the word that the shell looks up."""
    words = step.command.words
    return words[1:] if words[0].text == "time" else words


def arrange(command: str, cwd: str, steps: list[Step], checks: list[Step], env: Mapping[str, str]) -> None:
    by_name: dict[str, list[str]] = {}
    for step in checks:
        name = _words(step)[0].text
        if (pattern := _arguments(step, steps, checks)) and _can_wrap(name, steps):
            case = f'{pattern}) _rtk_copy {steps.index(step)} {name} "$@"; return;;'
            by_name.setdefault(name, []).append(case)
    if not by_name:
        return
    key, folder = _key(command, cwd), private_dir(FOLDER, env)
    for each in _folders(env):
        expire(each, LIFETIME)
    discard(command, cwd, env)
    values = {
        "folder": folder,
        "key": key,
        "python": sys.executable,
        "relay": f"{os.path.dirname(__file__)}/relay.py",
        "find_spool": _FIND_SPOOL,
        "package": os.path.dirname(os.path.dirname(rtk.__file__)),
    }
    plan = for_one_call(command, cwd) + _PLAN % {name: quote(value) for name, value in values.items()}
    for number, (name, cases) in enumerate(by_name.items()):
        exists = _existence_test(name, next(step for step in checks if _words(step)[0].text == name), steps)
        plan += _WRAPPER % {"number": number, "name": name, "cases": " ".join(cases), "exists": exists}
    write_atomically(f"{folder}/{key}.sh", os.fsencode(plan), 0o600, durable=False)


def _arguments(step: Step, steps: list[Step], checks: list[Step]) -> str:
    """A pattern for `$*`, if one can tell this use of the program from the others. Some clients read from a pipe."""
    text, is_whole = _known_start(step)
    for other in steps:
        if other.argv and other not in checks and _words(other)[0].text == _words(step)[0].text:
            its_text, its_whole = _known_start(other)
            may_be_same = (its_text.startswith(text) and not is_whole) or (text.startswith(its_text) and not its_whole)
            if (may_be_same or text == its_text) and ("pipe" in other.command.within or not other.command.redirected):
                return ""
    return quote(text) + ("" if is_whole else "*")


def _known_start(step: Step) -> tuple[str, bool]:
    """The arguments up to the first that the shell expands, and whether that is all of them."""
    args = _words(step)[1:]
    known = [word.best for word in takewhile(lambda word: word.literal is not None, args)]
    return " ".join(known), len(known) == len(args)


def _can_wrap(name: str, steps: list[Step]) -> bool:
    """Not where the line would see the function, or trace it."""
    if not is_plain(name) or name[0] in "-=%" or name in ("command", "builtin", "exec", "noglob"):
        return False
    for step in steps:
        if (
            step.name in ("type", "which", "command", "whence", "where", "hash", "declare", "typeset")
            and name in step.argv
        ):
            return False
        if step.name in ("set", "setopt") and any(_traces(word) for word in step.argv[1:]):
            return False
    return True


def _traces(option: str) -> bool:
    return option in ("xtrace", "verbose") or (option[:1] == "-" and ("x" in option or "v" in option))


def _existence_test(name: str, step: Step, steps: list[Step]) -> str:
    """Inside a function, the shell would word its "command not found" differently."""
    if "/" in name:
        path = quote(os.path.join(step.cwd or "", name))
        return f'[ -z "${{_rtk_posix-}}" ] && [ -x {path} ]'  # in POSIX mode, no function can have such a name
    scripts = [each for each in steps[: steps.index(step)] if is_activation(each.argv) and each.literal]
    if not scripts and ("PATH" in step.variables or step.unsure):
        return ":"
    programs = [os.path.join(each.cwd or "", os.path.dirname(each.argv[1]), name) for each in scripts]
    return "".join(f"[ -x {quote(program)} ] || " for program in programs) + f"command -v {name}"


def _folders(env: Mapping[str, str]) -> list[str]:
    folders = [f"{data_dir(env)}/{FOLDER}", *(f"{folder}/pipes" for folder in spool.existing(env))]
    return [folder for folder in folders if os.path.isdir(folder) and not os.path.islink(folder)]


def is_arranged(command: str, cwd: str, env: Mapping[str, str]) -> bool:
    return os.path.exists(f"{data_dir(env)}/{FOLDER}/{_key(command, cwd)}.sh")


def read(command: str, cwd: str, steps: list[Step], checks: list[Step], env: Mapping[str, str]) -> list[Copy]:
    found = []
    for folder in _folders(env):
        for step in checks:
            path = f"{folder}/{_key(command, cwd)}.{steps.index(step)}"
            if lines := _text(f"{path}.status").split():
                statuses = [int(line) for line in lines if line.isdecimal()]  # several after a loop
                status = next((each for each in statuses if each), 0) if statuses else None
                found.append(Copy(step, _text(f"{path}.out"), status, "partial" in lines))
    return found


def _text(path: str) -> str:
    """The sandboxed command could have put a link to any file here."""
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            facts = os.fstat(file.fileno())
            is_own = stat.S_ISREG(facts.st_mode) and facts.st_nlink == 1
            return file.read(MOST_BYTES).decode("utf-8", "replace") if is_own else ""
    except OSError:
        return ""


def discard(command: str, cwd: str, env: Mapping[str, str]) -> None:
    key = _key(command, cwd)
    for folder in _folders(env):
        for name in os.listdir(folder):
            if name.startswith(key):
                with contextlib.suppress(OSError):
                    os.unlink(f"{folder}/{name}")
