"""Models write bash, and zsh refuses a line with a glob that matches nothing.

That refusal also protects: `cd build-*; rm -rf ./*` stops there. So it is lifted only for a call that only reads, or in
which no word is meant as a glob.
"""

from __future__ import annotations

import os
import re

from rtk.core import calls
from rtk.core.shell.flow import Step, is_activation
from rtk.core.shell.words import Word
from rtk.hooks.call import Call
from rtk.hooks.plan import Plan
from rtk.safety import writes

_TAKE_A_PATTERN = frozenset(
    "-name -iname -path -ipath -wholename -regex -iregex --include --exclude --exclude-dir --glob --iglob".split()
)
_NAME_PACKAGES = frozenset("install add download echo printf --with --from".split())
_QUOTED = r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|\$\{[^}]*\}|\$[?*]"""
_OPTION_WITH_VALUE = r"--?[A-Za-z][\w.-]*="
_URL = r"[a-z][a-z\d+.-]*://|[\w.:/-]+\?\w+="
_PACKAGE_WITH_EXTRAS = r"[\w./-]+\[[A-Za-z][\w,-]+\](?:[=~!]=[\w.]+)?$"
_TEST_ID = r"[\w./-]+::[\w:]+\[[^*?]*\]$"


def may_be_refused(word: Word) -> bool:
    """Whether zsh takes the word for a glob, or for `=command`."""
    if word.text in ("[", "[[", "="):
        return False
    bare = re.sub(_QUOTED, "", word.text) if word.value is None or word.expands else ""
    return word.text.startswith("==") or any(sign in bare for sign in "*?[")


def looks_like_no_glob(text: str) -> bool:
    """By its text alone, for a transcript."""
    return bool(re.match(f"==|{_OPTION_WITH_VALUE}|{_URL}|{_TEST_ID}|{_PACKAGE_WITH_EXTRAS}|.*/\\[[\\w.]+\\]", text))


def is_no_glob(word: Word, step: Step) -> bool:
    """Whether the word is plainly meant as it stands."""
    if word.text.startswith("==") or re.match(f"{_OPTION_WITH_VALUE}|{_URL}|{_TEST_ID}", word.text):
        return True
    words = step.command.words
    if word in words[1:] and words[words.index(word) - 1].text in _TAKE_A_PATTERN:
        return True
    if re.match(_PACKAGE_WITH_EXTRAS, word.text) and not _NAME_PACKAGES.isdisjoint(step.argv[:4]):
        return step.name != "git"
    return _exists_as_typed(word, step)


def _exists_as_typed(word: Word, step: Step) -> bool:
    """As far as its last part with a glob's signs: `app/[slug]` of `app/[slug]/new.tsx`."""
    found = re.match(r".*[*?\[][^/]*", word.value or "")
    return bool(found and step.cwd and os.path.lexists(os.path.join(step.cwd, found[0])))


def _doubtful_words(steps: list[Step]) -> list[tuple[Word, Step]]:
    return [(word, step) for step in steps for word in step.command.words_and_targets if may_be_refused(word)]


def may_relax(plan: Plan) -> bool:
    doubtful = [] if plan.script.problem else _doubtful_words(plan.steps)
    if not doubtful or not plan.config.flag("shell.zsh_as_bash"):
        return False
    if any(step.argv and plan.is_aliased(step) for step in plan.steps):
        return False
    if writes.of_script(plan.script, plan.steps, plan.env).read_only:
        return True
    has_unseen_words = plan.script.constructs & {"loop", "test"} or any(map(_runs_shell_text, plan.steps))
    return not has_unseen_words and all(is_no_glob(word, step) for word, step in doubtful)


def _runs_shell_text(step: Step) -> bool:
    return bool(step.argv) and step.argv[0] in ("source", ".", "eval") and not is_activation(step.argv)


def before(plan: Plan) -> None:
    if may_relax(plan):
        plan.shell_text.append("_rtk_relax=1")
        plan.call.record.relaxes_globs = True


def after(call: Call) -> None:
    """Counts a call that zsh would have refused."""
    if not call.record.relaxes_globs or calls.known_shell(call.owner, call.env) != "zsh":
        return
    if any(is_no_glob(word, step) for word, step in _doubtful_words(call.steps)):
        call.events.append(("corrected", "zsh"))
