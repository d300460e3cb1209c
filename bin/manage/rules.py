"""`rtk rules`."""

from __future__ import annotations

import os
import sys

import click

from rtk.core.config import Config
from rtk.core.discovery import Discovery
from rtk.core.files import read_authored
from rtk.core.paths import working_dir
from rtk.core.shell.words import join
from rtk.safety.rules.rule_set import Rule, RuleSet

rules_add = click.option(
    "--rules-add",
    "added",
    multiple=True,
    type=click.Path(exists=True),
    help="A rule file or folder that outranks all others.",
)


def _load(added: tuple[str, ...]) -> tuple[Discovery, RuleSet]:
    cwd, parent = working_dir(), click.get_current_context().parent
    config = Config(cwd)
    discovery = Discovery(cwd, os.environ, config, [*(parent.params.get("added", ()) if parent else ()), *added])
    return discovery, RuleSet(discovery.rules(), config)


@click.group("rules")
@rules_add
def command(added: tuple[str, ...]) -> None:
    """Show which safety rules apply here, and from where.

    \b
    Examples:
      rtk rules list
      rtk rules show rm-to-trash
      rtk rules check
      rtk rules check 'git clean -xdf'
    """


def _state(rule: Rule, rules: RuleSet) -> str:
    if rule in rules.waiting:
        return "untrusted: waits for `rtk trust`"
    if not rule.enabled:
        return "disabled"
    return f"off: {rule.env_var}=0" if os.environ.get(rule.env_var) == "0" else "on"


@command.command("list", epilog="Example: rtk rules list")
@rules_add
def list_(added: tuple[str, ...]) -> None:
    """List the rules, highest priority first."""
    from rtk.bin.manage.output import table

    _, rules = _load(added)
    rows = [
        (rule.name, _state(rule, rules), rule.action, _source(rule), ", ".join(map(" ".join, rule.patterns)))
        for rule in [*rules.waiting, *reversed(rules.by_name.values())]
    ]
    table(("name", "state", "action", "from", "patterns"), rows)
    for problem in rules.problems:
        click.echo(f"skipped: {problem}", err=True)


def _source(rule: Rule) -> str:
    return "built-in" if rule.found.scope == "built-in" else rule.found.path


@command.command(epilog="Example: rtk rules show git-clean")
@click.argument("name")
@rules_add
def show(name: str, added: tuple[str, ...]) -> None:
    """Print a rule's file."""
    _, rules = _load(added)
    found = [rule for rule in [*rules.waiting, *rules.by_name.values()] if rule.name == name]
    if not found:
        raise click.ClickException(f"there is no rule {name}; `rtk rules list` shows them")
    for rule in found:
        click.echo(f"# {rule.found.path} ({rule.found.scope}, {_state(rule, rules)})\n{read_authored(rule.found.path)}")


@command.command(
    epilog="Example: rtk rules check .rtk/rtk.deploy.md", context_settings={"ignore_unknown_options": True}
)
@click.argument("words", metavar="[FILE... | COMMAND]", nargs=-1)
@rules_add
def check(words: tuple[str, ...], added: tuple[str, ...]) -> None:
    """Check rule, skill and filter files, with their examples; or tell which rules a command meets."""
    from rtk.filters.declared.check import check as check_filter
    from rtk.hooks.turns.skills.files import check as check_skills

    files = words if all(map(_is_file_name, words)) else ()
    if missing := [path for path in files if not os.path.exists(path)]:
        raise click.ClickException(f"{missing[0]} does not exist")
    discovery, rules = _load((*added, *files))
    if words and not files:
        _explain(words[0] if len(words) == 1 else join(list(words)), rules)
        return
    filters, skills = discovery.filters(), discovery.skills()
    problems = rules.problems + [each for found in filters for each in check_filter(found.path)]
    problems += [each for found in skills for each in check_skills(found.path)]
    waiting = [rule.found for rule in rules.waiting] + [found for found in filters + skills if not found.trusted]
    for line in problems + [f"{found.path} waits for `rtk trust`" for found in waiting]:
        click.echo(line)
    if not problems:
        click.echo(f"ok: {len(rules.by_name)} rules, {len(filters)} filter files, {len(skills)} skill files")
    sys.exit(bool(problems))


def _is_file_name(word: str) -> bool:
    if os.path.isfile(word):
        return True
    return word.lower().endswith((".md", ".toml", ".yaml", ".yml")) and " " not in word.strip()


def _explain(text: str, rules: RuleSet) -> None:
    from rtk.core.shell.flow import follow
    from rtk.core.shell.syntax import parse
    from rtk.safety.rules.survey import Findings

    found = [Findings(rules, step, os.environ) for step in follow(parse(text), working_dir(), os.environ)]
    lines = [f"{m.rule.name}: {m.rule.action} ({_source(m.rule)})" for each in found for m in each.matches]
    click.echo("\n".join(lines + [notice for each in found for notice in each.notices]) or "no rule applies")
