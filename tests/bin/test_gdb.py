"""`rtk gdb` and the hook's gdb stage, on real compiled programs."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from rtk.core import tokens
from tests.support import hook, ok, program, rewritten, sh, wait_for

pytestmark = [pytest.mark.needs("gdb", "gcc", "g++"), pytest.mark.usefixtures("built")]
FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture(scope="module")
def binaries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("native")
    shutil.copytree(FIXTURES, folder, dirs_exist_ok=True)
    script = "gcc -g crashes.c -o app -pthread; gcc crashes.c -o plain -pthread; g++ -g throws.cpp -o throws"
    subprocess.run(["bash", "-ec", script], cwd=folder, check=True)
    return folder


@pytest.fixture
def built(binaries, project):
    shutil.copytree(binaries, project, dirs_exist_ok=True)


@pytest.mark.parametrize(
    ("command", "status", "facts"),
    [
        (
            "./app null",
            139,
            [
                "SIGSEGV at 0x0: null pointer",
                "return node->weight",
                "crashes.c:19 weigh(node=0x0, scale=21)",
                "doubled=42",
            ],
        ),
        ("./app abort", 134, ["SIGABRT", "crashes.c:39 main"]),
        ("./app assert", 134, ["failed assertion: argc == 99"]),
        ("./app overflow", 139, ["stack overflow", "descend", "times)"]),
        ("./app divide", 136, ["division by zero", "parts=0"]),
        ("./app trap", 133, ["SIGTRAP"]),
        ("./app thread", 139, ["in thread 2", "crash_here", "thread 1: "]),
        ("./throws", 134, ["uncaught C++ exception std::runtime_error: no price for item 7", "item=7"]),
        ("./plain null", 139, ["weigh", "no debug information", "-g"]),
    ],
)
def test_a_crash_is_explained_briefly(command, status, facts):
    done = sh(f"(exec rtk gdb -- {command} 2>report) 2>/dev/null; exit $?")
    report = Path("report").read_text()
    assert done.returncode == status
    assert [fact for fact in facts if fact not in report] == []
    assert tokens.estimate(report.encode()) < 300


@pytest.mark.needs("rustc")
def test_unsafe_rust():
    ok("rustc -g wild.rs")
    assert "wild.rs:3 wild::poke(address=8, value=42)" in sh("rtk gdb -- ./wild").stdout
    assert "rtk gdb: SIGABRT at" in (deep := sh("rtk gdb -- ./wild deep").stdout) and ": stack overflow" in deep


@pytest.mark.needs("cargo")
def test_cargo_runs_its_programs_under_gdb_unless_the_user_has_a_runner():
    ok('mkdir src; cp wild.rs src/main.rs; printf \'[package]\\nname="wild"\\nedition="2021"\' > Cargo.toml')
    for command in ("cargo run -q", "cargo test"):
        done = sh(f"rtk gdb -- {command}; exit $?")
        assert "src/main.rs:3 wild::poke" in done.stdout
        assert done.returncode == sh(f"{command}; exit $?").returncode
    ok("mkdir .cargo; printf \"[target.'cfg(unix)']\\nrunner = 'echo mine'\\n\" > .cargo/config.toml")
    assert "mine target" in ok("rtk gdb -- cargo run -q")


@pytest.mark.parametrize(
    "command",
    [
        "./app echo 'a  b' '$x' '*' '' $'two\\nlines' $'\\xff' '>f' \\'",
        "./app fork",
        "./app handled",
        "./app cat < crashes.c",
        "./app flood | cksum",
    ],
)
def test_it_is_invisible_when_nothing_goes_wrong(command):
    bare, traced = (sh(f"LINES=7 {prefix}{command}; exit $?", merge=False) for prefix in ("", "rtk-gdb -- "))
    assert (traced.returncode, traced.stdout, traced.stderr) == (bare.returncode, bare.stdout, bare.stderr)


def test_the_program_can_read_its_terminal():
    main, side = os.openpty()
    child = subprocess.Popen(["setsid", "-wc", "rtk", "gdb", "--", "./app", "cat"], stdin=side, stdout=subprocess.PIPE)
    os.write(main, b"typed\n\x04")
    assert child.communicate(timeout=60)[0] == b"typed\n"


@pytest.mark.parametrize(("number", "status", "words"), [(signal.SIGTERM, 7, b"bye\n"), (signal.SIGKILL, -9, b"")])
def test_ending_rtk_ends_the_program_and_gdb(number, status, words):
    child = subprocess.Popen(["rtk", "gdb", "--", "./app", "wait"], stdout=subprocess.PIPE)
    child.stdout.readline()
    family = psutil.Process(child.pid).children(recursive=True)
    child.send_signal(number)
    assert (child.stdout.read(), child.wait(), len(family)) == (words, status, 2)
    wait_for(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in family))


def test_a_deadlock_shows_every_thread():
    done = sh("rtk gdb --timeout 3 -- ./app deadlock")
    assert done.returncode == 124
    assert "crashes.c:49 main, in pthread_mutex_lock" in done.stdout and "crashes.c:28 cross" in done.stdout


def test_breakpoints_print_values_up_to_a_bound():
    said = ok("rtk gdb --break square --break nowhere --print n --print 'n * 2' --hits 3 -- ./app loop")
    assert "square: n = 2, n * 2 = 4" in said and "n = 3" not in said
    assert "nowhere: no such location" in said


def test_json_and_core_dumps():
    report = json.loads(sh("rtk gdb --json -- ./app null", merge=False).stderr.splitlines()[0])
    assert (report["signal"], report["frames"][0]["arguments"]["scale"], report["locals"]) == (
        "SIGSEGV",
        "21",
        {"doubled": "42"},
    )
    ok("gdb -nx -q -batch -ex run -ex 'gcore dump' --args ./app null; mv dump 'a dump'")
    assert "crashes.c:19 weigh" in ok("rtk gdb --core 'a dump'") == ok("rtk gdb --core 'a dump' ./app")
    assert sh("rtk gdb --core crashes.c").returncode == 2


def test_no_init_file_is_loaded(home):
    for folder in (home, Path.cwd()):
        (folder / ".gdbinit").write_text(f"shell touch {home}/loaded\n")
    ok("rtk gdb -- ./app fork")
    assert not (home / "loaded").exists()


def test_without_ptrace_the_program_simply_runs_once():
    Path("deny.c").write_text(
        "#include <errno.h>\n#include <linux/filter.h>\n#include <linux/seccomp.h>\n#include <sys/prctl.h>\n"
        "#include <sys/syscall.h>\n#include <unistd.h>\nint main(int argc, char **argv) {\n"
        "struct sock_filter code[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_ptrace, 0, 1),\n"
        "BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};\n"
        "struct sock_fprog filter = {4, code}; prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);\n"
        "return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) || execvp(argv[1], argv + 1); }\n"
    )
    assert ok("gcc deny.c -o deny; ./deny rtk gdb -- ./app fork") == ok("./app fork")
    assert "rtk gdb:" not in sh("./deny rtk gdb -- ./app null").stdout


def test_scripts_sanitized_programs_and_a_machine_without_gdb(project):
    program(project, "script", "echo ran >> count; exit 3")
    assert (sh("rtk gdb -- ./script").returncode, ok("cat count")) == (3, "ran\n")
    said = sh("gcc -g -fsanitize=address crashes.c -o checked; rtk gdb -- ./checked null").stdout
    assert "AddressSanitizer" in said and "rtk gdb:" not in said
    assert ok("PATH=/nowhere $(command -v rtk) gdb -- ./app fork") == ok("./app fork")


@pytest.mark.parametrize(
    ("command", "injected"),
    [
        ("./app null", True),
        ("A=1 timeout 5 ./app null 2>&1", True),
        ("./app null | head", True),
        ("gcc -g crashes.c -o new && ./new", True),
        ("make && ./later", True),
        ("gcc crashes.c -o new && ./new", False),
        ("./plain", False),
        ("./absent", False),
        ("./script", False),
        ("./setuid", False),
        ("/usr/bin/env", False),
        ("./app &", False),
        ("./app 2> log", False),
        ("time ./app", False),
        ("for n in 1 2; do ./app; done", False),
    ],
)
def test_the_hook_injects_only_for_the_project_s_own_programs(project, command, injected):
    program(project, "script", "true")
    ok("cp app setuid; chmod u+s setuid")
    assert ("rtk gdb -- ./" in rewritten(command)) == injected


def test_the_other_modes(monkeypatch):
    monkeypatch.setenv("RTK_GDB_MODE", "suggest")
    reply = hook("./app null")["hookSpecificOutput"]
    assert "rtk gdb" in reply["additionalContext"] and "updatedInput" not in reply
    monkeypatch.setenv("RTK_GDB_MODE", "off")
    assert hook("./app null") == {}
