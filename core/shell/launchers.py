"""Commands that start other commands: `env`, `timeout`, `uv run`, `npx`, `python -m`, `xargs`, `find -exec`, `sh -c`.

`own` is always the user's `hooks.transparent_prefixes`.
"""

from __future__ import annotations

from rtk.core.shell.options import Options
from rtk.core.shell.programs import basename, global_options, is_python, program_name, subcommand_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Literal

    Kind = Literal["prefix", "environment", "package", "xargs", "user", "remote"]

SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh"})
FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
NOT_FILTERED: tuple[Kind, ...] = ("user", "xargs")
"""A wrapper cannot stand before these: the one may ask for a password, and the other reads its input."""


class Launcher:
    """A row of the table. Its kind is one of:

    prefix       starts the program that the shell would have started
    environment  starts any program, in a project's environment
    package      takes the name of a package or a module, for which no other program can stand
    xargs        adds words of its own, and may start the command many times
    user         starts it as another user
    remote       starts it in a container or on another machine

    valued: its options that take a value, besides the program's global ones.
    operands: how many stand before the command.
    after: words of which one must come just before the command.
    assigns: whether `NAME=value` may stand before the command.
    moves: options that change the command's folder.
    unless: options with which it starts no command that can be read off its words.
    """

    __slots__ = ("after", "assigns", "kind", "moves", "operands", "unless", "valued")

    def __init__(
        self,
        kind: Kind,
        valued: str = "",
        *,
        operands: int = 0,
        after: str = "",
        assigns: bool = False,
        moves: str = "",
        unless: str = "",
    ) -> None:
        self.kind, self.valued, self.operands, self.after = kind, valued, operands, after
        self.assigns, self.moves, self.unless = assigns, moves, unless


_UV = (
    "--with --with-editable --with-requirements -w --python -p --extra --group --only-group --no-group --no-extra "
    "--package --env-file --index --default-index --index-url -i --extra-index-url --find-links -f --from "
    "--constraints -c --overrides --resolution --prerelease --exclude-newer --link-mode --python-platform "
    "--index-strategy --refresh-package --reinstall-package --upgrade-package -P --config-setting -C"
)
_UVX = Launcher("package", f"{_UV} {global_options('uv')}", moves="--directory")
_NPX = Launcher(
    "package", f"-p --package -c --call {global_options('npm')}", moves="-w --workspace", unless="-c --call"
)
_BUNX = Launcher("package", "-p --package")
_PNPM_EXEC = Launcher("environment", moves="-C --dir -F --filter -r --recursive -w", unless="-c --shell-mode")
_CONDA_RUN = Launcher("environment", "-n --name -p --prefix --cwd -r --root-prefix", moves="--cwd")
_MISE_EXEC = Launcher("environment", after="--", moves="-C --cd")
_NIX = Launcher("environment", after="-c --command")
_AFTER_DASHES = Launcher("environment", after="--")
_PLAIN_PREFIX, _PLAIN_ENVIRONMENT = Launcher("prefix"), Launcher("environment")

