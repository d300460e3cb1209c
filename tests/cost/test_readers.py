"""Each request counts once, in every client."""

import contextlib
import copy
import json
import random
import sqlite3
from pathlib import Path

import pytest

from rtk.hooks.turns.learning.transcripts import LONGEST_ROW
from tests.cost.talks import Talk, report, rtk_cost

FIXTURES = Path(__file__).with_name("fixtures")
PLACES = {
    "claude": ".claude/projects/p/{}.jsonl",
    "codex": ".codex/sessions/2027/rollout-{}.jsonl",
    "copilot": ".copilot/session-state/{}/events.jsonl",
    "gemini": ".gemini/tmp/p/chats/{}.jsonl",
    "pi": ".pi/agent/sessions/p/{}.jsonl",
}
# The model reported 10,000, 11,000 and 12,000 tokens of input, each time with 700 from the cache and 50 of output.
REPORTED = {"input": 30_900, "cache_read": 2100, "cache_write": 0, "output": 150}
pytestmark = pytest.mark.usefixtures("project")


@pytest.fixture(autouse=True)
def price_of_the_mock(home, monkeypatch):
    monkeypatch.setenv("RTK_COST_PRICES", "mock 1 0.1 1 1 5")


def captured(name):
    return [json.loads(line) for line in (FIXTURES / f"{name}.jsonl").read_text().splitlines()]


def put(client, name, rows):
    path = Path.home() / PLACES[client].format(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def opencode(script=""):
    path = Path.home() / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True)
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript((FIXTURES / "opencode.sql").read_text() + script)


def totals():
    found = report()
    return found["requests"], found["tokens"], found["damaged_rows"]


@pytest.mark.parametrize("client", ["codex", "copilot", "gemini", "pi"])
def test_a_real_transcript_and_a_copy_of_it(client):
    put(client, "first", captured(client))
    put(client, "fork", captured(client))
    extra = {"input": 30_909, "output": 210} if client == "gemini" else {}  # its tools' and thoughts' tokens
    assert totals() == (3, REPORTED | extra, 0)
    shares = report()["shares"]
    assert sum(shares.values()) == pytest.approx(1) and shares["shell"] > 0 and shares["prefix"] > 0.8


def test_opencode_with_a_fork_and_a_damaged_row():
    opencode("""
        INSERT INTO session SELECT 'fork', NULL, directory, title FROM session;
        INSERT INTO message SELECT id || 'f', 'fork', time_created, data FROM message;
        INSERT INTO message VALUES ('torn', 'fork', 1, '{"role": "assist');""")
    assert totals() == (3, REPORTED, 1)


def test_claude_with_a_subagent():
    put("claude", "main", captured("claude"))
    put("claude", "main/subagents/agent-1", captured("claude_subagent"))
    [own] = [row["modelUsage"]["claude-fable-5-2"] for row in captured("claude") if row["type"] == "cost-state"]
    names = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens")
    assert totals() == (5, dict(zip(REPORTED, map(own.get, names), strict=True)), 0)
    assert [each["requests"] for each in report()["conversations"]] == [5]


def test_codex_before_it_had_usage_records():
    rows = [row for row in captured("codex") if row["type"] != "token_usage_record"]
    twice = [each for row in rows for each in [row] * (1 + (row["payload"].get("type") == "token_count"))]
    put("codex", "first", twice)
    put("codex", "fork", [row | {"timestamp": "2027-02-02T00:00:00Z"} for row in captured("codex")])
    assert totals() == (3, REPORTED, 0)


def test_two_codex_conversations_with_the_same_counts_are_two():
    put("codex", "first", captured("codex"))
    put("codex", "second", json.loads(json.dumps(captured("codex")).replace("01a2cf94", "ffffffff")))
    assert report()["requests"] == 6


def test_what_pi_spends_on_a_summary_counts():
    summary = {"type": "compaction", "id": "c", "usage": {"input": 1000, "output": 100}}
    put("pi", "first", [*captured("pi"), summary])
    assert totals() == (4, REPORTED | {"input": 31_900, "output": 250}, 0)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("ids", ["real", "scrubbed"])
def test_streaming_resuming_and_progress_rows_change_nothing(seed, ids):
    chance = random.Random(seed)
    main, helper = Talk(), Talk(isSidechain=True, agentId="a1")
    for talk in main, helper:
        for _ in range(chance.randint(3, 12)):
            talk.ask(talk.context + chance.randint(500, 5000), "Bash", "x" * 900, output=chance.randint(60, 400))
    main.save()
    helper.save("subagent")
    plain = report()

    def streamed(rows):
        for row in copy.deepcopy(rows):
            if row["type"] == "assistant":
                row["message"]["id"] = "REDACTED" if ids == "scrubbed" else row["message"]["id"]
                start = copy.deepcopy(row)
                start["message"] |= {"content": [], "stop_reason": None}
                start["message"]["usage"]["output_tokens"] = 1
                yield start
            yield row

    nested = [{"type": "progress", "data": {"agentId": "a1", "message": row}} for row in streamed(helper.rows)]
    main.rows, helper.rows = list(streamed(main.rows)), list(streamed(helper.rows))
    cut = chance.randrange(len(main.rows))
    put("claude", "cut-short", main.rows[:cut])
    main.rows = [*main.rows[:3], *nested, *main.rows[3:], *main.rows[:3]]
    main.save()
    helper.save("subagent")
    assert totals() == (plain["requests"], plain["tokens"], 0)
    assert report()["shares"] == pytest.approx(plain["shares"], abs=0.05)


def test_a_gateway_that_numbers_each_conversation_from_one():
    for size in 1000, 2000:
        talk = Talk().ask(size)
        talk.rows[0]["message"]["id"] = "msg_1"
        talk.save()
    assert report()["requests"] == 2


def test_damaged_rows_are_skipped_and_counted():
    path = Talk().steady(3).save()
    clean = totals()
    first, *rest = path.read_bytes().splitlines()
    usages = ['"many"', *(f'{{"input_tokens": {value}}}' for value in ('"9"', "-1", "NaN", "1e99"))]
    damaged = [b'{"type": "assistant", "message": {"id": "x", "usage": %s}}' % usage.encode() for usage in usages]
    damaged += [first[:50], b"\0\0\xff", b"[]", b"null", b"[" * 100_000, b"x" * (2 * LONGEST_ROW + 5)]
    unknown = [b'{"type": "new-kind"}', b"", b"  "]
    path.write_bytes(b"\r\n".join([b"\xef\xbb\xbf" + first, *damaged, *unknown, *rest]))
    assert totals() == (*clean[:2], len(damaged))
    assert f"damaged rows skipped: {len(damaged)}" in rtk_cost()


@pytest.mark.parametrize("client", PLACES)
def test_no_value_of_the_wrong_type_stops_the_report(client):
    chance = random.Random(1)

    def spoiled(value):
        if chance.random() < 0.04:
            return chance.choice([None, True, -1, 10**400, 1.5, "", "\ud800\0", [], [1], {}, {"a": None}])
        if isinstance(value, dict):
            return {key: spoiled(each) for key, each in value.items()}
        return [spoiled(each) for each in value] if isinstance(value, list) else value

    for number in range(60):
        put(client, number, map(spoiled, captured(client)))
    assert "damaged rows skipped" in rtk_cost()
    assert sum(report()["shares"].values()) == pytest.approx(1)
