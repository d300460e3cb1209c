"""The format of filter files: what they match, how they are checked, and that none can hang a command."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from rtk.core.discovery import Found, filter_files
from rtk.filters.channel import condense
from rtk.filters.contract import Run
from rtk.filters.declared.catalog import load, user_filter_matches
from rtk.filters.declared.check import check
from rtk.filters.declared.command import select
from rtk.filters.declared.shapes import SHAPES
from rtk.filters.table import TOOLS, Call
from tests.support import ROOT, ok, sh

BUILT_IN = sorted((ROOT / "rules/filters").glob("*.yaml"))
PLANNER = """\
version: 1
commands: [planner plan, planner state *]
valued: [--dir]
unless: [--json, '--out*']
noise:
  - '^Refreshing '
  - '(?i)^(tick) \\1$'
keep: failed
examples:
  - input: |
      Refreshing a
      Refreshing b failed
      Tick tick
      2 to add
    output: |
      Refreshing b failed
      2 to add
"""
SLOW = "commands: [planner]\nnoise:\n  - ^quiet\n  - '^(a|aa)+$'\n"


@pytest.fixture
def save(home, project):
    def save(text, name="planner", folder=home / ".config/rtk"):
        path = folder / f"filters/{name}.yaml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return str(path)

    return save


def said(command, output, status=0):
    tool, *args = argv = command.split()
    chosen = select(Call(argv, tool, args))
    return chosen and condense(chosen, Run("/srv"), output.encode(), status).decode()


@pytest.mark.parametrize("path", BUILT_IN, ids=lambda path: path.name)
def test_a_built_in_file_has_examples_that_hold_and_anchored_patterns(path):
    spec = load(str(path))
    assert spec["examples"] and check(str(path)) == []
    assert all(source.startswith("^") for _, source in spec["noise"])


def test_the_table_and_the_built_in_files_agree():
    named = {command[0] for path in BUILT_IN for command in load(str(path))["commands"]}
    assert named == {name for name, row in TOOLS.items() if row.module.endswith("declared.command")}


def test_the_manual_has_a_working_example_and_every_shape(save):
    manual = (ROOT / "docs/filters.md").read_text()
    assert check(save(manual.split("```yaml\n")[1].split("```")[0])) == []
    assert [name for name in SHAPES if f"`{name}`" not in manual] == []


@pytest.mark.parametrize(
    ("command", "matches"),
    [
        ("planner plan", True),
        ("planner -q --dir infra plan -x", True),
        ("planner state list", True),
        ("planner state", False),
        ("planner", False),
        ("planner apply plan", False),
        ("planner --dir plan apply", False),
        ("planner plan --json", False),
        ("planner plan --json=pretty", False),
        ("planner plan --jsonish", True),
        ("planner plan --output x", False),
        ("planners plan", False),
    ],
)
def test_which_commands_match(save, command, matches):
    tool, *args = command.split()
    assert user_filter_matches(tool, args, [Found(save(PLANNER), "user")]) is matches
    assert said(command, "Refreshing a\r\ndone\n") == ("done\n" if matches else None)


def test_the_hook_asks_only_trusted_files_that_are_not_built_in(save):
    path = save(PLANNER)
    files = [Found(path, "project", trusted=False), Found(path, "built-in"), Found(f"{path}.gone", "user")]
    assert not user_filter_matches("planner", ["plan"], files)


def test_a_project_file_awaits_trust(save, project):
    ok("git init -q")
    path = save(PLANNER, folder=project / ".rtk")
    assert path in [file.path for file in filter_files(str(project), os.environ)]
    assert said("planner plan", "Refreshing a\n") is None


def test_a_users_file_replaces_the_built_in_one_and_a_broken_one_is_skipped(save):
    save("commands: [make]\nnoise: ['(']\n", "a-broken")
    save("commands: [make]\nunless: [deploy]\nnoise: [^chatter]\n", "b-mine")
    assert said("make", "chatter\nresult\n") == "result\n"
    assert said("make deploy", "chatter\n") is None


def test_a_failure_is_never_silenced(save):
    save(PLANNER)
    assert said("planner plan", "Refreshing a\n", status=1) == "Refreshing a\n"


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf" + PLANNER.encode(),
        PLANNER.replace("\n", "\r\n").encode(),
        PLANNER.encode("utf-16"),
        "\n\n---\n" + PLANNER.replace("noise:", "\n# why\nnoise:") + "\n\n",
        PLANNER.replace("version: 1\n", "").rstrip(),
        PLANNER.replace("version: 1", "version: '1'"),
        f"```yaml\n{PLANNER}```\n",
        PLANNER.replace("commands: ", "Commands:\xa0").replace("\n  - ", "\n\xa0\xa0-\xa0"),
        f"---\n{PLANNER}---\n",
    ],
)
def test_files_as_people_save_them(save, data):
    assert check(save(data)) == []
    assert said("planner plan", "Refreshing a\ndone\n") == "done\n"


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("", 1, "`commands` is missing"),
        ("- a\n", 1, "expected `key: value`"),
        ("commands: [x]\nversion: 2\nlater: key\n", 2, "only `version: 1`"),
        ("commands: [x]\n\nnoize: [a]\n", 3, "did you mean `noise`?"),
        ("commands: [x]\nnoise: [a]\nnoise: [b]\n", 3, "given twice"),
        ("commands: [x]\nnoise:\n  - a\n  - '(b'\n", 4, "not a Python regular expression"),
        ("commands: [x]\nnoise:\n  - '^[[:space:]]'\n", 3, "not a Python regular expression"),
        ('commands: [x]\nnoise:\n  - "^\\d"\n', 3, "single quotes"),
        ("commands: [x]\nnoise:\n  - note: a\n", 3, "single quotes"),
        ("commands: [x]\nnoise:\n  - # a\n", 3, "is empty"),
        ("commands: [x]\nnoise:\n  - '^\\s*'\n", 3, "matches every line"),
        ("commands: [x]\nnoise:\n  - 'open\n  - b\n", 3, "not valid YAML"),
        ("commands: [x]\nnoise:\n\t- a\n", 3, "indent with spaces"),
        ("commands: [x]\n\x01\n", 2, "not valid YAML"),
        ("commands: [x]\nnoise:\n  - ‘^a’\n", 3, "curly quotes"),
        ("commands: [x]\n---\ncommands: [y]\n", 3, "a file of its own"),
        ("```yaml\ncommands: [x]\nnoize: [a]\n```\n", 3, "did you mean"),
        ("commands: [x --fast]\n", 1, "without options"),
        ("commands: [x]\nshapes: [compilers]\n", 2, "did you mean `compiler`?"),
        ("commands: [x]\nexamples:\n  - input: a\n", 3, "needs `input` and `output`"),
        ("commands: [x]\nexamples:\n  - {input: a, output: a, status: bad}\n", 3, "exit status"),
        ("commands: [x]\nexamples:\n  - {input: a, output: a, command: y}\n", 3, "does not match"),
        ("commands: [x]\nexamples:\n  - {input: a, output: b}\n", 3, "\n  -b\n  +a"),
        (SLOW + f"examples:\n  - {{input: {'a' * 60}b, output: x}}\n", 4, "too slow"),
    ],
)
def test_a_problem_names_its_file_and_line(save, text, line, words):
    path = save(text)
    [problem] = check(path)
    assert problem.startswith(f"{path}:{line}: ") and words in problem


def test_a_missing_file_is_a_problem(project):
    assert check("gone.yaml") == ["gone.yaml: cannot be read: No such file or directory"]


@pytest.mark.parametrize(
    "output", [f"quiet\n{'a' * 60}b\n", "".join(f"{'a' * 17}b{n}\n" for n in range(20_000))], ids=["one", "many"]
)
def test_a_slow_pattern_gives_the_bare_output(save, output):
    save(SLOW)
    assert said("planner", f"quiet\n{output}") == f"quiet\n{output}"


def test_patterns_work_in_a_thread_of_the_resident(save):
    save(PLANNER)
    with ThreadPoolExecutor() as pool:
        assert pool.submit(said, "planner plan", "Refreshing a\ndone\n").result() == "done\n"


def test_a_slow_pattern_does_not_hang_a_real_command(save, project):
    save(SLOW.replace("planner", "make"))
    (project / "Makefile").write_text(f"all:\n\t@echo quiet; echo {'a' * 60}b; exit 3\n")
    bare, wrapped = sh("make"), sh("rtk make")
    assert (wrapped.stdout, wrapped.returncode) == (bare.stdout, 2)


def test_a_cached_file_needs_neither_yaml_nor_the_contract(project):
    probe = (
        "import sys; from rtk.filters.declared.catalog import load; "
        f"load('{BUILT_IN[0]}'); print('yaml' in sys.modules, 'rtk.filters.contract' in sys.modules)"
    )
    assert ok(f'{sys.executable} -c "{probe}"\n' * 2) == "True False\nFalse False\n"
