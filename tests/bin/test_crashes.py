"""Crashes and hangs on the default route, where the command's text stays as it is."""

import os
import random
import re
import sys
from pathlib import Path

import pytest

from rtk.core import paths
from rtk.core.gdb import core_file, dumps
from rtk.hooks.crashes import signs
from tests.bin.shells import call, notes_after
from tests.calls import bare
from tests.support import ROOT, ok, program

pytestmark = [pytest.mark.needs("gdb", "gcc", "g++", "zsh"), pytest.mark.usefixtures("built")]
KERNEL = dumps.naming()
PLACE = "box.c:2 weigh(box=0x0)"
CALLS_NATIVE = "import ctypes\ndef go():\n    ctypes.CDLL('./libbox.so').{}\ngo()\n"


def dumps_left():
    return [path for path in Path().rglob("*") if core_file.read(str(path))]


@pytest.mark.parametrize(
    ("command", "shell", "status"),
    [
        ("make -s 2>&1 | tail -2", "bash", 0),
        ("make -s >log 2>&1; tail -2 log; exit 2", "zsh", 2),
        ("set -eu; sh run.sh", "bash", 3),
        ("A=1 timeout 60 sh run.sh", "zsh", 3),
    ],
)
def test_a_crash_gets_a_command_and_its_second_run_gets_the_place(command, shell, status):
    Path("Makefile").write_text("test:\n\techo ran >>runs; cd 'a b/tests' && ../../box\n")
    Path("run.sh").write_text("echo ran >>runs; mkdir -p new/er; cd new/er; ../../box; exit 3")
    os.makedirs("a b/tests")
    ended, said = call(command, shell)
    assert ended == status and PLACE not in said
    suggested = re.search(r"`([^`]*rtk gdb [^`]*)` shows where", said)[1]
    ended, said = call(command, shell)
    assert (ended, Path("runs").read_text(), dumps_left()) == (status, "ran\n" * 2, []) and PLACE in said
    assert not os.path.exists("log") or "rtk" not in Path("log").read_text()
    assert PLACE in call(suggested)[1]


def test_a_command_that_no_longer_crashes_is_no_longer_traced():
    command = "sh -c 'grep TracerPid /proc/self/status; test -e mended || ./box'"
    call(command)
    Path("mended").touch()
    assert [call(command)[1].split()[1] != "0" for _ in range(2)] == [True, False]


def test_in_a_folder_with_an_odd_name(monkeypatch):
    odd = "ünï 'q' \"$x\" \\*"
    os.mkdir(odd)
    os.rename("box", f"{odd}/box")
    monkeypatch.chdir(odd)
    assert PLACE in call("./box | cat")[1] and dumps_left() == []


def test_python_with_a_native_library():
    Path("use.py").write_text(CALLS_NATIVE.format("weigh(0)"))
    call(f"{sys.executable} use.py")
    status, said = call(f"{sys.executable} use.py")
    assert status == 139 and PLACE in said and "called from Python: use.py:3 go" in said


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_the_core_limit_stays_the_users(shell):
    assert call("sh -c 'ulimit -c'; ./app fork >/dev/null", shell)[1] == ok("sh -c 'ulimit -c'")


@pytest.mark.parametrize("command", ["./box; echo end", "./box && echo no; echo end", "p=./box; $p; echo end"])
def test_zsh_tells_of_a_crash_without_gdb(command, home, monkeypatch):
    monkeypatch.setattr(paths.os, "access", lambda path, mode, real=os.access: real(path, mode) and path[-4:] != "/gdb")
    status, said = call(command, "zsh")
    assert status == 0 and "killed by SIGSEGV" in said and "rtk gdb" not in said


def test_only_a_typed_report_shows_strings():
    Path("key.c").write_text(
        "#include <string.h>\nstruct user { int id; char word[16]; };\n"
        "int enter(const char *key, int *link, int tries) { struct user u = {7}; int codes[2] = {4711, 4711};\n"
        "  strcpy(u.word, key); return *link + codes[0]; }\n"
        "int main(int n, char **words) { return enter(words[1], 0, 3); }\n"
    )
    ok("gcc -g key.c -o key; echo made-up-4711 >.env")
    said = call('./key "$(cat .env)"')[1]
    assert "key.c:4 enter(key=0x" in said and "link=0x0, tries=3" in said and "4711" not in said
    assert "made-up-4711" in call('rtk gdb -- ./key "$(cat .env)"')[1]


