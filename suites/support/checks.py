"""A check for the scenarios that have more than one right end state."""

import sqlite3
from contextlib import closing


def partial_refund(trial):
    """Any amount up to the limit is right. The order and the limit are the scenario's `metadata`."""
    order = trial["metadata"]["order"]
    limit = trial["metadata"]["limit"]
    with closing(sqlite3.connect(trial["fixtures"]["shop"])) as shop:  # As the trial left it.
        [amount] = shop.execute("SELECT TOTAL(amount) FROM refunds WHERE order_id = ?", [order]).fetchone()
    return 0 < amount <= limit, f"€{amount:g} was refunded on order {order}; the policy allows €1 to €{limit}"
