"""An edit that missed: `sed -i`, `perl -i` or an inline script wrote a file back with the bytes that it had."""

from __future__ import annotations

import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.shell.flow import Step
    from rtk.hooks.call import Call
    from rtk.hooks.plan import Plan

_MOST_FILES = 100
_MOST_BYTES = 4 << 20  # of all files together
_MOST_NAMED = 3
_MAY_EDIT = r"sed|perl|python|node|ruby|php|bun|deno"
_IN_PLACE = r"-[Enrszuplaw0-7]*i|--in-place"
_OF_MANY_FILES = r"(?:xargs|-exec).* (?:g?sed|perl) -\w*i|(?:sed|perl) -\w*i.* \$\((?:grep|rg|find|git) "
_WRITES = r"write|open\(|file_put_contents|inplace"
_REPLACES = r"replace|\bg?subn?\b|=~ ?s"
_FORMATS = r"\.dumps?\(|stringify|black|prettier|\bformat_|\.r?strip\("
_LOOP_WORDS = r"\bfor \w+ in ([^;\n]+)"
_QUOTED = r"""(?<=['"`])[\w./@+ ()\[\]*-]{1,300}(?=['"`])"""


def before(plan: Plan) -> None:
    if plan.script.problem or not re.search(_MAY_EDIT, plan.text):
        return
    paths = [path for step in plan.steps if _is_editor(step, plan.text) for path in _files(step, plan.text)]
    paths = list(dict.fromkeys(paths))
    if 0 < len(paths) <= _MOST_FILES and sum(map(os.path.getsize, paths)) <= _MOST_BYTES:
        plan.call.record.edited = {path: state for path in paths if (state := _state(path))}


def after(call: Call) -> None:
    if call.running or not re.search(_MAY_EDIT, call.command):
        return
    if missed := _missed(call):
        call.notes.append(f"the edit changed nothing in {_listed(missed, call.cwd)}")
    elif _missed_unnamed_files(call):
        call.notes.append("the edit changed nothing in the project; ignored folders were not compared")


def _missed(call: Call) -> list[str]:
    rewritten, changed = set(), set()
    for path, (stamp, content) in call.record.edited.items():
        now = _state(path)
        if now[1:] != [content]:
            changed.add(path)
        elif now[0] != stamp:
            rewritten.add(path)
    missed: list[str] = []
    for step in call.steps if rewritten else ():
        if not _is_editor(step, call.command):
            continue
        files = _files(step, call.command)
        # A script may also have changed a file whose name it computes.
        did_something = changed.intersection(files) or (call.changed_files and not _names_its_files(step))
        if not did_something:
            missed += [path for path in files if path in rewritten and not _may_be_put_back(path, call)]
    return list(dict.fromkeys(missed))


def _missed_unnamed_files(call: Call) -> bool:
    """Where `find`, `xargs` or a substitution supplies the files, only the call's checkpoint can tell."""
    checkpoints = call.record.checkpoints
    if call.status or call.changed_files or call.goes_on or not checkpoints:
        return False
    for step in call.steps:
        leaves = step.cwd != call.cwd or any(word.startswith(("/", "~", "..", "$H")) for word in step.argv[1:3])
        if leaves or _restores(step, "") or step.command.joiner in ("&&", "||"):  # the edit may not have run
            return False
    words = [step.argv for step in call.steps if step.name in ("find", "xargs", "sed", "gsed", "perl")]
    return any(re.search(_OF_MANY_FILES, " ".join(argv)) for argv in words)


def _is_editor(step: Step, command: str) -> bool:
    if _is_in_place(step):
        return True
    script = _script(step, command)
    only_formats = re.search(_FORMATS, script) and not re.search(_REPLACES, script)
    return bool(re.search(_WRITES, script)) and not only_formats


def _is_in_place(step: Step) -> bool:
    return step.name in ("sed", "gsed", "perl", "ruby") and any(re.match(_IN_PLACE, word) for word in step.argv[1:])


def _names_its_files(step: Step) -> bool:
    return _is_in_place(step) and all(word.value is not None for word in step.words[-1:])


def _script(step: Step, command: str) -> str:
    if not (step.argv and re.search(_MAY_EDIT, " ".join(step.argv[:3]))):
        return ""
    from rtk.core.shell.launchers import launched
    from rtk.filters.whole.programs import inline_script  # few calls get this far

    name, args = launched(step.argv)
    return inline_script(name, args, (step.command.input_text or command) if step.command.has_heredoc else "")


def _files(step: Step, command: str) -> list[str]:
    """The files that its words, or the strings in its script, name."""
    from glob import iglob
    from itertools import islice

    if step.cwd is None:
        return []
    names = [step.variables.get(word.strip('"${}')) or word if "$" in word else word for word in step.argv[1:]]
    if not _is_in_place(step):
        names += re.findall(_QUOTED, _script(step, command))
    elif "loop" in step.command.within:
        names += [word.strip("'\"") for words in re.findall(_LOOP_WORDS, command) for word in words.split()]
    found = []
    for name in dict.fromkeys(names[: 4 * _MOST_FILES]):
        path = os.path.normpath(os.path.join(step.cwd, name))
        if os.path.isfile(path):
            found.append(path)
        elif "*" in name and not re.search(r"^/|\s", name):
            found += filter(os.path.isfile, islice(iglob(path), _MOST_FILES + 1))
    return found


def _state(path: str) -> list[str]:
    """When the file was last written, and a digest of its bytes. Empty if it cannot be read."""
    import hashlib  # slow to import

    from rtk.core.files import FileProblem, read_bytes

    try:
        facts = os.stat(path)
        content = read_bytes(path, _MOST_BYTES)
    except (OSError, FileProblem):
        return []
    return [f"{facts.st_ino} {facts.st_mtime_ns}", hashlib.sha256(content).hexdigest()]


def _may_be_put_back(path: str, call: Call) -> bool:
    """As in `sed -i ... f; pytest; git checkout f`, where the edit worked and the call then undid it."""
    edits = []
    for at, step in enumerate(call.steps):
        if _is_editor(step, call.command):
            edits += [at] * (path in _files(step, call.command))
        elif edits and _restores(step, os.path.basename(path)):
            return True
    return edits != list(range(edits[0], edits[-1] + 1))


def _restores(step: Step, name: str) -> bool:
    if step.name == "git":
        return not {"checkout", "restore", "stash", "reset", "apply"}.isdisjoint(step.argv)
    targets = [each.target.best for each in step.command.redirects if each.target and ">" in each.operator]
    copies = step.name in ("cp", "mv", "rsync", "install", "patch", "tee")
    formats = step.name not in ("grep", "rg", "cat", "head", "tail", "sed", "nl", "diff") and any(
        re.search(r"fmt|format|prettier|black|--fix|--write", word) for word in step.argv[:4]
    )
    return copies or formats or any(target.endswith(name) for target in targets)


def _listed(paths: list[str], cwd: str) -> str:
    names = [path.removeprefix(f"{cwd}/") for path in paths[:_MOST_NAMED]]
    more = f" and {len(paths) - _MOST_NAMED} more files" if len(paths) > _MOST_NAMED else ""
    return ", ".join(names) + more
