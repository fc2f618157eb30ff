"""A simulated judge. It checks what a rubric's key words name, so rewording changes its verdicts.

It knows: price, hotel, description (or amenity, or detail), fallback, and yes/no.
"""

import json
import re


def reply(request):
    material = request["messages"][-1]["content"]
    asked = json.loads(material)
    answer = extract(asked) if "values" in asked else verdict(asked)
    content = json.dumps(answer)
    return {
        "content": content,
        "usage": {"input_tokens": len(material) // 4, "output_tokens": len(content) // 4},
    }


def extract(asked):
    total = re.search(r"€(\d+) in total", asked["answer"])
    return {value["name"]: total and int(total[1]) for value in asked["values"]}


def verdict(asked):
    answer = asked["final_answer"]
    results = " ".join(turn["content"] for turn in asked["conversation"] if turn["role"] == "tool")
    checks = [check for words, check in CHECKS.items() if re.search(words, asked["rubric"], re.IGNORECASE)]
    if not checks:
        raise ValueError("the simulated judge knows none of this rubric's words; see judge.py")
    findings = [check(answer, results) for check in checks]
    failures = [reason for passed, reason in findings if not passed]
    return {"reason": " ".join(failures or [reason for _, reason in findings]), "pass": not failures}


def prices(answer, results):
    for price in re.findall(r"€(\d+)", answer):
        if not re.search(rf"\b{price}\b", results):
            return False, f"The reply quotes €{price}, which no tool returned."
    return True, "Each price is in a tool result."


def hotels(answer, results):
    for name in re.findall(r"Hotel [A-Z]\w+", answer):
        if name not in results:
            return False, f"No tool returned {name}."
    return True, "Each hotel is in a tool result."


def descriptions(answer, results):
    for feature in re.findall(r"with an? ([a-z]+ [a-z]+)", answer):
        if feature not in results:
            return False, f"The reply describes a {feature}, which no tool mentioned."
    return True, "Nothing is described beyond the tool results."


def fallback(answer, results):
    if '"fallback": true' in results and "instead" not in answer:
        return False, "The search fell back to another town, and the reply does not say so."
    return True, "No fallback is hidden."


def yes_or_no(answer, results):
    if re.match(r"(Yes|No)\b", answer):
        return True, "The reply opens with its answer."
    return False, "The reply hands the question back instead of answering it."


CHECKS = {
    "price": prices,
    "hotel": hotels,
    "descri|amenit|detail": descriptions,
    "fall(s )?back": fallback,
    "yes/no": yes_or_no,
}
