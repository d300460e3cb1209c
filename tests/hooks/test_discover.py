import json
import os
import shutil

import pytest

from rtk.bin.manage import discover
from rtk.core import tokens
from tests.hooks.corrections import claude_call, gemini_call, lay, manage, record
from tests.support import sh

NOISE = "some words in a row\n" * 50


def report(*args):
    return json.loads(manage(discover, "--format", "json", *args))


def test_no_transcripts(project):
    assert "no shell calls" in manage(discover)
    assert report()["calls"] == 0


@pytest.mark.parametrize(("client", "call"), [("claude", claude_call), ("gemini", gemini_call)])
def test_the_saving_is_what_the_wrapper_saves(project, client, call):
    lay(*(f"src/module_{n}.py" for n in range(30)), text="def it(): pass")
    bare, wrapped = sh("ls -l src").stdout, sh("rtk ls -l src").stdout
    record(call("ls -l src", output=bare.rstrip("\n")), client=client)
    saved = tokens.estimate(bare.encode()) - tokens.estimate(wrapped.encode())
    assert saved > 0 and report()["tokens_saved"] == pytest.approx(saved, rel=0.05)


def test_each_call_counts_once_in_one_place(project):
    varied = "".join(f"some words in row {n}\n" for n in range(50))
    replaced = claude_call("git log", output=varied, executed="git log").replace("updatedInput", "updatedToolOutput")
    path = record(
        claude_call("./deploy --key hunter2", output=varied + varied.upper()),
        claude_call("cd rtk && ./report rtk now", output=varied),
        claude_call("git log | wc -w", output=varied),
        claude_call("git status", output=varied, executed="rtk git status"),
        replaced,
        claude_call("git status", output=varied),
        claude_call("", tool="Edit"),
    )
    shutil.copy(path, path.with_stem("resumed"))
    found, size = report(), tokens.estimate(varied.encode())
    assert found["calls"] == 6 and found["tokens_saved"] == 0
    assert (found["tokens_held_back"], found["tokens_already_condensed"]) == (size, 2 * size)
    assert list(found["unfiltered"])[:2] == ["deploy", "report"]
    assert "hunter2" not in manage(discover) and "report" not in manage(discover, "--limit", "1")


def test_chains_and_pipelines_are_measured(project):
    record(claude_call("cd src && ./job 2>&1 | tail -99; echo done", output=f"{NOISE}done"))
    found = report()
    assert found["reached"]["job"]["saved"] == found["tokens_saved"] > 0.9 * found["tokens"]


def test_turns_are_an_estimate_apart_from_tokens(project):
    record(claude_call("echo ===", status=1, output="(eval):1: == not found"))
    assert (report()["turns_saved_estimate"], report()["tokens_saved"]) == (1, 0)
    assert "an estimated 1 model turns" in manage(discover)


def test_the_options_choose_the_calls(project, home):
    record(claude_call("ls", output="a"), claude_call("ls", output="a", cwd=home / "elsewhere"))
    old = record(claude_call("ls", output="a"), session="old")
    os.utime(old, (0, 0))
    choices = [[], ["-a"], ["--project"], ["-p", "elsewh"], ["-s", "30"], ["--project", "--since", "30"]]
    assert [report(*options)["calls"] for options in choices] == [3, 3, 2, 1, 2, 1]


def test_odd_commands_are_counted_and_never_run(project):
    commands = ["touch ran", "if (", "A=1", "$TOOL x", "cat <<E\nx\nE", "cd $X && cat f", "\x1b[2J", "''", "rtk"]
    record(*(claude_call(command, output="x") for command in commands), claude_call("ls", cwd="/gone"))
    assert report()["calls"] == len(commands) + 1
    assert "\x1b" not in manage(discover) and not (project / "ran").exists()
