"""The hook's replies under each client's rules. The real clients are in test_real_*.py."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from rtk.core.shell.flow import follow
from rtk.core.shell.syntax import parse
from rtk.hooks.answer import answer
from rtk.hooks.call import Caller
from rtk.hooks.clients.base import client_named
from rtk.hooks.permissions import verdict
from tests.hooks.clients import PROMPTED, RAN, REFUSED
from tests.support import ok

HEREDOC_COMMIT = "git commit -m \"$(cat <<'EOF'\nSay `why` (it's short)\n\nBody.\nEOF\n)\""


def make_repository():
    ok("""
        git init -q -b main; mkdir src; printf 'test other:\\n\\t@echo made\\n' > Makefile
        for name in a.txt b.txt c.txt d.txt .env src/x.py ../outside.txt; do echo hi > $name; done
        ln -s ../outside.txt link; git add -A; git commit -qm first; echo more >> a.txt
    """)


def write_policies(decisions):
    """Gemini's, by command prefix; "" stands for the whole shell tool."""
    folder = Path.home() / ".gemini/policies"
    folder.mkdir(parents=True, exist_ok=True)
    text = ""
    for prefix, decision in decisions.items():
        text += f'[[rule]]\ntoolName = "run_shell_command"\ndecision = "{decision}"\npriority = 100\n'
        text += f'commandPrefix = "{prefix}"\n' if prefix else ""
    (folder / "mine.toml").write_text(text)


def caller():
    return Caller(os.environ | {"RTK_DEBUG": "1"}, os.getcwd(), 0)


def predicted(command):
    """What rtk expects Claude Code to do, or None where it is not sure."""
    client = client_named("claude")
    request = client.call_of({}, command, Caller(os.environ | {"CLAUDE_PROJECT_DIR": os.getcwd()}, os.getcwd(), 0))
    script = parse(command)
    found = client.judge(request).verdict(command, script, follow(script, request.cwd, request.env))
    runs = found in (verdict.ALLOW, verdict.READ_ONLY)
    return RAN if runs else {verdict.PROMPT: PROMPTED, verdict.DENY: REFUSED}.get(found)


def reply(client, command, style="rewrite", **fields):
    payload = json.dumps({"tool_input": {"command": command}, **fields}).encode()
    return json.loads(answer(client, style, payload, caller()) or "{}")


def in_claude(command, mode="default"):
    """The decision and the new command."""
    specific = reply("claude", command, permission_mode=mode).get("hookSpecificOutput", {})
    return specific.get("permissionDecision"), specific.get("updatedInput", {}).get("command")


def in_gemini(command, **fields):
    found = reply("gemini", command, **fields)
    return found.get("decision"), found.get("hookSpecificOutput", {}).get("tool_input", {}).get("command")


SILENCE = (None, None)


@pytest.fixture
def repository(project):
    make_repository()


@pytest.fixture
def settings(repository, home):
    path = home / ".claude/settings.json"
    path.parent.mkdir()

    def write(**rules):
        path.write_text(json.dumps({"permissions": rules}))
        return path

    return write


def test_read_only_commands_that_agents_type_get_allow(repository):
    commands = [
        *("git status", "git log --date-order -5 --format='%h %s'", "git show --stat HEAD", "git diff -C -- src/"),
        *("grep -rn --word-regexp hi src", "find . -type f -newermt 2020-01-01", "sed -n 1,5p a.txt"),
        *("git status && git remote -v", "git status; ls | cut -d: -f1 | sort -k 2 | uniq -c", "ls && du -sh src"),
        *("git diff; echo ---; git log -1", "ls; find . -name '*.py' | xargs wc -l", "ls; nl -ba a.txt | tr -d x"),
    ]
    assert [command for command in commands if in_claude(command)[0] != "allow"] == []


def test_nothing_else_gets_allow_as_read_only(repository):
    commands = [
        *("git diff --output=f", "find . -exec ls {} +", "cat ../outside.txt", "cat link", "cat l*", "ls ~"),
        *("git status && unknown", "git status > f; ls", "git -c a.b=c status", "git branch new", "A=1 git status"),
        *("ls; sed 's/a/b/w f' a.txt", "ls; sed 's/a/b/' a.txt", "ls | sed s/a/b/e", "ls; uniq a.txt b.txt"),
        *("ls; cut -d ' ' -f1 ../outside.txt", "ls | xargs rm", "ls; sort -o f a.txt", "ls; git tag new", "ls $(x)"),
        *("ls; git config a.b c", "ls; date -s now", "ls; git grep -O hi", "ls; jq -n env", "git log --format=%GS"),
        *("diff --color ../outside.txt a.txt", "grep --regexp=a ../outside.txt", "ls; git reflog expire --all"),
    ]
    assert [command for command in commands if in_claude(command)[0] == "allow"] == []


