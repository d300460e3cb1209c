"""Shell text for one call, which prepares for a crash or a hang and leaves the command's own text alone."""

from __future__ import annotations

import os
import re
import resource
import time
from functools import lru_cache

from rtk.core.files import FileProblem, read_bytes
from rtk.core.gdb import dumps
from rtk.core.gdb.core_file import MOST_BYTES
from rtk.core.paths import home, project_root, repository_root, which
from rtk.core.shell.programs import basename, is_python
from rtk.core.shell.words import is_plain, join, quote
from rtk.hooks.crashes import collectors, suspects
from rtk.safety.project import git_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from rtk.core.shell.flow import Step
    from rtk.hooks.draft import Draft

_MOST_TESTED = 150  # folders that the exit trap looks into by itself
_STAYS_BEHIND = frozenset("nohup setsid tmux screen disown".split())
_HEAD_START = 0.5

# At the limit the watcher stops timeout's process group, so the program gets no extra time. timeout's own timer, set a
# little later, then ends it in the usual way. Until the limit the watcher only waits, in a builtin.
# zsh resumes a child that stops, so there a second timeout with no limit stands in between.
_TIMED = r"""
function _rtk_timed {
  local _rtk_limit=$1; shift
  [ -z "${ZSH_VERSION-}" ] || set -- --foreground 0 timeout "$@"
  { ( [ -z "${ZSH_VERSION-}" ] || { zmodload -F zsh/system p:sysparams; BASHPID=${sysparams[pid]}; }
      echo "${BASHPID-}"; unset -f timeout; exec timeout "$@" >&6 2>&7 6>&- 7>&- ) && echo 0 || echo $?
  } | _rtk_await
} 6>&1 7>&2 2>/dev/null
function _rtk_await {
  local _rtk_pid _rtk_ended=
  read -r _rtk_pid
  if ! read -r -t "$_rtk_limit" _rtk_ended; then
    [ -z "${ZSH_VERSION-}" ] || read -r _rtk_pid <"/proc/$_rtk_pid/task/$_rtk_pid/children" || :
    if [ -n "$_rtk_pid" ] && kill -STOP -- "-$_rtk_pid"; then
      ( umask 077; "$_rtk_path" gdb --pid "$_rtk_pid" --timeout "$_rtk_limit" </dev/null >>"$_rtk_reports" ) || :
      kill -CONT "$_rtk_pid" || :
    fi
    read -r _rtk_ended || :
  fi
  return "${_rtk_ended:-1}"
}
"""
# No shell tells of a crash before a pipe. The message of this function's shell is kept out of the pipe.
_PIPED = r"""
function _rtk_piped {
  local _rtk_ended=0
  command "$@" 2>&7 7>&- || _rtk_ended=$?
  case $_rtk_ended in 132|134|135|136|137|139)
    ( umask 077; echo "rtk: $1 was killed by SIG$(kill -l "$_rtk_ended")" >>"$_rtk_reports" );;
  esac
  return "$_rtk_ended"
} 7>&2 2>/dev/null
"""


def roots(steps: Sequence[Step], cwd: str, env: Mapping[str, str]) -> list[str]:
    """Where to look for dumps: the commands' folders, those that they name, and the project."""
    found = [step.cwd for step in steps if step.cwd]
    for step in steps:
        named = [step.argv[at + 1] for at, word in enumerate(step.argv[:-1]) if word in ("-C", "--test-dir", "--build")]
        found += [os.path.normpath(os.path.join(step.cwd or cwd, folder)) for folder in named]
    project = project_root(cwd)
    return list(dict.fromkeys([*found, cwd, *([] if project in ("/", home(env)) else [project])]))


def may_move(found: Sequence[Step], steps: Sequence[Step], env: Mapping[str, str]) -> bool:
    """Whether a process may crash in another folder than its command's."""
    return not all((program := suspects.executable(step, steps, env)) and program.stays for step in found)


