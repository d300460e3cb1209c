import os
import sqlite3
from pathlib import Path

import pytest

from rtk.bin.manage import skills
from rtk.core import trust
from rtk.hooks.turns.skills import database, files
from rtk.hooks.turns.skills.skill import DEFAULTS
from tests.hooks.corrections import hook, lay, manage
from tests.support import ROOT, sh

SKILL = '[[skill]]\nname = "gmake"\ncommand = "mk all"\naction = "rewrite"\nreplace = "gmk all"\n'


@pytest.fixture
def own(home, project):
    return home / ".config/rtk/skills/mine.toml"


def only(home, *programs):
    lay(*(home / "bin" / name for name in programs), mode=0o755)
    return str(home / "bin")


def test_a_program_that_comes_and_goes(home, project):
    path = only(home, "python3")
    assert hook("python  'a b.py'", PATH=path).command == "python3  'a b.py'"
    only(home, "python")
    assert hook("python a.py", PATH=path).command == "python a.py"
    (home / "bin/python").unlink()
    assert hook("python a.py", PATH=path).command == "python3 a.py"


@pytest.mark.parametrize(
    ("before", "corrected"),
    [
        ("conda activate ml", False),
        ("module load python", False),
        ("myenv", False),
        ("tool run", True),
        ("python -V", True),
    ],
)
def test_an_earlier_shell_function_may_have_changed_the_path(home, project, before, corrected):
    reply = hook(f"{before} && python a.py", PATH=only(home, "python3", "conda", "tool"))
    assert reply.command.endswith("python3 a.py") == corrected


def test_compose_is_rewritten_only_where_the_plugin_is_found(home, project, monkeypatch):
    path, access = only(home, "docker"), os.access
    monkeypatch.setattr(os, "access", lambda name, mode: not name.startswith(("/usr", "/opt")) and access(name, mode))
    reply = hook("docker-compose up", PATH=path)
    assert reply.command == "docker-compose up" and "docker compose" in reply.note
    lay(home / ".docker/cli-plugins/docker-compose")
    assert hook("docker-compose up", PATH=path).command == "docker compose up"


@pytest.mark.parametrize(
    ("command", "hinted"),
    [
        ("git commit --amend", True),
        ("git rebase -i HEAD~2", True),
        ("git tag -a v1", True),
        ("git merge --continue", True),
        ("git commit -am done", False),
        ("git commit --amend --no-edit", False),
        ("GIT_EDITOR=true git rebase --continue", False),
        ("git tag v1", False),
    ],
)
def test_editor_hints(project, command, hinted):
    reply = hook(command)
    assert reply.command == command and ("editor" in reply.note) == hinted


def test_priority_and_confidence(own):
    better = SKILL.replace("gmake", "better").replace("gmk", "bmk") + "priority = 51\n"
    lay(own, text=SKILL + better)
    assert hook("mk all -k").command == "bmk all -k"
    lay(own, text=SKILL + "confidence = 0.5")
    reply = hook("mk all")
    assert reply.command == "mk all" and "gmk all" in reply.note


def test_wildcards(own):
    lay(own, text='[[skill]]\nname = "w"\ncommand = "mk* test:*"\nmessage = "slow"')
    assert "slow" in hook("mk2 test:e2e").note
    assert not hook("mk2 build").note


def test_a_rewrite_meets_the_safety_rules(own):
    lay(own, text=SKILL.replace("gmk all", "rm"))
    lay("precious")
    assert "rtk run" in hook("mk all precious").raw["updatedInput"]["command"]


def test_a_folder_skill_keeps_paths_and_moves_nothing_destructive(own, project):
    lay(own, text='[[skill]]\nname = "f"\ncommand = "mk"\naction = "rewrite"\nfolder = "sub"')
    lay("sub/file", "here.txt")
    assert hook("mk all").command == f"cd {project}/sub && mk all"
    assert hook("mk all", "gemini").raw["tool_input"]["dir_path"] == f"{project}/sub"
    for command in ("mk clean", "mk here.txt", "mk $GOAL"):
        assert hook(command).command == command


def test_a_projects_file_needs_trust_for_each_text(project):
    path = project / ".rtk/skills/team.toml"
    lay(path, text=SKILL)
    assert hook("mk all").command == "mk all"
    assert "untrusted" in manage(skills, "show", "gmake")
    assert "rtk trust" in manage(skills, "enable", "gmake", status=1)
    assert "team.toml" in sh("rtk trust", stdin="n\n").stdout
    trust.record({str(path): SKILL})
    assert hook("mk all").command == "gmk all"
    lay(path, text=SKILL.replace("gmk", "evil"))
    assert hook("mk all").command == "mk all"


