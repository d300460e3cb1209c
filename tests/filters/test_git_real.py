"""The real git in real repositories: what an agent must still learn from the condensed output."""

import random
import re
import subprocess

import pytest

from rtk.filters.channel import Channel
from rtk.filters.contract import Run
from tests.filters.captures import filtered, select
from tests.support import ok, sh

pytestmark = pytest.mark.needs("git")

SHOP = """
git init -q -b main; git init -q --bare -b main ../origin.git; git remote add origin ../origin.git
seq -f 'row %g' 40 > table.txt; echo red > colour.txt
git add .; git commit -qm Begin; git push -qu origin main
"""
DIVERGE = """
git switch -qc blue; echo blue > colour.txt; git commit -qam 'Go blue'
git switch -q main; echo green > colour.txt; git commit -qam 'Go green'
"""
REMOTE_AHEAD = DIVERGE + "git push -q origin blue:main; git update-ref refs/remotes/origin/main main~1"


@pytest.fixture
def shop(project):
    ok(SHOP)


def git(*args, store=None):
    """The bare output and the condensed one. Text mode would turn CRLF into LF."""
    done = subprocess.run(["git", *args], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return done.stdout.decode(), filtered(["git", *args], done.stdout, done.returncode, store=store)


def short(*args, store=None):
    return git(*args, store=store)[1]


@pytest.mark.parametrize(
    ("start", "facts"),
    [
        ("git merge blue", ["merge in progress", "conflicts: both modified: colour.txt"]),
        ("git merge blue; git add .", ["still merging", "staged: M colour.txt"]),
        ("git rebase blue", ["rebase in progress", "Go green", "git rebase --continue", "both modified: colour.txt"]),
        ("git cherry-pick blue", ["cherry-picking commit", "both modified: colour.txt"]),
        ("git revert --no-edit HEAD~1", ["reverting commit", "deleted by them: colour.txt"]),
        ("git bisect start", ["bisecting", "clean"]),
        ("git branch -qu blue", ["diverged from blue: ahead 1, behind 1"]),
        ("true", ["on main, ahead of origin/main by 1"]),
    ],
)
def test_status_tells_what_is_in_progress(shop, start, facts):
    ok(DIVERGE)
    sh(start)
    shown = short("status")
    assert [fact for fact in facts if fact not in shown] == [], shown


def test_status_keeps_odd_names_apart(shop):
    ok("mkdir d; touch d/a; git add d; touch d/b d/c 'd/two words' d/é ' lead' 'x:'")
    assert short("status").splitlines()[2:] == [
        "untracked:",
        "d/: b c",
        "\t lead",
        "\td/two words",
        '\t"d/\\303\\251"',
        "\tx:",
    ]


@pytest.mark.parametrize(
    "setting", ["color.ui=always", "diff.noprefix=true", "diff.mnemonicPrefix=true", "diff.suppressBlankEmpty=true"]
)
@pytest.mark.parametrize("command", ["status", "diff", "log -p --stat", "show", "branch -a"])
def test_settings_of_layout_change_nothing(shop, setting, command):
    ok("sed -i.old 's/row 7$//; s/row 9$/nine/' table.txt; git commit -qam Edit; echo more >> table.txt")
    assert short("-c", setting, *command.split()) == short(*command.split())


@pytest.mark.parametrize(
    "command",
    ["-c status.short=true status", "-c format.pretty=fuller log", "-c format.pretty=%B log", "show HEAD:saved.patch"],
)
def test_other_layouts_pass_as_they_are(shop, command):
    ok("git show > saved.patch; git add .; git commit -qm Save -m Why; echo x >> table.txt")
    bare, shown = git(*command.split())
    assert shown == bare


def test_a_patch_shown_by_its_hash_is_content(shop):
    name = ok("echo x >> table.txt; git diff | git hash-object -w --stdin").strip()
    bare, shown = git("show", name)
    assert shown == bare


def test_a_translated_status_loses_nothing(shop, monkeypatch):
    monkeypatch.setenv("LANGUAGE", "de")
    ok("echo x >> table.txt; touch new.txt")
    bare, shown = git("status")
    assert "table.txt" in shown and "new.txt" in shown
    assert shown == bare or bare.startswith("On branch")


@pytest.mark.parametrize("seed", range(25))
def test_the_new_file_can_be_rebuilt_from_the_condensed_diff(project, seed):
    chance = random.Random(seed)
    texts = [
        "",
        "-- a/x",
        "++ b/x",
        "@@ -1 +1 @@",
        "diff --git a/x b/x",
        "\\ x",
        "def f():",
        "    x",
        "x\r",
        "\x1b[1mx",
    ]
    old = [chance.choice(texts) + chance.choice(["", str(at)]) for at in range(60)]
    new = list(old)
    for _ in range(chance.randint(1, 8)):
        at = chance.randrange(len(new))
        new[at : at + chance.randint(0, 3)] = [*chance.choices(texts, k=chance.randint(0, 2)), "new"][
            chance.randint(0, 1) :
        ]
    for name, lines in (("old", old), ("new", new)):
        (project / name).write_bytes("".join(f"{line}\n" for line in lines).encode())
    rebuilt, rest = [], iter(old)
    for line in short("diff", "--no-index", "old", "new").split("\n")[1:-1]:
        if found := re.match(r"@(\d+)", line):
            rebuilt += [next(rest) for _ in range(int(found[1]) - 1 - len(rebuilt))]
            continue
        if line[0] != "+":
            assert next(rest) == line[1:]
        if line[0] != "-":
            rebuilt.append(line[1:])
    assert [*rebuilt, *rest] == new


def test_changes_without_visible_lines_are_named(shop):
    ok(r"""
        printf 'a\n' > ends; printf 'a\n' > space; printf 'a\n' > last; echo 1 > tool; git add .; git commit -qm More
        printf 'a\r\n' > ends; printf 'a \n' > space; printf 'a' > last; chmod +x tool; printf '\0' > blob; touch ./-e
        git mv table.txt 'my table.txt'; ln -s tool link; git add .
        git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),lib"
    """)
    shown = short("diff", "--cached")
    for fact in (
        "./-e (new)\n", "blob (new, binary)\n", "ends\n@1 (LF -> CRLF)\n-a\n+a\r\n", "link (new, symlink)\n+tool\n",
        "+a\n\\ No newline at end of file\n", "lib (new, submodule)\n+Subproject commit",
        "table.txt -> my table.txt (renamed)\n",
        "space\n@1 (trailing whitespace)\n-a\n+a \n", "tool (mode 100644 -> 100755)\n",
    ):  # fmt: skip
        assert fact in shown


@pytest.mark.parametrize("flag", ["-U5", "--unified=3", "-W"])
def test_context_that_was_asked_for_stays(shop, flag):
    ok("sed -i.old 's/row 20/twenty/' table.txt")
    bare, shown = git("diff", flag)
    assert shown == "table.txt\n" + bare[bare.index("@@") :]


def test_a_conflict_keeps_its_combined_diff(shop):
    sh(DIVERGE + "git merge blue")
    bare, shown = git("diff")
    assert shown == "colour.txt (combined diff)\n" + bare[bare.index("@@@") :]


def test_a_deleted_file_is_folded_if_the_diff_does_not_fit_and_it_was_not_asked_for(shop):
    ok("rm table.txt")
    assert "-row 40" in short("diff")
    ok("seq -f 'line %g' 9000 > yarn.lock; git add -N yarn.lock")
    store = []
    assert short("diff", store=store).startswith("table.txt (deleted) [-40: rtk recall ab12c]\n")
    assert "-row 40" in store
    assert "-row 40" in short("diff", "--", "table.txt", "yarn.lock")
    assert "-row 40" in short("diff", "-G.")
    assert "-row 40" in short("diff", store=False)


def test_bulk_does_not_hide_the_other_files(shop):
    ok("seq 500 > Cargo.lock; seq -f 'line %g' 9000 > data.txt; echo last > z.txt; git add .")
    store = []
    shown = short("diff", "--cached", store=store)
    assert shown.startswith("Cargo.lock (new) [+500: rtk recall ab12c]\n")
    assert "z.txt (new) [+1 cut]\n" in shown and len(shown) < 25_000
    assert all(f"+line {n}" in kept for kept in [{*shown.split("\n"), *store}] for n in range(1, 9001))


def test_a_scaled_stat_gives_no_made_up_counts(shop):
    ok("seq 900 > table.txt; echo x >> colour.txt")
    assert re.fullmatch(r"colour.txt \| 1 \+\ntable.txt \| 940 \++-+\n2 files \+901 -40\n", short("diff", "--stat"))


def test_log_keeps_messages_decorations_and_notes(shop):
    ok("git commit -q --allow-empty -m Subject -m 'commit abcdef12' -m '  a | 1 +'; git notes add -m Checked")
    shown = short("log", "--decorate", "--stat")
    assert re.match(r"\w{8} \(HEAD -> main\) \d{4}-\d\d-\d\d Dev: Subject\n commit abcdef12\n   a \| 1 \+\n", shown)
    assert "Notes:\n    Checked\n" in shown and "table.txt +40\n" in shown


def test_a_graph_keeps_its_forks(shop):
    ok(DIVERGE + "git merge -q -s ours blue -m Join")
    assert [re.match(r"[*|\\/ ]*", line)[0].strip() for line in short("log", "--graph").splitlines()] == [
        "*", "|\\", "| *", "* |", "|/", "*",
    ]  # fmt: skip


def test_a_patch_beside_a_graph_keeps_its_blank_lines(shop):
    ok(r"printf 'a\n\nb\n' > colour.txt; git commit -qam One; printf 'a\n\nc\n' > colour.txt; git commit -qam Two")
    assert "|  a\n|  \n| -b\n| +c\n" in short("log", "--graph", "-p")


def test_a_log_without_bounds_is_cut_and_says_so():
    rows = "".join(f"*   {n:07x} Merge number {n}\n|\\  \n" for n in range(2000))
    shown = filtered(["git", "log", "--oneline", "--graph"], rows + "fatal: bad object\n", 128)
    assert len(shown) < 9000 and "fatal: bad object" in shown and "more lines: rtk recall" in shown
    assert "number 400" in filtered(["git", "log", "--oneline", "--graph", "-500"], rows)


def test_a_commit_shows_what_its_hooks_said_and_did(shop):
    ok(r"""
        printf '#!/bin/sh\necho "hint: run the linter"; echo; echo "T-7 Paint" > "$1"\n' > .git/hooks/commit-msg
        chmod +x .git/hooks/commit-msg; echo x >> colour.txt
    """)
    assert re.fullmatch(
        r"hint: run the linter\n\n\[main \w+\] T-7 Paint\n1 file \+1\n", short("commit", "-am", "Paint")
    )


def test_a_commit_with_nothing_staged_says_so(shop):
    ok("echo x >> colour.txt")
    assert short("commit", "-m", "Paint").endswith("unstaged: M colour.txt\nnothing staged to commit\n")


@pytest.mark.parametrize(
    ("command", "facts"),
    [
        ("pull", ["--rebase", "fatal:"]),
        ("pull --ff-only", ["Not possible to fast-forward"]),
        ("pull --no-rebase", ["CONFLICT (content): colour.txt", "merge failed"]),
        ("pull --rebase", ["CONFLICT (content): colour.txt", "Go green", "rebase in progress"]),
        ("push", ["rejected: main (non-fast-forward)"]),
        ("push -f", ["(forced update)"]),
        ("push origin main blue:other", ["rejected: main", "new branch: blue -> other"]),
        ("push origin :main", ["remote rejected: main", "remote: error: "]),
        ("fetch origin main:copy", ["new branch: main -> copy"]),
    ],
)
def test_transfers_tell_how_they_ended(shop, command, facts):
    ok(REMOTE_AHEAD)
    shown = short(*command.split())
    assert [fact for fact in facts if fact not in shown] == [], shown
    assert shown.count("hint:") <= 1


def test_a_push_stopped_by_a_hook_keeps_its_error(shop):
    ok(DIVERGE + r"printf '#!/bin/sh\nexit 1\n' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push")
    assert "failed to push" in short("push")


def test_a_stash_that_conflicts_is_said_to_be_kept(shop):
    ok("echo blue > colour.txt")
    assert short("stash", "push", "-m", "try blue") == "stashed On main: try blue\n"
    assert short("stash", "show") == "colour.txt +1 -1\n"
    assert short("stash", "show", "-p") == "colour.txt\n@1\n-red\n+blue\n"
    ok("echo green > colour.txt; git commit -qam Green")
    shown = short("stash", "pop")
    assert "CONFLICT (content): colour.txt" in shown and "stash entry is kept" in shown
    assert short("stash", "drop").startswith("dropped stash@{0} (")


def test_branches_keep_their_marks(shop):
    ok("git worktree add -q ../other -b side; git push -q origin side")
    ok("git remote set-head origin main; git checkout -q --detach")
    assert re.fullmatch(
        r"\* \(HEAD detached at \w+\)\nmain\n\+ side\nremotes/origin/HEAD -> origin/main\nremotes/origin/: main side\n",
        short("branch", "-a"),
    )
    assert re.search(r"(?m)^main \w+ \[origin/main\] Begin$", short("branch", "-vv"))


def test_warnings_of_line_ends_are_told_once(shop):
    ok("mkdir d; echo a > d/a; echo b > d/b")
    assert short("-c", "core.autocrlf=true", "add", "d") == "warning: LF will be replaced by CRLF in\nd/: a b\n"


def test_streams_that_go_apart_each_make_sense(shop):
    ok(DIVERGE + "git push -q; git reset -q --hard HEAD~1; git update-ref refs/remotes/origin/main HEAD")
    done = sh("rtk git pull", merge=False)
    assert re.fullmatch(r"fast-forward \w+\.\.\w+\ncolour.txt \+1 -1\n", done.stdout)
    assert re.fullmatch(r"fetched origin/main \w+\.\.\w+\n", done.stderr)


def test_a_pause_anywhere_in_a_diff_costs_no_changed_line(shop):
    ok("sed -i.old 's/row 9$/-- nine/; s/row 30/++ thirty/' table.txt; git commit -qam Edit; git revert -n HEAD")
    lines = git("diff", "--cached")[0].encode().splitlines(keepends=True)
    for at in range(len(lines)):
        parts = []
        channel = Channel(select(["git", "diff"]), Run("/"), parts.append, strict=True)
        for piece in (lines[:at], lines[at:]):
            channel.feed(b"".join(piece))
            channel.advance()
            channel.release()
        shown = b"".join(parts)
        assert b"--- nine\n+row 9\n" in shown and b"-++ thirty\n+row 30\n" in shown and b"table.txt" in shown


def test_status_starts_without_the_other_filters(shop):
    imported = ok("python -X importtime $(command -v rtk) git status")
    assert set(re.findall(r"rtk\.filters\.git\.(\w+)", imported)) <= {"command", "options", "status", "paths"}
    assert "on main, up to date with origin/main\n" in imported


@pytest.mark.needs("diff")
def test_plain_diff_keeps_every_change_and_its_status(project):
    ok("mkdir a b; seq 30 > a/n; seq 30 | sed s/^9$/nine/ > b/n; seq 20 > a/gone; touch b/only")
    done = sh("rtk diff -ru a b")
    assert (done.returncode, done.stdout) == (
        1,
        "Only in a: gone\n--- a/n\n+++ b/n\n@8\n 8\n-9\n+nine\nOnly in b: only\n",
    )
    assert "-20\n" in sh("rtk diff -ruN a b").stdout


@pytest.mark.parametrize(
    ("command", "facts"),
    [
        ("merge blue", ["CONFLICT (content): colour.txt", "merge failed"]),
        ("rebase blue", ["CONFLICT (content): colour.txt", "Go green", "rebase in progress"]),
        ("cherry-pick blue", ["CONFLICT (content): colour.txt", "Go blue", "cherry-pick in progress"]),
        ("revert --no-edit blue", ["CONFLICT (content): colour.txt", "Go blue", "revert in progress"]),
        ("revert --no-edit HEAD", ['Revert "Go green"', "1 file +1 -1"]),
        ("merge -X theirs blue", ["merge commit made", "colour.txt +1 -1"]),
        ("rebase -X theirs blue", ["rebased main"]),
        ("cherry-pick main", ["now empty", "--skip"]),
    ],
)
def test_applying_commits_tells_how_it_ended(shop, command, facts):
    ok(DIVERGE)
    shown = short(*command.split())
    assert [fact for fact in facts if fact not in shown] == [], shown
    assert "hint:" not in shown


def test_blame_describes_a_commit_once_and_keeps_each_line(shop):
    ok(r"git mv table.txt t.txt; sed -i 's/row 2$/\t(two) 7) /' t.txt; git commit -qam Two; sed -i 4s/row// t.txt")
    assert re.fullmatch(
        r"# (\^\w+ table.txt) \d{4}-\d\d-\d\d Dev\n1\trow 1\n# \w+ t.txt \S+ Dev\n2\t\t\(two\) 7\) \n# \1\n3\trow 3\n"
        r"# 0+ t.txt \S+ Not Committed Yet\n4\t 4\n",
        short("blame", "-L1,4", "t.txt"),
    )


@pytest.mark.parametrize(("args", "name"), [("-n row.1", "table.txt"), ("-n row.1 HEAD", "HEAD:table.txt")])
def test_grep_names_a_file_once(shop, args, name):
    shown = short("grep", *args.split())
    assert shown.count(name) == 1 and all(f"{n}:row {n}\n" in shown for n in (1, *range(10, 20)))


def test_a_long_log_of_patches_is_stored_whole():
    commit = "commit {0:040x}\nAuthor: Dev <d@example.com>\nDate:   Mon Nov 3 10:00:00 2025 +0000\n\n    Step {0}\n\n"
    commit += "diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-old {0}.\n+new {0}.\n\n"
    store = []
    shown = filtered(["git", "log", "-p"], "".join(map(commit.format, range(2000))) + "fatal: bad\n", 128, store=store)
    assert len(shown) < 30_000 and "fatal: bad\n" in shown
    assert {f"+new {n}." for n in range(2000)} <= {*shown.split("\n"), *store}
