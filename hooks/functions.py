"""Shell functions, which take effect after the client has judged the command. They suit bash 3.2 and zsh.

A function takes a command to `rtk run` only if a safety rule may apply to it; any other call starts no Python.
Where no hook can replace output, functions also call the wrappers.
"""

from __future__ import annotations

import os
import sys
import sysconfig

from rtk.core.config import Config
from rtk.core.discovery import BUILT_IN, Discovery
from rtk.core.paths import own_executable
from rtk.core.shell.launchers import LAUNCHERS
from rtk.core.shell.words import is_plain, quote
from rtk.filters.table import TOOLS
from rtk.safety.rules import RUN_TIME, RuleSet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Mapping

    from rtk.safety.rules import Rule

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

# `_rtk_works` starts rtk only if one of its files has gone or changed since this text was written.
_CALL = """
function _rtk_works {
  [ -x "$_rtk_path" ] || return 1
  %(unchanged)s || "$_rtk_path" run -- true </dev/null >/dev/null 2>&1
}
function _rtk {
  if _rtk_works; then "$_rtk_path" "$@"; return; fi
  case $1 in run) while [ "$1" != -- ]; do shift; done; shift;; --*) while [ "${1#--}" != "$1" ]; do shift; done;; esac
  command "$@"
}"""
# Where the model reads a file, descriptor 9 remembers it. A pipe must not be held open like that, or a server that the
# call starts would keep the client waiting; there any redirect shows in the kind of stream, or in a subshell.
# An alias stays in charge, and calls the function if it names the tool: `alias rm='rm -i'` keeps its safety rule.
_FOR_MODEL = """
if [ -f /dev/fd/1 ]; then
  exec 9>&1
  function _rtk_unmoved {
    [ /dev/fd/1 -ef /dev/fd/9 ] && { [ /dev/fd/2 -ef /dev/fd/9 ] || [ /dev/fd/2 -ef /dev/null ]; }
  }
else
  function _rtk_unmoved {
    case ${_rtk_script-} in *'>('* | *mkfifo*) return 1;; esac
    [ ! -f /dev/fd/1 ] && [ ! -f /dev/fd/2 ] && [ ! /dev/fd/1 -ef /dev/null ] &&
      { [ "${BASH_SUBSHELL-$ZSH_SUBSHELL}" = 0 ] || [ /dev/fd/1 -ef "/proc/$$/fd/1" ]; }
  }
fi
function _rtk_unaliased {
  alias "$1" >/dev/null 2>&1 || return 0
  case "$(alias "$1")" in *"='$1 --color=auto'" | *"='$1 --color=tty'" | *"='$1 -G'") true;; *) false;; esac
}
function _rtk_for_model { [ ! -p /dev/fd/0 ] && _rtk_unmoved; }"""

# Claude Code has its own `find` function, which runs bfs. It keeps every search that only reads.
_AROUND_CLIENT_FIND = """
if typeset -f find && ! typeset -f _rtk_client_find; then
  case "${_rtk_script- -delete}" in *-delete* | *-exec*)
    _rtk_text=$(typeset -f find)
    case "$_rtk_text" in *ARGV0=bfs*)
      eval "_rtk_client_$_rtk_text"
      function find { if _rtk_names_rule find "$@"; then _rtk %s -- find "$@"; else _rtk_client_find "$@"; fi; };;
    esac;;
  esac
fi"""

# Only for a call that names both the launcher and a rule's program, where the shell knows the call's text.
_LAUNCHERS = """
if [ -z "${_rtk_script-}" ] || _rtk_names_rule "$_rtk_script"; then
  for _rtk_name in %(names)s; do
    case ${_rtk_script:-$_rtk_name} in *$_rtk_name*) typeset -f "$_rtk_name" || eval "function $_rtk_name {
      if _rtk_names_rule $_rtk_name \\"\\$@\\"; then _rtk %(runner)s -- $_rtk_name \\"\\$@\\"
      else command $_rtk_name \\"\\$@\\"; fi; }";;
    esac
  done
fi"""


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


def text(rules: RuleSet, config: Config, flags: str, wrapped: Collection[str] = ()) -> str:
    """`flags` go with each call of rtk. The names in `wrapped` are condensed where the model reads their output."""
    runner = f"run {flags}"
    triggers = {
        (program, _trigger(words)) for rule in _acting(rules) for program, *words in rule.patterns if is_plain(program)
    }
    patterns = "|".join(sorted(f"*{_EDGE}{name}{_EDGE}*{word}{'*' if word else ''}" for name, word in triggers)) or "-"
    # `$*` is joined with the first character of IFS, which the command may have emptied.
    test = f'function _rtk_names_rule {{ local IFS=" "; case " $* " in {patterns}) true;; *) false;; esac; }}'
    guarded = guarded_names(rules, config)
    definitions = [_AROUND_CLIENT_FIND % runner]
    launchers = guarded - {name for name, _ in triggers} - set(wrapped)
    definitions.append(_LAUNCHERS % {"names": " ".join(sorted(launchers)), "runner": runner})
    for name in sorted(guarded.union(wrapped) - launchers):
        body = f'command {name} "$@"'
        if name in guarded:
            body = f'if _rtk_names_rule {name} "$@"; then _rtk {runner} -- {name} "$@"; else {body}; fi'
        if name in wrapped:
            tests = filter(None, [_RUNS_TOOL.get(name), "_rtk_for_model", f"_rtk_unaliased {name}"])
            body = f'if {" && ".join(tests)}; then _rtk {flags} {name} "$@"; else {body}; fi'
        # `function NAME` is safe from aliases. The user's own function stays in charge.
        exists = f" || ! command -v {name}" if name in wrapped else ""
        definitions.append(f"typeset -f {name}{exists} || function {name} {{ {body}; }}")
    return "\n".join(
        [
            _CALL % {"unchanged": _installation_test()},
            _FOR_MODEL if wrapped else "",
            test,
            "{",
            *definitions,
            "} >/dev/null 2>&1",
        ]
    )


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
    return (
        f"_rtk_path={quote(own_executable())}\n{text(rules, config, '--function --stash-entries', wrapped_names())}\n"
    )


def _trigger(words: list[str]) -> str:
    """A word that the arguments must hold for the pattern to match, or "" where any may."""
    return words[0] if words and words[0].isascii() and (words[0].isalpha() or words[0] == "-delete") else ""
