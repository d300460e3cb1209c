"""The failures are those of the real tools, except where a test says that they are constructed."""

import os
import socket
import subprocess
from pathlib import Path

import pytest

from rtk.bin.manage import skills
from rtk.hooks.turns import remedies
from tests.hooks.corrections import finished, lay, manage, ran
from tests.support import ok


def told(call, session=""):
    call.session = session
    remedies.after(call)
    return "\n".join(call.notes)


def virtualenv(name, *modules):
    lay(f"{name}/pyvenv.cfg", *(f"{name}/lib/python3.11/site-packages/{module}" for module in modules))


def programs(home, *names):
    lay(*(home / "bin" / name for name in names), mode=0o755)
    return str(home / "bin")


@pytest.fixture
def repository(project):
    ok("git init -q --template=")
    lay("web/src/a.ts", "api/b.py", "docs/guide.md", "web/index.md", "api/index.md", "node_modules/x/only.js")
    return project


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd web && cat docs/guide.md", "`../docs/guide.md`"),
        ("cd web && git add api/b.py", "`../api/b.py`"),
        ("cd web && git diff api/b.py", "`../api/b.py`"),
        ("cd web && cd api", "`../api`"),
        ("cd web && rm web/src/a.ts", "`src/a.ts`"),
        ("cd web && sed -i s/a/b/ web/src/a.ts", "`src/a.ts`"),
        ("cd web && cat web/src/*.ts", "`src/*.ts`"),
        ("cd web && pushd web/src", "`src`"),
        ("cd web && git -C api status", "`../api`"),
        ("cd web && wc -l < web/src/a.ts", "`src/a.ts`"),
        ("cd web && echo x > web/src/new.ts", "`src/new.ts`"),
        ("echo x > lib/b.py", None),  # a namesake is not what it was meant to overwrite
        ("git -C api add a.ts", None),
        ("ls a.ts", "`web/src/a.ts`"),
        ("head -3 src/a.ts | wc -l", "`web/src/a.ts`"),
        ("grep x lib/b.py; echo done", "`api/b.py`"),
        ("sh b.py", "`api/b.py`"),
        ("awk 1 b.py", "`api/b.py`"),
        ("python3 b.py", "`api/b.py`"),
        ("""python3 -c 'open("guide.md")'""", "`docs/guide.md`"),
        ("cat index.md", None),  # twice nearby
        ("cat nowhere.txt", None),
        ("cat only.js", None),
        ("rm b.py", None),
        ("cat /nonexistent/b.py", None),
        ("echo 'cat: b.py: No such file or directory' > log; cat log; false", None),
    ],
)
def test_a_missing_file(repository, command, expected):
    note = told(ran(command))
    assert expected in note and "\n" not in note if expected else note == ""


def test_zsh_words_it_differently(repository):
    assert "`web/src`" in told(ran("cd src", shell="zsh"))


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("python3 -c 'import shopkit'", True),
        ("python3 -m shopkit 2>&1 | tail -1", True),
        ("cd src && python3 -c 'import shopkit'", True),
        ("python3 -c 'import editable'", True),
        ("python3 -c 'import nowhere'", False),
        ("python3 -c 'import json.shopkit'", False),
        ("""python3 -c 'print("ModuleNotFoundError: No module named \\047shopkit\\047")'""", False),
    ],
)
def test_a_module_of_the_virtualenv(project, command, expected):
    virtualenv("env311", "shopkit/__init__.py")
    lay("src/main.py", "lib/editable.py")
    lay("env311/lib/python3.11/site-packages/_shop.pth", text=f"{project}/lib\n")
    note = told(ran(command))
    assert "env311/bin/python" in note if expected else note == ""


def test_an_externally_managed_python(home, project):
    virtualenv("other")
    ok("rm other/pyvenv.cfg")
    refusal = "error: externally-managed-environment\n\n× This environment is externally managed\n"  # pip's first lines

    def note(*installed):
        return told(finished("pip install flask", 1, refusal, PATH=programs(home, "pip", *installed)))

    assert "python3 -m venv .venv" in note()
    assert "uv venv" in note("uv")
    assert "venv" in told(
        finished("pip install x 2>&1 | tail -1", 0, "hint: See PEP 668 for the detailed specification.")
    )
    virtualenv(".venv")
    assert "`uv pip install --python .venv/bin/python ...`" in note()
    lay(".venv/bin/pip")
    assert "`.venv/bin/pip install ...`" in note()


@pytest.mark.needs("node")
@pytest.mark.parametrize(
    "command",
    [
        "python3 -m http.server {port} --bind 127.0.0.1",
        "python3 serve.py",
        """node -e 'require("net").createServer().listen({port}, "127.0.0.1")'""",
    ],
)
def test_a_port_in_use(project, command):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        lay("serve.py", text=f"import socket\nsocket.socket().bind(('127.0.0.1', {port}))\n")
        call = ran(command.format(port=port))
        note = told(call)
    assert note.startswith(f"port {port} is held by ") and f"pid {os.getpid()}," in note
    call.notes.clear()
    assert told(call) == ""


