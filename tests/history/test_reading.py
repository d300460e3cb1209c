"""`rtk history` and `rtk show`, over what the real hooks have recorded."""

import contextlib
import json
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

from tests.calls import edit, prompt, write
from tests.history.helpers import newest, repository, rows, rtk, shell
from tests.safety.helpers import UNPRIVILEGED, tree
from tests.support import ok

pytestmark = pytest.mark.needs("git")


@pytest.fixture(autouse=True)
def _repository(project):
    repository()


def kinds_and_files(*args, **options):
    return [(row["kind"], row["files"]) for row in rows(*args, **options)]


def reverse(patch):
    done = subprocess.run(["git", "apply", "-R"], input=patch, capture_output=True)
    assert done.returncode == 0, done.stderr


def test_the_listing_groups_entries_under_their_prompts():
    prompt("Fix a.\nSecond line")
    edit("a.txt", "one", "two\nthree")
    shell("git status; echo 1 > brief; rm brief; mkdir __pycache__; touch __pycache__/a.pyc server.log")
    prompt("Tidy up.")
    shell("mv a.txt c.txt && rm b.txt; false")
    Path("list.txt").write_text("mine\n")
    shell("git commit -qam tidy")
    listing = re.sub(r"\w{7}  \d\d:\d\d", "ID  TIME", rtk("history").stdout)
    assert re.sub(r"at \w{7}", "at COMMIT", listing).splitlines() == [
        "ID  TIME  claude   > Tidy up.",
        "  ID  TIME  claude   $ git commit -qam tidy",
        "                             git: branch main at COMMIT",
        "  ID  TIME  outside  list.txt +1 -60",
        "  ID  TIME  claude   $ mv a.txt c.txt && rm b.txt; false  status 1",
        "                             b.txt deleted -1",
        "                             a.txt -> c.txt",
        "",
        "ID  TIME  claude   > Fix a.",
        "  ID  TIME  claude   Edit  a.txt +2 -1",
    ]


def test_two_conversations_keep_their_own_prompts():
    prompt("First", session="aaaa")
    prompt("Second", session="bbbb")
    for number in range(2):
        write("a.txt", f"{number}\n", session="aaaa")
        write("b.txt", f"{number}\n", session="bbbb")
    lines = [line.split(maxsplit=2)[2] for line in rtk("history").stdout.splitlines() if line]
    assert lines == [
        *("claude:bbbb  > Second", "claude:bbbb  Write  b.txt +1 -1", "claude:bbbb  Write  b.txt +1 -1"),
        *("claude:aaaa  > First", "claude:aaaa  Write  a.txt +1 -1", "claude:aaaa  Write  a.txt +1 -1"),
    ]


def test_one_file_is_followed_through_renames(monkeypatch):
    edit("list.txt", "\n3\n", "\nthree\n")
    edit("a.txt", "one", "other")
    shell("mkdir d; mv list.txt d/moved.txt; sed -i s/^4$/four/ d/moved.txt; echo two > b.txt")
    write("list.txt", "another file of the old name\n")
    shell("mv d e")
    expected = [
        ("shell", ["d/moved.txt", "e/moved.txt"]),
        ("shell", ["list.txt", "d/moved.txt"]),
        ("edit", ["list.txt"]),
    ]
    assert kinds_and_files("e/moved.txt") == kinds_and_files("e") == kinds_and_files("*/moved.*") == expected
    monkeypatch.chdir("e")
    assert kinds_and_files("moved.txt") == expected
    assert "../list.txt -> ../d/moved.txt +1 -1" in rtk("history", "moved.txt").stdout
    assert "no change to absent" in rtk("history", "absent").stderr


def test_a_rename_by_the_user_just_before_an_edit():
    edit("list.txt", "\n3\n", "\nthree\n")
    shell("mkdir d; mv list.txt d; mv d e")
    os.rename("e/list.txt", "e/last.txt")
    edit("e/last.txt", "three", "3")
    renames = [("outside", ["e/list.txt", "e/last.txt"]), ("shell", ["list.txt", "e/list.txt"])]
    assert (
        kinds_and_files()
        == kinds_and_files("e/last.txt")
        == [("edit", ["e/last.txt"]), *renames, ("edit", ["list.txt"])]
    )


def test_what_a_server_keeps_rewriting_is_not_listed():
    ok("echo routes.json > .git/info/exclude; echo 0 > routes.json")
    for number in range(1, 5):
        shell(f"echo {number} > a.txt")
        ok(f"echo {number} > routes.json")
    shell("echo by the agent > routes.json")
    ok("echo 5 > routes.json")
    assert kinds_and_files() == [("shell", ["routes.json"]), *[("shell", ["a.txt"])] * 4]


def test_a_log_that_a_call_changes_by_name_is_listed():
    Path("notes.log").write_text("mine\n")
    shell("echo more >> notes.log")
    assert kinds_and_files() == [("shell", ["notes.log"])]


