"""The runner's promises, with real processes. `rtk test` takes any command, and condenses by shape."""

import json
import os
import re
import signal
import subprocess
import sys

import psutil
import pytest

from rtk.core import recall, relay
from rtk.filters.channel import Channel, condense
from rtk.filters.contract import Condenser, Filter, Pattern, Run
from tests.filters.captures import select
from tests.support import is_gone, ok, program, sh, wait_for

pytestmark = pytest.mark.usefixtures("project")
LONG_FILE = "seq -f 'line %g of a long file' 5000 > long.txt"


def start(script):
    return subprocess.Popen(["rtk", "test", "bash", "-c", script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def test_input_odd_bytes_and_status_pass():
    done = subprocess.run(["rtk", "test", "sh", "-c", "cat; exit 42"], input=b"a\xff\0b\r\nno end", capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (42, b"a\xff\0b\r\nno end", b"")


def test_the_streams_stay_apart_or_keep_their_order():
    script = "rtk test sh -c 'echo 1; echo 2 >&2; echo 3'"
    assert ok(script) == "1\n2\n3\n"
    apart = sh(script, merge=False)
    assert (apart.stdout, apart.stderr) == ("1\n3\n", "2\n")


@pytest.mark.parametrize("launcher", ["test", "raw", ""])
def test_a_program_that_cannot_start_gives_the_shell_s_status(project, launcher):
    (project / "plain").write_text("echo no first line\n")
    assert sh(f"rtk {launcher} ./absent").returncode == 127
    assert sh(f"rtk {launcher} no-such-program").returncode == 127
    assert sh(f"rtk {launcher} ./plain").returncode == 126
    assert ok(f"chmod +x plain; rtk {launcher} ./plain") == "no first line\n"


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGKILL, signal.SIGTERM])
def test_death_by_signal_is_passed_on(number):
    child = start(f"echo last words; kill -{number} $$")
    assert child.communicate()[0] == b"last words\n"
    assert child.returncode == -number


def test_a_signal_reaches_the_whole_tree_and_frees_what_was_held():
    child = start("sleep 600 & echo $! > pid; printf 'held back'; touch ready; wait")
    wait_for(lambda: os.path.exists("ready"))
    child.terminate()
    assert child.communicate()[0] == b"held back"
    assert child.returncode == -signal.SIGTERM
    wait_for(lambda: is_gone(int(ok("cat pid"))))


def test_an_unknown_line_and_a_prompt_arrive_while_the_tool_runs():
    child = start("echo listening; printf 'name? '; sleep 600")
    try:
        assert child.stdout.read(16) == b"listening\nname? "
    finally:
        child.terminate()
        child.communicate()


def test_an_ignored_signal_stays_ignored():
    assert ok("nohup rtk test sh -c 'kill -HUP $$; echo alive'") == "alive\n"


def test_a_closed_pipe_ends_the_tool_as_it_would():
    assert ok("rtk test yes | head -1; echo ${PIPESTATUS[0]}") == "y\n141\n"
    assert ok("rtk raw yes | head -1; echo ${PIPESTATUS[0]}") == "y\n141\n"


def test_a_background_job_neither_holds_us_up_nor_loses_its_output(project):
    job = "(until [ -e go ]; do sleep 0.05; done; echo late; touch done) & echo early"
    ok(f"rtk test bash -c '{job}' > log; touch go")
    wait_for(lambda: (project / "done").exists() and (project / "log").read_text() == "early\nlate\n")


@pytest.mark.parametrize("locale", ["LANG=C", "LC_CTYPE=POSIX", "LC_ALL=C", "LANG=C.UTF-8"])
@pytest.mark.parametrize("launcher", ["test", "raw"])
def test_the_environment_is_the_tool_s_own(locale, launcher):
    prefix = f'env -i PATH="$PATH" HOME="$HOME" A.b=1 {locale}'
    assert sorted(ok(f"{prefix} rtk {launcher} printenv").split()) == sorted(ok(f"{prefix} printenv").split())


def test_a_project_s_modules_do_not_shadow_ours(project):
    (project / "select.py").write_text("raise SystemExit('the project was imported')")
    assert ok("PYTHONPATH=. rtk test printenv PYTHONPATH") == ".\n"


def test_extra_descriptors_reach_the_tool():
    assert "b" in sh("rtk diff -u <(echo a) <(echo b)").stdout


@pytest.mark.parametrize(
    "source", ["yes 'a line of ordinary length, as logs have' | head -c 300000000", "head -c 100000000 /dev/zero"]
)
def test_memory_stays_bounded(source):
    child = subprocess.Popen(["rtk", "test", "bash", "-c", source], stdout=subprocess.PIPE)
    size, peak, process = 0, 0, psutil.Process(child.pid)
    while data := child.stdout.read(1 << 20):
        size += len(data)
        peak = max(peak, process.memory_info().rss)
    assert child.wait() == 0
    assert size == int(re.search(r"\d{9}", source)[0])
    assert peak < 100e6


def test_recall_gives_back_what_was_cut(home):
    said = ok(f"{LONG_FILE}; rtk read long.txt")
    key = re.search(r"rtk recall ([a-z0-9]+)", said)[1]
    assert "line 5000 " not in said
    assert ok(f"rtk recall {key}").endswith("line 5000 of a long file\n")
    assert "line 1 " not in ok(f"rtk recall {key}")
    assert ok(f"rtk recall {key} --full") == ok("cat long.txt") == ok("rtk recall --full")
    assert ok(f"rtk recall {key} --lines 7-8") == ok("sed -n 7,8p long.txt")
    assert ok(f"rtk recall {key} --grep 'e 4321 '") == "4321:line 4321 of a long file\n"
    assert (home / ".local/share/rtk").stat().st_mode & 0o777 == 0o700
    for words, cause in (
        ("zzzzz", "no stored"),
        ("../x", "no stored"),
        (f"{key} --lines 9-2", "A-B"),
        (f"{key} --grep '('", "regular"),
    ):
        done = sh(f"rtk recall {words}")
        assert done.returncode and cause in done.stdout


def test_nothing_is_cut_that_cannot_be_stored():
    assert ok(f"{LONG_FILE}; ulimit -f 0; rtk read long.txt") == ok("cat long.txt")


def test_with_a_read_only_store_output_is_still_recalled(tmp_path):
    sandbox = f"export HOME=/proc/nowhere TMPDIR={tmp_path}"
    key = re.search(r"rtk recall (\w+)", ok(f"{LONG_FILE}; {sandbox}; rtk read long.txt"))[1]
    assert ok(f"{sandbox}; rtk recall {key} --full") == ok(f"{sandbox}; rtk recall --full") == ok("cat long.txt")


def test_an_entry_holds_no_descriptor_and_takes_its_folder_from_the_caller(tmp_path):
    env, before = {"HOME": str(tmp_path)}, os.listdir("/dev/fd")
    key = recall.Entry(env).keep(["a"])
    assert os.listdir("/dev/fd") == before
    assert recall.locate(key, False, env).startswith(str(tmp_path)) and recall.locate(key, False) is None


def test_the_store_is_bounded_in_age_and_size(monkeypatch):
    def store(size):
        entry = recall.Entry()
        entry.add_bare(b"x" * size)
        entry.close(wanted=True)
        return entry.key

    old = store(10)
    os.utime(recall.locate(old, True), (0, 0))
    assert recall.locate(old, True) is None
    monkeypatch.setattr(recall, "MOST_IN_ALL", 20 << 20)
    keys = [store(9 << 20) for _ in range(4)]
    assert [recall.locate(key, True) is not None for key in keys] == [False, False, True, True]


@pytest.mark.needs("git")
def test_raw_and_the_console_scripts():
    ok("git init -q -b main; touch a")
    bare = ok("git status")
    assert ok("rtk raw git status") == ok("RTK_RAW=1 rtk git status") == bare
    assert ok("rtk-git status") == ok("rtk git status")
    assert len(ok("rtk-git status")) < len(bare) / 2
    assert ok("RTK_RAW=1 rtk read .git/HEAD") == "ref: refs/heads/main\n"


def test_pipe_condenses_standard_input():
    log = sh("python -c 'import json; json.loads(\"{\")'").stdout
    said = ok("rtk pipe", stdin=log)
    assert "JSONDecodeError" in said and len(said) < len(log)


def test_a_filter_that_fails_or_swells_gives_the_bare_output():
    class Broken(Condenser):
        def take(self, lines):
            return [] if lines.next() == "noise" else [1 / 0]

    class Wordy(Condenser):
        def take(self, lines):
            return [lines.next() * 2]

    for kind in (Broken, Wordy):
        chosen = Filter(lambda run, kind=kind: [kind(run)])
        assert condense(chosen, Run("/"), b"noise\n\x1b[1mfact\n", 0) == b"noise\n\x1b[1mfact\n"


def test_a_user_s_filter_serves_a_tool_outside_the_table(home, monkeypatch):
    program(home / "bin", "deployer", "echo 'progress 1'; echo 'progress 2'; echo shipped")
    monkeypatch.setenv("PATH", f"{home}/bin:{os.environ['PATH']}")
    (home / ".config/rtk/filters").mkdir(parents=True)
    (home / ".config/rtk/filters/deployer.yaml").write_text("commands: [deployer]\nnoise: ['^progress']\n")
    reply = json.loads(ok("rtk hook claude", stdin='{"tool_input": {"command": "deployer now"}}'))
    assert ok(reply["hookSpecificOutput"]["updatedInput"]["command"]) == "shipped\n"


HEAVY = {
    "click",
    "rich",
    "yaml",
    "tomlkit",
    "tomllib",
    "dataclasses",
    "inspect",
    "logging",
    "pathlib",
    "shutil",
    "sqlite3",
}


@pytest.mark.needs("git")
@pytest.mark.parametrize(
    ("words", "also_not"),
    [
        ("git status", {"tree_sitter", "psutil", "rtk.filters.python"}),
        ("git rev-parse --git-dir", {"plumbum", "subprocess", "rtk.filters.contract"}),
        ("run -c 'rm victim'", {"plumbum", "subprocess", "tree_sitter", "psutil"}),
        ("hook claude", {"plumbum", "subprocess", "rtk.filters.contract"}),
    ],
)
def test_no_heavy_module_creeps_onto_a_hot_path(words, also_not):
    script = f"touch victim; {sys.executable} -X importtime $(command -v rtk) {words}"
    ok("git init -q")
    for _ in range(2):  # the first run fills the cache of parsed rules
        log = ok(script, stdin='{"tool_input": {"command": "git status"}}')
    imported = set(re.findall(r"(?m)^import time:.*\| +(\S+)$", log))
    at_start = set(re.findall(r"(?m)\| +(\S+)$", ok(f"{sys.executable} -X importtime -c 'import re'")))
    assert "rtk.bin.main" in imported
    assert not (imported - at_start) & (HEAVY | also_not)


def test_a_cut_too_small_for_its_pointer_is_not_made():
    class Same(Condenser):
        def take(self, lines):
            return [lines.next()]

    parts, run = [], Run("/", lambda lines: "ab12c")
    run.size = 40_000
    channel = Channel(Filter(lambda run: [Same(run)], cap=0.0001), run, parts.append)
    channel.feed(b"first\nlast\n")
    channel.advance()
    channel.release()
    channel.finish()
    assert b"".join(parts) == b"first\nlast\n"


@pytest.mark.parametrize("source", ["(?:ab?c)*+", "(ab?c)++", "(?:a[b)]*+c){1,}+", r"(?:a\)*+c)++"])
def test_a_possessive_group_takes_whole_turns_in_every_python(source):
    assert Pattern(source).match("aca").group() == "ac"


@pytest.mark.parametrize("overdue", [False, True])
def test_a_read_that_ends_inside_a_line_changes_no_count(overdue):
    log = b"".join(b"=== RUN   Test%d\n--- PASS: Test%d (0.00s)\n" % (n, n) for n in range(30))
    for cut in range(20 * overdue, 120):
        parts = []
        channel = Channel(select(["go", "test", "-v"]), Run("/"), parts.append, strict=True)
        channel.feed(log[:cut])
        channel.advance()
        channel.release(overdue)
        channel.feed(log[cut:] + b"PASS\nok  \tshop\t0.1s\n")
        channel.finish()
        assert b"".join(parts) == b"30 passed; 1 package ok\n", cut


COUNTS_SIGNALS = """
import os, signal, time
signal.signal(signal.SIGTERM, lambda *_: os.write(1, b"x"))
signal.signal(signal.SIGUSR1, lambda *_: os._exit(0))
open("ready", "w").close()
time.sleep(60)
"""


@pytest.mark.parametrize("launcher", [["test"], ["gdb", "--"]])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_arrives_once(launcher, send):
    argv = ["rtk", *launcher, sys.executable, "-Sc", COUNTS_SIGNALS]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, start_new_session=True) as child:
        wait_for(lambda: os.path.exists("ready") and len(psutil.Process(child.pid).children()) == 2)
        before = psutil.Process(child.pid).children()
        send(child.pid, signal.SIGTERM)
        assert child.stdout.read(1) == b"x"
        if send is os.killpg:  # rtk has judged the signal once it has replaced the canary
            wait_for(lambda: set(psutil.Process(child.pid).children()) - set(before))
        child.send_signal(signal.SIGUSR1)
        assert (child.stdout.read(), child.wait()) == (b"", 0)


def test_a_signal_arrives_where_processes_cannot_be_listed(monkeypatch):
    monkeypatch.setattr(psutil, "PROCFS_PATH", "/nowhere")
    with subprocess.Popen(["sleep", "60"]) as child:
        relay.signal_tree(child.pid, signal.SIGTERM)
    assert child.returncode == -signal.SIGTERM


def test_bash_completion():
    script = ok("rtk completion bash")
    assert not re.search("nosort|compopt", script)  # which bash 3.2 lacks
    assert (
        ok(f'{script}COMP_WORDS=(rtk gain --we) COMP_CWORD=2; _rtk_completion rtk; echo "${{COMPREPLY[@]}}"')
        == "--weekly\n"
    )
