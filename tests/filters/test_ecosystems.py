"""The JVM's, .NET's, Elixir's, Ruby's and PHP's filters: what they leave alone, and what they make of part of a run."""

import re
import shlex

import pytest

from rtk.filters.channel import condense, decode
from rtk.filters.contract import Filter, Run
from rtk.filters.dotnet.phrases import PHRASES
from tests.filters.captures import FIXTURES, PROJECT, Capture, captures, filtered, select

OURS = [each for folder in ("jvm", "dotnet", "elixir", "ruby", "php") for each in captures(folder)]


def bare(name):
    return re.sub(r"\x1b\[[\d;]*m", "", decode(Capture.load(FIXTURES / f"{name}.in").output))


def by_shape(text, partial=False):
    run = Run(PROJECT, lambda lines: "ab12c")
    run.partial = partial
    return decode(condense(Filter(by_shape=True), run, text.encode(), None, strict=True)), run


def tail(name, count):
    return by_shape("".join(bare(name).splitlines(keepends=True)[-count:]), partial=True)[0]


@pytest.mark.parametrize(
    "command",
    [
        "mvn -X test", "mvn spring-boot:run", "./mvnw quarkus:dev", "mvn -q exec:java", "mvn help:effective-pom",
        "./gradlew bootRun", "gradle :app:run", "gradle build --continuous", "gradle -m build", "javac -version",
        "dotnet build -v d", "dotnet build -verbosity:diag", "dotnet msbuild -getProperty:OutDir", "dotnet test -t",
        "dotnet run", "dotnet watch test", "mix phx.server", "mix test --listen-on-stdin", "mix credo --format json",
        "rspec -f json", "bundle exec rspec --format=j", "rubocop -fj", "bin/rails server", "bundle exec puma",
        "vendor/bin/phpunit --list-tests", "composer show", "composer update --dry-run",
    ],
)  # fmt: skip
def test_servers_listings_and_machine_formats_are_left_alone(command):
    assert select(shlex.split(command)) is None


@pytest.mark.parametrize(
    "command",
    [
        "./mvnw -B verify", "mvn test -Dtest=CartTest#run", "./gradlew :app:test --tests shop.CartTest",
        "dotnet test -v n", "bundle exec rspec -fd", "bin/rails test test/models", "vendor/bin/phpunit --testdox",
    ],
)  # fmt: skip
def test_launchers_and_usual_options_keep_the_filter(command):
    assert select(shlex.split(command)) is not None


@pytest.mark.parametrize(
    "name, failures",
    [
        ("jvm/mvn-failing", 5), ("jvm/mvn-old-surefire", 5), ("jvm/mvn-junit4", 3), ("jvm/gradle-failing", 5),
        ("jvm/junit-console", 5),
        ("dotnet/test-failing", 6), ("dotnet/test-failing-german", 6), ("dotnet/test-xunit", 1),
        ("elixir/test-failing", 9), ("ruby/rspec-failing", 7), ("ruby/minitest-failing", 4), ("ruby/rails-test", 4),
        ("php/phpunit-failing", 9), ("php/phpunit-testdox-failing", 1),
    ],
)  # fmt: skip
def test_behind_any_command_each_failure_is_found_once(name, failures):
    result = by_shape(bare(name))[1].tests[0]
    assert len(result.failures) == failures == result.totals["failed"] + result.totals.get("errors", 0)
    assert all(each.place and each.message for each in result.failures)


@pytest.mark.parametrize(
    "name, count, facts",
    [
        (
            "jvm/mvn-failing",
            45,
            ["CartTest.sums", "expected: <6> but was: <5>", '["2", "3"]', "bad price", "Failures: 2"],
        ),
        ("ruby/rspec-failing", 14, ["spec/cart_spec.rb:8", "knows jam", "spec/cart_spec.rb[1:1:3]", "7 failures"]),
        ("dotnet/test-failing", 14, ["CartTests.cs:9", "adding 2 jars", "6 failed"]),
        ("dotnet/build-errors", 8, ["CS0246", "MemberNotNullWhen", "2 Error(s)"]),
        ("elixir/test-failing", 9, ["Total: 4", "9 failures"]),
    ],
)
def test_what_tail_leaves_of_a_failure_stays(name, count, facts):
    shown = tail(name, count)
    assert [fact for fact in facts if fact not in shown] == []


