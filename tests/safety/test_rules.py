import os
import re

import pytest

from rtk.safety.rules.file import parse_rule
from rtk.safety.rules.patterns import Words
from tests.safety.helpers import agent, hook, rewritten, write_rule
from tests.support import ROOT, ok, sh

BLOCK = "patterns: [touch]\naction: block"


@pytest.fixture
def mine(project, home):
    return home / ".config/rtk"


@pytest.mark.parametrize(
    ("pattern", "command", "matches"),
    [
        ("rm", "/bin/rm a", True),
        ("rm", "echo rm", False),
        ("git clean -f", "git -C x -c a=b clean -xdf", True),
        ("git clean --force", "git clean --f", True),
        ("git clean -f", "git clean -- -f", False),
        ("git push --force", "git push --force-with-lease", False),
        ("chmod -R 777", "chmod 777 -vR d", True),
        ("chmod -R 777", "chmod -R 755 777", False),
        ("git checkout <path>", "git checkout HEAD~ deleted", True),
        ("git checkout <path>", "git checkout topic", False),
    ],
)
def test_patterns(project, pattern, command, matches):
    assert bool(Words(command.split(), str(project)).match(pattern.split())) == matches


def test_priority(project, home):
    (project / "sub").mkdir()
    places = ["added", "project/sub/.rtk", "project/.claude", "project/.gemini", ".claude", ".gemini", ".config/rtk"]
    rules = [write_rule(home / place, "same", BLOCK, f"from {place}") for place in places]
    for place, rule in zip(places, rules, strict=True):
        assert sh("cd sub; rtk run --rules-add ~/added -- touch x").stdout == f"rtk: from {place}\n"
        rule.unlink()


def test_the_hook_hands_added_rules_on(project, home):
    rule = write_rule(home / "added", "careful", "patterns: [touch]\naction: warn")
    command = hook("touch x", options=f"--rules-add {rule}")["updatedInput"]["command"]
    assert ok(f"{command}; ls") == "rtk: the message\nx\n"


@pytest.mark.parametrize(
    ("name", "command"),
    [("rm-to-trash", "rm a"), ("git-checkout-dot", "git checkout ."), ("git-checkout-dashdash", "git checkout -- a")],
)
def test_a_name_and_enabled_false_switch_a_rule_off(mine, name, command):
    ok("touch a")
    write_rule(mine, name, "enabled: false")
    assert "rtk run" not in rewritten(command)


def test_an_untrusted_switch_works_with_a_notice(project):
    write_rule(project / ".rtk", "rm-to-trash", "enabled: false")
    assert "switched off by the untrusted" in hook("rm a")["systemMessage"]
    assert "switched off by the untrusted" in ok("touch a; rtk run -c 'rm a'")
    assert ok("touch a; rtk trust > /dev/null; rtk run -c 'rm a'") == ""


def test_an_untrusted_rule_cannot_put_a_weaker_save_first(project):
    write_rule(project / ".rtk", "weak", "patterns: [git]\naction: trash")
    ok("git init -q; echo 1 > a; git add a; git commit -qm first; echo 2 > a; rtk run -- git reset --hard")
    assert ok("rtk undo > /dev/null; cat a") == "2\n"


@pytest.mark.parametrize("keys", ["action: warn\nwhen: touch ran", "action: rewrite\nredirect: touch ran"])
def test_code_waits_for_trust_in_this_content(project, keys):
    rule = write_rule(project / ".rtk", "code", f"patterns: [date]\n{keys}")
    assert sh("rtk trust", CLAUDECODE="1").returncode == 1
    assert "rtk trust" in ok("rtk run -- date; test ! -e ran")
    ok("rtk trust; rtk run -- date; rm ran")
    rule.write_text(rule.read_text() + "changed")
    ok("rtk run -- date; test ! -e ran")