LAUNCHERS = {
    "env": Launcher(
        "prefix", "-u --unset -C --chdir -P -a --argv0", assigns=True, moves="-C --chdir", unless="-S --split-string"
    ),
    "time": Launcher("prefix", "-f --format -o --output", assigns=True),
    "timeout": Launcher("prefix", "-s --signal -k --kill-after", operands=1),
    "nice": Launcher("prefix", "-n --adjustment"),
    "ionice": Launcher("prefix", "-c -n --class --classdata", unless="-p -P -u"),
    "stdbuf": Launcher("prefix", "-i -o -e --input --output --error"),
    "command": Launcher("prefix", unless="-v -V"),
    "exec": Launcher("prefix", "-a"),
    "flock": Launcher("prefix", "-w --wait --timeout -E --conflict-exit-code", operands=1),
    "taskset": Launcher("prefix", operands=1, unless="-p --pid"),
    "caffeinate": Launcher("prefix", "-t -w"),
    "xvfb-run": Launcher("prefix", "-e --error-file -f --auth-file -n --server-num -p -s --server-args -w --wait"),
    "nocorrect": Launcher("prefix", assigns=True),
    **dict.fromkeys(("nohup", "builtin", "noglob", "setsid"), _PLAIN_PREFIX),
    "xargs": Launcher(
        "xargs",
        "-a -d -E -I -J -L -n -P -R -S -s --arg-file --delimiter --max-args --max-procs --max-chars --process-slot-var",
    ),
    "sudo": Launcher("user", assigns=True, moves="-D --chdir -i"),
    "doas": Launcher("user"),
    "uv run": Launcher("environment", _UV, moves="--directory"),
    "poetry run": Launcher("environment", moves="-C --directory"),
    "pdm run": Launcher("environment", "-p --project --venv"),
    "pixi run": Launcher("environment", "-e --environment --manifest-path"),
    "pnpm exec": _PNPM_EXEC,
    "bundle exec": Launcher("environment", "--gemfile"),
    "direnv exec": Launcher("environment", operands=1),
    "rustup run": Launcher("environment", operands=1),
    "dotenv run": _PLAIN_ENVIRONMENT,
    "cross-env": Launcher("environment", assigns=True),
    **dict.fromkeys(("pipenv run", "hatch run", "rye run", "yarn exec", "rbenv exec"), _PLAIN_ENVIRONMENT),
    **dict.fromkeys(("conda run", "mamba run", "micromamba run"), _CONDA_RUN),
    **dict.fromkeys(("mise exec", "mise x"), _MISE_EXEC),
    **dict.fromkeys(("nix develop", "nix shell"), _NIX),
    **dict.fromkeys(("dotenv", "dotenvx run", "op run", "doppler run", "aws-vault exec"), _AFTER_DASHES),
    **dict.fromkeys(("uvx", "uv tool run"), _UVX),
    **dict.fromkeys(("npx", "npm exec", "npm x"), _NPX),
    **dict.fromkeys(("bunx", "bun x", "pnpx", "pnpm dlx", "yarn dlx"), _BUNX),
    **dict.fromkeys(("asdf exec", "pyenv exec", "composer exec"), Launcher("package")),
    "pipx run": Launcher("package", "--spec --python --index-url -i --pip-args"),
    "coverage run": Launcher(
        "package", "--source --include --omit --rcfile --data-file --context --concurrency --debug"
    ),
}
_FIRST_WORDS = frozenset(name.partition(" ")[0] for name in LAUNCHERS)
_PYTHON_TOOLS = frozenset(
    "pytest unittest coverage tox nox ruff mypy pyright pylint flake8 black isort pip uv poetry pdm pipenv pipx".split()
)
"""Modules that `python -m` runs as the program of the same name. Any other may be a project's own."""
_NODE_TOOLS = frozenset("vitest jest mocha playwright tsc vue-tsc eslint prettier biome prisma next vite".split())
"""What `pnpm NAME` runs without `exec`."""
_REMOTE = ("docker", "docker-compose", "podman", "kubectl", "ssh", "vagrant", "devcontainer", "ddev", "lando")


class Launch:
    """What a launcher starts: `argv`, which begins at index `start` of the launcher's own words.

    moves: it runs in another folder.
    placeholder: the text that xargs replaces in its words, if any.
    """

    __slots__ = ("argv", "kind", "moves", "name", "placeholder", "start")

    def __init__(self, name: str, kind: Kind, start: int, argv: list[str], moves: bool = False) -> None:
        self.name, self.kind, self.start, self.argv, self.moves = name, kind, start, argv, moves
        self.placeholder = ""


def is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.removesuffix("+").isidentifier()


def launch(argv: list[str], own: Sequence[str] = ()) -> Launch | None:
    """The command that `argv` starts, one level down."""
    name = program_name(argv[0])
    if name in _FIRST_WORDS and (found := _by_table(name, argv)):
        return found
    if is_python(name) and (found := _module(argv)):
        return found
    return _by_user(argv, own) if own else None


