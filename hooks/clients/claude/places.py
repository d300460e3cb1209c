"""What Claude Code makes of the paths that a command names."""

from __future__ import annotations

import os

from rtk.core.paths import home, inside, resolved
from rtk.core.shell.flow import Step, expanded
from rtk.core.shell.words import Word
from rtk.hooks.call import Call
from rtk.hooks.clients.claude.rules import ClaudeRules
from rtk.hooks.permissions.verdict import PROMPT, READ_ONLY, UNSURE, Verdict, worst

READERS = frozenset("cat head tail grep rg ls find sed diff wc sort cp mv jq awk cut stat file".split())
EDITORS = frozenset("rm rmdir mkdir touch cp mv".split())
_PROTECTED = frozenset(
    ".git .claude .vscode .idea .husky .mcp.json .claude.json .gitconfig .gitmodules .bashrc .bash_profile .zshrc "
    ".zprofile .profile .ripgreprc .bash_aliases .bash_login .bash_logout .zshenv .zlogin .zlogout .envrc .npmrc "
    ".yarn .yarnrc .yarnrc.yml .pnp.cjs .pnp.loader.mjs .pnpmfile.cjs bunfig.toml .bunfig.toml .cargo .mvn "
    ".devcontainer .devcontainer.json .pre-commit-config.yaml lefthook.yml lefthook.yaml .lefthook.yml "
    ".lefthook.yaml .bazelrc .bazelversion .bazeliskrc pyrightconfig.json gradle-wrapper.properties "
    "maven-wrapper.properties".split()
)


class Places:
    def __init__(self, call: Call, rules: ClaudeRules) -> None:
        self._call, self._rules = call, rules

    def is_protected(self, step: Step, words: list[Word]) -> bool:
        paths = [path.removeprefix(self._call.project).lower() for path in self.paths(step, words)]
        return any(_PROTECTED.intersection(path.split("/")) or "/.config/git/" in f"{path}/" for path in paths)

    def paths(self, step: Step, words: list[Word]) -> list[str]:
        values = (expanded(word, self._call.env) or word.value for word in words)
        return [
            os.path.normpath(os.path.join(step.cwd or "", value)) for value in values if value and "\0" not in value
        ]

    def all_known(self, step: Step) -> bool:
        return step.cwd is not None and all(word.value is not None for word in step.words)

    def verdict(self, step: Step, words: list[Word], readable_suffices: bool = True) -> Verdict:
        """READ_ONLY if the working directory and all these files are in the project."""
        if step.cwd is None or any(word.value is None for word in words):
            return UNSURE
        roots = {resolved(folder) for folder in self._rules.folders}
        verdict = READ_ONLY
        for word in words:
            value = expanded(word, self._call.env) or word.best
            if "/../" in value.lstrip("./") + "/" or (word.expands and ".." in value):
                return PROMPT
            if word.expands and "[" in value:
                verdict = worst(verdict, UNSURE)
            paths = [os.path.join(step.cwd, value)]
            if word.expands and any(char in value for char in "*?["):
                paths += _globbed(paths[0])
            for path in paths:
                if not any(inside(resolved(path), root) for root in roots):
                    readable = readable_suffices and self._rules.names_path("allow", "Read", path)
                    if not readable:
                        checked = path == paths[0] and _checks_places(step)
                        verdict = worst(verdict, PROMPT if checked else UNSURE)
                elif self._rules.names_path("deny", "Read", path) and readable_suffices:
                    verdict = worst(verdict, UNSURE)
        at_home = any(inside(resolved(step.cwd), root) for root in roots)
        return verdict if at_home or step.name == "cd" else PROMPT

    def touches_denied_path(self, step: Step) -> bool:
        if not (self._rules.has("deny", "Read") or self._rules.has("deny", "Edit")):
            return False
        operands = operands_of(step)
        if step.name in ("grep", "rg") and "-e" not in step.argv:
            operands = operands[1:]
        reads = step.name in READERS or step.argv[:2] == ["git", "diff"]
        edits = step.name in EDITORS or (step.name == "sed" and "-i" in step.argv)
        touched = {"Read": operands if reads else [], "Edit": operands if edits else []}
        for redirect in step.command.redirects:
            if redirect.target and not redirect.harmless:
                tool = "Read" if redirect.operator == "<" else "Edit"
                touched[tool] = [*touched[tool], redirect.target]
        return any(
            self._rules.names_path("deny", tool, path) for tool in touched for path in self.paths(step, touched[tool])
        )

    def removes_much(self, step: Step) -> bool:
        """Claude Code asks in every mode before the project, or all that is in a folder, is removed."""
        if step.name not in ("rm", "rmdir"):
            return False
        vital = {self._call.project, resolved(self._call.project), home(self._call.env)}
        for word in step.words[1:]:
            if word.value is None:
                text = word.text.replace('"', "").replace("{", "").replace("}", "").rstrip("/")
                if "$(" in text or "`" in text or text.endswith("/*") or text in ("$PWD", "$HOME", "$OLDPWD"):
                    return True
            elif word.expands and word.value.rstrip("/") in ("*", "./*", "../*", "/*", "~/*"):
                return True
            elif not word.value.startswith("-") and (step.cwd or word.value[:1] in ("/", "~")):
                for path in self.paths(step, [word]):
                    whole = path.removesuffix("/*") if word.expands else path
                    if whole.count("/") < 2 or any(inside(folder, whole) for folder in vital):
                        return True
        return False


def operands_of(step: Step) -> list[Word]:
    return [word for word in step.words[1:] if not word.best.startswith("-")]


def _checks_places(step: Step) -> bool:
    """Whether a path outside the project is known to bring a prompt."""
    if step.name == "git":
        return step.argv[1:2] == ["diff"]
    return step.name not in ("tree", "du", "df", "realpath", "readlink")


def _globbed(pattern: str) -> list[str]:
    """A match may be a link that leads out of the project."""
    import glob
    from itertools import islice

    return list(islice(glob.iglob(pattern), 200)) if pattern.count("*") < 3 else []