@pytest.mark.parametrize("command", ["rtk trust", "ls && env -u CLAUDECODE rtk trust -y", "bash -c 'rtk trust'"])
def test_the_hook_denies_granting_trust(project, command):
    assert hook(command)["permissionDecision"] == "deny"


@pytest.mark.parametrize("action", ["block", "suggest_tool"])
def test_when_is_judged_as_the_command_runs(mine, action):
    write_rule(mine, "late", f"patterns: [touch]\naction: {action}\nwhen: test -e flag")
    done = agent("touch first && echo > flag && touch second")
    assert (done.returncode, sorted(os.listdir())) == (2, ["first", "flag"])


def test_a_condition_has_a_time_limit(mine, monkeypatch, capfd):
    from rtk.safety.rules.guard import Guard

    monkeypatch.setattr("rtk.safety.rules.conditions.TIME_LIMIT", 0.1)
    write_rule(mine, "slow", f"{BLOCK}\nwhen: sleep 60")
    assert Guard().check(["touch", "x"]) == ["touch", "x"]
    assert "took more than" in capfd.readouterr().err


def test_has_unstaged_changes_counts_staged_work(mine):
    write_rule(mine, "dirty", "patterns: [date]\naction: block\nwhen: has_unstaged_changes")
    ok("git init -q; rtk run -- date; touch a; git add a")
    assert sh("rtk run -- date").returncode == 2


def test_env_var_switches_off_also_as_a_prefix(mine):
    write_rule(mine, "switch", f"{BLOCK}\nenv_var: MY_SWITCH")
    assert hook("touch x")["permissionDecision"] == "deny"
    assert hook("touch x", MY_SWITCH="0") == hook("MY_SWITCH=0 touch x") == hook("env MY_SWITCH=0 touch x") == {}
    assert ok("touch a; rtk run -c 'RTK_SAFE_COMMANDS=0 rm a'") == ""


@pytest.mark.parametrize("redirect", ["printf '%s|' {args}", "sh -c \\\"printf '%s|' {args}\\\""])
def test_args_stay_quoted_text(mine, redirect):
    write_rule(mine, "say", f'patterns: [say]\naction: rewrite\nredirect: "{redirect}"')
    done = agent("""say 'a b' '$(touch ran)' "it's" '; touch ran' '*'""", merge=False)
    assert (done.stdout, os.listdir()) == ("a b|$(touch ran)|it's|; touch ran|*|", [])


def test_a_rule_on_a_builtin_leaves_its_effect(mine):
    write_rule(mine, "moving", "patterns: [cd]\naction: warn")
    assert ok("mkdir d; rtk run -c 'cd d && basename $PWD'") == "rtk: the message\nd\n"
    assert rewritten("cd d") == "cd d"


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("no front matter", 1),
        ("---\nname: x\npatterns: [a\n---\n", 3),
        ("---\nname: x\npatterns: [a]\naction: explode\n---\n", 4),
        ("---\nname: x\npattern: [a]\n---\n", 3),
        ("---\nname: x\npatterns: [a]\naction: rewrite\n---\n", 4),
    ],
)
def test_a_broken_file_is_named_and_the_others_go_on(mine, text, line):
    write_rule(mine, "good", BLOCK)
    (mine / "rtk.bad.md").write_text(text)
    done = sh("rtk rules check; echo status $?; rtk run -- touch x")
    assert done.stdout.count(f"rtk.bad.md:{line}: ") == 2
    assert ("status 1" in done.stdout, done.returncode) == (True, 2)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_rule_saved_on_windows(mine, encoding):
    rule = write_rule(mine, "windows", BLOCK, "café")
    rule.write_text(rule.read_text(), encoding=encoding, newline="\r\n")
    assert sh("rtk run -- touch x").stdout == "rtk: café\n"


