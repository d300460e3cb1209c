"""Which files make a project for each tool, and which of its commands cannot do without one."""

from __future__ import annotations


class ProjectSpec:
    """Each argument is a list of words.

    files: any one of them makes a project. `upward`: the tool looks for it in the parent folders too.
    commands: the subcommands that need a project. Without any, the tool has no subcommands.
    naming: options that name a project, or do without one. `variables` do the same.
    valued: options that take a value. For those in `reading` and `writing`, it is a path.
    """

    def __init__(
        self,
        files: str,
        *,
        upward: bool = False,
        commands: str = "",
        naming: str = "",
        variables: str = "",
        valued: str = "",
        reading: str = "",
        writing: str = "",
    ) -> None:
        self.files, self.upward = files.split(), upward
        self.commands = frozenset(commands.split())
        self.naming = frozenset([*naming.split(), "--help", "-h", "--version", "-V"])
        self.variables = variables.split()
        self.reading, self.writing = frozenset(reading.split()), frozenset(writing.split())
        self.valued = frozenset(valued.split()) | self.reading | self.writing


_PYTHON_FILES = "pyproject.toml setup.py setup.cfg pytest.ini tox.ini requirements.txt manage.py"
_MAVEN = ProjectSpec(
    "pom.xml",
    commands="compile test test-compile package verify install validate dependency:tree spring-boot:run exec:java",
    naming="-f --file -v",
    valued="-pl --projects -P -T",
    reading="-s --settings",
    writing="-l --log-file",
)
_GRADLE = ProjectSpec(
    "settings.gradle settings.gradle.kts build.gradle build.gradle.kts",
    upward=True,
    commands="build test check assemble run jar compileJava bootRun",
    naming="-p --project-dir -b --build-file -c --settings-file -v",
    valued="--tests -x",
    reading="-I --init-script",
)
_COMPOSE = ProjectSpec(
    "compose.yaml compose.yml docker-compose.yaml docker-compose.yml",
    upward=True,
    commands="up ps logs build config pull start restart run exec images",
    naming="-f --file -p --project-name --project-directory --env-file",
    variables="COMPOSE_FILE COMPOSE_PROJECT_NAME",
    valued="--profile --tail -n --since -e --format",
    writing="-o --output",
)
SPECS = {
    "cargo": ProjectSpec(
        "Cargo.toml",
        upward=True,
        commands="build b check c test t run r clippy fmt bench doc tree metadata nextest fetch add update",
        naming="--manifest-path -C -m --explain --list -Z",
        valued="-p --package --bin --example --test --bench --features -F --target --profile -j --jobs --color "
        "--message-format --format-version",
        reading="--config --path",
        writing="--target-dir",
    ),
    "go": ProjectSpec(
        "go.mod go.work",
        upward=True,
        commands="build test vet run list generate fmt mod",
        naming="-C -modfile -m",
        variables="GO111MODULE GOWORK",
        valued="-run -bench -tags -count -timeout -ldflags -p -skip",
        writing="-o -coverprofile -cpuprofile -memprofile -trace",
    ),
    "make": ProjectSpec(
        "GNUmakefile makefile Makefile",
        naming="-C --directory -f --file --makefile -v -p --eval -E",
        variables="MAKEFILES",
        reading="-I --include-dir",
    ),
    "cmake": ProjectSpec(
        "CMakeLists.txt",
        naming="-E -P --install --list-presets",
        valued="-S -B -G -D --preset --target -t --config",
        reading="-C --toolchain",
    ),
    "npm": ProjectSpec(
        "package.json",
        upward=True,
        commands="test t run run-script start ci install i",
        naming="--prefix -C -g --global --location -w --workspace --if-present -v",
    ),
    "pnpm": ProjectSpec(
        "package.json package.yaml package.json5 pnpm-workspace.yaml",
        upward=True,
        commands="test t run start build lint typecheck dev install i",
        naming="-C --dir --prefix -g --global -r --recursive -F --filter -w --if-present -v",
    ),
    "yarn": ProjectSpec(
        "package.json", upward=True, commands="test run start build lint typecheck dev", naming="--cwd -v"
    ),
    "python": ProjectSpec(_PYTHON_FILES, naming="-c -m -i -", valued="-X -W"),
    "pytest": ProjectSpec(
        _PYTHON_FILES,
        naming="--pyargs --rootdir -c",
        valued="-k -m -n -p -o -W -r --tb --maxfail --durations --timeout",
        reading="--cov --cov-config --ignore --deselect",
        writing="--junitxml --junit-xml --basetemp --log-file --html",
    ),
    "uv": ProjectSpec(
        "pyproject.toml",
        upward=True,
        commands="sync lock tree export add run",
        naming="--project --directory --script --no-project",
        variables="UV_PROJECT UV_WORKING_DIR",
        valued="--extra --group --package --format",
        reading="--python -p",
        writing="-o --output-file",
    ),
    "mvn": _MAVEN,
    "mvnw": _MAVEN,
    "gradle": _GRADLE,
    "gradlew": _GRADLE,
    "docker compose": _COMPOSE,
    "docker-compose": _COMPOSE,
}
