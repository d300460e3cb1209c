"""From a finished call to what the model sees, on the output of real commands."""

import gzip
import json
import os
import random
import shutil
from pathlib import Path

import pytest

from rtk.core import ledger
from rtk.filters.whole.view import LARGEST
from rtk.hooks.call import Call, Caller
from rtk.hooks.output import condense
from tests.support import failing_suite, ok, program, sh

RUN = "python -m unittest -v"
PASSED = "test_passes_7"


def finished(command, output, status=0, limit=30_000, cwd=None, **env):
    cwd = os.getcwd() if cwd is None else cwd
    caller = Caller({**os.environ, "RTK_DEBUG": "1", **env}, "/", 0)
    call = Call(command, caller, "claude", cwd, cwd).end(status, output, limit)
    condense.after(call)
    return call


def seen(command, **options):
    done = sh(command)
    return finished(command, done.stdout, done.returncode, **options)


@pytest.fixture(scope="module")
def _report():
    return []


@pytest.fixture
def report(project, _report):
    """A real test run's output, also saved as `run.txt`."""
    failing_suite(20)
    if not _report:
        _report.append(sh(RUN).stdout)
    Path("run.txt").write_text(_report[0])
    return _report[0]


@pytest.mark.parametrize(
    "command",
    [
        RUN,
        f"cd . && timeout 60 uv run {RUN} 2>&1 | tee log | tail -n 100",
        f"{RUN} 2>&1 | grep -v nothing | cat",
        f"{RUN} |& sed -n 1,200p",
        f"{RUN} 2>&1 | sed 's/\\x1b\\[[0-9;]*m//g' | cut -c1-200",
        f"bash -c 'A=1 {RUN}'",
        f'sh -c "{RUN} $MORE"',
        f"cat > a.py <<'E'\npass\nE\n{RUN}",
        f"({RUN} || true) 2>&1 | head -80",
        f"if true; then {RUN}; fi",
        f"echo y | {RUN}",
        f"gofmt -w a.go && {RUN}",
        "./check < input.txt",
        f"bash -e <<'E'\ncd .\n{RUN}\nE",
        f"pytest --version && {RUN}",
        "PY='uv run python'; $PY -m unittest -v",
        f"{RUN}; grep -q x a.txt && cat a | grep -q y",
        "./scripts/check",
        "rtk run -c './scripts/check'",
    ],
)
def test_a_tool_is_found_behind_what_surrounds_it(report, command):
    call = finished(command, report, 1)
    assert PASSED not in call.shown and "41 != 42" in call.shown
    assert len(call.tests) == 1 and len(call.tests[0].failures) == 1


@pytest.mark.parametrize(
    "command",
    [
        "cat run.txt",
        "tail -n 99 < run.txt",
        "git show HEAD:run.txt | head -99",
        "find . -name run.txt | xargs cat",
        "find . -name run.txt -exec cat {} +",
        'bash -c "cat $F"',
        "bash <<'E'\ncat run.txt\nE",
        "sh <<E\n$C run.txt\nE",
        "ssh host 'cat run.txt'",
        "docker exec app cat run.txt",
        "python -c 'print(open(\"run.txt\").read())'",
        "python - <<E\nprint(Path('run.txt').read_text())\nE",
        f"{RUN} > run.txt 2>&1; cat run.txt",
        f"{RUN} -q; cat run.txt",
        f"cat run.txt; {RUN}",
        f'echo "$(cat run.txt)"; {RUN}',
        f'x=$(cat run.txt); printf %s "$x"; {RUN}',
        f"show() {{ cat run.txt; }}; {RUN}; echo ''; show",
        f"{RUN} 2>&1 | grep -e ''",
        f"{RUN} 2>&1 | awk 1",
        "cat run.txt | ./filter",
        "C=cat; $C run.txt",
        '"$PAGER" run.txt',
        "./tool --json",
        "rtk recall k3f9a | head -99",
        f"rtk {RUN}",
        f"rtk raw {RUN}",
        f"RTK_RAW=1 {RUN}",
        f"if ( {RUN}",
    ],
)
def test_what_was_asked_for_stays_whatever_it_looks_like(report, command):
    assert finished(command, report).shown == report


@pytest.mark.parametrize(
    "output",
    [
        "test_link (eth0.up) ... ok\ntest_link (eth1.up) ... ok\n",
        "1/2 Test #1: signup ......   Passed    0.01 sec\n2/2 Test #2: pay ......   Passed    0.01 sec\n",
        "=== RUN   TestData\n--- PASS: TestData (0.01s)\n",
    ],
)
def test_a_few_results_without_totals_are_no_run(project, output):
    assert finished("make check", output).shown == output


