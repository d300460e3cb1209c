"""What kind of output a program gives, as far as its words tell."""

from __future__ import annotations

from enum import Enum, auto

from rtk.core.programs import program
from rtk.core.shell.flow import is_activation
from rtk.core.shell.launchers import SHELLS
from rtk.core.shell.options import NUMBER, Options
from rtk.filters.contract import Pattern


class Kind(Enum):
    SILENT = auto()  # nothing, unless it complains
    ECHO = auto()  # its own words
    TOOL = auto()  # output that a filter, or the shapes, may condense
    FACTS = auto()  # stays exact, and looks like no tool's output
    EXACT = auto()  # selected, computed or a machine format: stays exact, and may look like anything
    SELECTED = auto()  # a tool's lines that a pattern picked; only their colour may go
    TEXT = auto()  # a file's text
    RAW = auto()  # condensed already, or the user wants it left alone


_KINDS = {"silent": Kind.SILENT, "prints_facts": Kind.FACTS, "prints_exact": Kind.EXACT, "prints_text": Kind.TEXT}
_INTERPRETER = Pattern(r"(?:python[\d.]*|node|ruby|perl|php|bun|deno|tsx)$")
_READS_FILES = Pattern(
    r"\bopen\(|read_(?:text|bytes)|read[Ff]ile|readTextFile|ReadStream|(?:File|IO)\.read|file_get_contents|getsource"
    r"|fileinput|<>"
)
_MACHINE_FORMAT = Pattern(r" --(?:json|porcelain|null|format|template|jq|raw|csv|xml|yaml|help)\b| -o ?(?:json|yaml)")
_READER_INSIDE = Pattern(r"(?:^|[\s;&|'\"])(?:cat|head|tail|sed|gsed|nl|tac|grep|jq|awk)\s")
_SED_RANGE = Pattern(r"\s*(\d+)(?:,(\+?)(\d+))?p\s*$")
_SED_LINES = Pattern(r"\s*(?:(?:\d+|\$)(?:,(?:\+?\d+|\$))?[pdq]|/(?:[^/\\]|\\.)*/d)\s*$")
_SED_COLOUR = Pattern(r"(?:-[Eer] )*s/(?:\\x1[bB]|\\033|\\e|\x1b)\\\[[^/]*//g$")
_CUT_WIDTH = Pattern(r"-[cb]1?-(\d{1,9})$")
_LEAST_WIDTH = 120  # a narrower `cut` picks a column, or spoils the tool's own lines
_VERBOSE = frozenset("mkdir rm rmdir mv cp ln chmod chown".split())
_GIT_CONTENT = frozenset("show diff blame annotate grep cat-file format-patch range-diff diff-tree archive".split())


def kind_of(name: str, args: list[str], heredoc: str = "") -> Kind | None:
    """None for a program whose output may be condensed. `heredoc` is the text of the call, if a heredoc feeds it."""
    known = program(name)
    if name in ("sed", "gsed", "perl") and any(word.startswith(("-i", "-pi", "--in-place")) for word in args):
        return Kind.SILENT
    if known.has("searches") and Options(args, "-e -f").has("-q --quiet --silent"):
        return Kind.SILENT
    if name == "cmp" and Options(args).has("-s --silent --quiet"):
        return Kind.SILENT
    if name in ("source", ".") and not is_activation([name, *args]):
        return Kind.FACTS
    if name in _VERBOSE and Options(args).has("-v --verbose"):
        return Kind.FACTS
    if name in ("echo", "printf"):
        return Kind.ECHO
    if _INTERPRETER.match(name):
        line_editor = name in ("perl", "ruby") and any(word[:2] in ("-n", "-p", "-l", "-0") for word in args)
        return Kind.EXACT if line_editor or _READS_FILES.search(inline_script(name, args, heredoc)) else None
    if name == "eval" or (heredoc and (name in SHELLS or name == "ssh")):
        return Kind.EXACT
    if known.has("remote") and _READER_INSIDE.search(" ".join(args)):
        return Kind.TEXT
    if known.has("compresses") and Options(args).has("-c --stdout"):
        return Kind.TEXT
    if known.has("formats") and not Options(args).has("-w -i -l -n --write --dry-run"):
        return Kind.TEXT
    return next((kind for fact, kind in _KINDS.items() if known.has(fact)), None)


def may_print_its_input(word: str, args: list[str], heredoc: str) -> bool:
    """An installed program may be a filter of text. The project's own programs and scripts are taken to work on it."""
    name = word.rpartition("/")[2]
    return bool(inline_script(name, args, heredoc)) if _INTERPRETER.match(name) else name == word and name not in SHELLS


