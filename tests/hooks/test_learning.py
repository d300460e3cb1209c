import json
import os
import shutil
import time
from pathlib import Path

import pytest

from rtk.bin.manage import learn, skills
from rtk.hooks.turns.learning.transcripts import Transcript
from rtk.hooks.turns.skills import database
from tests.hooks.clients import claude
from tests.hooks.corrections import claude_call, gemini_call, hook, lay, manage, record
from tests.support import ok

SAMPLES = Path(__file__).parent / "fixtures/transcripts"


@pytest.fixture(autouse=True)
def repository(project):
    lay(".git/HEAD", "web/file", ".venv/bin/pytest")
    lay("web/justfile", text="test *args:\n    pytest\nship:\n    ./release\n")


def pair(failed, worked, *between, output="not found"):
    return claude_call(failed, 1, output) + "".join(between) + claude_call(worked)


def taught(failed, worked, **options):
    record(*(pair(failed, worked, **options) for _ in range(3)))
    manage(learn)
    return learned()


def learned():
    return database.load(os.environ).skills()


@pytest.mark.parametrize(
    ("failed", "worked"), [("just ship", "cd web && just ship"), ("python send.py", "uv run python send.py")]
)
def test_a_learned_repair_of_anything_but_a_check_only_hints_until_it_is_enabled(failed, worked):
    [skill] = taught(failed, worked)
    reply = hook(failed, PATH="")
    assert reply.command == failed and "try `" in reply.note
    manage(skills, "enable", skill.name)
    assert hook(failed, PATH="").command != failed


@pytest.mark.needs("npm")
def test_the_fourth_time_is_prevented_in_claude_code(project):
    lay("package.json", text="{}")
    lay("web/package.json", text='{"scripts": {"test": "echo all is well"}}')
    ok("rm -r .git; git init -q; rtk init --claude")
    results = claude(["npm test", "cd web && npm test", f"cd {project}"] * 3, mode="bypassPermissions")
    assert [result.is_error for result in results] == [True, False, False] * 3
    assert "1 new skill" in ok("rtk learn")
    [fourth] = claude(["npm test"], mode="bypassPermissions")
    assert not fourth.is_error and "all is well" in fourth.output
    assert "failed 3 times" in fourth.context
    assert "retired" not in ok("rtk learn")


def test_no_transcripts():
    assert "no transcripts" in manage(learn)


@pytest.mark.parametrize("client", ["claude", "gemini"])
def test_the_clients_own_transcripts(client):
    calls = list(Transcript(SAMPLES / f"{client}.jsonl").calls())
    expected = [("git status", 0), ("git stauts", 1), ("git log --oneline", 0), ("git pull", None)]
    assert [(call.command, call.status) for call in calls] == expected
    assert (calls[0].executed, calls[0].output, calls[0].ran_as_typed) == ("rtk git status", "main: clean", True)


@pytest.mark.parametrize(
    ("failed", "worked", "becomes"),
    [
        ("pytest -q", "python -m pytest -q", "python -m pytest -q"),
        ("pytest -q", "uv run pytest -q 2>&1", "uv run pytest -q"),
        ("pytest -q", "source .venv/bin/activate && pytest -q", ".venv/bin/pytest -q"),
        ("just test", "cd web && just test", "cd PROJECT/web && just test"),
        ("just test", "(cd web && just test)", "cd PROJECT/web && just test"),
    ],
)
def test_a_folder_or_a_launcher_is_applied(project, failed, worked, becomes):
    taught(failed, worked)
    assert hook(failed).command == becomes.replace("PROJECT", str(project))
    for other in (f"{failed} more", f"A=1 {failed}", f"./setup && {failed}", f"{failed} || other"):
        assert hook(other).command == other


@pytest.mark.parametrize(
    ("failed", "worked"),
    [("git stauts", "git status"), ("npm build", "npm run build"), ("pytest tests/unit", "A=src pytest tests/unit")],
)
def test_anything_else_is_a_hint_until_enabled(failed, worked):
    [skill] = taught(failed, worked)
    reply = hook(failed)
    assert reply.command == failed and worked in reply.note
    manage(skills, "enable", skill.name)
    assert hook(failed).command == worked
    manage(skills, "disable", skill.name)
    assert not hook(failed).note


def test_a_skill_belongs_to_its_project(home, monkeypatch):
    taught("pytest -q", "uv run pytest -q")
    monkeypatch.chdir("web")
    assert hook("pytest -q").command == "pytest -q" and "uv run" in hook("pytest -q").note
    monkeypatch.chdir(home)
    assert not hook("pytest -q").note


def test_the_trigger_is_as_wide_as_the_evidence(project):
    taught("just test a", "cd web && just test a")
    assert hook("just test d").command == "just test d"
    record(pair("just test b", "cd web && just test b"))
    manage(learn)
    assert hook("just test d").command == f"cd {project}/web && just test d"
    for command in ("just lint", "just test --purge", "just test web"):
        assert hook(command).command == command


def test_gemini_teaches_a_folder_through_dir_path(project):
    record(*(gemini_call("just test", 1) + gemini_call("just test", folder="web") for _ in range(3)), client="gemini")
    manage(learn)
    assert hook("just test", "gemini").raw["tool_input"]["dir_path"] == f"{project}/web"
    record(gemini_call("just test", moved_to=f"{project}/web"), client="gemini")
    assert "retired" not in manage(learn)


