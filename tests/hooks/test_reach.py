"""The rules reach a command however it is spelled, and it keeps its own effect."""

import json
import os
import shutil

import pytest

from rtk.hooks import route
from rtk.hooks.before import decide
from rtk.hooks.call import Call, Caller
from rtk.hooks.clients.base import client_named
from rtk.hooks.plan import Plan
from rtk.hooks.saving import rules
from tests.safety.helpers import tree, write_rule
from tests.support import hook, ok, program, rewritten, sh

pytestmark = pytest.mark.usefixtures("project")


def staged(command, functions=False):
    call = Call(command, Caller(dict(os.environ), os.getcwd(), 0), "claude", os.getcwd(), os.getcwd())
    call.route = route.named("default" if functions else "rewrite")
    plan = Plan(call, client_named("claude"))
    plan.has_functions = functions
    rules.apply(plan)
    return plan.decision or plan.edited_text


def decided(name, command):
    """On the client's default route."""
    client = client_named(name)
    call = Call(command, Caller(dict(os.environ), os.getcwd(), 0), name, os.getcwd(), os.getcwd())
    call.route = route.for_client("default", client.profile)
    return decide(Plan(call, client))


@pytest.mark.needs("uv", "flock", "zsh")
@pytest.mark.parametrize(
    "command",
    ["uv run --offline --no-project rm a", "flock ../l rm a", "flock ../l -c 'rm a'", "echo a | xargs -I% env rm %",
     "zsh -c 'nocorrect rm a'", "zsh -c '=rm a'"],
)  # fmt: skip
def test_a_delete_behind_a_launcher_is_undone(command):
    assert ok(f"echo work > a; {rewritten(command)} 2> /dev/null; test ! -e a; rtk undo > /dev/null; cat a") == "work\n"


@pytest.mark.needs("uv")
def test_a_call_is_one_undo_also_behind_a_launcher():
    ok("touch a b; rtk run -c 'rm a; uv run --offline --no-project rm b; true'")
    assert ok("rtk undo > /dev/null; ls") == "a\nb\n"


def test_a_launcher_gets_its_own_words_where_no_rule_applies(home):
    program(home / "bin", "uv", 'echo "$@"')
    assert ok("PATH=~/bin:$PATH rtk run -- uv run format.py rm; PATH=~/bin:$PATH rtk run -- uv run git log") == (
        "run format.py rm\nrun git log\n"
    )


def test_ask_rules_see_past_options_and_launchers(monkeypatch):
    monkeypatch.setenv("RTK_ASK_IRREVERSIBLE", "1")
    asked = [
        "kubectl -v 6 delete pod x", "kubectl --cache-dir d delete ns x", "docker --tlscacert ca rm x",
        "git push origin +main", 'git -C d push origin "+$branch"', "uv run git push -fu", "sudo -u x /bin/rm a",
        "sudo env A=1 rm a", "sudo sh -c 'rm a'", "doas rm a", "bash <<E\nkubectl delete pod x\nE",
    ]  # fmt: skip
    unasked = ["kubectl -v 6 get pod delete", "kubectl -n delete get pod", "git push origin a+b", "sudo -u rm ls"]
    assert [command for command in asked + unasked if staged(command) == "ask"] == asked


@pytest.mark.parametrize("opening", ["bash <<E", "sh -e <<'E' | cat", "bash <<-E"])
def test_a_delete_in_a_heredoc_for_a_shell_is_saved(opening):
    ok("mkdir build; echo result > build/f")
    assert ok(staged(f"{opening}\n\techo 'rm x'\n\trm -r build 2> /dev/null\nE\nls")) == "rm x\n"
    ok("rtk undo")
    assert ok("cat build/f") == "result\n"


def test_a_block_holds_where_rtk_cannot_stand(home):
    write_rule(
        home / ".config/rtk", "reset", 'patterns: ["prisma migrate reset", "docker compose down -v"]\naction: block'
    )
    for command in ["npx prisma@6 migrate reset", "docker compose -f a.yml down -v"]:
        assert hook(command)["hookSpecificOutput"]["permissionDecision"] == "deny"


@pytest.mark.parametrize(
    "marked",
    ["rm a", "\\rm a", "time rm a", "timeout 5 git reset --hard", "uv run rm a", "eval 'rm a'", "git checkout $b", "cp a b",
     "@/bin/rm a", "command @rm a", "exec @rm a", "unset -f rm; @rm a", "@=rm a", "@mv a b", "@unlink a"],
)  # fmt: skip
def test_the_text_changes_only_where_no_function_reaches(home, marked):
    (home / ".bashrc").write_text("alias cp='cp -i'\nalias mv='/bin/mv -i'\nunlink() { command unlink \"$@\"; }\n")
    assert staged(marked.replace("@", ""), functions=True) == marked.replace("@", "rtk run --function -- ")


