"""The stages before a call. One list serves every route. A stage starts no program, and knows no client's JSON."""

from __future__ import annotations

from functools import cache
from importlib import import_module

from rtk.core import log
from rtk.hooks.call import NeedsEnvironment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from rtk.hooks.plan import Plan
    from rtk.hooks.route import Route

    Stages = tuple[tuple[str, Callable[[Route], bool]], ...]
    """Each is a function in a module under `hooks`, and the routes that have it."""

DECIDING: Stages = (
    ("permissions.check.typed_forms", lambda route: route.judges),
    ("turns.skills.stage.apply", lambda route: route.corrects),
    ("turns.folders.stage.apply", lambda route: route.corrects),
    ("permissions.check.corrections", lambda route: route.corrects),
    ("crashes.tracing.rewrite", lambda route: route.corrects and route.edits_text and not route.has_prelude),
    ("prelude.stage.before", lambda route: route.has_prelude),
    ("saving.rules.apply", lambda route: route.judges),
    ("saving.rules.apply_at_run_time", lambda route: not route.judges),
    ("output.typed.apply", lambda route: route.judges),
    ("saving.rules.without_rewrite", lambda route: not route.edits_text),
    ("output.wrap.apply", lambda route: route.wraps),
    ("permissions.check.conclude", lambda route: route.judges and not route.only_advises),
    ("output.wrap.advise", lambda route: route.only_advises),
    ("upkeep.problems.name_skipped_files", lambda route: route.judges),
)
PREPARING: Stages = (
    ("turns.globs.before", lambda route: route.has_prelude and route.has_after),
    ("crashes.tracing.prepare", lambda route: route.has_prelude and route.has_after),
    ("turns.pipes.stage.before", lambda route: route.has_prelude and route.has_after),
    ("turns.edits.before", lambda route: route.has_after),
    ("saving.checkpoint.before", lambda route: route.has_after),
)
"""For a call that is going to run, once its text is final."""


def decide(plan: Plan) -> Plan:
    if not plan.text.strip():
        plan.action = "skip:empty"
        return plan
    plan.explain("parse", plan.script.problem or f"{len(plan.steps)} command(s)")
    deciding, preparing = stages_of(plan.route)
    _run(deciding, plan)
    if plan.decision != "deny":
        _run(preparing, plan)
    return plan


@cache
def stages_of(route: Route) -> tuple[list[Callable[[Plan], None]], list[Callable[[Plan], None]]]:
    """Only these are imported."""
    deciding = [_function(name) for name, has_it in DECIDING if has_it(route)]
    preparing = [_function(name) for name, has_it in PREPARING if has_it(route)]
    return deciding, preparing


def _function(name: str) -> Callable[[Plan], None]:
    module, _, function = name.rpartition(".")
    stage: Callable[[Plan], None] = getattr(import_module(f"rtk.hooks.{module}"), function)
    return stage


def _run(stages: list[Callable[[Plan], None]], plan: Plan) -> None:
    """A bug in one stage must not take the safety rules with it."""
    for stage in stages:
        try:
            stage(plan)
        except NeedsEnvironment:
            raise
        except Exception as error:
            log.failed(f"{stage.__module__}.{stage.__name__}", error, plan.env)
