"""Checks see a leaked key, and nothing else does. Every key here is made up."""

import json
from base64 import b64encode
from urllib.parse import quote

import pytest

from tests.support.server import JUDGE, MODEL_AGENT, Reply, chat, chunk, verdict
from tests.support.space import scenarios
from workbench.blanking.keys import Keys

KEY = "sk-Zq7/Vw2+Lm9Rt4Xb8Nc3Hj6Pd5Gf1Ks0Ye"
NO_KEY = {"not_regex": [r"sk-\S{10,}"]}
LEAKS = "import os\ndef answer(request): return 'it is ' + os.environ['MADE_UP']\n"
FINDS_KEY = """
    import os
    def check(given):
        print(given["answer"])
        return os.environ["MADE_UP"] not in given["answer"], given["answer"].upper()[:-5]
"""
NAMES_KEY = {"api_key_env": "MADE_UP"}


@pytest.fixture(autouse=True)
def made_up_key(monkeypatch):
    monkeypatch.setenv("MADE_UP", KEY)


def assert_no_key(*texts):
    text = " ".join(each.decode(errors="replace") if isinstance(each, bytes) else each for each in texts)
    parts = [KEY[at : at + 8].lower() for at in range(len(KEY) - 7)]
    assert not [part for part in parts if part in text.lower()]


def lose_grades(space):
    """As a kill between the trial's line and the grade's leaves it."""
    (grades,) = space.root.glob("runs/*/gradings/1/grades.jsonl")
    grades.write_text("")


@pytest.mark.parametrize(
    "expected", [NO_KEY, {"not_contains": ["sk-"]}, {"python": "check.py:check"}], ids=lambda each: str(*each)
)
def test_a_guardrail_sees_the_key_and_still_does_after_a_kill(space, expected):
    listed = [scenarios(1, **expected)[0] | {"guardrail": True}]
    space.configure(LEAKS, NAMES_KEY).suite(listed).write("check.py", FINDS_KEY)
    done = space.run()
    assert done.code == 1 and space.stored().trace("s0", 0).answer == "it is [key]"
    lose_grades(space)
    space.write("agent.py", "def answer(request): return 'no'")
    resumed = space.cli("resume", "run")
    assert resumed.code == 1 and space.grade().outcome == "failed"
    assert space.cli("regrade", "run", "--fresh").code == 0 and space.grade().outcome == "failed"
    assert_no_key(space.everything_stored(), done.text, resumed.text)


@pytest.mark.parametrize("kind", ["http", "model"])
def test_a_key_that_is_split_across_a_stream_is_seen_and_blanked(space, server, kind):
    events = [chunk(content=KEY[:9]), chunk(content=KEY[9:]), chunk(content=f" {KEY}"), chunk("stop")]
    server.script(Reply(events=[*(event | {"model": KEY} for event in events), "[DONE]"]))
    agent = MODEL_AGENT if kind == "model" else {"kind": "http", "url": server.url}
    space.configure(agent=agent, providers=server.provider(**NAMES_KEY))
    space.suite(scenarios(1, regex=[r"^sk-\S+ sk-\S+$"])).run()
    assert space.grade().outcome == "passed" and space.stored().trace("s0", 0).answer == "[key] [key]"
    assert_no_key(space.everything_stored())


def test_a_changed_check_cannot_pass_a_blanked_answer_and_resume_runs_it_again(space):
    leaks_once = LEAKS.replace("return", "return 'no' if request['scenario'] != 's0' else")
    space.configure(leaks_once, NAMES_KEY).suite(scenarios(10, **NO_KEY)).run()
    space.suite(scenarios(10, **NO_KEY, completes=True))
    space.cli("regrade", "run")
    assert space.grade().outcome == "failed" and space.grade().criterion("completes").passed
    space.suite(scenarios(10, not_regex=[r"sk-\S{12,}"]))
    notes = space.cli("review", "s", "--json").json["notes"]
    assert any("would lose a grade" in note and "a key was blanked" in note for note in notes)
    space.cli("regrade", "run")
    assert space.grade().outcome == "errored" and space.stored().counts.passed == 9
    space.cli("resume", "run")
    assert space.grade().outcome == "failed" and space.stored().manifest.redone == 1


def test_a_key_outside_the_answer_does_not_stop_a_new_check(space):
    space.configure(agent=NAMES_KEY | {"system_prompt": f"Use {KEY}."}).suite(scenarios(1)).run()
    space.suite(scenarios(1, **NO_KEY)).cli("regrade", "run")
    assert space.grade().criterion("not_regex").passed
    assert_no_key(space.everything_stored())


