"""One of the things that printed in a call."""

from __future__ import annotations

from rtk.filters.contract import BY_SHAPE, Filter
from rtk.filters.whole.programs import Kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.flow import Step

COMPUTED = Filter(by_shape=True, data=True)
"""For an inline script: a traceback is condensed, and its values stay as it printed them."""
_BY_CARE = (Kind.RAW, Kind.TEXT, Kind.EXACT, Kind.SELECTED, Kind.TOOL)


class Source:
    """A command, or a pipeline, whose output reaches the model."""

    def __init__(self, kind: Kind, step: Step | None = None, chosen: Filter | None = None, label: str = "") -> None:
        self.kind, self.step, self.filter = kind, step, chosen
        self.label = label or (step.name if step else "")
        self.cwd = (step and step.cwd) or ""
        self.looped = bool(step and step.command.within & {"loop", "function"})
        self.again = False  # the same tool follows, and what it prints cannot be told from this one's
        self.files: list[str] = []  # whose text it prints
        self.most_lines: int | None = None
        self.piped = False  # so the call's status is not its own
        self.partial = False  # any of its lines may be missing
        self.whole_below = 0  # with fewer lines than this, `head` or `tail` has removed none
        self.filters_a_tool = False  # what it reads from its pipe is a tool's output
        self.numbered = False  # by `nl` or `cat -n`
        self.is_last = True  # the call's status is its status
        self.succeeded_with_call = True  # only `&&` follows
        self.members = [self]  # where the output of several cannot be told apart

    @property
    def opaque(self) -> bool:
        """Whether its lines must stay although they may look like any tool's."""
        return self.kind in (Kind.TEXT, Kind.EXACT, Kind.SELECTED, Kind.RAW)

    @property
    def prints_messages(self) -> bool:
        """Whether its lines are the tool's own messages, and not the user's data."""
        return self.kind is Kind.TOOL and not (self.filter and self.filter.data)

    @property
    def by_shape(self) -> bool:
        return self.kind is Kind.TOOL and self.filter is not None and self.filter.by_shape

    @property
    def is_unknown(self) -> bool:
        """Whether it is a program with no filter of its own."""
        return self.kind is Kind.TOOL and self.filter in (BY_SHAPE, COMPUTED)

    @property
    def repeated(self) -> bool:
        return self.looped or self.again

    def status(self, of_call: int | None) -> int | None:
        known = self.is_last or (of_call == 0 and self.succeeded_with_call)
        return of_call if known and not (self.piped or self.repeated) else None


Part = tuple[Source, str]


def between(sources: list[Source], first: int, last: int) -> list[Source]:
    """Those that may print after the one at `first` and before the one at `last`, which a loop may put earlier."""
    if first < last:
        return sources[first + 1 : last]
    end = next((at for at in range(first, len(sources)) if not sources[at].looped), len(sources))
    start = next((at + 1 for at in range(last, -1, -1) if not sources[at].looped), 0)
    return sources[first + 1 : end] + sources[start:last]


def merged(sources: list[Source]) -> Source:
    """One source for the output of all these, which is as careful as the most careful of them."""
    if len(sources) == 1:
        return sources[0]
    kinds = {source.kind for source in sources}
    kind = next((kind for kind in _BY_CARE if kind in kinds), Kind.FACTS)
    if kind is Kind.TOOL and any(source.filter and source.filter.data for source in sources):
        kind = Kind.FACTS
    if kind is Kind.SELECTED and not all(source.kind in (kind, Kind.ECHO) for source in sources):
        kind = Kind.EXACT
    like = next((source for source in sources if source.kind is kind), Source(kind))
    source = Source(kind, like.step, BY_SHAPE, like.label)
    source.partial = any(each.partial for each in sources)
    source.numbered = kind is not Kind.TOOL and {each.numbered for each in sources if each.opaque} == {True}
    source.is_last = source.succeeded_with_call = False
    source.members = sources
    return source
