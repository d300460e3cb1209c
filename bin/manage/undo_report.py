"""What `rtk undo` and `rtk redo` say."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator, Sequence

import click

from rtk.bin.manage.terminal import inert
from rtk.core.paths import inside
from rtk.safety.undo.changed_since import everything_in
from rtk.safety.undo.history import History
from rtk.safety.undo.plan import UndoPlan
from rtk.safety.undo.planned import File, equal, on_disk
from rtk.safety.undo.saved_call import SavedCall

_MOST_NAMED = 20
_DONE = {"restore": "restored", "merge": "restored, with later edits kept:", "remove": "removed"}
_PLANNED = {
    "restore": "restore {name}",
    "merge": "restore {name}, and keep its later edits",
    "remove": "remove {name}",
    "lack": "not restore {name}: {reason}",
    "leave": "leave {name} alone: {reason}",
}


def age(then: float) -> str:
    seconds = max(0, int(time.time() - then))
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= size:
            return f"{seconds // size} {unit}{'s' * (seconds >= 2 * size)} ago"
    return f"{seconds} second{'s' * (seconds != 1)} ago"


def short(command: str) -> str:
    line = " ".join(command.split())
    return inert(line if len(line) <= 80 else line[:77] + "...")


def title_of(call: SavedCall, names: Names) -> str:
    what = f"`{short(call.command)}`"
    if call.kind in ("edit", "outside"):
        tool = short(call.command) if call.kind == "edit" else "outside change"
        paths = call.as_made().paths()
        what = f"the {tool} of {names.listed(paths, 3)}" if paths else f"the {tool}"
    return f"{what} ({age(call.time)}, {call.key})"


class Names:
    """Paths as they are seen from the working folder."""

    def __init__(self, history: History) -> None:
        self._cwd, self._root = history.cwd, history.root

    def of(self, subject: str) -> str:
        return inert(os.path.relpath(subject, self._cwd) if inside(subject, self._root) else subject)

    def listed(self, subjects: Iterable[str], most: int = _MOST_NAMED) -> str:
        names = list(dict.fromkeys(subjects))
        more = f" and {len(names) - most} more" if len(names) > most else ""
        return ", ".join(map(self.of, names[:most])) + more


def indented(lines: Sequence[str]) -> str:
    more = [f"and {len(lines) - _MOST_NAMED} more"] if len(lines) > _MOST_NAMED else []
    return "".join(f"\n  {line}" for line in [*lines[:_MOST_NAMED], *more])


class Report:
    def __init__(self, plan: UndoPlan, title: str, history: History) -> None:
        self._plan, self._title, self._root = plan, title, history.root
        self._names = Names(history)

    def preview(self, with_diff: bool) -> None:
        """With a diff the words go to standard error, so that the rest is a patch."""
        click.echo(f"taking back {self._title} would", err=with_diff)
        for verb, subject, reason in sorted(self._plan.effects, key=lambda effect: effect.subject):
            click.echo("  " + _PLANNED[verb].format(name=self._names.of(subject), reason=reason), err=with_diff)
        if with_diff:
            self._print_diff()

    def _print_diff(self) -> None:
        from rtk.bin.manage.diffs import print_diffs  # only needed here
        from rtk.safety.history.patch import FileDiff, Version

        def version(file: File | None) -> Version | None:
            return Version(file.state.mode, file.read()) if file and file.state.is_stored else None

        def diffs() -> Iterator[FileDiff]:
            for path in self._changed_paths():
                now, then = on_disk(path), self._plan.scope.project.at(path)
                if not equal(now, then) and (sides := (version(now), version(then))) != (None, None):
                    yield FileDiff(path.removeprefix(f"{self._root}/"), *sides)

        print_diffs(diffs(), self._root)

    def _changed_paths(self) -> list[str]:
        """A saver's entry may be a whole folder."""
        paths = set(self._plan.subjects(*_DONE))
        for change in (change for part in self._plan.parts for change in part.call.changes if change.path in paths):
            for top in filter(None, (change.kept, change.path)):
                paths.update(change.path + path[len(top) :] for path, _ in everything_in(top))
        return sorted(path for path in paths if path.startswith("/") and "/.git/" not in path)

    def conflicts(self) -> str:
        return indented([f"{self._names.of(each.subject)} {each.reason}" for each in self._plan.conflicts])

    def reasons(self, *verbs: str) -> str:
        effects = (effect for effect in self._plan.effects if effect.verb in verbs)
        return indented([f"{self._names.of(effect.subject)}: {effect.reason}" for effect in effects])

    def shortcomings(self) -> str:
        """What keeps an undo that has been carried out from being a success."""
        found = []
        if self._plan.subjects("lack"):
            found.append(f"of {self._title}, not restored:{self.reasons('lack')}")
        for path, holder in self._plan.in_use.unaware.items():
            found.append(f"{self._names.of(path)} is back, but {holder} still writes to the deleted file; restart that")
        return "\n".join(found)

    def done(self) -> None:
        for verb, words in _DONE.items():
            if subjects := self._plan.subjects(verb):
                click.echo(f"{words} {self._names.listed(subjects)}")
        left: dict[str, list[str]] = {}
        for effect in self._plan.effects:
            if effect.verb == "leave":
                left.setdefault(effect.reason, []).append(effect.subject)
        for reason, subjects in left.items():
            click.echo(f"left alone ({reason}): {self._names.listed(sorted(subjects))}")

    def way_back(self, key: str, is_redo: bool) -> None:
        """`key` is that of the undo itself."""
        plan = self._plan
        calls = [part.call for part in plan.parts]
        overlaps = {key for call in calls for checkpoint in call.checkpoints for key in checkpoint.overlaps}
        overlaps -= {call.key for call in calls}
        has_not_ended = any(
            row.kind == "shell" and row.outcome != "finished" for call in calls for *_, row in call.rows
        )
        if plan.conflicts:
            click.echo(f"what that overwrote is saved; to get it back: rtk undo {key}")
        elif overlaps or has_not_ended:
            doubt = (
                f"{', '.join(sorted(overlaps))} ran at the same time" if overlaps else "the call never reported its end"
            )
            click.echo(f"{doubt}; if any of this was another's work, get it back with: rtk undo {key}")
        elif not is_redo:
            click.echo(f"to redo: rtk redo, or later rtk undo {key}")
