"""Under default settings rtk leaks nothing, and breaks nothing even when it is itself broken."""

import json
import os
import re
import shutil
import sys
import time
from pathlib import Path

import pytest

from rtk.core import log, recall
from rtk.core.shell.syntax import parse
from rtk.safety import stores
from tests.calls import ShellCall, bare
from tests.hooks.clients import claude
from tests.hooks.corrections import lay
from tests.safety.helpers import hook
from tests.support import ROOT, agent, ok, program, sh

pytestmark = pytest.mark.needs("git")
SECRET = "made-up-4711"
# Prints each readable file of the store that holds the secret, also inside a database's compressed rows.
SEARCH = """import os, re, zlib
wanted = ("made-up" + "-4711").encode()
for top in (os.path.expanduser("~/.local"), os.environ.get("TMPDIR", "/none")):
    for folder, _, names in os.walk(top):
        for path in (os.path.join(folder, name) for name in names):
            data = open(path, "rb").read() if os.path.isfile(path) and os.access(path, os.R_OK) else b""
            for start in re.finditer(b"\\x78\\x01", data):
                try:
                    data += zlib.decompressobj().decompress(data[start.start() :][:70000])
                except zlib.error:
                    pass
            if wanted in data:
                print("found", path)
print("searched")
"""


@pytest.fixture
def repository(project):
    ok("git init -q; echo one >a.txt; git add .; git commit -qm Start; rtk init --claude")
    return project


def options_of(shell):
    """Each option that a user may switch, as the command that switches it from its default."""
    if not shutil.which(shell):
        return []
    listing = {"bash": "set +o; shopt -p", "zsh": "setopt; unsetopt"}[shell]
    lines = sh(f"env -u SHELLOPTS {shell} -{'f' * (shell == 'zsh')}c '{listing}'").stdout.splitlines()
    if shell == "zsh":
        return [f"setopt {name}" for name in lines]
    flipped = {"+o": "-o", "-o": "+o", "-s": "-u", "-u": "-s"}
    return [f"{command} {flipped[switch]} {name}" for command, switch, name in map(str.split, lines)]


# These stop the shell from running commands, or cannot be switched.
UNUSABLE = r"noexec|onecmd|restricted|login|interactive$|monitor|zle|singlecommand|shinstdin|privileged|extdebug"
# These print the shell's own text, so rtk's text shows in the output too.
PRINTING = r"xtrace|verbose|sourcetrace|printexitvalue"
BUSY_CALL = ": word; echo $_; rm -r build; ./run-tests.sh 2>&1 | tail -1; timeout 9 ./run-tests.sh; env | grep -c _rtk; echo >a.txt"


@pytest.mark.parametrize("shell", ["bash", pytest.param("zsh", marks=pytest.mark.needs("zsh"))])
@pytest.mark.parametrize("part", range(4))
def test_the_shell_text_works_under_every_option(repository, shell, part):
    program(repository, "run-tests.sh", "echo 'error: first'; echo last; exit 3")
    lay(".git/info/exclude", text="build\n")
    faults = []
    for option in [each for each in options_of(shell) if not re.search(UNUSABLE, each)][part::4]:
        lay("build/out")
        lay("../options.sh", text=option)
        expected = bare(BUSY_CALL, shell, ". ../options.sh" + "\n" * 4)
        runs_bare = not os.path.exists("build")
        lay("build/out", text=option)
        call = ShellCall(BUSY_CALL, RTK_CHECKPOINTS="0").run(shell, ". ../options.sh").end()
        output = re.sub(r"(?m)^rtk: moved to the trash.*\n", "", call.output)
        same = call.status == expected[0] and (output == expected[1] or re.search(PRINTING, option))
        saved = any(path.read_text() == option for path in Path.home().glob(".local/share/Trash/files/*/out"))
        if runs_bare and not (same and saved):
            faults.append((option, expected, call.status, output))
        shutil.rmtree(Path.home() / ".local/share/Trash", ignore_errors=True)
    assert faults == []


@pytest.mark.parametrize(
    "text", ["set -eu", "set -e; false || :; set -o pipefail", "echo hello", "trap 'touch ~/end' EXIT"]
)
def test_a_start_up_file_does_not_switch_rtk_off(repository, home, text):
    lay(home / "start.sh", text=text + "\n")
    lay("a.txt", text="work\n")
    agent("git reset -q --hard", BASH_ENV=str(home / "start.sh"), SHELLOPTS="nounset:errexit")
    assert (home / "end").exists() == ("trap" in text)
    ok("rtk undo")
    assert Path("a.txt").read_text() == "work\n"


