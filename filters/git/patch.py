"""A diff of many files, in which the bulky ones must not crowd out the rest."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rtk.filters.contract import Run, pointer
from rtk.filters.shapes.diff import Diff

_LOCK_FILES = frozenset(
    "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock bun.lock Cargo.lock go.sum poetry.lock uv.lock "
    "pdm.lock Pipfile.lock Gemfile.lock composer.lock flake.lock".split()
)
_MOST_DELETED = 10
_MOST_LOCKED = 100
_MOST_NAMED = 100
_FOR_LINES = 0.8  # of the limit; the names of the files past it need space too


class Patch(Diff):
    """Where the diff does not fit, folds deleted files and lock files, unless `wanted` names them or is None.

    With `overview`, files past the budget are still named, with the size of their change.
    """

    def __init__(self, run: Run, context: bool, wanted: Sequence[str] | None, overview: bool) -> None:
        super().__init__(run, context)
        self._wanted = wanted
        self._space = int(run.text_limit * _FOR_LINES) if overview else None
        self._key = ""
        self._cut_lines = self._named = self._unnamed = 0

    def present(self, title: list[str], body: list[str]) -> list[str]:
        if title and self._is_bulk(body) and (key := self.run.keep(title + body)):
            return [*title[:-1], f"{title[-1]} {pointer(_amount(body), key)}"]
        return title + body if self._space is None else self._within(self._space, title, body)

    def _is_bulk(self, body: list[str]) -> bool:
        if self.file is None or self._wanted is None or self.run.text_fits:
            return False
        name = self.file.path.rpartition("/")[2]
        if any(word.rpartition("/")[2] == name for word in self._wanted):
            return False
        return len(body) > (_MOST_DELETED if self.file.deleted else _MOST_LOCKED if name in _LOCK_FILES else len(body))

    def _within(self, space: int, title: list[str], body: list[str]) -> list[str]:
        shown = 0
        while shown < len(body) and (space := space - len(body[shown]) - 1) >= 0:
            shown += 1
        self._space = space - sum(map(len, title))
        if self.run.text_fits or (shown == len(body) and (space >= 0 or self._named < _MOST_NAMED)):
            self._named += space < 0
            return title + body
        key = self.run.keep(title + body[shown:])
        if key is None:
            return title + body
        self._key = key
        self._cut_lines += len(body) - shown
        if shown:
            return [*title, *body[:shown], f"[{_amount(body[shown:])} cut]"]
        if not title:
            return []
        self._named += 1
        if self._named > _MOST_NAMED:
            self._unnamed += 1
            return []
        return [*title[:-1], f"{title[-1]} [{_amount(body)} cut]"]

    def finish(self) -> Iterable[str]:
        files = f"{self._unnamed} more files, " if self._unnamed else ""
        return [pointer(f"{files}{self._cut_lines} lines cut", self._key)] if self._key else []


def _amount(body: list[str]) -> str:
    counts = [(sign, sum(line.startswith(sign) for line in body)) for sign in "+-"]
    return " ".join(f"{sign}{count}" for sign, count in counts if count) or f"{len(body)} lines"
