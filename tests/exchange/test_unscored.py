import json
from itertools import product

import pytest

from tests.support.chats import with_chats
from workbench.exchange.detect import read_runs
from workbench.exchange.options import ImportOptions
from workbench.records.trace import Message, ToolCall


def chat(question):
    turns = [("system", "Be kind."), ("user", question), ("assistant", "Yes."), ("user", "Thanks")]
    return [{"role": role, "content": content} for role, content in turns]


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def two(**columns):
    rows = [{"messages": chat("Lift?")}, {"messages": chat("Pool?")}]
    for name, values in columns.items():
        for row, value in zip(rows, values, strict=True):
            row[name] = value
    return rows


def read(space, content, **options):
    [run] = read_runs(space.write("chats", content.encode()), ImportOptions(**options))
    return run


def outcomes(run):
    return [grade.outcome for grade in run.grades()]


def cell(value):
    return '"' + json.dumps(value).replace('"', '""') + '"'


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        (lines(*two(scenario="ab")), "ab"),
        (lines(*two(scenario="ab", score=[None, ""])), "ab"),
        (lines(*two(id="ab", reason=["billing", "refund"])), "ab"),
        (lines(*two(conversationId="ab", session_id="ss")), "ab"),
        (lines(*two(id=["a", None])), "12"),
        (lines(*two()), "12"),
        (lines(two()[0]), "1"),
        (lines(*two(scenario="ab")[:1]), "a"),
        (json.dumps(two(id="ab")[0], indent=2), "a"),
        (json.dumps(chat("Lift?")), "1"),
        (json.dumps(two(id="ab"), indent=2), "ab"),
        (json.dumps({"conversations": two(id="ab")}), "ab"),
        (json.dumps([chat("Lift?"), chat("Pool?")]), "12"),
        (lines(*chat("Lift?")), "1"),
        ("conversation,role,content\na,user,Lift?\na,agent,Y\nb,user,Pool?\nb,agent,N\n", "ab"),
        (lines(*two(scenario="ab", score=[None, None], success=[True, True])), "ab"),
        (lines({"scenario": "a", "score": None, "messages": "log 12", "input": "Lift?", "output": "Y"}), "a"),
        ("id,chat id,role,content\n1,a,User,Lift?\n2,b,user,Pool?\n3,a,assistant,Y\n4,b,assistant,N\n", "ab"),
        ("input,output\nLift?,Yes.\nPool?,No.\n", "12"),
        ("March\n\nConversation ID;Input;Output\na;Lift?;Yes.\nb;Pool?;No.\n", "ab"),
        (f"id,messages\na,{cell(chat('Lift?'))}\nb,{cell(chat('Pool?'))}\n", "ab"),
    ],
)
def test_conversations_in_any_form_are_unscored_and_keep_their_opening_question(space, content, ids):
    run = read(space, content)
    assert outcomes(run) == ["unscored"] * len(ids)
    asked = {name: result.scenario.input for name, result in run.results.items()}
    assert asked == dict(zip(ids, [["Lift?"], ["Pool?"]], strict=False))
    assert all(trace.replies for trace in run.all_traces())


def test_no_row_is_unscored_beside_a_score_or_with_an_error(space):
    rows = product([None, 0, 1], ["", "HTTP 503", "MaxTurnsExceeded"], ["", "unscored", "errored"])
    for (score, error, outcome), other in product(rows, [None, 1]):
        written = two(scenario="ab", score=[score, other], error=[error, ""], outcome=[outcome, "unscored"])
        run = read(space, lines(*written))
        first, second = outcomes(run)
        if other is not None or score == 1 or (score == 0 and not error and outcome != "errored"):
            assert not run.is_unscored and run.manifest.format == 1
        elif score is None:
            assert first == ("errored" if "503" in error or outcome == "errored" else "unscored")
            assert second == "unscored" and run.mean is None
        else:  # Even a 0 beside an error shows that the file is scored.
            assert "unscored" not in (first, second)


