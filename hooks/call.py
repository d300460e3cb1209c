"""One shell call, before and after it has run. No client's JSON gets this far."""

from __future__ import annotations

from functools import cached_property

from rtk.core import calls
from rtk.core.config import Config
from rtk.core.discovery import Discovery
from rtk.hooks import route as routes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    from rtk.core.shell.flow import Step
    from rtk.core.shell.model import Script
    from rtk.filters.shapes.results import Diagnostic, Result
    from rtk.hooks.turns.pipes.reading import Reading

VARIABLES = (
    *"HOME PATH CDPATH SHELL XDG_CONFIG_HOME XDG_DATA_HOME CARGO_HOME VIRTUAL_ENV".split(),
    *"GO111MODULE GOWORK COMPOSE_FILE COMPOSE_PROJECT_NAME MAKEFILES UV_PROJECT UV_WORKING_DIR".split(),
    *"GIT_EDITOR GIT_SEQUENCE_EDITOR TMPDIR CLAUDE_CODE_TMPDIR CONDA_PREFIX".split(),
    *"CLAUDE_CONFIG_DIR CLAUDE_PROJECT_DIR CLAUDE_ENV_FILE CLAUDE_CODE_SHELL BASH_MAX_OUTPUT_LENGTH".split(),
    *"GEMINI_CLI_HOME GEMINI_CLI_SYSTEM_SETTINGS_PATH".split(),
)
"""With every RTK_* variable, all of the environment that a decision may depend on."""


class NeedsEnvironment(Exception):
    """The answer depends on something that the resident cannot see, so `rtk hook` must give it."""


def travels(name: str) -> bool:
    return name in VARIABLES or name.startswith("RTK_")


class Caller:
    """The process that asks: the hook's variables, its folder, and its parent, which leads to the client."""

    __slots__ = ("added_rules", "cwd", "deferred", "env", "pid", "resident")

    def __init__(self, env: Mapping[str, str], cwd: str, pid: int, added_rules: Sequence[str] = ()) -> None:
        self.env, self.cwd, self.pid, self.added_rules = env, cwd, pid, added_rules
        self.resident = False  # the answer comes from the resident, which lives on and has only part of the environment
        self.deferred: list[Callable[[], None]] = []  # what can wait until the reply is out


class Call:
    """`project` is the folder that the client was started in, and `cwd` the one that the command starts in."""

    # Most calls keep most of these, so they stand here and cost nothing.
    route = routes.named("rewrite")
    session = ""  # names the conversation
    agent = ""  # a subagent, which has its parent's session and a context of its own
    client_id = ""  # the client's name for the call, the same before and after it
    mode = ""  # the client's permission mode
    model = ""  # where the client names it
    transcript = ""  # the session's, where a verdict depends on it
    read_rules: Sequence[tuple[str, str]] = ()  # each pattern with its action, where the payload has the client's rules
    opened: calls.OpenCall | None = None  # after the call: the file of its record

    # Once it has ended:
    status: int | None = None  # None where the client does not tell; a signal gives 128 + N
    output = ""
    shown = ""  # what replaces the output
    limit = 0  # how many characters of the result the client shows
    replaceable = True  # False where the client, or another hook, must keep the output as it is
    shared = False  # another hook may redact the output, so no note may quote what it has not seen
    running = False  # the client has moved the call to the background, or it began there
    timed_out = False  # the client's own time limit ended or moved it
    recorded = False  # from a transcript: the machine's present state says nothing about it
    changed_files = False  # its checkpoint has seen that
    goes_on = False  # a job of it may still run, so its record stays

    def __init__(self, command: str, caller: Caller, client: str, cwd: str, project: str) -> None:
        self.command = command
        self.caller, self.env = caller, caller.env
        self.client = client
        self.cwd, self.project = cwd, project
        self.notes: list[str] = []  # for the model
        self.warnings: list[str] = []  # for the user
        self.events: list[tuple[str, str]] = []  # for the ledger
        self.tests: list[Result] = []  # the test runs that the condense stage parsed, in order
        self.diagnostics: list[Diagnostic] = []
        self.piped: list[Reading] | None = None  # what checks wrote into pipes, parsed once

    def end(self, status: int | None, output: str, limit: int) -> Call:
        self.status, self.limit = status, limit
        self.output = self.shown = output
        return self

    @cached_property
    def record(self) -> calls.CallRecord:
        """The stages before the call fill it in, and those after it get it back."""
        return calls.CallRecord(calls.new_id())

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def owner(self) -> str:
        return calls.owner_of(self.client, self.session)

    @cached_property
    def config(self) -> Config:
        return Config(self.cwd, self.env)

    @cached_property
    def discovery(self) -> Discovery:
        return Discovery(self.cwd, self.env, self.config, self.caller.added_rules)

    @cached_property
    def script(self) -> Script:
        from rtk.core.shell.syntax import parse

        return parse(self.command)

    @cached_property
    def steps(self) -> list[Step]:
        from rtk.core.shell.flow import follow

        return follow(self.script, self.cwd, self.env)

    @property
    def project_root(self) -> str:
        from rtk.core.recall import project_of

        return project_of(self.cwd)
