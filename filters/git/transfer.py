"""The table of refs that push, fetch and pull print, and the progress around it."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run

_REF = Pattern(
    r" ([ +*!=t-]) (\[[a-z ]+\]|[0-9a-f]+\.\.\.?[0-9a-f]+|branch|tag) ++(\S++)(?: ++-> (\S++))? *+(\(.*\))?$"
)
_METER = (
    r"(?:remote: )?(?:(?:Enumerating|Counting|Compressing|Writing|Receiving|Unpacking) objects|Resolving deltas): "
    r" *+\d++(?:% \(\d+/\d+\))?(?:, [\d.]+ \w+ \| [\d.]+ \w+/s)?(?:, done\.|, completed with \d+ local objects?\.)? *+"
)
_PROGRESS = Pattern(
    rf"(?:{_METER}\r?)++$|Delta compression using up to \d+ threads\.?$|remote: *+$"
    r"|(?:remote: )?Total \d+ \(delta \d+\), reused \d+ \(delta \d+\)(?:, pack-reused \d+(?: \(from \d+\))?)? *+$"
)
_TRACKING = Pattern(r"[Bb]ranch '(\S+)' set up to track '(\S+)'\.$")
_AUTOMATIC = (  # stock advice, below the command that sets the upstream
    "To have this happen automatically for branches without a tracking",
    "upstream, see 'push.autoSetupRemote' in 'git help config'.",
)
_MOST_NAMES = 40


class Transfer(Condenser):
    opens = (
        r"remote: |To |From |\w+ (?:objects|deltas): |Delta compression |Total \d|error: failed to push "
        r"|[Bb]ranch '|Everything up-to-date"
    )

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._rejected = False
        self._pushed: set[str] = set()

    def take(self, lines: Lines) -> Iterable[str] | None:
        if lines.take_while(_PROGRESS):
            return ()
        line = lines.next()
        if line == _AUTOMATIC[0] and lines.peek() == _AUTOMATIC[1]:
            lines.next()
            return ()
        if line.startswith(("To ", "From ")):
            refs = []
            while found := lines.match(_REF):
                refs.append(_Ref(*found.groups("")))
            if not refs:
                return None
            return self._push(line, refs) if line.startswith("To ") else self._fetch(line, refs)
        if line.startswith("error: failed to push some refs to ") and self._rejected:
            return ()
        if (found := _TRACKING.match(line)) and self._pushed == {found[1]}:
            return [f"tracking {found[2]}"]
        if line.startswith("remote: "):
            return [line.rstrip(" ")]  # git pads a server's words to wipe its own meter
        return [line] if line == "Everything up-to-date" else None

    def _push(self, heading: str, refs: list[_Ref]) -> list[str]:
        self._rejected = any(ref.flag == "!" for ref in refs)
        self._pushed = {ref.source for ref in refs}
        shown = [heading]
        for ref in refs:
            names = ref.source if ref.target in ("", ref.source) else f"{ref.source} -> {ref.target}"
            shown.append(ref.described(names, "pushed"))
        return shown

    def _fetch(self, heading: str, refs: list[_Ref]) -> list[str]:
        named = any(ref.is_tracking for ref in refs)  # `origin/main` says where it came from
        updated = {ref.source for ref in refs if ref.is_tracking}
        shown = [] if named else [heading]
        alike: dict[str, list[str]] = {}
        for ref in refs:
            if ref.target == "FETCH_HEAD" and ref.source in updated:
                continue
            short = ref.is_tracking or ref.source in ("(none)", ref.target)
            if short and not ref.reason and ref.summary.startswith("["):
                alike.setdefault(ref.summary[1:-1], []).append(ref.target)
            else:
                shown.append(ref.described(ref.target if short else f"{ref.source} -> {ref.target}", "fetched"))
        for what, names in alike.items():
            shown.append(f"{what}: {' '.join(names[:_MOST_NAMES])}")
            rest = [f"{what}: {name}" for name in names[_MOST_NAMES:]]
            shown += self.run.cut(rest, f"{len(rest)} more")
        return shown


class _Ref:
    __slots__ = ("flag", "reason", "source", "summary", "target")

    def __init__(self, flag: str, summary: str, source: str, target: str, reason: str) -> None:
        self.flag = flag
        self.summary = summary
        self.source = source
        self.target = target
        self.reason = reason

    @property
    def is_tracking(self) -> bool:
        return self.target.endswith(f"/{self.source}")

    def described(self, names: str, done: str) -> str:
        shown = f"{self.summary[1:-1]}: {names}" if self.summary.startswith("[") else f"{names} {self.summary}"
        if ".." in self.summary and self.flag != "!":
            shown = f"{done} {shown}"
        if self.flag == "!" and "rejected" not in self.summary:
            shown = f"failed: {shown}"
        return f"{shown} {self.reason}".rstrip()
