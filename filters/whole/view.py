"""From a finished call to what the model sees. It starts nothing, and shows nothing that the call did not print."""

from __future__ import annotations

from collections.abc import Sequence
from os.path import join, normpath

from rtk.filters.channel import condense, decode, encode, without_colour
from rtk.filters.contract import Pattern, Run
from rtk.filters.whole import folders, general, repeats
from rtk.filters.whole.programs import Kind
from rtk.filters.whole.source import Part, Source
from rtk.filters.whole.split import split

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.filters.shapes.results import Result

LARGEST = 16 << 20
"""Characters. Larger output stays raw."""
_LONGEST_LABEL = 30
_LONGEST_HEADER = 12  # lines
_LAST_LINES = 4
_CLIENTS_CUT = " characters truncated] ..."
_NUMBERED = Pattern(r" *\d+[-:\t]")
_IN_MANY_FILES = Pattern(r"^-[a-zA-Z]*[rRlLH]|^--(?:recursive|files-with)|/\*")
_COMPARISON = Pattern(r"[Aa]ssert|[Ee]xpected|\bwant\b| != ")
_FEW_MATCHES = 10
_LEAST_GROUPING_GAIN = 250  # characters
_HALF_A_CHARACTER = Pattern(r"[\ud800-\udc7f\udd00-\udfff]")  # a client's cut can leave one, and it has no bytes
_FLOOD = 2 << 20
_TRIMMED = 5  # blank lines that a client may have removed at the ends


class View:
    """The rest tells of the source that printed most. `label` has no argument of the user's; raw output has none."""

    def __init__(self, text: str, main: Source | None = None) -> None:
        self.text = text
        self.label = main.label[:_LONGEST_LABEL] if main else ""
        self.kind = main.kind if main else Kind.RAW
        self.has_filter = main is not None and main.kind is Kind.TOOL and not main.is_unknown


def view(sources: list[Source], output: str, status: int | None, run: Run, strict: bool = False) -> View:
    """`run` has the client's limit and the store for cuts, and collects the parsed test runs and diagnostics.

    It is asked which absolute paths git ignores. With `strict`, a bug in a filter is raised.
    """
    if not output or len(output) > LARGEST or (not output.isascii() and _HALF_A_CHARACTER.search(output)):
        return View(output)
    parts = split(sources, output)
    sizes = {source: len(text) for source, text in parts if source.label and source.kind is not Kind.RAW}
    main = max(sizes, key=sizes.__getitem__, default=None)
    parts, text = _condensed_parts(parts, status, run, strict, _stays(sources, run.cwd))
    was_cut = len(output) < run.limit + 100 and _CLIENTS_CUT in output
    if len(text) > run.limit and not was_cut and not any(source.kind is Kind.RAW for source, _ in parts):
        from rtk.filters.whole.overflow import fitted  # few calls print so much

        text = fitted(parts, run)
    text = text if output.endswith("\n") else text.removesuffix("\n")
    return View(text if len(text) <= len(output) else output, main)


def _condensed_parts(
    parts: list[Part], status: int | None, run: Run, strict: bool, stays: bool
) -> tuple[list[Part], str]:
    """The parts, and their text with short forms. Those refer to earlier lines, so that text must not be cut.

    stays: the shell is in the call's folder throughout.
    """
    result, short = [], []
    for at, (source, bare) in enumerate(parts):
        earlier = len(run.tests)
        text = _condensed(source, bare, status, run, strict)
        if _is_better_ungrouped(source, bare, text, parts[at + 1][1] if at + 1 < len(parts) else ""):
            text = bare
        has_values = any(each.failures for each in run.tests[earlier:])  # a path there may be what a test compared
        has_values |= source.kind is Kind.SELECTED and bool(_COMPARISON.search(text))
        if _has_messages(source) and not has_values:
            text = folders.relative_paths(text, source.cwd)
        if not stays and folders.was_made_relative(bare, text, source.cwd):
            text = f"[run in {source.cwd}]\n{text}"
            text = text if len(text) < len(bare) else bare
        result.append((source, text))
        short.append(_with_short_forms(source, text, has_values))
    return result, "".join(short)


def _stays(sources: list[Source], cwd: str) -> bool:
    return all(source.cwd == cwd for source in sources) and not any(
        source.label in ("cd", "pushd", "popd") for source in sources[-1:]
    )


def _has_messages(source: Source) -> bool:
    pickers = [member for member in source.members if member.kind is not Kind.ECHO]
    return source.prints_messages or (source.kind is Kind.SELECTED and all(each.filters_a_tool for each in pickers))


def _lists(source: Source) -> bool:
    """Whether its lines start with paths. Those of a search in one file are that file's text."""
    if source.kind is not Kind.TOOL or source.step is None:
        return False
    if source.label == "grep":
        return any(_IN_MANY_FILES.search(word) for word in source.step.argv[1:])
    return source.label in ("find", "ls", "rg", "git grep")


