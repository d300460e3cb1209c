"""Output that is still past the client's limit. The client would show 2 KB of it, or cut it blindly."""

from __future__ import annotations

from bisect import bisect
from glob import glob
from itertools import pairwise

from rtk.filters.channel import encode
from rtk.filters.contract import Pattern, Run, pointer
from rtk.filters.files import left_out
from rtk.filters.shapes.fit import fair_shares, gap
from rtk.filters.shapes.trouble import WORDS, ranked, with_errors
from rtk.filters.whole.markers import marker, places
from rtk.filters.whole.programs import Kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.filters.whole.source import Part, Source

Span = tuple[int, int]

_FOR_POINTERS = 400  # characters
_FOR_A_LOG = 0.55  # of the limit; more of a log that has to be cut anyway would seldom tell more
_LEAST_LOG = 10_000  # characters
_LOG_NAMES = (".log", ".out", ".output", ".err", "/log", "log.txt")
_MOST_HITS = 2000  # of each word
_MOST_SEARCHED = 1 << 20
_LONGEST_LINE = 400
_LINES_AFTER = 2
_MOST_EXPLAINED = 20  # errors that are shown with those lines
_GAP_NOTE = 20  # characters
_COMPLAINT = Pattern(r"\n(?:cat|head|sed|nl|grep|rg|find|ls): .{1,300}(?=\n)|\n\[.{1,400}: rtk recall \w+\](?=\n)")
_MOST_COMPLAINTS = 5


def fitted(parts: list[Part], run: Run) -> str:
    """The parts within `run.limit`. Short ones stay whole, and the others share what is left."""
    shares = fair_shares([len(text) for _, text in parts], run.limit)
    if any(share < min(len(text), 3 * _FOR_POINTERS) for share, (_, text) in zip(shares, parts, strict=True)):
        return _log("".join(text for _, text in parts), run.limit - _FOR_POINTERS, run)
    return "".join(_fit(source, text, share, run) for share, (source, text) in zip(shares, parts, strict=True))


def _fit(source: Source, text: str, room: int, run: Run) -> str:
    if len(text) <= room:
        return text
    room -= _FOR_POINTERS
    if source.prints_messages:
        return _log(text, min(room, max(int(run.limit * _FOR_A_LOG), _LEAST_LOG)), run)
    members = [member for member in source.members if member.kind is not Kind.ECHO]
    return _start(source, text, room, run) if all(map(_is_read_from_the_start, members)) else _log(text, room, run)


def _is_read_from_the_start(source: Source) -> bool:
    """As source code and documents are. Of anything else the end may be what counts."""
    is_log = source.label == "tail" or any(name.endswith(_LOG_NAMES) for name in source.files)
    if source.kind is Kind.TOOL:  # below a gap, matches and hunks would seem to be another file's
        return not (source.prints_messages or source.is_unknown)
    return source.kind is Kind.TEXT and not (is_log or source.filters_a_tool)


