"""Whether one command repairs another, and whether that is safe to learn."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import takewhile

from rtk.core.paths import inside, project_root
from rtk.core.shell.flow import Step, follow, is_activation
from rtk.core.shell.launchers import launch
from rtk.core.shell.programs import is_python
from rtk.core.shell.syntax import parse
from rtk.core.shell.words import is_plain
from rtk.hooks.turns.folders import chain
from rtk.hooks.turns.folders.danger import is_destructive
from rtk.hooks.turns.skills.database import LONGEST_COMMAND

_SECRET = re.compile(
    r"""(?ix)
      token | secret | passw | passphrase | credential | bearer | private | cookie | api[-_]?key   # by its name
    | (?<![a-z]) (?: auth | authorization | key | pass | pwd? | pin | sig | session ) (?: [=:\s] | $ )
    | ://[^/\s]*@ | ://\S*\?\S*=                                                                   # in a URL
    | \b(?:sk|pk|gh[pousr]|glpat|hf|xox\w)[-_]\w | \bAKIA\w | (?=[a-z+]*\d)[a-z\d+]{20}            # by its shape
    | \b[\da-f]{8}-[\da-f]{4}-
    | \s(?:-\w*[up]|--user)[ =]?\S+:\S                                                             # by its option
    | \b(?:mysql\w*|mariadb|mongo\w*|sshpass|login|redis-cli|sqlcmd|(?:un)?zip|7z)\b.*\s-[pa]
    """
)
_IRREVERSIBLE = re.compile(
    r"""(?ix)
      --hard | --discard | --amend | \s-[fDX]\b | \s-X\w | \b(?:sed|perl)\b.*\s-(?:\w*i|-in-place)
    | \b(?: sudo | p?kill\w* | dd | mkfs\S* | shred | unlink | rmdir | mv | cp | rsync | chmod | chown | stop
          | push | restore | checkout | stash | apply | rebase | expire | gc | filter-branch )\b
    """
)
_RAN_AND_FAILED = re.compile(r"\b[1-9]\d* (?:failed|failing)\b|AssertionError|^--- FAIL|^error\[E\d|^not ok ", re.M)
_SIMILAR = 0.7


@dataclass(frozen=True)
class SimpleCommand:
    """One literal command in a known folder. Its assignments count among its words."""

    argv: tuple[str, ...]
    cwd: str


@dataclass(frozen=True)
class Line:
    """`only_looks`: it cannot have been the edit that mended things."""

    command: SimpleCommand | None
    only_looks: bool


@lru_cache(maxsize=4096)
def _parse_line(text: str, cwd: str) -> Line:
    script = parse(text)
    if script.problem:
        return Line(None, False)
    steps = follow(script, cwd, {"HOME": os.environ.get("HOME", "")})
    command = _simple(steps) if steps and script.constructs <= {"subshell"} else None
    return Line(command, all(map(chain.only_looks, steps)))


def parse_line(text: str, cwd: str) -> Line:
    if not text or len(text) > LONGEST_COMMAND or not cwd.startswith("/"):
        return Line(None, False)
    return _parse_line(text, cwd)


def _simple(steps: list[Step]) -> SimpleCommand | None:
    """The command of `CMD`, `cd X && CMD` or `source .venv/bin/activate && CMD`."""
    *preparations, step = steps
    command = step.command
    if not step.argv or step.cwd is None or not step.literal or step.prefixes or command.has_heredoc:
        return None
    if not all(redirect.harmless for redirect in command.redirects) or command.joiner in ("||", "|"):
        return None
    argv = list(step.argv)
    for earlier in preparations:
        if is_activation(earlier.argv) and earlier.cwd == step.cwd and "/" not in argv[0]:
            argv[0] = f"{os.path.dirname(earlier.argv[1])}/{argv[0]}"
        elif earlier.name != "cd":
            return None
    settings = [word.text for word in command.assignments]
    return SimpleCommand((*settings, *argv), step.cwd) if all(map(is_plain, settings)) else None


def _without_launcher(argv: tuple[str, ...]) -> tuple[str, ...]:
    """A launcher's options, and a launcher that fetches a package, make it more than the same command."""
    started = launch(list(argv))
    if (
        started
        and (started.kind == "environment" or started.name == "npx")
        and started.start == len(started.name.split())
    ):
        argv = argv[started.start :]
    name = re.sub(r"^(?:[^=]*/)?(?:\.?v?env/bin|node_modules/\.bin)/", "", argv[0])
    if is_python(name) and argv[1:2] == ("-m",) and len(argv) > 2:
        return argv[2:]
    if is_python(name):
        name = "python"
    return ({"pip3": "pip"}.get(name, name), *argv[1:])


@dataclass(frozen=True)
class Repair:
    """In `cwd`, a command that starts with `head` works as `replacement`, run in `folder` if there is one.

    `automatic`: only the folder or the launcher differs.
    """

    project: str
    cwd: str
    head: tuple[str, ...]
    replacement: tuple[str, ...]
    folder: str
    automatic: bool


def common_start(commands: Sequence[Sequence[str]]) -> list[str]:
    return [words[0] for words in takewhile(lambda words: len(set(words)) == 1, zip(*commands, strict=False))]


def _is_learnable(command: SimpleCommand) -> bool:
    text = " ".join(command.argv)
    return text.isprintable() and not (_SECRET.search(text) or _IRREVERSIBLE.search(text) or is_destructive([text]))


def repair(failed: SimpleCommand, output: str, worked: SimpleCommand) -> Repair | None:
    """`output` is the failed command's."""
    if failed == worked or not (_is_learnable(failed) and _is_learnable(worked)):
        return None
    project = project_root(failed.cwd)
    moved = failed.cwd != worked.cwd
    same = _without_launcher(failed.argv) == _without_launcher(worked.argv)
    if moved and not (same and inside(worked.cwd, project)):
        return None
    if not same and SequenceMatcher(None, " ".join(failed.argv), " ".join(worked.argv)).ratio() < _SIMILAR:
        return None
    if (moved or not same) and _RAN_AND_FAILED.search(output):
        return None  # that other tests pass is no repair
    shared_tail = len(common_start([failed.argv[:0:-1], worked.argv[:0:-1]]))
    if shared_tail and shared_tail == len(failed.argv) - 1 and (moved or not same):
        shared_tail -= 1  # another subcommand may work as typed
    head, replacement = (argv[: len(argv) - shared_tail] for argv in (failed.argv, worked.argv))
    return Repair(project, failed.cwd, head, replacement, worked.cwd if moved else "", same)
