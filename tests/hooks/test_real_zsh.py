"""The real zsh in the real Claude Code."""

import shutil

import pytest

from tests.hooks.clients import claude
from tests.hooks.corrections import lay
from tests.support import ok


@pytest.mark.needs("zsh", "pytest")
def test_turns_are_saved(project):
    lay("web/a.py", "app/[slug]/page.tsx", text="needle\n")
    lay("test_app.py", text="def test_one():\n    assert 1 == 2\ndef test_two():\n    assert 3 == 4\n")
    ok("git init -q; rtk init --claude")
    commands = [
        "grep -r needle --include=*.py . && ls app/[slug]/page.tsx && echo === host/a?b=1 $ZSH_NAME web/*.py",
        "pytest 2>&1 | grep -c 'never printed'; true",
        "cd web",
        "cd web && cat a.py",
    ]
    env = {"SHELL": shutil.which("zsh"), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    words, piped, _, again = claude(commands, mode="bypassPermissions", env=env)
    assert not words.is_error and "=== host/a?b=1 zsh web/a.py" in words.output and "page.tsx" in words.output
    assert piped.output.startswith("0") and "test_one" in piped.context and "assert 3 == 4" in piped.context
    assert not again.is_error and "needle" in again.output and "already in" in again.context
    assert '"zsh"' in ok("cat ~/.local/share/rtk/ledger/*/*")
