"""Which words of a command name files that it needs and does not change."""

from __future__ import annotations

from rtk.core.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.flow import Step
    from rtk.core.shell.words import Word

_GREP = "-e -f -m -A -B -C -d -D --regexp --file --include --exclude --exclude-dir"
_REVISIONS = "-n -S -G -L -O -U --grep --author --since --until --output --relative"
_VALUED = {  # command: its options that take the next word
    "cat": "",
    "nl": "-b -w -s -v -i -n",
    "head": "-n -c",
    "tail": "-n -c",
    "wc": "",
    "ls": "-I --ignore --hide",
    "tree": "-L -I -P -o",
    "file": "",
    "stat": "-c -f --format --printf",
    "diff": "-x -I -L --label --exclude",
    "find": "",
    "sed": "-e -f --expression --file",
    "grep": _GREP,
    "rg": f"{_GREP} -g --glob --iglob -t --type -T -r --replace",
    "pytest": "-k -m -p -o -c --cov --ignore --deselect --junitxml --junit-xml --basetemp --log-file --html --rootdir",
    "git add": "--chmod --pathspec-from-file",
    "git status": "",
    "git ls-files": "-x -X --exclude",
    "git blame": _REVISIONS,
    "git diff": _REVISIONS,
    "git log": _REVISIONS,
    "git show": _REVISIONS,
}
_PATTERN_FIRST = ("sed", "grep", "rg")
_SEARCH_ONLY = frozenset("-name -iname -path -type -maxdepth -mindepth -not -o -print -print0".split())


def input_paths(step: Step) -> list[Word]:
    """Nothing for a command that is not known here. Where git takes revisions too, they are among the words."""
    length = 2 if step.name == "git" else 1
    command, words = " ".join([step.name, *step.argv[1:length]]), step.words[length:]
    if command not in _VALUED:
        return []
    args = step.argv[length:]
    if command == "find":
        end = next((at for at, word in enumerate(args) if word[:1] in "-!("), len(args))
        return words[:end] if _SEARCH_ONLY.issuperset(word for word in args if word[:1] == "-") else []
    options = Options(args, _VALUED[command])
    if command == "sed" and options.unknown("-n -e -E -r"):  # above all, -i
        return []
    starts_with_pattern = command in _PATTERN_FIRST and not options.has("-e -f --regexp --file --files")
    return [words[at] for at in options.operand_at[starts_with_pattern:]]
