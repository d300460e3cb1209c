"""`rtk init` and `rtk doctor`."""

import json
import os
import random
import re
import sys
import tomllib

import pytest

from rtk.hooks.clients.base import client_named
from rtk.hooks.install import jsonc, plan, settings
from rtk.hooks.install.targets import Target
from tests.support import ROOT, TOOLS_HOME, ok, program, sh

pytestmark = pytest.mark.usefixtures("project")
PAYLOAD = '{"tool_input": {"command": "cargo build"}}'
OTHER = '{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint.sh"}]}'
FILES = {
    "empty": b"",
    "bare": b"{}",
    "bom-crlf": b'\xef\xbb\xbf{\r\n\t"z": 1.50,\r\n\t"a": "\xc3\xa9"\r\n}\r\n',
    "empty-hooks": b'{"hooks": {}, "model": "x"}',
    "other-hook": b'{\n    "hooks": {"PreToolUse": [%s], "BeforeTool": []}\n}\n\n' % OTHER.encode(),
}


def commands(path, event):
    document = jsonc.load(path.read_text("utf-8-sig"))
    return [hook["command"] for group in document["hooks"][event] for hook in group["hooks"]]


def files_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".local" not in path.parts}


@pytest.mark.parametrize("client", ["claude", "gemini"])
@pytest.mark.parametrize("content", [*FILES.values(), None], ids=[*FILES, "absent"])
def test_it_installs_once_works_and_leaves_no_trace(home, monkeypatch, client, content):
    home = home / "a user's home"
    (home / f".{client}").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(home))
    path = home / f".{client}/settings.json"
    if content is not None:
        path.write_bytes(content)
    before = files_under(home)
    assert "+" in ok(f"rtk init --{client} --dry-run") and files_under(home) == before
    ok(f"rtk init --{client} -g")
    installed = files_under(home)
    assert "up to date" in ok(f"rtk init --{client}") and files_under(home) == installed
    assert "FAULT" not in ok("rtk doctor")
    assert "rtk cargo build" in ok(
        commands(path, client_named(client).event)[-1].replace(" default", ""), stdin=PAYLOAD
    )
    assert "rtk-rewrite.sh" in ok("rtk init --show")
    ok("rtk init --uninstall")
    assert files_under(home) == before


def test_comments_and_later_edits_survive(home):
    path = home / ".gemini/settings.json"
    path.parent.mkdir()
    path.write_text('// mine\n{\n  "url": "http://x/*", /* why */\n  "theme": "dark" // last\n}\n')
    ok("rtk init --gemini")
    assert '"theme": "dark", // last\n' in path.read_text()
    path.write_text(path.read_text().replace("dark", "light"))
    ok("rtk init --uninstall")
    assert path.read_text() == '// mine\n{\n  "url": "http://x/*", /* why */\n  "theme": "light" // last\n}\n'


def test_any_layout_keeps_its_values_and_comments():
    chance = random.Random(1)
    tokens = [
        "{",
        '"a"',
        ":",
        "[",
        "]",
        ",",
        '"hooks"',
        ":",
        "{",
        '"BeforeTool"',
        ":",
        "[",
        OTHER,
        "]",
        "}",
        ",",
        '"b"',
        ":",
        "1",
        "}",
    ]
    for _ in range(300):
        text = "".join(token + chance.choice(["", " ", "\n", "\r\n\t", " // c\n", "/* c */"]) for token in tokens)
        installed = settings.with_rtk(text, plan.plan_for(Target("gemini"), "rewrite").groups)
        assert len(settings.own_hooks(installed)) == 4
        removed = settings.without_rtk(installed)
        assert jsonc.load(removed) == jsonc.load(text)
        assert removed.count(" c") == text.count(" c")


