import random

import pytest

from tests.support.server import MODEL_AGENT, Reply, chunk
from tests.support.space import scenarios
from workbench.records.trace import Message, ToolCall, Trace
from workbench.triage.align import align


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
        return [
            tag["tag"]
            for tag in space.cli("compare", "cand", "--baseline", "base", "--json", *flags).json["tags"]
            if tag["flagged"]
        ]

    assert (flagged(), flagged("--target", "t0")) == ([], ["t0"])
    space.cli("compare", "cand", "--baseline", "base", "--target", "t00").assert_fails("Did you mean 't0'")


def test_power_says_when_trials_will_do_and_when_none_will(space):
    write_scores(space, "base", lambda n: 0.5)
    write_scores(space, "varied", lambda n: n % 2 * 0.9 + 0.05)
    alone = space.cli("power", "base", "--effect", 5, "--json").json
    assert alone["best_case"] and alone["by_trials"]["mde"] <= 5 < alone["mde"]
    assert alone["by_trials"]["trials"] == pytest.approx(4 * (alone["mde"] / 5) ** 2, abs=1)
    paired = space.cli("power", "varied", "--baseline", "base", "--effect", 2, "--json").json
    assert (
        paired["by_trials"] is None
        and paired["floor"] > 2
        and "No number of trials will do" in paired["advice"]
    )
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
    assert result["pass_hat_k"] == pytest.approx({"1": 250 / 3, "2": 200 / 3, "3": 50}) and result[
        "flaky"
    ] == ["a"]


def test_a_provider_twice_as_slow_hides_wall_clock_and_leaves_normalized_time(space, server):
    def serve(slowness):
        end = {"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 40}}
        server.script(
            Reply(
                events=[0.1 * slowness, chunk(content="o"), 0.6 * slowness, chunk("stop", content="k"), end]
            )
        )

    space.configure(agent=MODEL_AGENT, providers=server.provider()).suite(scenarios(6))
    serve(1)
    space.run(name="base")
    serve(2)
    speed = space.run("--baseline", "base").json["comparison"]["speed"]
    assert speed["wall_seconds"] is None and speed["drift"] < -0.15
    assert speed["normalized_seconds"]["candidate"] == pytest.approx(
        speed["normalized_seconds"]["baseline"], rel=0.1
    )
    assert speed["output_tokens"] == {"baseline": 40, "candidate": 40}
    assert "wall-clock seconds" not in space.cli("compare", "run", "--baseline", "base").out


@pytest.mark.parametrize(("overhead", "is_shown"), [(0.5, True), (3.0, False)])
def test_speed_without_first_token_times_comes_from_a_fit(space, overhead, is_shown):
    code = """
        def answer(request):
            tokens = {more} * (20 + 10 * int(request["scenario"][1:]))
            call = dict(input_tokens=5, output_tokens=tokens, seconds={overhead} + tokens / 50)
            return dict(messages=[dict(role="assistant", content="ok")], calls=[call])
    """
    space.configure(code.format(more=1, overhead=0.5)).suite(scenarios(9)).run(name="base")
    speed = (
        space.configure(code.format(more=2, overhead=overhead))
        .run("--baseline", "base")
        .json["comparison"]["speed"]
    )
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
    (first,) = (row for row in rows if row.first_differing_call)
    assert (first.baseline.text, first.candidate) == ('{"c": 1}', None)