def test_a_runner_does_not_claim_the_lines_of_a_script_beside_it(report):
    checks = "users.csv::email PASSED\nusers.csv::age FAILED\n"
    shown = finished("./check; pytest -v; ./check", checks + sh("python -m pytest -v test*").stdout + checks).shown
    assert shown.startswith(checks) and shown.endswith(checks) and PASSED not in shown
    sizes = "PASS dist/a.js\n  11 kB\n"
    jest = "FAIL ./a.test.js\n  ● sums\n\n    boom\n\nTest Suites: 1 failed, 1 total\nTests:       1 failed, 1 total\n"
    assert finished("./size; jest", sizes + jest, 1).shown.startswith(sizes)  # constructed


@pytest.mark.parametrize("count", [3, 5])
def test_a_header_that_head_asked_for_stays(report, count):
    call = seen(f"python -m pytest 2>/dev/null | head -{count}")
    assert "platform " in call.shown and call.shown == call.output


@pytest.mark.parametrize("stage", ["grep -v '^ '", "sed '/^ /d'", "sed -n '1,7p;9,20p'"])
def test_a_patch_with_gaps_gets_no_line_numbers(project, stage):
    ok("git init -q; seq 40 > n; git add n; sed -i 's/^10$/ten/; s/^14$/fourteen/' n")
    call = seen(f"git diff | {stage}")
    assert "+fourteen" in call.shown and call.shown == call.output


def test_a_terminals_line_ends_hide_no_run_and_are_otherwise_kept(report):
    assert finished(f"ssh -t host {RUN}", report.replace("\n", "\r\n"), 1).shown.count("\n") < 12
    assert finished("./job", "one\r\ntwo\r\n").shown == "one\r\ntwo\r\n"


def test_markers_part_a_file_from_a_run(report):
    call = seen(f"echo '== file'; cat run.txt; printf '\\n== %s\\n' run; {RUN}; echo \"status $?\"; head -9 run.txt")
    first, second = call.shown.split("== run\n")
    assert first == f"== file\n{report}\n"
    assert second.count(PASSED) == 0 and second.endswith("status 1\n" + "".join(report.splitlines(True)[:9]))


def test_a_marker_that_a_file_holds_too_is_not_trusted(report):
    Path("notes.md").write_text(f"---\n{report}")
    call = seen(f"cat notes.md; echo ---; {RUN}")
    assert call.shown.startswith(f"---\n{report}---\n")


def test_a_file_that_is_still_the_same_is_told_from_a_run(report):
    Path("notes.md").write_text(notes := f"Last week:\n{report}")
    shown = seen(f"{RUN}; cat notes.md; {RUN}").shown
    assert notes in shown and shown.count(PASSED) == notes.count(PASSED)
    call = seen(f"cat notes.md; {RUN}; echo more >> notes.md")
    assert call.shown == call.output


def test_a_cut_keeps_the_complaint_about_a_missing_file(project):
    ok("seq 20000 > long")
    assert seen("cat long nope long").shown.endswith("]\ncat: nope: No such file or directory\n")


def test_a_count_of_lines_parts_a_file_from_a_run(report):
    call = seen(f"{RUN}; head -n 6 run.txt")
    assert call.shown.endswith("".join(report.splitlines(True)[:6])) and len(call.shown) < len(report)


@pytest.mark.parametrize("between", ['echo "# round $n"', ":"])
def test_runs_in_a_loop_stay_apart(report, between):
    call = seen(f"for n in 1 2; do {between}; {RUN}; done")
    assert call.shown.count("41 != 42") == len(call.tests) == 2 and PASSED not in call.shown
    assert between == ":" or call.shown.index("41 != 42") < call.shown.index("# round 2")


def test_a_chain_without_markers_is_split_by_what_each_tool_knows(project):
    ok("git init -q -b main; mkdir src; for n in 1 2 3 4; do seq 30 > src/module_$n.py; done")
    shown = seen("pwd; git status; ls -l src; grep -rn 1 src; wc -l src/module_1.py").shown
    assert shown.startswith(f"{project}\n") and shown.endswith("\n30 src/module_1.py\n")
    assert '(use "git' not in shown and "\nmodule_2.py 81" in shown and "\nsrc/module_3.py\n1:1\n10:10\n" in shown


def test_a_complaint_beside_a_listing_is_no_name(project):
    ok("mkdir src; touch src/a src/b src/c")
    shown = seen("cd gone; rm nothing; ls src/*").shown
    assert shown.endswith("No such file or directory\nsrc/: a b c\n") and '"' not in shown


@pytest.mark.parametrize("before", ["rm -v src/c", "set -x", "echo 'echo ready to go' > env; . ./env"])
def test_nor_is_what_another_command_printed(project, before):
    ok("mkdir src; touch src/a src/b src/c")
    assert '"' not in seen(f"{before}; ls src/*").shown
    assert '"' not in finished("rm x; ls src/*", "rtk: moved to the trash\nsrc/a\nsrc/b\nsrc/c\nsrc/d\n").shown


