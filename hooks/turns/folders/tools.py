"""What the table cannot say about a tool.

Each function is asked about a command that has no project in reach. It notes what the command needs of
a folder, and returns whether the command is bound to fail where it is.
"""

from __future__ import annotations

import os
import re

from rtk.core.files import FileProblem, read_text
from rtk.hooks.turns.folders import declared

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from rtk.hooks.turns.folders.invocation import Invocation


def _cargo(invocation: Invocation) -> bool:
    options = invocation.options
    invocation.reader = declared.crates
    invocation.names = [options[flag] for flag in ("-p", "--package") if flag in options]
    if "--test" in options:
        invocation.paths.append(f"tests/{options['--test']}.rs")
    invocation.may_be_paths(invocation.operands[1:])
    return True


def _go(invocation: Invocation) -> bool:
    rest = invocation.operands[1:]
    if invocation.subcommand == "mod":
        return rest in (["tidy"], ["verify"], ["graph"], ["download"])
    if invocation.subcommand == "run":
        packages = rest[:1]
        invocation.may_be_paths(rest[1:])
    else:
        packages = rest
    invocation.may_be_paths([package.removesuffix("/...") for package in packages if package not in (".", "./...")])
    # The standard library, `tool@latest` and loose files need no module.
    return all(not invocation.is_here(name) if name.endswith(".go") else name.startswith(".") for name in packages)


def _make(invocation: Invocation) -> bool:
    settings = [word for word in invocation.operands if "=" in word]
    goals = [word for word in invocation.operands if "=" not in word and not word.isdigit()]  # as in `-j 4`
    invocation.reader, invocation.names = declared.targets, goals or [declared.DEFAULT_TARGET]
    for setting in settings:
        note_variable(invocation, *setting.split("=", 1))
    return not any(_has_implicit_rule(invocation, goal) for goal in goals)


def _has_implicit_rule(invocation: Invocation, goal: str) -> bool:
    """`make hello` needs no Makefile beside a hello.c, or if hello exists."""
    stem = os.path.splitext(goal)[0]
    sources = ("", *".c .cc .cpp .C .o .s .S .f .F .p .y .l .sh".split())
    return invocation.is_here(goal) or any(invocation.is_here(stem + ending) for ending in sources)


def _cmake(invocation: Invocation) -> bool:
    options = invocation.options
    if "--build" in options:
        cache = f"{invocation.subcommand}/CMakeCache.txt"
        invocation.paths.append(cache)
        return bool(invocation.operands) and not invocation.is_here(cache)
    sources = invocation.operands + ([options["-S"]] if "-S" in options else [])
    if any(source not in (".", "./") for source in sources) or invocation.is_here("CMakeCache.txt"):
        return False
    build = options.get("-B")
    if build and invocation.is_here(f"{build}/CMakeCache.txt"):  # it remembers its source folder
        return False
    if build and not build.startswith("/") and (invocation.is_here(build) or build.startswith("..")):
        invocation.movable = False
    invocation.may_be_paths([options.get("-D", "")])
    return bool(sources or build or "--preset" in options)


def _node(invocation: Invocation) -> bool:
    command, *rest = invocation.operands
    if command in ("ci", "install", "i"):
        return not rest  # with a package named, it makes a project
    if command in ("run", "run-script"):
        invocation.names, rest = rest[:1], rest[1:]
    else:
        invocation.names = ["test" if command == "t" else command]
    invocation.reader = declared.scripts
    invocation.may_be_paths(rest)
    return True


def _python(invocation: Invocation) -> bool:
    """Python and pytest need no project, only the files that they name."""
    files = [word.partition("::")[0] for word in invocation.operands]
    invocation.paths += files
    plausible = all(re.search(r"/|\.py$|^tests?$", name) and not name.startswith(("/", "..")) for name in files)
    return bool(files) and plausible and not any(map(invocation.is_here, files))


def _uv(invocation: Invocation) -> bool:
    rest = invocation.operands[1:]
    invocation.may_be_paths(rest)
    if invocation.subcommand != "run":
        return True
    if not rest or invocation.args[:2] != ["run", rest[0]]:  # an option of uv's may bring the program
        return False
    if rest[0].endswith(".py"):
        return "://" not in rest[0] and not invocation.is_here(rest[0])
    invocation.reader, invocation.names = declared.requirements, rest[:1]
    return True


def _compose(invocation: Invocation) -> bool:
    rest = invocation.operands[1:]
    invocation.reader = declared.services
    invocation.names = rest[:1] if invocation.subcommand in ("run", "exec") else rest
    try:
        return "COMPOSE_" not in read_text(f"{invocation.cwd}/.env")
    except (OSError, FileProblem):
        return True


def note_variable(invocation: Invocation, name: str, value: str) -> None:
    """A variable may hold a path too."""
    if re.search(r"(?i)(?:DIR|FILE|HOME|PREFIX|OUT|OUTPUT)$", name):
        invocation.will_write(value)
    else:
        invocation.may_be_paths(value.split(":") if name.endswith("PATH") else [value])


SPECIAL_CASES: dict[str, Callable[[Invocation], bool]] = {
    "cargo": _cargo,
    "go": _go,
    "make": _make,
    "cmake": _cmake,
    "npm": _node,
    "pnpm": _node,
    "yarn": _node,
    "python": _python,
    "pytest": _python,
    "uv": _uv,
    "docker compose": _compose,
    "docker-compose": _compose,
}
