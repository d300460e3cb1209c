"""One file's change as a patch in git's format, which `git apply` takes in both directions."""

from __future__ import annotations

import base64
import hashlib
import os
import re
import stat
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from rtk.safety.history.lines import Difference, opcodes, split

_CONTEXT = 3
_BYTES_IN_BINARY_LINE = 52
_ESCAPES = {b'"': b'\\"', b"\\": b"\\\\", b"\t": b"\\t", b"\n": b"\\n"}
_DEFINITION = re.compile(rb"[A-Za-z_$]")  # git's default for the text after a hunk's `@@`
_MOST_LOOKED_BACK = 500


class Version(NamedTuple):
    """`data` is a file's bytes, or a link's target."""

    mode: int
    data: bytes


class FileDiff(NamedTuple):
    """None stands for no file. A path is relative to the project's root, or absolute. `old_path` is for a rename."""

    path: str
    old: Version | None
    new: Version | None
    old_path: str = ""

    @property
    def contents(self) -> tuple[bytes, bytes]:
        return self.old.data if self.old else b"", self.new.data if self.new else b""

    @property
    def is_binary(self) -> bool:
        return any(map(is_binary, self.contents))


def is_binary(data: bytes) -> bool:
    """Git looks only at the start, but `git apply` cuts a line of a text patch at a NUL wherever it is."""
    return b"\0" in data


def line_counts(diff: FileDiff) -> tuple[int, int]:
    """Lines added and removed."""
    differences = opcodes(*map(split, diff.contents))
    added = sum(each.new_end - each.new_start for each in differences)
    removed = sum(each.old_end - each.old_start for each in differences)
    return added, removed


def git_mode(mode: int) -> int:
    if stat.S_ISLNK(mode):
        return 0o120000
    return 0o100755 if mode & stat.S_IXUSR else 0o100644


def render(diff: FileDiff, binary: bool = True, algorithm: str = "sha1") -> bytes:
    """Empty if git knows no such change. Without `binary`, a binary file is only said to differ.

    `algorithm` is the repository's hash, by which `git apply` checks a binary file.
    """
    old, new = diff.old, diff.new
    if old and new and stat.S_ISLNK(old.mode) != stat.S_ISLNK(new.mode):
        halves = FileDiff(diff.old_path or diff.path, old, None), FileDiff(diff.path, None, new)
        return b"".join(render(half, binary, algorithm) for half in halves)
    source, target = (os.fsencode(path).lstrip(b"/") for path in (diff.old_path or diff.path, diff.path))
    lines = list(_header(diff, source, target))
    before, after = diff.contents
    old_name = _quoted(b"a/" + source) if old else b"/dev/null"
    new_name = _quoted(b"b/" + target) if new else b"/dev/null"
    if before == after:
        pass
    elif not diff.is_binary:
        lines += [_label(b"--- ", old_name), _label(b"+++ ", new_name), *_hunks(split(before), split(after))]
    elif binary:
        lines.append(b"index %s..%s\nGIT binary patch\n" % (_object_id(old, algorithm), _object_id(new, algorithm)))
        lines += [*_literal(after), *_literal(before)]
    else:
        lines.append(b"Binary files %s and %s differ\n" % (old_name, new_name))
    if not lines:
        return b""
    return b"diff --git %s %s\n" % (_quoted(b"a/" + source), _quoted(b"b/" + target)) + b"".join(lines)


def _header(diff: FileDiff, source: bytes, target: bytes) -> Iterator[bytes]:
    old, new = diff.old, diff.new
    if new and not old:
        yield b"new file mode %o\n" % git_mode(new.mode)
    elif old and not new:
        yield b"deleted file mode %o\n" % git_mode(old.mode)
    elif old and new and git_mode(old.mode) != git_mode(new.mode):
        yield b"old mode %o\nnew mode %o\n" % (git_mode(old.mode), git_mode(new.mode))
    if source != target:
        yield b"rename from %s\nrename to %s\n" % (_quoted(source), _quoted(target))


def _quoted(name: bytes) -> bytes:
    """As git quotes a name with `core.quotePath` off."""
    escaped = re.sub(rb'["\\\x00-\x1f\x7f]', lambda found: _ESCAPES.get(found[0], b"\\%03o" % found[0][0]), name)
    return name if escaped == name else b'"%s"' % escaped


def _label(mark: bytes, name: bytes) -> bytes:
    """A tab ends a name that has spaces."""
    return mark + name + (b"\t\n" if b" " in name else b"\n")


def _hunks(old: list[bytes], new: list[bytes]) -> Iterator[bytes]:
    for group in _near_each_other(opcodes(old, new)):
        first, last = group[0], group[-1]
        lead = min(_CONTEXT, first.old_start)
        trail = min(_CONTEXT, len(old) - last.old_end)
        at = first.old_start - lead
        ranges = _range(at, last.old_end + trail), _range(first.new_start - lead, last.new_end + trail)
        yield b"@@ -%s +%s @@%s\n" % (*ranges, _definition_above(old, at))
        for each in group:
            yield from _marked(b" ", old[at : each.old_start])
            yield from _marked(b"-", old[each.old_start : each.old_end])
            yield from _marked(b"+", new[each.new_start : each.new_end])
            at = each.old_end
        yield from _marked(b" ", old[at : at + trail])


def _near_each_other(differences: list[Difference]) -> list[list[Difference]]:
    groups: list[list[Difference]] = []
    for each in differences:
        if groups and each.old_start - groups[-1][-1].old_end <= 2 * _CONTEXT:
            groups[-1].append(each)
        else:
            groups.append([each])
    return groups


def _range(start: int, end: int) -> bytes:
    if end - start == 1:
        return b"%d" % end
    return b"%d,%d" % (start + 1 if end > start else start, end - start)


def _definition_above(lines: list[bytes], at: int) -> bytes:
    above = reversed(lines[max(0, at - _MOST_LOOKED_BACK) : at])
    line = next(filter(_DEFINITION.match, above), b"")
    return (b" " + line[:80].decode(errors="ignore").encode()).rstrip()


def _marked(mark: bytes, lines: list[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield mark + line
        if not line.endswith(b"\n"):
            yield b"\n\\ No newline at end of file\n"


def _object_id(version: Version | None, algorithm: str) -> bytes:
    hashed = hashlib.new(algorithm, usedforsecurity=False)
    if version is None:
        return b"00" * hashed.digest_size
    hashed.update(b"blob %d\0" % len(version.data))
    hashed.update(version.data)
    return hashed.hexdigest().encode()


def _literal(data: bytes) -> Iterator[bytes]:
    """Each line begins with a letter for its number of bytes: A to Z, then a to z."""
    yield b"literal %d\n" % len(data)
    packed = zlib.compress(data, 1)
    for at in range(0, len(packed), _BYTES_IN_BINARY_LINE):
        part = packed[at : at + _BYTES_IN_BINARY_LINE]
        letter = ord("A") + len(part) - 1 if len(part) <= 26 else ord("a") + len(part) - 27
        yield b"%c%s\n" % (letter, base64.b85encode(part, pad=True))
    yield b"\n"
