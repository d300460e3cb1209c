"""`git grep`, whose lines are those of `grep -r`."""

from __future__ import annotations

from rtk.core.shell.options import NUMBER, Options
from rtk.filters.contract import Filter
from rtk.filters.files.budget import budgeted
from rtk.filters.files.matches import Matches, Search
from rtk.filters.files.paths import Paths

_CONTEXT = f"-A -B -C --after-context --before-context --context {NUMBER}"
_VALUED = f"{_CONTEXT} -e -f -m --max-count --max-depth --threads"
_LISTING = "-l -L -c --files-with-matches --files-without-match --name-only --count"
_KNOWN = (
    f"{_VALUED} {_LISTING} -a -E -F -G -H -i -I -n -o -P -r -v -w --text --extended-regexp --fixed-strings --cached "
    "--basic-regexp --ignore-case --line-number --only-matching --perl-regexp --recursive --invert-match --untracked "
    "--word-regexp --no-index --full-name --recurse-submodules --no-color --and --or --not --all-match"
)


def grep_filter(words: list[str]) -> Filter | None:
    options = Options(words, _VALUED)
    if options.unknown(_KNOWN):
        return None
    if options.has(_LISTING):
        return budgeted(lambda run: Paths(run, [], keep_order=False))
    patterns = options.values("-e") or options.operands[: not options.has("-f")]
    search = Search(patterns, [])  # a pathspec is no prefix of what it matches
    search.recursive = True
    search.numbered = options.has("-n --line-number")
    search.context = options.has(_CONTEXT)
    search.only_matching = options.has("-o --only-matching")
    search.inverted = options.has("-v --invert-match")
    search.fixed = options.has("-F --fixed-strings")
    search.basic = not options.has("-E -P --extended-regexp --perl-regexp")
    search.any_case = options.has("-i --ignore-case")
    return budgeted(lambda run: Matches(run, search))