class Setup:
    """`dumps_on` says that the kernel will dump for this call, and `removes_dumps` that rtk asked it to."""

    def __init__(self, draft: Draft, found: Sequence[Step]) -> None:
        self._draft, self._found = draft, found
        self._parts: list[str] = []
        self.dumps_on = self.removes_dumps = False
        self._names = dumps.naming()
        self._search_path = draft.env.get("PATH", "")
        self._has_gdb = which("gdb", self._search_path) is not None
        self._in_background = {step.name for step in draft.steps if "background" in step.command.within}
        uses_descriptors = any(
            each.descriptor in ("6", "7") for command in draft.script.commands for each in command.redirects
        )
        self._may_wrap = not (uses_descriptors or "trap" in (step.name for step in draft.steps))

    @property
    def script(self) -> str:
        if not self._parts:
            return ""
        # Another call in the same folder may start just now, and must not take this for its own.
        piece = max(re.findall(r"[\w ./=-]+", self._draft.text), key=len, default="")[:200]
        reports = f'_rtk_reports="${{TMPDIR:-/tmp}}/rtk-{os.urandom(6).hex()}"'
        return "\n".join([f"case $_rtk_script in *{quote(piece)}*) ;; *) return 0;; esac", reports, *self._parts, ""])

    def switch_dumps_on(self) -> None:
        draft, names = self._draft, self._names
        soft, hard = _core_limits(draft.request.caller.pid)
        limits = [step.argv for step in draft.steps if step.argv[:1] == ["ulimit"] and "-c" in step.argv]
        if not (names and self._has_gdb and hard) or any(argv[-1] == "0" for argv in limits):
            return
        folders = roots(self._found, draft.request.cwd, draft.env)
        deep = not names.folder and may_move(self._found, draft.steps, draft.env)
        listed = list(dumps.walk([names.folder] if names.folder else folders, names.name, dumps.NEAR if deep else 0))
        wanted_by_user = bool(soft or limits)
        if not wanted_by_user:
            if self._leaves_dumps() or (names.is_fixed and self._would_replace(names.name, listed)):
                return
            most = MOST_BYTES if hard == resource.RLIM_INFINITY else min(hard, MOST_BYTES)
            self._parts.append(f"ulimit -S -c {most >> 10} 2>/dev/null || :")  # zsh's blocks are half as large
        self.dumps_on, self.removes_dumps = True, not wanted_by_user
        places = [f"{quote(folder)}/{names.name}" for folder, _ in listed[:_MOST_TESTED]]
        for folder in folders if not names.folder else ():
            if not os.path.exists(folder):  # the call may make it
                places += [f"{quote(folder)}/{below}{names.name}" for below in ("", "*/", "*/*/")]
        options = f"--dumps-since {time.time():.3f}{' --keep' if wanted_by_user else ''}"
        self._parts.append(
            f"""function _rtk_dumps {{
  [ -z "${{ZSH_VERSION-}}" ] || setopt local_options null_glob
  local _rtk_file _rtk_look=$(($1 > {0 if deep else 128}))
  for _rtk_file in {" ".join(places)}; do [ ! -f "$_rtk_file" ] || _rtk_look=1; done
  [ "$_rtk_look" = 0 ] || "$_rtk_path" gdb {options} -- {join(folders)} </dev/null
}}"""
        )

    def _leaves_dumps(self) -> bool:
        """A job may crash after the call, and a later command may take a dump into a commit or an archive."""
        steps = self._draft.steps
        if self._in_background or any(_STAYS_BEHIND.intersection([step.name, *step.prefixes]) for step in steps):
            return True
        first = self._found[0]
        return collectors.follow(steps[0 if "loop" in first.command.within else steps.index(first) :], self._draft.cwd)

    def _would_replace(self, name: str, listed: Sequence[tuple[str, list[str]]]) -> bool:
        if any(files for _, files in listed):
            return True
        words = (word.best for step in self._draft.steps for word in step.command.words_and_targets)
        if any(basename(word) == name and not os.path.isdir(os.path.join(self._draft.cwd, word)) for word in words):
            return True
        root = repository_root(self._draft.cwd) if len(listed) >= dumps.NEAR else None
        return root is not None and _holds(f"{git_dir(root)}/index", f"/{name}\0".encode()) is not False

    def can_dump(self, step: Step) -> bool:
        if not (self.dumps_on and self._names):
            return False
        folder = self._names.folder or step.cwd or self._draft.cwd
        blocked = os.path.isdir(f"{folder}/{self._names.name}")
        return not blocked and (os.access(folder, os.W_OK) or not os.path.exists(folder))

    def watch_timeouts(self) -> None:
        timed = [step for step in self._found if suspects.timeout_at(step) is not None]
        background = any(
            "timeout" in step.prefixes and "background" in step.command.within for step in self._draft.steps
        )
        if not (timed and self._may_wrap) or background or not os.path.isdir("/proc/self"):
            return
        program = which("timeout", self._search_path)
        branches = [branch for step in timed if not suspects.is_other_runtime(step) and (branch := _branch(step))]
        if branches and program and _holds(program, b"GNU coreutils"):
            cases = "\n".join([*branches, '*) command timeout "$@";;'])
            self._define("timeout", f'case "$* " in\n{cases}\nesac', _TIMED)

    def trace(self, step: Step, options: str) -> None:
        if self._has_gdb and self._may_wrap and self._is_alone(step):
            command = f'"$_rtk_path" gdb {options}-- {step.argv[0]} "$@"'
            self._define(step.argv[0], f"{{ {command} 2>&7 7>&-; }} 7>&2 2>/dev/null")  # or the shell would quote this

    def watch_pipe(self, step: Step) -> None:
        runs_script = is_python(step.name) and step.argv[1:2] != ["-m"]
        nameable = is_plain(step.argv[0]) and step.name not in self._in_background and not step.prefixes
        is_own = runs_script or "/" in step.argv[0] or suspects.found_on_path(step, self._search_path)
        if "pipe" in step.command.within and self._may_wrap and nameable and is_own:
            self._define(step.argv[0], f'_rtk_piped {step.argv[0]} "$@"', _PIPED)

    def _is_alone(self, step: Step) -> bool:
        """A function stands in for every use of its name."""
        alone = [each.argv[:1] for each in self._draft.steps].count(step.argv[:1]) == 1
        return alone and is_plain(step.argv[0]) and not step.prefixes

    def _define(self, name: str, body: str, needs: str = "") -> None:
        if needs and needs not in self._parts:
            self._parts.append(needs)
        self._parts.append(f"typeset -f {name} >/dev/null || function {name} {{\n{body}\n}}")