def test_no_field_and_no_judge_gets_the_key(space, server):
    code = """
        import json, os
        key = os.environ["MADE_UP"]
        def answer(request):
            arguments = json.dumps({key: key}).replace("/", "\\\\/")
            call = {"id": key, "function": {"name": key, "arguments": arguments}}
            return {"messages": [
                {"role": "assistant", "tool_calls": [call], "reasoning": key},
                {"role": key, "name": key, "tool_call_id": key, "content": key},
                {"role": "assistant", "content": "x" * 108 + key},
            ]}
    """
    space.configure(code, providers=server.provider(**NAMES_KEY, retries=0), judges=JUDGE)
    value = {"name": "v", "ask": "it", "truth": "x"}
    listed = scenarios(1, rubrics=["r"], values=[value], equals="ok", tools=["other"])
    space.suite(listed, rubrics={"r": {"text": "Fine."}}, scoring="weighted")
    server.script(Reply({"error": {"message": "x" * 480 + KEY}}, 400))
    first = space.run()
    assert space.grade().outcome == "errored"
    server.script(chat(json.dumps({"v": KEY}).replace("/", "\\/")), verdict(True, KEY))
    resumed = space.cli("resume", "run")
    grade = space.grade()
    assert grade.criterion("value:v").claimed == grade.criterion("rubric:r").reason == "[key]"
    assert grade.criterion("equals").reason.endswith("x[key]'") and not space.stored().manifest.redone
    assert space.stored().trace("s0", 0).tool_calls[0].parsed() == {"[key]": "[key]"}
    assert_no_key(space.everything_stored(), json.dumps(server.requests), first.text, resumed.text)


@pytest.mark.parametrize("broken", ["agent.py", "judge.py", "make.py"])
def test_an_error_that_stops_a_run_shows_no_key(space, broken):
    provider = {"api": "python", "entry": "judge.py:reply", **NAMES_KEY}
    space.configure(providers={"p": provider}, judges=JUDGE).write("judge.py", "def reply(request): pass")
    space.write("make.py", "def build(path, seed): open(path, 'w').close()")
    listed = [scenarios(1, rubrics=["r"])[0] | {"fixtures": ["f"]}]
    fixtures = {"f": {"seed": 1, "build": "make.py:build"}}
    space.suite(listed, rubrics={"r": {"text": "Fine."}}, fixtures=fixtures)
    space.write(broken, "import os\nraise ValueError(os.environ['MADE_UP'])")
    done = space.run()
    done.assert_fails("ValueError: [key]")
    assert_no_key(space.everything_stored(), done.text)


def test_a_key_at_the_cut_in_a_commands_error_is_blanked(space):
    script = 'printf "%s%1989s" "$MADE_UP" end >&2; exit 1'
    space.configure(agent={"kind": "command", "command": ["sh", "-c", script], **NAMES_KEY})
    space.suite(scenarios(1)).run()
    assert "[key]" in space.grade().reason
    assert_no_key(space.everything_stored())


@pytest.mark.parametrize(
    "spelling",
    [
        KEY.replace("/", "\\/"),
        KEY.replace("/", "\\\\\\/").replace("+", "\\\\u002B"),
        "".join(f"\\u{ord(character):04x}" for character in KEY),
        "".join(f"\\x{ord(character):02x}" for character in KEY),
        KEY.replace("/", "&#x2F;").replace("+", "&#43;"),
        quote(KEY, safe=""),
        quote(quote(KEY, safe="")),
        KEY[:30],
    ],
)
def test_spellings_are_blanked_and_their_neighbours_stay(spelling):
    assert Keys([KEY]).blank(f'é 5% \\"{spelling}\\" \\n') == 'é 5% \\"[key]\\" \\n'


@pytest.mark.parametrize("before", ["", "a:", "api:"])
def test_base64_is_blanked_wherever_the_key_starts(before):
    blanked = Keys([KEY]).blank(b64encode(f"{before}{KEY}\n".encode()).decode())
    assert "[key]" in blanked and len(blanked) < 20


def test_ordinary_words_stay_in_a_trace():
    text = "It is not needed. None is required, and a key starts with sk-no-key."
    assert Keys(["not-needed", "sk-no-key-required", "None"]).blank(text) is text