def _with_short_forms(source: Source, text: str, has_values: bool) -> str:
    if _lists(source):
        return folders.shared_starts(text)
    if not _has_messages(source) or general.is_json(text):
        return text
    if source.kind is Kind.SELECTED:
        text = general.counted_repeats(general.short_rules(text))
    if source.kind is Kind.SELECTED and not has_values:
        text = min(folders.shared_folder(text), folders.shared_starts(text), key=len)
    if not has_values:
        text = repeats.folded_blocks(folders.shared_folder(text))
    return repeats.shared_log_starts(text)


def _is_better_ungrouped(source: Source, bare: str, grouped: str, following: str) -> bool:
    """Matches stay as they are if a pipe has left few, or if another file's lines would fall under their heading."""
    if source.kind is not Kind.TOOL or source.label not in ("grep", "rg", "git grep"):
        return False
    is_few = source.piped and bare.count("\n") <= _FEW_MATCHES and len(bare) - len(grouped) < _LEAST_GROUPING_GAIN
    return is_few or bool(_NUMBERED.match(following))


def _condensed(source: Source, text: str, status: int | None, whole: Run, strict: bool) -> str:
    if source.kind is Kind.TEXT and "\0" in text:
        from rtk.filters.files.binary import without_binary_stretches  # few files are

        text = "\n".join(without_binary_stretches(text.split("\n"), whole))
    if source.step and _has_picked_too_much(source, text, whole):
        from rtk.filters.whole.picked import around_matches  # few calls print so much

        text = around_matches(without_colour(text), source.step.argv, whole)
    if source.kind is Kind.SELECTED:
        return without_colour(text)
    if source.kind is not Kind.TOOL or source.filter is None:
        return general.without_padding(text) if source.numbered and source.kind is not Kind.RAW else text
    run = whole.child(source.cwd)
    run.ignored = lambda paths: _ignored(source.cwd, paths, whole)
    complete = text.count("\n") + _TRIMMED < source.whole_below
    run.repeated = source.repeated
    run.partial = (source.partial and not complete) or _CLIENTS_CUT in text
    if not _is_plain_flood(source, text):
        text = general.without_redrawing(text) if source.prints_messages else text
        # A terminal, as of `docker -t` or `ssh -t`, ends every line with CR LF.
        by_terminal = source.prints_messages and "\r\n" in text[:1000] and text.count("\r\n") == text.count("\n")
        bare = text.replace("\r\n", "\n") if by_terminal else text
        earlier = len(run.tests)
        short = decode(condense(source.filter, run, encode(bare), source.status(status), strict))
        if run.partial and not short.strip():
            short = _last_lines(bare, run)
        text = text if short == bare or (run.partial and _is_only_a_header(bare, run.tests[earlier:])) else short
    whole.spent = run.spent
    whole.fell_back |= run.fell_back
    if not source.prints_messages or general.is_json(text):
        return text
    text = general.counted_repeats(general.last_progress(without_colour(text)))
    if source.is_unknown or any(each.failures for each in run.tests):  # a table or a long line may be the answer
        return text
    return general.without_minified(general.short_rules(text), whole)


def _has_picked_too_much(source: Source, text: str, run: Run) -> bool:
    is_picked = source.kind in (Kind.SELECTED, Kind.EXACT) and source.label in ("grep", "rg")
    is_over = len(text) > run.limit or (len(text) > run.limit // 2 and " truncated] ..." in text)
    return is_picked and is_over and len(source.members) == 1


def _last_lines(text: str, run: Run) -> str:
    """A pipe has left only noise, such as the advice below an error. Silence would read as success."""
    lines = text.removesuffix("\n").split("\n")
    if len(lines) <= 2 * _LAST_LINES:
        return text
    return "\n".join([*run.cut(lines[:-_LAST_LINES]), *lines[-_LAST_LINES:], ""])


def _is_only_a_header(text: str, runs: Sequence[Result]) -> bool:
    """Who cuts a test run off before its first result wants the versions, plugins and settings above it."""
    has_results = any(each.passes or each.failures or each.totals is not None for each in runs)
    return bool(runs) and not has_results and text.count("\n") <= _LONGEST_HEADER


def _ignored(cwd: str, paths: Sequence[str], whole: Run) -> set[str]:
    absolute = {normpath(join(cwd, path)): path for path in paths} if cwd else {}
    return {absolute[path] for path in whole.ignored(list(absolute))}


def _is_plain_flood(source: Source, text: str) -> bool:
    """Reading it line by line would take long, and tell no more than the cut to its start, errors and end."""
    if len(text) < _FLOOD:
        return False
    from rtk.filters.recognise import has_signs

    return source.label.endswith(" logs") or (source.is_unknown and not has_signs(text))
