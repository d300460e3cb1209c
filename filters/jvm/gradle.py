"""Gradle: tasks that printed nothing, the daemon's news and the closing advice go."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Filter, Lines, Pattern
from rtk.filters.jvm.compiler import Compiler
from rtk.filters.jvm.gradle_tests import GradleTests
from rtk.filters.jvm.stack import Trace
from rtk.filters.shapes.text import BLANK
from rtk.filters.shapes.verdict import Concluding
from rtk.filters.table import Call

_UNTOUCHED = ("-t", "--continuous", "-d", "--debug", "-m", "--dry-run", "-v", "-h", "--status", "--debug-jvm")
_SERVES = Pattern(r"(?:\S*:)?(?:run|init|\w+Run|\w+Dev)$")

_TASK = Pattern(r"> Task (:\S+)(?: (UP-TO-DATE|NO-SOURCE|FROM-CACHE|SKIPPED))?$")
_RUNS_TESTS = Pattern(r".*:(?!compile|process|generate|bundle|pre|java|kapt|ksp|merge|package)(?:test|\w+Test)$")
_WELCOME = Pattern(r"Welcome to Gradle [\w.-]+!$")
_HIGHLIGHTS = Pattern(
    r"$|Here are the highlights of this release:$| - \S|For more details see https://docs\.gradle\.org/"
)
_NOISE = Pattern(
    r"To honour the JVM settings for this build a single-use Daemon process will be forked\..*"
    r"|Daemon will be stopped at the end of the build.*|Starting a Gradle Daemon\b.*"
    r"|\[Incubating\] Problems report is available at: .*|FAILURE: Build failed with an exception\.$"
    r"|You can use '--warning-mode all' to show .*|For more on this, please refer to https://docs\.gradle\.org/.*"
    r"|Consider enabling configuration cache .*|Reusing configuration cache\.$"
    r"|Configuration cache entry (?:stored|reused)\.$"
    r"|\d+ actionable tasks?: \d.*|\* Get more help at https://help\.gradle\.org\.?$|\* What went wrong:$"
)
_ADVICE = Pattern(
    r"> (?:Run with --(?:scan|stacktrace|info)\b.*|Get more help at https://help\.gradle\.org\.?"
    r"|Check your code and dependencies to fix the compilation error\(s\))$"
)
_VERDICT = Pattern(r"(BUILD (?:SUCCESSFUL|FAILED)) in [\dhms ]+$")


def select(call: Call) -> Filter | None:
    if call.has(*_UNTOUCHED) or any(_SERVES.match(word) for word in call.args if word[:1] != "-"):
        return None
    return Filter(lambda run: [Compiler(run), GradleTests(run), Gradle(run), Trace(run)], by_shape=True)


class Gradle(Concluding):
    opens = rf"$|> Task :|\* Try:$|Welcome to Gradle |BUILD |{_NOISE.source}"

    def take(self, lines: Lines) -> Iterable[str] | None:
        shown: list[str] = []
        lines.take_while(BLANK)  # it stands before each of Gradle's blocks
        if task := lines.match(_TASK):
            following = lines.peek()
            prints = bool(following) and not str(following).startswith("> Task :")
            if prints or (task[2] and _RUNS_TESTS.match(task[1])):  # that tests did not run is news
                shown = [task[0]]
        elif verdict := lines.match(_VERDICT):
            self.conclude(verdict[1], green=verdict[1].endswith("SUCCESSFUL"))
        elif lines.match(_WELCOME):
            lines.take_while(_HIGHLIGHTS)
        elif lines.peek() == "* Try:":
            heading = lines.next()
            lines.take_while(_ADVICE)
            shown = [heading] if lines.peek() else []
        elif not lines.match(_NOISE):
            return None
        lines.take_while(BLANK)
        return [*self.flush(), *shown] if shown else ()