def _start(source: Source, text: str, room: int, run: Run) -> str:
    complaints = _COMPLAINT.findall(f"{text[room // 2 :][-_MOST_SEARCHED:]}\n")[: min(_MOST_COMPLAINTS, room // 1000)]
    end = _line_end(text, room - sum(map(len, complaints)))
    rest = text[end:].removesuffix("\n")
    key = run.keep([rest])
    if key is None:
        return text
    count = rest.count("\n") + 1
    what = f"{count} more lines" if text[end - 1] == "\n" else f"{len(rest)} more characters"
    what += _left_out(source, text, end)[: _FOR_POINTERS - 80]
    below = "".join(line for line in complaints if line[1:] in rest)  # a file that was not found, or a filter's cut
    return f"{text[:end].removesuffix(chr(10))}\n{pointer(what, key)}{below}\n"


def _left_out(source: Source, text: str, end: int) -> str:
    """Where the text after `end` comes from, if that can be told."""
    rest = text[end:]
    markers = filter(None, (marker(member, fewest_letters=2) for member in source.members))
    spans = sorted(span for line in markers for span in places(line, rest))
    if headings := [rest[start:stop].strip() for start, stop in spans]:
        return f", with {left_out.names(headings)}"
    if len(source.members) > 1:
        files = [name for member in source.members for name in member.files]
        return f", the last of {left_out.names(files)}" if len(files) > 1 else ""
    if source.label in ("head", "tail") and (headings := left_out.by_headings(rest[:_MOST_SEARCHED].split("\n"))):
        return f", with all of {left_out.names(headings)}"
    if source.label != "cat" or source.partial or source.looped or not source.files:
        return ""
    files = [found for name in source.files for found in sorted(glob(name, root_dir=source.cwd or "/")) or [name]]
    if len(files) > 1:
        return f", {left_out.of_cat(files, source.cwd, len(encode(text)), len(encode(rest)))}"
    return f", from line {text.count(chr(10), 0, end) + 1} of {files[0]}"


def _line_end(text: str, room: int) -> int:
    """The end of the last whole line within `room`, unless that would waste most of it."""
    end = text.rfind("\n", 0, room) + 1
    return end if end > room // 2 else room


def _log(text: str, room: int, run: Run) -> str:
    """The errors, and in the room that they leave the start and the true end."""
    troubles, all_found = _troubles(text)
    chosen = _most_telling(text, troubles, room * 7 // 10)
    left = room - sum(end - start + _GAP_NOTE for start, end in chosen)
    head = _line_end(text, min(room // 5, left // 3))
    left -= head
    tail = text.find("\n", len(text) - left, len(text) - left // 2) + 1 or len(text) - left
    spans = _joined([(0, head), *chosen, (tail, len(text))])
    gaps = [text[end:start] for (_, end), (start, _) in pairwise(spans)]
    key = run.keep([each.removesuffix("\n") for each in gaps])
    if key is None:
        return text
    counts = [each.count("\n") or 1 for each in gaps]
    shown = []
    for (start, end), count in zip(spans, [*counts, 0], strict=True):
        shown.append(text[start:end].removesuffix("\n"))
        shown += [gap(count)] if count else []
    starts = [start for start, _ in spans]
    hidden = (text[start:end] for start, end in troubles if start >= spans[bisect(starts, start) - 1][1])
    return "\n".join([*shown, pointer(with_errors(f"{sum(counts)} lines cut", hidden, not all_found), key), ""])


def _troubles(text: str) -> tuple[list[Span], bool]:
    """The lines that may tell of an error, or of a long line the part around the word, and whether that is all."""
    exact = text.encode("ascii", "replace")  # one byte for each character
    lower = exact.lower()
    found: dict[int, Span] = {}
    all_found = True
    searches = [(lower, word) for word in WORDS]
    searches += [(exact, word) for word in ("ERR", "FAIL", "CRIT", "Error:")]  # past a flood of `errors=0`
    for source, word in searches:
        at = 0
        for _ in range(_MOST_HITS):
            if (hit := source.find(word.encode(), at)) < 0:
                break
            start, at = text.rfind("\n", 0, hit) + 1, text.find("\n", hit) + 1 or len(text)
            span = (start, at) if at - start <= _LONGEST_LINE else (max(start, hit - 100), min(at, hit + 300))
            found.setdefault(start, span)
        else:
            all_found = False
    return sorted(found.values()), all_found


def _most_telling(text: str, troubles: list[Span], room: int) -> list[Span]:
    """The errors get their room first. The lines below each, which may explain it, get some of the rest."""
    chosen: list[Span] = []
    for at in ranked([text[start:end] for start, end in troubles]):
        start, end = troubles[at]
        if end - start + _GAP_NOTE <= room:
            room -= end - start + _GAP_NOTE
            chosen.append((start, end))
    room //= 2
    for at, (start, end) in enumerate(chosen[:_MOST_EXPLAINED]):
        further = end
        for _ in range(_LINES_AFTER if text[end - 1] == "\n" else 0):
            further = text.find("\n", further, further + _LONGEST_LINE) + 1 or further
        if further - end <= room:
            room -= further - end
            chosen[at] = (start, further)
    return chosen


def _joined(spans: list[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined
