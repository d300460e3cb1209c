"""A rule's `when`, judged as the command is about to run."""

from __future__ import annotations

from rtk.core.handover import say
from rtk.core.process import capture
from rtk.safety.rules.file import CONDITIONS
from rtk.safety.rules.rule_set import SAVING
from rtk.safety.save.git import stashes
from rtk.safety.save.git.commands import GitCommand

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.safety.rules.rule_set import Rule

TIME_LIMIT = 5


def holds(rule: Rule, argv: list[str]) -> bool:
    if rule.when == "always":
        return True
    if rule.when not in CONDITIONS:
        result = capture(["/bin/sh", "-c", rule.when], timeout=TIME_LIMIT)
        if result.errors == b"timed out":
            say(f"the condition of the rule {rule.name} took more than {TIME_LIMIT} s")
            return rule.action in SAVING  # a save too many does no harm
        return result.status == 0
    command = GitCommand(argv)
    repository = command.repository
    if repository is None:
        return False
    if rule.when == "has_unstaged_changes":
        return bool(repository.ask("status", "--porcelain", "-unormal", check=False))
    if not stashes.names_no_entry(command.words):
        return False
    if rule.when == "stash_applies_cleanly":
        return stashes.applies_cleanly(repository)
    return any(map(stashes.is_backup, stashes.listed(repository)[:1]))
