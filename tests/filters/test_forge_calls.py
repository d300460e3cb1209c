"""gh, task runners and cloud tools after a call: watch modes, and output that `head` or `tail` has cut."""

import json
import random
import re

import pytest

from rtk.filters.channel import condense, decode
from rtk.filters.choose import filter_for
from rtk.filters.contract import Run
from rtk.filters.table import resolve
from tests.filters.captures import FIXTURES, Capture, captures, filtered


def after(argv, output, partial=False, store=None):
    call = resolve(argv)
    call.finished = True
    store = [] if store is None else store
    run = Run("/gone", lambda lines: store.extend(lines) or "ab12c")
    run.partial = partial
    return decode(condense(filter_for(call), run, output, None, strict=True))


def load(name):
    return Capture.load(FIXTURES / f"{name}.in")


def test_a_watched_run_shows_its_last_state():
    capture = load("github/run-watch")
    shown = after(capture.argv, capture.output)
    assert shown.startswith("X round-vat CI · 7003\n") and shown.count("X Test") == 1 and "*" not in shown


def test_two_watched_runs_each_keep_their_result():
    capture = load("github/run-watch")
    shown = after(capture.argv, capture.output + capture.output.replace(b"7003", b"7004"))
    assert shown.count("X Test") == 2 and "· 7003" in shown and "· 7004" in shown


def test_watched_checks_show_their_last_state():
    capture = load("github/checks-watch")
    shown = after(capture.argv, capture.output)
    assert shown.startswith("test (3.12)\tfail\t") and shown.endswith("job/81\npass: docs; lint\n")


@pytest.mark.parametrize("name", ["github/api-comments", "github/glab-api"])
def test_an_answer_cut_anywhere_keeps_its_end_and_invents_nothing(name):
    capture = load(name)
    for size in random.Random(name).sample(range(100, len(capture.output)), 60):
        cut = decode(capture.output[:size])
        shown = after(capture.argv, capture.output[:size], partial=True).split("\n")[0]
        assert shown.endswith(cut[-1]) and "cut here" not in shown


def test_answers_that_follow_each_other_get_a_line_each():
    capture = load("github/api-reply")
    *answers, error, _ = after(capture.argv, capture.output * 2 + b"gh: Not Found (HTTP 404)\n").splitlines()
    assert [json.loads(answer)["id"] for answer in answers] == [2700000003] * 2 and error == "gh: Not Found (HTTP 404)"


@pytest.mark.parametrize(
    "answer",
    [
        '{"subject":{"title":"VAT","url":"https://api.github.com/repos/a/b/issues/4","type":"Issue"}}',
        '{"current_user_url":"https://api.github.com/user"}',
        '{"id":1,"config":{"name":"x","url":"https://api.github.com/x","node_id":"mine"}}',
        '{"id":1,"node_id":"x","score":1.10}',
        '{"id":1,"text":"\\ud83d alone"}',
    ],
)
def test_what_only_looks_like_noise_stays(answer):
    assert filtered(["gh", "api", "x"], answer) == answer


def test_graphql_keeps_the_fields_that_were_asked_for():
    answer = '{"data":{"author":{"login":"a","id":"U_1","avatar_url":"x","url":"https://api.github.com/users/a"}}}'
    assert filtered(["gh", "api", "graphql", "-f", "query={}"], answer) == answer


def test_a_comment_on_a_range_keeps_all_of_its_lines():
    capture = load("github/api-comments")
    shown = filtered(capture.argv, capture.output.replace(b'"original_start_line":null', b'"original_start_line":41'))
    assert "zone_41" in shown and "zone_40" not in shown


def test_json_without_its_end_loses_only_its_layout():
    answer = json.dumps({"Buckets": [{"Name": f"logs {n}"} for n in range(9)]}, indent=4).encode()
    shown = after(["aws", "s3api", "list-buckets"], b"\n".join(answer.split(b"\n")[:7]) + b"\n", partial=True)
    assert shown == '{"Buckets":[{"Name":"logs 0"},{"Name":"logs 1"\n'


def test_a_build_behind_head_shows_the_step_that_it_stops_in():
    output = b"#5 [2/3] RUN make\n#5 0.21 cc -c vat.c\n#5 0.93 cc -c cart.c\n" + b"#5 1.0 \n" * 5
    shown = after(["docker", "build", "."], output, partial=True)
    assert "RUN make\ncc -c vat.c\ncc -c cart.c\n" in shown and "unfinished" not in shown


@pytest.mark.parametrize(
    ("command", "condensed"),
    [("docker exec -it web pytest -q", True), ("docker exec -i web sh", False), ("docker run -t web cat a.log", False)],
)
def test_a_terminal_is_no_obstacle_once_the_call_is_over(command, condensed):
    call = resolve(command.split())
    assert filter_for(call) is None
    call.finished = True
    assert (filter_for(call) is not None) == condensed


def test_the_tail_of_a_task_is_still_handed_to_its_tool():
    for name in ("tasks/mise-red", "tasks/task-red"):
        capture = load(name)
        shown = after(capture.argv, b"".join(capture.output.splitlines(keepends=True)[-25:]), partial=True)
        assert "FAIL test_count" in shown and "8 == 4" in shown and "PASSED" not in shown


def test_tasks_are_found_without_the_runners_own_lines():
    capture = load("tasks/mise-green")
    stdout = re.sub(rb".*(?:\] \$ |Finished in ).*\n", b"", capture.output)
    shown = after(capture.argv, stdout)
    assert "[lint] All checks passed!\n" in shown and "pytest: 51 passed" in shown and "PASSED" not in shown


def test_a_log_level_is_no_task():
    output = b"[build] $ ./make.sh\n[INFO] one\n[WARN] two\n[INFO] three\n"
    assert after(["mise", "run", "build"], output) == decode(output)


def test_each_run_of_the_hooks_has_its_own_count():
    capture = load("tasks/pre-commit-green")
    assert after(capture.argv, capture.output * 2) == "7 hooks passed; 2 hooks had no files to check\n" * 2


def test_lint_staged_that_was_stopped_names_its_stash_and_its_task():
    output = load("tasks/lint-staged-red").output.partition(b"[FAILED]")[0]
    shown = filtered(["rtk", "test", "lint-staged"], output, -15)
    assert "started: ruff check" in shown and "in git stash (" in shown


@pytest.mark.parametrize("capture", captures("tasks") + captures("cloud"), ids=lambda capture: capture.name)
def test_a_part_of_the_output_is_never_called_unfinished(capture):
    lines = capture.output.splitlines(keepends=True)
    if resolve(capture.argv) and capture.condensed() != capture.output:
        for part in (lines[: len(lines) // 2], lines[len(lines) // 2 :]):
            shown = after(capture.argv, b"".join(part), partial=True)
            assert "unfinished" not in shown and "exit status None" not in shown
