"""Each expected figure is worked out by hand, with the prices in talks.py."""

import json
import time

import pytest

from tests.cost.talks import Talk, advice, report, rtk_cost, settings
from tests.hooks.clients import claude
from tests.support import hook, sh

pytestmark = pytest.mark.usefixtures("project")


def pausing(**options):
    return Talk(**options).steady(10, pause=600)


def long_talk(**options):
    return Talk(**options).ask(20_000).steady(101, 350_000)


def editing(**options):
    talk = Talk(**options)
    for _ in range(5):
        talk.ask(10_000, "Edit").ask(10_000, "Write").ask(10_000, "Bash", command="cd app && npm test | tail")
    return talk


def with_tools(**options):
    tools = {"Edit": 900, "Workflow": 1000, "Monitor": 700, "mcp__a__x": 300, "mcp__a__y": 200, "mcp__b__x": 400}
    return Talk(**options).tools(**tools).ask(10_000, "Monitor").ask(10_000, "mcp__b__other").steady(8)


TALKS = {"cache": pausing, "compact": long_talk, "batch": editing, "prefix": with_tools}


def only(name):
    found = advice()
    assert list(found) == [name]
    return found[name]


def test_no_advice_for_a_plain_conversation():
    Talk().steady(30, 100_000).save()
    assert advice() == {} and "no change of settings" in rtk_cost()


def test_an_hour_for_one_who_pauses():
    pausing().save()  # 10 writes at 1.25, or one at 2 and 9 reads
    assert only("cache")["saves"] == pytest.approx(1 - 2.9 / 12.5)


def test_five_minutes_for_one_who_chose_the_hour_and_does_not_pause():
    Talk(hour=True).steady(11).save()
    assert advice() == {}  # on a subscription
    settings(promptCacheTtl="1h")
    assert only("cache")["saves"] == pytest.approx(0.75 / 3) and '"5m"' in rtk_cost()


@pytest.mark.parametrize(
    ("talk", "values"),
    [
        (lambda: Talk().steady(10, pause=4000), {}),
        (lambda: Talk().steady(10, pause=600, cached=10_000), {}),
        (lambda: pausing(hour=True), {"promptCacheTtl": "1h"}),
        (lambda: pausing(isSidechain=True), {}),
        (lambda: pausing(version="2.1.241"), {}),
        (pausing, {"promptCacheTtl": "1h"}),
        (pausing, {"env": {"FORCE_PROMPT_CACHING_5M": "1"}}),
        (lambda: long_talk(version="2.1.80"), {}),
        (lambda: Talk().ask(20_000).steady(6, 350_000), {}),
        (long_talk, {"autoCompactWindow": 200_000}),
        (long_talk, {"autoCompactEnabled": False}),
        (long_talk, {"modelSettings": {"claude-haiku-4-5": {"autoCompactWindow": 500_000}}}),
        (with_tools, {"permissions": {"deny": ["Workflow", "mcp__a"]}}),
        (lambda: Talk().tools(Workflow=50).steady(5), {}),
        (lambda: Talk().tools(**{"Bash(*)": 5000}).steady(5), {}),
        (lambda: Talk().steady(10, tool="Edit", failed=True), {}),
        (lambda: Talk().ask(9000, "Edit").prompt().ask(9000, "Edit").ask(9000, "Bash", command="cat test.py"), {}),
    ],
)
def test_no_advice_where_it_would_not_pay_or_not_work(talk, values):
    talk().save()
    settings(**values)
    assert advice() == {}


def test_compacting_sooner_gives_a_range():
    long_talk().save()
    bill = 1.25 * 350_000 + 2000 + 100 * 35_000
    summarising = 35_000 + 5 * 8000
    harsh = 100 * 26_500 - summarising - 1.25 * 85_000 - 15 * (8500 + 1500)  # 85,000 tokens are left
    mild = 100 * 30_500 - summarising - 1.25 * 45_000 - 3 * (4500 + 1500)
    found = only("compact")
    assert (found["saves"], found["at_best"]) == pytest.approx((harsh / bill, mild / bill))
    assert "300000" in found["action"] and "lost detail is not priced" in rtk_cost()


def test_tools_and_servers_that_are_never_called():
    with_tools().save()
    assert only("prefix")["items"] == pytest.approx({"Workflow": 0.1, "mcp__a": 0.05}, rel=0.01)
    Talk(start=time.time()).tools(Edit=900, Workflow=1000).ask(10_000).save()
    assert list(only("prefix")["items"]) == ["Workflow"]  # the server has been removed since


def test_a_large_instruction_file(project):
    Talk().steady(10).save()
    (project / "CLAUDE.md").write_text("x" * 20_000)
    found = only("prefix")
    assert found["items"] == {str(project / "CLAUDE.md"): pytest.approx(0.5)} and found["saves"] == pytest.approx(0.25)
    assert "does not edit" in rtk_cost("--apply", "prefix", "--yes", status=1)


