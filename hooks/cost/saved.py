"""What rtk has taken off a bill, by its ledger."""

from __future__ import annotations

from collections.abc import Callable

from rtk.core import ledger
from rtk.core.accounts import Accounts
from rtk.hooks.cost.bill import Bill


def cost_saved(bill: Bill, has_folder: Callable[[str], bool]) -> float:
    """A saved token is priced like the average token of that client's shell output, with all its rereading."""
    rows = (row for row in ledger.rows() if has_folder(str(row["project"])))
    cost = 0.0
    for run in Accounts(rows).runs:
        client = bill.clients.get(run.client)
        if client and client.shell_tokens and int(client.first) <= run.time <= client.last:  # else not on this bill
            cost += run.saved * client.shell_cost / client.shell_tokens
    return cost
