"""Crashes and hangs on the default route, where the command's text stays as it is."""

import os
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from rtk.core.gdb import core_file, dumps
from rtk.hooks.crashes import signs
from tests.bin.shells import call, notes_after, prepared_shell
from tests.support import ROOT, ok, program

pytestmark = [pytest.mark.needs("gdb", "gcc", "g++", "zsh"), pytest.mark.usefixtures("built")]
KERNEL = dumps.naming()
PLACE = "box.c:2 weigh(box=0x0)"
CALLS_NATIVE = "import ctypes\ndef go():\n    ctypes.CDLL('./libbox.so').{}\ngo()\n"


def is_explained(said, place=PLACE):
    """Where the machine hands dumps to a program, the command in the note must give the place."""
    if place not in said and not KERNEL:
        said = call(re.search(r"`([^`]*rtk gdb [^`]*)` shows where", said)[1])[1]
    return place in said


def dumps_left():
    return [path for path in Path().rglob("*") if core_file.read(str(path))]


@pytest.fixture
def no_dumps(monkeypatch):
    monkeypatch.setattr(dumps, "naming", lambda: None)


@pytest.mark.parametrize(
    ("command", "shell", "status"),
    [("./box 2>&1 | tail -1", "zsh", 0), ("make -s 2>&1 | tail -2", "bash", 0), ("set -eu; sh run.sh", "bash", 3)],
)
def test_a_crash_is_explained_and_no_dump_is_left(command, shell, status):
    Path("Makefile").write_text("test:\n\tcd 'a b/tests' && ../../box\n")
    Path("run.sh").write_text("mkdir -p new/er; cd new/er; ../../box; exit 3")
    os.makedirs("a b/tests")
    ended, said = call(command, shell)
    assert (ended, dumps_left()) == (status, []) and is_explained(said)


def test_in_a_folder_with_an_odd_name(monkeypatch):
    odd = "ünï 'q' \"$x\" \\*"
    os.mkdir(odd)
    os.rename("box", f"{odd}/box")
    monkeypatch.chdir(odd)
    assert is_explained(call("./box | cat")[1]) and dumps_left() == []


def test_python_with_a_native_library():
    Path("use.py").write_text(CALLS_NATIVE.format("weigh(0)"))
    status, said = call(f"{sys.executable} use.py")
    assert status == 139 and is_explained(said) and is_explained(said, "called from Python: use.py:3 go")


def test_a_call_that_works_starts_no_rtk(home, monkeypatch):
    program(home / "bin", "rtk", "echo started >> ~/started")
    monkeypatch.setenv("PATH", f"{home}/bin:{os.environ['PATH']}")
    assert call("./app fork | cat; timeout 50 ./app fork; sh -c true") == (0, "child\nparent saw 5\n" * 2)
    assert not (home / "started").exists()


@pytest.mark.parametrize(
    ("before", "command"),
    [
        ("echo mine > core", "./app null"),
        ("mkdir -p sub/dir; echo mine > sub/dir/core", "sh -c 'cd sub/dir; ../../app null'"),
        ("", "echo mine > core; ./app null"),
    ],
)
def test_a_file_named_core_is_never_replaced(before, command):
    ok(before)
    assert "rtk gdb" in call(command)[1]
    assert [path.read_text() for path in Path().rglob("core")] == ["mine\n"]


@pytest.mark.parametrize("command", ["./app null; git add -A", "./app null & wait", "./app null; tar cf x.tar ."])
def test_no_dump_where_it_could_stay_behind(command):
    assert call(f"ulimit -S -a | grep ^core | grep -c ' 0$' > limit; {command}") and Path("limit").read_text() == "1\n"


