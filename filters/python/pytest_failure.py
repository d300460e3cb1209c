"""One failure of a pytest run: its place, the failing statement, the values, and what was printed."""

from __future__ import annotations

from rtk.filters.contract import Lines, Pattern, Run
from rtk.filters.python.pytest_entries import Entry, Raised, read_chain
from rtk.filters.python.pytest_explanation import ADDRESS, explained
from rtk.filters.python.traceback import with_short_tracebacks
from rtk.filters.shapes.failures import captured
from rtk.filters.shapes.fit import shortened
from rtk.filters.shapes.results import Failure
from rtk.filters.shapes.stack import Frame, folded

CAPTURED = Pattern(r"-{3,} Captured (\w+)(?: (\w+))? -{3,}$")
_ERROR_HEADING = Pattern(r"ERROR (?:at (\w+) of|(collecting)) (.+)")
_LOGGED = Pattern(r"([A-Z]{4,8}) +([\w.]+):\S+:\d+ (.*)")
_ON_STDERR = Pattern(r"([A-Z]{4,8}):([\w.]+):(.*)")
_PADDING = Pattern(r"(?<=\S) ++(?== )")
_ARGUMENT = Pattern(r"\b\w++ = .*?(?=, \w++ = |$)")
_SAYS_NOTHING = Pattern(r"(?:self|cls) = |\w+ = <[\w.<>]+ object>$")
_NUMBERED_CASE = Pattern(r"(?<![^\[-])([A-Za-z_]\w*?)\d+(?![^\]-])")  # `[basket0]` tells nothing of the basket
_FIXTURES_ON_OFFER = Pattern(r"> +available fixtures: (.*)")
_STANDARD_FIXTURES = frozenset(
    "cache capfd capfdbinary caplog capsys capsysbinary capteesys doctest_namespace monkeypatch pytestconfig "
    "record_property record_testsuite_property record_xml_attribute recwarn subtests tmp_path tmp_path_factory "
    "tmpdir tmpdir_factory".split()
)


class Block:
    """A failure under its heading. `stage` is empty for the test itself, else setup, teardown or collecting."""

    __slots__ = ("failure", "heading", "message", "stage")

    def __init__(self, heading: str) -> None:
        found = _ERROR_HEADING.match(heading)
        self.stage = (found[1] or found[2]) if found else ""
        self.heading = found[3] if found else heading.removeprefix("[doctest] ")
        self.failure = Failure(self.heading, is_test=self.stage != "collecting")
        self.message: list[int] = []  # hashes of its lines, which the short summary may repeat


def read_block(heading: str, text: list[str], run: Run, every_frame: bool) -> Block:
    block, lines = Block(heading), Lines(text)
    failure = block.failure
    *causes, last = read_chain(lines.take_until(CAPTURED), run)
    message = [*(line[1:] for line in last.marked), *last.other]
    block.message = [hash(line) for line in map(str.strip, message) if line]
    entries = last.entries
    if block.stage == "collecting":  # pytest's own frames come first, and are all there is of a SyntaxError
        entries = entries[next((at for at, entry in enumerate(entries) if not entry.library), len(entries)) :]
    error = _error(last, entries, run)
    failure.message = error[0] if error else ""
    statement = entries[-1].source if entries and not every_frame else ""
    if statement.startswith("raise ") and f'"{failure.message.partition(": ")[2]}"' in statement:
        entries[-1].source = ""  # it would only say the message twice
    if entries and block.stage == "collecting" and error[:1] and error[0].startswith(("ImportError", "ModuleNotF")):
        failure.place = entries[0].place
        failure.detail += _way(entries, with_source=[], start=1)
        failure.root = (entries[-1].place, *error)
    elif entries:
        _locate(failure, entries, every_frame)
    failure.detail += error
    if len(own := [entry for entry in entries if not entry.library]) > 1 and not every_frame and not own[-1].variables:
        failure.root = (own[-1].place, *error)
    for cause in reversed(causes):
        own = [entry for entry in cause.entries if not entry.library][-1:]
        link = "caused by" if "direct cause" in cause.link else "while handling"
        way = _way(cause.entries, cause.entries if every_frame else own)
        lead = [f"{link} an error {way[0]}"] if len(way) == 1 else [f"{link}:", *way]
        failure.detail += [*lead, *_error(cause, own, run)]
    failure.output = read_captured(lines, run)
    if block.stage == "collecting":
        failure.name = "collecting" if failure.place.startswith(f"{block.heading}:") else f"collecting {block.heading}"
    elif block.stage:
        failure.place = f"{failure.place} ({block.stage})".lstrip()
    return block


