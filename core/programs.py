"""The one table of what a program is: what it writes and prints, and whether it tests, builds or runs project code.

A program that is not listed may do anything. What clients believe of programs is in their own folders, and the syntax
of launchers and of global options is in `core/shell`.
"""

from __future__ import annotations

_FACTS = frozenset(
    {
        # What it writes. With neither of these, anything.
        "reads",  # nothing, unless a word matches `writes_with`
        "writes_operands",  # only the paths that it is given
        # What it prints. With none of the first four, a tool's output.
        "silent",  # nothing, unless it complains
        "prints_facts",  # short answers that look like no tool's output
        "prints_exact",  # what was selected or computed, which may look like anything
        "prints_text",  # a file's text
        "searches",  # the lines that match
        "formats",  # a source's text, unless it is told to write or to list
        "compresses",  # a file's text, with -c
        "remote",  # whatever the command that it runs elsewhere prints
        "quotes",  # text that was stored earlier, such as a log with a crash in it
        "keeps_text",  # in a pipe, it changes no line
        # Where it runs.
        "placeless",  # the folder does not matter
        "filters",  # nor does it in a pipe, with no operand
        "needs_operands",  # its operands are files that must exist
        # What it does with the project.
        "checks",  # it is a test runner, a build or a linter
        "routine",  # and known to do nothing else, whatever the project says
        "builds",  # it may make a native program
        "runs_native",  # it may run the project's native code or Python
        "runs_runtime",  # it runs the project's code in another runtime
        "has_subcommands",  # its first word says which of these it does
        "runs_scripts",  # the project names those
    }
)
SED_WRITES_OR_RUNS = r"(-[a-z]*e|.*[^a-zA-Z\\-])?[gpIi]*[wWe]([\s;}].*)?"
_GREP = "-e -f -m -A -B -C -d -D --regexp --file --include --exclude --exclude-dir"
_REVISIONS = "-n -S -G -L -O -U --grep --author --since --until --output --relative"
_PYTEST = "-k -m -p -o -c --cov --ignore --deselect --junitxml --junit-xml --basetemp --log-file --html --rootdir"


class Program:
    """Lists are parted by spaces.

    valued: the options that take the next word.
    writes_with: a pattern for the words that make a reader write, or start another program.
    routine_subcommands: those that only build, test or check.
    running_subcommands: those that run the project's native code.
    """

    __slots__ = ("_facts", "names", "routine_subcommands", "running_subcommands", "valued", "writes_with")

    def __init__(
        self, names: str, facts: str, valued: str = "", writes_with: str = "", routine: str = "", running: str = ""
    ) -> None:
        self.names = names.split()
        self._facts = facts.split()
        self.valued = valued
        self.writes_with = writes_with
        self.routine_subcommands = routine.split()
        self.running_subcommands = running.split()

    def has(self, fact: str) -> bool:
        assert fact in _FACTS, fact
        return fact in self._facts


