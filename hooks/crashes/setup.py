"""Shell text for one call, which prepares for a crash or a hang and leaves the command's own text alone."""

from __future__ import annotations

import os
import resource
import time
from collections.abc import Sequence
from functools import lru_cache

from rtk.core.files import FileProblem, read_bytes
from rtk.core.paths import project_root, which
from rtk.core.shell.flow import Step
from rtk.core.shell.programs import is_python
from rtk.core.shell.words import is_plain, join, known_start, quote
from rtk.hooks.crashes import suspects
from rtk.hooks.plan import Plan
from rtk.hooks.prelude.text import shipped_text

_HEAD_START = 0.5


class Setup:
    """Collects the shell text for one call. `found` are its commands that may run the project's code."""

    def __init__(self, plan: Plan, found: Sequence[Step]) -> None:
        self._plan, self._found = plan, found
        self._parts: list[str] = []
        self._search_path = plan.env.get("PATH", "")
        self._in_background = {step.name for step in plan.steps if "background" in step.command.within}
        uses_descriptors = any(
            each.descriptor in ("6", "7") for command in plan.script.commands for each in command.redirects
        )
        self._may_wrap = not (uses_descriptors or "trap" in (step.name for step in plan.steps))

    @property
    def script(self) -> str:
        return "\n".join(self._parts)

    def explain_dumps(self) -> bool:
        """Have the dumps explained that the user has asked for. rtk never asks for one. True if there may be any."""
        plan = self._plan
        limits = [step.argv[-1] for step in plan.steps if step.name == "ulimit" and _sets_core_limit(step.argv)]
        wanted = limits[-1] != "0" if limits else _core_limit(plan.call.caller.pid) != 0
        if not wanted:
            return False
        from rtk.core.gdb import dumps

        names = dumps.naming()
        if names is None or not which("gdb", self._search_path):
            return False
        folders = [names.folder] if names.folder else self._folders()
        places = " ".join(f"{quote(folder)}/{names.name}" for folder in folders)
        explain = f'"$_rtk_path" gdb --unasked --dumps-since {time.time():.3f} -- {join(folders)} </dev/null'
        self._parts.append(
            f"""function _rtk_dumps {{
  [ -z "${{ZSH_VERSION-}}" ] || setopt local_options null_glob
  local _rtk_file
  for _rtk_file in {places}; do [ ! -f "$_rtk_file" ] || {{ {explain}; return; }}; done
}}"""
        )
        return True

    def _folders(self) -> list[str]:
        """Those in which the call's commands run."""
        cwd = self._plan.call.cwd
        return list(dict.fromkeys([*(step.cwd or cwd for step in self._found), cwd, project_root(cwd)]))

    def watch_zsh(self) -> None:
        if self._may_wrap:
            self._parts.append(shipped_text("crashes/zsh.sh"))

    def watch_timeouts(self) -> None:
        timed = [step for step in self._found if suspects.timeout_at(step) is not None]
        background = any(
            "timeout" in step.prefixes and "background" in step.command.within for step in self._plan.steps
        )
        if not (timed and self._may_wrap) or background or not os.path.isdir("/proc/self"):
            return
        program = which("timeout", self._search_path)
        branches = [branch for step in timed if not suspects.is_other_runtime(step) and (branch := _branch(step))]
        if branches and program and _holds(program, b"GNU coreutils") and not _holds(program, b"uutils"):
            cases = "\n".join([*branches, '*) command timeout "$@";;'])
            self._define("timeout", f'case "$* " in\n{cases}\nesac', shipped_text("crashes/timed.sh"))

    def trace(self, options_of: dict[Step, str]) -> None:
        """Run these commands under `rtk gdb`. A function stands in for each name, and tells them by their words."""
        cases: dict[str, list[str]] = {}
        for step, options in options_of.items():
            words = [word for word in step.command.words if word.text != "time"]
            name = words[0].text
            if self._may_wrap and is_plain(name) and name not in suspects.SHELLS_OWN:
                run = f'_rtk_traced {quote(options.strip())} {name} "$@"'
                start, is_whole = known_start(words[1:])
                cases.setdefault(name, []).append(f"{quote(start)}{'' if is_whole else '*'}) {run};;")
        if cases:
            self._parts.append(shipped_text("crashes/traced.sh"))
        for name, branches in cases.items():
            body = f'case "$*" in {" ".join(branches)} *) _rtk_untraced {name} "$@";; esac'
            self._parts.append(f"_rtk_is_users {name} || function {name} {{ {body}; }}")

    def watch_status(self, step: Step) -> None:
        """No shell tells of a crash before a pipe, and zsh's trap may miss one whose status is tested."""
        runs_script = is_python(step.name) and step.argv[1:2] != ["-m"]
        nameable = is_plain(step.argv[0]) and step.name not in self._in_background and not step.prefixes
        if not (self._may_wrap and nameable):
            return
        body = f'_rtk_piped {step.argv[0]} "$@"'
        is_own = runs_script or "/" in step.argv[0]
        path = suspects.own_program(step, self._plan.env)
        if path and not os.path.exists(path) and not suspects.built_earlier(step, self._plan.steps):
            return  # inside a function, the shell would word its error differently
        if "pipe" in step.command.within:
            if is_own or suspects.found_on_path(step, self._search_path):
                self._define(step.argv[0], body, shipped_text("crashes/piped.sh"))
        elif is_own and self._is_tested(step):
            self._define(step.argv[0], body, shipped_text("crashes/piped.sh"), unless='[ -z "${ZSH_VERSION-}" ]')

    def _is_tested(self, step: Step) -> bool:
        steps = self._plan.steps
        following = steps[steps.index(step) + 1 :][:1]
        in_a_list = any(each.command.joiner in ("&&", "||") for each in following)
        is_negated = "negation" in self._plan.script.constructs
        return in_a_list or is_negated or bool(step.command.within & {"branch", "loop"})

    def _define(self, name: str, body: str, needs: str = "", unless: str = "false") -> None:
        if needs and needs not in self._parts:
            self._parts.append(needs)
        self._parts.append(f"{unless} || typeset -f {name} >/dev/null || function {name} {{\n{body}\n}}")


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


def _sets_core_limit(argv: list[str]) -> bool:
    return len(argv) > 2 and argv[-1][:1] != "-" and any(word[:1] == "-" and "c" in word for word in argv[1:])


def _core_limit(pid: int) -> int:
    """The client's soft limit, which its shell inherits."""
    try:
        return resource.prlimit(pid, resource.RLIMIT_CORE)[0]
    except (OSError, AttributeError):
        return resource.getrlimit(resource.RLIMIT_CORE)[0]


def _holds(path: str, text: bytes) -> bool | None:
    """None if the file cannot be read."""
    try:
        return _search(path, os.stat(path).st_mtime_ns, text)
    except (OSError, FileProblem):
        return None


@lru_cache(maxsize=64)
def _search(path: str, changed: int, text: bytes) -> bool:
    return text in read_bytes(path, 64 << 20)
