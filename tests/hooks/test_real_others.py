"""Codex, OpenCode, Copilot CLI and pi, each with and without rtk."""

import json
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from rtk.hooks.turns.learning import transcripts
from tests.hooks.clients import RUN_ALL, edit_call, other, write_call
from tests.support import failing_suite, make_repository, ok, resident

pytestmark = pytest.mark.needs("node", "make")

CLIENTS = ["codex", "opencode", "copilot", "pi"]
ALLOWED, ASKED, DENIED = ["git status", "make test", "rm b.txt"], ["touch", "rm c.txt"], ["git show", "rm d.txt"]
COMMANDS = [
    *("git status", "git status | head -1", "make test", "make other", "touch x", "git show", "git diff"),
    *("git status && git show", "cat a.txt", "ls src", "rm b.txt", "rm c.txt", "rm d.txt", "echo x > new.txt"),
    *("timeout 5 git status", "git clean -f", "git add a.txt"),
]
REFUSAL = r"[Rr]ejected|forbid|denied|[Pp]ermission|prevents you|not allowed"


@pytest.fixture
def home(home, monkeypatch):
    """Outside /tmp, which Codex's sandbox leaves writable."""
    folder = Path(tempfile.mkdtemp(dir="/var/tmp"))
    monkeypatch.setenv("HOME", str(folder))
    yield folder
    shutil.rmtree(folder)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def set_rules(client, home):
    """Returns the flags that go with them."""
    rules = [(command, kind) for kind, each in enumerate((ALLOWED, ASKED, DENIED)) for command in each]
    if client == "codex":
        decisions = ("allow", "prompt", "forbidden")
        lines = [
            f'prefix_rule(pattern={json.dumps(each.split())}, decision="{decisions[kind]}")' for each, kind in rules
        ]
        write(home / ".codex/rules/default.rules", "\n".join(lines))
    elif client == "opencode":
        bash = {"*": "allow"} | {f"{each}*": ("allow", "ask", "deny")[kind] for each, kind in rules}
        edit = {"*": "allow", "*denied.txt": "deny"}
        settings = {"permission": {"bash": bash, "edit": edit}, "experimental": {"continue_loop_on_deny": True}}
        write(home / ".config/opencode/opencode.json", json.dumps(settings))
    elif client == "copilot":  # what no flag names is asked about
        allowed = ["git status", "make", "git diff", "git clean", "git add"]
        return [f"--allow-tool=shell({each})" for each in allowed] + [
            "--deny-tool=shell(git show)",
            "--deny-tool=shell(rm)",
            "--allow-tool=write",
            "--deny-tool=write(denied.txt)",
        ]
    else:  # it has no rules but those of an extension, which here loads after rtk's
        words = "|".join([*ASKED, *DENIED, "denied.txt"])
        gate = f"/{words}/.test(e.input.command ?? e.input.path) ? {{block: true, reason: 'denied'}} : undefined"
        write(
            home / ".pi/agent/extensions/zz-gate.ts", f"export default (pi) => pi.on('tool_call', async (e) => {gate})"
        )
    return RUN_ALL[client]


