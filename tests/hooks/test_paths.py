import pytest

from tests.hooks.corrections import hook, lay
from tests.support import ok, sh


@pytest.fixture
def web(project, monkeypatch):
    lay("web/src/a.ts", "web/src/a b.ts", "web/README.md", "api/b.py", "README.md", "web/t/test_a.py")
    ok("git init -q --template= && git add . && git commit -qm Start")
    monkeypatch.chdir("web")


@pytest.mark.parametrize(
    ("typed", "repaired"),
    [
        ("cd web && ls", "cd . && ls"),
        ("cd ./web/ && ls", "cd . && ls"),
        ("cd web/src && cat a.ts", "cd src && cat a.ts"),
        ("cd src && cd web/t && ls", "cd src && cd ../t && ls"),
        ("cd web && cat web/src/a.ts", "cd . && cat src/a.ts"),
        ("cat 'web/src/a b.ts' | wc -l", "cat 'src/a b.ts' | wc -l"),
        ("git add web/src/a.ts api/b.py", "git add src/a.ts ../api/b.py"),
        ("git diff HEAD web/src/a.ts", "git diff HEAD src/a.ts"),
        ("grep -rLn web/src web/src/", "grep -rLn web/src src/"),
        ("sed -n 1,5p web/src/a.ts", "sed -n 1,5p src/a.ts"),
        ("find web/src -name '*.ts'", "find src -name '*.ts'"),
        ("pytest -k web web/t/test_a.py::test_x", "pytest -k web t/test_a.py::test_x"),
    ],
)
def test_repaired(web, typed, repaired):
    reply = hook(f"{typed} | tail")
    assert reply.command == f"{repaired} | tail" and "already in" in reply.note


@pytest.mark.parametrize(
    "typed",
    [
        "cd api",
        "cd web/none",
        "cd web && rm -rf src",
        "cd web 2>/dev/null; ls",
        "cd web || mkdir web",
        "mkdir web && cd web",
        "if cd web; then ls; fi",
        "cat web/src/a.ts README.md",
        "cat web/src/a.ts web/src/none.ts",
        "cat web/src/a.ts > src/a.ts",
        "grep web/src/a.ts README.md",
        "grep -e web/src/a.ts -r src",
        "git log -S web/src/a.ts",
        "git log web",
        "git commit -m web/src/a.ts",
        "sed -i s/a/b/ web/src/a.ts",
        "find web/src -delete",
        "rm web/src/a.ts",
        "echo web/src/a.ts",
    ],
)
def test_left_alone(web, typed):
    reply = hook(typed)
    assert "already in" not in reply.note and reply.command.count("web") == typed.count("web")


def test_a_package_named_like_its_repository_is_not_the_root(web, project, monkeypatch):
    monkeypatch.chdir(project)
    assert not hook("wc project/README.md").note


def test_a_path_that_git_still_knows(web):
    lay("web/src/a.ts")
    ok("git add . && git commit -qm Inner && rm -r web")
    assert hook("git add web/src/a.ts").command == "git add web/src/a.ts"
    assert sh("git add web/src/a.ts").returncode == 0


def test_an_empty_result_gets_only_a_hint(web):
    reply = hook("git diff -- web/src/a.ts")
    assert reply.command == "git diff -- web/src/a.ts" and "`src/a.ts`" in reply.note
