"""Which filter serves which git command. Each is imported on demand, since `git status` must start fast."""

from __future__ import annotations

from rtk.core.shell.options import Options
from rtk.filters.contract import Filter
from rtk.filters.table import Call

_MOST_FILES = 60  # rows of a merge's statistics


def select(call: Call) -> Filter | None:
    before = call.args[: len(call.args) - len(call.rest) - 1]
    if "-p" in before or "--paginate" in before or "-h" in call.rest:
        return None
    if call.subcommand in ("diff", "log", "show"):
        return _history(call.subcommand, call.rest)
    if call.subcommand in ("push", "fetch", "pull"):
        return _transfer(call.subcommand, call.rest)
    if call.subcommand in ("merge", "rebase", "cherry-pick", "revert"):
        return _sequence(call)
    if call.subcommand == "commit":
        return _commit(call.rest, call.finished)
    simple = {"status": _status, "add": _add, "branch": _branch, "stash": _stash, "grep": _grep, "blame": _blame}
    return simple[call.subcommand](call.rest)


def _history(subcommand: str, words: list[str]) -> Filter | None:
    from rtk.filters.git.history import history_filter

    return history_filter(subcommand, words)


def _status(words: list[str]) -> Filter | None:
    from rtk.filters.git.status import Status

    if Options(words, attached="uM").has("-s --short --porcelain -z --null -v --verbose --column"):
        return None
    return Filter(lambda run: [Status(run)], cap=1)


def _add(words: list[str]) -> Filter | None:
    from rtk.filters.git.advice import Advice, LineEndings

    if Options(words).has("-p --patch -i --interactive -e --edit"):
        return None
    return Filter(lambda run: [Advice(run), LineEndings(run)])


def _grep(words: list[str]) -> Filter | None:
    from rtk.filters.git.grep import grep_filter

    return grep_filter(words)


def _blame(words: list[str]) -> Filter | None:
    from rtk.filters.git.blame import Blame

    options = Options(words, "-L -S --date --since --contents --ignore-rev --ignore-revs-file", attached="MC")
    if options.has("-p --porcelain --line-porcelain --incremental -c -t"):
        return None
    return Filter(lambda run: [Blame(run, times=options.has("--date --since"))], data=True, cap=1)


def _sequence(call: Call) -> Filter | None:
    """The commands that apply commits, and stop at a conflict."""
    from rtk.filters.git.advice import Advice, LineEndings
    from rtk.filters.git.commit import Committed
    from rtk.filters.git.merge import Merge
    from rtk.filters.git.stat import Stat
    from rtk.filters.git.status import Status

    options = Options(call.rest, "-m -F -s -X -x --onto --exec" if call.subcommand in ("merge", "rebase") else "-m -X")
    edits = options.has("-i --interactive -e --edit --edit-todo --continue")
    if call.subcommand == "revert" and not options.has("--no-edit -n --no-commit --abort --skip"):
        edits = True
    if (edits and not call.finished) or options.has("--show-current-patch"):
        return None
    most = None if options.has("--stat -v --verbose") else _MOST_FILES
    return Filter(
        lambda run: [Merge(run), Committed(run), Status(run), Stat(run, most), Advice(run), LineEndings(run)],
        by_shape=True,
    )


def _commit(words: list[str], finished: bool) -> Filter | None:
    from rtk.filters.git.advice import Advice, LineEndings
    from rtk.filters.git.commit import Committed
    from rtk.filters.git.stat import Stat
    from rtk.filters.git.status import Status

    options = Options(words, "-m -F -C -c -t --message --file --author --date --fixup --trailer", attached="uS")
    fixup = options.first("--fixup")
    has_message = options.has("-m --message -F --file -C --reuse-message --no-edit") or (fixup and ":" not in fixup)
    edits = not has_message or options.has("-e --edit -c --reedit-message")
    if (edits and not finished) or options.has("-p --patch --interactive --short --porcelain -z --null -v --verbose"):
        return None
    message = options.first("-m --message")
    return Filter(
        lambda run: [Committed(run, message), Status(run, committing=True), Stat(run), Advice(run), LineEndings(run)],
        by_shape=True,
    )


def _transfer(subcommand: str, words: list[str]) -> Filter | None:
    from rtk.filters.git.advice import Advice
    from rtk.filters.git.merge import Merge
    from rtk.filters.git.stat import Stat
    from rtk.filters.git.transfer import Transfer

    options = Options(words, "-o -s -X -j", attached="Sr")
    interactive = options.has("-e --edit") or any(
        word in ("-ri", "--rebase=i", "--rebase=interactive") for word in words
    )
    if interactive or options.has("--porcelain -v --verbose --progress"):
        return None
    if subcommand == "pull":
        return Filter(lambda run: [Transfer(run), Merge(run), Stat(run, _MOST_FILES), Advice(run)], by_shape=True)
    return Filter(lambda run: [Transfer(run), Advice(run)], by_shape=subcommand == "push")


def _branch(words: list[str]) -> Filter | None:
    from rtk.filters.git.advice import Advice
    from rtk.filters.git.branch import Branches

    options = Options(words, "-u")
    if options.has("--format --column --show-current --edit-description --color"):
        return None
    only_remotes = options.has("-r --remotes") and not options.has("-a --all")
    return Filter(lambda run: [Branches(run, only_remotes), Advice(run)], cap=1)


def _stash(words: list[str]) -> Filter | None:
    action = words[0] if words and not words[0].startswith("-") else "push"
    if action == "show" or (action == "list" and words[1:]):
        return _history("diff" if action == "show" else "log", words[1:])
    if action not in ("push", "save", "pop", "apply", "branch", "drop") or Options(words, "-m").has("-p --patch"):
        return None
    from rtk.filters.git.advice import LineEndings
    from rtk.filters.git.merge import Merge
    from rtk.filters.git.stash import Stashed
    from rtk.filters.git.status import Status

    return Filter(lambda run: [Stashed(run), Status(run), Merge(run), LineEndings(run)])
