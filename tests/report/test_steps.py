"""Side calls, earlier turns and a simulated user's turns, as a person reads them."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.space import scenarios
from workbench.grading.prompts import rubric_question
from workbench.records.chat import to_lossless_chat
from workbench.records.trace import SIDE_CALL, Message, ToolCall, Trace
from workbench.report.traces import step_body, step_title
from workbench.store.labels import read_labels
from workbench.triage.align import align
from workbench.triage.steps import as_the_judge_sees, steps_of
from workbench.triage.turning_point import with_parting_call

RECORDED = [
    Message("system", "Be brief."),
    Message("user", "Where is it?", from_history=True),
    Message("assistant", tool_calls=[ToolCall("1", "track", "{}")], from_history=True),
    Message("tool", "lost", tool_call_id="1", from_history=True),
    Message("user", "Refund it."),
    Message("assistant", name=SIDE_CALL, reasoning="route: refunds"),
    Message("assistant", tool_calls=[ToolCall("1", "refund", "{}")], reasoning="It is lost."),
    Message("tool", "done", tool_call_id="1"),
    Message("assistant", "Refunded."),
]


def talk(*lines):
    """Each line is `u: text`, `a: text` or `c: tool`."""
    messages = []
    for line in lines:
        who, text = line.split(": ")
        if who == "c":
            messages.append(Message("assistant", tool_calls=[ToolCall("", text, "{}")]))
        else:
            messages.append(Message({"u": "user", "a": "assistant"}[who], text))
    return Trace("s", 0, messages)


def test_side_calls_and_earlier_turns_are_named_as_such():
    assert [step_title(step).plain for step in steps_of(Trace("s", 0, RECORDED))] == [
        "system",
        "earlier turn · user",
        "earlier turn · → track",
        "earlier turn · ← track",
        "user",
        "side call (not to the user)",
        "reasoning",
        "→ refund",
        "← refund",
        "assistant",
    ]


def test_a_labeller_reads_what_the_judge_is_sent_and_no_more():
    asked = json.loads(rubric_question("r", Trace("s", 0, RECORDED)).messages[-1].content)
    sent = [turn["content"] for turn in asked["conversation"] if turn["content"]]
    steps = steps_of(as_the_judge_sees(RECORDED))
    assert [step.text for step in steps if step.kind != "call"] == sent
    assert [step.title for step in steps if step.kind == "call"] == ["track", "refund"]


def test_a_json_answer_is_laid_out_but_never_reworded():
    def shown(answer):
        return step_body(*steps_of(Trace("s", 0, [Message("assistant", answer)]))).plain

    value = {"city": "Zürich", "reason": "It is the nearest one that has a free room tonight."}
    assert shown(json.dumps(value)).splitlines()[1] == '  "city": "Zürich",'
    for answer in ('{"total": 1.50, "a": "' + "x" * 80 + '"}', "[1] is a footnote", '{"ok": true}'):
        assert shown(answer) == answer


def test_reworded_turns_are_paired_by_what_they_are_about():
    before = talk(
        "u: I want my money back", "a: Which order?", "u: Order 1001", "c: refund", "a: More?", "u: Yes"
    )
    after = talk(
        "u: Hello there",
        "a: Is it a refund?",
        "u: Yes",
        "a: Which order is it?",
        "u: It is order 1001",
        "c: refund",
        "a: Anything more?",
        "u: No",
    )
    pairs = align(before, after)
    assert [(pair.baseline.text, pair.candidate.text) for pair in pairs if pair.baseline] == [
        ("I want my money back", "Hello there"),
        ("Which order?", "Which order is it?"),
        ("Order 1001", "It is order 1001"),
        ("{}", "{}"),
        ("More?", "Anything more?"),
        ("Yes", "No"),
    ]
    assert with_parting_call(pairs, "s", []) == pairs


LINES = st.lists(st.sampled_from(["u: yes", "u: no", "a: ok", "a: ok then", "c: x", "c: y"]), max_size=9)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(LINES, LINES)
def test_an_alignment_keeps_every_step_in_order(old, new):
    before = talk("u: hi", *old)
    after = talk("u: hello", *new)
    pairs = align(before, after)
    assert [pair.baseline for pair in pairs if pair.baseline] == steps_of(before)
    assert [pair.candidate for pair in pairs if pair.candidate] == steps_of(after)


def test_a_label_keeps_the_marks_of_its_trace_through_a_table(space):
    space.configure().suite(scenarios(1), rubrics={"r": {"text": "It is polite."}})
    messages = [to_lossless_chat(message) for message in RECORDED]
    space.write("labels.jsonl", {"label": "pass", "messages": messages})
    assert space.cli("label", "s", "--import", "labels.jsonl", "--author", "a").code == 0
    (label,) = read_labels(space.root / "suites/s")
    assert label.example.messages == RECORDED
