"""Test runners, builds and linters: what a pipe hid of their output, and what changed since their last run."""

from rtk.core.shell.words import quote

FOLDER = "pipes/v1"
LIFETIME = 3600  # a refused call has no hook after it


def for_one_call(command: str, cwd: str) -> str:
    """The first lines of a plan in that folder, which every shell reads."""
    quoted = "'" + command.replace("'", "'\"'\"'") + "'"  # as Claude Code gives it to `eval`
    test = f"case $_rtk_script in {quote(command)}|*{quote(quoted)}*) ;; *) return 0;; esac"
    return f"{test}\n[ . -ef {quote(cwd)} ] || return 0\n"
