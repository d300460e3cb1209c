"""rtk's own command line, as far as the hook and the guard must read it."""

from __future__ import annotations

from rtk.core.shell.programs import basename

MANAGEMENT = frozenset(
    "init doctor config rules trust undo recall gain discover replay learn skills resident completion hook pipe".split()
)
RAW = ("raw", "proxy", "bypass")  # the last two are upstream's


def is_whole_line(words: list[str]) -> bool:
    """`rtk proxy` also takes its command as one quoted word."""
    return len(words) == 1 and len(words[0].split()) > 1


def inside_rtk(argv: list[str]) -> list[str] | None:
    """The command that an rtk form stands for: [] for one of rtk's own, None if this is no rtk form."""
    name = basename(argv[0])
    if name.startswith("rtk-"):
        argv = ["rtk", name[4:], *argv[1:]]
    elif name != "rtk":
        return None
    verb, rest = (argv[1], argv[2:]) if len(argv) > 1 else ("-", [])
    if verb in MANAGEMENT or verb.startswith("-"):
        return []
    if verb in (*RAW, "test", "err"):
        rest = rest[1:] if rest[:1] == ["--"] else rest
        return ["bash", "-c", *rest] if verb in RAW[1:] and is_whole_line(rest) else rest
    if verb in ("run", "gdb"):
        at = 0
        while at < len(rest) and rest[at].startswith("-") and rest[at] not in ("--", "-c"):
            at += 2 if rest[at] in ("--rules-add", "--break", "--print", "--timeout", "--core", "--hits") else 1
        if rest[at : at + 1] == ["-c"]:
            return ["bash", *rest[at:]]
        return rest[at + 1 :] if rest[at : at + 1] == ["--"] else rest[at:]
    if verb in ("read", "json", "log"):
        return _reading(rest)
    return ["eslint" if verb == "lint" else verb, *rest]


def _reading(words: list[str]) -> list[str]:
    command, files = ["cat"], []
    remaining = iter(words)
    for word in remaining:
        option, equals, value = word.partition("=")
        if option in ("--max-lines", "--lines"):
            value = value if equals else next(remaining, "")
            command = ["head", "-n", value] if option == "--max-lines" else ["sed", "-n", value.replace("-", ",") + "p"]
        elif word not in ("-n", "--outline"):
            files.append(word)
    return command + files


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
