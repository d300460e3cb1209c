"""The short forms for output of any kind. The inputs are constructed; each form must give back what it stands for."""

import random
import re

import pytest

from rtk.bin.manage.replay import recorded, shown
from rtk.filters.whole import folders, repeats

HERE = "/home/dev/projects/shop"
FOLDERS = ["", "src/", "app/workers/activitypub/", "app/workers/activitypub/inbox/", "/opt/toolchains/lib/python3/"]


def seen(command, output, status=0, session=""):
    call = recorded(command, HERE, status, output)
    call.session = session
    return shown(call)


def written_out(text):
    """As a reader would take it."""
    lines, folder, start, left = [], "", "", 0
    for line in text.split("\n"):
        if legend := re.fullmatch(r"\[below, …/ stands for (.*)\]", line):
            folder = legend[1]
        elif heading := re.fullmatch(r'\[the next (\d+) lines each start with "(.*)"\]', line):
            left, start = int(heading[1]), heading[2]
        elif again := re.fullmatch(r'\[again the (?:(\d+) lines above from|line) "(.*?)" (?:to|from) .*', line):
            name = ".*".join(map(re.escape, again[2].split("…")))
            first = next(at for at, each in enumerate(lines) if re.fullmatch(name, each))
            lines += lines[first : first + int(again[1] or 1)]
        else:
            lines.append((start if left > 0 else "") + line.replace("…/", folder))
            left -= 1
    return "\n".join(lines)


@pytest.mark.parametrize(
    "step", [folders.shared_starts, folders.shared_folder, repeats.folded_blocks, repeats.shared_log_starts]
)
def test_a_short_form_loses_nothing(step):
    chance, changed = random.Random(step.__name__), 0
    for _ in range(200):
        lines = []
        for _ in range(chance.randint(1, 6)):
            start = chance.choice(["", "", "[api] 2026-03-01 12:00:07 INFO "]) + chance.choice(FOLDERS)
            lines += [f"{start}file{chance.randint(100, 999)}.rb: done" for _ in range(chance.randint(1, 14))]
            lines += lines[chance.randrange(len(lines)) :] if chance.random() < 0.3 else []
        text = "\n".join([*lines, ""])
        short = step(text)
        assert written_out(short) == text and len(short) <= len(text)
        changed += short != text
    assert changed > 20


def test_many_matches_behind_a_pipe_are_grouped_and_a_few_stay():
    matches = [f"app/models/order.rb:{n}:  total += {n}\n" for n in range(1, 21)]
    assert seen("grep -rn total app | head -20", "".join(matches)).count("order.rb") == 1
    assert seen("grep -rn total app | head -4", "".join(matches[:4])) == "".join(matches[:4])


@pytest.mark.parametrize("command", ["cat list.txt", "grep rb list.txt", "jq -r '.[]' list.json", "python -c 'f()'"])
def test_a_files_text_and_computed_output_get_no_short_form(command):
    text = "".join(f"/opt/toolchains/lib/python3/site-packages/file{n}.rb\n" for n in range(20)) * 2
    assert seen(command, text) == text != seen("./job", text)


def test_text_that_must_be_cut_refers_to_no_line_above():
    text = "".join(f"wrote /opt/toolchains/lib/python3/site-packages/file{n}.rb\n" for n in range(3000))
    result = seen("./job", text)
    assert "…/" not in result and "site-packages/file2999.rb" in result


@pytest.mark.parametrize("command", ["(cd {0} && ./job)", "cd {0} && ./job", "cd {0}; ./job; cd -"])
def test_paths_relative_to_another_folder_name_it(command):
    other = "/home/dev/services/billing-backend"
    result = seen(command.format(other), "".join(f"wrote {other}/out/{n}.txt\n" for n in range(6)))
    assert result.startswith(f"[run in {other}]\nwrote ./out/0.txt\n")


def test_the_working_folder_needs_no_name_unless_the_shell_leaves_it():
    output = "".join(f"wrote {HERE}/out/{n}.txt\n" for n in range(9))
    assert seen("./job", output).startswith("wrote ./out/0.txt\n")
    assert HERE in seen("./job; cd ..", output)


def test_a_log_line_keeps_the_word_that_marks_an_error():
    output = "".join(f"[api-gateway] 2026-03-01 12:00:07 ERROR order {n} was refused\n" for n in range(9))
    assert seen("./job", output).count("\nERROR order") == 9


def test_rules_and_minified_code_are_shortened_only_in_a_known_tools_messages():
    rule = f"+{'-' * 40}+{'-' * 40}+\n"
    output = f"{rule}| a | b |\n{rule}" + "".join(f"var a{n}=function(e){{return e+{n}}};" for n in range(99)) + "\n"
    result = seen("npm run build", output)
    assert result.startswith("+---+---+\n| a | b |\n+---+---+\nvar a0=") and "minified code: rtk recall" in result
    assert seen("./job", output) == output


def test_a_library_warning_comes_in_full_once_in_a_conversation():
    warning = "/venv/lib/six/moves.py:3: DeprecationWarning: the ABCs have moved to collections.abc\n  import abc\n"
    output = f"{warning}total 7\n"
    assert seen("python job.py", output, session="one") == output == seen("python job.py", output, session="two")
    again = "[again, as in an earlier result: DeprecationWarning at moves.py:3]\ntotal 7\n"
    assert seen("python job.py", output, session="one") == again
    for command in ("cat job.log", "python -Walways job.py"):
        assert seen(command, output, session="one") == output


def test_a_long_line_that_came_before_is_cut_unless_it_is_an_error_or_a_result():
    dump = "modules: " + " ".join(f"package_{n}" for n in range(99)) + "\n"
    for command, output, is_cut in (("make", dump, True), ("./job", dump, False), ("make", f"error: {dump}", False)):
        assert seen(command, output, session=command) == output
        assert (seen(command, output, session=command) != output) == is_cut


def test_long_picked_lines_are_cut_around_their_matches_only_if_they_do_not_fit():
    lines = [f'{{"pad":"{"x" * 2000}","name":"tool{n}","more":"{"y" * 2000}"}}\n' for n in range(20)]
    command = """zcat log.gz | grep '"name":'"""
    assert seen(command, "".join(lines[:5])) == "".join(lines[:5])
    assert re.findall(r"tool\d+", seen(command, "".join(lines))) == [f"tool{n}" for n in range(20)]


def test_a_complaint_of_the_shells_start_up_comes_once():
    complaint = "/home/dev/.claude/shell-snapshots/snapshot-bash-1-a.sh: line 3: alias: --: not found\n"
    assert seen("cat a", f"{complaint}one\n", session="start") == f"{complaint}one\n"
    assert seen("cat a", f"{complaint}one\n", session="start") == "one\n"


def test_an_error_in_a_function_of_the_users_shell_comes_every_time():
    output = "/home/dev/.claude/shell-snapshots/snapshot-bash-1-a.sh: line 9: kubectl: command not found\n"
    assert seen("deploy", output, session="own") == output == seen("deploy", output, session="own")


def test_a_reminder_names_the_package_that_warned():
    output = "/v/site-packages/astroid/_import/util.py:6: DeprecationWarning: pkg_resources is deprecated as an API\n"
    seen("python job.py", output, session="package")
    assert "DeprecationWarning at package astroid]" in seen("python job.py", output, session="package")
