"""A program that works has the same status and output as bare: under `rtk gdb`, and in the agent's prepared shell."""

import ast
import platform
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.calls import ShellCall

RUNS = 20
COMMON, *PARTS = re.split(r"(?m)^//// (.*)\n", (Path(__file__).parent / "fixtures/working.c").read_text())
PROGRAMS = {head.split()[0]: (head.split()[1:], body) for head, body in zip(PARTS[::2], PARTS[1::2], strict=True)}
RESTARTED_ON_X86_ONLY = ("epoll_child_ends", "timed_wait_ignored_signal", "socket_timeout")

pytestmark = pytest.mark.needs("gdb", "gcc")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("working")


def build(name, folder):
    options, body = PROGRAMS[name]
    if not (folder / name).exists():
        command = ["gcc", "-g", "-w", "-pthread", *options, "-xc", "-", "-o", folder / name]
        subprocess.run(command, input=COMMON + body, text=True, check=True)


def outcome(argv):
    done = subprocess.run(argv, input=b"typed\n" * 999, capture_output=True, timeout=60)
    return done.returncode, done.stdout, done.stderr


def outcomes(commands):
    with ThreadPoolExecutor(2) as pool:
        return set(pool.map(outcome, commands))


def test_there_are_enough_programs():
    assert len(PROGRAMS) >= 30


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_same_as_bare(name, folder, monkeypatch):
    for each in (name, "address_sanitizer"):
        build(each, folder)
    monkeypatch.chdir(folder)
    bare = outcome([f"./{name}"])
    assert bare[0] in (0, 1, 3, 4, 5, 8, 9, 42, 45, 50, 60, -15)  # no program here is itself broken
    if platform.machine() == "x86_64" or name not in RESTARTED_ON_X86_ONLY:
        repeated = outcome([sys.executable, Path(__file__).with_name("repeat_gdb.py"), str(RUNS), f"./{name}"])
        assert ast.literal_eval(repeated[1].decode()) == {bare}
    command = f"timeout 50 ./{name}"
    status, *streams = outcome(["bash", "-c", f"{command}; exit $?"])
    if bare[0] < 0:
        streams[1] = b""  # the shell's own word on the signal
    assert outcomes([ShellCall(command).argv(reads_input=True) for _ in range(RUNS)]) == {(status, *streams)}
