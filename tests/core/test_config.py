"""Settings, and `rtk config`."""

import os

import pytest

from rtk.core.config import Config
from rtk.core.discovery import Discovery
from tests.support import hook, ok, sh

pytestmark = pytest.mark.usefixtures("project")


@pytest.fixture
def user_file(home):
    (home / ".config/rtk").mkdir(parents=True)
    return home / ".config/rtk/config.toml"


def value(key, **env):
    return sh(f"rtk config get {key}", merge=False, **env).stdout.strip()


def test_each_layer_overlays_the_one_before(project):
    assert value("gdb.mode") == "inject"
    ok("rtk config set gdb.mode off")
    assert value("gdb.mode") == "off"
    ok("rtk config set --project gdb.mode Suggest")
    assert (value("gdb.mode"), value("gdb.mode", RTK_GDB_MODE="inject")) == ("suggest", "inject")
    assert f"{project}/.rtk/config.toml" in ok("mkdir sub; cd sub; rtk config list")
    ok("rtk config unset --project gdb.mode")
    assert value("gdb.mode") == "off"


def test_lists_take_commas_and_variables_replace_them():
    ok("rtk config set discovery.search_dirs .rtk,.custom")
    assert Config("").words("discovery.search_dirs") == [".rtk", ".custom"]
    assert value("discovery.search_dirs", RTK_SEARCH_DIRS=".a, .b") == ".a,.b"


@pytest.mark.parametrize(
    "content",
    [b"", b"\xef\xbb\xbf# mine\r\n\r\n[gdb]\r\nmode = 'off' # why\r\n", b"# mine\n[tracking]\nenabled = true\n"],
)
def test_files_as_people_and_upstream_save_them(user_file, content):
    user_file.write_bytes(content)
    assert Config("").problems == []
    ok("rtk config set gdb.mode suggest")
    assert value("gdb.mode") == "suggest"
    for kept in (b"# mine", b"# why", b"\r\n", b"[tracking]"):
        assert (kept in user_file.read_bytes()) == (kept in content)


@pytest.mark.parametrize(
    ("words", "cause"),
    [("gdb.mod off", "did you mean gdb.mode"), ("gdb.mode on", "one of inject"), ("ledger.enabled maybe", "true or false"),
     ("safety.keep_days 0", "above 0"), ("--project safety.keep_days 1", "cannot be set by a project")],
)  # fmt: skip
def test_bad_keys_and_values_are_named(user_file, words, cause):
    done = sh(f"rtk config set {words}")
    assert done.returncode and cause in done.stdout and not user_file.exists()


def test_a_broken_file_is_kept_and_stops_nothing(user_file):
    user_file.write_text("\n[gdb\n")
    done = sh("rtk config set gdb.mode off")
    assert done.returncode and "config.toml:2" in done.stdout and user_file.read_text() == "\n[gdb\n"
    assert hook("cargo build")


def test_parallel_changes_are_all_kept():
    ok("rtk config set gdb.mode off & rtk config set ledger.keep_days 7 & rtk config set folder.enabled no & wait")
    assert [value(key) for key in ("gdb.mode", "ledger.keep_days", "folder.enabled")] == ["off", "7", "false"]


def test_a_project_can_neither_hide_the_user_s_rules_nor_trust_its_own(home, project):
    ok("mkdir .rtk mine ~/.claude; touch mine/rtk.a.md ~/.claude/rtk.b.md")
    (project / ".rtk/config.toml").write_text(
        "[discovery]\nsearch_dirs = []\nglobal_dirs = []\nrules_dirs = ['mine']\n[safety]\nkeep_days = 1\n"
    )
    config = Config(str(project))
    found = {os.path.basename(each.path): each for each in Discovery(str(project), os.environ, config).rules()}
    assert (found["rtk.a.md"].trusted, found["rtk.b.md"].scope, config.number("safety.keep_days")) == (
        False,
        "user",
        14,
    )


@pytest.mark.parametrize(
    "text",
    [
        "```toml\n[gdb]\nmode = 'off'\n```\n",
        "[gdb]\nmode\u00a0=\u00a0'off'\n",
        "[GDB]\nMode = “Off”\n",
        "version = '1'\ngdb.mode = 'off'",
    ],
)
def test_a_file_copied_from_a_page_gives_the_clean_result(user_file, text):
    user_file.write_text(text)
    assert (Config("").values["gdb.mode"], Config("").problems) == ("off", [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[hooks]\n\nexclude_commands = [git]\n", ":3: Invalid value"),
        (
            "[hooks]\n\nexclude_comands = ['git']\n",
            ":3: hooks.exclude_comands is no key; did you mean hooks.exclude_commands",
        ),
        ("[hooks]\nexclude_commands = ['^git (']\n", ":2: hooks.exclude_commands: ^git ( is no regular expression"),
        ("[folder]\nenabled = true\n[ledger]\nenabled = 'maybe'\n", ":4: ledger.enabled: expected true or false"),
    ],
)
def test_what_is_skipped_is_named_once_with_its_line(user_file, text, cause):
    user_file.write_text(text)
    assert f"config.toml{cause}" in hook("true", session_id="one")["systemMessage"]
    assert hook("true", session_id="one") == {} and hook("true", session_id="two")


def test_upstreams_tracking_switch_holds(user_file, home):
    user_file.write_text("[tracking]\nenabled = false\nhistory_days = 5\n[display]\ncolors = true\n")
    ok("git init -q; rtk git status")
    assert not (home / ".local/share/rtk/ledger").exists()
    assert (value("ledger.keep_days"), Config("").problems) == ("5", [])
    ok("rtk config set tracking.enabled true")
    assert value("ledger.enabled") == "true"
