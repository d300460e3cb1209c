"""`find -delete`, undoable: find still chooses the files, and hands them to rtk in its own order."""

from __future__ import annotations

import contextlib
import errno
import os
import sys

from rtk.core.paths import inside, is_real_folder, working_dir
from rtk.core.shell.launchers import FIND_ACTIONS
from rtk.core.shell.rtk_forms import FIND_DELETE
from rtk.safety import stores
from rtk.safety.save import trash
from rtk.safety.save.journal import Journal
from rtk.safety.save.remove import refuse_the_irreparable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

MOST_FOR_THE_TRASH = 50  # it is slow, and more would bury what the user keeps there
_NARROWING = frozenset(
    "-name -iname -path -ipath -wholename -regex -iregex -lname -empty -size -newer -newermt -mtime -mmin".split()
)
_SEES_DELETIONS = frozenset({"-empty", "-links", *FIND_ACTIONS})
_OPERATORS = frozenset({"-o", "-or", ",", "!", "-not", "("})
_OUTPUTS = frozenset({"-print", "-print0", "-printf", "-ls", "-fprint", "-fprint0", "-fprintf", "-fls", "-quit"})


def _starting_points(argv: list[str]) -> tuple[list[str], int]:
    """And where the expression begins. GNU's find has -O2 and -D before the paths, and that of macOS -E, -x and -f."""
    at, starts = 1, []
    while at < len(argv) and (word := argv[at])[:1] == "-" and len(word) > 1:
        if word in ("-D", "-f"):
            starts += argv[at + 1 : at + 2] if word == "-f" else []
            at += 1
        elif not (set(word[1:]) <= set("HLPEXdsx") or word == "--" or (word[1] == "O" and word[2:].isdigit())):
            break
        at += 1
    end = next((end for end in range(at, len(argv)) if argv[end][:1] == "-" or argv[end] in ("(", "!")), len(argv))
    return starts + argv[at:end], min(end, len(argv))


def rewritten(argv: list[str], runner: list[str]) -> list[str]:
    starts, expression = _starting_points(argv)
    if _NARROWING.isdisjoint(argv):
        paths = [os.path.realpath(start) for start in starts or ["."] if os.path.exists(start)]
        refuse_the_irreparable(paths, recursive=True)
    if "-prune" in argv and "-depth" not in argv:
        return argv  # find refuses this by itself
    words = argv[expression:]
    return [*argv[:expression], "-depth", *(_in_batches(words, runner) or _one_by_one(words, runner))]


def _in_batches(words: list[str], runner: list[str]) -> list[str] | None:
    """One call for many files, unless the rest of the expression could notice the delay.

    A `-print` after the `-delete`, and the `-empty` of a folder, depend on it, so `delete` takes those over.
    """
    words = _with_one_delete(words)
    at = words.index("-delete")
    tests, taken_over = words[:at], words[at + 1 :]
    if taken_over and (taken_over not in (["-print"], ["-print0"]) or _OUTPUTS.intersection(tests)):
        return None
    if "-empty" in tests and (_OPERATORS | _OUTPUTS).isdisjoint(tests):
        at = tests.index("-empty")
        if not _SEES_DELETIONS.isdisjoint(tests[:at] + tests[at + 1 :]):
            return None
        tests, taken_over = (
            [*tests[:at], "(", "-empty", "-o", "-type", "d", ")", *tests[at + 1 :]],
            [*taken_over, "-empty"],
        )
    elif not _SEES_DELETIONS.isdisjoint(tests):
        return None
    return [*tests, "-exec", *runner, f"{FIND_DELETE}={','.join(taken_over)}", "{}", "+"]


def _with_one_delete(words: list[str]) -> list[str]:
    """`( A -o B ) -delete` for `A -delete -o B -delete`."""
    ends = [at for at, word in enumerate([*words, "-o"]) if word == "-o"]
    if len(ends) < 2 or "(" in words or ends != [at + 1 for at, word in enumerate(words) if word == "-delete"]:
        return words
    tests = [word for word in words if word != "-delete"]
    return words if "-o" in (tests[:1] + tests[-1:]) or not tests else ["(", *tests, ")", "-delete"]


def _one_by_one(words: list[str], runner: list[str]) -> list[str]:
    action = ["-exec", *runner, FIND_DELETE, "{}", ";"]
    replaced = [new for word in words for new in (action if word == "-delete" else [word])]
    if words[-1] != "-delete":
        return replaced
    # `-exec ;` hides a failure from find's status, and `-exec +` does not.
    return [*replaced[: -len(action)], "(", *action, "-o", "-exec", "false", "{}", "+", ")"]


def delete(names: list[str], taken_over: Sequence[str] = ()) -> tuple[int, Journal]:
    """`taken_over` are the words of find's expression that `_in_batches` has left to this."""
    ending = b"\0" if "-print0" in taken_over else b"\n" if "-print" in taken_over else b""
    chosen = _emptied(names) if "-empty" in taken_over else names
    failed, journal = _delete_all([name for name in chosen if name != "."])  # find passes over its starting point too
    if ending:
        sys.stdout.buffer.write(b"".join(os.fsencode(name) + ending for name in chosen if name not in failed))
    return int(bool(failed)), journal


def _emptied(names: list[str]) -> list[str]:
    """Without the folders that will still hold something when their turn comes."""
    going: dict[str, None] = {}
    for name in names:
        with contextlib.suppress(OSError):  # find has reported a folder that it cannot read
            if not is_real_folder(name) or all(os.path.join(name, child) in going for child in os.listdir(name)):
                going[name] = None
    return list(going)


def _delete_all(names: list[str]) -> tuple[set[str], Journal]:
    """Returns the names that could not be deleted."""
    own = [os.path.dirname(store) for store in stores.existing(working_dir())]
    paths = dict(zip(names, trash.all_located(names), strict=True))
    refuse_the_irreparable(list(paths.values()), recursive=False)
    journal, failed = Journal(f"find -delete {' '.join(names[:20])}"), set()
    # Earlier releases saved inside the project.
    paths = {name: path for name, path in paths.items() if not any(inside(path, s) or inside(s, path) for s in own)}
    if len(paths) > MOST_FOR_THE_TRASH:
        left = set(trash.put_all_away(list(paths.values()), journal))
        paths = {name: path for name, path in paths.items() if path in left}
    for name, path in paths.items():
        try:
            _delete(path, journal)
        except OSError as error:
            os.write(2, os.fsencode(f"find: cannot delete '{name}': {error.strerror}\n"))
            failed.add(name)
    return failed, journal


def _delete(path: str, journal: Journal) -> None:
    folder = is_real_folder(path)
    if folder and os.listdir(path):
        raise OSError(errno.ENOTEMPTY, os.strerror(errno.ENOTEMPTY))
    os.lstat(path)
    if not trash.put_away(path, journal):
        from rtk.safety.save.copies import Copy

        copy = Copy(path, journal, link=True)
        try:
            (os.rmdir if folder else os.unlink)(path)
        finally:
            copy.keep_if_changed()
