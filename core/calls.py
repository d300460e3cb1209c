"""The record of each call that has begun and not ended: one file in `calls/v2`, written once.

Its first line is a comment with the facts as JSON, for the hook after the call and for savers. The rest is shell text,
which the prelude runs. The shell leaves its own files beside it, each named `ID.SOMETHING`; where a sandbox makes the
folder read-only, it leaves them in the spool.
"""

from __future__ import annotations

import os
import time
from itertools import takewhile

from rtk.core import spool
from rtk.core.paths import data_dir, private_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

FOLDER = "calls/v2"
SPOOLED = "calls"
_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"
_LAST_MOMENT = 10**19 - 1  # ns
_MOST_UNENDED = 32  # of one agent; every shell of the conversation reads them all
_CLOCK_TICK = 0.02  # seconds by which a file's date can lag


def new_id(number: int | None = None) -> str:
    number = int.from_bytes(os.urandom(8)) if number is None else number
    base = len(_ALPHABET)
    return "".join(_ALPHABET[number // base**place % base] for place in range(7))


def name_part(text: str) -> str:
    """The text itself if a file name can hold it, since a shell must be able to spell the same."""
    if len(text) <= 48 and text.isascii() and text.replace("-", "a").replace("_", "a").isalnum():
        return text
    from rtk.core.files import digest

    return digest(text) if text else "none"


def owner_of(client: str, session: str) -> str:
    """How the names of a conversation's files begin."""
    return f"{client}-{name_part(session)}"


class CallRecord:
    """What is known of a call before it runs."""

    def __init__(self, call_id: str) -> None:
        self.id = call_id
        self.client = ""
        self.session = ""
        self.text = ""  # as the shell gets it
        self.cwd = ""
        self.project = ""  # the folder that the client was started in
        self.started = 0.0
        self.notes: list[str] = []  # for the model, where only the hook after the call reaches it
        self.has_prelude = False  # its shell is expected to take this record
        self.left_to_functions: list[str] = []  # the programs that only a shell function will save
        self.at_stake: list[str] = []  # some of the existing paths that those are given
        self.overwrites: list[str] = []  # files that only the prelude will save
        self.edited: dict[str, list[str]] = {}  # the files that it may edit in place, as they were before it
        self.shares_output = False  # another hook may replace its output
        self.copies_pipes = False
        self.relaxes_globs = False
        self.checkpoints: list[dict[str, Any]] = []  # of each: `name`, `root`, `time`, and `gaps` if they are few


class OpenCall:
    """A record's file. Its name tells whose it is, so most are never read. Names sort with the newest first."""

    def __init__(self, name: str, env: Mapping[str, str]) -> None:
        self._env = env
        self._folder = f"{data_dir(env)}/{FOLDER}"
        self._name = name
        self.owner, self._order, self.agent, client_ids, self.id, _ = name.split(".")
        self.client_ids = client_ids.split("+")

    def read(self) -> CallRecord | None:
        import json

        record = CallRecord(self.id)
        try:
            with open(f"{self._folder}/{self._name}", "rb") as file:
                vars(record).update(json.loads(file.readline()[1:]))
        except (OSError, ValueError):
            return None
        return record

    def own_file(self, ending: str) -> str | None:
        """A file that the call's shell has left."""
        return _find(f"{self.id}.{ending}", self._env)

    def shell_mark(self, record: CallRecord) -> str | None:
        """The file which shows that the call's shell has read the prelude. It holds the shell's name.

        A shell that finds no record, as when another hook has changed the text, leaves one for its conversation.
        """
        if taken := self.own_file("taken"):
            return taken
        for name in (self.owner, record.client):
            path = _find(f"{name}.shell", self._env)
            if path and os.lstat(path).st_mtime >= record.started - _CLOCK_TICK:
                return path
        return None

    def shell_words(self) -> list[str]:
        """What the shell that took the record has told: `own:NAME` for a function of the user's that
        stands in the place of rtk's, `broken` if it could not start rtk, `tests:...` from a wrapper, and `ended`."""
        from rtk.core.files import read_left_file

        told = self.own_file("told")
        return read_left_file(told, 1024).decode("ascii", "replace").split() if told else []

    def exchange_with(self, other: OpenCall) -> tuple[OpenCall, OpenCall]:
        """Give each record to the other's agent and client IDs. Returns them in the same order."""
        return self._given_to(other), other._given_to(self)

    def _given_to(self, other: OpenCall) -> OpenCall:
        name = _file_name(self.owner, self._order, other.agent, other.client_ids, self.id)
        os.rename(f"{self._folder}/{self._name}", f"{self._folder}/{name}")
        return OpenCall(name, self._env)

    def was_denied(self, record: CallRecord) -> bool:
        """Whether its shell never started, in a conversation whose shells have been seen to leave their mark."""
        return record.has_prelude and bool(known_shell(self.owner, self._env)) and not self.shell_mark(record)

    def mark_followed(self) -> bool:
        """Its agent has begun another call, so this one was denied or interrupted, or runs in parallel.

        False if that was known already.
        """
        try:
            os.close(os.open(f"{self._folder}/{self.id}.followed", os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
        except OSError:
            return False
        return True

    def close(self) -> None:
        """Delete the record, and all that the shell has left."""
        for folder in _folders(self._env):
            for name in _names(folder):
                if name == self._name or name.startswith(f"{self.id}."):
                    try:
                        os.unlink(f"{folder}/{name}")
                    except OSError:
                        continue


def _file_name(owner: str, order: str, agent: str, client_ids: list[str], call_id: str) -> str:
    return f"{owner}.{order}.{agent}.{'+'.join(client_ids)}.{call_id}.sh"


def write(record: CallRecord, agent: str, client_ids: list[str], shell_text: str, env: Mapping[str, str]) -> None:
    """`client_ids` are what the hook after the call may know it by."""
    import json

    newest_first = f"{_LAST_MOMENT - time.time_ns():019d}"
    ids = list(dict.fromkeys(map(name_part, client_ids)))
    name = _file_name(owner_of(record.client, record.session), newest_first, name_part(agent), ids, record.id)
    data = f"#{json.dumps(vars(record))}\n{shell_text}".encode("utf-8", "replace")
    descriptor = os.open(f"{private_dir(FOLDER, env)}/{name}", os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        if os.write(descriptor, data) != len(data):  # no shell must run half of it
            os.ftruncate(descriptor, 0)
    finally:
        os.close(descriptor)


def listed(env: Mapping[str, str], owner: str = "") -> list[OpenCall]:
    """Of one conversation or of all, the newest first."""
    start = f"{owner}." if owner else ""
    names = [name for name in _names(f"{data_dir(env)}/{FOLDER}") if name.startswith(start) and name.count(".") == 5]
    names.sort(key=lambda name: name.partition(".")[2])
    return [OpenCall(name, env) for name in names]


def finished(env: Mapping[str, str], owner: str, client_id: str, cwd: str) -> tuple[OpenCall, CallRecord] | None:
    """The record of a call that has ended. Where the client gives no ID, equal commands have one, and the newest in
    this folder is meant."""
    wanted = name_part(client_id)
    conversation = listed(env, owner)
    found = [(each, record) for each in conversation if wanted in each.client_ids and (record := each.read())]
    found.sort(key=lambda pair: pair[1].cwd != cwd)
    if not found:
        return None
    opened, record = found[0]
    if record.has_prelude and _progress(opened) < 2:
        return _taken_instead(opened, record, conversation) or (opened, record)
    return opened, record


def _progress(opened: OpenCall) -> int:
    """0 if no shell has taken the record, 1 if one has, and 2 if that has ended."""
    if "ended" in opened.shell_words():
        return 2
    return 1 if opened.own_file("taken") else 0


def _taken_instead(
    opened: OpenCall, record: CallRecord, conversation: list[OpenCall]
) -> tuple[OpenCall, CallRecord] | None:
    """A shell cannot tell two equal calls of one conversation apart, as those of two subagents, and may have taken the
    other's record. The two calls then exchange their records."""
    for other in conversation[:_MOST_UNENDED]:
        twin = other.read() if other.id != opened.id and not other.own_file("followed") else None
        if twin and (twin.text, twin.cwd) == (record.text, record.cwd) and _progress(other) > _progress(opened):
            try:
                return other.exchange_with(opened)[0], twin
            except OSError:
                return None
    return None


def unended(env: Mapping[str, str], owner: str, agent: str) -> list[OpenCall]:
    """As an agent begins a call: its earlier ones whose end nobody has reported. Each is returned only once."""
    own = [each for each in listed(env, owner) if each.agent == name_part(agent)]
    for forgotten in own[_MOST_UNENDED:]:
        forgotten.close()
    return list(takewhile(OpenCall.mark_followed, own[:_MOST_UNENDED]))


def with_id(call_id: str, env: Mapping[str, str]) -> OpenCall | None:
    return next((each for each in listed(env) if each.id == call_id), None) if call_id else None


def tell(call_id: str, word: str, env: Mapping[str, str]) -> None:
    """For a wrapper that the call's shell has started: add to the shell's words. The word holds no blank."""
    if taken := _find(f"{call_id}.taken", env):
        try:
            with open(f"{taken.removesuffix('taken')}told", "a") as file:
                file.write(f"{word}\n")
        except OSError:
            return


def known_shell(owner: str, env: Mapping[str, str]) -> str:
    """`bash` or `zsh`, once a shell of the conversation has read the prelude."""
    folder = f"{data_dir(env)}/{FOLDER}"
    return next((shell for shell in ("bash", "zsh") if os.access(f"{folder}/{owner}.{shell}", os.F_OK)), "")


def note_shell(owner: str, shell: str, env: Mapping[str, str]) -> None:
    """With no `shell`, none is known any more."""
    folder = f"{data_dir(env)}/{FOLDER}"
    try:
        if earlier := known_shell(owner, env):
            os.unlink(f"{folder}/{owner}.{earlier}")
        if shell:
            os.close(os.open(f"{folder}/{owner}.{shell}", os.O_WRONLY | os.O_CREAT, 0o600))
    except OSError:
        return


def _folders(env: Mapping[str, str]) -> list[str]:
    spooled = (f"{folder}/{SPOOLED}" for folder in spool.existing(env))
    return [f"{data_dir(env)}/{FOLDER}", *(folder for folder in spooled if not os.path.islink(folder))]


def _find(name: str, env: Mapping[str, str]) -> str | None:
    usual = f"{data_dir(env)}/{FOLDER}/{name}"
    if os.access(usual, os.F_OK):
        return usual
    return next((path for folder in _folders(env)[1:] if os.path.lexists(path := f"{folder}/{name}")), None)


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
