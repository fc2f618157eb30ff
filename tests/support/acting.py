"""Runs of an agent that makes the tool calls that a test scripts."""

from tests.support.space import scenarios

AGENT = """
import json
from pathlib import Path

def answer(request):
    script = json.loads(Path("script").read_text())
    steps = []
    tools = script.get(request["scenario"], script["*"])
    for number, tool in enumerate(tools):
        call = dict(id=str(number), function=dict(name=tool, arguments="{}"))
        result = "Error: no such order" if tool == "broken" else "done"
        steps += [dict(role="assistant", tool_calls=[call]), dict(role="tool", content=result)]
    return dict(messages=[*steps, dict(role="assistant", content="ok")])
"""


def run_scripted(space, name, usual, **by_scenario):
    space.write("script", {"*": usual, **by_scenario})
    return space.run(name=name)


def cancels_wrongly(space):
    """`base` only looks up. `run` also cancels in s0 to s2, which is forbidden, and always greets."""
    space.configure(AGENT).suite(scenarios(12, tools=["look"], forbidden_tools=["cancel"]))
    run_scripted(space, "base", ["look"], s11=[])
    space.cli("pin", "base")
    wrong = ["greet", "look", "cancel"]
    run_scripted(space, "run", ["greet", "look"], s0=wrong, s1=wrong, s2=wrong)
    return space
