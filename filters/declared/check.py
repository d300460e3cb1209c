"""What `rtk rules check` says about a filter file."""

from __future__ import annotations

from difflib import unified_diff

from rtk.core.shell.launchers import launched
from rtk.filters.channel import condense, decode
from rtk.filters.contract import Run
from rtk.filters.declared.catalog import load
from rtk.filters.declared.command import declared
from rtk.filters.declared.noise import TooSlow
from rtk.filters.declared.spec import exempts, names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.filters.declared.spec import Example, Located, Spec

_EXAMPLE_FOLDER = "/home/user/project"


def check(path: str) -> list[str]:
    """`path:line: problem` for each problem. The examples are run; no command is."""
    try:
        spec = load(path)
    except (OSError, ValueError) as error:
        return [f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}"]
    problems = spec["problems"] or filter(None, (_failure(spec, example) for example in spec["examples"]))
    return [f"{path}:{line}: {problem}" for line, problem in problems]


def _failure(spec: Spec, example: Example) -> Located | None:
    tool, args = launched(example["argv"])
    kept = example["input"]
    if not names(spec, tool, args):
        return example["line"], f"`commands` does not match the example's command, `{' '.join([tool, *args])}`"
    if not exempts(spec, args):
        bare = kept.removesuffix("\n").encode(errors="replace") + b"\n"
        try:
            kept = decode(condense(declared(spec), Run(_EXAMPLE_FOLDER), bare, example["status"], strict=True))
        except TooSlow as slow:
            return slow.line, f"this pattern is too slow on the example in line {example['line']}"
    difference = list(unified_diff(_visible(example["output"]), _visible(kept), lineterm="", n=1))[2:]
    if not difference:
        return None
    shown = "".join(f"\n  {line}" for line in difference if not line.startswith("@@"))
    return example["line"], f"the example gives another output (- expected, + given):{shown}"


def _visible(text: str) -> list[str]:
    """Editors trim the ends of lines and files, so these do not count."""
    return [line.rstrip() for line in text.rstrip().splitlines()]