def test_a_call_that_works_starts_no_rtk(home, monkeypatch):
    program(home / "bin", "rtk", "echo started >> ~/started")
    monkeypatch.setenv("PATH", f"{home}/bin:{os.environ['PATH']}")
    assert call("./app fork | cat; timeout 50 ./app fork; sh -c true") == (0, "child\nparent saw 5\n" * 2)
    assert not (home / "started").exists()


def test_a_crash_of_a_program_on_path_before_a_pipe(home, monkeypatch):
    os.renames("box", home / "own/mytool")
    monkeypatch.setenv("PATH", f"{home}/own:{os.environ['PATH']}")
    status, said = call("mytool | tail -1")
    assert (status, dumps_left()) == (0, []) and "SIGSEGV" in said


def test_a_dump_that_the_agent_asked_for_is_explained_and_stays():
    assert PLACE in call("ulimit -c unlimited; ./box")[1]
    assert len(dumps_left()) == bool(KERNEL and not KERNEL.folder)
    for dump in dumps_left():  # one that a script only fetches is no crash of this call
        dump.rename("../old")
        program(".", "fetch.sh", f"cp ../old {dump}")
        assert "SIG" not in call("ulimit -c unlimited; ./fetch.sh")[1] and dump.exists()


@pytest.mark.needs("unshare")
def test_a_container_is_not_taken_for_a_sandbox():
    """Its sessions have numbers as low as a sandbox's, but its process numbers can be compared."""
    Path("fetch.py").write_text(
        "from tests.bin.shells import call\n"
        "call('ulimit -c unlimited; ./box; mkdir ../old; mv core* ../old; sleep 0.1')\n"
        "print(call('ulimit -c unlimited; ./fetch.sh')[1])\n"
    )
    program(".", "fetch.sh", "cp ../old/* . 2>/dev/null; echo fetched")
    said = ok(f"unshare -rpf --mount-proc setsid {sys.executable} fetch.py", PYTHONPATH=str(ROOT))
    assert said.split() == ["fetched"] and len(dumps_left()) == len(os.listdir("../old"))


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_a_pipe_hides_nothing_and_the_next_run_is_traced(shell):
    status, said = call("./app null 2>&1 | cat > log", shell)
    assert (status, Path("log").read_text()) == (0, "")
    assert "SIGSEGV; `rtk gdb -- ./app null` shows where" in said
    assert "crashes.c:19 weigh" in call("./app null | cat", shell)[1]


def test_a_call_that_switches_dumps_off_is_still_told_of_a_crash_before_a_pipe():
    assert "SIGSEGV" in call("ulimit -c 0; ./app null 2>&1 | tail -1")[1]


def test_a_plain_program_is_traced_at_once():
    assert PLACE in call("./box")[1]


@pytest.mark.parametrize(
    ("command", "shell", "status", "facts"),
    [
        (
            "T=2s; timeout -k 9 $T ./app deadlock",
            "zsh",
            124,
            ["crashes.c:49 main, in pthread_mutex_lock", "crashes.c:28 cross"],
        ),
        ("timeout --preserve-status -k 9 1.5s ./app wait > log", "bash", 7, ["crashes.c:56 main"]),
        ('T=2; time timeout "$T" python spin.py | cat', "bash", 0, ["spin.py:3 go", "box.c:4 spin"]),
    ],
)
def test_timeout_says_where_the_program_stood(command, shell, status, facts):
    Path("spin.py").write_text(CALLS_NATIVE.format("spin()"))
    ended, said = call(command, shell)
    assert ended == status
    assert all(fact in said for fact in facts) or (os.geteuid() and os.path.exists("/proc/sys/kernel/yama"))
    assert not os.path.exists("log") or re.fullmatch(r"\d+\nbye\n", Path("log").read_text())


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_a_watched_timeout_changes_nothing(shell):
    command = "sleep 0 & job=$!; A=1 timeout 50 ./app echo 'a b' </dev/null 2>err; echo $? $((job == $!)); cat err"
    assert call(command, shell) == bare(command, shell, RTK_DEBUG="1", CLAUDE_CODE_SESSION_ID="one")


