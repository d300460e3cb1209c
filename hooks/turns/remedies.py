"""A line with a failure, from the skills that have an `output` pattern."""

from __future__ import annotations

import os
import re
from importlib import import_module

from rtk.core.exclusions import is_excluded
from rtk.hooks.turns.folders import chain
from rtk.hooks.turns.notes import is_first_time
from rtk.hooks.turns.skills import database, files
from rtk.hooks.turns.skills.lookups import Symptom
from rtk.hooks.turns.skills.skill import filled
from rtk.hooks.turns.skills.trigger import trigger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from rtk.core.shell.flow import Step
    from rtk.hooks.call import Call
    from rtk.hooks.turns.skills.skill import Skill

MOST_NOTES = 2
_EACH_END = 4000  # characters of the output that are searched
_LONGEST_LINE = 400
_MOST_MATCHES = 3  # for each pattern


def after(call: Call) -> None:
    if not call.config.flag("skills.enabled"):
        return
    answered: set[int] = set()
    notes: dict[str, str] = {}
    for skill, line, symptom in symptoms(call):
        if line not in answered and len(notes) < MOST_NOTES and (note := _remedy(skill, symptom)):
            answered.add(line)
            notes.setdefault(skill.name, note)
    new = {name: note for name, note in notes.items() if is_first_time(call, note)}
    call.notes += new.values()
    call.events += [("remedy", name) for name in new]


def symptoms(call: Call) -> Iterator[tuple[Skill, int, Symptom]]:
    """Each skill whose pattern matches, with the place of that line. The machine is not looked at yet."""
    steps = chain.may_have_failed(call.steps, call.status) if call.output else []
    if not steps:
        return
    written = files.load_trusted(call.discovery.skills())
    ends = _ends(call.output)
    skills = [skill for skill in written.after if not skill.signs or any(sign in ends for sign in skill.signs)]
    if not skills:
        return
    switches, text = database.load(call.env), _plain(ends)
    for skill in skills:
        suspects = [step for step in steps if _is_suspect(skill, step)]
        if not (suspects and switches.is_on(skill)):
            continue
        matches = [match for each in skill.output for match in list(re.finditer(each, text, re.M))[:_MOST_MATCHES]]
        if not matches or any(re.search(each, text, re.M) for each in skill.unless_output):
            continue
        for match in matches:
            captured = {name: value for name, value in match.groupdict().items() if value}
            for step in reversed(suspects):
                if not skill.typed or _has_word(step, filled(skill.typed, captured)):
                    yield skill, text.count("\n", 0, match.start()), Symptom(call, step, captured)


def _ends(output: str) -> str:
    if len(output) <= 2 * _EACH_END:
        return output
    return output[:_EACH_END].rpartition("\n")[0] + "\n" + output[-_EACH_END:].partition("\n")[2]


def _plain(output: str) -> str:
    lines = re.sub(r"\x1b\[[\d;]*m|\x1b\(B|\r", "", output).split("\n")
    return "\n".join(line[:_LONGEST_LINE] for line in lines)


def _is_suspect(skill: Skill, step: Step) -> bool:
    """What `cat` or `grep` prints may be the text of a file, and no failure of this call."""
    if skill.fields["command"]:
        return bool(skill.matched_words(step.argv) or skill.matched_words([step.name, *step.argv[1:]]))
    return bool(skill.typed) or not chain.only_looks(step)


def _has_word(step: Step, text: str) -> bool:
    wanted = os.path.normpath(text)
    return any(os.path.normpath(word.best) == wanted for word in step.command.words_and_targets)


def _remedy(skill: Skill, symptom: Symptom) -> str:
    call, step = symptom.call, symptom.step
    asks_machine = skill.look_up or skill.file or skill.no_file or skill.missing or skill.installed
    if (call.recorded and asks_machine) or is_excluded(step.argv, call.config):
        return ""
    found = trigger(skill, step, call.env, symptom.captured)
    if not found:
        return ""
    values = {**symptom.captured, "program": step.argv[0], "cwd": symptom.cwd}
    values["file"] = found.file and symptom.spelled(found.file)
    if skill.look_up:
        try:
            values["found"] = import_module(f"rtk.hooks.turns.skills.lookups.{skill.look_up}").look_up(symptom)
        except (OSError, ValueError, KeyError):  # KeyError: the pattern lacks a group that the look-up needs
            return ""
        if not values["found"]:
            return ""
    return filled(skill.message, values)
