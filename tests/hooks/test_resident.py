"""The shim and the resident behind it."""

import contextlib
import json
import os
import random
import re
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
import yaml

from rtk.hooks.answer import answer
from rtk.hooks.call import VARIABLES, Caller
from rtk.hooks.resident import control
from tests.support import ROOT, ok, program, sh, wait_for

SHIMS = {"claude": ROOT / "hooks/rtk-rewrite.sh", "gemini": ROOT / "hooks/rtk-rewrite-gemini.sh"}


def residents(home):
    found = []
    for process in psutil.process_iter():
        try:
            if "rtk.hooks.resident.server" in process.cmdline() and process.environ().get("HOME") == str(home):
                found.append(process)
        except psutil.Error:
            continue
    return found


@pytest.fixture(autouse=True)
def allowed(home, project, monkeypatch):
    monkeypatch.delenv("RTK_RESIDENT")
    yield
    for process in residents(home):
        process.kill()


def payload(command):
    return json.dumps({"cwd": os.getcwd(), "tool_input": {"command": command}}).encode()


def ask(command, client="claude", **env):
    done = subprocess.run(
        [SHIMS[client]], input=payload(command), capture_output=True, env=os.environ | env, timeout=60
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode().strip()


def ask_only_the_resident(command, client="claude", **env):
    """An exported function takes the fallback's place."""
    return ask(command, client, **{"BASH_FUNC_rtk%%": "() { :; }"}, **env)


@pytest.fixture
def resident():
    assert "rtk git status" in ask("git status")
    wait_for(control.answers)
    return psutil.Process(control.address()[3])


def test_twenty_first_calls_start_one_small_quiet_resident(home):
    with ThreadPoolExecutor(20) as pool:
        assert len(set(pool.map(ask, ["git status"] * 20))) == 1
    wait_for(lambda: control.answers() and len(residents(home)) == 1)
    (process,) = residents(home)
    assert process.memory_info().rss < 60e6
    assert [each.laddr.ip for each in process.net_connections() if each.status == "LISTEN"] == ["127.0.0.1"]
    assert not [link for link in Path(f"/proc/{process.pid}/fd").iterdir() if "pipe" in os.readlink(link)]
    assert os.stat(control.address_file()).st_mode & 0o777 == 0o600
    assert "running: pid" in ok("rtk resident status")
    assert ok("rtk resident stop; rtk resident status") == "stopped\nnot running\n"


@pytest.mark.parametrize("client", SHIMS)
def test_both_paths_reply_alike_to_the_trials_commands(resident, client):
    files = sorted((ROOT / "bench/trials").rglob("*.yaml"))
    commands = {case["command"] for file in files for case in yaml.safe_load(file.read_text())["cases"]}
    assert len(commands) > 200
    for command in random.Random(1).sample(sorted(commands), 200):
        direct = answer(client, "rewrite", payload(command), Caller(dict(os.environ), os.getcwd(), os.getpid()))
        assert (ask_only_the_resident(command, client) or ask(command, client)) == direct, command
    assert control.address()[3] == resident.pid


def test_the_shim_sends_the_named_variables_and_no_others():
    assert set(re.findall(r'"(\w+)=\$\1"', SHIMS["claude"].read_text())) == set(VARIABLES)


def test_every_change_counts_on_the_next_call(resident, home, project):
    assert "rtk cargo build" in ask_only_the_resident("cargo build")
    assert ask_only_the_resident("cargo build", RTK_EXCLUDE_COMMANDS="cargo") == ""
    ok("rtk config set hooks.exclude_commands cargo")
    assert ask_only_the_resident("cargo build") == ""
    rule = project / ".rtk/rtk.no-go.md"
    rule.parent.mkdir()
    for word in ("first", "other"):
        rule.write_text(f"---\npatterns: [go]\naction: block\n---\n{word}")
        assert word in ask_only_the_resident("go vet")
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text('{"permissions": {"deny": ["Bash(git status)"]}}')
    assert ask_only_the_resident("git status") == ""


def test_a_rule_s_own_variable_is_seen_and_its_condition_is_not_run(resident, home):
    (home / ".claude").mkdir()
    (home / ".claude/rtk.a.md").write_text("---\npatterns: [deploy]\naction: block\nenv_var: GUARD\n---\nno")
    (home / ".claude/rtk.b.md").write_text(f"---\npatterns: [ship]\naction: block\nwhen: touch {home}/ran\n---\nno")
    assert "deny" in ask("deploy") and ask("deploy", GUARD="0") == ""
    assert "rtk run -- ship" in ask_only_the_resident("ship")
    assert not (home / "ran").exists()


def test_an_upgraded_rtk_takes_over(home, monkeypatch):
    shutil.copytree(ROOT / "src/rtk", home / "lib/rtk", ignore=shutil.ignore_patterns("__pycache__"))
    script = program(home / "bin", "rtk", "")
    ok(f"{sys.executable} -m venv --without-pip ~/venv")
    (next(home.glob("venv/lib/*/site-packages")) / "a.pth").write_text(f"{home}/lib\n{sysconfig.get_path('purelib')}\n")
    script.write_text(f"#!{home}/venv/bin/python\nfrom rtk.bin.main import main\nmain()\n")
    monkeypatch.setenv("PATH", f"{home}/bin:{os.environ['PATH']}")
    ask("ls")
    wait_for(control.answers)
    assert ask_only_the_resident("cargo build") and ask("newtool") == ""
    with open(home / "lib/rtk/filters/table.py", "a") as table:
        table.write('TOOLS["newtool"] = Tool("git.command")\n')
    wait_for(lambda: "rtk newtool" in ask("newtool"))


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_or_stopped_resident_is_replaced_and_no_rule_is_skipped(resident, number):
    resident.send_signal(number)
    wait_for(lambda: not control.answers())
    assert "rtk run" in ask("rm file")
    wait_for(lambda: control.answers() and control.address()[3] != resident.pid)


def test_whoever_takes_the_address_learns_nothing_and_is_not_obeyed(resident):
    port = control.address()[0]
    resident.kill()
    wait_for(lambda: not control.answers())
    heard = []

    def pose(server):
        connection, _ = server.accept()
        connection.sendall(b"0" * 32 + b'+{"posed": true}\n')
        while data := connection.recv(4096) if not heard else b"":
            heard.append(data)
        connection.close()

    def take_the_port():
        with contextlib.suppress(OSError):  # until the last of its threads has died
            return socket.create_server(("127.0.0.1", port))

    with wait_for(take_the_port) as server:
        thread = threading.Thread(target=pose, args=[server])
        thread.start()
        assert "rtk cargo build" in ask("cargo build")
        thread.join()
    assert b"cargo" not in b"".join(heard)


def test_a_caller_without_the_secret_gets_nothing_and_stalled_ones_hold_up_nobody(resident):
    place = ("127.0.0.1", control.address()[0])
    with socket.create_connection(place) as stranger:
        stranger.sendall(b"0" * 32)
        assert stranger.recv(100) == b""
    stalled = [socket.create_connection(place) for _ in range(30)]
    assert wait_for(lambda: ask_only_the_resident("git status"))
    for each in stalled:
        each.close()


@pytest.mark.parametrize(
    "cause",
    ["rm -r ~/.local/share/rtk", "rtk config set resident.idle_seconds 1", "rtk config set resident.enabled false"],
)
def test_it_exits(resident, home, cause):
    assert sh(cause).returncode == 0
    wait_for(lambda: not residents(home))


def test_the_config_key_keeps_it_from_starting(home):
    ok("rtk config set resident.enabled false")
    assert ask("git status") and not (home / ".local/share/rtk/resident").exists()


def test_the_branch_for_old_bash_works(resident, home, monkeypatch):
    old = program(home, "old.sh", SHIMS["claude"].read_text().replace("BASH_VERSINFO[0] > 4", "0"))
    monkeypatch.setitem(SHIMS, "claude", old)
    assert "rtk cargo build" in ask_only_the_resident("cargo build")
    assert ask_only_the_resident("echo") == ""
    resident.suspend()
    assert "rtk cargo build" in ask("cargo build")
    wait_for(lambda: control.answers() and control.address()[3] != resident.pid)
