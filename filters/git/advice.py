"""Git's stock advice, which an agent knows by heart. Any other hint, such as a hook's, stays."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern
from rtk.filters.git.paths import rows

_HINT = Pattern(r"hint:(?: |$)")
_SWITCH_OFF = Pattern(r' (?:Disable this message with|Turn this message off by running) "git config [\w. ]{1,60}"$')
_INTEGRATE = r"[-\w ,.'()]{0,220} See the 'Note about fast-forwards' in 'git push --help' for details\."
# Versions word and wrap these differently, so each is matched as one paragraph, from its first word to its last.
_STOCK = (
    (rf"Updates were rejected because the remote contains work that you do not have locally\.{_INTEGRATE}", ""),
    (
        rf"Updates were rejected because (?:the tip of your current branch|a pushed branch tip) is behind{_INTEGRATE}",
        "",
    ),
    (r"Updates were rejected because the tag already exists in the remote\.", ""),
    (
        r"Resolve all conflicts manually, .{0,300} run \"git rebase --abort\"\.",
        "rebase in progress: --continue, --skip or --abort",
    ),
    (
        r"You have divergent branches and need to specify how to reconcile them\..{0,700} per invocation\.",
        "hint: pass --rebase, --no-rebase or --ff-only",
    ),
    (r"Diverging branches can't be fast-forwarded, .{0,80} git rebase", "hint: the branches have diverged"),
    (r"Fix them up in the work tree, and then use 'git add/rm <file>' .{0,60} make a commit\.", ""),
    (
        r"After resolving the conflicts, mark them with .{0,260} run \"git cherry-pick --abort\"\.",
        "cherry-pick in progress: --continue, --skip or --abort",
    ),
    (
        r"After resolving the conflicts, mark them with .{0,260} run \"git revert --abort\"\.",
        "revert in progress: --continue, --skip or --abort",
    ),
    (r"use --reapply-cherry-picks to include skipped commits", "hint: --reapply-cherry-picks includes them"),
    (r"Use -f if you really want to add them\.", "hint: -f adds them"),
    (r"Maybe you wanted to say 'git add \.'\?", ""),
    (
        r"You've added another git repository inside your current repository\..{0,900} for more information\.",
        "hint: clones will lack its contents; use git submodule add, or undo with git rm --cached",
    ),
    (r"If you are sure you want to delete it, run 'git branch -D \S+'\.?", "hint: -D deletes it anyway"),
)
_PARAGRAPHS = [(Pattern(f"{source}$"), short) for source, short in _STOCK]
_CONVERTED = Pattern(
    r"warning: in the working copy of '(.+)', ((?:CR)?LF will be replaced by (?:CR)?LF) the next time Git touches it$"
)


class Advice(Condenser):
    opens = "hint: "

    def take(self, lines: Lines) -> Iterable[str]:
        block = lines.take_while(_HINT)
        text = _SWITCH_OFF.sub("", " ".join(word for line in block for word in line.split()[1:]))
        for paragraph, short in _PARAGRAPHS:
            if paragraph.match(text):
                return [short] if short else []
        return block


class LineEndings(Condenser):
    """With core.autocrlf, git warns once for every file."""

    opens = "warning: in the working copy of "

    def take(self, lines: Lines) -> Iterable[str]:
        changes: dict[str, list[tuple[str, str]]] = {}
        while found := lines.match(_CONVERTED):
            changes.setdefault(found[2], []).append(("", found[1]))
        return [line for change, paths in changes.items() for line in (f"warning: {change} in", *rows(paths))]