def _branch(step: Step) -> str:
    """The case for one `timeout OPTIONS DURATION PROGRAM`, as it is spelled."""
    words, seconds = suspects.time_limit(step)
    if not words or any(word.startswith(("-f", "--f")) for word in words):  # --foreground makes no process group
        return ""
    program = step.command.words[(suspects.timeout_at(step) or 0) + len(words) + 1].literal
    rest = f" {program} " if program else " "
    if not seconds:  # only the shell knows the duration, and it can add to whole seconds
        limit, options = f"${{{len(words)}%s}}", "".join(f"{word} " for word in words[:-1])
        return (
            f'{quote(options)}[1-9]*{quote(rest)}*) case {limit} in *[!0-9]*|???????*) command timeout "$@";; *)\n'
            f"local _rtk_given={limit}; shift {len(words)}\n"
            f'_rtk_timed "$_rtk_given" {join(words[:-1])} "$_rtk_given.5" "$@"; esac;;'
        )
    spelled = " ".join(words) + rest
    later = join([*words[:-1], f"{seconds + _HEAD_START:.3f}"])
    return f'{quote(spelled)}*) shift {len(words)}; _rtk_timed {seconds:g} {later} "$@";;'


def _core_limits(pid: int) -> tuple[int, int]:
    """The client's, which its shell inherits."""
    try:
        return resource.prlimit(pid, resource.RLIMIT_CORE)
    except (OSError, AttributeError):
        return resource.getrlimit(resource.RLIMIT_CORE)


def _holds(path: str, text: bytes) -> bool | None:
    """None if the file cannot be read."""
    try:
        return _search(path, os.stat(path).st_mtime_ns, text)
    except (OSError, FileProblem):
        return None


@lru_cache(maxsize=64)
def _search(path: str, changed: int, text: bytes) -> bool:
    return text in read_bytes(path, 64 << 20)
