"""`mv`, `cp` and `truncate`: what they are about to overwrite is saved, and then they run as they are."""

from __future__ import annotations

import os
import sys

from rtk.core.paths import is_real_folder
from rtk.core.shell.options import Options
from rtk.core.shell.programs import basename
from rtk.safety.change import Place, noted
from rtk.safety.save.journal import Journal
from rtk.safety.save.trash import located

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    Runner = Callable[[list[str]], int]

_LONG = (
    "--target-directory --suffix --size --reference --no-target-directory --no-clobber --recursive --archive --parents "
    "--help --version --interactive --force --reflink --remove-destination --sparse --no-preserve --attributes-only"
)
_NOT_FILES = ("/dev/std", "/dev/fd/", "/proc/", "/sys/")


def _options(argv: list[str]) -> Options:
    if basename(argv[0]) == "truncate":
        return Options(argv[1:], "-s --size -r --reference", abbreviated=_LONG)
    valued = "-t --target-directory --suffix --sparse --no-preserve" + " -S" * (sys.platform != "darwin")
    return Options(argv[1:], valued, abbreviated=_LONG)


def _pairs(options: Options) -> list[tuple[str, str]]:
    """Each source that exists, with the path that it is going to."""
    sources, folder = options.operands, options.value("-t --target-directory")
    if not folder and len(sources) > 1:
        *sources, folder = sources
        if options.has("-T --no-target-directory") or not os.path.isdir(folder):
            return [(sources[0], folder)] if len(sources) == 1 and os.path.lexists(sources[0]) else []
    whole = options.has("--parents")
    return [
        (source, f"{folder}/{source if whole else os.path.basename(source.rstrip('/'))}")
        for source in sources
        if folder and os.path.lexists(source)
    ]


def _copy_pairs(options: Options) -> list[tuple[str, str]]:
    """With `cp -R src/ dst`, GNU's cp writes to dst/src and that of macOS into dst itself. A Mac may have either."""
    return _pairs(options) + [(source, options.operands[-1]) for source in options.operands[:-1] if source[-1:] == "/"]


def run_saved(argv: list[str], run: Runner) -> tuple[int, Journal] | None:
    """None if there is nothing to record; the command has then not run."""
    name, options = basename(argv[0]), _options(argv)
    keeps_targets = options.last("-n --no-clobber -f --force -i --interactive") in ("-n", "--no-clobber")
    if keeps_targets or options.has("--help --version"):
        return None
    if name == "mv":
        return _move(argv, _pairs(options), run)
    if name == "truncate":
        targets = [path for path in options.operands if os.path.isfile(path) and os.path.getsize(path)]
    else:
        deep = options.has("-r -R -a --recursive --archive")
        targets = [path for source, target in _copy_pairs(options) for path in _copy_targets(source, target, deep)]
    targets = [path for path in dict.fromkeys(targets) if not located(path).startswith(_NOT_FILES)]
    if not any(os.path.isfile(path) or os.path.islink(path) for path in targets):
        return None
    return _write(argv, targets, run)


def _write(argv: list[str], targets: list[str], run: Runner) -> tuple[int, Journal]:
    from rtk.safety.save.copies import Copy  # shutil is slow to import

    journal = Journal(" ".join(argv))
    copies: list[Copy] = []
    created: dict[str, str] = {}
    try:
        for path in targets:
            if os.path.islink(path):  # some options replace the link, and the others write through it
                copies.append(Copy(located(path), journal, link=False))
            if os.path.isfile(path):
                copies.append(Copy(os.path.realpath(path), journal, link=False, unless_held=True))
            elif not os.path.lexists(path):
                created[path] = journal.record(noted(located(path), Place.NOWHERE))
        return run(argv), journal
    finally:
        lost = [copy for copy in copies if copy.keep_if_changed()]
        for path, entry in created.items():
            if not (lost and os.path.lexists(path)):
                journal.cancel(entry)


def _copy_targets(source: str, target: str, deep: bool) -> Iterator[str]:
    if os.path.isdir(source) and not (deep and os.path.islink(source)):
        if deep and os.path.isdir(target) and os.access(source, os.R_OK) and not os.path.samefile(source, target):
            for name in os.listdir(source):
                yield from _copy_targets(f"{source}/{name}", f"{target}/{name}", deep)
        elif deep and not os.path.lexists(target):
            yield target
    elif not (os.path.exists(source) and os.path.exists(target) and os.path.samefile(source, target)):
        yield target


def _move(argv: list[str], pairs: list[tuple[str, str]], run: Runner) -> tuple[int, Journal] | None:
    moves = [(located(source), located(target)) for source, target in pairs]
    moves = [(source, target) for source, target in moves if source != target and not is_real_folder(target)]
    replaced = {target for source, target in moves if os.path.lexists(target) and not is_real_folder(source)}
    journal = Journal(" ".join(argv))
    if not (replaced or journal.continues):  # after `rm a; mv b a`, undoing the rm needs the move undone first
        return None
    if not (replaced or journal.can_write()):
        return None
    from rtk.safety.save.copies import Copy  # shutil is slow to import

    copies: list[Copy] = []
    entries: dict[str, str] = {}
    try:
        for source, target in moves:
            if target in replaced:
                # A checkpoint sees no change where the call puts the old content back, and undo takes the source away.
                copies.append(Copy(target, journal, link=True, unless_held=journal.is_held(source)))
            entries[source] = journal.record(noted(source, Place.MOVED, target, inode=os.lstat(source).st_ino))
        return run(argv), journal
    finally:
        for source, entry in entries.items():
            if os.path.lexists(source):
                journal.cancel(entry)
        if not [copy for copy in copies if copy.keep_if_changed()]:
            journal.saves = 0  # a move alone is nothing to announce
