"""Whether a command is known only to build, test or check. A correction runs no other in a place that nobody named."""

from __future__ import annotations

import os
import re

from rtk.core.files import FileProblem, read_text
from rtk.core.programs import program
from rtk.core.shell.flow import Step, follow
from rtk.core.shell.launchers import is_assignment, layers
from rtk.core.shell.options import Options
from rtk.core.shell.programs import is_python, program_name, without_global_options
from rtk.core.shell.syntax import parse
from rtk.hooks.turns.folders import declared
from rtk.hooks.turns.folders.table import SPECS
from rtk.safety.writes import only_reads

_MAVEN_GOALS = "compile test test-compile package verify validate dependency:tree"
_GRADLE_TASKS = "build test check assemble jar compileJava"
_GOALS = {"mvn": _MAVEN_GOALS, "mvnw": _MAVEN_GOALS, "gradle": _GRADLE_TASKS, "gradlew": _GRADLE_TASKS}
_ONLY_WITH_CHECK = ("prettier", "black", "isort", "cargo fmt", "ruff format")
_CHANGES_MORE = frozenset("--fix --write --apply --push --update-snapshot --updateSnapshot -exec -toolexec".split())
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_NAME_WORDS = frozenset(
    "all build compile test tests check checks lint typecheck type types tsc vet verify unit e2e integration coverage "
    "ci debug lib js ts css".split()
)
_TEST_FILE = r"(?:^|/)(?:test_[\w-]+|[\w-]+[._](?:test|spec)|run_?tests|tests?)\.\w+$"
_MAKE_VARIABLES = {"CC": "cc", "CXX": "c++", "AR": "ar", "LD": "ld", "CURDIR": "."}
_INCLUDES = r"(?m)^[ \t]*[-s]?(?:include|import|mod)\b(?!.*(?:\.d\)?|DEP\w*\))\s*$)"  # not a compiler's `.d` files
_RUNS_WHEN_READ = r"\$[({](?:eval|call|file)\b|!=|`"
_MAKE_OPTIONS = "-j -k -s -B -n --jobs --keep-going --silent --quiet --no-print-directory"
_ASKS_THE_SHELL = r"\$[({]shell ([^)}]*)"
_MOST_DEPTH = 8
_NOT_THE_PROJECT = re.compile(
    r"(?i)(?:^|[\W_])(?:examples?|samples?|demos?|fixtures?|templates?|tests?|testdata|specs?|mocks?|stubs?|scaffolds?"
    r"|skeletons?|boilerplates?|starters?|playgrounds?|sandbox(?:es)?|tutorials?|snippets?|recipes|cookbook|showcase"
    r"|quickstarts?|benchmarks?|experiments?|archived?|attic|legacy|deprecated|old|backups?|bak|copy)(?:$|[\W_])|\{\{"
)


def is_sample(folder: str, start: str) -> bool:
    """Whether the way from `start` leads into examples, fixtures, templates or the like."""
    return bool(_NOT_THE_PROJECT.search(os.path.relpath(folder, start)))


def is_routine(argv: list[str], folder: str, depth: int = 0) -> bool:
    """`folder` is where it would run. A target or a script must have a fitting name, and a recipe that bears it out."""
    while argv and is_assignment(argv[0]):
        argv = argv[1:]
    if not argv or depth > _MOST_DEPTH:
        return False
    *_, argv = layers(argv, stop=("user", "xargs"))
    name = program_name(argv[0])
    if not _CHANGES_MORE.isdisjoint(argv) or "install" in argv[1:]:
        return False
    if name in ("make", "gmake", "just"):
        return _are_routine_targets(name, argv[1:], folder, depth)
    if name in _PACKAGE_MANAGERS:
        return _is_routine_script(argv, folder, depth)
    return _is_standard(name, argv)


