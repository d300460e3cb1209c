"""The programs and options that Claude Code takes for read-only.

The lists are what version 2.1.358 was seen to do; tests/hooks/test_real_claude.py checks them against the client.
What was seen neither to run nor to prompt is UNSURE, and such a command is not rewritten.
"""

from __future__ import annotations


class Program:
    """`flags` and `valued` run unprompted (`flags` of None: any do); `prompting` is a regex of those that do not."""

    def __init__(self, flags: str | None, valued: str = "", prompting: str = "", globs: bool = False) -> None:
        self.flags = None if flags is None else flags.split()
        self.valued, self.prompting, self.globs = valued.split(), prompting, globs


_STAT = "--stat --numstat --shortstat --name-only --name-status -p -s --color --no-color --no-ext-diff"
_HISTORY = f"{_STAT} --oneline --graph --decorate --first-parent --abbrev-commit --relative-date --patch --no-patch -#"
_GIT_PROMPTING = (
    r"--(output|ext-diff|summary|show-signature|pretty$|format$|decorate=|color=|stat[=-]|unified|word-diff=|no-notes"
    r"|no-renames|cc$)|-[nSULM].|-[wibWzM]$"
)
_SEARCH = (
    "-i -v -w -c -l -o -q -H -F -a -L -n --count --line-number --ignore-case --fixed-strings --files-with-matches "
    "--files-without-match --word-regexp --invert-match --only-matching --quiet --text"
)
_CONTEXT = "-A -B -C -m -e --context --after-context --before-context --max-count --regexp"
_BUNDLED_VALUE = r"-[a-zA-Z]+[ABCme]\d*$"