@pytest.mark.parametrize("name", ["jvm/mvn-green", "dotnet/test-names", "ruby/minitest-names", "elixir/test-trace"])
def test_the_start_of_a_run_gets_no_totals(name):
    lines = bare(name).splitlines(keepends=True)
    _, run = by_shape("".join(lines[: len(lines) * 2 // 3 if "jvm" in name else 14]), partial=True)
    assert [result.totals for result in run.tests] == [None]


@pytest.mark.parametrize(
    "text",
    [
        "[INFO] Deploy SUCCESS\n[INFO] Total time: 3 s\n[INFO] Copying 2 resources\n",
        "Running Migrations\n...\n  1) first step\n     open the lid\n\n2 examples follow\n",
        "Using sqlite 3.45\nUsing redis 7.2\nInstalling jq 1.7\n",
        "notes.java:3: error: this is prose\nand so is this\nand this\n",
        "src/app.ts(3,7): error: no project\nlib/shop.dll\n",
    ],
)
def test_lookalikes_stay(text):
    assert by_shape(text)[0] == text


def test_maven_keeps_what_a_goal_was_run_for():
    tree = "[INFO] com.example:shop:jar:1.0\n[INFO] \\- junit:junit:jar:4.13.2:test\n[INFO] Deploy SUCCESS\n"
    log = bare("jvm/mvn-junit4").partition("[INFO] ---" + " maven")[0]
    log += "[INFO] --- dependency:3.7.0:tree (default-cli) @ shop ---\n" + tree
    assert filtered(["mvn", "dependency:tree"], log) == "--- dependency:tree @ shop\n" + tree


@pytest.mark.parametrize("name", ["dotnet/build-errors", "jvm/mvn-compile-errors", "jvm/gradle-compile-errors"])
def test_a_second_build_reports_its_errors_again(name):
    once, twice = (len(by_shape(bare(name) * times)[1].diagnostics) for times in (1, 2))
    assert twice == 2 * once > 0


def test_a_finding_for_several_frameworks_names_them():
    line = "/home/user/project/A.cs(1,2): error CS0246: no {} [/home/user/project/A.csproj::TargetFramework={}]\n"
    log = line.format("Money", "net9.0") + line.format("Money", "net48") + line.format("DateOnly", "net48")
    assert filtered(["dotnet", "build"], log * 2, 1).splitlines() == [
        "A.cs",
        "1 error CS0246: no Money [net9.0, net48]",
        "1 error CS0246: no DateOnly [net48]",
    ]


def test_an_aborted_dotnet_run_is_not_green():
    log = bare("dotnet/test-green").replace("Passed!", "Failed!")
    assert "32 passed, 2 skipped, but the run failed" in by_shape(log)[0]


@pytest.mark.parametrize("word", PHRASES["failed"])
def test_dotnet_failures_are_read_in_each_language(word):
    run = by_shape(bare("dotnet/test-xunit").replace("  Failed Shop", f"  {word} Shop"))[1]
    assert [each.place for each in run.tests[0].failures] == ["Shop.Tests/CartTests.cs:14"]


def test_a_style_that_the_assertion_asks_about_stays():
    log = bare("elixir/test-failing").replace("Total: 5", ".column-7 { width: 8em; }")
    assert ".column-7 { width: 7em; }" in filtered(["mix", "test"], log, 2)


def test_a_few_logged_values_are_all_shown():
    log = "".join(f"\n10:00:00.00{n} [debug] total is {n * 7}\n." for n in range(1, 6))
    shown = filtered(["mix", "test"], log + "\n")
    assert re.findall(r"total is (\d+)", shown) == ["7", "14", "21", "28", "35"]


def test_an_inherited_test_has_its_place_in_the_base_class():
    log = bare("jvm/mvn-quiet").replace("at shop.CartTest.sums(CartTest.", "at shop.Base.sums(Base.")
    assert "FAIL shop.CartTest.sums Base.java:9\n" in filtered(["mvn", "test"], log, 1)


def test_a_stack_without_a_frame_of_the_project_keeps_the_dependencys():
    standard = "    (stdlib 7.1) lists.erl:2471: :lists.foldl_1/3\n" * 2
    log = f"** (BadMapError) no map\n{standard}    (plug 1.16.0) lib/plug/conn.ex:40: Plug.Conn.merge/2\n{standard}"
    assert "lib/plug/conn.ex:40: Plug.Conn.merge/2" in by_shape(log)[0]


def test_a_framework_is_the_project_in_its_own_tests():
    log = bare("jvm/mvn-failing").replace("shop.", "org.springframework.shop.")
    assert "Cart.lambda$total$0(Cart.java:8)" in filtered(["mvn", "test"], log, 1)


@pytest.mark.parametrize("capture", OURS, ids=lambda capture: capture.name)
def test_every_file_that_a_finding_or_failure_names_is_still_named(capture):
    pattern = r"\b((?:Cart|cart|Py)\w*\.(?:java|kt|cs|exs?|rb|php))[:(]"
    shown = decode(capture.condensed())
    assert {name for name in re.findall(pattern, decode(capture.output)) if name not in shown} == set()