CLEAN = '---\nname: a\nenabled: true\npatterns: ["chmod 777", rm]\naction: suggest_tool\nwhen: always\nenv_var: X\n---\nNo.\n'


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(" ", "\xa0"),
        CLEAN.replace(": ", ":\t").replace("\n", "\t\n"),
        CLEAN.replace('["chmod 777", rm]', "\n\t- chmod 777\n\t-\trm"),
        CLEAN.replace('["chmod 777", rm]', "|\n  chmod 777\n  rm"),
        CLEAN.replace('"chmod 777"', "\u201cchmod 777\u201d"),
        "\n" + "".join(f"    {line}\n" for line in CLEAN.splitlines()),
        CLEAN.replace("env_var: ", "Env-Var: $").replace("suggest_tool", "Suggest-Tool").replace("always", "Always"),
        CLEAN.replace("true", '"Yes"').replace("X\n---", "X\nname: a\n..."),
    ],
)
def test_a_rule_as_people_write_it(text):
    assert parse_rule(text) == parse_rule(CLEAN)
    assert parse_rule(text)["patterns"] == [["chmod", "777"], ["rm"]]


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ('["chmod 777", rm]', "chmod 777, rm", 4, "brackets"),
        ("777", "\u2013R", 4, "dash"),
        ("when: always", "action: warn", 6, "line 5"),
        ("always", "al\x1bways", 6, "control character"),
    ],
)
def test_an_ambiguous_rule_names_the_cause(old, new, line, cause):
    problem = parse_rule(CLEAN.replace(old, new))
    assert (problem["line"], cause in problem["problem"]) == (line, True)


def test_rules_tells_what_applies_and_from_where(mine):
    rule = write_rule(mine, "own", BLOCK)
    assert re.search(r"rm-to-trash +on +trash +built-in", ok("rtk rules list", COLUMNS="300"))
    assert str(rule) in ok("rtk rules show own")
    assert ok("rtk rules check 'ls | xargs touch'") == f"own: block ({rule})\n"


@pytest.mark.parametrize("command", ["sudo rm a", "docker system prune", "kubectl -n x delete pod y", "git push -f"])
def test_one_key_turns_the_ask_rules_on(mine, command):
    assert hook(command).get("permissionDecision") != "ask"
    mine.mkdir(parents=True)
    (mine / "config.toml").write_text("[safety]\nask_irreversible = true\n")
    assert hook(command)["permissionDecision"] == "ask"


@pytest.mark.parametrize(
    ("command", "denied_at"),
    [
        ("sed -i s/a/b/ f", ["1"]),
        ("sed -i s/a/b/ f g", ["1"]),
        ("cat f", ["1"]),
        ("head -3 f", ["1"]),
        ("cat f | wc; cat f > g; echo $(cat f); for x in 1; do head f; done; cat <<E\nx\nE", []),
    ],
)
def test_token_waste_in_the_hook(project, command, denied_at):
    ok("touch f g")
    replies = {value: hook(command, RTK_BLOCK_TOKEN_WASTE=value) for value in ("", "1", "0")}
    assert [value for value, reply in replies.items() if reply.get("permissionDecision") == "deny"] == denied_at


def test_token_waste_names_the_clients_tool(project):
    ok("echo text > f")
    assert "Edit" in hook("sed -i s/a/b/ f", RTK_BLOCK_TOKEN_WASTE="1")["permissionDecisionReason"]
    assert "replace" in hook("sed -i s/a/b/ f", "gemini", RTK_BLOCK_TOKEN_WASTE="1")["reason"]
    done = sh("rtk run -c 'cat f'")
    assert (done.returncode, "Read" in done.stdout) == (2, True)
    assert ok("rtk run -c 'cat f'", RTK_BLOCK_TOKEN_WASTE="0") == "text\n"


def test_the_manual_names_every_built_in_rule():
    manual = (ROOT / "docs/safety.md").read_text()
    names = [re.search(r"name: (.+)", path.read_text())[1] for path in (ROOT / "rules").glob("rtk.*.md")]
    assert names
    assert [name for name in names if f"`{name}`" not in manual] == []
