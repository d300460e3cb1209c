"""The one table of clients. Code that depends on the client reads a field here, and never tests its name.

Each row's `adapter` module has the rest: payloads and replies, the install plan, and the rows of its transcripts.
"""

from __future__ import annotations

import os

from rtk.core.paths import home, xdg

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

DEFAULT_LIMIT = 30_000
_UNLIMITED = 1 << 30


class Profile:
    """What is known of a client without importing its adapter. The defaults describe one that rtk does not know."""

    name = ""  # also that of its program
    title = "the agent"
    tried = ""  # the version that the tests drive
    marker = ""  # a variable that it sets for the commands that it runs
    session_variable = ""  # another, which names the conversation
    folder_variable = ""  # names another place for its personal folder
    personal = ""  # that folder, under HOME
    project = ""  # its folder in a project
    transcripts = ""  # a glob under the personal folder
    results = ""  # likewise, for the folders in which rtk leaves condensed results for it
    shell_tool = "bash"
    read_tool, edit_tool = "Read", "Edit"
    limit = DEFAULT_LIMIT  # characters that it shows of a result
    failure_limit = 0  # of a failed one, where that is less
    preview = 0  # what it shows of a success past the limit, where that is less
    framing = 0  # characters that it puts around the output, and counts against the user's limit
    limit_key = ""  # the setting with which the user changes the limit
    limit_range = (1000, _UNLIMITED)  # to which it clamps that setting
    limit_variable = ""  # a variable that lowers the limit, where the setting is absent
    project_settings: tuple[str, ...] = ()  # files in its project folder; a later one overrides an earlier
    settings_option = ""  # names more settings on its command line
    reads_rc = False  # its shell has the aliases and functions of the user's rc file
    has_prelude = True  # its shell reads rtk's file before each call
    sandboxed = False  # by default its shell may be unable to write anywhere
    quotes_lone_rm = False  # on the rewrite route, `rm file` becomes `rtk run -c 'rm file'`
    keeps_folder = False  # a `cd` lasts beyond the call
    takes_folder = False  # a call can name the folder to run in
    own_policy: tuple[str, ...] = ()  # the wrappers that rtk's policy file lets it run unasked
    rewrites = False  # rtk can keep its verdict on a changed command

    @property
    def adapter(self) -> str:
        return f"rtk.hooks.clients.{self.name}" + (".adapter" if self.rewrites else "")  # with a judge, it is a folder

    def folder(self, env: Mapping[str, str] = os.environ) -> str:
        return env.get(self.folder_variable) or f"{home(env)}/{self.personal}"

    def transcripts_folder(self, env: Mapping[str, str] = os.environ) -> str:
        return self.folder(env)

    def system_settings(self, env: Mapping[str, str]) -> list[str]:
        """The administrator's files, which override the user's."""
        return []

    def with_limit(self, limit: int, clamped: bool = True) -> Profile:
        """A copy with the user's limit. Zero switches the limit off."""
        least, most = self.limit_range if clamped else Profile.limit_range
        changed = type(self)()
        changed.limit = (min(max(limit, least), most) if limit > 0 else most) - self.framing
        return changed

    def limit_for(self, status: int | None) -> int:
        return min(self.failure_limit, self.limit) if status and self.failure_limit else self.limit

    def shows(self, status: int | None, size: int) -> int:
        """How many characters of an output of this size reach the model."""
        previewed = self.preview and size > self.limit and not (status and self.failure_limit)
        return min(size, self.preview if previewed else self.limit_for(status))


class _Claude(Profile):
    name, title, marker = "claude", "Claude Code", "CLAUDECODE"
    tried = "2.1.358"
    session_variable = "CLAUDE_CODE_SESSION_ID"
    folder_variable, personal, project = "CLAUDE_CONFIG_DIR", ".claude", ".claude"
    transcripts = "projects/**/*.jsonl"
    shell_tool = "Bash"
    failure_limit, preview = 10_000, 2_000
    limit_key, limit_range, limit_variable = "bashOutputMaxChars", (4_000, 128_000), "BASH_MAX_OUTPUT_LENGTH"
    project_settings, settings_option = ("settings.json", "settings.local.json"), "--settings"
    reads_rc = keeps_folder = quotes_lone_rm = rewrites = True

    def system_settings(self, env: Mapping[str, str]) -> list[str]:
        folders = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
        return [f"{folder}/managed-settings.json" for folder in folders]


