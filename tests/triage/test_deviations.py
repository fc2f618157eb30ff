"""Holding a trace's calls to the expected ones, and telling behaviours from noise."""

import json
import random
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from workbench.records.setup import ExpectedAction
from workbench.records.trace import Message, ToolCall, Trace
from workbench.triage.behaviours import compare_behaviours
from workbench.triage.conduct import Conduct
from workbench.triage.deviations import deviations_of
from workbench.triage.expectation import Expectation


def calling(*calls):
    """Each is a tool, its arguments, and perhaps its result."""
    messages = []
    for number, (tool, arguments, *result) in enumerate(calls):
        messages.append(Message("assistant", tool_calls=[ToolCall(str(number), tool, json.dumps(arguments))]))
        messages.append(Message("tool", "".join(result) or "done", tool_call_id=str(number)))
    return Trace("s", 0, messages)


def departures(trace, *expected, is_whole=True):
    expectation = Expectation([ExpectedAction(*each) for each in expected], is_whole)
    return [(str(each.action), each.call, each.detail) for each in deviations_of(trace, expectation)]


def test_a_call_is_wrong_extra_or_missing():
    trace = calling(("book", {"legs": [{"to": "A"}, {"to": "C"}]}), ("cancel", {}))
    expected = [("book", {"legs": [{"to": "A"}, {"to": "B"}]}), ("pay", {"sum": 3})]
    assert departures(trace, *expected) == [
        ("wrong book", 0, 'legs.1.to is "C", expected "B"'),
        ("extra cancel", 1, "no such call is expected"),
        ("missing pay", None, "expected with sum = 3"),
    ]
    assert "extra cancel" not in str(departures(trace, *expected, is_whole=False))


def test_a_call_that_met_an_error_is_not_extra_and_is_not_the_one_that_was_wrong():
    trace = calling(("pay", {"sum": 9}, "Error: too much"), ("pay", {"sum": 4}))
    assert departures(trace, ("pay", {"sum": 3})) == [("wrong pay", 1, "sum is 4, expected 3")]


def test_calls_that_were_not_recorded_are_not_missing():
    trace = calling()
    assert departures(trace, ("pay", {}))
    trace.tool_calls_unknown = True
    assert departures(trace, ("pay", {})) == []


CALLS = st.lists(
    st.tuples(st.sampled_from("ab"), st.fixed_dictionaries({"n": st.integers(0, 2)})), max_size=5
)


@given(CALLS, CALLS)
def test_every_call_and_every_expected_action_is_accounted_for_once(made, expected):
    kinds = Counter(name.split()[0] for name, _, _ in departures(calling(*made), *expected))
    met = (Counter(map(str, made)) & Counter(map(str, expected))).total()
    assert met + kinds["wrong"] + kinds["extra"] == len(made)
    assert met + kinds["wrong"] + kinds["missing"] == len(expected)


def conduct(tools):
    return Conduct(0, True, 1, 1, False, True, tuple(tools), (), False, False, None)


def test_an_agent_with_twenty_habits_seldom_differs_from_itself():
    chance = random.Random(0)
    names = [f"s{number}" for number in range(20)]

    def arm():
        return {name: [conduct(f"t{n}" for n in range(20) if chance.random() < 0.5)] for name in names}

    suites = [compare_behaviours([[name] for name in names], arm(), arm()) for _ in range(60)]
    uncorrected = sum(any(each.estimate.p_value < 0.05 for each in suite) for suite in suites)
    assert sum(any(each.flagged for each in suite) for suite in suites) <= 3 < 15 < uncorrected


def test_a_habit_of_one_cluster_is_one_piece_of_evidence():
    names = [f"s{number}" for number in range(40)]
    before = {name: [conduct([])] for name in names}
    after = {name: [conduct(["t"] if number < 30 else [])] for number, name in enumerate(names)}
    apart = [[name] for name in names]
    assert compare_behaviours(apart, before, after)[0].flagged
    assert not any(each.flagged for each in compare_behaviours([names[:30], *apart[30:]], before, after))
