"""What the pipeline is asked, and what it answers. No client's JSON gets this far."""

from __future__ import annotations

from rtk.core.config import Config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Literal

    from rtk.hooks.permissions.verdict import Decision

    Route = Literal["default", "rewrite", "guard", "suggest"]

ROUTES: tuple[Route, ...] = ("default", "rewrite", "guard", "suggest")
"""default  leave the text alone, and condense after the call
rewrite  put `rtk` before commands, and keep the client's verdict on them
guard    only refuse or ask; the shell functions of `rtk init --functions` do the rest
suggest  only tell what the command would become
"""

VARIABLES = (
    *"HOME PATH CDPATH SHELL XDG_CONFIG_HOME XDG_DATA_HOME CARGO_HOME VIRTUAL_ENV".split(),
    *"GO111MODULE GOWORK COMPOSE_FILE COMPOSE_PROJECT_NAME MAKEFILES UV_PROJECT UV_WORKING_DIR".split(),
    *"GIT_EDITOR GIT_SEQUENCE_EDITOR TMPDIR CLAUDE_CODE_TMPDIR CONDA_PREFIX".split(),
    *"CLAUDE_CONFIG_DIR CLAUDE_PROJECT_DIR CLAUDE_ENV_FILE GEMINI_CLI_HOME GEMINI_CLI_SYSTEM_SETTINGS_PATH".split(),
)
"""With every RTK_* variable, all of the environment that a decision may depend on."""


class NeedsEnvironment(Exception):
    """The answer depends on something that the resident cannot see, so `rtk hook` must give it."""


def travels(name: str) -> bool:
    return name in VARIABLES or name.startswith("RTK_")


class Caller:
    """Who asks: the hook's variables, its folder, and its parent process, which leads to the client."""

    __slots__ = ("added_rules", "cwd", "deferred", "env", "pid", "resident")

    def __init__(self, env: Mapping[str, str], cwd: str, pid: int, added_rules: Sequence[str] = ()) -> None:
        self.env, self.cwd, self.pid, self.added_rules = env, cwd, pid, added_rules
        self.resident = False  # the answer comes from the resident, which lives on and has only part of the environment
        self.deferred: list[Callable[[], None]] = []  # what can wait until the reply is out


class Request:
    """`project` is the folder that the client was started in, and `cwd` the one that the command starts in."""

    __slots__ = (
        "_config", "agent", "call_id", "caller", "client", "command", "cwd", "env", "mode", "model", "paired",
        "project", "session", "transcript",
    )  # fmt: skip

    def __init__(self, command: str, caller: Caller, client: str, cwd: str, project: str, mode: str = "") -> None:
        self.command, self.caller, self.client, self.env = command, caller, client, caller.env
        self.cwd, self.project, self.mode = cwd, project, mode
        self.transcript = ""  # the session's, where a verdict depends on it
        self.session = ""  # names the conversation
        self.agent = ""  # a subagent, which has its parent's session and a context of its own
        self.model = ""  # where the client names it
        self.call_id = ""  # the same before and after one call
        self.paired = False  # a hook of rtk's follows the call
        self._config: tuple[str, Config] | None = None

    @property
    def project_root(self) -> str:
        from rtk.core.recall import project_of

        return project_of(self.cwd)

    @property
    def config(self) -> Config:
        if self._config is None or self._config[0] != self.cwd:
            self._config = self.cwd, Config(self.cwd, self.env)
        return self._config[1]


class Outcome:
    """`command` and `cwd` are None where they stay. `decision` is "", allow, ask or deny."""

    def __init__(self) -> None:
        self.command: str | None = None
        self.cwd: str | None = None
        self.decision: Decision = ""
        self.reason = ""
        self.needs_environment = False  # a variable that does not travel to the resident may matter
        self.handoff: dict[str, object] = {}  # for the hook after the call
        self.notes: list[str] = []  # for the model
        self.warnings: list[str] = []  # for the user
        self.action = "skip:no_match"  # for the audit log
        self.trace: list[tuple[str, str]] = []  # for `rtk hook check`
        self.events: list[tuple[str, str]] = []  # for the ledger
