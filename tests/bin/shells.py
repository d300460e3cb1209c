"""Calls on the default route, for the tests of crashes."""

from rtk.hooks.crashes import telling as crash
from tests.calls import ShellCall
from tests.hooks.corrections import finished


def notes_after(command, status, output, **facts):
    ended = finished(command, status, output)
    vars(ended).update(facts)
    crash.after(ended)
    return "\n".join(ended.notes)


def call(command, shell="bash"):
    """The status, and what the model sees."""
    ended = ShellCall(command).run(shell).end()
    return ended.status, ended.said