def test_since_and_limit_narrow_it():
    write("a.txt", "1")
    write("a.txt", "2")
    assert [len(rows("--since", age)) for age in ("10m", "2 hours ago", "2001-01-01", "0s", "2999-01-01")] == [
        2,
        2,
        2,
        0,
        0,
    ]
    assert "newest 1 entries" in rtk("history", "-n1").stdout
    assert "10m" in rtk("history", "--since", "soon", status=2).stderr


def test_the_patch_of_a_call_takes_it_back():
    ok(r"printf 'a\r\nb\r\n' > dos; printf 'x\0y' > blob; ln -s a.txt link; mkdir d; echo 1 > d/f; echo 2 > file")
    before = tree(".", skip=[".git"])
    shell(
        r"printf 'a\r\nc' > dos; printf 'z\0' > blob; rm link; echo 1 > link; chmod +x a.txt; : > empty; "
        r"""mv list.txt 'sp ace"'; echo new > "$(printf 'caf\351')"; rm -r d file; echo 3 > d; mkdir file; echo 4 > file/f"""
    )
    reverse(rtk("show", newest()).stdout_bytes)
    assert tree(".", skip=[".git"]) == before


def test_a_prompts_patch_leaves_out_what_the_user_did_meanwhile(home):
    prompt("Do it.")
    key = newest()
    edit("list.txt", "\n3\n", "\nthree\n")
    ok("sed -i s/^30$/mine/ list.txt")
    shell("sed -i s/^50$/fifty/ list.txt; rm b.txt")
    write(home / "notes.md", "outside the project\n")
    patch = rtk("show", key).stdout_bytes
    assert b"+mine" not in patch and b"# +outside the project" in patch
    assert "b.txt" not in rtk("show", key, "--", "list.txt").stdout
    assert "matches a.txt" in rtk("show", key, "--", "a.txt", status=1).stderr
    reverse(patch)
    assert ok("git diff --stat=80 | tail -1").strip() == "1 file changed, 1 insertion(+), 1 deletion(-)"
    assert "+mine" in rtk("show", "--from", key).stdout


def test_a_file_as_it_was_before_an_entry():
    edit("a.txt", "one", "two")
    first = newest()
    shell("mv a.txt c.txt; echo later > b.txt; echo made > new.txt")
    second = newest()
    assert rtk("show", f"{first}:a.txt").stdout == rtk("show", f"{first}:b.txt").stdout == "one\n"
    assert rtk("show", f"{second}:a.txt").stdout == rtk("show", f"{second}:c.txt").stdout == "two\n"
    assert rtk("show", f"{first[:5].upper()}:./list.txt").stdout == ok("seq 60")
    for absent in ("new.txt", "/etc/hostname", "../.bashrc"):
        assert "has no file" in rtk("show", f"{second}:{absent}", status=1).stderr
    assert "no entry zzzzzzz" in rtk("show", "zzzzzzz", status=1).stderr
    assert "is a path" in rtk("show", "b.txt", status=1).stderr


def test_what_the_user_saved_before_a_point_is_not_after_it():
    shell("echo two > a.txt")
    ok("echo mine > b.txt; sleep 0.05")
    edit("a.txt", "two", "three")
    key = next(row["id"] for row in rows() if row["kind"] == "edit")
    assert "mine" not in rtk("show", "--from", key).stdout
    assert rtk("show", f"{key}:b.txt").stdout == "mine\n"
    assert rtk("show", "--from", key, "--stat").stdout == "a.txt +1 -1\n"
    assert [kind for kind, _ in kinds_and_files()] == ["edit", "outside", "shell"]
    rtk("undo", "--to", key, "--others")
    assert ok("cat a.txt b.txt") == "two\nmine\n"


def test_a_call_that_only_a_saver_recorded(home):
    shell("echo two > a.txt")
    (home / "elsewhere").write_text("far\n")
    ok("rtk run -c 'rm b.txt ../elsewhere'")
    assert kinds_and_files() == [("shell", [f"{home}/elsewhere", "b.txt"]), ("shell", ["a.txt"])]
    assert rtk("show", f"{newest()}:b.txt").stdout == "one\n"
    reverse(rtk("show", newest()).stdout_bytes)
    assert Path("b.txt").read_text() == "one\n"


def test_each_overwrite_outside_the_project_has_its_own_diff(home):
    (home / "far").write_text("1\n")
    for number in (2, 3):
        shell(f"echo {number} > ~/far")
    newer, older = (row["id"] for row in rows("../far"))
    assert rtk("show", older).stdout.endswith("-1\n+2\n")
    assert rtk("show", newer).stdout.endswith("-2\n+3\n")
    ok("sleep 0.02; echo mine > ~/far")
    assert "mine" not in rtk("show", newer).output
    assert rtk("show", f"{newer}:~/far").stdout == "2\n"


def test_staging_is_listed_and_a_refreshed_index_is_not():
    shell("touch a.txt; sh -c 'git status'")
    assert rows() == []
    write("a.txt", "two\n")
    shell("git add a.txt")
    assert "git: index changed" in rtk("history").stdout


