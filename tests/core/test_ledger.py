"""The ledger, and `rtk gain`."""

import csv
import json
import os
import re

import pytest

from rtk.core import ledger, tokens
from tests.support import ok, sh

pytestmark = [pytest.mark.needs("git"), pytest.mark.usefixtures("project")]
STATUS = "git init -q; touch a b; rtk git status"


def gain(options=""):
    return json.loads(ok(f"rtk gain --format json {options}"))


def test_an_empty_ledger_is_no_error():
    assert gain()["tokens_saved"] == 0 and "tokens saved: 0" in ok("rtk gain --graph")


def test_a_saving_is_the_difference_and_shows_in_every_view():
    said = ok(STATUS)
    saved = tokens.estimate(ok("git status").encode()) - tokens.estimate(said.encode())
    report = gain("--history")
    assert (
        report["tokens_saved"]
        == report["by_day"][0]["tokens_saved"]
        == report["history"][0]["tokens_saved"]
        == saved
        > 0
    )
    (row,) = csv.DictReader(ok("rtk gain --format csv").splitlines())
    assert (row["tool"], int(row["tokens_saved"])) == ("git status", saved)
    assert "####" in ok("rtk gain --graph --daily")
    assert json.loads(ok("mkdir ../other; cd ../other; rtk gain --project --format json"))["runs"] == 0


def test_bare_output_counts_only_as_far_as_the_client_would_show_it():
    ok("seq 200000 > long; rtk read long")
    assert gain()["tokens_bare"] == tokens.estimate(ok("head -c 30000 long").encode())
    ok("rm -r ~/.local/share/rtk/ledger; CLAUDECODE=1 rtk read long")
    assert gain()["tokens_saved"] < 0


def test_a_recall_or_a_raw_rerun_is_subtracted():
    key = re.search(r"rtk recall (\w+)", ok("seq 200000 > long; rtk read long"))[1]
    before = gain()["tokens_saved"]
    ok(f"rtk recall {key} --lines 1-500")
    assert gain()["tokens_saved"] == before - tokens.estimate(ok("seq 500").encode())
    ok(f"{STATUS}; rtk raw git status")
    assert {row["tool"]: row["tokens_saved"] for row in gain()["by_tool"]}["git status"] < 0
    assert re.search(r"recalled or rerun raw: .*git status \(1 of 1\)", ok("rtk gain"))


def test_notes_and_recalls_from_them_are_subtracted():
    ledger.add("run", "ls", "/p", bare=100, shown=10, key="first")
    ledger.add("note", "notes", "/p", shown=30)
    ledger.add("recalled", "recall", "/p", key="other", shown=80)
    report = gain()
    assert (report["runs"], report["tokens_saved"], report["tokens_of_notes"]) == (1, -20, 30)
    assert ok("rtk gain").rstrip().endswith("rtk cost")


@pytest.mark.parametrize("reader", ["> out", "> /dev/null", "> out 2>&1", "2> errors | wc -l"])
def test_output_that_no_model_reads_counts_for_nothing(reader):
    ok(f"git init -q; touch a b; CLAUDECODE=1 rtk git status {reader}")
    assert gain()["runs"] == 0


def test_saves_and_undos_are_counted_by_call():
    ok("touch a b; rtk run -- rm a; rtk run -- rm b; true")
    ok("rtk undo")
    report = gain()
    assert (report["commands_protected"], report["commands_undone"], report["rules"]) == (1, 1, {"rm-to-trash": 1})


def test_no_argument_is_stored_and_it_can_be_switched_off(home):
    sh("git init -q; rtk git log --grep=hunter2; rtk test echo hunter2; rtk raw echo hunter2")
    (day,) = (home / ".local/share/rtk/ledger/v1").iterdir()
    before = day.read_text()
    assert "hunter2" not in before and day.stat().st_mode & 0o777 == 0o600
    ok(f"rtk config set ledger.enabled false; {STATUS}")
    assert day.read_text() == before


def test_old_days_go_and_damage_stops_nothing(home):
    folder = home / ".local/share/rtk/ledger/v1"
    folder.mkdir(parents=True)
    (folder / "2001-01-01.jsonl").touch()
    ledger.add("run", '=cmd "é"\n\udcff', "/p", bare=9, shown=2)
    (day,) = folder.iterdir()
    day.write_text(day.read_text() + '\n{"time": 1, "kind": "ru')
    ledger.add("run", "ls", "/p", bare=5, shown=4)
    assert gain()["tokens_saved"] == 8
    assert "'=cmd" in ok("rtk gain --format csv")
    day.unlink()
    os.mkfifo(day)
    assert "untracked" in ok(STATUS)


