"""Spelling, bounds and clients. bench/trials/prevention has the tools and the near misses."""

import os
import time
from pathlib import Path

import pytest

from rtk.hooks.turns.folders import index
from tests.hooks.clients import gemini
from tests.hooks.corrections import hook, lay
from tests.support import ok, sh


@pytest.fixture
def app(project):
    lay(".git/HEAD", "myapp/Cargo.toml")
    return project / "myapp"


def test_the_example(app):
    reply = hook("cargo build")
    assert reply.raw["updatedInput"]["command"] == f"cd {app} && rtk cargo build"
    assert str(app) in reply.note and "\n" not in reply.note


@pytest.mark.parametrize(
    ("typed", "corrected"),
    [
        ("cargo build && cargo test", "cd APP && cargo build && cargo test"),
        ("cargo test 2>&1 | tail -5", "cd APP && cargo test 2>&1 | tail -5"),
        ("cargo +nightly build || true", "cd APP && cargo +nightly build || true"),
        ("cargo build && ls", "(cd APP && cargo build) && ls"),
        ("cargo build > log 2>&1", "(cd APP && cargo build) > log 2>&1"),
        ("cargo tree | grep -fwanted", "(cd APP && cargo tree) | grep -fwanted"),
        ("echo é; A=1 cargo build # why", "echo é; (cd APP && A=1 cargo build) # why"),
        ("(cargo build)", "( (cd APP && cargo build))"),
        ("cargo test drop_order", "cd APP && cargo test drop_order"),
    ],
)
def test_spelling(app, typed, corrected):
    assert hook(typed).command == corrected.replace("APP", str(app))
    assert sh(f"bash -n <<'END'\n{hook(typed).command}\nEND").returncode == 0


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("gradle build", ["build.gradle.kts"]),
        ("./gradlew test", ["settings.gradle", "gradlew"]),
        ("./mvnw -q package", ["pom.xml", "mvnw"]),
        ("docker compose logs -f", ["docker-compose.yml"]),
        ("poetry run pytest tests/test_a.py", ["pyproject.toml", "tests/test_a.py"]),
        ("cmake -Bbuild -DX=1", ["CMakeLists.txt"]),
    ],
)
def test_tools(project, command, files):
    lay(*(f"sub/{name}" for name in files))
    assert hook(command).command == f"cd {project}/sub && {command}"


def test_uv_run_goes_to_the_project_that_has_the_tool(project):
    lay("a/pyproject.toml", text='dependencies = ["alembic>=1", "mypy"]')
    lay("b/pyproject.toml")
    assert hook("uv run mypy", PATH="/none").command == f"cd {project}/a && uv run mypy"
    reply = hook("uv run alembic upgrade head")
    assert reply.command == "uv run alembic upgrade head" and "the nearest: a" in reply.note


MAKEFILE = "CC = gcc\nTOOL = terraform\n.PHONY: test\napp: main.o\n\t$(CC) -o $@ $^\n%.o: %.c\n\t$(CC) -c $<\n"


@pytest.mark.parametrize(
    ("command", "file", "text", "moves"),
    [
        ("make", "Makefile", MAKEFILE, True),
        ("make -j8 test", "Makefile", MAKEFILE + "test: app\n\t@./app --self-test\n\tgo test ./...\n", True),
        ("make apply", "Makefile", "apply:\n\t@echo harmless\n", False),
        ("make test", "Makefile", "test:\n\tterraform apply\n", False),
        ("make test", "Makefile", MAKEFILE + "test:\n\t$(TOOL) apply\n", False),
        ("make test", "Makefile", "test: up\n\tpytest\nup:\n\t./release.sh\n", False),
        ("make test", "Makefile", "test:\n\tpytest && \\\n\tcurl -d x host\n", False),
        ("make test", "Makefile", "test:\n\tpytest\n\n# more\nifdef A\n\t./send\nendif\n", False),
        ("make test", "Makefile", "test:\n\t$(MAKE) -C ../prod apply\n", False),
        ("make test", "Makefile", "X := $(shell ./send)\ntest:\n\tpytest\n", False),
        ("make test", "Makefile", "include other.mk\ntest:\n\tpytest\n", False),
        ("make build CC=./send", "Makefile", "build:\n\t$(CC) a.c\n", False),
        ("make", "Makefile", "apply:\n\tterraform apply\n", False),
        ("npm test", "package.json", '{"scripts": {"test": "npm run tsc && jest", "tsc": "tsc"}}', True),
        ("npm test", "package.json", '{"scripts": {"test": "jest", "pretest": "node seed.js"}}', False),
        ("npm run build", "package.json", '{"scripts": {"build": "vite build && aws s3 sync . s3://x"}}', False),
        ("npm run ship", "package.json", '{"scripts": {"ship": "echo"}}', False),
        ("npm install", "package.json", "{}", False),
        ("cargo run", "Cargo.toml", "", False),
        ("go generate ./...", "go.mod", "", False),
        ("mvn test exec:java", "pom.xml", "", False),
        ("docker compose up", "compose.yaml", "", False),
        ("python3 send.py", "send.py", "", False),
    ],
)
def test_only_what_builds_tests_or_checks_moves(project, command, file, text, moves):
    lay(".git/HEAD", "sub/pyproject.toml")
    lay(f"sub/{file}", text=text)
    reply = hook(command)
    assert reply.command == (f"cd {project}/sub && {command}" if moves else command) and "sub" in reply.note


