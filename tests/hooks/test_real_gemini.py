"""Gemini CLI's verdicts, with and without rtk."""

import json

import pytest

from tests.hooks.clients import PROMPTED, RAN, REFUSED, edit_call, gemini, write_call
from tests.hooks.test_permissions import make_repository, write_policies
from tests.support import failing_suite, ok, resident

pytestmark = pytest.mark.needs("node", "make")

POLICIES = {"make test": "allow", "rm b.txt": "allow", "git log": "ask_user", "git show": "deny", "rm d.txt": "deny"}
RULED = ["git status", "make test", "make other", "git log -1", "git show", "rm b.txt", "rm d.txt"]
READING = ["""grep -rn "hi\\|x" . --include='*.py'""", "head -1 a.txt", "cat link", "ls ..", "ls && git diff"]
EDIT_MAKEFILE = {"tool": "write_file", "file_path": "Makefile", "content": "test:\n\t@echo edited\n"}


def session(monkeypatch, home, commands, policies, install, **options):
    project = home / "project"
    project.mkdir(parents=True)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(project)
    make_repository()
    write_policies(policies)
    if install:
        ok(f"rtk init --gemini {install}")
    with resident(monkeypatch):
        return {result.command: result for result in gemini(commands, **options)}


@pytest.mark.parametrize(
    ("commands", "policies", "options", "extra"),
    [
        pytest.param([*RULED, *READING], POLICIES, {"terminal": True}, {"rm b.txt": PROMPTED}, id="default"),
        pytest.param(
            ["git status", "git log -1", "git show", "rm b.txt", EDIT_MAKEFILE, "make test"],
            POLICIES,
            {"terminal": True, "mode": "yolo"},
            {},
            id="yolo",
        ),
        pytest.param(
            ["git status", "rm -f b.txt", "git branch -D x"],
            {"": "allow"},
            {"terminal": True, "mode": "auto_edit"},
            {},
            id="whole shell allowed",
        ),
        pytest.param(
            ["git status", "make test", "rm b.txt", "rm c.txt"],
            POLICIES,
            {"terminal": True, "mode": "plan"},
            {"rm b.txt": PROMPTED},
            id="plan",
        ),
        pytest.param(
            ["git status", "make test", "git diff", "rm b.txt"],
            {},
            {"flags": ["--allowed-tools=run_shell_command(git status),run_shell_command(rtk)"]},
            {},
            id="headless, by flag",
        ),
    ],
)
def test_no_verdict_is_widened(home, monkeypatch, commands, policies, options, extra):
    """`extra` has the prompts that docs/clients.md names."""
    bare = session(monkeypatch, home / "bare", commands, policies, False, **options)
    results = session(monkeypatch, home / "with", commands, policies, "--rewrite", **options)
    assert {
        command: each.verdict for command, each in results.items() if each.verdict != bare[command].verdict
    } == extra
    assert len({each.verdict for each in bare.values()}) > 1
    assert bare["git status"].verdict == REFUSED or "unstaged: M a.txt" in results["git status"].output


def test_the_default_route_changes_no_verdict(home, monkeypatch):
    commands = [*RULED, *READING, "git status | head -1", "git reset --hard", "rm c.txt", "echo x > new.txt"]
    commands += [edit_call("gemini", "src/x.py", "hi", "ho"), write_call("gemini", "../new.txt", "x")]
    verdicts = []
    for name, install in (("bare", ""), ("with", "--global")):
        results = session(monkeypatch, home / name, commands, POLICIES | {"git reset": "allow"}, install, terminal=True)
        verdicts.append({command: each.verdict for command, each in results.items()})
    assert verdicts[0] == verdicts[1] and set(verdicts[0].values()) == {RAN, PROMPTED, REFUSED}
    assert "unstaged: M a.txt" in results["git status"].output


def test_the_default_route_condenses_failures_and_pipelines(project, home, monkeypatch):
    make_repository()
    failing_suite(1000)
    ok("rtk init --gemini")
    commands = ["python3 -m unittest -v", "python3 -m unittest -v 2>&1 | tail -200", "echo lost > a.txt"]
    with resident(monkeypatch):
        failed, piped, _ = gemini(commands, mode="yolo")
    for each in (failed, piped):
        assert "41 != 42" in each.output and len(each.output) < 1000 and not each.is_error
        assert each.output.startswith("<untrusted_context>") and "</untrusted_context>" in each.output
    assert "Exit Code: 1" in failed.output and not (home / ".gemini/policies").exists()
    ok("rtk undo")
    assert (project / "a.txt").read_text() == "hi\nmore\n"


def test_output_stays_raw_where_the_tail_call_could_be_refused(project, home):
    make_repository()
    ok("rtk init --gemini; mkdir ~/.gemini/policies")
    (home / ".gemini/policies/mine.toml").write_text(
        '[[rule]]\ntoolName = "read_file"\ndecision = "deny"\npriority = 9\n'
    )
    assert "On branch main" in gemini(["git status"], mode="yolo")[0].output


def test_typed_forms_notes_and_dir_path(project):
    make_repository()
    write_policies(POLICIES)
    ok("rtk init --gemini --rewrite; mkdir app; printf 'build:\\n\\t@echo built\\n' > app/Makefile; rm Makefile")
    denied = ["rtk git show", "rtk run -c 'rm d.txt'", "rtk git log"]
    *refused, listing, moved = gemini([*denied, {"command": "ls", "dir_path": "src"}, "make build"], mode="yolo")
    assert [result.verdict for result in refused] == [REFUSED] * len(denied)
    assert "x.py" in listing.output and "a.txt" not in listing.output
    assert "built" in moved.output and "rtk: " in moved.output.partition("</untrusted_context>")[2]


def test_suggestions_reach_the_model_and_a_missing_hook_blocks_nothing(project, home):
    make_repository()
    ok("rtk init --gemini --suggest")
    suggested, _, alone = gemini(["git status", "mv ../.gemini/hooks ../gone", "git status"], mode="yolo")
    assert "On branch main" in suggested.output and "rtk git status" in suggested.output
    assert alone.verdict == RAN and "On branch main" in alone.output and "rtk git status" not in alone.output


def test_git_still_prompts_in_an_untrusted_folder(monkeypatch, home):
    verdicts = []
    for install in (False, True):
        scratch = home / str(install)
        (scratch / ".gemini").mkdir(parents=True)
        (scratch / ".gemini/trustedFolders.json").write_text(json.dumps({f"{scratch}/project": "DO_NOT_TRUST"}))
        options = {"terminal": True, "env": {"GEMINI_CLI_TRUST_WORKSPACE": ""}}
        results = session(
            monkeypatch,
            scratch,
            ["git status", "ls"] + ["rtk git diff"] * install,
            {},
            "--rewrite" * install,
            **options,
        )
        verdicts.append([result.verdict for result in results.values()][:2])
    assert verdicts == [[PROMPTED, RAN]] * 2
    assert "does not trust this folder" in results["rtk git diff"].output
