"""The one table of commands that have a filter. The hook imports it, so it imports no filter.

A program's global options are in core/shell/programs.py, and launchers in core/shell/launchers.py.
"""

from __future__ import annotations

from rtk.core.shell.launchers import NOT_FILTERED, launched, layers
from rtk.core.shell.options import Options, first_operand
from rtk.core.shell.programs import basename, global_options, is_python, program_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


class Tool:
    """A row: the module with `select(call)`, and the subcommands it knows (none listed: all). One may be an option."""

    __slots__ = ("module", "own", "subcommands")

    def __init__(self, module: str, subcommands: str = "", *, own: bool = False) -> None:
        self.module = f"rtk.filters.{module}"
        self.subcommands = tuple(subcommands.split())
        self.own = own  # a command of rtk's own: no program of that name is meant


TOOLS = {
    "git": Tool(
        "git.command",
        "status diff log show add commit push pull fetch branch stash grep blame merge rebase cherry-pick revert",
    ),
    "diff": Tool("git.plain_diff"),
    "gh": Tool("github.command", "pr issue run api release"),
    "glab": Tool("github.command", "mr issue api release"),
    "cargo": Tool("rust.command", "build b check c test t clippy fmt install nextest"),
    "go": Tool("go.command", "test build vet"),
    "golangci-lint": Tool("go.golangci"),
    "pytest": Tool("python.pytest"),
    "ruff": Tool("python.ruff", "check format"),
    "mypy": Tool("python.mypy"),
    "flake8": Tool("python.flake8"),
    "pylint": Tool("python.pylint"),
    "pyright": Tool("python.pyright"),
    "coverage": Tool("python.coverage", "run report"),
    "manage.py": Tool("python.django", "test"),
    "django-admin": Tool("python.django", "test"),
    "runtests.py": Tool("python.django"),
    "pip": Tool("python.pip", "list outdated install show"),
    "uv": Tool("python.uv", "pip sync"),
    "vitest": Tool("js.vitest"),
    "jest": Tool("js.jest"),
    "mocha": Tool("js.mocha"),
    "node": Tool("js.nodetest", "--test"),
    "bun": Tool("js.bun", "test run install i add remove"),
    "deno": Tool("js.deno", "test check lint"),
    "biome": Tool("js.biome", "check lint format ci"),
    "playwright": Tool("js.playwright", "test"),
    "tsc": Tool("js.tsc"),
    "vue-tsc": Tool("js.tsc"),
    "eslint": Tool("js.eslint"),
    "prettier": Tool("js.prettier"),
    "prisma": Tool("js.prisma"),
    "next": Tool("js.next", "build"),
    "npm": Tool("js.npm", "test t run run-script install i ci"),
    "pnpm": Tool("js.pnpm", "test t lint build typecheck run install i add list ls outdated"),
    "dotnet": Tool("dotnet.command", "build test restore format publish pack msbuild"),
    "mvn": Tool("jvm.maven"),
    "mvnw": Tool("jvm.maven"),
    "gradle": Tool("jvm.gradle"),
    "gradlew": Tool("jvm.gradle"),
    "javac": Tool("jvm.compiler"),
    "kotlinc": Tool("jvm.compiler"),
    "mix": Tool("elixir.command", "test compile deps.get deps.compile credo"),
    "rspec": Tool("ruby.rspec"),
    "rails": Tool("ruby.minitest", "test t"),
    "rubocop": Tool("ruby.rubocop"),
    "bundle": Tool("ruby.bundler", "install update"),
    "phpunit": Tool("php.phpunit"),
    "composer": Tool("php.composer", "install i update u require remove"),
    "read": Tool("files.read", own=True),
    "cat": Tool("files.read"),
    "head": Tool("files.read"),
    "ls": Tool("files.ls"),
    "tree": Tool("files.tree"),
    "find": Tool("files.find"),
    "grep": Tool("files.grep"),
    "rg": Tool("files.grep"),
    "json": Tool("net.direct", own=True),
    "log": Tool("net.direct", own=True),
    "curl": Tool("net.curl"),
    "wget": Tool("net.wget"),
    "aws": Tool("cloud.aws"),
    "psql": Tool("cloud.psql"),
    "docker": Tool("cloud.docker", "ps images logs run build exec pull compose container image buildx builder"),
    "terraform": Tool("cloud.terraform", "plan apply destroy"),
    "tofu": Tool("cloud.terraform", "plan apply destroy"),
    "pre-commit": Tool("tasks.command", "run"),
    "prek": Tool("tasks.command"),
    "mise": Tool("tasks.command", "run r"),
    "just": Tool("tasks.command"),
    "task": Tool("tasks.command"),
    "turbo": Tool("tasks.command"),
    "tox": Tool("tasks.command"),
    "nox": Tool("tasks.command"),
    "kubectl": Tool("cloud.kubectl", "get logs describe apply"),
    "make": Tool("declared.command"),
    "cmake": Tool("declared.command"),
    "ninja": Tool("declared.command"),
    "ctest": Tool("declared.command"),
    "gcc": Tool("declared.command"),
    "g++": Tool("declared.command"),
    "clang": Tool("declared.command"),
    "clang++": Tool("declared.command"),
    "apt-get": Tool("declared.command"),
    "yarn": Tool("declared.command"),
    "poetry": Tool("declared.command", "install add remove update lock sync"),
    "unittest": Tool("declared.command"),
}