class _Gemini(Profile):
    name, title, marker = "gemini", "Gemini CLI", "GEMINI_CLI"
    tried = "0.72.0"
    folder_variable, personal, project = "GEMINI_CLI_HOME", ".gemini", ".gemini"
    transcripts, results = "tmp/*/chats/**/*.jsonl", "tmp/*/rtk"
    shell_tool, read_tool, edit_tool = "run_shell_command", "read_file", "replace"
    framing = 200
    limit = 40_000 - framing
    limit_key, project_settings = "tools.truncateToolOutputThreshold", ("settings.json",)
    own_policy = ("git", "ls", "read", "cat", "head", "grep", "find")
    has_prelude = False
    takes_folder = rewrites = True

    def folder(self, env: Mapping[str, str] = os.environ) -> str:
        return f"{env.get(self.folder_variable) or home(env)}/{self.personal}"

    def system_settings(self, env: Mapping[str, str]) -> list[str]:
        if path := env.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH"):
            return [path]
        return ["/etc/gemini-cli/settings.json", "/Library/Application Support/GeminiCli/settings.json"]


class _Codex(Profile):
    name, title, marker = "codex", "Codex", "CODEX_THREAD_ID"
    tried = "0.177.3"
    session_variable = "CODEX_SESSION_ID"  # a subagent has a thread of its own
    sandboxed = True
    folder_variable, personal, project = "CODEX_HOME", ".codex", ".codex"
    transcripts = "sessions/**/rollout-*.jsonl"
    shell_tool, read_tool, edit_tool = "Bash", "sed -n", "apply_patch"
    limit = 39_000


class _OpenCode(Profile):
    name, title, marker = "opencode", "OpenCode", "OPENCODE"
    tried = "1.19.5"
    session_variable = "RTK_SESSION"  # rtk's plugin sets it
    folder_variable, personal, project = "OPENCODE_CONFIG_DIR", "opencode", ".opencode"
    transcripts = "opencode*.db"
    read_tool, edit_tool = "read", "edit"
    limit = 50_000

    def folder(self, env: Mapping[str, str] = os.environ) -> str:
        return env.get(self.folder_variable) or f"{xdg('XDG_CONFIG_HOME', '.config', env)}/{self.personal}"

    def transcripts_folder(self, env: Mapping[str, str] = os.environ) -> str:
        return f"{xdg('XDG_DATA_HOME', '.local/share', env)}/{self.personal}"


class _Copilot(Profile):
    name, title, marker = "copilot", "Copilot CLI", "COPILOT_CLI"
    tried = "1.0.102"
    folder_variable, personal, project = "COPILOT_HOME", ".copilot", ".github"
    transcripts = "session-state/*/events.jsonl"
    read_tool, edit_tool = "view", "edit"
    limit, preview = 20_000, 500
    has_prelude = False


class _Pi(Profile):
    name, title, marker = "pi", "pi", "PI_CODING_AGENT"
    tried = "1.10.0"
    session_variable = "RTK_SESSION"  # rtk's extension sets it
    folder_variable, personal, project = "PI_CODING_AGENT_DIR", ".pi/agent", ".pi"
    transcripts = "sessions/*/*.jsonl"
    read_tool, edit_tool = "read", "edit"
    limit = 50_000


CLIENTS = {row.name: row() for row in (_Claude, _Gemini, _Codex, _OpenCode, _Copilot, _Pi)}
DEFAULT = CLIENTS["claude"]
"""The client that is meant where none is named."""
_UNKNOWN = Profile()


def profile(name: str) -> Profile:
    return CLIENTS.get(name, _UNKNOWN)


def running(env: Mapping[str, str] = os.environ) -> str:
    """The name of the client whose shell has this environment, or "". One that Claude Code started comes first."""
    return next((row.name for row in reversed(CLIENTS.values()) if env.get(row.marker)), "")