def test_batching_is_a_ceiling():
    editing().save()  # 10 of the 14 rereads
    assert only("batch")["saves"] == pytest.approx(10_000 / (12_500 + 14_000), rel=0.01)
    assert "saves at most" in rtk_cost()


def files(home):
    return {path: path.read_bytes() for path in home.glob(".claude/**/*") if path.is_file()}


@pytest.mark.parametrize("name", TALKS)
@pytest.mark.parametrize(
    "text",
    [
        None,
        "{}",
        '\ufeff{\r\n\t"model": "é"\r\n}\r\n',
        '{"promptCacheTtl" : "5m", "autoCompactWindow": 900000, "permissions": {"deny": ["Bash(rm:*)"]}, "z": 1}',
        '{\n  "permissions": {\n    "allow": []\n  }\n}\n',
        '{"permissions": {"deny": []}}',
    ],
)
def test_revert_puts_back_every_byte(home, name, text):
    TALKS[name]().save()
    settings(text)
    before = files(home)
    assert "+" in rtk_cost("--apply", name, status=2) and rtk_cost() and files(home) == before
    rtk_cost("--apply", name, "--yes")
    assert files(home) != before and name not in advice()
    assert "applied already" in rtk_cost("--apply", name, "--yes") and "no requests since" in rtk_cost()
    rtk_cost("--revert", name, status=2)
    rtk_cost("--revert", name, "--yes")
    assert files(home) == before and name in advice() and report()["applied"] == []


def test_revert_spares_what_the_user_did_since():
    for talk in pausing(), with_tools():
        talk.save()
    rtk_cost("--apply", "prefix", "--yes")
    rtk_cost("--apply", "cache", "--yes")
    settings(promptCacheTtl="5m", permissions={"deny": ["mcp__a", "WebFetch"]})
    assert "changed since" in rtk_cost("--revert", "cache", "--yes")
    rtk_cost("--revert", "prefix", "--yes")
    assert json.loads(settings().read_text()) == {"promptCacheTtl": "5m", "permissions": {"deny": ["WebFetch"]}}


def test_what_cannot_be_applied_changes_nothing():
    pausing().save()
    settings('{\n"a": oops\n}')
    assert "does not advise" in rtk_cost("--apply", "batch", "--yes", status=1)
    assert "not been applied" in rtk_cost("--revert", "cache", "--yes", status=1)
    assert "settings.json:2: not valid JSON" in sh("rtk cost --apply cache --yes").stdout
    assert settings().read_text() == '{\n"a": oops\n}' and report()["applied"] == []


def compacted(**options):
    return Talk(**options).ask(20_000).ask(260_000).ask(40_000, cached=20_000).steady(50, 40_000)


COMPACTED_BILL = 1.25 * 280_000 + 2 * 2000 + 50 * 4000
COMPACTED_GAIN = 51 * 21_000 - (26_000 + 40_000 + 1.25 * 20_000 + 3 * 3500)


@pytest.mark.parametrize(
    ("name", "later", "saved"),
    [
        ("cache", lambda start: pausing(start=start, hour=True), 1 - 2.9 / 12.5),
        ("cache", lambda start: Talk(start, hour=True).steady(11), -0.75 / 2.25),
        ("compact", lambda start: compacted(start=start), COMPACTED_GAIN / (COMPACTED_BILL + COMPACTED_GAIN)),
        ("prefix", lambda start: Talk(start).tools(Edit=900).steady(10, 8500), 0.15),
        ("batch", lambda start: editing(start=start), 0),
    ],
)
def test_later_reports_show_what_a_change_has_done(name, later, saved):
    TALKS[name]().save()
    rtk_cost("--apply", name, "--yes")
    later(time.time()).save()
    [effect] = report()["applied"]
    assert effect["saved"] == pytest.approx(saved, abs=0.002)
    assert ("dearer" in rtk_cost()) == (saved < 0)


def test_the_agent_is_asked_about():
    def decision(command):
        return hook(command).get("hookSpecificOutput", {}).get("permissionDecision")

    settings(permissions={"allow": ["Bash"]})
    asked = ["rtk cost --apply=cache", "sh -c 'rtk -v cost -s 9 --revert batch'", "rtk cost $how cache --yes | cat"]
    assert [decision(command) for command in asked] == ["ask"] * 3
    assert decision("rtk cost --since 7") is None


def test_the_real_client_obeys_what_is_applied(home):
    for name in "cache", "batch", "prefix":
        TALKS[name]().save()
        rtk_cost("--apply", name, "--yes")
    claude(["true"])
    [path] = [path for path in home.glob(".claude/projects/*/*.jsonl") if path.parent.name != "p"]
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    tools = {tool["name"] for row in rows if row["type"] == "api-request-shape" for tool in row["shape"]["tools"]}
    assert "ScheduleWakeup" in tools and "Workflow" not in tools
    assert {row["promptCacheRequested"] for row in rows if row["type"] == "assistant"} == {"1h"}
    assert any("send them all in one message" in str(row) for row in rows if row["type"] == "api-request-blob")
    assert report()["damaged_rows"] == 0
