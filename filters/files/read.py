"""`rtk read`, and cat and head under their own names. The real cat, head or sed does the reading."""

from __future__ import annotations

from rtk.core.shell.options import Options
from rtk.filters.contract import Filter, Pattern, UsageError
from rtk.filters.files.budget import budgeted
from rtk.filters.files.text import Text
from rtk.filters.table import Call

HELP = """\
usage: rtk read FILE... [OPTIONS]

Prints files exactly as they are. Binary data, and text past what the agent is shown,
is cut with a pointer to the rest. FILE may be -, for standard input.

  --max-lines N   the first N lines of each file, as head does; also --head-lines
  --tail-lines N  the last N lines of each file, as tail does
  --lines A-B     lines A to B of each file; A- goes to the end, and A is one line
  -n              number the lines
  --outline       only the definitions and headings, with their line numbers
  -m N            at most N lines of one file, its definitions first
  -l LEVEL        none: the text; minimal: no blank or comment lines; aggressive: --outline
  --              what follows are file names
"""
_FIRST_LINES = "--max-lines --head-lines"
_RANGES = f"{_FIRST_LINES} --lines"
_VALUED = f"{_RANGES} --tail-lines -m -l --level"
_COUNT = Pattern(r"[0-9]{1,18}\Z")
_RANGE = Pattern(r"([0-9]{1,18})(?:([-,])([0-9]{0,18}))?\Z")


def select(call: Call) -> Filter | None:
    if call.tool == "read":
        return _read(Options(call.args, _VALUED))
    words = Options(call.args, "-n -c --lines --bytes" if call.tool == "head" else "")
    if words.has("-z --zero-terminated"):
        return None
    files = words.operands
    if call.tool == "cat" and not words.options and _is_one_file(files):
        return budgeted(lambda run: Text(run, files, 1, again=_operands(files)))
    return budgeted(lambda run: Text(run, files))


def _read(words: Options) -> Filter:
    if words.has("-h --help"):
        return Filter(data=True, command=["printf", "%s", HELP])
    if option := words.unknown(f"{_VALUED} -n --line-numbers --outline"):
        raise UsageError(f"read has no option {option}; see rtk read --help")
    files = words.operands
    if not files:
        raise UsageError("read needs a file, or - for standard input; see rtk read --help")
    level = words.value("-l --level", "none").lower()
    if level not in ("none", "minimal", "aggressive"):
        raise UsageError(f"--level is none, minimal or aggressive, not {level!r}")
    if len(parts := {name for name, _ in words.options if name in f"{_RANGES} --tail-lines -m".split()}) > 1:
        raise UsageError(f"read takes {' or '.join(sorted(parts, reverse=True)[:2])}, not both")
    outline = words.has("--outline") or (level == "aggressive" and not words.has("--tail-lines -m"))
    if words.has("--tail-lines"):
        return _tail(files, _count(words, "--tail-lines"), words.has("-n --line-numbers"))
    if not outline and (words.has("-m") or (level == "minimal" and not words.has(f"{_RANGES} -n --line-numbers"))):
        return _abridged(files, int(_count(words, "-m")) if words.has("-m") else None, level == "none")
    first, last = _range(words)
    if outline:
        from rtk.filters.files.outline import Outline  # a table of languages that plain reading does not need

        whole = len(files) == 1 and (first, last) == (1, "")
        command = ["cat", "-n", *_operands(files)] if whole else _awk(files, first, last, numbered=True)
        return budgeted(lambda run: Outline(run, files), command)

    numbered = words.has("-n --line-numbers")
    again = ["-n", *_operands(files)] if numbered else _operands(files)
    if not words.has(_RANGES):
        command = ["cat", *again]
    elif not numbered and not words.has("--lines"):
        command = ["head", "-n", last, *_operands(files)]
    elif not numbered and len(files) == 1:
        command = ["sed", "-n", "-e", f"{first},{last or '$'}p", *_operands([] if files == ["-"] else files)]
    else:
        command = _awk(files, first, last, numbered)
    return budgeted(lambda run: Text(run, files, first if _is_one_file(files) else 0, last, again), command)


def _tail(files: list[str], count: str, numbered: bool) -> Filter:
    command = ["tail", "-n", count, *_operands(files)]
    if numbered:
        if len(files) > 1:
            raise UsageError("--tail-lines with -n takes one file")
        ending = r'END { for (n = 1; n <= NR; n++) if (n in last) printf "%6d\t%s\n", n, last[n] }'
        command = ["awk", f"{{ last[NR] = $0; delete last[NR - {int(count)}] }} {ending}", _awk_operand(files[0])]
    return budgeted(lambda run: Text(run, files), command)


def _abridged(files: list[str], most: int | None, comments: bool) -> Filter:
    from rtk.filters.files.abridged import Abridged  # a table of languages that plain reading does not need

    if len(files) > 1:
        raise UsageError("-m and -l minimal take one file; --outline and --max-lines take several")
    return Filter(lambda run: [Abridged(run, files[0], most, comments)], data=True, command=["cat", *_operands(files)])


def _count(words: Options, names: str) -> str:
    if not _COUNT.match(count := words.value(names)):
        raise UsageError(f"{words.last(names)} needs a number of lines, not {count!r}")
    return count


def _range(words: Options) -> tuple[int, str]:
    """The first line, and the last if there is one."""
    if words.has(_FIRST_LINES):
        return 1, _count(words, _FIRST_LINES)
    ranges = words.values("--lines")
    if not ranges:
        return 1, ""
    if not (found := _RANGE.match(ranges[-1])):
        raise UsageError(f"--lines needs a range such as 10-40, not {ranges[-1]!r}")
    first, last = int(found[1]), found[3] if found[2] else found[1]
    if first == 0:
        raise UsageError(f"--lines {ranges[-1]}: lines are counted from 1")
    if last and int(last) < first:
        raise UsageError(f"--lines {ranges[-1]}: the range ends before it starts")
    return first, last


def _is_one_file(files: list[str]) -> bool:
    """Whether the same text can be read again by this name."""
    return len(files) == 1 and files[0] != "-" and not files[0].startswith(("/dev/", "/proc/"))


def _operands(files: list[str]) -> list[str]:
    return ["--", *files] if any(name.startswith("-") and name != "-" for name in files) else files


def _awk(files: list[str], first: int, last: str, numbered: bool) -> list[str]:
    """Neither head nor sed can number a range, and POSIX sed counts lines across files."""
    heading = 'FNR == 1 { print "==> " FILENAME " <==" } ' if len(files) > 1 else ""
    wanted = f"FNR >= {first}" + (f" && FNR <= {int(last)}" if last else "")
    action = r'printf "%6d\t%s\n", FNR, $0' if numbered else "print"
    if len(files) > 1:
        action += "; fflush()"  # or mawk's complaint about a later file lands in the middle of a line
    return ["awk", f"{heading}{wanted} {{ {action} }}", *map(_awk_operand, files)]


def _awk_operand(name: str) -> str:
    """awk would take `a=b` for an assignment, and `-x` for an option."""
    misread = name != "-" and not name.startswith("/") and ("=" in name or name.startswith("-"))
    return f"./{name}" if misread else name