def test_commands_that_prompt_anyway_keep_their_rewrite(repository):
    for command in ["cargo test", "git diff -w", "git log -L 1,2:a.txt", "grep -rnA3 hi src", HEREDOC_COMMIT]:
        assert in_claude(command) == (None, f"rtk {command}")


def test_a_heredoc_message_is_covered_by_a_rule(settings):
    settings(allow=["Bash(git commit:*)"])
    assert in_claude(HEREDOC_COMMIT) == ("allow", f"rtk {HEREDOC_COMMIT}")
    assert in_claude(HEREDOC_COMMIT.replace("'EOF'", "EOF"))[0] is None
    assert in_claude(HEREDOC_COMMIT.replace("\nEOF\n", "\nEOF\ntouch x\n"))[0] is None


@pytest.mark.parametrize("text", ["{", "[]", '{"permissions": {"deny": "Bash"}}', "// note\n{}", '{"sandbox": 1}'])
def test_unreadable_rules_mean_no_allow(settings, text):
    settings().write_text(text)
    assert in_claude("git status") == SILENCE


def test_a_safety_rewrite_does_not_turn_a_refusal_into_a_prompt(settings):
    settings(ask=["Bash(rm:*)"])
    assert in_claude("rm b.txt") == ("ask", "rtk run -c 'rm b.txt'")
    assert in_claude("rm b.txt", "dontAsk") == SILENCE


def test_removing_the_project_never_gets_allow(settings):
    settings(allow=["Bash"])
    for command in ["rm -rf .", "rm -rf ../project", 'rm -rf "$PWD"', "rm -rf ./*"]:
        assert in_claude(command, "bypassPermissions")[0] == "ask"


def test_a_command_kept_out_of_the_sandbox_is_left_alone(settings):
    settings().write_text('{"sandbox": {"enabled": true, "excludedCommands": ["docker"]}}')
    assert in_claude("docker ps") == SILENCE


def test_an_allowed_chain_with_a_typed_form_stays_allowed(settings):
    settings(allow=["Bash(rtk ls:*)"])
    assert in_claude("rtk ls; git status") == ("allow", "rtk ls; rtk git status")


@pytest.mark.parametrize(
    "command",
    [
        *(
            "rtk git push",
            "'r'tk git push",
            "rtk raw git push",
            "ls; rtk run -- sh -c 'git push'",
            "rtk test rtk git push",
        ),
        *("echo | xargs rtk git push", "sh -c 'rtk git push'", "rtk gdb -- git push", "rtk run -c 'A=1 git push'"),
    ],
)
def test_a_typed_form_is_denied_with_the_command_inside(settings, command):
    settings(deny=["Bash(git push:*)"])
    write_policies({"git push": "deny"})
    assert in_claude(command, "bypassPermissions") == in_gemini(command) == ("deny", None)


def test_gemini_policy_covers_only_what_gemini_runs_unprompted(repository):
    ok("rtk init --gemini --rewrite")
    assert in_gemini("git log --oneline -3") == (None, "rtk git log --oneline -3")
    for command in ["cat link", "ls *.txt", "git status && git diff", "git log -c"]:
        assert in_gemini(command) == SILENCE
    for command in ["rtk read link", "rtk git log -c"]:
        assert in_gemini(command) == ("ask", None)


def test_gemini_keeps_the_other_input_fields(repository):
    given = {"command": "git status", "dir_path": "src", "description": "Look"}
    assert reply("gemini", "", tool_input=given)["hookSpecificOutput"]["tool_input"] == given | {
        "command": "rtk git status"
    }


def test_gemini_with_piped_input_is_never_asked(repository, home):
    """A stand-in for the client, known by its name, calls the hook."""
    write_policies({"git log": "ask_user"})
    (home / "gemini").write_text("import subprocess\nsubprocess.run(['rtk', 'hook', 'gemini'])")
    payload = json.dumps({"tool_input": {"command": "rtk git log"}})
    done = subprocess.run([sys.executable, home / "gemini"], input=payload, capture_output=True, text=True)
    assert json.loads(done.stdout)["decision"] == "deny"


@pytest.mark.parametrize("client", ["claude", "gemini"])
@pytest.mark.parametrize("command", ["git status", "rm b.txt"])
def test_suggest_mode_only_names_the_form(repository, client, command):
    found = reply(client, command, "suggest")
    assert set(found) == {"systemMessage", "hookSpecificOutput"}
    assert set(found["hookSpecificOutput"]) == {"hookEventName", "additionalContext"}
    assert found["systemMessage"] == found["hookSpecificOutput"]["additionalContext"]
    assert f"form: rtk {'run' if command == 'rm b.txt' else command}" in found["systemMessage"]
    assert reply(client, "echo hi", "suggest") == {}