@pytest.mark.parametrize("client", CLIENTS)
def test_no_verdict_changes(client, home, monkeypatch):
    seen = []
    for name in ("bare", "with"):
        (project := home / name / "project").mkdir(parents=True)
        monkeypatch.setenv("HOME", str(home / name))
        monkeypatch.chdir(project)
        make_repository()
        flags = set_rules(client, home / name)
        if name == "with":
            ok(f"rtk init --{client}")
        with resident(monkeypatch):
            edits = [edit_call(client, "src/x.py", "hi", "ho"), write_call(client, "../denied.txt", "x\n")]
            outputs = other(client, COMMANDS + edits, flags=flags)
        names = [*COMMANDS, "edit", "write"]
        refused = {name for name, output in zip(names, outputs, strict=True) if re.search(REFUSAL, output)}
        seen.append((refused, ok("git status --porcelain")))
    assert seen[0] == seen[1]
    assert {"git show", "touch x", "rm d.txt"} <= seen[0][0] and "git status" not in seen[0][0]
    assert "M src/x.py" in seen[0][1] and not list(home.glob("*/denied.txt"))
    assert "unstaged: M a.txt" in outputs[0]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_session(client, project, home, monkeypatch):
    make_repository()
    failing_suite(3000)  # past every client's limit
    write(home / ".config/rtk/rtk.no-deploy.md", "---\npatterns: [deploy]\naction: block\n---\nnever from an agent\n")
    write(home / ".config/rtk/rtk.ask-first.md", "---\npatterns: [touch asked]\naction: ask\n---\nthe user decides\n")
    ok("mkdir app; printf 'build:\\n\\t@echo built\\n' > app/Makefile; git rm -q Makefile; git commit -qm Move")
    assert "installed" in ok(f"rtk init --agent {client}")
    commands = ["git status", "python3 -m unittest -v", "python3 -m unittest -v 2>&1 | tail -100"]
    commands.append('echo "$(git status | head -1)"; command -v git')
    commands += ["deploy now", "touch asked", "make build", "echo lost > a.txt"]
    with resident(monkeypatch):
        status, tests, piped, exact, blocked, _, hinted, _ = other(client, commands, flags=RUN_ALL[client])
    assert "unstaged: M a.txt" in status
    assert "41 != 42" in tests and "3001" in tests and len(tests) < 1000
    assert client == "opencode" or re.search(r"code 1\b", tests)  # OpenCode never shows a status
    assert "41 != 42" in piped and (client == "codex" or len(piped) < 1000)
    assert "On branch main" in exact and "/git" in exact
    assert "never from an agent" in blocked and not (project / "asked").exists()
    assert "cd " in hinted and "app" in hinted and "built" not in hinted
    assert (project / "a.txt").read_text() == "lost\n"
    ok("rtk undo")
    assert (project / "a.txt").read_text() == "hi\nmore\n"
    assert client in ok("rtk gain --format json")
    calls = [call for path in transcripts.find() for call in transcripts.Transcript(path).calls()]
    assert [(call.command, call.cwd, call.status, call.client) for call in calls[:2]] == [
        ("git status", str(project), 0, client),
        ("python3 -m unittest -v", str(project), 1, client),
    ]
    assert "FAULT" not in ok("rtk doctor")


@pytest.mark.parametrize("client", CLIENTS)
def test_installed_in_a_trusted_project(client, project, home):
    make_repository()
    ok(f"rtk init --{client} --project")
    write(home / ".codex/config.toml", f'[projects."{project}"]\ntrust_level = "trusted"\n')
    trust = {"copilot": ["--trust-folder"], "pi": ["--approve"]}.get(client, [])
    status, _ = other(client, ["git status", "echo lost > a.txt"], flags=RUN_ALL[client] + trust)
    assert "unstaged: M a.txt" in status
    ok("rtk undo")
    assert (project / "a.txt").read_text() == "hi\nmore\n"


@pytest.mark.parametrize("client", CLIENTS)
def test_a_missing_rtk_blocks_nothing(client, project, home):
    make_repository()
    ok(
        f"rtk init --{client}; find ~ -name rtk-rewrite.sh -delete; sed -i s,^_rtk_path=,_rtk_path=/gone, ~/.local/share/rtk/shell/v1/* || true"
    )
    status, _ = other(client, ["git status", "rm b.txt"], flags=RUN_ALL[client])
    assert "On branch main" in status and not (project / "b.txt").exists()


@pytest.mark.needs("zsh")
@pytest.mark.parametrize("model", ["mock", "gpt-6.2-sol"], ids=["tools", "code mode"])
def test_codex_in_its_sandbox(project, home, model):
    make_repository()
    failing_suite(50)
    shell = shutil.which("zsh" if model == "mock" else "bash")
    ok("rtk init --codex; echo junk > junk.txt; git add test_suite.py", SHELL=shell)
    commands = [
        "touch ~/outside",
        "python3 -m unittest -v",
        "rtk recall",
        "git clean -f",
        "bash -c 'git status' | head -1",
    ]
    outside, tests, recalled, _, nested = other(
        "codex", commands, flags=RUN_ALL["codex"], env={"SHELL": shell}, model=model
    )
    assert "ead-only" in outside and "test_passes_7" not in tests and "test_passes_7" in recalled
    assert "On branch main" in nested and not (project / "junk.txt").exists()
    ok("rtk undo")
    assert (project / "junk.txt").read_text() == "junk\n"
    assert "unittest" in ok("rtk gain")


def test_copilot_gets_no_reply_from_a_projects_claude_hook(project):
    make_repository()
    ok("rtk init --claude --project --rewrite")
    flags = ["--allow-all", "--trust-folder", "--deny-tool=shell(git log)", "--deny-tool=shell(rm)"]
    log, _ = other("copilot", ["git log", "rm b.txt"], flags=flags)
    assert "first" not in log and (project / "b.txt").exists()
