"""What a reader needs of a resource in the REST API of GitHub or GitLab. Each key that stays keeps its place."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from rtk.filters.contract import Pattern
from rtk.filters.github.markdown import Markdown

_API_LINK = Pattern(r"https?://(?:(?:api|uploads)\.github\.|api\.[\w-]+\.ghe\.com/|[^/]++/api/(?:v[34]|uploads)/)")
_IDENTIFIERS = ("id", "sha", "name", "ref", "html_url", "total_count", "filename")
_SIGNS = ("node_id", "avatar_url", "_links", "web_url", "blob_url")
_NEVER_READ = frozenset(
    "node_id avatar_url gravatar_id user_view_type _links diff_url patch_url blob_url raw_url git_url svn_url".split()
)
_DEFAULTS = {
    "active_lock_reason": None, "performed_via_github_app": None, "mirror_url": None, "temp_clone_token": "",
    "start_line": None, "original_start_line": None, "start_side": None, "subject_type": "line", "site_admin": False,
    "locked": False, "author_association": "NONE", "public_email": "", "side": "RIGHT",
}  # fmt: skip
_TWINS = {
    "updated_at": "created_at", "original_commit_id": "commit_id", "original_line": "line",
    "original_start_line": "start_line", "start_side": "side", "forks": "forks_count", "watchers": "watchers_count",
    "open_issues": "open_issues_count", "committer": "author", "triggering_actor": "actor",
    "head_repository": "repository",
}  # fmt: skip
_COUNTERS = ("reactions", "sub_issues_summary", "issue_dependencies_summary", "time_stats", "task_completion_status")
_PROSE = ("body", "description")
_APPS = ("app", "performed_via_github_app")
_OF_REPOSITORY = ("id", "full_name", "private", "fork", "default_branch")
_OF_PROFILE = ("html_url", "web_url")
_OF_THREAD = frozenset(  # a reply repeats these from the comment that it answers; agents go on to look at `commit_id`
    "diff_hunk original_commit_id position original_position line original_line start_line original_start_line side "
    "start_side pull_request_review_id author_association".split()
)
_HUNK_LINES = 4  # as many as GitHub shows above a comment
_SHORTEST_ECHO = 60


class Reducer:
    """`sent` are the texts that the command itself posted. `hid` says whether anything has gone."""

    def __init__(self, sent: Collection[str], selected: bool) -> None:
        self.hid = False
        self._sent = sent
        self._selected = selected  # the query named each field, as in GraphQL
        self._hunks: set[str] = set()

    def reduced(self, value: Any, under: str = "", depth: int = 0) -> Any:
        if isinstance(value, list):
            return [self.reduced(each, under or "list", depth) for each in value]
        if not isinstance(value, dict):
            return value
        fields = dict(value) if self._selected else self._needed(value, under, depth)
        self.hid |= len(fields) < len(value)
        # A document that some service stores for its users may have any keys, and stays whole.
        known = self._selected or any(key in value for key in _SIGNS)
        for key, each in fields.items():
            if key in _PROSE and known and isinstance(each, str):
                fields[key] = self._prose(each)
            elif key not in ("payload", "client_payload", "inputs", "config", "custom_properties"):
                fields[key] = self.reduced(each, key, depth + 1)
        return fields

    def _needed(self, value: dict[str, Any], under: str, depth: int) -> dict[str, Any]:
        if under == "verification":
            return {key: each for key, each in value.items() if key not in ("signature", "payload")}
        if under in _APPS and "slug" in value:
            return {key: value[key] for key in ("id", "slug") if key in value}
        if under in ("repo", "repository", "head_repository") and "full_name" in value:
            return {key: value[key] for key in _OF_REPOSITORY if key in value}
        identified = any(key in value for key in _IDENTIFIERS)  # else its link is all that names it
        fields = {key: each for key, each in value.items() if not (identified and _is_api_link(key, each))}
        if under in _COUNTERS:
            return {key: each for key, each in fields.items() if each}
        if len(fields) == len(value) and not any(key in value for key in _SIGNS):
            return fields
        fields = {key: each for key, each in fields.items() if not _is_implied(key, each, value)}
        if depth and "avatar_url" in value and ("login" in value or "username" in value):
            return _person(fields)
        if self._sent and not under and "in_reply_to_id" in fields:  # the command has just posted this reply
            return {key: each for key, each in fields.items() if key not in _OF_THREAD and key != "created_at"}
        if isinstance(fields.get("diff_hunk"), str):
            self._review_comment(fields, value)
        return fields

    def _review_comment(self, fields: dict[str, Any], whole: dict[str, Any]) -> None:
        """The hunk runs from its top, often the top of a new file, down to the lines that the comment is about."""
        for key in ("position", "original_position"):  # GitHub's older way to say `line`
            if whole.get("original_line") and fields.get(key):
                del fields[key]
        hunk = fields["diff_hunk"]
        if "in_reply_to_id" in fields and hunk in self._hunks:
            del fields["diff_hunk"]
            return
        self._hunks.add(hunk)
        lines = hunk.split("\n")
        first, last = whole.get("original_start_line"), whole.get("original_line")
        span = last - first + 1 if isinstance(first, int) and isinstance(last, int) else 0
        other_side = "+" if whole.get("side") == "LEFT" else "-"
        start, wanted = len(lines), max(span, _HUNK_LINES)
        while start and wanted:
            start -= 1
            wanted -= not lines[start].startswith(other_side)
        if start > 2:
            fields["diff_hunk"] = "\n".join([f"[{start} lines cut]", *lines[start:]])
            self.hid = True

    def _was_sent(self, text: object) -> bool:
        return isinstance(text, str) and text.strip() in self._sent

    def _prose(self, text: str) -> str:
        if len(text) > _SHORTEST_ECHO and self._was_sent(text):
            self.hid = True
            return "[as sent]"
        body = Markdown()
        shown = "\n".join(body.visible(text.split("\n")))
        self.hid |= body.hid
        return shown.rstrip("\n") if body.hid else text


def _is_api_link(key: str, value: object) -> bool:
    return (key == "url" or key.endswith("_url")) and isinstance(value, str) and bool(_API_LINK.match(value))


def _is_implied(key: str, value: Any, whole: dict[str, Any]) -> bool:
    if key in _NEVER_READ:
        return True
    if key in _DEFAULTS and value == _DEFAULTS[key]:
        return True
    if key in _COUNTERS and isinstance(value, dict):
        return not any(each for name, each in value.items() if name != "url")
    return value is not None and key in _TWINS and whole.get(_TWINS[key]) == value


def _person(fields: dict[str, Any]) -> dict[str, Any]:
    """An account that another resource refers to. GitLab's API takes its ID, and GitHub's its login."""
    return {
        key: each
        for key, each in fields.items()
        if key not in _OF_PROFILE
        and (key, each) not in (("type", "User"), ("state", "active"))
        and not (each == "Bot" and str(fields.get("login")).endswith("[bot]"))
        and not (key == "id" and "login" in fields)
    }
