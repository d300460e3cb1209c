"""What a user made with any release works after an upgrade, before `rtk init` is run again and after."""

import json
import os
import re
import sys
import sysconfig

import pytest

from tests.hooks.corrections import claude_call, record
from tests.support import ROOT, agent, make_repository, ok, program, resident, sh

RELEASES = ["67d9902", "b2c97c3"]
pytestmark = pytest.mark.needs("git")

FILES = {
    "rtk.no-deploy.md": "---\npatterns: [deploy]\naction: block\n---\nnever from an agent\n",
    "skills/mine.toml": '[[skill]]\nname = "tidy"\ncommand = "tidy"\nmessage = "tidy is called polish here"\n',
    "filters/mine.yaml": "commands: [chatty]\nnoise: ['^chatter']\n",
}


def install(source, venv):
    wheels = f"{venv}/wheels-{os.path.basename(source)}"
    ok(f"cd {source}; {sys.executable} -m hatchling build -t wheel -d {wheels}")
    ok(
        f"{sys.executable} -m pip --python {venv}/bin/python install -q --no-index --no-deps --no-compile --force-reinstall {wheels}/*.whl"
    )


def check_settings(project):
    assert re.search("unstaged:.* a.txt", agent("git status").stdout)
    assert "Author:" in agent("git log -1").stdout  # excluded
    assert "never from an agent" in agent("deploy").stdout and "called polish" in agent("tidy").stdout
    assert agent("chatty").stdout.strip() == "a fact"
    assert "trusted warning" in agent("wc a.txt").stdout
    assert "mk-all" in ok("rtk skills list")
    assert "FAULT" not in ok("rtk doctor")


@pytest.mark.parametrize("release", RELEASES)
def test_an_upgrade_keeps_everything(release, project, home, tmp_path, monkeypatch):
    git = f"git -c safe.directory='*' -C {ROOT}"
    if sh(f"{git} cat-file -e {release}").returncode:
        pytest.skip("the clone lacks the release")
    venv = tmp_path / "venv"
    ok(
        f"{sys.executable} -m venv --without-pip {venv}; mkdir {tmp_path}/old; {git} archive {release} | tar -xC {tmp_path}/old"
    )
    (next(venv.glob("lib/*/site-packages")) / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    install(tmp_path / "old", venv)
    program(home / "bin", "chatty", "echo chatter, at some length; echo a fact")
    monkeypatch.setenv("PATH", f"{venv}/bin:{home}/bin:{os.environ['PATH']}")

    make_repository()
    for name, text in FILES.items():
        (path := home / ".config/rtk" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    (project / ".rtk").mkdir()
    (project / ".rtk/rtk.count.md").write_text(
        "---\npatterns: [wc]\naction: warn\nwhen: 'true'\n---\ntrusted warning\n"
    )
    for session in "abc":
        record(
            claude_call("make mk-al", 2, "No rule to make target 'mk-al'"), claude_call("make mk-all"), session=session
        )
    ok(
        "git add .rtk; git commit -qm Rules; rtk init --claude --gemini; rtk trust --yes; rtk learn; rtk config set hooks.exclude_commands 'git log'"
    )
    ok("rtk run -c 'git reset --hard'")
    ok("echo kept > ../outside.txt; rtk run -c 'rm ../outside.txt'; touch new; rtk git status")
    assert sh("rtk history").returncode  # it is the release that runs
    recalled = ok("ls ~/.local/share/rtk/recall/v1 | grep out").strip().removesuffix(".out")
    saves = sorted((home / ".local/share/rtk/undo/v1").glob("*.jsonl"), key=os.path.getmtime)
    with resident(monkeypatch):
        has_checkpoints = release != RELEASES[0]
        for name in ("b.txt", "c.txt") if has_checkpoints else ():
            agent(f"sh -c 'printf spoilt | dd of={name}'")
        agent("true")  # the release's resident is running during the upgrade
        install(ROOT, venv)

        assert "git reset --hard" in ok("rtk history")
        if has_checkpoints:
            assert "dd of=b.txt" in ok("rtk undo --list")
            assert ok("rtk undo >/dev/null; cat c.txt b.txt") == "hi\nspoilt"
        assert "git status" in ok("rtk gain") and "On branch main" in ok(f"rtk recall --full {recalled}")
        ok(f"rtk undo {saves[1].stem}; rtk undo {saves[0].stem}")
        assert ((home / "outside.txt").read_text(), (project / "a.txt").read_text()) == ("kept\n", "hi\nmore\n")
        check_settings(project)
        assert "rtk git status" in ok(
            "~/.gemini/hooks/rtk-rewrite.sh", stdin=json.dumps({"tool_input": {"command": "git status"}})
        )

        assert "not written by this rtk" not in ok("rtk init")
        monkeypatch.setenv("AGENT_SESSION", "restarted")
        check_settings(project)
        assert re.search("unstaged:.* a.txt", agent("git status | tail -20").stdout)
        assert "git status" in ok("rtk gain") and "On branch main" in ok(f"rtk recall --full {recalled}")
        assert ok("rtk undo -- b.txt >/dev/null; cat b.txt" if has_checkpoints else "cat b.txt") == "hi\n"
    ok("rtk init --uninstall")
    assert not sh("grep -rl rtk ~/.claude/settings.json ~/.claude/hooks ~/.gemini 2>/dev/null").stdout
