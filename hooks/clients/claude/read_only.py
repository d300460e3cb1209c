"""Whether Claude Code runs one simple command unprompted as read-only."""

from __future__ import annotations

import re

from rtk.hooks.clients.claude import programs
from rtk.hooks.permissions.verdict import PROMPT, READ_ONLY, UNSURE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.words import Word
    from rtk.hooks.clients.claude.programs import Program
    from rtk.hooks.permissions.verdict import Verdict

    Reading = tuple[Verdict, list[Word]]

_LOOKS_EXPANDED = r"[$`]|\{.*(,|\.\.)"  # even in quotes
_NUMERIC = "-A -B -C -m -n -c -w -U --context --after-context --before-context --max-count --max-depth --skip".split()
_LOG_FORMAT = r"|oneline|short|medium|full|fuller|raw|(?!.*%[-+ ]?G).*%.*"  # %G would run gpg
_QUOTED = r"'[^']*'|\"[^\"]*\""
_LINE_RANGES = r"\d+(,\d+)?p(;\d+(,\d+)?p)*"


def reading(words: list[Word]) -> Reading:
    """The verdict on the command's form, and the words that name files."""
    argv = [word.best for word in words]
    if any(not re.sub(_QUOTED, "", word.text).isascii() for word in words if not word.text.isascii()):
        return PROMPT, []
    if argv[0] == "printf":
        return (READ_ONLY if len(argv) > 1 and re.fullmatch(r"(?!-)([^%$`]|%s)*", argv[1]) else UNSURE), []
    if argv[0] == "find":
        return _find(words[1:])
    if argv[:2] == ["sed", "-n"] and len(argv) > 2:
        if re.fullmatch(_LINE_RANGES, argv[2]):
            return _options(programs.Program(""), words[3:])
        if re.fullmatch(r"(\d+,)?\$p|\d+,\+\d+p|/.*/p|-e", argv[2]):
            return PROMPT, []
    if re.fullmatch(programs.WHOLE_COMMANDS, " ".join(argv)) and _is_whole(words):
        return READ_ONLY, []
    for size in (3, 2, 1):
        name = " ".join(argv[:size])
        if program := programs.READING_FILES.get(name):
            return _with_files(name, program, words[size:])
        if program := programs.WITHOUT_FILES.get(name):
            return _without_files(name, program, words[size:]), []
    return (UNSURE if _may_be_read_only(argv) else PROMPT), []


def _is_whole(words: list[Word]) -> bool:
    """Joined by spaces, the words must not pass for others: `cut -d ' ' FILE` is not `cut -d FILE`."""
    if words[0].best == "sed":
        return all(word.best == "-E" for word in words[1:-1]) and not words[-1].expands
    return all(word.literal and (" " not in word.best or word.best in (" ", "-d ")) for word in words)


def _may_be_read_only(argv: list[str]) -> bool:
    name, rest = argv[0], argv[1:]
    if name == "git":
        return bool(programs.GIT_PERHAPS.intersection(rest[:1]))
    if name.startswith(("python", "node")):
        return rest in (["--version"], ["-v"])
    return argv[:2] == ["docker", "inspect"] or (name in programs.PERHAPS and not (name == "sed" and "-i" in rest))


def _without_files(name: str, program: Program, words: list[Word]) -> Verdict:
    if name == "echo" and any(word.expands for word in words):
        return UNSURE
    verdict, _ = _options(program, words, text=name == "echo")
    odd = name != "echo" and any(re.search(_LOOKS_EXPANDED, word.best) for word in words)
    return UNSURE if verdict == READ_ONLY and odd else verdict


def _with_files(name: str, program: Program, words: list[Word]) -> Reading:
    verdict, operands = _options(program, words)
    argv = [word.best for word in words]
    if any(re.search(_LOOKS_EXPANDED, word) for word in argv):
        seen_to_prompt = name.startswith(("git", "grep", "rg"))
        return (PROMPT if seen_to_prompt or verdict == PROMPT else UNSURE), operands
    if name in ("grep", "rg"):
        pattern_is_an_option = any(word.partition("=")[0] in ("-e", "--regexp") for word in argv)
        return verdict, operands if pattern_is_an_option else operands[1:]
    if name == "jq":
        plain_filter = operands and re.fullmatch(r"(?!.*(?i:env))(\.\w*(\[\d*\])?| \| )+", operands[0].best)
        return (verdict if plain_filter else UNSURE), operands[1:]
    if name == "git branch" and operands and not {"--list", "-l"}.intersection(argv):
        if not {"--merged", "--no-merged"}.intersection(argv):
            return PROMPT, []
        return (verdict if argv[-2:-1] in (["--merged"], ["--no-merged"]) and len(operands) == 1 else UNSURE), []
    if name == "uniq" and operands:  # a second operand is written to
        return UNSURE, operands
    if name.startswith("git") and any("{" in word.text and word.text[0] not in "'\"" for word in words):
        return PROMPT, []
    return verdict, operands


def _options(program: Program, words: list[Word], text: bool = False) -> Reading:
    operands: list[Word] = []
    verdict, ended = READ_ONLY, False
    remaining = iter(words)
    for word in remaining:
        value = word.best
        name, equals, attached = value.partition("=")
        if word.expands and not program.globs:
            return PROMPT, operands
        if ended or not value.startswith("-") or value == "-" or (text and (word.text != value or value[:3] == "---")):
            operands.append(word)
        elif value == "--":
            ended = True
        elif program.flags and value in program.flags:
            continue
        elif program.prompting and re.match(program.prompting, value):
            return PROMPT, operands
        elif value in program.valued:
            following = next(remaining, None)
            if not (following and following.literal and _fits(value, following.best) and following.best[0] != "-"):
                verdict = UNSURE
        elif not (_fits(name, attached) if equals and name in program.valued else _accepted(program, value)):
            verdict = UNSURE
    return verdict, operands


def _fits(option: str, value: str) -> bool:
    if option in ("--format", "--pretty") and "{{" not in value:
        return bool(re.fullmatch(_LOG_FORMAT, value))
    if option in _NUMERIC and "%" not in value:
        return value.removeprefix("+").isdigit()
    return value[:1].isdigit() if option == "-L" else ".." not in value.split("/")


def _accepted(program: Program, option: str) -> bool:
    if program.flags is None:
        return "/" not in option
    if option[1:].isdigit():
        return "-#" in program.flags
    if option[2:].isdigit():
        return option[:2] in ("-A", "-B", "-C", "-m", "-U") and option[:2] in program.valued
    return option[1] != "-" and all(f"-{letter}" in program.flags for letter in option[1:])


def _find(words: list[Word]) -> Reading:
    argv = [word.best for word in words]
    if programs.FIND_PROMPTING.intersection(argv) or any(word.expands or word.text == "!" for word in words):
        return PROMPT, []
    at = next((at for at, word in enumerate(argv) if word[:1] in ("-", "(", "!")), len(argv))
    paths = words[:at]
    while at < len(argv):
        if argv[at] not in programs.FIND_VALUED and argv[at] not in programs.FIND_FLAGS:
            return UNSURE, paths
        if ".." in "".join(argv[at + 1 : at + 2]).split("/") and argv[at] != "-newer":
            return UNSURE, paths
        paths = paths + words[at + 1 : at + 2] if argv[at] == "-newer" else paths
        at += 1 + (argv[at] in programs.FIND_VALUED)
    return READ_ONLY, paths
