"""The hooks that only record: a conversation's start, a prompt, and a change by the client's own file tools.

They have no reply, and scan no project.
"""

from __future__ import annotations

from rtk.core.exclusions import is_off
from rtk.hooks.history.prompts import first_line, is_from_the_user
from rtk.hooks.saving import recording
from rtk.safety import sealed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.hooks.call import Call
    from rtk.hooks.clients.base import Client, Edit


def is_recorded(call: Call) -> bool:
    """The routes with no hook after a shell call keep no history."""
    return call.route.has_after and call.config.flag("safety.checkpoints") and not is_off(call.config, call.cwd)


def conversation_begins(call: Call) -> None:
    recording.conversation_begins(call)


def prompt(call: Call, text: str) -> None:
    """A subagent's task is part of the user's prompt, and so is the notice that it has ended."""
    if not call.agent and is_from_the_user(text):
        recording.prompt(call, first_line(text))


def edit_begins(call: Call, edit: Edit, client: Client) -> None:
    sealed.remember(client.judge(call).unreadable_paths(), call.env)
    recording.edit_begins(call, edit.tool, edit.paths)


def edit_ends(call: Call, edit: Edit, client: Client) -> None:
    if client.has_hook_after(edit.tool, call):
        from rtk.hooks.history import other_hooks  # psutil is slow to import

        other_hooks.wait_for_them(call.caller.pid)
    recording.edit_ends(call, edit.tool, edit.paths, edit.found)