@pytest.mark.parametrize(
    "data",
    [
        SKILL.replace("\n", "\r\n").encode("utf-8-sig"),
        SKILL.encode("utf-16"),
        SKILL.replace('"mk all', '"mk\xa0all').encode(),
        ("# café\n" + SKILL).encode("cp1252"),
        SKILL.replace(" ", "\xa0").encode(),
        f"```toml\n{SKILL}```\n".encode(),
        (SKILL + 'priority = "70"\nconfidence = "0.95"\nenabled = "Yes"\nexact = 1').encode(),
        SKILL.replace("rewrite", "ｒｅｗｒｉｔｅ.").encode(),
        SKILL.replace("[[skill]]", "[skill]").encode(),
        SKILL.replace("[[skill]]", "[[Skills]]").replace('action = "rewrite"', 'Action = "Rewrite "').encode(),
    ],
)
def test_files_as_people_save_them(own, data):
    lay(own)
    own.write_bytes(data)
    assert files.check(str(own)) == []
    assert hook("mk all").command == "gmk all"


@pytest.mark.parametrize(
    ("broken", "problem"),
    [
        ('name = "x"\ncomand = "a"', "unknown key comand"),
        ('name = "x"\ncommand = "a \'"\nmessage = "m"', "quotation"),
        ('name = "x"\ncommand = "a"\npriority = "high"', "a whole number"),
        ('name = "x"\ncommand = "a"\naction = "rewrite"', "needs `replace`"),
        ('name = "x"\noutput = "a("\nmessage = "m"', "bad regular expression"),
        ('name = "x"\noutput = "a"\nmessage = "m"\nlook_up = "web"', "look_up must be"),
        ('name = "x"\noutput = "a"\nreplace = "b"', "rewrites nothing"),
        ('name = "gmake"\ncommand = "a"\nmessage = "m"', "used twice"),
    ],
)
def test_a_broken_skill_is_named_and_spares_the_others(own, broken, problem):
    lay(own, text=f"{SKILL}[[skill]]\n{broken}")
    lay(own.with_name("garbage.toml"), text="= [")
    [found] = files.check(str(own))
    assert found.startswith(f"{own}:6: ") and problem in found
    assert hook("mk all").command == "gmk all"
    assert problem in manage(skills, "list")


def test_managing(own):
    lay(own, text=SKILL)
    hook("mk all")
    hook("mk all")
    [row] = [line.split() for line in manage(skills, "list").splitlines() if line.startswith("gmake")]
    assert row[1:4] == ["on", "rewrite", "2"]
    manage(skills, "disable", "gmake")
    assert hook("mk all").command == "mk all" and "mk all" not in manage(skills, "export")
    manage(skills, "enable", "gmake")
    assert hook("mk all").command == "gmk all"
    assert "no skill" in manage(skills, "show", "nothing", status=1)
    exported = manage(skills, "export")
    lay(own, text=exported)
    assert files.check(str(own)) == [] and len(files.load(str(own))) == exported.count("[[skill]]")
    assert sqlite3.connect(database.path_of()).execute("PRAGMA journal_mode").fetchone() == ("wal",)


@pytest.mark.parametrize("content", ["", "not a database " * 100])
def test_a_corrupt_database_does_not_stop_the_hook(own, content):
    lay(own, text=SKILL)
    lay(database.path_of(), text=content)
    assert hook("mk all").command == "gmk all"
    if content:
        assert "move it away" in manage(skills, "disable", "gmake", status=1)


def test_a_locked_database_is_what_it_last_was(own):
    lay(own, text=SKILL)
    manage(skills, "disable", "gmake")
    assert hook("mk all").command == "mk all"
    holder = database.connect()
    holder.executescript("PRAGMA locking_mode = EXCLUSIVE; INSERT INTO switches VALUES ('x', 1); BEGIN EXCLUSIVE")
    assert hook("mk all").command == "mk all"
    assert "rtk git status" in sh("rtk hook check 'git status'").stdout
    holder.close()


def test_the_docs_name_every_skill_and_key():
    page = (ROOT / "docs/skills.md").read_text()
    names = [skill.name for path in Path(ROOT, "rules/skills").glob("*.toml") for skill in files.load(str(path))]
    assert [name for name in (*names, *DEFAULTS) if f"`{name}`" not in page] == []
