"""A call that has ended, as it passes through the stages that follow it. No client's JSON gets this far."""

from __future__ import annotations

from functools import cached_property

from rtk.core.shell.flow import follow

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.core.config import Config
    from rtk.core.shell.flow import Step
    from rtk.core.shell.model import Script
    from rtk.filters.shapes.results import Diagnostic, Result
    from rtk.hooks.request import Request


class Finished:
    """`request.cwd` is the folder that the call started in. It need not exist any more.

    status: None where the client does not tell; negative statuses do not occur, a signal gives 128 + N.
    limit: how many characters of this result the client shows.
    """

    def __init__(self, request: Request, status: int | None, output: str, limit: int) -> None:
        self.request, self.env = request, request.env
        self.status, self.output, self.limit = status, output, limit
        self.shown = output  # what replaces the output
        self.replaceable = True  # False where the client, or another hook, must keep the output as it is
        self.shared = False  # another hook may redact the output, so no note may quote what it has not seen
        self.running = False  # the client has moved the call to the background, or it began there
        self.timed_out = False  # the client's own time limit ended or moved it
        self.recorded = False  # from a transcript: the machine's present state says nothing about it
        self.tests: list[Result] = []  # the test runs that the condense stage parsed, in order
        self.diagnostics: list[Diagnostic] = []
        self.notes: list[str] = []  # for the model, after the output
        self.warnings: list[str] = []  # for the user
        self.events: list[tuple[str, str]] = []  # for the ledger

    @property
    def config(self) -> Config:
        return self.request.config

    @cached_property
    def script(self) -> Script:
        from rtk.core.shell.syntax import parse

        return parse(self.request.command)

    @cached_property
    def steps(self) -> list[Step]:
        return follow(self.script, self.request.cwd, self.env)
