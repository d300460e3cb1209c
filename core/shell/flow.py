"""What is known at each command of a script: its folder, its variables, and whether names still mean programs."""

from __future__ import annotations

import os

from rtk.core.paths import home
from rtk.core.shell.launchers import is_assignment, launch
from rtk.core.shell.programs import basename

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from rtk.core.shell.model import Command, Script
    from rtk.core.shell.words import Word

_TRANSPARENT = frozenset("env time timeout nice nohup command stdbuf exec noglob nocorrect".split())
_UPSET_PYTHON = frozenset(
    "PYTHONHOME PYTHONVERBOSE PYTHONINSPECT PYTHONPROFILEIMPORTTIME LD_PRELOAD LD_DEBUG DYLD_INSERT_LIBRARIES".split()
)
_KEEP_FUNCTIONS = frozenset({"time", "noglob", "nocorrect"})  # the shell's own words; any other prefix is a program
_CHANGE_ENVIRONMENT = {  # shell functions that tools install, with the subcommands that change PATH
    "conda": "activate deactivate", "mamba": "activate deactivate", "micromamba": "activate deactivate",
    "module": "load add unload rm swap switch purge restore use", "ml": "", "spack": "load unload env",
    "nvm": "use install i deactivate", "fnm": "use", "sdk": "use env", "rvm": "use", "chruby": "", "gvm": "use",
    "pyenv": "shell activate deactivate", "rbenv": "shell", "asdf": "shell", "mise": "shell sh",
    "workon": "", "mkvirtualenv": "", "deactivate": "",
}  # fmt: skip
_DECLARING = frozenset({"export", "declare", "typeset", "local", "readonly"})


class Step:
    """A command past its prefixes: in `A=1 timeout 5 git log`, `argv` is [git, log].

    cwd: None where an earlier `cd` cannot be followed.
    variables: what the script has set so far, prefixes included; None for a value that only the shell knows.
    redefined: a function or an alias of this script has the command's name.
    unsure: a sourced file or `eval` may have defined anything.
    after_function: an earlier command was a shell function, such as `conda activate`, `module load` or one of the
        script's own, and may have changed PATH and other variables.
    path_lost: PATH may no longer lead to rtk, or a variable or limit meant for the tool would act on rtk itself.
    diverted: an `exec` has redirected the shell's output.
    """

    __slots__ = (
        "after_function", "argv", "command", "cwd", "diverted", "name", "path_lost", "prefixes", "redefined", "unsure",
        "variables", "words",
    )  # fmt: skip

    def __init__(self, command: Command, cwd: str | None, variables: dict[str, str | None]) -> None:
        self.command, self.cwd = command, cwd
        self.variables = variables | _assigned(command.assignments)
        self.redefined = self.unsure = self.diverted = self.after_function = False
        self.path_lost = _loses_path(command.assignments)
        self.prefixes: list[str] = []
        self.words = command.words
        self.argv = [word.best for word in self.words]
        while self.argv and _is_transparent(self.argv) and (inner := launch(self.argv)):
            self._skip(inner.start)
            self.cwd = None if inner.moves else self.cwd
        self.name = basename(self.argv[0]) if self.argv else ""

    def _skip(self, count: int) -> None:
        name, options = basename(self.argv[0]), self.argv[1:count]
        settings = [word for word in self.words[1:count] if is_assignment(word.best)]
        self.variables |= _assigned(settings)
        self.path_lost |= _loses_path(settings)
        flags = [option for option in options if option.startswith("-")]
        if name == "env":
            self.path_lost |= any(flag in ("-", "-P") or "i" in flag or "PATH" in flag for flag in flags)
            self.path_lost |= "PATH" in options
        self.path_lost |= name in ("command", "exec") and bool(flags)
        self.prefixes.append(name)
        self.words, self.argv = self.words[count:], self.argv[count:]

    @property
    def literal(self) -> bool:
        return all(word.literal is not None for word in self.words)

    @property
    def shell_word(self) -> Word | None:
        """The word that the shell looks up as a function: `timeout` in `time timeout 5 make`."""
        return next((word for word in self.command.words if word.text not in _KEEP_FUNCTIONS), None)

    @property
    def reaches_reader(self) -> bool:
        """Whether the output goes straight to the model."""
        command = self.command
        hidden = command.within & {"pipe", "substitution", "function", "background"}
        if "nohup" in self.prefixes:  # on a terminal it writes to nohup.out
            return False
        return not (hidden or self.diverted or command.redirected or command.has_heredoc)


def _is_transparent(argv: list[str]) -> bool:
    return basename(argv[0]) in _TRANSPARENT or argv[:2] in (["builtin", "command"], ["builtin", "exec"])


