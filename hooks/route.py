"""A route is the way in which rtk acts on a call. Stages ask its facts, and never its name."""

from __future__ import annotations

from functools import cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from rtk.core.clients import Profile

    RouteName = Literal["default", "rewrite", "guard", "suggest"]
    """Those that `rtk init` installs."""

_FACTS = {
    # This route leaves the text alone where it can, and condenses after the call.
    "default": "judges corrects edits_text has_prelude has_after condenses_after",
    # This one puts `rtk` before commands, and keeps the client's verdict on them.
    "rewrite": "judges corrects edits_text wraps stash_entries",
    # This is the rewrite route with a hook after the call.
    "paired": "judges corrects edits_text wraps stash_entries has_after",
    # The hook only refuses or asks. The functions of `rtk init --functions` do the rest.
    "guard": "judges stash_entries trusts_functions",
    # The hook only tells the model what the command would become.
    "suggest": "judges corrects edits_text wraps stash_entries only_advises",
    # `rtk rewrite` corrects nothing, since its caller could not tell the model.
    "printed": "judges edits_text wraps stash_entries",
    # `rtk run -c` judges nothing, since it is already past the client's verdict.
    "line": "edits_text wraps stash_entries",
}
HOOK_STYLES = ("default", "rewrite", "paired", "guard", "suggest")
"""The routes that a shim can ask for."""


class Route:
    def __init__(self, facts: frozenset[str]) -> None:
        self._facts = facts
        self.judges = "judges" in facts  # a client's verdict is still to come
        self.corrects = "corrects" in facts  # skills, folder correction and gdb may act or hint
        self.edits_text = "edits_text" in facts
        self.wraps = "wraps" in facts  # wrappers condense
        self.has_prelude = "has_prelude" in facts  # the shell reads rtk's prelude
        self.has_after = "has_after" in facts  # a hook of rtk's follows the call
        self.condenses_after = "condenses_after" in facts
        self.only_advises = "only_advises" in facts
        self.stash_entries = "stash_entries" in facts  # lost work also joins git's stash list
        self.trusts_functions = "trusts_functions" in facts  # the user has set up the shell's functions

    def without(self, *facts: str) -> Route:
        return _route(self._facts.difference(facts))


@cache
def _route(facts: frozenset[str]) -> Route:
    return Route(facts)


def named(name: str) -> Route:
    return _route(frozenset(_FACTS[name].split()))


@cache
def for_client(style: str, client: Profile) -> Route:
    """A client whose verdict rtk cannot keep gets the default route, whatever hook was registered for it."""
    route = named(style) if client.rewrites else named("default").without("edits_text")
    return route if client.has_prelude else route.without("has_prelude")
