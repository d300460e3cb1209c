"""What the history keeps of a prompt: its first line."""

from __future__ import annotations

_LONGEST = 200  # characters
_NOTICES = ("<task-notification>", "<teammate-message", "<subagent_notification>", "<system_notification>")
"""How the messages begin that a client sends to its model by itself, through the hook for prompts."""
_CONTEXT_TAGS = ("system-reminder", "ide_opened_file", "ide_selection", "hook_context", "session_context", "skill")
"""The blocks that a client puts before the user's words."""


def is_from_the_user(text: str) -> bool:
    return not _without_context(text).startswith(_NOTICES)


def first_line(text: str) -> str:
    words = _without_context(text) or text.strip()
    lines = words[:_LONGEST].splitlines() or [""]
    return lines[0].rstrip()


def _without_context(text: str) -> str:
    text = text.lstrip("\ufeff").strip()
    while tag := next((tag for tag in _CONTEXT_TAGS if text.startswith((f"<{tag}>", f"<{tag} "))), None):
        _, closing, rest = text.partition(f"</{tag}>")
        if not closing:
            break
        text = rest.lstrip()
    return text