def _assigned(words: list[Word]) -> dict[str, str | None]:
    return {
        word.best.partition("=")[0].removesuffix("+"): None if word.value is None else word.value.partition("=")[2]
        for word in words
    }


def _loses_path(words: list[Word]) -> bool:
    for word in words:
        name, _, value = word.text.strip('"').partition("=")
        parts = value.replace('"', "").split(":")
        if name in _UPSET_PYTHON:
            return True
        if name.strip("'") in ("PATH", "path") and not {"$PATH", "${PATH}"}.intersection(parts):
            return True
    return False


def is_activation(argv: list[str]) -> bool:
    return len(argv) == 2 and argv[0] in ("source", ".") and argv[1].strip('"').endswith("bin/activate")


def changes_environment(argv: list[str]) -> bool:
    verbs = _CHANGE_ENVIRONMENT.get(argv[0]) if argv else None
    return verbs is not None and (not verbs or any(word in verbs.split() for word in argv[1:3]))


def follow(script: Script, cwd: str | None, env: Mapping[str, str]) -> list[Step]:
    steps: list[Step] = []
    folders: dict[tuple[int, ...], str | None] = {(): cwd or None}
    conditional_cd = False
    variables: dict[str, str | None] = {}
    names = set(script.functions)
    unsure = path_lost = diverted = after_function = False
    for command in script.commands:
        scope = command.scope
        while scope not in folders:
            scope = scope[:-1]
        if conditional_cd and command.joiner not in ("&&", "|") and command.scope == scope:
            folders[scope] = None
        step = Step(command, folders[scope], variables)
        steps.append(step)
        step.redefined = bool(command.words) and command.words[0].best in names
        step.redefined |= step.prefixes == ["time"] and step.argv[0] in names
        step.after_function = after_function
        if step.redefined or changes_environment(step.argv):
            after_function, variables = True, variables if step.redefined else variables | {"PATH": None}
        name, arguments = step.name, step.words[1:]
        if name in ("cd", "pushd", "popd") or step.argv[:2] == ["builtin", "cd"]:
            certain = not command.within & {"loop", "branch", "function"} and command.joiner != "||"
            folders[command.scope] = _moved(step, env) if certain else None
            conditional_cd = bool(command.joiner)
        elif name in _DECLARING or not name:
            settings = [word for word in arguments if "=" in word.text] if name else command.assignments
            variables = variables | _assigned(settings)
            path_lost |= _loses_path(settings)
        elif name in ("unset", "read"):
            variables = variables | dict.fromkeys(step.argv[1:])
            path_lost |= "PATH" in step.argv
        elif name == "ulimit":
            path_lost |= not {"-c", "-s", "unlimited"}.intersection(step.argv)
        elif name == "alias":
            names.update(word.partition("=")[0].strip("'\"") for word in step.argv[1:])
        elif is_activation(step.argv):
            variables = variables | {"PATH": None, "VIRTUAL_ENV": None}
        elif step.argv[0] in ("source", ".", "eval", "hash", "enable") or step.redefined:
            unsure |= not step.redefined
            folders[command.scope] = None
        elif name == "exec":
            diverted |= command.redirected
        step.unsure, step.diverted = unsure, diverted
        step.path_lost |= path_lost or "rtk" in names
    _spread_over_loops(steps)
    return steps


def _spread_over_loops(steps: list[Step]) -> None:
    """In a loop or a function, a later command runs before an earlier one."""
    repeated = [step for step in steps if step.command.within & {"loop", "function"}]
    moves = any(step.name in ("cd", "pushd", "popd") and not step.command.scope for step in repeated)
    for step in repeated:
        last = steps[-1] if "function" in step.command.within else repeated[-1]
        step.unsure |= last.unsure
        step.after_function |= last.after_function
        step.diverted |= last.diverted
        step.path_lost |= last.path_lost
        if moves or "function" in step.command.within:
            step.cwd = None


def _moved(step: Step, env: Mapping[str, str]) -> str | None:
    words = [word for word in step.words[1:] if word.text != "--"]
    if step.name != "cd" or len(words) > 1 or "HOME" in step.variables or "CDPATH" in step.variables:
        return None
    target = expanded(words[0], env) if words else home(env)
    if not target or target.startswith("-") or (env.get("CDPATH") and target[0] not in "/."):
        return None
    return os.path.normpath(os.path.join(step.cwd or "", target)) if step.cwd or target[0] == "/" else None


def expanded(word: Word, env: Mapping[str, str]) -> str | None:
    """A literal word, or one whose only expansion is a leading tilde."""
    if word.value and word.text[:2] in ("~", "~/") and not any(char in word.value for char in "*?[{"):
        return home(env) + word.value[1:]
    return word.literal
