"""`rtk gdb` and the hook's gdb stage, on real compiled programs."""

import ctypes
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from rtk.core import tokens
from tests.bin.shells import notes_after
from tests.hooks import corrections
from tests.support import hook, is_gone, ok, program, rewritten, sh, wait_for

pytestmark = [pytest.mark.needs("gdb", "gcc", "g++"), pytest.mark.usefixtures("built")]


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
        "./app cat < crashes.c",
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
    wait_for(lambda: all(is_gone(each.pid) for each in family))


def test_a_deadlock_shows_every_thread():
    done = sh("rtk gdb --timeout 2 -- ./app deadlock")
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
    assert "AddressSanitizer" in said and not [noise for noise in ("rtk gdb:", "#0 0x", "ABORTING") if noise in said]
    said = sh("CLAUDECODE=1 rtk gdb -- sh -c './checked null; ./box'").stdout
    assert "AddressSanitizer" in said and "box.c:2 weigh" in said and "#0 0x" not in said
    assert ok("PATH=/nowhere $(command -v rtk) gdb -- ./app fork") == ok("./app fork")


@pytest.mark.parametrize(
    ("command", "injected"),
    [
        ("./box", "rtk gdb --unasked -- ./box"),
        ("A=1 ./box 2>&1", "rtk gdb --unasked -- ./box"),
        ("./box | head", "rtk gdb --unasked -- ./box"),
        ("gcc -g crashes.c -o box && ./box", "rtk gdb --auto --unasked -- ./box"),
        ("make && ./later", "rtk gdb --auto --unasked -- ./later"),
        *((command, None) for command in ("./app", "./plain", "./absent", "./script", "./setuid", "/usr/bin/env")),
        *((command, None) for command in ("./box &", "./box 2> log", "time ./box", "timeout 5 ./box", "cargo run")),
        ("for n in 1 2; do ./box; done", None),
        ("RTK_RAW=1 ./box", None),
    ],
)
def test_the_rewrite_route_traces_only_what_cannot_notice(project, command, injected):
    program(project, "script", "true")
    shutil.copy("box", "setuid")
    os.chmod("setuid", 0o4755)
    assert injected in rewritten(command) if injected else "rtk gdb" not in rewritten(command)


def test_auto_judges_a_program_when_it_starts():
    assert "box.c:2 weigh" in sh("rtk gdb --auto --unasked -- ./box").stdout
    assert "rtk gdb:" not in sh("rtk gdb --auto -- ./app null").stdout


def test_a_program_that_has_just_crashed_is_traced():
    assert "`rtk gdb -- ./app null` shows where" in notes_after("./app null", 139, "")
    assert corrections.hook("./app null").raw["updatedInput"]["command"] == "rtk gdb --unasked -- ./app null"


def test_the_other_modes(monkeypatch):
    monkeypatch.setenv("RTK_GDB_MODE", "suggest")
    reply = hook("./box")["hookSpecificOutput"]
    assert "rtk gdb" in reply["additionalContext"] and "updatedInput" not in reply
    monkeypatch.setenv("RTK_GDB_MODE", "off")
    assert hook("./box") == {} and notes_after("./box", 139, "") == ""


def test_children_are_followed_and_few_are_explained():
    done = sh("rtk gdb -- sh -c './app null | cat; for n in 1 2 3 4; do ./box; done; exit 5'")
    assert done.returncode == 5
    for fact in ("`./app null` crashed: SIGSEGV", "crashes.c:19 weigh", "same place as before", "2 more crashed"):
        assert fact in done.stdout


def test_a_running_process_is_shown_and_goes_on():
    with subprocess.Popen(["./app", "wait"], stdout=subprocess.PIPE, preexec_fn=let_anyone_attach) as child:
        child.stdout.readline()
        note = notes_after("./app wait", None, "", timed_out=True, running=True)
        assert f"`rtk gdb --pid {child.pid}`" in note or os.path.exists("/proc/sys/kernel/yama")
        said = sh(f"rtk gdb --pid {child.pid}").stdout
        child.terminate()
        child.communicate()
    assert "crashes.c:56 main, in pause" in said and child.returncode == 7
    assert "is gone" in sh(f"rtk gdb --pid {child.pid}").stdout


def let_anyone_attach():
    ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_ulong(-1), 0, 0, 0)
