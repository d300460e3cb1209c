"""The prelude's files, in `shell/v1`: `start.sh` filled in for a conversation or a client, and the functions.

The client is given only a line that sources the first. So a fault in it breaks no call, `pgrep -f` does not find its
words in every shell, and the hook before a call can bring it up to date. The functions depend on a project's rules, so
each set of them has a file of its own, which the call's record names.
"""

from __future__ import annotations

import contextlib
import os
import time
from functools import lru_cache

from rtk.core import calls, spool
from rtk.core.discovery import remembered
from rtk.core.files import digest, read_bytes, write_atomically
from rtk.core.paths import data_dir, own_executable, private_dir
from rtk.core.shell.words import is_plain, quote
from rtk.hooks.prelude import functions
from rtk.hooks.prelude.text import filled
from rtk.safety.rules.rule_set import remembered_rules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from rtk.core.config import Config
    from rtk.core.discovery import Discovery
    from rtk.hooks.clients.base import Client

_FOLDER = "shell/v1"
_REFRESH_AFTER = 86400  # seconds, so that a file in use does not expire
_written: dict[str, tuple[str, int]] = {}  # the text and the date of each file that this process has checked


def path_for(name: str, env: Mapping[str, str]) -> str:
    return f"{data_dir(env)}/{_FOLDER}/{name}.sh"


def source_line(path: str) -> str:
    return f"[ ! -r {quote(path)} ] || . {quote(path)}"


def write_functions(client: Client, config: Config, discovery: Discovery, env: Mapping[str, str]) -> str:
    """Returns the file's path."""

    def build() -> tuple[str, str]:
        text = functions.for_prelude(remembered_rules(discovery, config), config, client.functions_condense)
        return f"functions-{digest(text)}", text

    name, text = remembered(discovery.rules(), build, "functions", repr(config.values), client.functions_condense)
    path = path_for(name, env)
    _keep(path, text, env)
    return path


def write_start(client: Client, path: str, session: str, usual_functions: str, env: Mapping[str, str]) -> None:
    """`session` is "" where one file serves all conversations of the client."""
    _keep(path, _start_text(client, path, session, usual_functions, data_dir(env), spool.name(env)), env)


@lru_cache(maxsize=64)
def _start_text(client: Client, path: str, session: str, usual_functions: str, data: str, spool_name: str) -> str:
    told = f'{client.name}-"${{{client.profile.session_variable}-none}}"'
    return filled(
        "prelude/start.sh",
        self=quote(path),
        rtk=quote(own_executable()),
        calls=quote(f"{data}/{calls.FOLDER}"),
        owner=calls.owner_of(client.name, session) if session else told,
        others="" if session else client.name,
        any_folder="" if client.tells_folder else "1",
        spool=spool_name,
        would_notice=functions.NOTICING_PATTERNS,
        functions=quote(usual_functions),
        at_exit=client.exit_text(),
    )


def _keep(path: str, text: str, env: Mapping[str, str]) -> None:
    """Have the file hold this text. Where it did a moment ago, that costs one `stat`."""
    data = None
    with contextlib.suppress(OSError):
        written = os.stat(path).st_mtime_ns
        if time.time() - written / 1e9 < _REFRESH_AFTER:
            if _written.get(path) == (text, written):
                return
            data = read_bytes(path)
    if data != os.fsencode(text):
        private_dir(_FOLDER, env)
        write_atomically(path, os.fsencode(text), 0o600, durable=False)
    if len(_written) > 200:
        _written.clear()
    _written[path] = text, os.stat(path).st_mtime_ns


def for_one_call(record: calls.CallRecord, client: Client, parts: list[str]) -> str:
    """The shell text of a record. Every shell of the conversation reads it, and only the call's own goes on."""
    text = record.text
    if client.evals_command:
        spellings = ["'" + text.replace("'", "'\"'\"'") + "'", *([text] if is_plain(text) else [])]
        patterns = [f"*{quote(f' eval {spelling} ')}*" for spelling in spellings]
    else:
        patterns = [quote(text), "*" + quote(f"\n{text}")]  # pi may put a prefix of the user's before it
    lines = [
        f"case $_rtk_script in {'|'.join(patterns)}) ;; *) return 0;; esac",
        f"_rtk_take {record.id} {quote(record.cwd)} || return 0",
    ]
    return "\n".join([*lines, *parts, ""])