@pytest.mark.needs("git")
def test_under_a_function_the_stash_is_left_as_it_is(monkeypatch):
    ok("git init -q; echo 1 > a; git add a; git commit -qm first")
    discard = "echo 2 > a; git stash -q; rtk run --function -- git stash drop -q 2> /dev/null; cat a; git checkout -q a"
    reset = "echo 3 > a; rtk run --function -- git reset -q --hard 2> /dev/null; git stash list"
    assert (ok(discard), ok(reset)) == ("1\n", "")
    assert ok(discard.replace("run --function --", "--function")) == "1\n"
    assert ok("RTK_EXCLUDE_COMMANDS='^git st' rtk --function git -C . status") == ok("git status")
    assert ok(discard.replace("--function", "--function --stash-entries")) == "2\n"
    monkeypatch.setenv("RTK_STASH_ENTRIES", "1")
    assert (ok(discard), "RTK: reset backup" in ok(reset)) == ("2\n", True)


@pytest.mark.needs("git")
def test_a_save_costs_a_prompt_only_where_the_checkpoint_would_miss_something(project, home):
    """Gemini CLI has no shell functions, and a rule that allows `rm` does not allow `rtk run -- rm`."""
    ok("git init -q; mkdir -p d node_modules/x ~/.gemini; touch a.o b ../out node_modules/x/f; ln -s ../out link")
    allowed = [f"run_shell_command({name})" for name in ("rm", "mv", "cp", "git")]
    (home / ".gemini/settings.json").write_text(json.dumps({"tools": {"allowed": allowed}}))

    held = ["rm b", "rm -f *.o d/*", "rm link", "cp ../out .", "mv b d", "git reset --hard", "git stash pop"]
    missed = [
        "rm -rf node_modules",
        "rm ../out",
        "rm b; rm $f",
        "cp b link",
        "git clean -xdf",
        "git -C .. reset --hard",
    ]
    assert [command for command in held + missed if decided("gemini", command).new_command] == missed


def test_a_rule_that_needs_an_edit_where_no_command_is_changed(project, home):
    write_rule(home / ".config/rtk", "late", "patterns: [touch]\naction: block\nwhen: test -e flag")
    write_rule(home / ".config/rtk", "careful", "patterns: [date]\naction: warn", "mind the zone")
    ok("mkdir -p node_modules/x; touch a")

    def outcome(command):
        made = decided("copilot", command)
        assert made.new_command is None
        return made.decision, " ".join(made.notes) or made.reason

    assert outcome("date") == ("", "mind the zone")
    assert outcome("rm a") == outcome("rtk run -- touch b") == ("", "")
    assert "will not bring back" in outcome("rm -r node_modules")[1]
    assert outcome("touch b")[0] == "deny"


def test_the_agent_must_ask_before_it_gives_up_protection():
    asked = ["rtk off", "rtk -v off -g", "sh -c 'rtk undo --purge'", "rtk config set safety.checkpoints false"]
    unasked = ["rtk on", "rtk off --help", "rtk undo --purge abcdefg", "rtk config set safety.checkpoints true"]
    replies = {command: hook(command).get("hookSpecificOutput", {}) for command in asked + unasked}
    assert [command for command, reply in replies.items() if reply.get("permissionDecision") == "ask"] == asked


@pytest.mark.parametrize(
    "words",
    ["-O2 . -name '*.o' -delete", "-P -O3 -- d -delete", ". -name '*.o' -delete -print", ". -empty -delete -print0",
     "d/ -type d -empty -delete", ". -name '*.o' -delete -o -name 'e*' -delete", ". -name x.o -o -name '*.c' -delete",
     ". -name 'd*' -delete -print", ". ! -empty -type f -delete"],
)  # fmt: skip
def test_find_deletes_what_it_would_without_rtk(project, home, words):
    ok("mkdir -p d/e1/e2 d/f; echo 1 > d/x.o; touch d/f/y.o; echo 2 > d/m.c")
    shutil.copytree(project, home / "bare")
    before = tree(project)
    bare, guarded = sh(f"cd ~/bare; find {words}", merge=False), sh(f"rtk run -- find {words}", merge=False)
    assert (guarded.returncode, tree(project)) == (bare.returncode, tree(home / "bare"))
    assert sorted(guarded.stdout.replace("\0", "\n").split()) == sorted(bare.stdout.replace("\0", "\n").split())
    if tree(project) != before:
        ok("rtk undo")
    assert tree(project) == before


def test_the_options_of_macos_find_stay_before_the_paths(home):
    """With a stand-in, since no Mac is at hand."""
    program(home / "bin", "find", 'python3 -c "import json, sys; print(json.dumps(sys.argv[1:]))" "$@"')
    given = json.loads(ok("PATH=~/bin:$PATH rtk run -- find -E -xs -f a b -name x -delete"))
    assert given[:8] == ["-E", "-xs", "-f", "a", "b", "-depth", "-name", "x"]


def test_macos_cp_writes_into_the_target_itself(home):
    """With a stand-in that does what Apple's manual says of a source that ends in a slash."""
    program(home / "bin", "cp", 'exec /bin/cp -R "$2." "$3"')
    ok("mkdir src dst; echo new > src/a; echo work > dst/a; PATH=~/bin:$PATH rtk run -- cp -R src/ dst")
    assert ok("cat dst/a; rtk undo > /dev/null; cat dst/a") == "new\nwork\n"