@pytest.mark.parametrize("command", ["for n in 1 2; do ls src/*; done", "ls -l src; ls -l src"])
def test_a_tool_that_ran_twice_is_told_twice(project, command):
    ok("mkdir src; touch src/first src/second src/third src/fourth")
    shown = seen(command).shown
    assert shown[: len(shown) // 2] * 2 == shown != sh(command).stdout


def test_only_the_padding_of_line_numbers_goes(project):
    Path("a").write_text("  one\n\n     7\ttwo\n" * 9)
    assert seen("nl -ba a | sed -n 1,3p").shown == "1\t  one\n2\t\n3\t     7\ttwo\n"
    mixed = seen("cat -n a; cat a")
    assert mixed.shown.endswith(Path("a").read_text())


@pytest.mark.parametrize("errors", ["surrogateescape", "replace", "backslashreplace"])
def test_binary_data_between_files_is_cut_however_the_client_decoded_it(project, errors):
    output = b"first file\n" + gzip.compress(random.Random(1).randbytes(5000), mtime=0) + b"the last file\n"
    first, cut, last = finished("cat a b.gz c", output.decode("utf-8", errors)).shown.splitlines()
    assert (first, last) == ("first file", "the last file") and "KB of binary data" in cut


def test_general_steps(project):
    lines = [
        "\\033[1mbold\\033[0m",
        "10%%\\r55%%\\r100%% done",
        "disk is full\\rretrying",
        *["waiting for the database to accept connections"] * 4,
        *(f"wrote {project}/out/{n}.js" for n in range(4)),
        f"file://{project}/a /mnt{project}/b",
    ]
    program(project, "build", "\n".join(f"printf '{line}\\n'" for line in lines))
    output = "".join(sh(f"printf '{line}\\n' | od -An -v -tx1").stdout for line in lines)
    shown = finished("./build", bytes.fromhex(output).decode()).shown
    assert shown.split("\n") == [
        "bold",
        "100% done",
        "disk is full\rretrying",
        "waiting for the database to accept connections [x4]",
        *(f"wrote ./out/{n}.js" for n in range(4)),
        f"file://{project}/a /mnt{project}/b",
        "",
    ]


@pytest.mark.parametrize("command", ["grep -rn line $PWD/src", "grep -n line src/*.py", "D=src; grep -n -A1 5 $D/*"])
def test_matches_are_grouped_where_the_folder_is_gone(project, command):
    ok("mkdir src; seq -f 'line %g' 30 | tee src/a-1-b.py > src/a.py")
    output = sh(command).stdout
    shutil.rmtree("src")
    shown = finished(command, output).shown
    assert shown.count("a-1-b.py") == shown.count("a.py") == 1 and "\n15:line 15\n16" in shown


def test_one_files_matches_never_fall_under_anothers_name(project):
    ok("mkdir src; seq 30 | tee src/first.py > second.py")
    call = seen("grep -rn 1 src; grep -n 2 second.py")
    assert call.shown == call.output


def test_one_file_behind_a_glob_has_no_names_to_group(project):
    Path("a.txt").write_text("b.txt: first\nb.txt: second\nb.txt: third\n")
    call = seen("grep txt *.txt; grep -n txt *.txt")
    assert call.shown == call.output


def test_a_long_log_keeps_its_start_its_errors_and_its_end(project):
    program(
        project, "job", "seq -f 'step %g' 9000; echo 'FATAL: no route to db'; seq -f 'late %g' 9000; echo bye; exit 3"
    )
    call = seen("./job", limit=10_000)
    assert len(call.shown) <= 10_000 and call.shown.startswith("step 1\n")
    assert "\nFATAL: no route to db\n" in call.shown and "\nlate 9000\nbye\n" in call.shown
    key = call.shown.rstrip("]\n").rpartition(" ")[2]
    shown = [line for line in call.shown.splitlines() if not line.startswith("[")]
    assert sorted(shown + ok(f"rtk recall {key} | cat").splitlines()) == sorted(call.output.splitlines())


@pytest.mark.parametrize(
    ("command", "told"),
    [
        ("cat a b c d", "the rest of b, and all of c, d"),
        ("cat [a-d]", "the rest of b, and all of c, d"),
        ("head -n 5000 a b c d", "with all of c, d"),
        ('for f in a b c d; do echo "=== $f"; cat $f; done', "with === c, === d"),
        ("cat a b gone c", "the last of a, b, gone, c"),
    ],
)
def test_a_cut_across_files_names_those_left_out(project, command, told):
    ok("for f in a b c d; do seq 4000 > $f; done")
    call = seen(command)
    text, _, pointer = call.shown.rpartition("[")
    assert call.output.startswith(text) and 29_000 < len(call.shown) <= 30_000 and told in pointer


@pytest.mark.parametrize(
    "command", ["cat build.log", "tail -n 99999 a", "./job | sed s/x/y/", "cat a; ./job", "jq . a"]
)
def test_where_the_end_may_count_it_survives(project, command):
    output = "".join(f"line {n}\n" for n in range(9000))
    shown = finished(command, output).shown
    assert len(shown) <= 30_000 and shown.startswith("line 0\n") and "\nline 8999\n" in shown


def test_a_path_that_is_a_value_stays_absolute(project):
    body = "self.assertEqual(' '.join(map(os.path.abspath, 'abcd')), 'other')"
    Path("test_it.py").write_text(f"import os, unittest\nclass T(unittest.TestCase):\n  def test(self): {body}\n")
    assert f" {project}/b {project}/c" in seen("python -m unittest").shown
    for output in (f"got {project}/a\nwant ./a\n" * 4, f"['{project}/a', '{project}/b',\n '{project}/c']\n"):
        assert finished("./job", output).shown == output


def test_names_that_ls_has_quoted_are_not_quoted_again(project):
    ok("touch 'a b' c d")
    call = seen("QUOTING_STYLE=shell ls")
    assert call.shown == call.output


def test_an_inline_scripts_values_stay(project):
    output = f"{project}/a/rather/long/path\n" * 5
    assert finished("python -c 'print(x)'", output).shown == output != finished("python x.py", output).shown


def test_the_wrapper_names_them_too(project):
    ok("for f in a b c d; do seq 4000 > $f; done")
    assert "the rest of b, and all of c, d: rtk recall" in ok("rtk cat a b c d")
    assert "with all of c, d: rtk recall" in ok("rtk read --max-lines 5000 a b c d")


def test_ignored_files_make_room_without_git_being_run(project):
    ok("git init -q; echo node_modules > .gitignore; mkdir node_modules src; echo needle > src/a.js")
    ok("seq -f 'needle %g' 9000 > node_modules/b.js")
    shown = finished("grep -r needle .", ok("grep -r needle . | sort"), PATH="/nonexistent").shown
    assert "src/a.js:needle" in shown and "9000 lines in git-ignored node_modules/" in shown


def test_past_the_largest_size_output_stays_raw(project):
    output = "again\n" * (LARGEST // 6 + 1)
    assert finished("./job", output).shown is output


def test_the_bare_output_is_stored_and_counted(report):
    shown = finished(f"{RUN} secret", report, 1).shown
    assert ok("rtk recall --full") == report != shown
    (row,) = (row for row in ledger.rows() if row["kind"] == "run")
    assert (row["name"], row["client"]) == ("unittest", "claude") and row["bare"] > row["shown"] > 0


@pytest.mark.parametrize(
    "env",
    [{"RTK_RAW": "1"}, {"RTK_EXCLUDE_COMMANDS": "unittest"}, {"RTK_ONLY_COMMANDS": "git"}],
    ids="".join,
)
def test_the_users_settings_leave_it_raw(report, env):
    assert finished(f"cd . && {RUN} | tail -99", report, limit=500, **env).shown == report


def test_a_users_filter_applies(project, home):
    folder = home / ".config/rtk/filters"
    folder.mkdir(parents=True)
    (folder / "deploy.yaml").write_text("version: 1\ncommands: [deploy]\nnoise: ['^uploading ']\n")
    assert finished("nice ./deploy | tail", "uploading a\nuploading b\nlive\n").shown == "live\n"


def test_replay_answers_each_line_and_stores_nothing(report, home):
    calls = [{"command": RUN, "output": report, "status": 1, "cwd": None}, {"command": "ls", "output": "\ud800"}]
    answers = ok("rtk replay", stdin="\ufeff" + "\r\n\n".join(map(json.dumps, calls)))
    first, second = (json.loads(line)["shown"] for line in answers.splitlines())
    assert "41 != 42" in first and PASSED not in first and second == "\ud800"
    assert not list(home.glob(".local/share/rtk/recall/*/*")) and not list(ledger.rows())


@pytest.mark.parametrize(
    ("line", "cause"), [("[", "line 1: Expecting"), ('{"command": "ls"}', "`output` must be text")]
)
def test_replay_names_a_bad_line(project, line, cause):
    done = sh("rtk replay", stdin=line)
    assert done.returncode == 1 and cause in done.stdout


def test_a_sanitizer_report_whose_header_a_pipe_cut_off(project):
    report = (Path(__file__).parent / "fixtures/native/asan-use-after-free.in").read_text()
    shown = finished("./app 2>&1 | tail -40", "".join(report.splitlines(keepends=True)[-40:])).shown
    assert "SUMMARY: AddressSanitizer: heap-use-after-free" in shown and "Shadow" not in shown
