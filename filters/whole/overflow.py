"""Output that is still past the client's limit. The client would show 2 KB of it, or cut it blindly."""

from __future__ import annotations

from glob import glob
from itertools import pairwise

from rtk.filters.channel import encode
from rtk.filters.contract import Pattern, Run, pointer
from rtk.filters.files import left_out
from rtk.filters.shapes.fit import fair_shares
from rtk.filters.whole.markers import marker, places
from rtk.filters.whole.programs import Kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.filters.whole.source import Part, Source

_FOR_POINTERS = 400  # characters
_FOR_A_LOG = 0.55  # of the limit; more of a log that has to be cut anyway would seldom tell more
_LEAST_LOG = 10_000  # characters
_LOG_NAMES = (".log", ".out", ".output", ".err", "/log", "log.txt")
_TROUBLE = ("error", "fail", "panic", "fatal", "exception", "traceback", "assert", "denied", "refused", "warn")
_MOST_HITS = 400  # of each word
_MOST_SEARCHED = 1 << 20
_LONGEST_LINE = 400
_LINES_AFTER = 2
_COMPLAINT = Pattern(r"\n(?:cat|head|sed|nl|grep|rg|find|ls): .{1,300}(?=\n)")
_MOST_COMPLAINTS = 5
_ANY_DIGIT = str.maketrans("", "", "0123456789")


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
    below = "".join(line for line in complaints if line[1:] in rest)  # such as a file that was not found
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
    """The start, the first of each kind of error, and the true end."""
    head = _line_end(text, room // 5)
    spans = _troubles(text, head, len(text) - room // 3, room * 2 // 5)
    left = room - head - sum(end - start + 24 for start, end in spans)
    tail = text.find("\n", len(text) - left, len(text) - left // 2) + 1 or len(text) - left
    spans = [(0, head), *(span for span in spans if span[1] <= tail), (tail, len(text))]
    gaps = [text[end:start] for (_, end), (start, _) in pairwise(spans)]
    key = run.keep([gap.removesuffix("\n") for gap in gaps if gap])
    if key is None:
        return text
    counts = [gap.count("\n") or bool(gap) for gap in gaps]
    shown = []
    for (start, end), count in zip(spans, [*counts, 0], strict=True):
        shown.append(text[start:end].removesuffix("\n"))
        shown += [f"[{count:d} cut]"] if count else []
    return "\n".join([*shown, pointer(f"{sum(counts)} lines cut", key), ""])


def _troubles(text: str, first: int, last: int, room: int) -> list[tuple[int, int]]:
    lower = text.encode("ascii", "replace").lower()  # one byte for each character
    seen: set[str] = set()
    chosen: dict[int, int] = {}
    for word in _TROUBLE:
        at = first
        for _ in range(_MOST_HITS):
            if (hit := lower.find(word.encode(), at, last)) < 0:
                break
            start, at = text.rfind("\n", 0, hit) + 1, text.find("\n", hit) + 1 or len(text)
            start, end = (start, at) if at - start <= _LONGEST_LINE else (max(start, hit - 100), min(at, hit + 300))
            if (outline := text[start:end].translate(_ANY_DIGIT)) in seen:
                continue
            seen.add(outline)
            for _ in range(_LINES_AFTER if end == at else 0):
                end = text.find("\n", end, end + _LONGEST_LINE) + 1 or end
            if end - start + 24 <= room:
                room -= end - start + 24
                chosen[max(start, first)] = end
    spans: list[tuple[int, int]] = []
    for start, end in sorted(chosen.items()):
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return spans
