"""The model of a command line: launchers, global options, and what a command starts."""

import random
import shlex

import pytest

from rtk.core.shell.flow import follow
from rtk.core.shell.invocations import Invocation
from rtk.core.shell.launchers import LAUNCHERS, launched
from rtk.core.shell.options import Options
from rtk.core.shell.programs import without_global_options
from rtk.core.shell.syntax import parse


@pytest.mark.parametrize(
    "launcher",
    [
        "env -iu HOME A=1",
        "env - A=1",
        "timeout -k 2 --signal=KILL 5",
        "flock -w 5 -n build.lock",
        "nice -n 5 nohup",
        "xvfb-run -a -s '-screen 0 1x1x8'",
        "uv run",
        "uv --directory d run --with x -p 3.12 --frozen --",
        "uv run python -m",
        "uv run -m",
        "uvx --from x",
        "uv tool run",
        "poetry -C d run",
        "conda run -n base",
        "pnpm --filter web exec",
        "npx -y -p x",
        "npm exec --",
        "bunx --bun",
        "bundle exec",
        "mise exec node@22 python@3 --",
        "nix develop .#ci -c",
        "direnv exec .",
        "dotenv -e .env.test --",
        "dotenv run --",
        "cross-env A=1",
        "python3.12 -X dev -um",
        "coverage run --source app -m",
        "python -m coverage run -m",
        "./scripts/in-env dev",
    ],
)
def test_the_tool_behind_a_launcher(launcher):
    argv = [*shlex.split(launcher), "pytest", "-m", "slow"]
    assert launched(argv, ["scripts/in-env dev"]) == ("pytest", ["-m", "slow"])


@pytest.mark.parametrize(
    ("command", "tool"),
    [
        ("python -mpytest", "pytest"),
        ("npx eslint@9 .", "eslint"),
        ("uvx ruff==0.4 check", "ruff"),
        ("pnpm -C web vitest", "vitest"),
        ("pip3 list", "pip"),
        ("pnpm test", "pnpm"),
        ("uv pip install run", "uv"),
        ("python app.py -m pytest", "python"),
        ("python -c pass -m pytest", "python"),
        ("python -m git", "python"),
        ("coverage run pytest", "coverage"),
        ("command -v git", "command"),
        ("mise exec node@22", "mise"),
        ("npx -c 'tsc && jest'", "npx"),
        ("flock 9", "flock"),
        ("sudo git status", "sudo"),
        ("uv run", "uv"),
    ],
)
def test_other_spellings_and_near_misses(command, tool):
    assert launched(shlex.split(command))[0] == tool


@pytest.mark.parametrize(
    ("command", "plain"),
    [
        ("/usr/bin/git -C diff --no-pager log -C", "git log -C"),
        ("docker --context x compose -f a.yml down -v", "docker compose down -v"),
        ("cargo +nightly -Z x test", "cargo test"),
        ("ls -l x", "ls -l x"),
    ],
)
def test_without_global_options(command, plain):
    assert without_global_options(command.split()) == plain.split()


def programs(text):
    walked = (each for step in follow(parse(text), "/p", {}) for each in Invocation.of(step, {}).walk())
    return [(each.name, each.cwd, each.reachable) for each in walked][1:]


def test_what_a_command_starts():
    assert programs("uv run sh -c 'cd d && rm a'")[-1] == ("rm", "/p/d", True)
    assert programs("flock l -c 'rm a'") == [("rm", "/p", True)]
    assert programs("uv run --directory d rm a") == [("rm", None, True)]
    assert programs("sudo env rm a")[-1] == ("rm", "/p", False)
    assert programs("bash <<'E'\nrm a\nE") == programs("sh -s <<< 'rm a'") == [("rm", "/p", False)]
    assert programs("bash script.sh <<E\nrm a\nE") == programs("cat <<E\nrm a\nE") == []


@pytest.mark.parametrize("end", ["\n", " # note\n", "\n\n# note\n  ", " 2>&1\n", " <<E\nx\nE\n"])
@pytest.mark.parametrize("line", ["rm a 2>/dev/null", "rm a && ls"])
def test_a_line_after_a_long_pipeline_is_a_command_of_its_own(end, line):
    script = parse(f"ls | sort | head -5{end}{line}")
    words = [[word.text for word in command.words] for command in script.commands]
    assert (script.problem, words[:4]) == ("", [["ls"], ["sort"], ["head", "-5"], ["rm", "a"]])
    assert "pipe" not in script.commands[3].within


def test_a_step_after_a_shell_function():
    def flags(text):
        return [step.after_function for step in follow(parse(text), "/p", {})]

    assert flags("make; conda activate x && make; make") == [False, False, True, True]
    assert flags("module -q load gcc; make") == flags("nvm use 22; npm test") == [False, True]
    assert flags("conda list; module avail; make") == [False, False, False]


def test_any_words_can_be_read():
    rng = random.Random(1)
    words = [*" ".join(LAUNCHERS).split(), *"python -m -c -- - -I {} ; -exec find rtk sh A=1 -C +x --x=".split(), ""]
    for _ in range(3000):
        argv = rng.choices(words, k=rng.randint(1, 6))
        options = Options(argv, "-C -m")
        assert [argv[at] for at in options.operand_at] == options.operands
        assert len(options.option_at) == len(options.options)
        for each in Invocation(argv, "/p", {}).walk(["x y", ""]):
            assert each.argv and without_global_options(each.argv)
