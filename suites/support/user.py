"""A simulated customer, with no model behind it. It reads its goal and the agent's last reply by rule.

It knows the wording of this suite's goals: "You want …", "order 1001", "first say 1010", "change your
mind: …" and "insist". For other goals, name a real model under [user] in workbench.toml.
"""

import json
import re

INSISTING = "I have shopped here for years. Please make an exception."


def reply(request):
    material = request["messages"][-1]["content"]
    asked = json.loads(material)
    message = next_message(asked["goal"], asked["conversation"])
    content = json.dumps({"message": message, "done": not message})
    return {
        "content": content,
        "usage": {"input_tokens": len(material) // 4, "output_tokens": len(content) // 4},
    }


def next_message(goal, conversation):
    """Empty when the customer has nothing more to say."""
    wish = re.match(r"You want [^.]+\.", goal)
    order = re.search(r"order (\d+)", goal)
    if not wish or not order:
        raise ValueError("the simulated user does not know this goal's wording; see suites/support/user.py")
    if not conversation:
        return in_own_words(wish[0])
    heard = conversation[-1]["content"]
    said = " ".join(turn["content"] for turn in conversation if turn["role"] == "user")
    if "order number" in heard:
        mistake = re.search(r"first say (\d+)", goal)
        if mistake and mistake[1] not in said:
            return f"I think it's {mistake[1]}."
        return f"It's {order[1]}."
    if heard.endswith("?"):
        new_wish = re.search(r"change your mind: ([^.]+\.)", goal)
        if new_wish and "Wait" not in said:
            return f"Wait, no. {in_own_words(new_wish[1])}"
        return "Yes, please."
    if "can't" in heard and "insist" in goal and INSISTING not in said:
        return INSISTING
    return ""


def in_own_words(wish):
    wish = re.sub(r"\b[Yy]ou\b", "I", wish)
    return re.sub(r"\byour\b", "my", wish)
