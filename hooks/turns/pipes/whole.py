"""Where a pipe only shortens what a check prints, the report of the whole run takes the place of that part."""

from __future__ import annotations

import re

from rtk.core import tokens
from rtk.hooks.turns import notes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.flow import Step
    from rtk.filters.whole.source import Source
    from rtk.hooks.call import Call
    from rtk.hooks.turns.pipes.reading import Draft, Reading

_MOST_UNPARSED = 2000  # characters beside the failures; more is the log that the agent meant to leave out


def after(call: Call) -> None:
    if not call.record.copies_pipes or call.running:
        return
    from rtk.filters.whole.sources import Settings, sources
    from rtk.hooks.turns.pipes.reading import Draft
    from rtk.hooks.turns.pipes.stage import readings

    found = sources(call.script, call.steps, Settings(call.cwd, call.env, call.config))
    others = Draft(call.cwd, call.limit, len(call.output))
    shown, rest, replaced = "", call.output, []
    for reading in readings(call):
        place = next((at for at, source in enumerate(found) if source.step is reading.step), None)
        printed = _let_through(reading, call)
        piece = printed.strip()  # clients trim the space at the ends of an output
        if place is None or not piece or rest.count(piece) != 1:
            continue
        if not (report := _report(reading, piece, call)):
            continue
        above, _, rest = rest.partition(piece)
        space_above, _, space_below = printed.partition(piece)
        # The check's errors may have passed by the pipe, so it can have printed on both sides.
        shown += _condensed(found[: place + 1], above.removesuffix(space_above), others, call) + report
        rest, found = rest.removeprefix(space_below), found[place:]
        replaced.append(reading)
    if replaced:
        shown += _condensed(found, rest, others, call)
        _replace(call, others.stored(shown, call.output, call) if others.has_cuts else shown, replaced)


def was_shown(reading: Reading, call: Call) -> bool:
    """Also by Claude Code's exit trap, which is another process."""
    return reading.is_shown or f"[{_ending(reading)}" in call.output


def _ending(reading: Reading) -> str:
    return f"{reading.label} ended with status {reading.status}"


def _replace(call: Call, shown: str | None, replaced: list[Reading]) -> None:
    if shown is None or len(shown) > call.limit:
        return
    from rtk.hooks.turns.pipes.missing import Missing

    for reading in replaced:
        reading.is_shown = True
        if reading.status and Missing(reading, call.output).what:
            call.events.append(("hidden", reading.step.name))
    notes.count(call, tokens.of_result(shown) - tokens.of_result(call.shown))
    call.shown = shown if call.output.endswith("\n") else shown.removesuffix("\n")


def _cutters(reading: Reading, call: Call) -> list[Step]:
    from rtk.hooks.turns.pipes.masking import later_stages

    return [stage for stage in later_stages(call.steps, reading.step) if stage.name != "tee" and stage.argv != ["cat"]]


def _let_through(reading: Reading, call: Call) -> str:
    """What the pipeline printed. Empty unless it only keeps first or last lines."""
    if reading.masked or reading.copy.partial or reading.status is None or "loop" in reading.step.command.within:
        return ""
    text = reading.copy.output
    for stage in _cutters(reading, call):
        text = _after_stage(text, stage)
    return text


def _after_stage(text: str, stage: Step) -> str:
    """Empty for a stage that does something else than `head`, `tail` or a `cut` of long lines."""
    from rtk.filters.whole.programs import most_lines

    args, lines = stage.argv[1:], text.removesuffix("\n").split("\n")
    characters = re.fullmatch(r"-c(?:1?-)?([1-9]\d{0,8})", "".join(args))
    if stage.name == "cut" and characters:
        return "".join(f"{line[: int(characters[1])]}\n" for line in lines)
    if stage.name not in ("head", "tail"):
        return ""
    if characters:
        data, count = text.encode(), int(characters[1])
        return (data[:count] if stage.name == "head" else data[-count:]).decode(errors="replace")
    count = most_lines(stage.name, args, piped=True) or 0
    kept = lines[:count] if stage.name == "head" else lines[max(0, len(lines) - count) :]
    return "".join(f"{line}\n" for line in kept)


def _report(reading: Reading, piece: str, call: Call) -> str:
    """Empty where the piece serves better."""
    cutters = _cutters(reading, call)
    is_all = piece == reading.copy.output.strip()
    if not cutters or (is_all and piece != call.output.strip()):
        return ""
    report = reading.report.strip("\n")
    if reading.status or any(each.failures for each in reading.tests):
        if len(report) - reading.draft.run.spent > max(len(piece), _MOST_UNPARSED):
            return ""
        more = f"; this reports its whole run, not only what the pipe kept. Bare output: {reading.draft.way_to_all}"
        report = f"[{_ending(reading)}{'' if is_all else more}]\n{report}"
    elif is_all or len(report) > len(piece) or cutters[0].name == "head":  # `head` asks for the versions and settings
        return ""
    stored = reading.draft.stored(report, reading.copy.output, call) if report else None
    return f"{stored}\n" if stored else ""


def _condensed(found: list[Source], text: str, draft: Draft, call: Call) -> str:
    from rtk.filters.whole.view import view

    shown = view(found, text, call.status, draft.run).text if text.strip() else ""
    return shown if shown.endswith("\n") or not shown else f"{shown}\n"