@pytest.mark.parametrize("breakage", ["rm -r site/rtk", "rm -r site/rtk/safety", "echo 'def (' >site/rtk/bin/main.py"])
def test_commands_run_when_the_package_is_broken(project, home, monkeypatch, breakage):
    shutil.copytree(ROOT / "src/rtk", home / "site/rtk", ignore=shutil.ignore_patterns("__pycache__"))
    start = f"import sys; sys.path.insert(0, '{home}/site'); sys.path.remove('{ROOT}/src')"
    lay(home / "bin/rtk", text=f"#!{sys.executable}\n{start}\nfrom rtk.bin.main import main\nmain()\n", mode=0o755)
    monkeypatch.setenv("PATH", f"{home}/bin:{os.environ['PATH']}")
    ok("git init -q; echo one >a; echo two >b; rtk init --claude")
    agent("true")
    time.sleep(0.02)
    ok(f"cd ~; {breakage}")
    done = agent("cp a b && rm a")
    assert (done.returncode, done.stdout, os.listdir().count("a"), Path("b").read_text()) == (0, "", 0, "one\n")
    payload = json.dumps({"tool_input": {"command": "ls"}})
    os.unlink(home / ".local/share/rtk/broken-v1")
    told = [ok("~/.claude/hooks/rtk-rewrite.sh default", stdin=payload) for _ in range(2)]
    assert "cannot start" in json.loads(told[0])["systemMessage"] and told[1] == ""
    for path in log.files():
        os.unlink(path)


@pytest.mark.parametrize("piece", ["cat <<A ", "a|", "a | b |\n", '|"', "a <<A &&"])
def test_the_parser_gives_up_in_time(piece):
    before = time.process_time()
    assert parse(piece * (80_000 // len(piece))).problem
    assert time.process_time() - before < 10  # it took over a minute


def test_an_agent_recalls_only_in_its_own_project(repository, home):
    ok("git init -q ../other")
    here, there, old = (recall.store(SECRET.encode(), str(folder)) for folder in (repository, home / "other", home))
    os.unlink(home / f".local/share/rtk/recall/v1/{old}.from")
    assert [SECRET in agent(f"rtk recall {key}").stdout for key in (here, there, old)] == [True, False, True]
    assert [hook(f"rtk recall {key}").get("permissionDecision") for key in (here, there, old)] == ["allow", None, None]
    assert re.findall(r"(?m)^\w+", agent("rtk recall --list").stdout) == [here]
    assert SECRET in ok(f"rtk recall {there}")


def test_no_save_lies_in_a_temporary_folder_of_the_project(repository, home, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(repository))
    assert not any(store.startswith(str(repository)) for store in stores.candidates())


def test_all_expires_without_a_further_write(repository, home):
    lay(".rtk/undo/v1/aaaaaaa.jsonl", ".rtk/undo/v1/aaaaaaa.d/file", "../.gemini/tmp/a/rtk/b.txt", text=SECRET)
    lay("../.local/share/rtk/crashes/v1/a.core", "../.local/share/rtk/ledger/v1/2020-01-01.jsonl", text=SECRET)
    recall.store(SECRET.encode(), str(repository))
    ok("find ~/.local ~/.gemini .rtk -exec touch -d '40 days ago' {} +")
    agent("ls")
    assert sh(f"grep -rl {SECRET} ~/.local ~/.gemini .rtk").stdout == ""


def test_one_command_deletes_all_that_is_stored(repository, home):
    lay("notes.txt", "../.local/share/rtk/history.db", text=SECRET)
    agent("rm notes.txt; git status")
    recall.store(SECRET.encode(), str(repository))
    assert "output for `rtk recall`" in ok("rtk init --uninstall")
    command = re.search(r"to delete all of it: (.*)", ok("rtk undo --purge"))[1]
    ok(command)
    assert ok(f"cd ~/.local/share; grep -rl {SECRET} .; ls rtk").split() == [
        "./rtk/history.db",
        "history.db",
        "shell",
        "swept-v1",
    ]


@pytest.mark.needs("bwrap", "socat")
def test_the_real_sandbox_cannot_read_a_denied_file_through_the_store(repository, home):
    lay(".env", "config/.env", text=f"TOKEN={SECRET}\n")
    lay("search.py", text=SEARCH)
    agent("touch held-before-the-rule")
    assert "found" in ok("python3 search.py")
    lay(".claude/settings.json", text='{"sandbox": {"enabled": true}, "permissions": {"deny": ["Read(.env)"]}}')
    agent("rm -r config; sh -c 'echo lost >.e\"n\"v'")
    ok("rtk undo; rtk redo; rtk undo")
    assert Path(".env").read_text() == Path("config/.env").read_text() == f"TOKEN={SECRET}\n"
    searched, quoted = claude(["python3 search.py", "rtk rules check .env"], mode="bypassPermissions")
    assert searched.output.strip() == "searched" and "deny" in quoted.output


@pytest.mark.parametrize(
    "command",
    ["docker container remove a", "docker volume remove a", "docker image remove a", "docker compose down -v",
     "docker buildx prune", "git push origin :main", "git push --force-with-lease", "kubectl replace --force -f a"],
)  # fmt: skip
def test_the_ask_rules_know_each_spelling(project, command):
    assert hook(command, RTK_ASK_IRREVERSIBLE="1").get("permissionDecision") == "ask"
