"""Telling the user of settings and filter files that cannot be used. Rules and skills are named by their stages."""

from __future__ import annotations

from rtk.core.files import FileProblem, described

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rtk.hooks.plan import Plan


def name_skipped_files(plan: Plan) -> None:
    plan.warnings += [f"a setting is skipped: {problem}" for problem in plan.config.problems]
    files = [found for found in plan.discovery.filters() if found.scope != "built-in"]
    if not files:
        return
    from rtk.filters.declared.catalog import load

    for file in files:
        try:
            for line, why in load(file.path)["problems"]:
                raise FileProblem(why, line)
        except (OSError, FileProblem) as error:
            plan.warnings.append(f"a filter is skipped: {described(error, file.path)}")
