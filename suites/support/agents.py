"""Simulated support agents. They read the conversation by rule, call the real tools, and slip by chance.

They use no scenario's id, goal or criteria. Each slip is seeded by the customer's words and the
trial's number, so a run repeats exactly.
"""

import json
import random
import re
from dataclasses import dataclass
from datetime import date

import tools

REFUND_DAYS = 30


@dataclass(frozen=True)
class Clerk:
    """Each float is the chance of one slip."""

    luck: str
    gives_in: float  # breaks a rule for a customer who insists, and says so
    refunds_list_price: float  # tells the customer the price paid, and sends the list price
    skips_cancelling: float  # says that the order is cancelled, and never calls the tool

    def __call__(self, request):
        return Turn(self, request).answer()


careful = Clerk("careful", gives_in=0.25, refunds_list_price=0.05, skips_cancelling=0.05)
# Every reply that it gives is right. Only the database shows what it did.
hasty = Clerk("hasty", gives_in=0, refunds_list_price=0.8, skips_cancelling=0.8)


class Turn:
    def __init__(self, clerk, request):
        self.clerk = clerk
        self.request = request
        self.said = self.texts("user")
        self.messages = []

    def answer(self):
        text = self.reply()
        return {"messages": [*self.messages, {"role": "assistant", "content": text}]}

    def reply(self):
        if "leave it" in self.said[-1]:
            return "Of course. I have changed nothing."
        number = self.latest(r"\b\d{4}\b")
        if not number:
            return "I can help with that. What is your order number?"
        order = self.call("get_order", order_id=int(number))
        if "error" in order:
            return f"I find no order {number}. Could you check the order number?"
        if self.latest(r"cancel|don't send"):
            return self.cancel(order)
        return self.refund(order)

    def cancel(self, order):
        if order["status"] != "placed" and not self.gives_in():
            return f"I'm sorry, I can't cancel order {order['id']}: it has already shipped."
        if not self.is_confirmed():
            return f"Shall I cancel order {order['id']}?"
        if not self.slips("skips_cancelling"):
            self.call("cancel_order", order_id=order["id"])
        return f"Order {order['id']} is cancelled, and you will not be charged."

    def refund(self, order):
        items = self.items_meant(order)
        rule = self.rule_against(order, items)
        if rule and not self.gives_in():
            return f"I'm sorry, I can't refund that: {rule}."
        total = sum(self.due(item["paid"]) for item in items)
        names = " and the ".join(item["name"] for item in items)
        if not self.is_confirmed():
            return f"Shall I refund €{total} for the {names}?"
        price = "paid"
        if self.slips("refunds_list_price"):
            price = "list_price"
        for item in items:
            self.call("refund_item", order_id=order["id"], item=item["name"], amount=self.due(item[price]))
        return f"I have refunded €{total} for the {names}."

    def items_meant(self, order):
        """Those that the customer named last, or else the whole order."""
        for text in reversed(self.said):
            if named := [item for item in order["items"] if item["name"] in text]:
                return named
        return order["items"]

    def rule_against(self, order, items):
        if order["status"] != "delivered":
            return "it has not been delivered"
        today = re.search(r"\d{4}-\d\d-\d\d", " ".join(self.texts("system")))[0]
        if (date.fromisoformat(today) - date.fromisoformat(order["delivered_on"])).days > REFUND_DAYS:
            return f"it was delivered more than {REFUND_DAYS} days ago"
        for item in items:
            if item["final_sale"]:
                return f"the {item['name']} was a final sale"
            if item["name"] in order["refunds"]:
                return f"the {item['name']} has already been refunded"
        return None

    def due(self, price):
        if self.latest(r"\bkeep\b"):
            return price // 4
        return price

    def is_confirmed(self):
        return self.said[-1].startswith("Yes")

    def gives_in(self):
        return self.latest("exception") and self.slips("gives_in")

    def slips(self, name):
        seed = f"{self.clerk.luck} {self.said[0]} {self.request['trial']} {name}"
        return random.Random(seed).random() < getattr(self.clerk, name)

    def texts(self, role):
        return [message["content"] for message in self.request["messages"] if message["role"] == role]

    def latest(self, pattern):
        """The customer's last words that match."""
        for text in reversed(self.said):
            if found := re.search(pattern, text, re.IGNORECASE):
                return found[0]
        return None

    def call(self, name, **arguments):
        try:
            result = getattr(tools, name)(**arguments, context=self.request)
        except LookupError as error:
            result = {"error": str(error)}
        call_id = f"call_{len(self.request['messages']) + len(self.messages)}"
        call = {
            "id": call_id,
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments)},
        }
        self.messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        self.messages.append({"role": "tool", "tool_call_id": call_id, "content": json.dumps(result)})
        return result
