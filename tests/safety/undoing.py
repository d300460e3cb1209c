"""What the tests of undo share: `rtk redo`, an agent that types a command, and programs that hold files open."""

import contextlib
import os
import subprocess
import sys
from unittest import mock

from click.testing import CliRunner

from rtk.bin.manage.redo import command as redo_command

# A server that runs each line of its input as Python, and answers with the value.
_SERVER = """
import os, sqlite3, sys, time
for line in sys.stdin:
    print(repr(eval(line)), flush=True)
"""


def redo(*args, status=0):
    done = CliRunner().invoke(redo_command, args, catch_exceptions=False)
    assert status is None or done.exit_code == status, done.output
    return done.output


def typed_by(session):
    return mock.patch.dict(os.environ, CLAUDECODE="1", CLAUDE_CODE_SESSION_ID=session)


@contextlib.contextmanager
def server():
    """Yields a function that evaluates Python in another process. Its `pid` is that process."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-ISc", _SERVER], text=True, **pipes) as process:

        def ask(expression):
            print(expression, file=process.stdin, flush=True)
            answer = process.stdout.readline()
            assert answer, f"the server died of {expression}"
            return answer.strip()

        ask.pid = process.pid
        yield ask


def sql(statements, database="app.db"):
    """A shell command that runs them."""
    program = f"import sqlite3; c = sqlite3.connect('{database}'); c.executescript('{statements}'); c.close()"
    return f'{sys.executable} -ISc "{program}"'
