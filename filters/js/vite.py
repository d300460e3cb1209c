"""vite build: the files that it wrote, and its warnings and errors."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Lines, Pattern
from rtk.filters.shapes.text import BLANK
from rtk.filters.shapes.verdict import Concluding

_START = Pattern(r"vite v\d\S* building .*for production\.\.\.$")
_PROGRESS = Pattern(r"(?:transforming|rendering chunks|computing gzip size)\.\.\.$|✓ \d+ modules transformed\.$")
_FILE = Pattern(r"(\S+) +([\d,.]+ [kM]i?B)(?: +│ (?:gzip|map): +[\d,.]+ [kM]i?B)*$")
_BUILT = Pattern(r"✓ built in [\d.ms ]+$")
_ADVICE = Pattern(
    r"- (?:Using dynamic import\(\) to code-split|Use build\.\w+\.output\.\w+ to improve|Adjust chunk size limit for)"
)
_LARGE = Pattern(r"(\(!\) Some chunks are larger than .*\.) Consider:$")
_MOST_FILES = 30


class ViteBuild(Concluding):
    opens = r"vite v\d|transforming|rendering chunks|computing gzip|✓ (?:\d+ modules|built in)|\S+ +[\d,.]+ [kM]i?B"
    opens += f"|{_ADVICE.source}|{_LARGE.source}"
    _building = _searched = False

    def take(self, lines: Lines) -> Iterable[str] | None:
        shown = []
        if lines.match(_START):
            self._building = True
        elif not (self._building or self._is_cut_off(lines)):
            return None
        elif large := lines.match(_LARGE):
            shown = [large[1]]
        elif lines.match(_BUILT):
            self._building = False
            self.conclude("built")
        elif not (lines.take_while(_PROGRESS) or lines.take_while(_ADVICE)):
            while file := lines.match(_FILE):
                shown.append(f"{file[1]} {file[2]}")
            if not shown:
                return None
        lines.take_while(BLANK)
        if len(shown) > 2 * _MOST_FILES:  # vite lists the largest scripts last
            shown[1:-_MOST_FILES] = self.run.cut(shown[1:-_MOST_FILES], f"{len(shown) - _MOST_FILES - 1} more files")
        return shown

    def _is_cut_off(self, lines: Lines) -> bool:
        """After `tail` only the last line shows that this is vite. It is looked for once."""
        if self.run.partial and not self._searched:
            self._searched = True
            self._building = any(map(_BUILT.match, lines.buffer[lines.at :]))
        return self._building
