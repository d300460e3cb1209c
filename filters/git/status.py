"""The long form of `git status`, which `stash pop` and an empty `commit` print too."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run
from rtk.filters.git.paths import rows

_SECTIONS = {
    "Changes to be committed:": "staged",
    "Changes not staged for commit:": "unstaged",
    "Unmerged paths:": "conflicts",
    "Untracked files:": "untracked",
    "Ignored files:": "ignored",
}
_LETTERS = {"modified": "M", "new file": "A", "deleted": "D", "renamed": "R", "copied": "C", "typechange": "T"}
_NOTHING_STAGED = (
    'no changes added to commit (use "git add" and/or "git commit -a")',
    'nothing added to commit but untracked files present (use "git add" to track)',
    "no changes added to commit",
    "nothing added to commit but untracked files present",
)
_SHORTER = {
    "nothing to commit, working tree clean": "clean, nothing to commit",
    'nothing to commit (create/copy files and use "git add" to track)': "nothing to commit",
    '  (use "git merge --abort" to abort the merge)': "merge in progress",
}
_HOW_TO = (
    '  (use "git restore ',
    '  (use "git add <file>..." to ',
    '  (use "git add/rm <file>..." ',
    '  (use "git add -f <file>..." to ',
    '  (use "git rm <file>..." to ',
    '  (use "git rm --cached <file>..." to unstage)',
    '  (use "git reset HEAD <file>..." to unstage)',
    '  (use "git checkout -- <file>..." to discard',
    '  (use "git push" to publish your local commits)',
    '  (use "git pull" ',
    '  (use "git branch --unset-upstream" to fixup)',
    '  (use "git rebase --edit-todo" to view and edit)',
    '  (use "git rebase --skip" to skip this patch)',
    '  (use "git rebase --abort" to check out the original branch)',
    '  (use "git cherry-pick --skip" to skip this patch)',
    '  (use "git cherry-pick --abort" to cancel',
    '  (use "git revert --skip" to skip this patch)',
    '  (use "git revert --abort" to cancel',
    "  (commit or discard the untracked or modified content in submodules)",
)
_OPENINGS = ("On branch ", "HEAD detached ", "Not currently on any", "interactive rebase in ", "rebase in progress;")
_UPSTREAM = Pattern(
    r"Your branch is (?:up to date with '(\S+)'|(ahead of|behind) '(\S+)' by (\d+) commits?"
    r"(?:, and can be fast-forwarded)?)\.$"
)
_DIVERGED = Pattern(r"Your branch and '(\S+)' have diverged,$")
_DIVERGED_BY = Pattern(r"and have (\d+) and (\d+) different commits each, respectively\.$")
_LONGEST_REPEATED = 12  # characters of a branch's name
_INDENTS = ("\t", " " * 8)  # a terminal turns the tab into spaces
_WIDEST_LABEL = {"staged": 12, "unstaged": 12, "conflicts": 17}  # a name may itself start with spaces


class Status(Condenser):
    """What it does not know, such as the state of a rebase or a bisect, stays in git's words."""

    opens = rf"{'|'.join([*_OPENINGS, *_SECTIONS])}|\t| {{8}}|  \(|$|nothing |no changes added "

    def __init__(self, run: Run, committing: bool = False) -> None:
        super().__init__(run)
        self._committing = committing
        self._started = False
        self._section = ""
        self._changes: list[tuple[str, str]] = []

    def take(self, lines: Lines) -> Iterable[str] | None:
        line = lines.next()
        if line.startswith(_OPENINGS):
            self._started = True
            return [self._branch(line, lines)]
        self._started |= self.run.partial and line in _SECTIONS
        if not self._started:
            return None
        if line.startswith(_INDENTS) and self._section:
            return self._entry(line.removeprefix(_INDENTS[line[0] == " "]))
        if line.startswith(_HOW_TO):
            return ()
        if not line or line in _SECTIONS:
            shown = self.flush()
            self._section = _SECTIONS.get(line, "")
            return shown
        if line in _NOTHING_STAGED:
            self._started = False
            # After a listing this goes without saying, unless it is why a commit failed.
            return [*self.flush(), *["nothing staged to commit"] * self._committing]
        return [*self.flush(), _SHORTER[line]] if line in _SHORTER else None

    def _branch(self, line: str, lines: Lines) -> str:
        if not line.startswith("On branch "):
            return line
        name = line.removeprefix("On branch ")
        branch = f"on {name}"
        following = lines.peek() or ""
        if not following.startswith("Your branch "):
            return branch
        if found := lines.match(_UPSTREAM):
            if found[1]:
                return f"{branch}, up to date with {_upstream(found[1], name)}"
            return f"{branch}, {found[2]} {_upstream(found[3], name)} by {found[4]}"
        if (found := _DIVERGED.match(following)) and (by := _DIVERGED_BY.match(lines.peek(1) or "")):
            lines.at += 2
            return f"{branch}, diverged from {found[1]}: ahead {by[1]}, behind {by[2]}"
        return branch

    def _entry(self, text: str) -> Iterable[str] | None:
        width = _WIDEST_LABEL.get(self._section, 0)
        label, path = text[:width].rstrip(), text[width:]
        if not path or (width and not label.endswith(":")):
            return None
        self._changes.append((_LETTERS.get(label[:-1], label), path))
        return ()

    def flush(self) -> Iterable[str]:
        shown, self._changes = rows(self._changes), []
        if len(shown) == 1 and not shown[0].startswith("\t"):
            return [f"{self._section}: {shown[0]}"]
        return [f"{self._section}:", *shown] if shown else []


def _upstream(upstream: str, branch: str) -> str:
    """Only the remote, if the branch there has the same long name."""
    remote, _, name = upstream.partition("/")
    return remote if name == branch and len(name) > _LONGEST_REPEATED else upstream