_SHELL = (
    Program("[ [[ break cd continue exit local read return shift test unset wait", "reads silent"),
    Program(": export false set sleep true", "reads silent placeless"),
    Program(". chown declare disown kill killall pkill readonly shopt source trap umask", "silent"),
    Program("echo printf", "reads placeless"),
    Program("command", "reads prints_facts", writes_with=r"(?!-[vV]$)-.*"),
    Program("env", "reads prints_exact", writes_with=".*"),
    Program("date", "reads prints_facts placeless"),
    Program("basename cksum cmp df dirname du hostname id lsof md5sum nproc pgrep popd ps", "reads prints_facts"),
    Program("pushd pwd readlink realpath seq sha1sum sha256sum shasum type uname which whoami", "reads prints_facts"),
    Program("bc expr md5 mktemp whereis", "prints_facts"),
    Program("free uptime", "reads"),
)
_FILES = (
    Program("cat", "reads prints_text quotes needs_operands"),
    Program("head tail", "reads prints_text quotes filters keeps_text needs_operands", "-n -c --lines --bytes"),
    Program("nl", "reads prints_text keeps_text needs_operands", "-b -w -s -v -i -n"),
    Program("tac", "reads prints_text keeps_text"),
    Program("less", "prints_text quotes"),
    Program("bat batcat bzcat dd gsed gunzip more pr xzcat zcat zstdcat", "prints_text"),
    Program("brotli bzip2 gzip lz4 xz zstd", "compresses"),
    Program("wc", "reads prints_facts filters keeps_text needs_operands"),
    Program("file", "reads prints_facts needs_operands"),
    Program("stat", "reads prints_facts needs_operands", "-c -f --format --printf"),
    Program("ls", "reads needs_operands", "-I --ignore --hide"),
    Program("diff", "reads needs_operands", "-x -I -L --label --exclude"),
    Program("tree", "reads needs_operands", "-L -I -P -o", r"-[a-zA-Z]*[oR].*"),
    Program("find", "reads needs_operands", writes_with=r"-(delete|exec|ok|fprint|fls).*"),
    Program("fd", "reads", writes_with=r"-[a-zA-Z]*[xX].*|--exec.*"),
    Program("chmod cp ln mv rm rmdir touch", "writes_operands silent"),
    Program("mkdir", "writes_operands silent routine"),
    Program("truncate unlink", "writes_operands"),
    Program("tee", "writes_operands prints_text"),
)
_TEXT = (
    Program("grep", "reads searches quotes filters needs_operands", _GREP),
    Program("egrep fgrep", "reads prints_exact searches", _GREP),
    Program(
        "rg",
        "reads searches quotes needs_operands",
        f"{_GREP} -g --glob --iglob -t --type -T -r --replace",
        r"--pre\b.*",
    ),
    Program(
        "sed",
        "reads writes_operands prints_text quotes needs_operands",
        valued="-e -f -l --expression --file",
        writes_with=r"-[a-zA-Z]*[iIf].*|--(i|file).*|" + SED_WRITES_OR_RUNS,
    ),
    Program("awk", "reads prints_exact quotes", writes_with=r"-[fiEl].*|--.*|.*(print.*[>|]|system|getline).*"),
    Program("sort", "reads prints_exact filters keeps_text", writes_with=r"-[a-zA-Z]*o.*|--o.*|--compress.*"),
    Program("uniq", "reads prints_exact filters keeps_text", "-f -s -w"),
    Program("cut tr", "reads prints_exact filters"),
    Program("column comm fold hexdump jq od paste printenv rev strings", "reads prints_exact"),
    Program("ack ag base64 cpp crontab envsubst expand fmt gawk glow hexyl history iconv join m4", "prints_exact"),
    Program("man mawk pbpaste plutil pygmentize shuf sqlite3 tar unzip xmllint xq xxd yq zgrep", "prints_exact"),
)
_SERVICES = (
    Program("gh git journalctl", "quotes"),
    Program("git:add", "needs_operands", "--chmod --pathspec-from-file"),
    Program("git:status", "needs_operands"),
    Program("git:ls-files", "needs_operands", "-x -X --exclude"),
    Program("git:blame git:diff git:log git:show", "needs_operands", _REVISIONS),
    Program("adb lxc podman ssh vagrant", "remote"),
    Program("docker kubectl", "remote quotes"),
    Program("docker:compose docker-compose", "", routine="build config ps logs images"),
)
_PROJECT = (
    Program("c++ cc clang clang++ g++ gcc rustc", "checks routine builds"),
    Program("gfortran", "builds"),
    Program("ar babel esbuild ld ranlib rollup tsup webpack", "routine"),
    Program("cmake gmake make meson ninja", "checks builds runs_native"),
    Program("bats just nox task tox", "checks runs_native"),
    Program("pytest", "checks routine runs_native needs_operands", _PYTEST),
    Program("ctest unittest", "checks routine runs_native"),
    Program("coverage mpiexec mpirun prove", "runs_native"),
    Program("jest mocha rspec vitest", "checks routine runs_runtime"),
    Program("rake", "checks runs_runtime"),
    Program("Rscript lua luajit node perl php ruby", "runs_runtime"),
    Program("ava eslint flake8 gotestsum javac mypy oxlint phpstan phpunit pylint pyright", "checks routine"),
    Program("shellcheck staticcheck stylelint svelte-check tsc vue-tsc", "checks routine"),
    Program("basedpyright bazel black clang-tidy cypress gradle gradlew markdownlint msbuild mvn mvnw", "checks"),
    Program("nx pest pre-commit prek prettier rubocop sbt turbo ty xcodebuild", "checks"),
    Program("biome", "checks", routine="check lint ci"),
    Program("golangci-lint", "checks", routine="run"),
    Program("playwright", "checks", routine="test"),
    Program("ruff", "checks", routine="check"),
    Program("clang-format gofmt gofumpt goimports shfmt", "formats"),
    Program(
        "cargo",
        "has_subcommands builds",
        routine="build b check c test t clippy bench doc tree metadata nextest",
        running="run r test t bench nextest xtask",
    ),
    Program("go", "has_subcommands", routine="build test vet list"),
    Program("zig", "has_subcommands", running="run test build"),
    Program("swift", "has_subcommands", running="run test"),
    Program("dotnet", "has_subcommands", routine="build test"),
    Program("mix", "has_subcommands", routine="compile test"),
    Program("next", "has_subcommands", routine="build lint"),
    Program("ng", "has_subcommands", routine="build test lint"),
    Program("vite", "has_subcommands", routine="build"),
    Program("react-scripts", "", routine="build test"),
    Program("dart deno flutter rails", "has_subcommands"),
    Program("composer mise", "runs_scripts has_subcommands"),
    Program("bun npm pnpm yarn", "runs_scripts has_subcommands runs_runtime"),
)
ROWS = (*_SHELL, *_FILES, *_TEXT, *_SERVICES, *_PROJECT)
_BY_NAME = {name: row for row in ROWS for name in row.names}
_UNKNOWN = Program("", "")


def program(name: str, subcommand: str = "") -> Program:
    """A subcommand has a row of its own, as `git:log` has."""
    return _BY_NAME.get(f"{name}:{subcommand}" if subcommand else name, _UNKNOWN)