READING_FILES = {
    "git status": Program(
        "-s -b -v --short --branch --porcelain --long --verbose --ignored --renames --no-renames --column "
        "--ahead-behind --no-ahead-behind",
        "--untracked-files",
        r"-u|-z|--(porcelain=|ignored=|ignore-submodules|show-stash|untracked-files$)",
    ),
    "git diff": Program(
        f"{_STAT} --summary --ignore-all-space --ignore-space-change --ignore-blank-lines --ignore-space-at-eol "
        "--word-diff --color-words -M -R -B -C -u --check --exit-code --quiet --no-renames --find-renames "
        "--find-copies --minimal --patience --histogram --binary --cached --staged --dirstat --full-index "
        "--function-context --patch-with-stat --no-index",
        "--diff-filter --diff-algorithm -S -G",
        rf"{_GIT_PROMPTING}|-a$|--(patch|no-patch|raw|relative|compact-summary|no-prefix|color-moved|merge-base"
        r"|ignore-cr-at-eol|submodule|text|no-textconv|ours|oneline)",
    ),
    "git log": Program(
        f"{_HISTORY} --all --no-decorate --reverse --merges --no-merges --follow --branches --tags --remotes "
        "--left-right --topo-order --date-order --author-date-order --no-walk --full-history --simplify-merges "
        "--ancestry-path --source --walk-reflogs --pickaxe-regex --pickaxe-all --cherry-pick --boundary",
        "-n -S -G --max-count --skip --since --until --after --before --author --committer --grep --pretty --format "
        "--date --diff-filter",
        rf"{_GIT_PROMPTING}|-[gELCmcu]$|--(simplify-by-decoration|all-match|invert-grep|regexp-ignore-case|raw|abbrev="
        r"|no-abbrev|parents|cherry$|word-diff|patch-with-stat|not$|count|full-diff|find-renames|dirstat)",
    ),
    "git show": Program(
        f"{_HISTORY} --quiet --word-diff --color-words --raw -m",
        "--format --pretty --date --diff-filter",
        _GIT_PROMPTING,
    ),
    "git branch": Program(
        "-a -r -v -l -i --all --remotes --list --show-current --merged --no-merged --color --no-color --verbose",
        "--sort --contains --no-contains --points-at",
        r"-[dDmMcCfu]|--(format|delete|move|copy|force|set-upstream|unset-upstream)",
    ),
    "git stash list": Program("--oneline -#", "--date", "--stat"),
    "git stash show": Program("--stat -p --patch"),
    "git rev-parse": Program("--show-toplevel --abbrev-ref --git-dir --verify --is-inside-work-tree", "--short"),
    "git rev-list": Program("--count"),
    "git merge-base": Program(""),
    "git ls-files": Program("-m --others --exclude-standard"),
    "git blame": Program("", "-L"),
    "git grep": Program("-n"),
    "git describe": Program("--tags --always"),
    "ls": Program(None, "-I -w", globs=True),
    "cat": Program(None, globs=True),
    "wc": Program("-l -c -w -m -L --lines", globs=True),
    "head": Program(None, "-n -c", globs=True),
    "tail": Program(None, "-n -c", globs=True),
    "diff": Program("-u -q -y -w -N -r -b -B -i -c --brief --unified --color", "-U -x --color --exclude", globs=True),
    "grep": Program(
        f"{_SEARCH} -x -s -h -E -G -P -I -T -U -z -Z -b -r -R --color --recursive --extended-regexp --perl-regexp "
        "--line-regexp --no-filename --with-filename --silent --no-messages --null --line-buffered --byte-offset",
        f"{_CONTEXT} -d --color --colour --include --exclude --exclude-dir --binary-files",
        rf"-\d|-y|{_BUNDLED_VALUE}",
        globs=True,
    ),
    "rg": Program(
        f"{_SEARCH} -S -u --hidden --no-ignore --no-heading --heading --smart-case --json --stats --column --follow",
        f"{_CONTEXT} -g -t -T -d --glob --type --type-not --color --max-depth",
        rf"-[xsPUNrzIpbjM0]|-[tg].|{_BUNDLED_VALUE}|--(sort|multiline|vimgrep|pre|files$|iglob|count-matches|null"
        r"|no-filename|with-filename|no-line-number|case-sensitive|max-columns|no-messages|pcre2|trim|no-ignore-vcs"
        r"|line-regexp)",
    ),
    "tree": Program(
        "-a -d -f -h -i -s -C -F --dirsfirst --noreport --gitignore --du --prune", "-L -I -P --charset", r"-[oR]|-L."
    ),
    "sort": Program("-r -n -u -h -V -f", "-k -t", r"-[kt].|-o"),
    "uniq": Program("-c -d -u"),
    "nl": Program("-ba"),
    "column": Program("-t"),
    "jq": Program("-r -c"),
    "du": Program("-s -h", "--max-depth", globs=True),
    "df": Program("-h"),
    "stat": Program("", "-c"),
    **dict.fromkeys("file tac rev cmp comm realpath readlink md5sum sha256sum".split(), Program("")),
}
WITHOUT_FILES = {
    "echo": Program("-n -e"),
    "uname": Program("-a"),
    "which": Program("-a"),
    "tr": Program("-d -s"),
    "docker ps": Program("-a -q", "--format --filter"),
    "docker images": Program("-a -q"),
    "docker logs": Program("-t", "--tail --since"),
    **dict.fromkeys("sleep id basename dirname seq nproc".split(), Program("")),
}
# A regex of further commands that run as they stand, and read no file by name.
WHOLE_COMMANDS = (
    r"git (remote( -v)?|tag( -l| --list)?|worktree list|reflog( -\d+)?|config --get [\w.]+|shortlog -sn? HEAD)"
    r"|(python3?|node) --version|node -v|date( \+[%\w:-]+)?|pwd|whoami|true|false|hostname|uptime|free|ps aux"
    r"|test -[fde] [\w./-]+"
    r"|cut( -d ?[\w:,/ -]| -[cf] ?[\d,-]+)+"
    r"|sed (-E )?s/[\w.*^:-]*/([\w.:-]*| +)/g?"
    r"|xargs (-0 )?(wc -l|head|echo|grep( -[nlic])? \w+)"
)

PERHAPS = frozenset(
    "pwd whoami true false test date cut hostname ps uptime free sha1sum od hexdump strings type expr lsof pgrep ss "
    "netstat man base64 egrep fgrep fd fdfind xargs sed paste fold fmt expand unexpand numfmt tsort pr groups locale "
    "getconf cal arch history alias tput info help".split()
)
GIT_PERHAPS = frozenset("remote tag config shortlog reflog worktree cat-file for-each-ref ls-remote".split())

FIND_VALUED = frozenset(
    "-name -iname -path -ipath -wholename -lname -regex -iregex -regextype -type -xtype -maxdepth -mindepth -mtime "
    "-mmin -atime -amin -ctime -cmin -size -perm -user -group -links -printf -newer -newermt".split()
)
FIND_FLAGS = frozenset(
    "-not ! -o -a -or -and ( ) -empty -print -print0 -ls -prune -depth -xdev -mount -executable -readable -writable "
    "-true -false -quit -daystart".split()
)
FIND_PROMPTING = frozenset("-exec -execdir -ok -okdir -delete -fls -fprint -fprint0 -fprintf".split())