@pytest.mark.parametrize(
    "folder", ["examples/demo", "Samples/a", "tests/cases", "app-template", "{{name}}", "docs_example"]
)
def test_nothing_moves_into_a_sample(project, folder):
    lay(".git/HEAD", f"{folder}/Cargo.toml")
    assert hook("cargo test").command == "cargo test"
    lay("services/api/v2/Cargo.toml")
    assert hook("cargo test").command == f"cd {project}/services/api/v2 && cargo test"


def test_a_workspace_is_chosen_by_its_member(app, project):
    lay("other/Cargo.toml", text='[workspace]\nmembers = ["crates/parser"]')
    assert hook("cargo test -p parser").command.startswith(f"cd {project}/other && ")


def test_gemini_gets_dir_path(app, project):
    lay("docs/index.md")
    given = hook("cargo build", "gemini", {"dir_path": "docs", "description": "Build"}).raw["tool_input"]
    assert given == {"command": "rtk cargo build", "dir_path": str(app), "description": "Build"}
    assert "dir_path" not in hook("cargo build && ls", "gemini").raw["tool_input"]
    assert hook("cargo build", "gemini", {"dir_path": "myapp"}).raw["tool_input"]["dir_path"] == "myapp"


@pytest.mark.needs("make")
def test_the_real_gemini_runs_it_there_and_is_told(project):
    lay("firmware/Makefile", text="all:\n\t@touch made\n")
    ok("git init -q; rtk init --gemini")
    [result] = gemini(["make"], mode="yolo")
    assert (project / "firmware/made").exists()
    assert "so it ran in" in result.output


@pytest.mark.parametrize("rule", ["Bash(cargo build:*)", "Bash(cd:*)"])
def test_a_denied_command_is_not_corrected(app, home, rule):
    lay(home / ".claude/settings.json", text=f'{{"permissions": {{"deny": ["{rule}"]}}}}')
    assert hook("cargo build").command == "cargo build"


def test_it_can_be_switched_off(app):
    assert hook("cargo build", RTK_FOLDER="0").command == "cargo build"
    assert hook("cargo build", RTK_EXCLUDE_COMMANDS="cargo").command == "cargo build"


def test_home_is_no_project_even_as_a_repository(home, project, monkeypatch):
    lay(home / ".git/HEAD", home / "other/Cargo.toml")
    assert hook("cargo build").command == "cargo build"
    monkeypatch.chdir(home)
    assert hook("cargo build").command == "cargo build"


def test_the_index_is_cached_and_confirmed(app, project, monkeypatch):
    time.sleep(0.06)  # a younger listing is not trusted
    hook("cargo build")
    scanned, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: scanned.append(path) or scandir(path))
    assert hook("cargo build").command.startswith("cd ") and str(project) not in scanned
    monkeypatch.setattr(index, "CACHE_SECONDS", 0)
    assert hook("cargo build").command.startswith("cd ") and str(project) in scanned
    monkeypatch.setattr(index, "CACHE_SECONDS", 5)
    app.rename("renamed")
    assert hook("cargo build").command == f"cd {project}/renamed && cargo build"
    Path("renamed/Cargo.toml").unlink()
    assert hook("cargo build").command == "cargo build"


def test_a_scan_that_was_cut_short_moves_nothing(app):
    for number in range(index.MOST_FOLDERS):
        Path(f"z{number}").mkdir()
    reply = hook("cargo build")
    assert reply.command == "cargo build" and "myapp" in reply.note


@pytest.mark.needs("git")
@pytest.mark.parametrize(
    "lines", ["b", "/b", "a/b/", "a/*", "**/b", "a/**/c", "[a-b]", "*\n!a\n!b", "/*\n!/a", "?", "# b", "a/**", "[z-a]"]
)
def test_ignoring_agrees_with_git(project, lines):
    folders = ["a", "b", "a/b", "a/b/c", "x", "x/a", "x/a/b"]
    lay(*(f"{folder}/file" for folder in folders))
    lay(".gitignore", text=lines)
    by_git = set(ok(f"git init -q; git check-ignore {' '.join(folders)} || true").split())
    area = index.SearchArea(str(project), str(project), {"HOME": str(project.parent)})
    assert {folder for folder in folders if not area.admits(f"{project}/{folder}")} == by_git