def _by_table(program: str, argv: list[str]) -> Launch | None:
    name, at = program, 1
    if name not in LAUNCHERS or name == "dotenv":
        verb = subcommand_at(argv)
        for end in (verb + 2, verb + 1):
            if verb < end <= len(argv) and (longer := " ".join([program, *argv[verb:end]])) in LAUNCHERS:
                name, at = longer, end
                break
        if name == "pnpm" and verb < len(argv) and argv[verb] in _NODE_TOOLS:
            return Launch(name, "package", verb, argv[verb:], _moves(_PNPM_EXEC, program, argv[1:verb]))
    if (row := LAUNCHERS.get(name)) is None:
        return None
    valued = f"{row.valued} {global_options(program)}"
    attached = "ile" if row.kind == "xargs" else ""
    options = Options(argv[at:], valued, attached=attached, interspersed=False)
    if options.has(row.unless) or (name == "coverage run" and not options.has("-m --module")):
        return None
    start = at + options.operands_start + row.operands
    if row.after:
        start = next((at + 1 for at in range(at, len(argv)) if argv[at] in row.after.split()), len(argv))
    while row.assigns and start < len(argv) and (is_assignment(argv[start]) or argv[start] == "-"):
        start += 1
    if start >= len(argv) or argv[start].startswith("-"):
        return None
    found = Launch(name, row.kind, start, argv[start:], _moves(row, program, argv[1:start]))
    if row.kind == "package":
        found.argv[0] = _without_version(found.argv[0])
    elif row.kind == "xargs" and options.has("-I -J -i --replace"):
        found.placeholder = options.value("-I -J -i --replace") or "{}"
    return found


def _moves(row: Launcher, program: str, words: list[str]) -> bool:
    return bool(row.moves) and Options(words, f"{row.valued} {global_options(program)}").has(row.moves)


def _without_version(package: str) -> str:
    """Of `eslint@9`, `@scope/tool@1` and `ruff==0.4`."""
    return package[:1] + package[1:].partition("@")[0].partition("==")[0]


def _module(argv: list[str]) -> Launch | None:
    options = Options(argv[1:], "-m -c -X -W --check-hash-based-pycs", interspersed=False, until="-m -c")
    if (module := options.value("-m")) not in _PYTHON_TOOLS:
        return None
    return Launch("python -m", "package", options.operands_start, [module, *options.operands])


def _by_user(argv: list[str], own: Sequence[str]) -> Launch | None:
    for prefix in sorted(own, key=len, reverse=True):
        words = prefix.split()
        if words and basename(words[0]) == basename(argv[0]) and argv[1 : len(words)] == words[1:]:
            start = len(words) + (argv[len(words) : len(words) + 1] == ["--"])
            if start < len(argv) and not argv[start].startswith("-"):
                remote = basename(argv[0]) in _REMOTE
                return Launch(prefix, "remote" if remote else "environment", start, argv[start:], moves=remote)
    return None


def layers(argv: list[str], own: Sequence[str] = (), stop: Sequence[Kind] = ()) -> Iterator[list[str]]:
    """The command, then what it starts, and so on, up to a launcher of a kind in `stop`."""
    yield argv
    while (inner := launch(argv, own)) and inner.kind not in stop:
        yield (argv := inner.argv)


def launched(argv: list[str], own: Sequence[str] = (), stop: Sequence[Kind] = NOT_FILTERED) -> tuple[str, list[str]]:
    """The program that a command line is about, and its arguments: pytest and [-q] for `uv run pytest -q`."""
    *_, inner = layers(argv, own, stop)
    return program_name(inner[0]), inner[1:]


def past_prefix(argv: list[str]) -> int:
    """Where the command begins that `env`, `timeout`, `xargs`, `sudo` or the like starts; 0 if there is none."""
    inner = launch(argv)
    return inner.start if inner and inner.kind in ("prefix", "xargs", "user") else 0


def shell_script(argv: list[str]) -> int:
    """The index of the script in `bash -c SCRIPT`, or 0."""
    name = basename(argv[0])
    if name == "flock":
        return len(argv) - 1 if argv[-2:-1] in (["-c"], ["--command"]) else 0
    if name not in SHELLS:
        return 0
    at, found = 1, False
    while at < len(argv) and argv[at].startswith(("-", "+")):
        short = not argv[at].startswith("--")
        found = found or (short and "c" in argv[at])
        at += 2 if (short and argv[at][-1] in "oO") or argv[at] in ("--rcfile", "--init-file") else 1
    return at if found and at < len(argv) else 0


def find_commands(argv: list[str]) -> list[tuple[int, int]]:
    """The spans of the commands in `find ... -exec COMMAND ;`."""
    spans, start = [], 0
    for at, word in enumerate(argv if basename(argv[0]) == "find" else ()):
        if not start:
            start = at + 1 if word in FIND_ACTIONS else 0
        elif word == ";" or (word == "+" and argv[at - 1] == "{}"):
            spans += [(start, at)] if at > start else []
            start = 0
    return spans
