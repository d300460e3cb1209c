"""Spellings that people bring from upstream rtk, and switching rtk off."""

import json
import os
import subprocess

import pytest

from tests.support import hook, ok, program, rewritten, sh

pytestmark = pytest.mark.needs("git")


@pytest.fixture
def diff(project):
    """The bare diff of a repository with one change."""
    return ok("git init -q; echo one > a; git add a; git commit -qm first; echo two >> a; git diff")


def configure(home, text):
    (home / ".config/rtk").mkdir(parents=True)
    (home / ".config/rtk/config.toml").write_text(text)


def claude_rules(home, **rules):
    (home / ".claude").mkdir()
    permissions = {kind: [f"Bash({rule}:*)"] for kind, rule in rules.items()}
    (home / ".claude/settings.json").write_text(json.dumps({"permissions": permissions}))


def test_ways_to_the_bare_output(diff):
    ways = ["rtk proxy git diff", "rtk bypass 'git diff | cat'", "RTK_DISABLED=1 rtk git diff", "rtk --bare git diff"]
    assert [ok(way) for way in ways] == [diff] * len(ways)
    assert ok("rtk -v git diff") == ok("rtk git diff") != diff
    assert rewritten("RTK_DISABLED=1 git diff") == "RTK_DISABLED=1 git diff"
    assert ok("rtk proxy 'rm a' 2>/dev/null; rtk undo > /dev/null; cat a") == "one\ntwo\n"


def test_no_spelling_gets_round_a_deny_rule(project, home):
    claude_rules(home, deny="git push")
    forms = [
        "proxy git push",
        "bypass 'git push'",
        "-v --bare git push",
        "run --command 'git push'",
        "run -c'git push'",
    ]
    for form in [*forms, "-v trust"]:
        assert hook(f"rtk {form}")["hookSpecificOutput"]["permissionDecision"] == "deny", form


def test_rewrite_and_its_statuses(project, home):
    claude_rules(home, allow="git log", ask="git pull", deny="git push")
    expected = {
        "'git log'": ("rtk git log", 0),
        "git status -s": ("rtk git status -s", 3),
        "'rm a'": ("rtk run -- rm a", 3),
        "'echo hello'": ("", 1),
        "'git pull'": ("", 1),
        "'git status && git push'": ("", 2),
    }
    results = {words: sh(f"rtk rewrite {words}") for words in expected}
    assert {words: (done.stdout, done.returncode) for words, done in results.items()} == expected


@pytest.mark.parametrize("entry", ["git diff", "^git (diff|show)"])
def test_an_exclusion_holds_behind_options_and_launchers(project, home, entry):
    configure(home, f'[hooks]\nexclude_commands = ["{entry}", "^("]\n')
    kept = "git -C . diff; git --no-pager -c a=b diff x; /usr/bin/git diff; uv run git diff"
    assert rewritten(f"{kept}; git -C diff status") == f"{kept}; rtk git -C diff status"


def test_a_launcher_from_the_config(diff, home, monkeypatch):
    configure(home, '[hooks]\ntransparent_prefixes = ["within dev", "docker exec app"]\n')
    program(home / "bin", "within", 'shift; exec "$@"')
    monkeypatch.setenv("PATH", f"{home}/bin:{os.environ['PATH']}")
    assert ok(rewritten("within dev git diff")) == ok("rtk git diff")
    assert ok(f"{rewritten('within dev rm a')} 2>/dev/null; test ! -e a; rtk undo > /dev/null; cat a") == "one\ntwo\n"
    assert "rtk run" not in rewritten("docker exec app rm a")  # there is no rtk in the container


@pytest.mark.parametrize(
    ("words", "hint", "status"),
    [
        ("gian", "did you mean `rtk gain`?", 127),
        ("smart f", "rtk read FILE --outline", 127),
        ("grep x --max-len 80 .", "plain `rtk grep`", 2),
        ("test --shell zsh x", "rtk test SHELL -c", 2),
        ("run --shell zsh x", "rtk run -- SHELL -c", 2),
        ("help undo", "Usage: rtk undo", 0),
        ("-V", "rtk-toolkit", 0),
    ],
)
def test_the_nearest_form_is_named(project, words, hint, status):
    done = sh(f"rtk {words}")
    assert (hint in done.stdout, done.returncode) == (True, status)


def test_a_program_of_such_a_name_still_runs(project, home):
    program(home / "bin", "format", "echo formatted")
    assert ok("PATH=~/bin:$PATH rtk format") == "formatted\n"


def test_off_and_on(diff, home):
    configure(home, "# mine\n")
    ok("mkdir sub ../other; cd sub; rtk off")
    assert hook("rm a") == {} != hook("rm a", cwd=str(home / "other"))
    assert ok("touch b; rtk run --function -- rm b") == ""
    ok("rtk off --global")
    assert hook("rm a", cwd=str(home / "other")) == {}
    assert "rtk on --global" in sh("rtk on").stdout
    ok("rtk on --global")
    assert hook("rm a") != {}
    assert (home / ".config/rtk/config.toml").read_text().startswith("# mine\n")


def test_a_typed_wrapper_gives_a_file_or_a_pipe_the_bare_output(diff):
    for typed in [
        "rtk git diff > p; cat p",
        "rtk git diff | cat",
        'echo "$(rtk-git diff)"',
        "timeout 9 rtk git diff | cat",
        "bash -c 'echo é >/dev/null; rtk git diff > p'; cat p",
        'sh -c "rtk-git diff" > p; cat p',
    ]:
        assert ok(rewritten(typed, "bypassPermissions")) == diff, typed
    assert ok("rtk git diff | cat") != diff
    for typed in ["rtk git diff 2>&1", "rtk gain > f", "cat f | rtk pipe | tail", "rtk raw git diff > p"]:
        assert rewritten(typed, "bypassPermissions") == typed


def test_a_reader_that_has_gone_is_no_error(diff):
    ok("rtk git diff; rtk run -- rm a")
    reader, writer = os.pipe()
    os.close(reader)
    for words in ("gain -w", "config", "undo --list", "rules list", "recall", "recall --list"):
        assert subprocess.run(["rtk", *words.split()], stdout=writer, stderr=subprocess.PIPE).stderr == b"", words
    os.close(writer)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("status", "rtk history"), ("restore a.txt", "rtk undo"), ("uninstall", "rtk init --uninstall"),
     ("log", "rtk history"), ("diff", "rtk show")],
)  # fmt: skip
def test_a_guess_leads_to_the_right_command(typed, meant):
    _, terminal = os.openpty()
    done = subprocess.run(["rtk", *typed.split()], stdin=terminal, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and f"`{meant}" in done.stderr


def test_the_help_begins_with_history_and_cuts_nothing_short():
    text = ok("rtk --help")
    assert text.index("History and undo:") < text.index("Setting up:")
    assert not [line for line in text.splitlines() if line.startswith("  ") and line.endswith("...")]