@pytest.mark.parametrize(
    ("command", "collects"),
    [
        ("bash -c './box; git -C . add -A'", True),
        ("sh <<E\n./box\ncp -pr . ../copy\nE", True),
        ("./tools/release", True),
        ("python tools/snap.py", True),
        ("make -j2 ship", True),
        ("npm run ship", True),
        ("for i in 1 2; do git add .; ./box; done", True),
        ("git add -A; make", False),
        ("make check; cp a b", False),
        ("npm test", False),
        ("pytest -k 'zip or docker'", False),
        ("./box; nice xargs tar cf x.tar <list", True),
        ("python pairs.py", False),
    ],
)
def test_no_dump_where_a_script_collects_files(command, collects):
    program(Path("tools"), "release", './box\n"$(dirname "$0")"/pack.sh')
    program(Path("tools"), "pack.sh", "tar czf ../all.tgz .")
    Path("tools/snap.py").write_text('run(["./box"])\nrun(["git", "add", "-A"])\n')
    Path("pairs.py").write_text("# then git add\nprint(list(zip(a, b)), 'x.tar.gz')\n")
    Path("Makefile").write_text("check:\n\t./box\nship: check dist\ndist:\n\ttools/pack.sh\n")
    Path("package.json").write_text('{"scripts": {"test": "./box", "ship": "npm test", "postship": "git add ."}}')
    prepared_shell(command)
    scripts = [path.read_text() for path in Path.home().glob(".local/share/rtk/crashes/v1/next*")]
    assert any("ulimit -S" in script for script in scripts) == bool(KERNEL and not collects)


@pytest.mark.parametrize("dumping", [True, False])
def test_a_crash_of_a_program_on_path_before_a_pipe(dumping, home, monkeypatch):
    os.renames("box", home / "own/mytool")
    monkeypatch.setenv("PATH", f"{home}/own:{os.environ['PATH']}")
    monkeypatch.setattr(dumps, "naming", lambda: KERNEL if dumping else None)
    status, said = call("mytool | tail -1")
    assert (status, dumps_left()) == (0, []) and "SIGSEGV" in said


def test_a_dump_that_the_agent_asked_for_stays_and_one_that_the_trap_missed_is_moved():
    said = call("trap - EXIT; ./app null")[1]
    assert dumps_left() == []
    assert "crashes.c:19" in call(re.search(r"`(rtk gdb [^`]*)` shows where", said)[1])[1]
    call("ulimit -c unlimited; ./box")
    assert len(dumps_left()) == bool(KERNEL and not KERNEL.folder)
    for dump in dumps_left():  # one that a script only fetches is no crash of this call
        dump.rename("../old")
        program(".", "fetch.sh", f"cp ../old {dump}")
        assert "SIG" not in call("./fetch.sh")[1] and dump.exists()


@pytest.mark.needs("unshare")
def test_a_container_is_not_taken_for_a_sandbox():
    """Its sessions have numbers as low as a sandbox's, but its process numbers can be compared."""
    Path("fetch.py").write_text(
        "from tests.bin.shells import call\n"
        "call('ulimit -c unlimited; ./box; mkdir ../old; mv core* ../old; sleep 0.1')\n"
        "print(call('./fetch.sh')[1])\n"
    )
    program(".", "fetch.sh", "cp ../old/* . 2>/dev/null; echo fetched")
    said = ok(f"unshare -rpf --mount-proc setsid {sys.executable} fetch.py", PYTHONPATH=str(ROOT))
    assert said.split() == ["fetched"] and len(dumps_left()) == len(os.listdir("../old"))


@pytest.mark.usefixtures("no_dumps")
@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_without_dumps_a_pipe_hides_nothing_and_the_next_run_is_traced(shell):
    status, said = call("./app null 2>&1 | cat > log", shell)
    assert (status, Path("log").read_text()) == (0, "")
    assert "SIGSEGV; `rtk gdb -- ./app null` shows where" in said
    assert "crashes.c:19 weigh" in call("./app null | cat", shell)[1]


def test_a_call_that_switches_dumps_off_is_still_told_of_a_crash_before_a_pipe():
    assert "SIGSEGV" in call("ulimit -c 0; ./app null 2>&1 | tail -1")[1]


@pytest.mark.usefixtures("no_dumps")
def test_without_dumps_a_plain_program_is_traced_at_once():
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
    bare = subprocess.run([shell, "-c", command], capture_output=True, text=True)
    assert call(command, shell) == (bare.returncode, bare.stdout)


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
