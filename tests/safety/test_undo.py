import json
import os
import time

import pytest

from rtk.core.paths import project_root
from rtk.safety.save.journal import CannotSave
from rtk.safety.save.remove import refuse_the_irreparable
from tests.safety.calls import undo
from tests.safety.helpers import agent, contents, tree, undo_id
from tests.support import ok, sh


@pytest.fixture
def files(project):
    ok("mkdir d; echo A > a; echo B > b; echo F > d/f")
    return tree(project)


@pytest.fixture
def trash(home):
    return home / ".local/share/Trash"


def test_rm_goes_to_the_os_trash_with_one_line(files, project, trash):
    done = agent("rm a", merge=False)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert (trash / "files/a").read_text() == "A\n"
    assert f"Path={project}/a\n" in (trash / "info/a.trashinfo").read_text()
    undo()
    assert tree(project) == files
    assert os.listdir(trash / "info") == []


def test_a_plain_rm_loads_no_heavy_library(files):
    ok("rtk run -c 'rm a'")
    imported = ok("python -X importtime $(command -v rtk) run -c 'rm b'")
    assert "rtk.safety.save.trash" in imported
    assert not [name for name in ("plumbum", "yaml", "click", "tree_sitter", "shutil") if f" {name}" in imported]


def test_repeated_undos_go_further_back(files, project):
    for command in ("rm a", "cp d/f b", "rm -r d"):
        ok(f"rtk run -- {command}")
    for _ in range(3):
        assert "overwrote" not in ok("rtk undo")
    assert tree(project) == files
    assert sh("rtk undo").returncode == 1


def test_a_later_command_of_the_call_that_could_not_record_its_end(files, project, home):
    """As on a full disk, or after a kill."""
    ok("rtk run -- rm a; rtk run -- cp d/f b; :")
    [record] = (home / ".local/share/rtk/undo/v1").glob("*.jsonl")
    record.write_text(record.read_text().rpartition('\n{"kind": "finished"')[0])
    undo()
    assert tree(project) == files


def test_an_empty_git_folder_above_is_no_repository(files, project, home):
    """Codex's sandbox has one in /tmp while any of its commands runs."""
    ok("rtk run -- rm a; mkdir ~/.git")
    ok("rtk run -- cp d/f b")
    assert project_root(str(project)) == str(project)
    ok("rmdir ~/.git; rtk undo; rtk undo")
    assert tree(project) == files


@pytest.mark.parametrize("command", ["rm a", "cp b a", "truncate -s0 a"])
def test_later_work_is_saved_and_the_undo_can_be_undone(files, project, command):
    ok(f"rtk run -- {command}")
    ok("sleep 0.02; echo later > a")
    later = tree(project)
    assert "a has changed since" in undo(status=1)
    assert tree(project) == later
    assert "overwrote" in undo("--force")
    assert tree(project) == files
    undo()
    assert tree(project) == later


def test_many_files_and_their_folders_come_back_after_find_delete(project, trash):
    ok("mkdir -p d/{1..3}; for n in {1..30}; do echo $n | tee d/{1..3}/$n; done; echo kept > d/1/keep")
    before = tree(project)
    assert "cannot delete 'd/1'" in sh("rtk run -- find d -mindepth 1 ! -name keep -delete").stdout
    assert (ok("find d | sort").split(), trash.exists()) == (["d", "d/1", "d/1/keep"], False)
    undo()
    assert tree(project) == before


def test_an_older_save_by_id(files):
    first = undo_id(ok("rtk run -- rm a"))
    ok("rtk run -- rm b")
    assert first in ok("rtk undo --list")
    ok(f"rtk undo {first}")
    assert sorted(os.listdir()) == ["a", "d"]
    assert "already" in sh(f"rtk undo {first}").stdout
    assert "no save" in sh("rtk undo zzzzzzz").stdout