def test_grading_fails_the_agents_own_errors_and_never_judges_an_outage(space):
    space = with_chats(space)
    table = """id,role,content,error
        fine,user,Hi,
        fine,assistant,Hello,
        looped,user,Hi,
        looped,assistant,Wait,MaxTurnsExceeded
        down,user,Hi,
        down,assistant,,HTTP 503
        silent,user,Hi,
    """
    space.cli("import", space.write("log.csv", table), "--model", "glm-5")
    assert space.cli("export", "log", "-o", "out.jsonl").code == 0
    space.cli("import", "out.jsonl", "--name", "again")
    for name in ("log", "again"):
        assert space.stored(name).mean is None
        assert space.cli("regrade", name, "--suite", "s", "--rubric", "kind").code == 0
        graded = {grade.scenario: grade.outcome for grade in space.stored(name).grades()}
        assert graded == {"fine": "passed", "looped": "failed", "down": "errored", "silent": "errored"}


def test_messages_of_no_known_conversation_get_a_note_and_each_model_numbers_its_own(space):
    assert "--column scenario=" in read(space, "call,role,content\n1,user,A\n1,agent,B\n").manifest.notes[0]
    path = space.write("t.jsonl", lines(*two(model="aa"), *two(model="bb")))
    assert [list(run.results) for run in read_runs(path, ImportOptions())] == [["1", "2"]] * 2


def test_a_score_under_another_name_is_not_dropped_in_silence(space):
    path = space.write("t.jsonl", lines(*two(id="ab", correct=[1, 0])))
    space.cli("show", path).assert_fails("--column score=correct", "--score none")
    assert space.cli("show", path, "--score", "none", "--json").json["counts"]["unscored"] == 2
    [note] = read(space, lines(*two(ok=["yes", "no"], customer=[4711, 4712]))).manifest.notes
    assert "--column score=ok" in note and "customer" not in note
    space.cli("show", path, "--score", "helpful").assert_fails("no column named")


def test_an_unscored_run_reads_calmly_but_never_passes_or_becomes_a_baseline(space):
    space.configure()
    scored = space.write("scored.csv", "scenario,score\na,1\nb,0\n")
    space.cli("import", scored)
    assert space.cli("pin", "scored").code == 0
    done = space.cli("import", space.write("chats.jsonl", lines(*two(id="ab"))))
    assert done.code == 0 and "UNSCORED" in done.out and "2 unscored" in done.out
    assert "REFUSED" not in done.text and "errored" not in done.text
    assert (space.stored("chats").manifest.format, space.stored("scored").manifest.format) == (2, 1)
    assert [run["refusal"] for run in space.cli("runs", "--json").json["runs"]] == [None, None]
    space.cli("pin", "chats").assert_fails("workbench regrade")
    for runs in (["chats"], ["chats", "--baseline", "scored"], ["scored", "--baseline", "chats"]):
        done = space.cli("compare", *runs, "--allow-partial", "--json")
        [reason] = done.json["reasons"]
        assert done.code == 2 and "workbench regrade" in reason


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_an_export_stays_unscored(space, form):
    path = space.write("chats.jsonl", lines(*two(error=["", "HTTP 503"])))
    assert space.cli("export", path, "-o", f"out.{form}").code == 0
    run = read(space, space.read(f"out.{form}"))
    assert outcomes(run) == ["unscored", "errored"] and run.manifest.format == 2


def test_other_spellings_of_roles_and_anthropics_blocks_keep_their_meaning(space):
    use = {"type": "tool_use", "id": "t", "name": "find", "input": {"q": 1}}
    result = {"type": "tool_result", "tool_use_id": "t", "content": [{"type": "text", "text": "found"}]}
    messages = [
        {"role": " Human", "content": [{"type": "text", "text": "Lift?"}]},
        {"role": "AI", "content": [{"type": "thinking", "thinking": "Hm."}, use]},
        {"role": "user", "content": [result]},
        {"role": "narrator", "content": "Later."},
    ]
    run = read(space, lines({"messages": messages}))
    assert run.trace("1", 0).messages == [
        Message("user", "Lift?"),
        Message("assistant", tool_calls=[ToolCall("t", "find", '{"q": 1}')], reasoning="Hm."),
        Message("tool", "found", tool_call_id="t"),
        Message("narrator", "Later."),
    ]
    assert "narrator" in run.manifest.notes[0]