def test_rows_are_json_and_those_of_the_first_release_are_still_read(home):
    ok("CLAUDECODE=1 rtk test true")
    (day,) = (home / ".local/share/rtk/ledger/v1").iterdir()
    row = json.loads(day.read_text())
    assert (repr(row["bare"]), row["client"]) == ("0", "claude")
    day.write_text('\n{"time":1,"kind":"run","name":"ls","project":"/p","bare":True,"shown":False,"key":""}')
    assert (gain()["runs"], gain()["tokens_saved"]) == (1, 1)


def test_rows_from_a_sandbox_count_at_once_and_are_taken_in_once(tmp_path):
    blocker = tmp_path / ".local"
    blocker.touch()
    inside = tmp_path / f"claude-{os.getuid()}"
    inside.mkdir()
    ledger.add("run", "ls", "/p", {"HOME": str(tmp_path), "TMPDIR": str(inside)}, bare=5, shown=4)
    outside = {"HOME": str(tmp_path), "TMPDIR": str(tmp_path)}
    ledger.take_in(outside)
    assert [row["bare"] for row in ledger.rows(outside)] == [5]
    blocker.unlink()
    for _ in range(2):
        ledger.take_in(outside)
        assert [row["bare"] for row in ledger.rows(outside)] == [5]
    assert not list(inside.glob("*/*"))


def test_a_spool_that_others_can_enter_is_not_read(tmp_path):
    env = {"HOME": "/proc/nowhere", "TMPDIR": str(tmp_path)}
    ledger.add("run", "ls", "/p", env)
    (folder,) = tmp_path.glob("rtk-*")
    assert len(list(ledger.rows(env))) == 1
    folder.chmod(0o777)
    assert not list(ledger.rows(env))


def rows_of_two_clients(home):
    folder = home / ".local/share/rtk/ledger/v1"
    folder.mkdir(parents=True)
    monday = 1767614400  # noon on 5 January 2026
    rows = [
        {
            "time": monday,
            "kind": "run",
            "name": "git log",
            "client": "claude",
            "bare": 100,
            "shown": 10,
            "key": "abcde",
        },
        {
            "time": monday + 86400,
            "kind": "run",
            "name": "make",
            "client": "codex",
            "bare": 7,
            "shown": 7,
            "fallback": 1,
        },
        {"time": monday + 35 * 86400, "kind": "run", "name": "git log", "client": "codex", "bare": 50, "shown": 20},
        {"time": 10**30, "kind": "run", "name": "damaged", "bare": 1},
        {"time": monday, "kind": "recalled", "name": "recall", "key": "abcde", "shown": 5},
        *[{"time": monday, "kind": "corrected", "name": "folder", "client": "pi"}] * 2,
    ]
    (folder / "2026-01-05.jsonl").write_text("\n".join(json.dumps({"project": "/p", **row}) for row in rows))


def test_by_client_by_period_and_turns_apart_from_tokens(home):
    rows_of_two_clients(home)
    report = gain("-a -F --recalls")
    clients = {row["client"]: (row["tokens_saved"], row["turns_estimate"]) for row in report["by_client"]}
    assert clients == {"claude": (85, 0), "codex": (30, 0), "pi": (0, 2)}
    assert [(row["week"], row["runs"]) for row in report["by_week"]] == [("2026-W02", 2), ("2026-W07", 1)]
    assert [row["month"] for row in report["by_month"]] == ["2026-01", "2026-02"]
    assert [row["tool"] for row in report["failures"]] == ["make"]
    assert report["recalls_by_tool"] == [
        {"tool": "git log", "runs": 2, "stored": 1, "recalls": 1, "tokens_refetched": 5}
    ]
    assert (report["tokens_saved"], gain("--client Codex")["tokens_saved"]) == (115, 30)
    assert re.search(r"turns saved: about 2 \(an estimate.*\ncodex +2 ", ok("rtk gain"), re.S)
    assert len(list(csv.DictReader(ok("rtk gain -a -f csv").splitlines()))) == 3 + 2 + 2


def test_reset_needs_consent_and_a_declined_flag_names_the_nearest(home):
    rows_of_two_clients(home)
    assert "--yes" in sh("rtk gain --reset").stdout and list(ledger.rows())
    assert "--monthly" in sh("rtk gain -q").stdout
    ok("rtk gain --reset --yes")
    assert not list(ledger.rows())
