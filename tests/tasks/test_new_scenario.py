import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.chats import with_chats
from workbench.errors import WorkbenchError
from workbench.records.trace import SIDE_CALL, Message, ToolCall, Trace
from workbench.tasks.new_scenario import ScenarioDraft
from workbench.triage.cut import cut_before
from workbench.triage.steps import steps_of
from workbench.workspace.load_suite import load_suite

IDS = st.sampled_from(["", "1", "2", "call_1"])
CALLS = st.lists(st.builds(ToolCall, IDS, st.sampled_from("fg"), st.just("")), max_size=2)
MESSAGES = st.builds(
    Message,
    role=st.sampled_from(["system", "developer", "user", "assistant", "assistant", "tool", "tool"]),
    content=st.sampled_from(["", "text"]),
    tool_calls=CALLS,
    tool_call_id=IDS,
    name=st.sampled_from([None, None, SIDE_CALL]),
)


@given(st.lists(MESSAGES, max_size=12))
def test_any_history_is_one_that_a_models_api_takes(messages):
    trace = Trace("s", 0, [*messages, Message("user", "last"), Message("assistant", "dropped")])
    cut = cut_before(trace, steps_of(trace)[-1])
    assert (cut.input, cut.steps_skipped) == ("last", 0)
    waiting, seen = [], set()
    for message in cut.history:
        if message.role == "tool":
            assert message.tool_call_id == waiting.pop(0)
            continue
        assert not waiting and message.role in ("user", "assistant") and message.name is None
        assert message.content or message.tool_calls
        for call in message.tool_calls:
            assert call.id and call.id not in seen and message.role == "assistant"
            seen.add(call.id)
            waiting.append(call.id)
    assert not waiting


def draft_of(space, name, scenario, step):
    run = space.stored(name)
    trace = run.trace(scenario, 0)
    return ScenarioDraft(space.workspace, space.root / "suites/s", run, trace, steps_of(trace)[step - 1])


def test_an_imported_conversation_becomes_a_scenario_that_runs_from_before_the_step(space):
    odd = 'a "quote", a \\, a \x1b[31m and\n"""three\r\n'
    call = {"function": {"name": "find", "arguments": '{"q": 1}'}}
    messages = [
        {"role": "system", "content": "Be kind."},
        {"role": "user", "content": odd},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "content": "found"},
        {"role": "assistant", "content": "Shall I?"},
        {"role": "user", "content": "No."},
        {
            "role": "assistant",
            "content": "Cancelling.",
            "tool_calls": [{"name": "cancel", "arguments": "{}"}],
        },
        {"role": "user", "content": "I said no!"},
    ]
    with_chats(space).cli("import", space.write("prod.json", {"id": "c", "messages": messages}))
    with pytest.raises(WorkbenchError, match="no input"):
        draft_of(space, "prod", "c", step=1)
    draft = draft_of(space, "prod", "c", step=8)
    assert "moved back to step 6" in draft.notes[0]
    with pytest.raises(WorkbenchError, match="another id"):
        draft.save("s0", draft.cut.input, [])
    saved = draft.save(draft.id, draft.cut.input, ["rubric:kind", "forbidden_tools"])
    assert saved.expected.written() == {"forbidden_tools": ["cancel"], "rubrics": ["kind"]}
    assert space.run("--only", "prod-c-step-6").json["counts"]["passed"] == 1
    sent = json.loads(space.read("request"))
    assert [message["content"] for message in sent] == [odd, None, "found", "Shall I?", "No."]
    assert sent[2]["tool_call_id"] == sent[1]["tool_calls"][0]["id"]
    assert draft_of(space, "prod", "c", step=8).id == "prod-c-step-6-2"


def test_a_scenario_from_a_run_keeps_its_originals_fixtures_criteria_and_cluster(space):
    listed = [
        {"id": "a", "input": ["one", "two"], "fixtures": ["f"], "expected": {"equals": "ok", "regex": "o"}},
        {"id": "b", "input": ["one", "two"], "expected": {"equals": "ok"}},
    ]
    space.configure().suite(listed, fixtures={"f": {"seed": 1}}).run()
    for name in "ab":
        draft = draft_of(space, "run", name, step=4)
        assert all(offer.is_suggested for offer in draft.offers.values()) and not draft.notes
        draft.save(f"new-{name}", "two, reworded", list(draft.offers))
    suite = load_suite(space.root / "suites/s")
    for name in "ab":
        old, new = suite.scenarios[name], suite.scenarios[f"new-{name}"]
        assert (new.fixtures, new.expected) == (old.fixtures, old.expected)
        assert suite.links(new) == suite.links(old) != []
        assert [message["content"] for message in new.history] == ["one", "ok"]


def test_a_scenario_that_would_break_the_suite_is_not_written(space):
    draft = draft_of(with_chats(space), "chats", "1", step=2)
    space.replace("suites/s/suite.toml", "rubrics.kind", "rubrics.renamed")
    with pytest.raises(WorkbenchError, match=r"no \[rubrics.kind\]"):
        draft.save("new", "Hello?", ["rubric:kind"])
    assert not draft.path.exists()
