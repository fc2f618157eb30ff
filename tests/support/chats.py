"""A workspace with one suite, a stand-in judge, and a file of conversations that have no scores."""

import json

from tests.support.space import scenarios

# It passes a trace unless the agent says "rude", and counts its calls. While `hold` exists, it waits.
CODE = """
import json
import time
from pathlib import Path

def answer(request):
    Path("request").write_text(json.dumps(request["messages"]))
    return "ok"

def judge(request):
    with open("calls", "a") as calls:
        calls.write("x")
    while Path("hold").exists():
        time.sleep(0.02)
    passed = "rude" not in request["messages"][-1]["content"]
    return json.dumps({"reason": "as read", "pass": passed})
"""


def with_chats(space, **judge):
    space.configure(
        CODE,
        providers={"p": {"api": "python", "entry": "agent.py:judge", "simulated": True}},
        judges=[{"provider": "p", "model": "claude-judge", **judge}],
    )
    space.suite(scenarios(3), rubrics={"kind": {"text": "It is kind."}, "short": {"text": "It is short."}})
    rows = [{"input": f"Question {n}?", "output": said} for n, said in enumerate(["Yes.", "No.", "rude"])]
    space.write("calls", "")
    space.cli("import", space.write("chats.jsonl", "".join(json.dumps(row) + "\n" for row in rows)))
    return space
