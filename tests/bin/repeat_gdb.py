"""`repeat_gdb.py RUNS PROGRAM`: prints the set of outcomes of `rtk gdb -- PROGRAM`, with our input as its own.

Each run is a fork, since starting Python would cost several times more than the run.
"""

import os
import sys
import tempfile

import rtk.bin.wrap
import rtk.core.gdb.follow  # noqa: F401
from rtk.bin import debug


def outcome(program, given):
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        os.pwrite(stdin.fileno(), given, 0)
        if not (child := os.fork()):
            for number, stream in enumerate((stdin, stdout, stderr)):
                os.dup2(stream.fileno(), number)
            debug.main(["--", program])
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return status, *(os.pread(stream.fileno(), 1 << 24, 0) for stream in (stdout, stderr))


if __name__ == "__main__":
    given = sys.stdin.buffer.read()
    print({outcome(sys.argv[2], given) for _ in range(int(sys.argv[1]))})
