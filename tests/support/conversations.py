"""A stored run with all that a recorded agent and a simulated user can leave in one."""

from dataclasses import replace

from workbench.records.manifest import Ending, Grading, Manifest, StoredScenario, StoredUser, now
from workbench.records.run import Run, empty_results
from workbench.records.state import FixtureChange
from workbench.records.trace import SIDE_CALL, Message, Trace
from workbench.records.trace_store import TracesInMemory
from workbench.records.trial import Criterion, Grade, Trial
from workbench.store.writer import store_runs

GOAL = "Get order 1001 refunded."
MESSAGES = [
    Message("user", "It came broken.", from_history=True),
    Message("user", "I want my money back."),
    Message("assistant", name=SIDE_CALL, reasoning="route: refunds"),
    Message("assistant", "Done."),
]
STATE = {"crm": FixtureChange(first_snapshot_json='{"open": 1}', snapshot_json='{"open": 0}')}
TRIAL = Trial(
    "refund", 0, recorded_models=("glm-5",), user_tokens=None, user_cost=0.5, reached_max_turns=True
)
WRONG_ROWS = Criterion("end_state", "check", False, "2 rows differ\nextra: row 2\nmissing: row 1")


def store_conversation(space):
    space.configure().suite([{"id": "refund", "user_goal": GOAL, "expected": {"equals": "ok"}}])
    manifest = Manifest(
        format=1,
        id="",
        name="run",
        created=now(),
        source="workbench",
        suite="s",
        ending=Ending("finished"),
        user=StoredUser("stand-in", prompt="p", parameters="q", code="c", simulated=True),
        recorded=["openai"],
    )
    scenario = StoredScenario("refund", 1, user_goal=GOAL, max_turns=3, history="h")
    traces = TracesInMemory()
    offset = traces.add(Trace("refund", 0, MESSAGES, end_state=STATE, tool_calls_unknown=True))
    run = Run(manifest, Grading(now(), suite="s"), empty_results([scenario]), traces)
    run.absorb([replace(TRIAL, trace_offset=offset)], [Grade("refund", 0, "failed", 0.0, (WRONG_ROWS,))])
    store_runs(space.workspace.runs, [run])
    return space.stored()