@pytest.mark.parametrize(
    ("between", "count"),
    [
        ({"command": "", "tool": "Edit"}, 0),
        ({"command": "", "tool": "mcp__files__write"}, 0),
        ({"command": "sed -i s/a/b/ file"}, 0),
        ({"command": "echo x > file"}, 0),
        ({"command": "pip install pytest"}, 0),
        ({"command": "", "tool": "Read"}, 1),
        ({"command": "ls -a | head"}, 1),
        ({"command": "which pytest", "status": 1}, 1),
    ],
)
def test_what_comes_between(between, count):
    record(*(pair("pytest -q", "uv run pytest -q", claude_call(**between)) for _ in range(3)))
    manage(learn)
    assert len(learned()) == count


@pytest.mark.parametrize(
    ("failed", "worked"),
    [
        ("rm build", "rm -r build"),
        ("git branch -d old", "git branch -D old"),
        ("git push", "git push -u"),
        ("just clean", "cd web && just clean"),
        ("find . -nam x -delete", "find . -name x -delete"),
        ("docker rmi a", "docker rmi a:1"),
        ("apt update", "sudo apt update"),
        ("tool --tokn hunter2", "tool --token hunter2"),
        ("psql -h db -c select", "DB_PASS=hunter2 psql -h db -c select"),
        ("curl -su me:hunter2 hos", "curl -su me:hunter2 host"),
        ("curl 'http://host/?k=hunter2'", "curl 'https://host/?k=hunter2'"),
        ("psql postgres://me:hunter2@db", "psql postgres://me:hunter2@db/x"),
        ("mysql -phunter2 sho", "mysql -phunter2 shop"),
        ("grep needle a.txt", "grep needle b.txt"),
        ("just test", "cd .. && just test"),
        ("just test", "just test"),
        ("just test", "cargo build"),
    ],
)
def test_never_learned(failed, worked):
    assert taught(failed, worked) == []
    assert b"hunter2" not in Path(database.path_of()).read_bytes()


@pytest.mark.parametrize("worked", ["cd web && pytest a_test.py", "pytest b_test.py"])
def test_other_tests_passing_is_no_repair(worked):
    assert taught("pytest a_test.py", worked, output="2 failed, 3 passed") == []


def test_retries_and_resumed_sessions_count_once():
    path = record(*(claude_call("git stauts", 1) for _ in range(3)), claude_call("git status"))
    for copy in ("two", "three"):
        shutil.copy(path, path.with_stem(copy))
    manage(learn)
    assert learned() == []


def test_reading_is_incremental_wherever_the_file_was_cut():
    text = "".join(pair("git stauts", "git status") for _ in range(3))
    counts = []
    for start in range(0, len(text), 97):
        record(text[start : start + 97])
        counts.append(int(manage(learn).splitlines()[-1].split()[1]))
    [skill] = learned()
    assert sum(counts) == 6 and "3 times" in skill.message
    assert "read 0 new" in manage(learn)


def test_cut_and_unknown_rows_are_skipped():
    junk = ['{"type": "tool_use"', '["tool_use"]', '{"toolCalls": 3}', '{"message": {"content": ["tool_use"]}}', "\0"]
    rows = "\n".join([*junk, "[" * 5000 + '"tool_use"', ""])
    record(*(rows + pair("git stauts", "git status", rows, output="\ud83d") for _ in range(3)))
    manage(learn)
    assert len(learned()) == 1


def test_a_skill_retires_when_its_repair_keeps_failing():
    [skill] = taught("pytest -q", "uv run pytest -q")
    record(*(claude_call("pytest -q", status, executed="rtk uv run pytest -q") for status in (1, 1, 0, 1, 1)))
    assert "retired" not in manage(learn)
    record(claude_call("uv run pytest -q", 1))
    assert f"retired {skill.name}" in manage(learn)
    assert hook("pytest -q").command == "pytest -q" and "retired" in manage(skills, "list")
    manage(skills, "enable", skill.name)
    assert hook("pytest -q").command == "uv run pytest -q"


def test_a_skill_retires_when_the_command_works_as_typed():
    taught("npm build", "npm run build")
    record(claude_call("npm build"))
    assert "retired" in manage(learn)


def test_a_repair_that_has_gone_is_not_applied():
    taught("just test", "cd web && just test")
    shutil.rmtree("web")
    assert hook("just test").command == "just test"


def test_an_exported_skill_works_without_the_database(home, project):
    [skill] = taught("just test", "cd web && just test")
    lay(home / ".config/rtk/skills/mine.toml", text=manage(skills, "export", skill.name))
    os.unlink(database.path_of())
    assert hook("just test").command == f"cd {project}/web && just test"


def test_a_report_with_upstreams_options_learns_nothing(project, home, monkeypatch):
    old = record(pair("just lint", "cd web && just lint"), session="old")
    os.utime(old, (0, time.time() - 10 * 86400))
    record(pair("pytest", "uv run pytest"), pair("pytest", "uv run pytest"), pair("npm build", "npm run build"))

    def wrong(*options):
        return {row["wrong"] for row in json.loads(manage(learn, "-f", "json", *options))["corrections"]}

    assert wrong() == {"just lint", "pytest", "npm build"}
    assert wrong("--since", "7") == {"pytest", "npm build"}
    assert wrong("--min-occurrences", "2") == {"pytest"}
    assert wrong("--min-confidence", "0.9") == {"just lint", "pytest"}
    assert wrong("-p", "elsewhere") == set() and not learned()
    rules = project / ".claude/rules/cli-corrections.md"
    manage(learn, "-w")
    assert "    pytest  ->  uv run pytest\n" in rules.read_text()
    rules.write_text("my own notes")
    assert "move it away" in manage(learn, "-w", status=1) and rules.read_text() == "my own notes"
    monkeypatch.chdir(home / ".claude")
    assert wrong() == set() and len(wrong("--all")) == 3