class Call:
    """A command line, seen past its launcher: for `uv run pytest -q`, tool is pytest and args is [-q]."""

    __slots__ = ("args", "argv", "finished", "rest", "subcommand", "tool")

    def __init__(self, argv: list[str], tool: str, args: list[str]) -> None:
        self.argv = argv
        self.tool = tool
        self.args = args
        self.finished = False  # it has run already, so an editor, a prompt or a watch mode is no obstacle to a filter
        row = TOOLS.get(tool)
        at = _subcommand_at(tool, row.subcommands, args) if row and row.subcommands else len(args)
        self.subcommand = args[at] if at < len(args) else ""
        self.rest = args[at + 1 :] if self.subcommand else args  # what follows the subcommand

    @property
    def label(self) -> str:
        return f"{self.tool} {self.subcommand}".rstrip()

    def has(self, *options: str) -> bool:
        """Whether one of these options stands before any `--`, alone or as `--name=value`."""
        given = Options(self.args, bundles=False)
        return any(name in options for name, _ in given.options) or ("-" in options and "-" in given.operands)

    def value(self, *options: str) -> str | None:
        """The last value given to one of these options, as `--name value`, `--name=value` or `-xvalue`."""
        given, found = Options(self.args, options, bundles=False), None
        for at, (name, value) in zip(given.option_at, given.options, strict=True):
            if name in options or name[:2] in options:
                found = value if name in options else self.args[at][2:]
        return found


def _subcommand_at(tool: str, known: Sequence[str], args: list[str]) -> int:
    if known[0][0] != "-":
        return first_operand(args, global_options(tool))
    return args.index(known[0]) if known[0] in args and args[0][:1] == "-" else len(args)


def calls(argv: list[str], own: Sequence[str] = ()) -> list[Call]:
    """Innermost first: a user's filter may name `rspec` or `bundle exec rspec`."""
    return [Call(argv, program_name(layer[0]), layer[1:]) for layer in layers(argv, own, NOT_FILTERED)][::-1]


def resolve(argv: list[str], own: Sequence[str] = ()) -> Call | None:
    """The call, if the table has a filter for it. `own` is the user's `hooks.transparent_prefixes`."""
    name, args = launched(argv, own)
    if is_python(name) and args and args[0].endswith(".py"):
        name, args = basename(args[0]), args[1:]
    row = TOOLS.get(name)
    if row is None or (row.own and argv[0] != name):
        return None
    call = Call(argv, name, args)
    return call if not row.subcommands or call.subcommand in row.subcommands else None
