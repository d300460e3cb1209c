"""Whether a call goes on to take a folder's files into a commit, an archive or a copy, and a core dump with them."""

from __future__ import annotations

import os
import re
from itertools import pairwise

from rtk.core.cache import parsed
from rtk.core.files import FileProblem
from rtk.core.shell.launchers import layers
from rtk.core.shell.programs import basename
from rtk.hooks.folders import declared
from rtk.hooks.folders.table import SPECS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from rtk.core.shell.flow import Step

_GAP = r"""["', \t]+"""  # between the words of a shell's line, or of a list in a program
_START = r"""(?:^|[;&|({`"']|\b(?:then|do|else|sudo|exec|xargs) )[ \t@-]{0,40}(?:/usr)?(?:/bin/)?"""
_COLLECTS = (
    rf"\bgit(?:{_GAP}-\S+(?:{_GAP}[^-\s]\S*)?){{0,4}}{_GAP}(?:add|stash|status|ls-files)\b"
    rf"|{_START}(?:tar|zip|7z|rsync|scp|docker|podman|cpack|ulimit|prlimit)(?:{_GAP}[-\w.$]|[ \t]*$)"
    rf"|\bcp(?:{_GAP}-\S+){{0,4}}{_GAP}(?:-[a-zA-Z]*[rRa]|--recursive|--archive)"
    rf"|\b(?:npm|pnpm|yarn|cargo){_GAP}(?:pack|package|publish)\b|\b(?:copytree|make_archive)\("
)
_RECIPES: dict[str, tuple[list[str], declared.Reader]] = {
    **dict.fromkeys(["make", "gmake"], (SPECS["make"].files, declared.targets)),
    **dict.fromkeys(["npm", "pnpm", "yarn", "bun"], (SPECS["npm"].files, declared.scripts)),
}
_LARGEST_SCRIPT = 100_000
_MOST_SCRIPTS = 8


def follow(steps: Sequence[Step], cwd: str) -> bool:
    """By the text of these commands, and of the scripts, targets and package scripts that they lead to."""
    for step in steps:
        folder, texts = step.cwd or cwd, [" ".join(step.argv), step.command.input_text]
        *_, argv = layers(step.argv) if step.argv else [[""]]
        texts += [" ".join(argv), *_recipes(argv, folder)]
        collects, names = _read("\n".join(texts))
        todo = [os.path.join(folder, name) for name in dict.fromkeys([*argv[:2], *names])]
        for path in todo:
            if not collects and todo.index(path) < _MOST_SCRIPTS:
                collects, names = _script(path)
                found = (os.path.join(base, name) for name in names for base in (folder, os.path.dirname(path)))
                todo += [each for each in dict.fromkeys(found) if each not in todo and os.path.isfile(each)]
        if collects:
            return True
    return False


def _recipes(argv: list[str], folder: str) -> Iterator[str]:
    if known := _RECIPES.get(basename(argv[0])):
        files, reader = known
        values = dict(pairwise(argv))
        folder = os.path.join(folder, values.get("-C", values.get("--prefix", "")))
        bodies = declared.declared(folder, [values["-f"]] if "-f" in values else files, reader)
        yield from declared.reached([word for word in argv[1:] if word in bodies] or [declared.DEFAULT_TARGET], bodies)


def _read(text: str) -> tuple[bool, list[str]]:
    """Whether it collects, and the scripts that it names."""
    text = re.sub(r"(?m)^[ \t]*#.*", "", text)
    names = re.findall(r"(?<![\w./-])(?:[\w./-]+\.(?:sh|bash|py|[cm]?js|rb|pl)\b|\./[\w./-]+)", text)
    return re.search(_COLLECTS, text, re.MULTILINE) is not None, [*dict.fromkeys(names)][:_MOST_SCRIPTS]


def _script(path: str) -> tuple[bool, list[str]]:
    try:
        if os.path.isfile(path) and os.path.getsize(path) < _LARGEST_SCRIPT:
            return parsed(path, _read_script, on_disk=False)
    except (OSError, ValueError, FileProblem):
        pass
    return False, []


def _read_script(text: str) -> tuple[bool, list[str]]:
    if "\0" in text:
        return False, []
    collects, names = _read(text)
    return collects, [*names, *(name.lstrip("/") for name in names if name[0] == "/")]  # as after "$(dirname "$0")"
