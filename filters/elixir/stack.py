"""Stack traces of Elixir."""

from __future__ import annotations

from collections.abc import Iterable

from rtk.filters.contract import Condenser, Lines, Pattern, Run
from rtk.filters.shapes.stack import Frame, called_by_test

_IN_APP = Pattern(r" {4,}\((\w+) \d[\w.+-]*\) (\S+?(?::\d+)?: .*|:?[\w.]+\.\S.*)")
# A frame does not say whether its application is a dependency, so only the usual ones are folded.
_LIBRARY = Pattern(
    r"(?:elixir|stdlib|kernel|ex_unit|mix|logger|eex|erts|telemetry|bandit|thousand_island|cowboy|ranch|postgrex|myxql"
    r"|db_connection|jason|mox|req|finch|mint|spark|(?:phoenix|plug|ecto|ash|oban|absinthe|opentelemetry)(?:_\w+)?)$"
)
_STANDARD = ("(elixir)", "(stdlib)", "(kernel)", "(erts)")
_FOREIGN_FRAMES = 6


def frames(lines: Iterable[str], run: Run, module: str = "") -> list[Frame]:
    """`module` is one of the project's, which may itself be one of those applications."""
    found: list[Frame] = []
    for line in lines:
        if frame := _IN_APP.match(line):
            app, text = frame[1], run.relative(frame[2])
            own = module.partition(".")[0].lower().removesuffix("test") == app.replace("_", "")
            library = text.startswith("deps/") or bool(_LIBRARY.match(app) and not own)
            found.append(Frame(f"({app}) {text}" if library else text, library))
        else:
            found.append(Frame(line.strip()))
    return found


class Trace(Condenser):
    opens = r" {4,}\(\w+ \d[\w.+-]*\) "

    def take(self, lines: Lines) -> Iterable[str] | None:
        found = lines.take_while(_IN_APP)
        if len(found) < 3:
            return None
        stack = frames(found, self.run)
        if all(frame.library for frame in stack):  # the fault is then to be looked for in a dependency
            for frame in [each for each in stack if not each.text.startswith(_STANDARD)][:_FOREIGN_FRAMES]:
                frame.library = False
        return [f"    {line}" for line in called_by_test(stack)]
