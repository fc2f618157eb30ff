"""A trace is a thing of its own: it comes back whole, graded or not."""

import json
from dataclasses import fields

from hypothesis import given, settings
from hypothesis import strategies as st

from workbench.files.records import parse_record, to_line
from workbench.records.chat import from_lossless_chat, to_lossless_chat
from workbench.records.manifest import FORMAT_VERSION, NATIVE, Grading, Manifest, StoredScenario, now
from workbench.records.trace import Message, ToolCall, Trace
from workbench.records.trial import Grade, Trial
from workbench.store.reader import load_run
from workbench.store.writer import create_run

TEXT = st.text(max_size=12)
NAME = st.none() | st.text(min_size=1, max_size=5)
MESSAGE_FIELDS = {
    "role": st.sampled_from(["system", "user", "assistant", "tool"]),
    "content": TEXT,
    "tool_calls": st.lists(st.builds(ToolCall, TEXT, TEXT, TEXT), max_size=2),
    "tool_call_id": NAME,
    "name": NAME,
    "reasoning": TEXT,
    "refused": st.booleans(),
    "cut_off": st.booleans(),
    "from_history": st.booleans(),
    "opaque": st.none(),
}


def test_the_round_trip_covers_every_field_of_a_message():
    assert MESSAGE_FIELDS.keys() == {field.name for field in fields(Message)}


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.builds(Message, **MESSAGE_FIELDS))
def test_a_message_comes_back_whole_from_the_store_and_from_an_export(message):
    trace = Trace("s", 0, [message])
    assert parse_record(to_line(trace), Trace, "here") == trace
    exported = json.dumps(to_lossless_chat(message))
    assert from_lossless_chat(json.loads(exported)) == message


def test_a_run_yields_each_trace_once_whether_or_not_it_is_graded(tmp_path):
    manifest = Manifest(format=FORMAT_VERSION, id="", name="run", created=now(), source=NATIVE)
    writer = create_run(tmp_path / "runs", manifest, [StoredScenario("s", trials=3)], Grading(now()))
    for number, answer in [(0, "graded"), (1, "replaced"), (1, "ungraded")]:
        writer.add_trial(Trial("s", number), Trace("s", number, [Message("assistant", answer)]))
    writer.add_trial(Trial("s", 2), None)
    writer.add_grade(Grade("s", 0, "passed", 100.0))
    writer.close()

    run = load_run(writer.folder)
    assert [trace.answer for trace in run.all_traces()] == ["graded", "ungraded"]
    assert not run.traces.is_missing
    (writer.folder / "traces.jsonl").unlink()
    assert run.traces.is_missing
