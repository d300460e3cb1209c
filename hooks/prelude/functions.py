"""Shell functions, which take effect after the client has judged the command. They suit bash 3.2 and zsh.

A function takes a command to `rtk run` only if a safety rule may apply to it; any other call starts no Python.
Where no hook can replace output, functions also call the wrappers.
"""

from __future__ import annotations

import os
import re
import sys
import sysconfig

from rtk.core.config import Config
from rtk.core.discovery import Discovery
from rtk.core.files import BUILT_IN
from rtk.core.paths import own_executable
from rtk.core.shell.launchers import LAUNCHERS
from rtk.core.shell.words import is_plain, quote
from rtk.filters.table import TOOLS
from rtk.hooks.prelude.text import filled, shipped_text
from rtk.safety.rules.rule_set import RUN_TIME, RuleSet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Mapping

    from rtk.safety.rules.rule_set import Rule

_STARTERS = ("xargs", "find", "env", "timeout", "nice", "nohup", "sh", "bash", "zsh")
_SHELLS_OWN = frozenset("sudo doas cd command builtin exec time noglob nocorrect python".split())
_SCRIPTS = [name for name in TOOLS if name.endswith(".py")]
_PYTHON_RUNS_TOOL = f"case ${{1-}} in {'|'.join(['-m', *(f'*{name}' for name in _SCRIPTS)])}) true;; *) false;; esac"
_RUNS_TOOL = {
    **dict.fromkeys(("python", "python3"), _PYTHON_RUNS_TOOL),
    "node": 'case " $* " in *" --test "*) true;; *) false;; esac',
}
"""An interpreter is wrapped only for these, so that no other script waits for rtk to start."""
_EDGE = "[!A-Za-z0-9_.-]"

_STARTS = ("[;&|('`\n]", "[;&|\n] ", "\n  ")
_NOTICING = (
    "*command -[vV]*",  # it would print no path
    *(f"*{start}{word} *" for word in ("type", "which", "whence", "where", "time") for start in _STARTS),
    *(f"*set -{'[a-z]' * before}x*" for before in range(3)),  # it would trace the functions' own lines
    "*xtrace*",
    "*$!*",  # it would name a subshell, and `kill` would miss the program
    "*kill %*",
)
_NOTICING_TEXT = "|".join(each.strip("*").replace("$", r"\$") for each in _NOTICING)
NOTICING_PATTERNS = "|".join(re.sub(r"[ ;&|('`$!]", r"\\\g<0>", each).replace("\n", "$'\\n'") for each in _NOTICING)
"""The same test as `would_notice`, for a shell that finds no record of its call."""
_READERS = frozenset({"cat", "head"})  # the agent edits from a file's text


def would_notice(command: str) -> bool:
    """Whether the call runs `type`, `which` or the like, and would see the functions. It then gets none."""
    return re.search(_NOTICING_TEXT, f"'{command}") is not None


def _acting(rules: RuleSet) -> list[Rule]:
    return [rule for rule in rules.active if rule.action in (*RUN_TIME, "block")]


def guarded_names(rules: RuleSet, config: Config) -> set[str]:
    """The programs that get a function for the safety rules: those that a rule names, and those that start others."""
    named = {pattern[0] for rule in _acting(rules) for pattern in rule.patterns if is_plain(pattern[0])}
    return (
        named | set(_STARTERS) | _first_words([*LAUNCHERS, *config.words("hooks.transparent_prefixes")])
    ) - _SHELLS_OWN


def _first_words(commands: Iterable[str]) -> set[str]:
    return {word for command in commands for word in command.split()[:1] if is_plain(word)}


def wrapped_names() -> set[str]:
    programs = {name for name, tool in TOOLS.items() if not (tool.own or name in ("unittest", *_SCRIPTS))}
    return (programs | _first_words(LAUNCHERS) | {"python3", "pip3"}) - (_SHELLS_OWN - {"python"}) - set(_STARTERS) | {
        "find"
    }


