import random

import pytest

from tests.support.server import MODEL_AGENT, Reply, chunk
from tests.support.space import scenarios
from workbench.records.trace import Message, ToolCall, Trace
from workbench.triage.align import align
from workbench.triage.turning_point import with_parting_call


def write_scores(space, name, chance_of, trials=4, count=40):
    draw = random.Random(name).random
    rows = (f"s{n},{int(draw() < chance_of(n))},t{n % 8}" for n in range(count) for _ in range(trials))
    space.write(name, "scenario,score,tags\n" + "\n".join(rows))


def test_a_target_is_corrected_among_targets_only(space):
    rows = [(f"s{n}", f"t{n // 8}") for n in range(80)]
    space.write("base", "scenario,score,tags\n" + "\n".join(f"{name},0,{tag}" for name, tag in rows))
    space.write(
        "cand",
        "scenario,score,tags\n"
        + "\n".join(f"{name},{int(n < 5)},{tag}" for n, (name, tag) in enumerate(rows)),
    )

    def flagged(*flags):
        tags = space.cli("compare", "cand", "--baseline", "base", "--json", *flags).json["tags"]
        return [tag["tag"] for tag in tags if tag["flagged"]]

    assert (flagged(), flagged("--target", "t0")) == ([], ["t0"])
    space.cli("compare", "cand", "--baseline", "base", "--target", "t00").assert_fails("Did you mean 't0'")


def test_power_says_when_trials_will_do_and_when_none_will(space):
    write_scores(space, "base", lambda n: 0.5)
    write_scores(space, "varied", lambda n: n % 2 * 0.9 + 0.05)
    alone = space.cli("power", "base", "--effect", 5, "--json").json
    assert alone["best_case"] and alone["by_trials"]["mde"] <= 5 < alone["mde"]
    assert alone["by_trials"]["trials"] == pytest.approx(4 * (alone["mde"] / 5) ** 2, abs=1)
    paired = space.cli("power", "varied", "--baseline", "base", "--effect", 2, "--json").json
    assert paired["by_trials"] is None
    assert paired["floor"] > 2
    assert "No number of trials will do" in paired["advice"]
    assert paired["by_clusters"]["clusters"] == pytest.approx(40 * (paired["mde"] / 2) ** 2, abs=1)


@pytest.mark.parametrize(
    ("before", "after", "count", "advice"),
    [
        (lambda n: 0.5, lambda n: 0.52, 300, "Run more trials"),
        (lambda n: 0.5, lambda n: n % 2, 40, "Add scenarios"),
        (lambda n: 0.99, lambda n: 0.99, 400, "Accept that the effect is small"),
    ],
)
def test_no_reliable_change_comes_with_what_to_do(space, before, after, count, advice):
    write_scores(space, "base", before, count=count)
    write_scores(space, "cand", after, count=count)
    assert space.cli("compare", "cand", "--baseline", "base", "--json").json["advice"].startswith(advice)


def test_pass_hat_k_is_the_published_one(space, shared):
    result = space.cli("show", shared / "data/tau-bench-airline/gpt-4o-airline.json", "--json").json
    assert [round(value, 1) for value in result["pass_hat_k"].values()] == [42.0, 27.3, 22.0, 20.0]


def test_pass_hat_k_and_flaky_scenarios(space):
    space.write("run", "scenario,score\na,1\na,1\na,0\nb,1\nb,1\nb,1\n")
    result = space.cli("show", "run", "--json").json
    assert result["pass_hat_k"] == pytest.approx({"1": 250 / 3, "2": 200 / 3, "3": 50})
    assert result["flaky"] == ["a"]


def test_a_provider_twice_as_slow_hides_wall_clock_and_leaves_normalized_time(space):
    reports_its_times = """
        def answer(request):
            call = dict(input_tokens=9, output_tokens=40, first_token_seconds={wait}, seconds={seconds})
            return dict(messages=[dict(role="assistant", content="ok")], calls=[call])
    """
    space.configure(reports_its_times.format(wait=0.1, seconds=0.7)).suite(scenarios(6)).run(name="base")
    space.configure(reports_its_times.format(wait=0.2, seconds=1.4))
    speed = space.run("--baseline", "base").json["comparison"]["speed"]
    assert speed["wall_seconds"] is None
    assert speed["drift"] == pytest.approx(-0.5)
    assert speed["tokens_per_second"] == pytest.approx({"baseline": 40 / 0.6, "candidate": 40 / 1.2})
    assert speed["normalized_seconds"] == pytest.approx({"baseline": 1.4, "candidate": 1.4})
    assert speed["output_tokens"] == {"baseline": 40, "candidate": 40}
    assert "wall-clock seconds" not in space.cli("compare", "run", "--baseline", "base").out


def test_a_providers_pauses_reach_the_comparison(space, server):
    """Only lower bounds, since a busy machine can lengthen a pause but never shorten it."""
    usage = {"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 40}}
    server.script(Reply(events=[0.05, chunk(content="o"), 0.1, chunk("stop", content="k"), usage]))
    space.configure(agent=MODEL_AGENT, providers=server.provider()).suite(scenarios(3)).run(name="base")
    speed = space.run("--baseline", "base").json["comparison"]["speed"]
    (call,) = space.stored().results["s0"].trials[0].calls
    assert call.first_token_seconds >= 0.05
    assert call.seconds >= 0.15
    assert speed["drift"] is not None
    assert speed["output_tokens"] == {"baseline": 40, "candidate": 40}


@pytest.mark.parametrize(("overhead", "is_shown"), [(0.5, True), (3.0, False)])
def test_speed_without_first_token_times_comes_from_a_fit(space, overhead, is_shown):
    code = """
        def answer(request):
            tokens = {more} * (20 + 10 * int(request["scenario"][1:]))
            call = dict(input_tokens=5, output_tokens=tokens, seconds={overhead} + tokens / 50)
            return dict(messages=[dict(role="assistant", content="ok")], calls=[call])
    """
    space.configure(code.format(more=1, overhead=0.5)).suite(scenarios(9)).run(name="base")
    space.configure(code.format(more=2, overhead=overhead))
    speed = space.run("--baseline", "base").json["comparison"]["speed"]
    assert speed["drift"] == pytest.approx(0, abs=1e-6) and (speed["wall_seconds"] is not None) == is_shown
    assert speed["normalized_seconds"] == pytest.approx(
        {"baseline": overhead + 1.2, "candidate": overhead + 2.4}
    )


def test_the_first_differing_call_ignores_key_order_and_wording():
    def trace(greeting, *arguments):
        calls = (Message("assistant", tool_calls=[ToolCall("", "t", text)]) for text in arguments)
        return Trace("s", 0, [Message("assistant", greeting), *calls])

    rows = align(
        trace("hi", '{"a": 1, "b": 2}', '{"c": 1}', '{"d": 1}'), trace("hello", '{"b":2,"a":1}', '{"d": 1}')
    )
    marked = with_parting_call(rows, "s", [])
    (first,) = (row for row in marked if any(step.remark for step in row.steps))
    assert "may be harmless" in first.baseline.remark
    assert (first.baseline.text, first.candidate) == ('{"c": 1}', None)
