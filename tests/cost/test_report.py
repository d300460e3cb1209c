import os
import time

import pytest

from rtk.core import ledger
from rtk.hooks.cost import reading
from rtk.hooks.cost.prices import UNKNOWN, Prices
from tests.cost.talks import Talk, report, rtk_cost
from tests.support import sh

pytestmark = pytest.mark.usefixtures("project")
NOISE = "some words in a row\n" * 150


def result_of(tokens):
    return "x" * (3 * (tokens - 25))


def test_it_says_when_there_is_nothing():
    assert rtk_cost() == "no transcripts found\n"
    Talk().prompt().save()
    assert "no token usage" in rtk_cost()
    assert (report()["requests"], report()["advice"]) == (0, [])


def test_rereading_is_charged_to_what_was_reread():
    talk = Talk().ask(10_000, "Read", result_of(4000)).ask(14_000, "Bash", result_of(2000))
    talk.ask(16_000).ask(16_000, output=100).save()
    costs = {"prefix": 12_500 + 3000, "reads": 5000 + 800, "shell": 2500 + 200, "edits": 0, "thinking": 500, "rest": 0}
    assert report()["shares"] == pytest.approx({kind: cost / 24_500 for kind, cost in costs.items()})
    assert "63.3%  " + "█" * 25 in rtk_cost()


def test_a_compaction_ends_the_rereading():
    Talk().ask(10_000, "Bash", result_of(40_000)).ask(50_000).ask(12_000, cached=10_000).ask(12_000).save()
    costs = {"prefix": 12_500 + 3000, "shell": 50_000, "rest": 2500 + 200}
    shares = report()["shares"]
    assert {kind: shares[kind] for kind in costs} == pytest.approx({kind: n / 68_200 for kind, n in costs.items()})


def test_cache_misses_by_cause():
    talk = Talk().ask(10_000).ask(10_000, pause=600).ask(10_000, "Bash", pause=4000).ask(10_025, pause=400)
    talk.ask(10_025, cached=0).ask(10_025)
    talk.model = "claude-sonnet-4-5"
    talk.ask(10_025, cached=0).save()
    misses = report()["cache_misses"]
    causes = ["pause", "long_pause", "tool", "changed", "model"]
    assert {cause: each["requests"] for cause, each in misses.items()} == dict.fromkeys(causes, 1)
    whole = 1.25 * (30_000 + 2 * 10_025) + 1002.5 + 3.75 * 10_025
    assert misses["pause"]["share"] == pytest.approx(11_500 / whole)


def test_only_a_title_is_shown_and_nothing_is_stored(home):
    talk = Talk().prompt("hunter2").ask(30_000, "Bash", f"hunter2\n{NOISE}", command="./job hunter2").ask(31_000)
    talk.row("ai-title", aiTitle="Fix [red]it\x1b[2J").row("summary", summary="older").save()
    Talk().prompt("hunter2").ask(1000).save()
    printed = rtk_cost()
    assert "Fix [red]it\\x1b[2J" in printed and "hunter2" not in printed + str(report())
    assert [each["requests"] for each in report()["conversations"]] == [2, 1]
    assert not [path for path in home.glob(".local/**/*") if path.is_file() and b"hunter2" in path.read_bytes()]


def test_the_options_choose_the_requests(home):
    Talk(start=time.time() - 40 * 86400).ask(1000).ask(1000, pause=39 * 86400).save()
    Talk(cwd=str(home / "elsewhere")).ask(1000).save()
    os.utime(Talk(start=1).ask(1000).save(), (0, 0))
    choices = [[], ["--project"], ["-p", "elsewh"], ["--since", "30"], ["--project", "--since", "30"]]
    assert [report(*options)["requests"] for options in choices] == [4, 3, 1, 2, 1]


def test_a_model_without_a_price_is_named_until_the_config_has_one():
    Talk(model="claude-opus-9").ask(1000).save()
    assert (report()["shares"], report()["unpriced_models"]) == ({}, {"claude-opus-9": 1})
    Talk().ask(1000).save()
    assert report()["tokens"]["cache_write"] == 2000 and "claude-opus-9 (1)" in rtk_cost()
    assert "expected MODEL" in sh("rtk config set cost.prices 'claude-opus-9 3 nan 1 1 1'").stdout
    assert sh("rtk config set cost.prices 'claude-opus-9 3 0.3 3.75 6 15'").returncode == 0
    assert [each["share"] for each in report()["conversations"]] == [0.75, 0.25]


def test_the_spellings_of_a_model():
    prices = Prices()
    same = "us.anthropic.claude-opus-4-5-20251101-v1:0 anthropic/claude-opus-4.5 claude-opus-4-5@20251101 Claude-Opus-4-5[1m]"
    assert {prices[name] for name in same.split()} == {prices["claude-opus-4-5"]} != {prices["claude-opus-4"]}
    assert prices["claude-opus-4-99"] is prices["gpt-5-unheard-of"] is UNKNOWN


def test_what_condensing_would_save_also_by_a_sample(monkeypatch):
    talk = Talk()
    for _ in range(20):
        talk.ask(talk.context + 1025, "Bash", NOISE, command="./job")
    talk.save()
    whole = report()
    assert 0.9 < whole["rtk"]["would_save"] / whole["shares"]["shell"] < 1 and not whole["rtk"]["sampled"]
    monkeypatch.setattr(reading, "_MOST_WORK", 20_000)
    monkeypatch.setattr(reading, "_FIRST_WORK", 0)
    assert report()["rtk"] == {"saved": 0, "would_save": pytest.approx(whole["rtk"]["would_save"]), "sampled": True}


def test_what_rtk_has_saved_comes_from_its_ledger(project):
    Talk(time.time() - 15).ask(10_000, "Bash", result_of(2000)).ask(12_000).ask(12_000, pause=200).save()
    for client in "claude", "codex":
        ledger.add("run", "pytest", str(project), client=client, bare=3000, shown=2000)
    assert report()["rtk"]["saved"] == pytest.approx(report()["shares"]["shell"] / 2)


def test_savings_after_the_last_request_are_not_on_the_bill(project):
    Talk().ask(10_000, "Bash", result_of(2000)).ask(12_000).save()
    ledger.add("run", "pytest", str(project), client="claude", bare=3000, shown=2000)
    assert report()["rtk"]["saved"] == 0
