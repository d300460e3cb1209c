"""grep and rg: what their flags mean for the output. With a flag that is not listed they run untouched."""

from __future__ import annotations

from rtk.core.shell.options import Options
from rtk.filters.contract import Filter
from rtk.filters.files.budget import budgeted
from rtk.filters.files.matches import Matches, Search
from rtk.filters.files.paths import Paths
from rtk.filters.table import Call

_CONTEXT = "-A -B -C --after-context --before-context --context"
_DIGITS = "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9"  # grep -3 is grep -C 3
_SHARED_VALUED = f"{_CONTEXT} -e -f -m --regexp --file --max-count"
_SHARED = (
    "-a -b -c -F -H -i -l -n -o -P -s -v -w -x --text --byte-offset --count --fixed-strings --with-filename "
    "--no-filename --ignore-case --files-with-matches --files-without-match --line-number --only-matching "
    "--no-messages --invert-match --word-regexp --line-regexp --color"
)
_GREP_VALUED = f"{_SHARED_VALUED} -d -D --directories --devices --include --exclude --exclude-dir --exclude-from "
_GREP_VALUED += "--include-dir --binary-files"
_GREP = (
    f"{_GREP_VALUED} {_SHARED} {_DIGITS} -E -G -h -I -L -r -R -U --extended-regexp --basic-regexp --perl-regexp "
    "--recursive --dereference-recursive --no-ignore-case --colour"
)
_RG_VALUED = (
    f"{_SHARED_VALUED} -d -E -g -j -M -r -t -T --max-depth --encoding --glob --iglob --threads --max-columns --replace "
    "--type --type-not --type-add --max-filesize --sort --sortr --color --engine --ignore-file"
)
_RG = (
    f"{_RG_VALUED} {_SHARED} -. -I -L -N -S -u -U -z --hidden --follow --no-line-number --smart-case --case-sensitive "
    "--unrestricted --multiline --multiline-dotall --search-zip --pcre2 --no-heading --column --trim --files --binary "
    "--count-matches --include-zero --sort-files --max-columns-preview --glob-case-insensitive --crlf --no-config "
    "--no-ignore --no-ignore-vcs --no-ignore-dot --no-ignore-parent --no-ignore-global --no-require-git"
)


def select(call: Call) -> Filter | None:
    is_rg = call.tool == "rg"
    words = Options(call.args, _RG_VALUED if is_rg else _GREP_VALUED)
    if words.unknown(_RG if is_rg else _GREP) or words.forces_colour:
        return None
    patterns, operands = words.values("-e --regexp"), words.operands
    if not (patterns or words.has("-f --file --files")):
        patterns, operands = operands[:1], operands[1:]
    without = "-I --no-filename" if is_rg else "-h --no-filename"
    naming = words.last(f"-H --with-filename {without}")
    nameless = naming in without.split()
    counting = words.has("-c --count --count-matches")
    listing = words.has("-l --files-with-matches --files-without-match --files" + ("" if is_rg else " -L"))
    if counting and nameless:
        return None
    if counting or listing:
        return budgeted(lambda run: Paths(run, operands, keep_order=words.has("--sort --sortr --sort-files")))

    search = Search(patterns, operands)
    search.recursive = is_rg or words.has("-r -R --recursive --dereference-recursive -d --directories")
    search.names_operands = bool(naming) or len(operands) > 1
    search.nameless = nameless
    search.may_be_stdin = is_rg and not operands
    search.numbered = words.last("-n --line-number --column -N --no-line-number") in ("-n", "--line-number", "--column")
    search.context = words.has(f"{_CONTEXT} {_DIGITS}")
    search.only_matching = words.has("-o --only-matching")
    search.inverted = words.has("-v --invert-match")
    search.fixed = words.has("-F --fixed-strings")
    search.basic = not (is_rg or words.has("-E -P --extended-regexp --perl-regexp"))
    smart = words.has("-S --smart-case") and all(pattern == pattern.lower() for pattern in patterns)
    search.any_case = smart or words.has("-i --ignore-case")
    return budgeted(lambda run: Matches(run, search))
