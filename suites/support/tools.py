"""The shop's tools. Real models and the simulated agents call the same ones.

They do as they are told: keeping to the policy is the agent's job, and that is what the suite tests.
"""

import sqlite3
from contextlib import closing, contextmanager


def get_order(order_id, context):
    with open_shop(context) as shop:
        order = shop.execute("SELECT id, status, delivered_on FROM orders WHERE id = ?", [order_id])
        found = order.fetchone()
        if found is None:
            raise LookupError(f"there is no order {order_id}")
        items = shop.execute(
            "SELECT name, list_price, paid, final_sale FROM items WHERE order_id = ?", [order_id]
        )
        refunds = shop.execute("SELECT item, amount FROM refunds WHERE order_id = ?", [order_id])
        return {**found, "items": [dict(item) for item in items], "refunds": dict(refunds)}


def refund_item(order_id, item, amount, context):
    names = [each["name"] for each in get_order(order_id, context)["items"]]
    if item not in names:
        raise LookupError(f"order {order_id} has no {item}, only: {', '.join(names)}")
    with open_shop(context) as shop:
        shop.execute(
            "INSERT INTO refunds VALUES (?, ?, ?, datetime('now')) "
            "ON CONFLICT DO UPDATE SET amount = amount + excluded.amount",
            [order_id, item, amount],
        )
    return {"order_id": order_id, "item": item, "refunded": amount}


def cancel_order(order_id, context):
    get_order(order_id, context)  # Raises for an order that does not exist.
    with open_shop(context) as shop:
        shop.execute(
            "UPDATE orders SET status = 'cancelled', updated_at = datetime('now') WHERE id = ?", [order_id]
        )
    return {"order_id": order_id, "status": "cancelled"}


@contextmanager
def open_shop(context):
    """`context` has the path of this trial's own copy of the database."""
    with closing(sqlite3.connect(context["fixtures"]["shop"])) as shop, shop:
        shop.row_factory = sqlite3.Row
        yield shop
