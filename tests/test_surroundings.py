"""The main jobs in places that are less kind than a developer's laptop."""

import json
import os

import pytest

from tests.support import TOOLS_HOME, ok, sh

pytestmark = pytest.mark.needs("git")
JOBS = """
set -e
echo '{"tool_input": {"command": "git status"}}' | rtk hook claude
rtk git status
"""
UNDO = "rtk run -c 'rm señal.txt'; test ! -e señal.txt; rtk undo; cat señal.txt"


@pytest.fixture(autouse=True)
def repository(project):
    ok("git init -q -b main; echo precious > señal.txt")


def check(said, undo=True):
    assert json.loads(said.splitlines()[0])["hookSpecificOutput"]["updatedInput"] == {"command": "rtk git status"}
    assert "al.txt" in said and "Traceback" not in said
    assert said.endswith("precious\n") == undo


@pytest.mark.parametrize(
    "settings",
    ["LC_ALL=C", "LC_ALL=POSIX PYTHONUTF8=0 PYTHONCOERCECLOCALE=0", "XDG_DATA_HOME= XDG_CONFIG_HOME=relative"],
)
def test_odd_environments(project, settings):
    check(ok(f"{settings} bash", stdin=JOBS + UNDO))
    assert sorted(os.listdir(project)) == [".git", "señal.txt"]


@pytest.mark.needs("localedef")
@pytest.mark.parametrize("charset", ["UTF-8", "ISO-8859-1"])
def test_a_german_locale(home, charset):
    ok(f"localedef -i de_DE -f {charset} {home}/de_DE.{charset}")
    check(ok(f"LOCPATH={home} LC_ALL=de_DE.{charset} LANGUAGE=de bash", stdin=JOBS + UNDO))


@pytest.mark.needs("zsh")
def test_zsh():
    check(ok("SHELL=$(command -v zsh) zsh -f", stdin=JOBS + UNDO))


@pytest.mark.needs("bwrap")
@pytest.mark.parametrize("without_home", ["", "--unsetenv HOME"])
def test_a_sandbox_where_only_the_project_and_a_temporary_folder_are_writable(project, tmp_path, without_home):
    """Everything else is read-only, so even with no HOME set, the real one cannot be written to."""
    mounts = f"--ro-bind / / --dev /dev --bind {project} {project} --bind {tmp_path} {tmp_path}"
    check(ok(f"TMPDIR={tmp_path} bwrap {mounts} {without_home} bash", stdin=JOBS + UNDO))
    assert ok("git status --porcelain -z") == "?? señal.txt\0"


@pytest.mark.needs("unshare")
def test_a_user_who_is_not_root():
    check(ok("unshare --map-user=1234 --map-group=1234 bash", stdin=f"test $(id -u) = 1234\n{JOBS}{UNDO}"))


def test_a_deleted_working_directory(project):
    gone = "mkdir gone; cd gone; rmdir ../gone; "
    payload = json.dumps({"cwd": str(project), "tool_input": {"command": "git status"}})
    assert "rtk git status" in ok(gone + "rtk hook claude", stdin=payload)
    assert sh(gone + "rtk git status").returncode == sh(gone + "git status").returncode
    assert "al.txt" in ok(gone + f"rtk ls {project}")
    for command in ("gain", "config list", "rules list", "skills list", "undo --list", "doctor", "init --project"):
        assert "Traceback" not in sh(gone + f"rtk {command}").stdout, command


@pytest.mark.needs(str(TOOLS_HOME / "peer/bin/rtk"))
def test_upstream_s_files_do_no_harm_and_are_not_touched(home):
    ok(
        f"export RTK_TELEMETRY_DISABLED=1; {TOOLS_HOME}/peer/bin/rtk config --create; {TOOLS_HOME}/peer/bin/rtk git status"
    )
    theirs = {
        path: path.read_bytes()
        for folder in (".config", ".local")
        for path in (home / folder).rglob("*")
        if path.is_file()
    }
    check(ok("bash", stdin=JOBS + UNDO))
    assert "warning" not in ok("rtk config list; rtk gain; rtk undo --purge")
    assert len(theirs) >= 2 and theirs == {path: path.read_bytes() for path in theirs}