@pytest.mark.needs("npm", "make")
@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("npm run check", "no script check; the nearest: check:types"),
        ("npm run e2e", "no script e2e; it is defined in web"),
        ("npm run biuld:all", "no script biuld:all; the nearest: build:all"),
        ("npm run buil:all", ""),  # npm suggests it
        ("make tests", "no target tests; the nearest: test"),
        ("make -C web zzz", "no target zzz; there are: bundle"),
        ("make broken", ""),  # a prerequisite is missing
    ],
)
def test_a_missing_script_or_target(repository, command, expected):
    lay("package.json", text='{"scripts": {"build:all": "true", "check:types": "true"}}')
    lay("web/package.json", text='{"scripts": {"e2e": "true"}}')
    lay("Makefile", text="test:\n\ttrue\nbroken: tset\n")
    lay("web/Makefile", text="bundle:\n\ttrue\n")
    call = ran(command)
    assert told(call) == ("" if "Did you mean" in call.output else expected)


@pytest.mark.parametrize(
    ("command", "output", "installed", "expected"),
    [  # constructed from the messages in the sources of the BSD tools
        ("grep -oP 'a\\K.' f", "grep: invalid option -- P\nusage: grep [-abcd]", [], "grep -E"),
        ("grep -P x f | head", "grep: invalid option -- P", ["rg"], "rg -P"),
        ("grep -P x f", "grep: invalid option -- P", ["rg", "ggrep"], "ggrep"),
        ("sed -i s/a/b/ f.txt", 'sed: 1: "f.txt": invalid command code f', [], "sed -i ''"),
        ("sed -i s/a/b/ test.c", "sed: 1: \"test.c\": undefined label 'est.c'", ["gsed"], "sed -i ''"),
        ("date -d yesterday", "date: illegal option -- d", [], "date -v-1d"),
        ("x=$(stat -c %s f); echo $x", "stat: illegal option -- c", [], "stat -f"),
        ("timeout 5 ./run", "(eval):1: command not found: timeout", [], "alarm"),
        ("timeout 5 cat f", "bash: line 1: timeout: command not found", ["gtimeout"], "gtimeout"),
        ("grep -Q x f", "grep: invalid option -- 'Q'", ["ggrep"], None),  # GNU's own
        ("sed 'k' f", 'sed: 1: "k": invalid command code k', ["gsed"], None),
        ("sed -i '' 'k' f", 'sed: 1: "k": invalid command code k', ["gsed"], None),
        ("cat ci.log; false", "date: illegal option -- d", [], None),
    ],
)
def test_gnu_flags_on_bsd(home, project, command, output, installed, expected):
    note = told(finished(command, 1, output, PATH=programs(home, *installed)))
    assert expected in note and "\n" not in note if expected else note == ""


def test_a_program_off_the_path(home, project):
    assert told(ran("staticlint ./...")) == ""
    lay(home / "go/bin/staticlint", mode=0o755)
    assert told(ran("staticlint ./... 2>&1 | head")) == "staticlint is not on PATH, but at ~/go/bin/staticlint"


def test_dependencies_that_were_never_installed(project):
    lay("package-lock.json")
    assert "npm ci" in told(ran("sh -c 'vitest9 run'"))
    lay("node_modules/x")
    assert told(ran("sh -c 'vitest9 run'")) == ""


def test_a_lock_of_git(repository):
    lay(".git/index.lock")
    call = ran("git add api")
    with subprocess.Popen(["git", "--version"], stdout=subprocess.DEVNULL) as ended:
        os.waitid(os.P_PID, ended.pid, os.WEXITED | os.WNOWAIT)  # a zombie, as in a container with no init
        assert "no git process" in told(call)
    Path(".git/index.lock").unlink()
    assert "gone" in told(call)


def test_a_users_remedy(home, project):
    skill = """[[skill]]\nname = "db"\noutput = 'no database (?P<name>\\w+)'\nfile = "{name}.sql"\nmessage = "load {file}" """
    lay(home / ".config/rtk/skills/mine.toml", text=skill)
    lay("shop.sql")
    call = finished("./app", 1, "no database shop")
    assert told(call) == "load shop.sql" and call.events == [("remedy", "db")]
    assert told(finished("./app", 1, "no database other")) == ""
    assert told(finished("./app", 0, "no database shop")) == ""
    assert told(finished("./app", 1, "no database shop", RTK_SKILLS="0")) == ""
    call = finished("./app", 1, "no database shop")
    call.recorded = True
    assert told(call) == ""
    manage(skills, "disable", "db")
    assert told(finished("./app", 1, "no database shop")) == ""


def test_a_conversation_gets_a_remedy_once(project):
    def note(session):
        return told(finished("pip install x", 1, "error: externally-managed-environment\n"), session)

    assert "venv" in note("one") and note("one") == "" and "venv" in note("two")
