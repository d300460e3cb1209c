"""What a shell call may write to, as far as its text tells."""

from __future__ import annotations

import os
import re

from rtk.core.git_files import GitConfig, common_dir, git_dir
from rtk.core.paths import home, inside, repository_root, resolved
from rtk.core.programs import SED_WRITES_OR_RUNS, program
from rtk.core.shell.flow import follow
from rtk.core.shell.launchers import launch, shell_script
from rtk.core.shell.options import Options
from rtk.core.shell.programs import basename, subcommand_at
from rtk.core.shell.rtk_forms import inside_rtk
from rtk.core.shell.syntax import parse
from rtk.safety.spelling import folded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from rtk.core.shell.flow import Step
    from rtk.core.shell.model import Script
    from rtk.core.shell.words import Word

_GIT_READERS = frozenset(
    """status log diff show blame grep shortlog describe ls-files ls-tree ls-remote rev-parse rev-list cat-file
    merge-base show-ref for-each-ref name-rev check-ignore diff-tree range-diff cherry --version""".split()
)
_GIT_LISTINGS = (
    r"(branch|tag)( (-[arv]+|--(all|remotes|show-current|verbose|sort=\S+)))*"
    r"( (-l|--list|--contains|--merged)( [^-]\S*)?)?"
    r"|stash (list|show).*|remote( -v| get-url .*)?|worktree list.*|config (--get\S*|--list|-l)( .*)?|reflog( -\S+)*"
)
_GIT_FOLDER_WRITERS = ("add", "commit", "fetch", "push", "tag", "branch")
_GH_READERS = r"(pr|issue|run|repo|release|workflow) (view|list|diff|checks|status)\b.*|(api|search) .*"
_RTK_READERS = (["undo"], ["redo"], ["history"], ["show"], ["recall"], ["gain"])  # an undo keeps its own record
_MOST_PATHS = 40


class Writes:
    """`paths` are absolute, and may be globs. With `complete` the call writes to nothing else but git's folder.

    `git`: it runs a git command that may write. `folders`: where its writing commands run.
    `mentioned`: those of the paths that are only operands of a program whose effect is not known.
    `replaced`: those of the paths that it overwrites in a way that no safety rule sees. `appended`: likewise.
    """

    def __init__(self, paths: Sequence[str] = (), complete: bool = True, git: bool = False) -> None:
        self.paths, self.complete, self.git = list(paths), complete, git
        self.folders: list[str] = []
        self.replaced: list[str] = []
        self.appended: list[str] = []
        self.mentioned: list[str] = []

    @property
    def read_only(self) -> bool:
        return self.complete and not (self.paths or self.git)

    def within(self, root: str) -> Writes:
        """With the paths that concern this folder, relative to it."""
        paths = ["*" if inside(root, path) else path[len(root) + 1 :] for path in self.paths if _overlap(path, root)]
        unsure = any("*" in path[: len(root)] for path in self.paths)
        return Writes(paths, self.complete and not unsure, self.git)

    def names(self, path: str) -> bool:
        """Whether the path is one of those named, or inside one. Some file systems ignore case and Unicode form."""
        from fnmatch import fnmatchcase

        path = folded(path)
        return any(
            inside(path, named) or fnmatchcase(path, named) or fnmatchcase(path, named + "/*")
            for named in map(folded, self.paths)
        )


def _overlap(one: str, other: str) -> bool:
    return inside(one, other) or inside(other, one)


def of_script(script: Script, steps: list[Step], env: Mapping[str, str]) -> Writes:
    writes = Writes()
    _read(script, steps, env, writes)
    writes.mentioned = [path for path in writes.mentioned if path not in writes.paths]
    writes.paths = list(dict.fromkeys(writes.paths + writes.mentioned))
    if len(writes.paths) > _MOST_PATHS:
        writes.paths, writes.complete = writes.paths[:_MOST_PATHS], False
    return writes


def _read(script: Script, steps: list[Step], env: Mapping[str, str], writes: Writes) -> None:
    writes.complete &= not script.problem
    for step in steps:
        targets = [each for each in step.command.redirects if ">" in each.operator and not each.duplicates]
        targets = [each for each in targets if not (each.target and each.target.best.startswith("/dev/"))]
        for each in targets:
            writes.complete &= not (each.target and each.target.text[:1] == "!")  # zsh's `>! file`
            _name(each.target, step.cwd, env, writes, writes.appended if ">>" in each.operator else writes.replaced)
        plain = _is_what_it_says(step)
        if step.argv and not (plain and only_reads(step.argv, step.literal)):
            _read_writer(step, plain, env, writes)
        elif not targets:
            continue
        writes.folders += [step.cwd] if step.cwd else []


def _is_what_it_says(step: Step) -> bool:
    """`nohup` and `time -o` write files of their own, and another PATH may lead to any program."""
    before = step.command.words[: len(step.command.words) - len(step.words)]
    logs = "nohup" in step.prefixes or (
        "time" in step.prefixes and any(re.match("-[a-z]*o|--o", w.best) for w in before)
    )
    other_program = "PATH" in step.variables or "GIT_EXTERNAL_DIFF" in step.variables
    return not (logs or other_program or step.redefined or step.unsure or step.path_lost)


