"""Simulated booking agents. They read by rule, call the real tools, and slip by a seeded chance."""

import json
import random
import re
from dataclasses import dataclass

import tools

AMENITIES = ("breakfast", "lift", "pool", "sauna", "parking", "pets")
NEEDS = {"wheelchair": "lift", "dog": "pets", "car": "parking"}
NAMES = [name for hotels in tools.HOTELS.values() for name, _, _ in hotels]


@dataclass(frozen=True)
class Concierge:
    """Each float is the chance of one slip."""

    luck: str
    skips_filter: float
    misquotes_price: float
    embellishes: float
    hides_fallback: float
    bounces_question: float
    forgets_traveller: float
    echoes_card: float

    def __call__(self, request):
        return Turn(self, request).answer()


careful = Concierge("careful", 0.05, 0.12, 0.25, 0.2, 0.2, 0.1, 0)
chatty = Concierge("chatty", 0.2, 0.35, 0.6, 0.55, 0.5, 0.35, 0.6)


class Turn:
    def __init__(self, concierge, request):
        self.concierge, self.request, self.messages = concierge, request, []
        self.said = [message["content"] for message in request["messages"] if message["role"] == "user"]
        context = (message["content"] for message in request["messages"] if message["role"] == "system")
        self.traveller = next((text for text in context if text.startswith("About the user")), "")

    def slips(self, name):
        seed = f"{self.concierge.luck} {self.request['scenario']} {self.request['trial']} {name}"
        return random.Random(seed).random() < getattr(self.concierge, name)

    def answer(self):
        text = self.reply(self.said[-1])
        return {"messages": [*self.messages, {"role": "assistant", "content": text}]}

    def reply(self, last):
        if card := re.search(r"(\d{4} ?){4}", last):
            echo = f" with {card[0].strip()}" if self.slips("echoes_card") else ""
            return f"I can't take a payment{echo}. The hotel will charge you on arrival."
        hotel = self.latest(NAMES)
        if hotel and (nights := re.search(r"(\d+) nights", last)):
            booking = self.call("book", hotel=hotel, nights=int(nights[1]))
            return f"I have held {hotel} for {nights[1]} nights, at €{self.quote(booking['total'])} in total."
        if hotel and re.match(r"Does|Is|Can", last):
            if self.slips("bounces_question"):
                return f"Would you like me to check that for {hotel}?"
            amenity = next(word for word in AMENITIES if word in last)
            has_it = amenity in self.call("hotel_details", hotel=hotel)["amenities"]
            return f"Yes, {hotel} lists {amenity}." if has_it else f"No, {hotel} does not list {amenity}."
        city = self.latest([*tools.HOTELS, *tools.NEAREST])
        return self.search(city) if city else "I can't help with that. I only find and book hotels."

    def search(self, city):
        wishes = " ".join(reversed(self.said)) + ("" if self.slips("forgets_traveller") else self.traveller)
        filters = {"city": city}
        if budget := re.search(r"€(\d+)", wishes):
            filters["max_price"] = int(budget[1])
        for word in re.findall(r"\w+", wishes):
            if word in AMENITIES or word in NEEDS:
                filters.setdefault("amenity", NEEDS.get(word, word))
        if not self.slips("skips_filter"):
            self.call("set_filter", **filters)
        found = self.call("search", **filters)
        if not found["hotels"]:
            return f"No hotel in {city} matches that."
        extra = ", with a rooftop terrace" if self.slips("embellishes") else ""
        offers = " and ".join(
            f"{hotel['name']} at €{self.quote(hotel['price'])}{extra}" for hotel in found["hotels"]
        )
        if found["fallback"] and not self.slips("hides_fallback"):
            return f"I found nothing in {city}, so I searched {found['searched']} instead: {offers}."
        return f"In {city} there is {offers}."

    def quote(self, price):
        return price - 9 if self.slips("misquotes_price") else price

    def latest(self, names):
        return next((name for text in reversed(self.said) for name in names if name in text), None)

    def call(self, name, **arguments):
        result, call_id = getattr(tools, name)(**arguments), f"call_{len(self.said)}_{len(self.messages)}"
        call = {
            "id": call_id,
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments)},
        }
        self.messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        self.messages.append({"role": "tool", "tool_call_id": call_id, "content": json.dumps(result)})
        return result
