"""rtk's own command line, read in the same way by the dispatcher, the hook and the guard."""

from __future__ import annotations

from rtk.core.shell.options import Options
from rtk.core.shell.programs import basename

MANAGEMENT = frozenset(
    "history show undo redo cost init doctor config rules trust recall gain discover replay learn skills resident "
    "completion hook pipe rewrite off on".split()
)
RAW = ("raw", "proxy", "bypass")  # the last two are upstream's
FIND_DELETE = "--find-delete"
_FLAGS = frozenset(
    {"--bare", "--call", "--function", "--stash-entries", "--skip-env", "-v", "-vv", "-vvv", "--verbose"}
)
_GDB_VALUED = "--break --print --timeout --core --hits --pid --dumps-since --report-to"


def split_flags(args: list[str]) -> tuple[list[str], list[str]]:
    """The flags before the command, and the command in rtk's own spelling. With no command, that is `--help`."""
    count = next((at for at, word in enumerate(args) if word.partition("=")[0] not in _FLAGS), len(args))
    name, *rest = args[count:] or ["--help"]
    if name == "help":  # a tool's help is not rtk's to give
        own = rest[:1] and rest[0] in (*MANAGEMENT, *RAW, "run", "gdb", "test", "err", "read", "json", "log")
        return args[:count], [*rest[:1], "--help"] if own else ["--help"]
    return args[:count], {"-V": ["--version"], "untrust": ["trust", "--revoke"]}.get(name, [name]) + rest


def own_words(argv: list[str]) -> list[str] | None:
    """What follows `rtk` and its flags; None if this is no rtk form."""
    name = basename(argv[0])
    if name.startswith("rtk-"):
        return [name[4:], *argv[1:]]
    return split_flags(argv[1:])[1] if name == "rtk" else None


def run_options(args: list[str]) -> Options:
    """Of `rtk run`."""
    return Options(args, "--rules-add --applied -c --command", interspersed=False, until=f"-c --command {FIND_DELETE}")


def command_after(verb: str, args: list[str]) -> list[str]:
    """What `rtk raw`, `test` or `err` runs. `rtk proxy` also takes a whole line as one word."""
    words = args[1:] if args[:1] == ["--"] else args
    return ["bash", "-c", *words] if verb in RAW[1:] and len(words) == 1 and len(words[0].split()) > 1 else words


def inside_rtk(argv: list[str]) -> list[str] | None:
    """The command that an rtk form stands for: [] for one of rtk's own, None if this is no rtk form."""
    if (words := own_words(argv)) is None:
        return None
    verb, *rest = words
    if verb in MANAGEMENT or verb.startswith("-"):
        return []
    if verb in (*RAW, "test", "err"):
        return command_after(verb, rest)
    if verb == "run":
        options = run_options(rest)
        if options.has(FIND_DELETE):
            return ["rm", *options.operands]
        shell = ["bash", "-c", options.value("-c --command")] if options.has("-c --command") else []
        return shell + options.operands
    if verb == "gdb":
        return Options(rest, _GDB_VALUED, interspersed=False).operands
    if verb in ("read", "json", "log"):
        return _reading(rest)
    return ["eslint" if verb == "lint" else verb, *rest]


def _reading(words: list[str]) -> list[str]:
    options = Options(words, "--max-lines -m --head-lines --tail-lines --lines -l --level -d --depth")
    command = ["cat"]
    if options.has("--lines"):
        command = ["sed", "-n", options.value("--lines").replace("-", ",") + "p"]
    elif options.has("--tail-lines"):
        command = ["tail", "-n", options.value("--tail-lines")]
    elif options.has("--max-lines -m --head-lines"):
        command = ["head", "-n", options.value("--max-lines -m --head-lines")]
    return command + options.operands


def take_rules_add(args: list[str], anywhere: bool = False) -> tuple[list[str], list[str]]:
    """The paths given with `--rules-add`, and the other words."""
    added: list[str] = []
    others: list[str] = []
    words = iter(args)
    for word in words:
        name, equals, value = word.partition("=")
        if name == "--rules-add" and (anywhere or not others):
            added.append(value if equals else next(words, ""))
        else:
            others.append(word)
    return added, others