def _locate(failure: Failure, entries: list[Entry], every_frame: bool) -> None:
    """The first frame is the place. The others belong to the cause, which several tests may share."""
    start = next((at for at, entry in enumerate(entries) if not entry.library), 0)
    first, *deeper = entries[start:]
    own = [entry for entry in deeper if not entry.library]
    failure.place = first.place
    if every_frame or not own:
        failure.source = first.source
    numbered = _NUMBERED_CASE.findall(failure.name.partition("[")[2][:400])
    telling = every_frame or any(f"{name} = " in line for name in numbered for line in first.arguments)
    failure.detail += _values(first, telling)
    if every_frame or any(entry.variables for entry in own):
        for text in folded([_frame(entry, every_frame or entry is entries[-1], True) for entry in deeper], -1):
            failure.detail += text.split("\n")
    elif deeper:
        failure.detail += _way([first, *deeper], own[-1:], start=1)
        failure.detail += _values(own[-1], True) if own else []


def _way(entries: list[Entry], with_source: list[Entry], start: int = 0) -> list[str]:
    """`via a.py:3, b.py:8`, then `raised at c.py:5: source`. A frame's source always ends its line."""
    frames = folded([_frame(entry, entry in with_source) for entry in entries], -1)[start:]
    raised = [f"raised at {frames.pop()}"] if frames and not frames[-1].startswith("(") else []
    via: list[str] = []
    for frame in frames:
        if via and ": " not in via[-1]:
            via[-1] += f", {frame}"
        else:
            via.append(f"via {frame}")
    return via + raised


def _frame(entry: Entry, with_source: bool, with_values: bool = False) -> Frame:
    text = f"{entry.place}: {entry.source}" if with_source and entry.source else entry.place
    if with_values:
        text = "\n ".join([f"at {text}", *_values(entry, True)])
    return Frame(text, entry.library)


def _values(entry: Entry, with_arguments: bool) -> list[str]:
    if entry.variables:  # they were asked for, and include the arguments
        return [_PADDING.sub(" ", line) for line in entry.variables]
    arguments = [
        each for line in entry.arguments if with_arguments for each in _ARGUMENT.findall(ADDRESS.sub("", line))
    ]
    telling = ", ".join(each for each in arguments if not _SAYS_NOTHING.match(each))
    return [telling] if telling else []


def _error(raised: Raised, entries: list[Entry], run: Run) -> list[str]:
    source = entries[-1].source if entries and not entries[-1].library else ""
    other = [_own_fixtures(line) for line in with_short_tracebacks(raised.other, run)]
    inside = run.cwd.rstrip("/") + "/"
    error = explained(raised.marked, source)
    if error[:1] and error[0].startswith(("ImportError: ", '  File "')) and len(inside) > 1:
        error[0] = error[0].replace(inside, "")  # elsewhere a path may be the very value that is wrong
    return shortened([*error, *other], run)


def _own_fixtures(line: str) -> str:
    if not (found := _FIXTURES_ON_OFFER.match(line)):
        return line
    own = [name for name in found[1].split(", ") if name not in _STANDARD_FIXTURES]
    return f"available fixtures: {', '.join([*own, 'the built-in ones'])}"


def read_captured(lines: Lines, run: Run) -> list[str]:
    """Each captured stream under a short label."""
    streams: list[tuple[str, str, list[str]]] = []
    while found := lines.match(CAPTURED):
        streams.append((found[1], found[2] or "call", with_short_tracebacks(lines.take_until(CAPTURED), run)))
    logged = {found.groups() for _, _, text in streams for line in text if (found := _LOGGED.match(line))}
    output: list[str] = []
    for stream, stage, text in streams:  # a record that went to stderr is in the log too, there with its place
        text = [line for line in text if not ((found := _ON_STDERR.match(line)) and found.groups() in logged)]
        output += captured(stream, text, run) if stage == "call" else captured(f"{stream} ({stage})", text, run, 3, 7)
    return output