def inline_script(name: str, args: list[str], heredoc: str) -> str:
    """The text that holds the program, where an interpreter gets it on its command line or from a heredoc."""
    if not _INTERPRETER.match(name):
        return ""
    return heredoc or (" ".join(args) if {"-c", "-e", "-p", "-r", "eval"}.intersection(args[:3]) else "")


def kind_without_filter(name: str, args: list[str], subcommand: str, declined: bool) -> Kind:
    """`declined`: the tool has a filter, which leaves this use of it alone."""
    if declined and args[-1:] == ["--version"]:
        return Kind.FACTS
    if name == "git":
        listing = {"--name-only", "--name-status", "--numstat", "--quiet", "--shortstat"}.intersection(args)
        content = subcommand in _GIT_CONTENT or {"-p", "--patch", "-L"}.intersection(args)
        if subcommand == "show" and not listing and any(":" in word for word in args if word[:1] != "-"):
            return Kind.TEXT
        return Kind.EXACT if content and not listing else Kind.FACTS
    if "cat" in args[:-1] or args[-2:] == ["-x", "cat"] or (name in SHELLS and not args):  # `hg cat`, `... | sh`
        return Kind.EXACT
    return Kind.EXACT if declined or name == "gh" or _MACHINE_FORMAT.search(" ".join(["", *args])) else Kind.TOOL


def passes_lines(name: str, args: list[str]) -> bool:
    """Whether, as a later stage of a pipeline, it prints lines of its input as they are, and picks none by pattern."""
    if name in ("head", "tail"):
        return not Options(args, f"{program(name).valued} {NUMBER}").operands
    if program(name).has("searches"):
        return selects_lines(name, args) and Options(args, "-e --regexp").has("-v --invert-match")
    if name in ("sed", "gsed"):
        scripts, files = _sed(args)
        return not files and (all(map(_SED_LINES.match, scripts)) or bool(_SED_COLOUR.match(" ".join(args))))
    if name == "cut":
        return bool((width := _CUT_WIDTH.match("".join(args))) and int(width[1]) >= _LEAST_WIDTH)
    return name == "tee" or (name in ("cat", "less", "more") and not args)


def leaves_gaps(name: str, args: list[str]) -> bool:
    """Of one that passes lines: whether it may drop some between those that it prints."""
    if name in ("sed", "gsed"):
        scripts = _sed(args)[0]
        return len(scripts) > 1 or any(script.rstrip().endswith("d") for script in scripts)
    return program(name).has("searches")


def selects_lines(name: str, args: list[str]) -> bool:
    """Whether, as a later stage of a pipeline, it prints the whole lines that match, and nothing else."""
    words = Options(args, "-e --regexp")
    plain = not words.unknown("-v -e -E -F -i -w -x -a -P --regexp --invert-match --line-buffered")
    return program(name).has("searches") and plain and len(words.operands) == (not words.has("-e --regexp"))


def files_of(name: str, args: list[str]) -> list[str]:
    if name in ("sed", "gsed"):
        return _sed(args)[1]
    return Options(args, "" if name == "cat" else f"-n -c -b -w -v -s {NUMBER}").operands


def is_numbering(name: str, args: list[str]) -> bool:
    return name == "nl" or (name == "cat" and Options(args).has("-n -b --number") and not Options(args).has("-A -T -t"))


def most_lines(name: str, args: list[str], piped: bool) -> int | None:
    """How many lines it prints at most. A glob or a variable among the files may stand for any number of them."""
    if name in ("head", "tail"):
        words = Options(args, f"{program(name).valued} {NUMBER}")
        count = words.value(f"-n --lines {NUMBER}", "10").removeprefix("-" if name == "tail" else "")
        if not count.isdecimal() or words.unknown(f"-n --lines -q {NUMBER}") or _may_be_many(words.operands):
            return None
        return int(count) if len(words.operands) < 2 else (int(count) + 2) * len(words.operands)
    if name in ("sed", "gsed") and "-n" in args:
        scripts, files = _sed(args)
        ranges = [found.groups() for script in scripts if (found := _SED_RANGE.match(script))]
        if len(ranges) == len(scripts) and len(files) <= 1 and not _may_be_many(files):
            return sum(max(1, int(last or 0) + 1 - (0 if plus else int(first))) for first, plus, last in ranges)
    return 1 if name == "pwd" or (piped and name == "wc") else None


def _may_be_many(files: list[str]) -> bool:
    return any(char in name for name in files for char in "*?[{$`")


def _sed(args: list[str]) -> tuple[list[str], list[str]]:
    """Its commands, and its files."""
    words = Options(args, program("sed").valued)
    scripts = words.values("-e -f --expression")
    scripts, files = (scripts, words.operands) if scripts else (words.operands[:1], words.operands[1:])
    return [part for script in scripts for part in script.split(";") if part], files
