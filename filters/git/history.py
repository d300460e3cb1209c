"""What the flags of `git diff`, `log` and `show` ask for, and so what may be left out."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.core.shell.options import NUMBER, Options
from rtk.filters.contract import Condenser, Filter, Lines, Run
from rtk.filters.git.advice import LineEndings
from rtk.filters.git.log import Commits, Counted, PastBudget, Remainder
from rtk.filters.git.patch import Patch
from rtk.filters.git.stat import Stat

_UNTOUCHED = (
    "-z --raw --name-only --name-status --numstat --patch-with-raw --check --quiet --binary --full-index --output "
    "--word-diff --word-diff-regex --color-words --color-moved --ws-error-highlight --ext-diff --line-prefix "
    "--src-prefix --dst-prefix --no-prefix --output-indicator-new --output-indicator-old --output-indicator-context "
    "--show-signature --log-size --parents --children --abbrev"
)
_CONTEXT = "-U --unified -W --function-context --inter-hunk-context -L"
_SEARCH = "-S -G -L --diff-filter --find-object --follow"
_COUNT = f"-n --max-count {NUMBER}"
_PERIOD = "--since --after --until --before --date"
_LAYOUT_ONLY = "--oneline --graph --decorate --no-decorate --no-merges --no-color --pretty --format"
_RECENT = 0.27  # of the limit, for a log that does not fit and was given no bounds at all


def history_filter(subcommand: str, words: list[str]) -> Filter | None:
    options = Options(words, f"{_COUNT} -S -G -L -O -I --author --grep {_PERIOD}", attached="UMCBlX")
    if (
        options.has(_UNTOUCHED)
        or set(options.values("--format --pretty")) - {"oneline", "medium"}
        or set(options.values("--color")) - {"never", "auto"}
        or (subcommand == "show" and any(_names_content(word) for word in options.operands))
    ):
        return None
    single = subcommand == "show" or options.first(_COUNT) == "1"
    graph = options.has("--graph")
    unbounded = not options.operands and not options.unknown(_LAYOUT_ONLY)
    cap = _RECENT if unbounded else 1

    def condensers(run: Run) -> list[Condenser]:
        commits = Commits(
            run,
            addresses=single or options.has("--author --committer --mailmap --use-mailmap --no-mailmap"),
            times=single or options.has(_PERIOD),
            full_hashes=options.has("--no-abbrev --no-abbrev-commit"),
            graph=graph,
        )
        if graph:
            return [commits, Remainder(run)]
        patch = Patch(
            run,
            context=options.has(_CONTEXT),
            wanted=None if options.has(_SEARCH) else options.operands,
            overview=subcommand != "log",
        )
        if subcommand == "diff":
            return [patch, Stat(run), LineEndings(run)]
        if subcommand == "log":
            counted = [Counted(each) for each in (patch, commits, Stat(run))]
            return [PastBudget(run, counted, int(cap * run.text_limit)), *counted, Remainder(run)]
        return [_AfterCommit(patch, commits), commits, _AfterCommit(Stat(run), commits)]

    return Filter(condensers, data=True, cap=cap if subcommand == "log" else 0)


def _names_content(word: str) -> bool:
    """`REV:path` is a file or a folder. `:/text` is a commit."""
    return ":" in word and not word.startswith((":/", ":!", ":^", ":("))


class _AfterCommit(Condenser):
    """Holds a condenser back until a commit was seen: a blob that is shown by its hash may hold a patch."""

    def __init__(self, inner: Condenser, commits: Commits) -> None:
        super().__init__(inner.run)
        self.opens = inner.opens
        self._inner, self._commits = inner, commits

    def take(self, lines: Lines) -> Iterable[str] | None:
        return self._inner.take(lines) if self._commits.seen or self._after_tail(lines) else None

    def _after_tail(self, lines: Lines) -> bool:
        return self.run.partial and not lines.buffer[0].startswith("diff ")

    def finish(self) -> Iterable[str]:
        return self._inner.finish()