@pytest.mark.parametrize(
    ("command", "status", "output", "note"),
    [
        ("cd build && A='b c' ./unit < in 2>&1 | tail", 0, "Segmentation fault\n", "build && A='b c' rtk gdb -- ./unit < in`"),
        ("cmake --build b && ctest -j2", 8, "\t  1 - abort_test (SEGFAULT)\n", "SIGSEGV; `rtk gdb -- ctest -j2`"),
        ("make test", 2, "make: *** [Makefile:2: test] Error 134\n", "SIGABRT; `rtk gdb -- make test`"),
        ("for f in a b; do ./x $f; done", 136, "", "`for f in a b; do rtk gdb -- ./x $f; done`"),
        ("T=3; timeout $T ./x", 124, "", "`T=3; rtk gdb --timeout 20 -- ./x`"),
        ("sh -c 'timeout 5 ./x'", 124, "", "`rtk gdb --timeout 4 -- sh -c 'timeout 5 ./x'`"),
        ("pytest", 1, " subprocess.CalledProcessError: Command 'x' died with <Signals.SIGSEGV: 11>.", "`rtk gdb -- pytest`"),
        ("echo 1 | ./x", 139, "", "`echo 1 | rtk gdb -- ./x`"),
        ("python - <<E\nimport x\nE", 139, "", "`rtk gdb -- ` before `python`"),
        ("timeout 2m python x.py", 124, "", "`rtk gdb --timeout 120 -- python x.py`"),
        ("mytool in.dat", 139, "bash: line 1: 77 Segmentation fault      mytool in.dat\n", "`rtk gdb -- mytool in.dat`"),
        ("sh t.sh; git add -A", 0, "Segmentation fault\n", "`rtk gdb -- sh t.sh`"),
        ("./x; tail old.log", 0, "Segmentation fault (core dumped)\n", ""),
        ("grep -r fault logs", 0, "Segmentation fault (core dumped)\n", ""),
        ("./x", 1, "Aborted\n", ""),
        ("./x", 134, "==1==ERROR: AddressSanitizer: heap-use-after-free\n", ""),
        (f"./x {'long ' * 80}end", 139, "", f"`rtk gdb -- ./x {'long ' * 80}end`"),
        ("cargo test --features heavy", 101, "target/debug/deps/a-73b7896704780f29 died (signal: 6, SIGABRT: abort)", "`rtk gdb -- cargo test --features heavy`"),
        ("./x", 137, "", ""),
        ("timeout 5 curl example.com", 124, "", ""),
    ],
)  # fmt: skip
def test_the_line_for_a_crash_with_no_place(command, status, output, note):
    said = notes_after(command, status, output, recorded=True)
    assert note in said and bool(said) == bool(note)


def test_the_line_for_the_client_s_own_limit():
    assert "`rtk gdb --timeout 20 -- pytest -x`" in notes_after("pytest -x | tail", 143, "", timed_out=True)
    assert notes_after("npm install", None, "", timed_out=True, running=True) == ""


@pytest.mark.parametrize(
    ("pattern", "adds_pid", "found"),
    [
        ("core", 0, ("", "core")),
        ("core", 1, ("", "core.[0-9]*")),
        ("/var/cores/%e.%p", 1, ("/var/cores", "*.[0-9]*")),
        ("|/usr/share/apport/apport -p%p", 0, None),
        ("@/run/dumps", 0, None),
        ("dumps/core", 0, None),
        ("/var/%u/core", 0, None),
    ],
)
def test_the_kernel_s_names(pattern, adds_pid, found):
    Path("core_pattern").write_text(f"{pattern}\n")
    Path("core_uses_pid").write_text(f"{adds_pid}\n")
    names = dumps.naming(".")
    assert (names and (names.folder, names.name)) == found


def test_damaged_input_is_no_error():
    chance = random.Random(1)
    header = Path("box").read_bytes()[:2000]
    for _ in range(200):
        damaged = bytearray(header[:16] + b"\4\0" + header[18:])
        for at in chance.sample(range(18, 900), 30):
            damaged[at] = chance.randrange(256)
        Path("damaged").write_bytes(damaged)
        assert core_file.read("damaged") is None
    assert signs.in_output("Aborted SIG " * 150 + "\n" + " " * 1900 + "SIGSEGV\n") is None
