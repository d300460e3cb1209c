"""Says one of rustc's messages in few words: labels and suggestions without the drawing."""

from __future__ import annotations

from rtk.filters.contract import Pattern, Run
from rtk.filters.rust.rustc import Label, Part
from rtk.filters.shapes.results import Diagnostic
from rtk.filters.shapes.stack import is_library

_CLIPPY_LINT = Pattern(r"for further information visit https://rust-lang\.github\.io/rust-clippy/[^#]*#(\w+)$")
_LINT_LEVEL = Pattern(
    r"`#\[(?:warn|deny|forbid)\([\w:]+\)\]` (?:\(part of [^ ]+\) )?(?:on by default|implied by)"
    r"|`-[DWF] [\w:-]+` implied by|to override `-[DWF] |the lint level is defined here$"
    r"|requested on the command line with"
)
_BOILERPLATE = Pattern(
    r"this (?:error|warning) originates in the macro `(?:\$crate::|(?:assert\w*|e?print\w*|format|vec|write\w*)`)"
    r"|consider using `--verbose` to print the full type name|not covered$|in this macro invocation$"
    r"|`&?[iuf](?:\d+|size)` implements `|this error originates in the macro `(?:div|rem)_impl_integer`"
    r"|see <https://doc\.rust-lang\.org/[^>]+> for more information"
    r"|or consider adding `println!\(.cargo::rustc-check-cfg"
    r"|for more information(?: about this|,)? (?:visit|see) <?https://doc\.rust-lang\.org/"
)
_NIGHTLY_HINT = " (in Nightly builds, run with -Z macro-backtrace for more info)"
_RESTATES_MESSAGE = Pattern(
    r"unknown field$|not found in this scope$|(?:method|(?:variant|function) or associated item) not found in `"
    r"|use of undeclared |no implementation for `[^`]+`$|missing `.*` in implementation$|patterns? `.*` not covered$"
    r"|arguments to this [\w ]+ are incorrect$"
    r"|required by (?:a bound introduced by this call|this formatting parameter)$"
    r"|(?:variant or associated item|method) `\w+` not found for this \w+$|\w+ in this (?:struct|enum|implementation)$"
    r"|help: if this is intentional, prefix it with an underscore|help: remove this `mut`$"
)
_IMPLEMENTORS = Pattern(r"the following other types implement trait |`[^`]+` implements trait ")
_NUMBER_IMPLEMENTOR = Pattern(r"`?&?(?:'\w+ )?[iuf](?:\d+|size)\b|and \d+ others$")
_LONGEST_QUOTE = 60
_MOST_ADVICE = 1000


def diagnostic(message: list[Part], run: Run, advised: set[str]) -> Diagnostic:
    """`advised` collects the lints' general advice, which is worth reading once."""
    main, *parts = message
    clippy = [found[1] for part in parts if (found := _CLIPPY_LINT.match(part.text))]
    lint = bool(clippy) or main.kind == "warning" or any(_LINT_LEVEL.match(part.text) for part in parts)
    text = f"{main.error_code} {main.text}".lstrip()
    if len(main.code) <= _LONGEST_QUOTE and not lint and main.code not in text and main.code.strip("+-*/%"):
        text += f" at `{main.code}`"
    notes: list[str] = []
    for label in main.labels:
        if label.text == main.text or _RESTATES_MESSAGE.match(label.text):
            continue
        if label.primary and label.text.startswith("help: "):
            replaced = lint and ": `" in label.text and 0 < len(label.code) <= _LONGEST_QUOTE and label.code not in text
            text += f"; {_inline_help(label.text, lint)}" + (f" for `{label.code}`" if replaced else "")
        elif label.primary:
            text += f": {label.text}"
        else:
            notes.append(_label(label, main, run))
    for part in parts:
        general = lint and part.kind == "help" and not part.source
        if _is_noise(part) or (general and part.text in advised):
            continue
        if general and len(advised) < _MOST_ADVICE:
            advised.add(part.text)
        notes += _part(part, main, lint, run)
    text += "".join(f" ({name})" for name in clippy)
    where = main.line if lint else f"{main.line}:{main.column}"
    return Diagnostic(run.relative(main.path), where, text, list(dict.fromkeys(notes)), main.kind == "warning")


def _inline_help(text: str, lint: bool) -> str:
    advice, colon, code = text.removeprefix("help: ").partition(": `")
    return f"try `{code}" if colon and lint else advice + colon + code


def _is_noise(part: Part) -> bool:
    if _IMPLEMENTORS.match(part.text):  # the operators of the built-in numbers are no news
        listed = part.more or [label.text for label in part.labels]
        return all(map(_NUMBER_IMPLEMENTOR.match, listed))
    if _is_standard(part.path) and part.text.endswith("defined here"):
        return True
    return any(each.match(part.text) for each in (_CLIPPY_LINT, _LINT_LEVEL, _BOILERPLATE))


def _is_standard(path: str) -> bool:
    return path.startswith("/rustc/") or "/lib/rustlib/src/" in path


def _place(path: str, line: str, main: Part, run: Run) -> str:
    if _is_standard(path) or not line:
        return ""
    if path and path != main.path:
        return f"{run.relative(path)}:{line}"
    return "" if line == main.line else f"line {line}"


def _label(label: Label, main: Part, run: Run) -> str:
    place = _place(label.path, label.line, main, run)
    if not place and 0 < len(label.code) <= _LONGEST_QUOTE:
        place = f"`{label.code}`"
    return f"{place}: {label.text}" if place else label.text


def _part(part: Part, main: Part, lint: bool, run: Run) -> list[str]:
    text = part.text.removesuffix(_NIGHTLY_HINT)
    if part.kind == "help" and part.source and not part.labels and (not part.path or _is_edit(part)):
        return _suggestion(part, main, lint, run)
    if place := _place(part.path, part.line, main, run):
        text += f" ({place})"
    if part.text.endswith("defined here") and not is_library(run.relative(part.path)):
        text += "".join(f": {code.strip(' |/{')}" for line, _, code in part.source if line == part.line)
    labels = [
        _label(label, part, run)
        for label in part.labels
        if not (_is_standard(label.path) or label.text.startswith("required by this bound in"))
    ]
    return [text, *(f" {line}" for line in (*part.more, *labels))]


def _is_edit(part: Part) -> bool:
    return any(mark != "|" for _, mark, _ in part.source)


def _suggestion(part: Part, main: Part, lint: bool, run: Run) -> list[str]:
    """The advice, and the lines as they would read afterwards."""
    advice = " ".join([part.text, *part.more])
    removal = all(mark != "+" and mark != "~" for _, mark, _ in part.source) and _is_edit(part)
    after = [(line, code.strip()) for line, mark, code in part.source if mark != "-" and code.strip()]
    if removal or not after:
        return [advice]
    if lint and len(after) == 1:
        advice = "try"
    if place := _place(part.path, after[0][0], main, run):
        advice += f" ({place})"
    if len(after) == 1:
        return [f"{advice}: {after[0][1]}"]
    return [f"{advice}: {_in_one_line(part)}"]


def _in_one_line(part: Part) -> str:
    """With `...` where rustc left lines out. Where the numbers start again, another suggestion begins."""
    text, previous, gap = "", 0, False
    for at, (line, mark, code) in enumerate(part.source):
        gap |= at in part.gaps
        if mark == "-" or not code.strip():
            continue
        if text:
            text += "  OR  " if int(line) <= previous else " ⏎ ... ⏎ " if gap else " ⏎ "
        text += code.strip()
        previous, gap = int(line), False
    return text
