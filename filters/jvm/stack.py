"""Stack traces of the JVM, with their causes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rtk.filters.contract import Condenser, Lines, Pattern
from rtk.filters.shapes.results import Failure
from rtk.filters.shapes.stack import Frame, called_by_test

# Maven puts a space before the bracket, and Logback the jar after it.
_FRAME = Pattern(
    r"(?:\[ERROR\] )?\s++at (?:[\w.@-]*+/){0,2}([\w$.]++\.?[^()\n]{0,300}?) ?"
    r"\(([\w$ -]++\.(?:java|kts?|scala|groovy|clj)(?::\d+)?|Native Method|Unknown Source(?::\d+)?|<generated>)\)"
    r"(?: ~?\[\S*\])?$"
)
_OMITTED = Pattern(r"\s++\.\.\. \d+ (?:more|common frames omitted)$| {7}\[\.\.\.\]$")
_CAUSE = Pattern(r"\s*+(?:Caused by|Suppressed):")
_KIND = Pattern(r"[\w.$]+Exception: [^:]{8,}(?=: )")
_TRACE = Pattern(f"{_FRAME.source}|{_OMITTED.source}|{_CAUSE.source}")
_ASSERTIONS = (
    "org.junit.",
    "junit.",
    "org.opentest4j.",
    "org.assertj.",
    "org.hamcrest.",
    "org.testng.",
    "kotlin.test.",
)
# A frame does not say which jar it is from, so only the usual frameworks are folded.
_LIBRARIES = _ASSERTIONS + tuple(
    "java. javax. jdk. sun. com.sun. jakarta. kotlin. kotlinx. scala. groovy. org.codehaus. org.mockito. "
    "org.apache.maven. org.gradle. worker.org.gradle. org.springframework. org.hibernate. org.apache.catalina. "
    "org.apache.tomcat. org.apache.coyote. org.eclipse.jetty. io.netty. reactor. com.fasterxml. com.zaxxer. "
    "org.spockframework. io.kotest. org.robolectric. android. androidx. com.android. net.bytebuddy.".split()
)
_FOREIGN_FRAMES = 5  # kept, from outside the JDK if possible, where none is the project's


def condensed(lines: Sequence[str], package: str = "") -> list[str]:
    """The text with its frames folded. What is in `package` is the project's, whatever it is called."""
    shown: list[str] = []
    section: list[Frame] = []
    for line in [*lines, ""]:
        if found := _FRAME.match(line):
            library = found[1].startswith(_LIBRARIES) and not (package and found[1].startswith(package))
            section.append(Frame(f"at {found[1]}({found[2]})", library or found[2] == "<generated>"))
        elif not _OMITTED.match(line):
            shown += [*(f" {frame}" for frame in _folded(section)), line.strip() if _CAUSE.match(line) else line]
            section = []
    return shown[:-1]


def _folded(frames: list[Frame]) -> list[str]:
    while len(frames) > 1 and frames[0].library and frames[0].text[3:].startswith(_ASSERTIONS):
        frames = frames[1:]
    if all(frame.library for frame in frames):
        outside = [each for each in frames if not each.text.startswith(("at java.", "at jdk.", "at sun."))]
        for frame in (outside or frames)[:_FOREIGN_FRAMES]:
            frame.library = False
    return called_by_test(frames)


def failure(name: str, body: Sequence[str], test_class: str) -> Failure:
    """From a test's exception. Its outermost frame in `test_class` is the place, and what called that is left out."""
    simple = test_class.rpartition(".")[2].partition("$")[0]
    lines = [line for line in body if line.strip()]
    end = next((at for at, line in enumerate(lines) if _CAUSE.match(line)), len(lines))
    frames = {at: found for at, line in enumerate(lines[:end]) if (found := _FRAME.match(line))}
    own = [at for at, found in frames.items() if simple and f".{simple}." in f".{found[1]}".replace("$", ".")]
    package = test_class[: test_class.rfind(".") + 1]
    # An inherited test runs in another class.
    own = own or [at for at, found in frames.items() if simple and not found[1].startswith(_LIBRARIES)]
    place = ""
    if own:
        place, package = frames[own[-1]][2], package or frames[own[-1]][1].rpartition(simple)[0]
        inner = [at for at in frames if at < own[-1]]
        if all(frames[at][1].startswith(_ASSERTIONS) for at in inner):
            inner = []
        lines = [line for at, line in enumerate(lines) if at not in frames or at in inner]
    shown = condensed(lines, package)
    start = next((at for at, line in enumerate(shown) if line.startswith(" at ")), len(shown))
    detail = [line.rstrip() for line in shown[:start]]
    # One fault raises one exception in many tests, each with its own input after a second colon.
    kind = _KIND.match(detail[0]) if detail else None
    inside = [line.replace(f" at {package}", " at ", 1) for line in shown[start:]]
    return Failure(name, place, detail, message=kind[0] if kind else "", frames=inside)


class Trace(Condenser):
    opens = r"(?:\[ERROR\] )?\s+at [\w$./@-]++.*\("

    def take(self, lines: Lines) -> Iterable[str] | None:
        trace = lines.take_while(_TRACE)
        return condensed(trace) if len(trace) > 3 else None