def _is_standard(name: str, argv: list[str]) -> bool:
    if name in _GOALS:
        goals = Options(argv[1:], SPECS[name].valued, bundles=False).operands
        return bool(goals) and set(goals) <= set(_GOALS[name].split())
    if name == "cmake":
        options = Options(argv[1:], "-t --target", bundles=False)
        return all(map(_has_routine_name, options.values("-t --target"))) and not options.has("-P -E --install")
    if is_python(name) or name == "node":
        return _runs_tests(argv[1:])
    words = [word for word in without_global_options(argv) if not word.startswith("+")]
    if name in _ONLY_WITH_CHECK or " ".join(words[:2]) in _ONLY_WITH_CHECK:
        return "--check" in argv
    length = 2 if words[:2] == ["docker", "compose"] else 1
    known = program(*words[:length])
    subcommand = "".join(words[length : length + 1])
    return known.has("routine") or subcommand in known.routine_subcommands


def _runs_tests(args: list[str]) -> bool:
    options = Options(args, "-X -W", interspersed=False)
    if options.has("--test"):
        return True
    script, *rest = options.operands or [""]
    if options.has("-c -m -e -p"):
        return False
    if os.path.basename(script) == "manage.py":
        return rest[:1] in (["test"], ["check"])
    return bool(re.search(_TEST_FILE, script))


def _has_routine_name(name: str) -> bool:
    return _NAME_WORDS.issuperset(re.split(r"[:_-]", name))


def _is_routine_script(argv: list[str], folder: str, depth: int) -> bool:
    words = without_global_options(argv)[1:]
    if words[:1] in (["run"], ["run-script"]):
        words = words[1:]
    name = "test" if words[:1] == ["t"] else "".join(words[:1])
    scripts = declared.declared(folder, ["package.json"], declared.scripts)
    if name not in scripts or not (depth or _has_routine_name(name)) or _names_another_project(argv):
        return False
    bodies = [scripts.get(prefix + name, "") for prefix in ("pre", "", "post")]
    return all(_is_routine_text(body, folder, depth) for body in bodies)


def _names_another_project(argv: list[str]) -> bool:
    spec = SPECS.get(program_name(argv[0]), SPECS["npm"])
    return any(word.partition("=")[0] in spec.naming or word == "--workspaces" for word in argv[1:])


def _are_routine_targets(tool: str, args: list[str], folder: str, depth: int) -> bool:
    options = Options(args, attached="j")
    if options.unknown(_MAKE_OPTIONS):
        return False
    text = _recipe_file(folder, ["justfile", "Justfile"] if tool == "just" else SPECS["make"].files)
    if not text or re.search(_INCLUDES, text) or re.search(_RUNS_WHEN_READ, text):
        return False
    if not all(_is_routine_text(command, folder, depth) for command in re.findall(_ASKS_THE_SHELL, text)):
        return False
    settings = dict(word.split("=", 1) for word in options.operands if "=" in word)
    recipes = declared.Recipes(text, _MAKE_VARIABLES, settings)
    goals = [word for word in options.operands if "=" not in word and not word.isdigit()]
    if tool == "just":  # a later word is an argument, unless it names a recipe
        goals = goals[:1] + [word for word in goals[1:] if word in recipes.targets]
    if not all(goal in recipes.targets and (depth or _has_routine_name(goal)) for goal in goals):
        return False
    if not (goals or _has_routine_name(recipes.default) or recipes.default not in recipes.phony):
        return False
    built = {f"./{target}" for target in recipes.targets if target not in recipes.phony}
    may_run = built if any("test" in goal or "check" in goal for goal in goals) else set()
    return all(_is_routine_text(line, folder, depth, may_run) for line in recipes.commands(goals or [recipes.default]))


def _recipe_file(folder: str, names: list[str]) -> str:
    for name in names:
        try:
            return read_text(f"{folder}/{name}")
        except (OSError, FileProblem):
            continue
    return ""


def _is_routine_text(text: str, folder: str, depth: int, built: set[str] | None = None) -> bool:
    """`built` are programs that the same Makefile makes, and that a test target may therefore run."""
    script = parse(text)
    if script.problem:
        return False
    return all(_is_routine_step(step, folder, depth, built or set()) for step in follow(script, folder, {}))


def _is_routine_step(step: Step, folder: str, depth: int, built: set[str]) -> bool:
    if step.cwd is None or not all(redirect.harmless for redirect in step.command.redirects):
        return False
    if not step.argv or step.argv[0] in built or step.name in ("pkg-config", "touch"):
        return True
    if step.words[0].literal is None or step.name == "gh":
        return False
    return only_reads(step.argv, step.literal) or is_routine(step.argv, step.cwd, depth + 1)
