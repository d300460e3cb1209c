"""rtk's commands in this process, typed by a person or by an agent."""

import json

from click.testing import CliRunner

from rtk.bin.manage.cli import cli
from tests.calls import ShellCall
from tests.support import ok

QUICK = {"RTK_GDB_MODE": "off", "RTK_FOLDER": "0", "RTK_SKILLS": "0"}


def shell(command, session="one", **options):
    return ShellCall(command, session, **QUICK, **options).run().end()


def rtk(*args, by=None, status=0):
    """`by` is the conversation of the agent that types it."""
    env = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": by} if by else {}
    done = CliRunner().invoke(cli, args, env=env, catch_exceptions=False)
    assert status is None or done.exit_code == status, done.output
    return done


def rows(*args, **options):
    return json.loads(rtk("history", "--json", *args, **options).stdout)


def newest(**options):
    return rows("-n", "1", **options)[0]["id"]


def repository():
    ok("git init -q -b main; echo one | tee a.txt > b.txt; seq 60 > list.txt; git add .; git commit -qm first")