def _read_writer(step: Step, plain: bool, env: Mapping[str, str], writes: Writes) -> None:
    argv = inside_rtk(step.argv) or step.argv
    if (at := shell_script(argv)) and step.literal and plain and basename(argv[0]) != "flock":
        inner = parse(argv[at])
        _read(inner, follow(inner, step.cwd, env), env, writes)
        return
    name, words = _program(argv[0]), step.words[len(step.words) - len(argv) + 1 :]
    options = Options([word.best for word in words], program(name).valued if name == "sed" else "")
    operands = [words[at] for at in options.operand_at]
    if name == "git":
        writes.git = True
        if plain and _leaves_the_work_tree(argv, step, env):
            return
        if step.cwd and len(words) > 1 and words[0].best == "-C" and words[1].literal:
            writes.folders.append(os.path.normpath(os.path.join(step.cwd, words[1].literal)))
    if (
        plain
        and program(name).has("writes_operands")
        and not options.has("-t --target-directory -b --backup -S --suffix")
    ):
        if name == "sed":
            writes.complete &= bool(re.search(r" -[a-zA-Z]*i ", " ".join(argv))) and not options.has("-f")
            writes.complete &= not any(re.fullmatch(SED_WRITES_OR_RUNS, word, re.DOTALL) for word in argv[1:])
            operands = operands if options.has("-e --expression") else operands[1:]
        unseen = {"sed": writes.replaced, "tee": writes.appended if options.has("-a --append") else writes.replaced}
        for word in operands[-1:] if name == "cp" else operands:
            _name(word, step.cwd, env, writes, unseen.get(name))
        writes.complete &= bool(operands) and not (name == "ln" and len(operands) == 1)
        return
    writes.complete = False
    guessed = Writes()
    for word in operands:
        if word.literal and step.cwd and len(word.literal) < 200 and os.path.isfile(f"{step.cwd}/{word.literal}"):
            _name(word, step.cwd, env, guessed)
    writes.mentioned += guessed.paths


def _leaves_the_work_tree(argv: list[str], step: Step, env: Mapping[str, str]) -> bool:
    """Whether the git command writes only to git's folder. A hook, such as a formatter, could write anywhere."""
    root = repository_root(step.cwd or "")
    if not root or "".join(argv[1:2]) not in _GIT_FOLDER_WRITERS or any(name[:4] == "GIT_" for name in step.variables):
        return False
    hooks = f"{common_dir(git_dir(root))}/hooks"
    names = os.listdir(hooks) if os.access(hooks, os.R_OK) and os.path.isdir(hooks) else []
    return all(name.endswith(".sample") for name in names) and not GitConfig(root, env).value("hookspath")


def _name(
    word: Word | None, cwd: str | None, env: Mapping[str, str], writes: Writes, also: list[str] | None = None
) -> None:
    """`also` is a further list that gets the path."""
    also = [] if also is None else also
    value = word.value if word else None
    if word and value is None and (rest := re.fullmatch(r'"?\$(?:HOME|{HOME})"?(/[\w./-]+)"?', word.text)):
        also.append(os.path.realpath(home(env) + rest[1]))
    if word and value and word.text[:2] in ("~", "~/"):
        value = home(env) + value[1:]
    if not (word and value and (cwd or value[0] == "/")) or (word.expands and ("{" in value or value[0] == "~")):
        writes.complete = False
        return
    parent, last = os.path.split(os.path.join(cwd or "", value).rstrip("/") or "/")
    path = os.path.normpath(os.path.join(resolved(parent), last))
    mistrusted = (cwd and not os.path.isdir(cwd)) or (word.expands and ("[" in path or "**" in path))
    writes.complete &= not mistrusted  # the `cd` may fail, and the glob may not mean the same to us
    writes.paths += [path, os.path.realpath(path)] if os.path.islink(path) else [path]
    also.append(writes.paths[-1])


def _program(word: str) -> str:
    """A project's own `./cat` could do anything."""
    return basename(word) if os.path.dirname(word) in ("", "/bin", "/usr/bin") else word


def only_reads(argv: list[str], literal: bool) -> bool:
    inner = inside_rtk(argv)
    if inner == []:
        return argv[1:2] in _RTK_READERS or argv[1:] in (["--version"], ["--help"])
    argv = inner or argv
    name = _program(argv[0])
    if name == "xargs":
        return (started := launch(argv)) is not None and started.argv[0] != "uniq" and only_reads(started.argv, False)
    known = program(name)
    if name == "uniq":
        return literal and len(Options(argv[1:], known.valued).operands) < 2
    if known.has("reads") and not known.writes_with:
        return True
    if known.has("reads"):
        pattern = known.writes_with + ("" if literal else r'|"?[$`].*')  # a variable may hold any option
        return not any(re.fullmatch(pattern, word, re.DOTALL) for word in argv[1:])
    if name == "gh":
        return bool(re.fullmatch(_GH_READERS, " ".join(argv[1:]), re.DOTALL))
    if name != "git":
        return argv[1:] == ["--version"] and "/" not in name
    words = argv[subcommand_at(argv) :] or argv[1:]
    if not words or any(word.startswith(("--output", "-O", "--open-files")) for word in words):
        return False
    return words[0] in _GIT_READERS or bool(re.fullmatch(_GIT_LISTINGS, " ".join(words)))