def test_an_agent_is_shown_no_denied_file_under_any_name(home):
    Path(".claude").mkdir()
    Path(".claude/settings.json").write_text(json.dumps({"permissions": {"deny": ["Read(./.env)"]}}))
    Path(".env").write_text("TOKEN=made-up-1\n")
    Path("rotate.sh").write_text("echo TOKEN=made-up-2 >> .env; echo two > a.txt; mv .env moved")
    os.symlink(".", "link")
    write(home / "private", "made-up-3\n", session="other")
    first = newest()
    shell("sh rotate.sh")
    key = newest()
    forms = [[key], [key, "--", "moved"], ["--from", first], [first], [f"{key}:.env"], [f"{key}:moved"]]
    for form in [*forms, [f"{key}:link/.env"], [f"{key}:{home}/private"]]:
        assert "made-up" not in rtk("show", *form, by="one", status=None).output, form
    shown = rtk("show", key, by="one")
    assert "+two" in shown.stdout and ".env" in shown.stderr
    assert "made-up-2" in rtk("show", key).stdout
    assert "made-up-3" in rtk("show", first, by="other").stdout


def test_an_agent_sees_nothing_of_another_project(home, monkeypatch):
    prompt("A private plan", session="theirs")
    write("a.txt", "their work\n", session="theirs")
    key = newest()
    (home / "second").mkdir()
    monkeypatch.chdir(home / "second")
    repository()
    assert "no entry" in rtk("show", key, status=1).stderr
    said = shell(f"cd ../project; rtk history; rtk show {key}", CLAUDECODE="1").said
    assert "no entry" in said and "private" not in said and "their work" not in said


def test_the_history_goes_with_the_folder_and_not_its_path(project, monkeypatch):
    shell("rm a.txt")
    project.rename(project.with_name("renamed"))
    assert kinds_and_files() == [("shell", ["a.txt"])]
    project.mkdir()
    monkeypatch.chdir(project)
    repository()
    assert rows() == []


def test_a_repository_in_a_folder_of_several(home, monkeypatch):
    (home / "work/app").mkdir(parents=True)
    monkeypatch.chdir(home / "work/app")
    repository()
    monkeypatch.chdir("..")
    prompt("Change both.")
    write("notes.md", "beside it\n")
    edit("app/a.txt", "one", "two")
    shell("cd app && git commit -qam two")
    monkeypatch.chdir("app")
    shell("echo two > b.txt")
    assert kinds_and_files() == [("shell", ["b.txt"]), ("shell", []), ("edit", ["a.txt"]), ("prompt", [])]
    assert rtk("show", "prompt", "--stat", "--", ".").stdout == "a.txt +1 -1\nb.txt +1 -1\n"
    monkeypatch.chdir("..")
    assert [files for _, files in kinds_and_files()] == [["app/b.txt"], [], ["app/a.txt"], ["notes.md"], []]


def test_a_store_that_is_read_only_can_be_read(home):
    shell("echo two > a.txt")
    key = newest()
    ok("chmod -R a-w ~/.local/share/rtk")
    try:
        shown = ok(f"{UNPRIVILEGED} sh -ec 'rtk history; rtk show --from {key}'")
    finally:
        ok("chmod -R u+w ~/.local/share/rtk")
    assert "a.txt +1 -1" in shown and "+two" in shown


def on_a_terminal(command):
    leader, follower = pty.openpty()
    env = os.environ | {"TERM": "xterm", "PAGER": "sed s/^/paged:/"}
    child = subprocess.Popen(command, shell=True, stdin=follower, stdout=follower, stderr=follower, env=env)
    os.close(follower)
    seen = b""
    with open(leader, "rb", buffering=0) as terminal, contextlib.suppress(OSError):  # Linux ends it with an error
        while data := terminal.read(4096):
            seen += data
    assert child.wait() == 0, seen
    return seen.decode()


def test_a_terminal_gets_colour_and_a_pager_and_no_control_from_users_text():
    control = "\x1b]0;title\x07\x9b2J\u202e\r!"
    prompt(f"say {control}")
    key = newest()
    write(f"name{control}", f"line {control}\n")
    shell(f"echo '{control}' >> a.txt")
    write("a.txt", "last\n")
    seen = on_a_terminal(f"rtk history && rtk show {key} && rtk show {newest()}:a.txt")
    assert "paged:\x1b[33m" in seen and "\x1b[32m+line \\x1b]0;title" in seen
    assert re.sub(r"\x1b\[\d+m|\r\n", "", seen).isprintable()


def test_completion_offers_ids_and_points():
    write("a.txt", "two")
    key = newest()
    for words, expected in (("show", key), ("undo", key), ("undo --to", "prompt"), ("show --from", "green")):
        line = f"COMP_WORDS='rtk {words} ' COMP_CWORD={len(words.split()) + 1} _RTK_COMPLETE=bash_complete rtk"
        assert f"plain,{expected}" in ok(line).split()
