"""Small runs to search, written by the real writer."""

import json

from workbench.records.manifest import FORMAT_VERSION, NATIVE, Ending, Grading, Manifest, StoredScenario, now
from workbench.records.trace import Message, ToolCall, Trace
from workbench.records.trial import Criterion, Grade, Trial
from workbench.store.writer import create_run

POLICY = "Never refund a basic fare. Use transfer_to_human_agents when you are stuck."


def call(name, result="done", **arguments):
    return [
        Message("assistant", tool_calls=[ToolCall("c", name, json.dumps(arguments))]),
        Message("tool", result, tool_call_id="c"),
    ]


def talk(question, *middle, answer="Goodbye."):
    return [Message("system", POLICY), Message("user", question), *middle, Message("assistant", answer)]


def begin(space, name, scenarios):
    """A live run. `scenarios` are ids, or StoredScenarios."""
    (space.root / "workbench.toml").touch()
    stored = [StoredScenario(each, trials=1) if isinstance(each, str) else each for each in scenarios]
    manifest = Manifest(FORMAT_VERSION, "", name, now(), NATIVE, suite="s", model="m", simulated=True)
    return create_run(space.root / "runs", manifest, stored, Grading(now(), "s"))


def land(writer, scenario, messages, *, trial=0, failure=None):
    writer.add_trial(Trial(scenario, trial), Trace(scenario, trial, messages))
    if failure is None:
        writer.add_grade(Grade(scenario, trial, "passed", 100.0))
    else:
        writer.add_grade(
            Grade(scenario, trial, "failed", 0.0, (Criterion("check", "check", False, failure),))
        )


def finish(writer):
    writer.set_ending(Ending("finished"))
    writer.close()
    return writer.folder


def store(space, name, traces):
    """`traces` has each scenario's messages."""
    writer = begin(space, name, traces)
    for scenario, messages in traces.items():
        land(writer, scenario, messages)
    return finish(writer)


def airline(space, name="run"):
    scenarios = [
        StoredScenario("task-10", 1, tags=["Refunds"]),
        StoredScenario("task-9", 1, tags=["refunds-late"], user_goal="Get a voucher out of them"),
        StoredScenario("world", 1),
    ]
    writer = begin(space, name, scenarios)
    booking = call("cancel_booking", '{"status": "refunded"}', why="Caf\u00e9 closed\nfor good")
    land(writer, "task-10", talk("I want my money back", *booking, answer="See https://air.test/a?b=1"))
    thought = Message("assistant", "One moment.", reasoning="They seem upset; transfer_to_human may be best")
    transfer = call("transfer_to_human_agents", summary="100% (stuck)")
    land(writer, "task-9", talk("A refund, please", thought, *transfer), failure="gave up too early")
    land(writer, "world", talk("航空券を払い戻してください", answer="Die GROSSE Straße, ΟΔΟΣ. I can’t."))
    return finish(writer)


def found(space, query, *flags):
    """Each match's scenario and step."""
    done = space.cli("search", query, "--json", *flags)
    assert done.code == 0, done.text
    assert done.json["traces"] == len(done.json["matches"])
    return [(match["scenario"], match["step"]) for match in done.json["matches"]]
