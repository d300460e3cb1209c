"""`cache`: an hour's cache costs more to write than five minutes', and outlasts more pauses."""

from __future__ import annotations

from rtk.hooks.cost.bill import Bill
from rtk.hooks.cost.claude.piece import Advice, Edit, Piece
from rtk.hooks.cost.meter import FIVE_MINUTES, HOUR, Charge

_KEY = "promptCacheTtl"
_LIFETIMES = {"5m": FIVE_MINUTES, "1h": HOUR}
_OUTRANKING = ("CLAUDE_CODE_PROMPT_CACHE_TTL", "FORCE_PROMPT_CACHING_5M", "DISABLE_PROMPT_CACHING")


def _gain_of_switching(charge: Charge) -> float:
    """What this request would have cost less under the other lifetime."""
    tokens, price = charge.request.tokens, charge.price
    surcharge, miss_cost = price.hour_write - price.cache_write, price.cache_write - price.cache_read
    same_model = charge.previous is not None and charge.previous.model == charge.request.model
    pause_decides = same_model and FIVE_MINUTES < charge.pause <= HOUR
    if charge.lifetime == HOUR:
        lost = tokens.cache_read if pause_decides else 0
        return tokens.hour_write * surcharge - lost * miss_cost
    kept = min(charge.missed, tokens.cache_write) if pause_decides else 0
    return kept * miss_cost - (tokens.cache_write - kept) * surcharge


class Cache(Piece):
    name, least_version = "cache", (2, 1, 243)

    def prepare(self) -> None:
        self._gains = {FIVE_MINUTES: 0.0, HOUR: 0.0}  # by the lifetime that the requests had
        self._latest: Charge | None = None

    def add(self, charge: Charge) -> None:
        if charge.thread.is_subagent:  # the setting is for the main conversation
            return
        if not self._latest or charge.request.time >= self._latest.request.time:
            self._latest = charge
        gain = _gain_of_switching(charge)
        if charge.counts:
            self._gains[charge.lifetime] += gain
        if self.is_after_change(charge) and charge.lifetime != self.basis:
            self.effect -= gain

    def advice(self, bill: Bill) -> Advice | None:
        if not self._latest or self.settings.is_managed(_KEY) or self.settings.has_variable(*_OUTRANKING):
            return None
        chosen = _LIFETIMES.get(str(self.settings.get(_KEY)))
        lifetime = chosen or self._latest.lifetime
        other = FIVE_MINUTES if lifetime == HOUR else HOUR
        # Requests that already had the other lifetime speak against it if they would have done better with this one.
        saves = bill.share(self._gains[lifetime] - max(0, self._gains[other]))
        if other == HOUR:
            caveat = "assumes that you go on pausing like this; each write to the cache costs more"
            return Advice(self.name, saves, f'set {_KEY} to "1h"', caveat, Edit(_KEY, "1h", basis=lifetime))
        pays_by_token = self._latest.thread.has_api_key or self.settings.has_variable("ENABLE_PROMPT_CACHING_1H")
        if not (chosen or pays_by_token):  # the hour comes with a subscription
            return None
        caveat = "assumes that you go on pausing this seldom; after each pause of over 5 minutes, all is written again"
        return Advice(self.name, saves, f'set {_KEY} to "5m"', caveat, Edit(_KEY, "5m", basis=lifetime))
