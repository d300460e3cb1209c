"""The project as a whole: layers, the table of tools, the wheel, and the manual."""

import ast
import re
import sys
import tomllib
import zipfile
from importlib import import_module

import click
import pytest

from rtk.bin.manage.cli import cli
from rtk.core.clients import CLIENTS
from rtk.core.config import KEYS
from rtk.core.shell.rtk_forms import MANAGEMENT
from rtk.filters.table import TOOLS
from tests.support import ROOT, ok, sh

MAY_IMPORT = {
    "core": ("core",),
    "safety": ("safety", "core"),
    "filters": ("filters", "core"),
    "hooks": ("hooks", "safety", "core", "filters"),
    "bin": ("bin", "hooks", "safety", "filters", "core"),
}
ONLY_IN = {
    "plumbum": "core/process.py",
    "subprocess": ("core/process.py", "bin/runner.py"),
    "click": "bin/manage/",
    "rich": "bin/manage/",
}
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_the_layers_import_only_downward(layer):
    allowed = (*(f"rtk.{name}." for name in MAY_IMPORT[layer]), "rtk.__version__")
    for path in (ROOT / layer).rglob("*.py"):
        place = str(path.relative_to(ROOT))
        for name in imports(path):
            assert not name.startswith("rtk.") or name.startswith(allowed), f"{place} imports {name}"
            assert place.startswith(ONLY_IN.get(name.partition(".")[0], "")), f"{place} imports {name}"
            assert layer != "filters" or not name.startswith("rtk.core.process"), f"{place} could start a process"


def test_no_code_branches_on_a_clients_name():
    """Outside the table and the files and folders that are named for the client."""
    words = {word: client.name for client in CLIENTS.values() for word in (client.name, client.marker)}
    for path in (path for layer in MAY_IMPORT for path in (ROOT / layer).rglob("*.py") if path.name != "clients.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Constant) and node.value in words:
                assert words[node.value] in (path.stem, path.parent.name), f"{path}:{node.lineno}"


def test_the_table_and_the_console_scripts_agree():
    scripts = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
    served_by_others = {"unittest", "manage.py", "runtests.py", "g++", "clang++"}  # python runs the first three
    assert set(scripts) == {"rtk", "precc-hook", "rtk-gdb", "rtk-lint"} | {
        f"rtk-{name}" for name in TOOLS.keys() - served_by_others
    }
    assert all(callable(import_module(tool.module).select) for tool in TOOLS.values())


def test_every_management_command_has_help_with_an_example():
    names = set(cli.list_commands(click.Context(cli)))
    assert names >= MANAGEMENT
    for name in names:
        assert "xample" in ok(f"rtk {name} --help"), name
    assert "doctor" in ok("COMP_WORDS='rtk doc' COMP_CWORD=1 _RTK_COMPLETE=bash_complete rtk")
    assert "_RTK_COMPLETE" in ok("rtk completion zsh")


@pytest.mark.needs("git")
def test_the_wheel_holds_everything_and_runs_outside_the_checkout(project):
    ok(f"cd {ROOT}; {sys.executable} -m hatchling build -t wheel -d {project}")
    with zipfile.ZipFile(next(project.glob("*.whl"))) as wheel:
        wheel.extractall("site")
        packed = set(wheel.namelist())
    tracked = ok(f"git -c safe.directory='*' -C {ROOT} ls-files bin core filters hooks rules safety").split()
    assert {f"rtk/{name}" for name in tracked if (ROOT / name).exists() and not name.endswith(".pth")} <= packed
    assert "00-rtk.pth" in packed
    run = f"PYTHONPATH=site {sys.executable} -c 'import rtk.bin.main as m; assert \"/site/\" in m.__file__; m.main()'"
    assert "rtk run -c" in ok(f"{run} init --claude >/dev/null; {run} hook check 'rm f'")


def test_the_manual_names_every_tool_rule_skill_key_and_command():
    shipped = "\n".join(path.read_text() for path in (ROOT / "rules").rglob("*") if path.suffix in (".md", ".toml"))
    names = re.findall(r'(?m)^name(?::| =) "?([\w-]+)', shipped)
    wanted = [*TOOLS, *names, *KEYS, *(key.variable for key in KEYS.values()), *(f"rtk {name}" for name in MANAGEMENT)]
    assert [name for name in wanted if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", MANUAL)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings]


EXAMPLES = [
    pytest.param(block, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, block in enumerate(re.findall(r"(?ms)^```console\n(.*?)^```", page.read_text()))
]


@pytest.mark.needs("git", "gcc", "gdb")
@pytest.mark.parametrize("block", EXAMPLES)
def test_the_examples_work(project, block):
    """Each command is a shell call of its own, as an agent's are. `...` stands for any text."""
    for command, expected in re.findall(r"(?m)^\$ (.*(?:\n> .*(?=\n(?:> |\$ )))*)\n((?:(?!\$ ).*\n)*)", block):
        done = sh(command)
        assert done.returncode == 0 or expected, f"{command}\n{done.stdout}"
        for line in filter(None, map(str.strip, expected.splitlines())):
            assert re.search(".*".join(map(re.escape, line.split("..."))), done.stdout), f"{command}\n{done.stdout}"