def test_an_older_entry_is_replaced_and_routes_replace_each_other(home):
    path = home / ".claude/settings.json"
    path.parent.mkdir()
    hooks = [{"type": "command", "command": "~/old/rtk-rewrite.sh"}, {"type": "command", "command": "lint.sh"}]
    path.write_text(json.dumps({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": hooks}]}}))
    for flag, name in (
        ("--rewrite", "rewrite.sh paired"),
        ("--suggest", "suggest.sh"),
        ("--functions", "guard.sh"),
        ("", "rewrite.sh default"),
    ):
        ok(f"rtk init --claude {flag}")
        assert commands(path, "PreToolUse") == ["lint.sh", f"~/.claude/hooks/rtk-{name}"]
    assert os.listdir(home / ".claude/hooks") == ["rtk-rewrite.sh"]
    ok("rtk init --uninstall")
    assert "rtk" not in path.read_text() and commands(path, "PreToolUse") == ["lint.sh"]


@pytest.mark.parametrize("content", ['{\n"a": 1,\n// no\n"b": 2}', '{\n\n"hooks": []}'])
def test_a_file_that_cannot_be_read_is_refused_with_its_line(home, content):
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(content)
    before = files_under(home)
    done = sh("rtk init --gemini --claude")
    assert done.returncode == 1 and "settings.json:3:" in done.stdout
    assert files_under(home) == before


def test_links_modes_and_the_clients_own_variables(home):
    ok("mkdir ~/c ~/dots; echo {} > ~/dots/s.json; chmod 600 ~/dots/s.json; ln -s ~/dots/s.json ~/c/settings.json")
    ok("CLAUDE_CONFIG_DIR=~/c GEMINI_CLI_HOME=~/g rtk init --claude --gemini")
    assert (home / "c/settings.json").is_symlink() and (home / "dots/s.json").stat().st_mode & 0o777 == 0o600
    assert commands(home / "dots/s.json", "PreToolUse") and commands(home / "g/.gemini/settings.json", "BeforeTool")
    assert not (home / ".claude").exists()


@pytest.mark.parametrize(("client", "event"), [("claude", "PreToolUse"), ("gemini", "BeforeTool")])
def test_a_project_install_works_from_another_folder(home, project, client, event):
    ok(f"rtk init --{client} --project --rewrite")
    (line,) = commands(project / f".{client}/settings.json", event)
    assert "rtk cargo build" in ok(f"cd /; {line}", stdin=PAYLOAD, **{f"{client.upper()}_PROJECT_DIR": str(project)})
    assert not (home / f".{client}").exists()


def test_it_installs_for_the_clients_that_it_finds_and_says_what_is_left_to_do(home):
    path = f"{os.path.dirname(sys.executable)}:{home}/bin:/usr/bin:/bin"
    for command in ("rtk init", "rtk doctor"):
        done = sh(command, PATH=path)
        assert done.returncode == 1 and "no client was found" in done.stdout and files_under(home) == {}
    assert "itself was not found" in ok("rtk init --claude", PATH=path)
    assert "no client was found" in ok("rtk doctor; rtk init --uninstall; rmdir ~/.claude", PATH=path)
    program(home / "bin", "codex", "true")
    (home / ".pi/agent").mkdir(parents=True)
    printed = ok("rtk init", PATH=path)
    assert re.findall(r"(?m)^(.*): installed", printed) == ["Codex", "pi"] and "left to you: trust" in printed
    assert "trusted_hash" not in (home / ".codex/config.toml").read_text()
    assert "rtk replay" in sh("rtk init --agent cursor").stdout


@pytest.mark.parametrize("scope", ["", "--project"])
@pytest.mark.parametrize("client", ["codex", "opencode", "copilot", "pi"])
def test_other_clients_leave_no_trace(home, client, scope):
    ok(f"rtk init --{client} {scope}")
    assert "up to date" in ok(f"rtk init --{client} {scope}") and "round trip works" in ok("rtk doctor")
    ok(f"rtk init --uninstall {scope}")
    assert files_under(home) == {}


@pytest.mark.parametrize(
    "text",
    [
        '# mine\r\nmodel = "x"\r\n',
        '[shell_environment_policy]\ninherit = "core"\nset = { A = "1" }\n\n[other]\nb = 2',
        '[shell_environment_policy.set]\nBASH_ENV = "/my/file" # why\n',
    ],
)
def test_codexs_config_keeps_what_the_user_set(home, text):
    (home / ".codex").mkdir()
    (path := home / ".codex/config.toml").write_bytes(text.encode())
    ok("rtk init --codex")
    variables = tomllib.loads(path.read_text())["shell_environment_policy"]["set"]
    assert variables["BASH_ENV"] == "$HOME/.codex/hooks/rtk-env.sh"
    assert variables.get("RTK_OUTER_BASH_ENV") == ("/my/file" if "BASH_ENV" in text else None)
    ok("rtk init --uninstall")
    assert path.read_bytes() == text.encode()
    ok("rtk init --codex; sed -i '1i later = 1' ~/.codex/config.toml; rtk init --uninstall")
    assert tomllib.loads(path.read_text()) == tomllib.loads(text) | {"later": 1}


@pytest.mark.parametrize("link", [False, True])
def test_a_script_that_rtk_did_not_write_is_kept_and_comes_back(home, link):
    own = program(home / ("dots" if link else ".claude/hooks"), "rtk-rewrite.sh", "# house rule")
    if link:
        ok("mkdir -p ~/.claude/hooks; ln -s ~/dots/rtk-rewrite.sh ~/.claude/hooks/")
    before = files_under(home)
    assert "kept as rtk-rewrite.sh.bak" in ok("rtk init --claude")
    assert "house rule" in (home / ".claude/hooks/rtk-rewrite.sh.bak").read_text()
    assert ("house rule" in own.read_text()) == link
    ok("rtk init --uninstall")
    assert files_under(home) == before and (home / ".claude/hooks/rtk-rewrite.sh").is_symlink() == link


@pytest.mark.needs("unshare", TOOLS_HOME / "peer/bin/rtk")
def test_upstreams_hooks_are_replaced(home):
    ok("mkdir ~/.claude ~/.gemini ~/.codex")
    for flags in ("--auto-patch", "--gemini --auto-patch", "--codex", "--opencode", "--copilot", "--agent pi"):
        ok(f"unshare -rn {TOOLS_HOME}/peer/bin/rtk init -g {flags}", RTK_TELEMETRY_DISABLED="1")
    ok("rtk init")
    assert not sh("grep -rlE 'rtk hook (claude|codex|copilot)|rtk-hook-gemini' --include='*.json' ~").stdout
    assert not list(home.rglob("rtk.ts")) and ok("rtk doctor").count("round trip works") == 6


def test_copilots_file_from_an_earlier_init_is_replaced(home, project):
    ok('rtk init --copilot --project; sed -i \'s/"bash|[a-z_|]*"/"bash"/\' .github/hooks/rtk.json')
    assert "rtk init --copilot --project` again" in ok("rtk doctor")
    assert ".bak" not in ok("rtk init --copilot --project")
    assert "apply_patch" in (project / ".github/hooks/rtk.json").read_text()


def test_no_patch_leaves_the_settings_to_the_user(home):
    assert "PreToolUse" in ok("rtk init -g --claude --no-patch")
    assert os.listdir(home / ".claude") == ["hooks"]


def test_many_installs_at_once(home):
    ok("for n in 1 2 3 4 5 6; do rtk init --claude --gemini & done; for job in $(jobs -p); do wait $job; done")
    assert len(commands(home / ".claude/settings.json", "PreToolUse")) == 1


@pytest.mark.needs("unshare")
def test_a_full_disk_loses_nothing(home):
    script = """mount -t tmpfs -o size=64k none ~; mkdir -p ~/.claude ~/.config/rtk; cd ~
        echo '{"model": "x"}' > .claude/settings.json; echo '# mine' > .config/rtk/config.toml; cat /dev/zero > fill
        rtk init --claude; rtk config set gdb.mode off; cat .claude/settings.json .config/rtk/config.toml; find . -name '*.tmp'"""
    said = sh("unshare -rm bash", script).stdout
    assert said.count("No space left") == 3 and said.endswith('{"model": "x"}\n# mine\n')


@pytest.mark.parametrize("name", ["rtk-rewrite.sh", "rtk-rewrite-gemini.sh", "rtk-suggest.sh"])
def test_a_shim_is_silent_when_rtk_is_gone(name):
    done = sh(f"PATH=/nowhere RTK_RESIDENT=1 {ROOT}/hooks/{name}", PAYLOAD)
    assert (done.returncode, done.stdout) == (0, "")


def test_doctor_names_each_fault_and_its_remedy(home):
    def doctor(**env):
        done = sh("$RTK doctor", RTK=ok("command -v rtk").strip(), **env)
        return done.returncode, done.stdout

    assert doctor()[0] == 1 and "rtk init" in doctor()[1]
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_bytes(FILES["other-hook"])
    ok("rtk init --claude")
    status, said = doctor()
    assert status == 0 and "recorded and taken back, and output was condensed" in said and "lint.sh" in said
    (home / ".gemini/tmp").mkdir(parents=True)
    assert "Gemini CLI has no rtk hook" in doctor()[1]
    program(home / "newer", "claude", "echo 3.0.1")
    assert "Claude Code is 3.0.1" in doctor(PATH=f"{home}/newer:{os.environ['PATH']}")[1]
    program(home / "older", "claude", "echo '2.1.117 (Claude Code)'")
    status, said = doctor(PATH=f"{home}/older:{os.environ['PATH']}")
    assert status == 1 and "supports 2.1.121" in said
    program(home / "rival", "rtk", "true")
    status, said = doctor(PATH=f"{home}/rival:{os.environ['PATH']}")
    assert status == 1 and "first on PATH" in said and "gave no answer" in said
    (home / ".claude/hooks/rtk-rewrite.sh").chmod(0o644)
    assert doctor()[0] == 1 and "chmod +x" in doctor()[1]
    ok("rtk init --claude")
    assert doctor()[0] == 0


def test_doctor_asks_for_a_new_init_and_leaves_nothing_behind(home, tmp_path):
    ok("rtk init --claude")
    path = home / ".claude/settings.json"
    current = path.read_text()
    earlier = json.loads(re.sub(r'"Bash\|[\w|]+"', '"Bash"', current))
    del earlier["hooks"]["UserPromptSubmit"]
    path.write_text(json.dumps(earlier, indent=2))
    before = files_under(home)
    said = ok("rtk doctor", TMPDIR=str(tmp_path))
    assert re.search(r"no hook for UserPromptSubmit, Edit.*run `rtk init --claude` again", said)
    assert files_under(home) == before and not os.listdir(tmp_path) and not list(home.rglob("*.db"))
    ok("rtk init --claude")
    assert json.loads(path.read_text()) == json.loads(current) and "again" not in ok("rtk doctor")


def test_doctor_sees_a_hook_that_answers_and_does_not_work(home):
    ok("rtk init --claude")
    program(home / ".claude/hooks", "rtk-rewrite.sh", "rtk hook claude --guard")
    assert "a change could not be taken back and output was not condensed" in sh("rtk doctor").stdout
