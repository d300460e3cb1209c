"""The commands of a call that may run the project's native code, and the `rtk gdb` command for one of them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from rtk.core.gdb.elf import Executable, examine
from rtk.core.paths import is_installed, project_root, which
from rtk.core.programs import program
from rtk.core.shell.flow import Step, expanded
from rtk.core.shell.launchers import SHELLS, find_commands, launch, layers
from rtk.core.shell.model import Script
from rtk.core.shell.programs import is_python, program_name, without_global_options
from rtk.core.shell.words import quote
from rtk.filters.table import TOOLS
from rtk.safety.writes import only_reads

_SYSTEM_FOLDERS = ("/usr/bin", "/bin", "/usr/sbin", "/sbin")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
SHELLS_OWN = ("command", "builtin", "exec", "noglob", "nocorrect")


def unwrapped(step: Step) -> list[str]:
    """The command without the wrapper that the rewrite route has put before it."""
    is_wrapper = step.argv[:1] == ["rtk"] and len(step.argv) > 1 and step.argv[1] in TOOLS
    return step.argv[1:] if is_wrapper else step.argv


def _innermost(step: Step) -> list[str]:
    *_, argv = layers(unwrapped(step))
    return next((argv[start:end] for start, end in find_commands(argv)), argv)


def _is_own(word: str) -> bool:
    """A path, or a variable that may hold one."""
    return ("/" in word or word.lstrip('"').startswith("$")) and not is_installed(word)


def _runs_native_or_python(step: Step) -> bool:
    if not step.argv:
        return False
    argv = _innermost(step)
    name = program_name(argv[0])
    known = program(name)
    if known.running_subcommands:
        words = [word for word in without_global_options(argv)[1:] if word[:1] != "+"]
        return bool(words) and words[0] in known.running_subcommands
    return known.has("runs_native") or name in SHELLS or is_python(name) or _is_own(argv[0])


def is_other_runtime(step: Step) -> bool:
    return program(program_name(_innermost(step)[0])).has("runs_runtime")


def found_on_path(step: Step, search_path: str) -> bool:
    """A program that is neither the system's nor a tool that rtk knows, so the user may have built it."""
    path = _is_unknown(step) and which(step.argv[0], search_path)
    return bool(path and os.path.dirname(path) not in _SYSTEM_FOLDERS)


def _is_unknown(step: Step) -> bool:
    return not (step.name in TOOLS or step.name == "rtk" or step.redefined or only_reads(step.argv, True))


def _ends_unseen(step: Step, env: Mapping[str, str]) -> bool:
    """Elsewhere the shell tells of a crash, and PATH need not be searched."""
    if "pipe" not in step.command.within and "timeout" not in step.prefixes:
        return False
    search_path = env.get("PATH", "")
    if ("PATH" in step.variables or step.unsure) and _is_unknown(step) and not which(step.argv[0], search_path):
        return True
    return found_on_path(step, search_path)


def among(steps: Sequence[Step], env: Mapping[str, str]) -> list[Step]:
    return [
        step
        for step in steps
        if step.argv and (_runs_native_or_python(step) or is_other_runtime(step) or _ends_unseen(step, env))
    ]


def own_program(step: Step, env: Mapping[str, str]) -> str | None:
    """The path of a program that the command names by a path, unless it is an installed one."""
    named = expanded(step.words[0], env) if step.words else None
    if not named or "/" not in named or step.cwd is None:
        return None
    path = os.path.normpath(os.path.join(step.cwd, named))
    return None if is_installed(path, project_root(step.cwd)) else path


def built_earlier(step: Step, steps: Sequence[Step]) -> bool:
    """Then its file, if there is one, does not tell what will run."""
    return any(program(each.name.rstrip("-0123456789")).has("builds") for each in steps[: steps.index(step)])


def executable(step: Step, steps: Sequence[Step], env: Mapping[str, str]) -> Executable | None:
    path = own_program(step, env)
    return examine(path) if path and not built_earlier(step, steps) else None


def timeout_at(step: Step) -> int | None:
    """The index of a `timeout` that the shell itself starts."""
    first = [word.text for word in step.command.words[:2]]
    return 0 if step.prefixes[:1] == ["timeout"] else 1 if first == ["time", "timeout"] and step.prefixes else None


def time_limit(step: Step) -> tuple[list[str], float]:
    """The options and duration of the `timeout` that starts a command, and its seconds; 0 if they are not plain."""
    at = timeout_at(step)
    words = step.command.words[at:]
    inner = None if at is None else launch([word.best for word in words])
    if inner is None or any(word.literal is None for word in words[1 : inner.start - 1]):
        return [], 0
    own = [word.best for word in words[1 : inner.start]]
    number, unit = (own[-1][:-1], own[-1][-1]) if own[-1][-1:].isalpha() else (own[-1], "s")
    is_number = number.isascii() and number.replace(".", "", 1).isdigit()
    seconds = float(number) * _SECONDS.get(unit, 0) if is_number else 0
    return own, seconds if 0.01 <= seconds < 1e6 else 0


def gdb_command(step: Step, script: Script, cwd: str, options: str = "") -> str:
    """What to type, in backticks. `cwd` is where the call started; a `cd` in it may have lasted."""
    prefix, command = f"rtk gdb {options}-- ", step.command
    moved = any(each.words and each.words[0].text in ("cd", "pushd") for each in script.commands)
    sets_up = any(
        not each.words or each.words[0].text in ("export", "source", ".", "ulimit", "conda") for each in script.commands
    )
    needs_rest = command.within & {"loop", "function"} or command.joiner == "|" or command.has_heredoc or sets_up
    if needs_rest or step.cwd is None:
        end, at = step.words[0].start, timeout_at(step)
        replaces_timeout = options and at is not None and step.prefixes[-1] == "timeout"  # which would end rtk first
        text, folder = script.edited([(command.words[at or 0].start if replaces_timeout else end, end, prefix)]), cwd
    else:
        settings = [f"{name}={quote(value)}" for name, value in step.variables.items() if value is not None]
        settings += [word.text for word in command.assignments if word.value is None]
        inputs = [
            f"{each.operator} {each.target.text}"
            for each in command.redirects
            if each.descriptor == "0" and each.target
        ]
        text = " ".join([*settings, prefix + " ".join(word.text for word in step.words), *inputs])
        folder = step.cwd
    if "\n" in text:
        return f"`{prefix}` before `{step.words[0].text}`"
    return f"`cd {quote(folder)} && {text}`" if moved else f"`{text}`"