def _guards(rules: RuleSet, config: Config, flags: str, wrapped: Collection[str] = ()) -> str:
    """`flags` go with each call of rtk. The names in `wrapped` are condensed where the model reads their output."""
    runner = f"run {flags}"
    triggers = {
        (program, _trigger(words)) for rule in _acting(rules) for program, *words in rule.patterns if is_plain(program)
    }
    patterns = "|".join(sorted(f"*{_EDGE}{name}{_EDGE}*{word}{'*' if word else ''}" for name, word in triggers)) or "-"
    # `$*` is joined with the first character of IFS, which the command may have emptied.
    test = f'function _rtk_names_rule {{ local IFS=" "; case " $* " in {patterns}) true;; *) false;; esac; }}'
    guarded = guarded_names(rules, config)
    definitions = [filled("prelude/client-find.sh", runner=runner)]
    launchers = guarded - {name for name, _ in triggers} - set(wrapped)
    definitions.append(filled("prelude/launchers.sh", names=" ".join(sorted(launchers)), runner=runner))
    for name in sorted(guarded.union(wrapped) - launchers):
        body = f'command {name} "$@"'
        if name in guarded:
            body = f'if _rtk_names_rule {name} "$@"; then _rtk {runner} -- {name} "$@"; else {body}; fi'
        if name in wrapped:
            tests = filter(None, [_RUNS_TOOL.get(name), "_rtk_for_model", f"_rtk_unaliased {name}"])
            body = f'if {" && ".join(tests)}; then _rtk {flags} {name} "$@"; else {body}; fi'
        # `function NAME` is safe from aliases. The user's own function stays in charge.
        exists = f" || ! command -v {name}" if name in wrapped else ""
        if name in guarded and name != "find":  # that may be the client's own, which client-find.sh has guarded
            definitions.append(f"! typeset -f {name} || _rtk_tell own:{name}")
        definitions.append(f"typeset -f {name}{exists} || function {name} {{ {body}; }}")
    for_model = shipped_text("prelude/for-model.sh") if wrapped else ""
    return "\n".join([for_model, test, "{", *definitions, "} >/dev/null 2>&1"])


def for_prelude(rules: RuleSet, config: Config, condense: bool) -> str:
    """With `condense`, the functions also call the wrappers."""
    guards = _guards(rules, config, "--function --call=$_rtk_call", wrapped_names() - _READERS if condense else ())
    typed = shipped_text("output/typed.sh")
    return f'{_calling_rtk()}if [ -n "$_rtk_guards" ]; then\n{guards}\nfi\n{typed}'


def _calling_rtk() -> str:
    return filled("prelude/call-rtk.sh", unchanged=_installation_test())


def _installation_test() -> str:
    """Shell text that is true while the files that rtk starts from are as they are now."""
    python = sys.executable
    dispatcher = f"{os.path.dirname(BUILT_IN)}/bin/main.py"
    path_file = f"{sysconfig.get_path('purelib')}/00-rtk.pth"
    tests = [f"[ {quote(python)} -ef {quote(os.path.realpath(python))} ]"]
    tests += [f"[ -s {quote(path)} ]" for path in (os.__file__, dispatcher, path_file) if os.path.exists(path)]
    for path in (own_executable(), dispatcher):
        tests.append(f'{{ [ -z "${{_rtk_self-}}" ] || [ ! {quote(path)} -nt "$_rtk_self" ]; }}')
    return " && ".join(tests)


def definitions(cwd: str, env: Mapping[str, str]) -> str:
    """For `rtk init --functions`, and for agents that rtk has no hooks for."""
    config = Config(cwd, env)
    rules = RuleSet(Discovery(cwd, env, config).rules(), config)
    guards = _guards(rules, config, "--function --stash-entries", wrapped_names())
    return f"_rtk_path={quote(own_executable())}\n{_calling_rtk()}{guards}\n"


def _trigger(words: list[str]) -> str:
    """A word that the arguments must hold for the pattern to match, or "" where any may."""
    return words[0] if words and words[0].isascii() and (words[0].isalpha() or words[0] == "-delete") else ""
