"""A simulated extraction model. It finds claims by pattern, so it suits the simulated analysts only."""

import json
import re

NAMED_DATES = r"\d{4}-\d\d-\d\d|\bQ\d\b|\b\d+ [A-Z][a-z]+ 20\d\d|\b20\d\d\b"


def reply(request):
    material = request["messages"][-1]["content"]
    asked = json.loads(material)
    content = json.dumps({value["name"]: claim(asked["answer"], value["type"]) for value in asked["values"]})
    return {
        "content": content,
        "usage": {"input_tokens": len(material) // 4, "output_tokens": len(content) // 4},
    }


def claim(answer, kind):
    if kind == "number":
        number = re.search(r"\d[\d,]*(\.\d+)?", re.sub(NAMED_DATES, "", answer))
        return number and float(number[0].replace(",", ""))
    found = re.search(r"\d{4}-\d\d-\d\d" if kind == "date" else r"^\w+(?= had)", answer)
    return found and found[0]