def test_the_project_that_the_user_came_from_is_not_this_one(files, home):
    (home / "other").mkdir()
    client = "import subprocess; subprocess.run(['bash', '-c', 'rtk run -- rm a; true'])"
    ok(f'python -c "{client}"', OLDPWD=str(home / "other"))
    assert sh("cd ../other; rtk undo").returncode == 1
    ok("cd d; rtk undo")
    assert os.path.exists("a")


@pytest.mark.parametrize("command", ["cp -i a b", "mv -i a b", "cp -u old b", "truncate -s nonsense a", "rm -i a"])
def test_a_command_that_destroys_nothing_leaves_no_save(files, command):
    ok("touch -d 2001-01-01 old")
    assert "rtk" not in sh(f"rtk run -- {command}").stdout
    assert "nothing to undo" in sh("rtk undo").stdout


def test_a_copy_that_keeps_size_and_date_is_still_saved(files, project):
    ok("touch -r a b; rtk run -- cp -p a b")
    undo()
    assert tree(project) == files


def test_a_file_that_is_still_being_written(files):
    ok("exec 3>> a; rtk run -- rm a; echo more >&3")
    undo()
    assert ok("cat a") == "A\nmore\n"


def test_removing_the_folder_that_the_shell_is_in(files, project):
    assert sh('cd d; rtk run -- rm -r "$PWD" ../a; touch new').returncode == 1
    assert os.listdir() == ["b"]
    undo()
    assert tree(project) == files


def test_an_emptied_trash_is_reported(files, trash):
    first = undo_id(ok("rtk run -- rm a"))
    ok(f"rm {trash}/*/*; echo other > a; rtk run -- rm a")
    done = sh(f"rtk undo {first}")
    assert (done.returncode, os.path.exists("a")) == (1, False)
    assert "no longer in the trash" in done.stdout


def test_pruning_by_age_and_purging_spare_the_users_own_trash(files, home, trash):
    old = undo_id(ok("rtk run -- rm a"))
    (trash / "files/mine").write_text("mine")
    store, long_ago = home / ".local/share/rtk/undo/v1", time.time() - 30 * 86400
    for name in (f"{old}.jsonl", "pruned"):
        os.utime(store / name, (long_ago, long_ago))
    ok("rtk run -- rm b")
    assert contents(trash / "files") == {b"mine", b"B\n"}
    ok("rtk undo --purge")
    assert contents(trash) == {b"mine"}
    assert os.listdir(store) == ["pruned"]


def test_pruning_by_size_keeps_the_newest(project, trash):
    for name in "abc":
        ok(f"head -c 2000000 /dev/zero > {name}; rtk run -- rm {name}", RTK_KEEP_MB="1")
    assert os.listdir(trash / "files") == ["c"]


def test_a_record_that_came_with_a_project_cannot_delete_other_files(files, project):
    store = project / ".rtk/undo/v1"
    store.mkdir(parents=True)
    entry = {"kind": "removed", "id": "1", "path": "x", "saved": f"{project}/a", "info": f"{project}/b", "time": 1}
    (store / "aaaaaaa.jsonl").write_text(json.dumps(entry))
    ok("rtk undo --purge")
    assert tree(project, skip=[".rtk"]) == files


@pytest.mark.parametrize("paths", [["/"], ["{home}"], ["{home.parent}"], ["{home}/project", "{home}/docs"]])
def test_what_cannot_be_repaired_is_refused(project, home, paths):
    (home / "docs").mkdir()
    with pytest.raises(CannotSave):
        refuse_the_irreparable([path.format(home=home) for path in paths], recursive=True)
    refuse_the_irreparable([f"{home}/docs"], recursive=True)


@pytest.mark.parametrize("command", ["rm -rf ~/*", "cd && rm -r ./*/", "find ~ -delete", "find ~/* -type f -delete"])
def test_wiping_the_scratch_home_is_refused(files, project, command):
    done = agent(command)
    assert (done.returncode, tree(project)) == (2, files)
    assert "RTK_SAFE_COMMANDS=0" in done.stdout
