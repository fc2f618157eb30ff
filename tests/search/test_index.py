"""The index is a cache: whatever happens to it or to the runs, the answer is that of reading them."""

import json
import random
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from tests.support.searching import airline, begin, call, finish, found, land, store, talk
from workbench.records.label import TraceMark
from workbench.records.manifest import StoredScenario, now
from workbench.records.trace import Message
from workbench.records.trial import Grade, Trial
from workbench.search import batches, index, segment
from workbench.store.marks import Marks
from workbench.store.reader import load_run
from workbench.store.writer import add_grading
from workbench.tasks.open_run import OpenRun
from workbench.tasks.searching import Searcher, parse_query

PIECES = [
    "re",
    "fund",
    "A",
    "b_c",
    "1",
    " ",
    " ",
    "\n",
    "-",
    ".",
    "\\",
    '"',
    "ß",
    "SS",
    "É",
    "e\u0301",
    "世",
    "界",
    "n",
]
FILTERS = ["role:user", "role:tool", "role:assistant", "tool:f", "tool:f*", "is:failed", "tag:t1", "mode:m"]


def search(searcher, query, limit=100):
    under_way = searcher.search(parse_query(query), limit)
    matches = list(under_way.matches())
    under_way.finish_index()
    return under_way, matches


def search_all(space, query, limit=100):
    return search(Searcher(space.root, [], with_all_stored=True), query, limit)


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(batches, "_MOST_TRIALS", 8)


@pytest.mark.parametrize("most_words", [2000, 16])
def test_the_index_the_scan_and_the_plain_rule_agree(space, small_batches, monkeypatch, most_words):
    monkeypatch.setattr(segment, "_MOST_WORDS", most_words)
    monkeypatch.setattr(segment, "_MOST_WORDS_TO_NARROW", most_words // 8)
    chance = random.Random(most_words)

    def text(most=14):
        return "".join(chance.choices(PIECES, k=chance.randint(0, most)))

    scenarios = [
        StoredScenario(f"s{n}", trials, [text(3)], tags=[f"t{n % 2}"])
        for n, trials in enumerate((3, 11, 2, 4))
    ]
    writer = begin(space, "run", scenarios)
    for scenario in scenarios:
        for trial in range(scenario.trials):
            result = json.dumps([text()], ensure_ascii=chance.random() < 0.3)
            messages = talk(text(), *call(chance.choice(["f", "fg", "h"]), result, x=text(3)), answer=text())
            land(writer, scenario.id, messages, trial=trial, failure=chance.choice([None, text()]))
    folder = finish(writer)
    Marks(folder).add(TraceMark(now(), "s1", 9, "m", text()))
    plain = Searcher(None, [OpenRun(replace(load_run(folder), folder=None))])
    plain._chosen[0].marks = Marks(folder)
    scanning = Searcher(None, [folder])
    assert search_all(space, "")[0].indexed == 20
    partial_answers = 0
    for _ in range(120):
        terms = [text(4).replace('"', "") for _ in range(chance.randint(1, 2))]
        query = " ".join(
            [*(f'"{term}"' for term in terms), *chance.sample(FILTERS, chance.choice([0, 0, 1, 2]))]
        )
        expected = search(plain, query)[1]
        indexed, matches = search_all(space, query)
        assert (indexed.indexed, indexed.traces, matches) == (0, len(expected), expected), query
        assert search(scanning, query)[1] == expected, query
        partial_answers += 0 < len(expected) < 20
    assert partial_answers > 30


def test_a_first_search_lists_before_it_indexes_and_counts_past_its_limit(space, small_batches):
    store(space, "run", {f"s{n}": talk(f"needle {n}") for n in range(20)})
    first = Searcher(space.root, [], with_all_stored=True).search(parse_query("needle"), 3)
    matches = first.matches()
    assert next(matches).scenario == "s0" and not (space.root / ".workbench").exists()
    assert [match.scenario for match in matches] == ["s1", "s2"] and first.traces == 20


def test_a_live_run_a_redone_trial_a_regrade_and_marks_are_followed(space, small_batches):
    writer = begin(space, "run", [f"s{n:02}" for n in range(20)])
    for number in range(19):
        land(writer, f"s{number:02}", talk("hay"))
    searcher = Searcher(space.root, [], with_all_stored=True)

    def scenarios(query):
        under_way, matches = search(searcher, query)
        assert not searcher.has_changed() and search_all(space, query)[1] == matches
        return [match.scenario for match in matches], under_way.indexed

    assert scenarios("needle") == ([], 19)
    writer.add_trial(Trial("s19", 0, "errored", "rate limit"), None)
    writer.add_grade(Grade("s19", 0, "errored"))
    assert searcher.has_changed()
    assert scenarios("is:errored limit") == (["s19"], 4)
    land(writer, "s19", talk("needle"))
    with (writer.folder / "trials.jsonl").open("a") as trials:
        trials.write('{"scenario":"s1')
    assert scenarios("limit")[0] == [] and scenarios("needle") == (["s19"], 0)
    writer.close()
    Marks(writer.folder).add(TraceMark(now(), "s02", 0, "lazy"))
    assert scenarios("mode:lazy") == (["s02"], 8)
    Marks(writer.folder).add(TraceMark(now(), "s02", 0, "lazy", is_taken_off=True))
    assert scenarios("lazy")[0] == []
    run = load_run(writer.folder)
    pinned = Searcher(space.root, [OpenRun(run)])
    add_grading(writer.folder, run.with_grades(run.grading, [Grade("s05", 0, "failed", 0.0)]))
    assert scenarios("is:failed")[0] == ["s05"]
    assert search(pinned, "is:failed")[1] == []


def test_a_search_that_was_given_up_leaves_the_next_one_fresh(space):
    folder = airline(space)
    search_all(space, "")
    searcher = Searcher(space.root, [], with_all_stored=True)
    searcher.search(parse_query("priya"), 1)
    Marks(folder).set("world", None, "ask Priya")
    assert [match.scenario for match in search(searcher, "priya")[1]] == ["world"]


def test_a_damaged_or_outdated_index_is_made_again(space, monkeypatch):
    folder = airline(space)
    query = 'tool:* refund "my money"'
    expected = search_all(space, query)[1]
    assert len(expected) == 1
    kept = space.root / ".workbench/search" / folder.name
    chance = random.Random(0)
    for path in sorted(kept.iterdir()):
        whole = path.read_bytes()
        for at in chance.sample(range(len(whole)), 40):
            path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x11]) + whole[at + 1 :])
            assert search_all(space, query)[1] == expected
        for damaged in (b"", whole[: len(whole) // 2], b"\xff" * len(whole)):
            path.write_bytes(damaged)
            assert search_all(space, query)[1] == expected
            assert path.read_bytes() == whole
    (kept / "0").unlink()
    (kept / ".staging-1-0").write_text("left by a kill")
    assert search_all(space, query)[0].indexed == 3
    assert sorted(path.name for path in kept.iterdir()) == ["0", "contents"]
    for module in ("index", "stored_source"):
        monkeypatch.setattr(f"workbench.search.{module}.VERSION", index.VERSION.replace(" ", "0 "))
    assert search_all(space, query)[0].indexed == 3


def test_text_that_left_the_runs_leaves_the_index(space):
    edited = store(space, "edited", {"a": talk("my pin is 4711")})
    removed = store(space, "removed", {"b": talk("my pin is 4711")})
    assert len(found(space, "4711")) == 2 and b"is 4711" in space.everything_stored()
    shutil.rmtree(removed)
    space.replace(f"runs/{edited.name}/traces.jsonl", "4711", "XXXX")
    assert found(space, "4711") == [] and b"is 4711" not in space.everything_stored()


def test_an_index_that_cannot_be_written_costs_only_time(space):
    airline(space)
    space.write(".workbench", "in the way")
    for limit in (0, 100):
        done = space.cli("search", "refund", "--json", "--limit", limit)
        assert done.json["traces"] == 3 and "The index cannot be saved" in done.err


def test_a_link_in_place_of_the_index_gets_nothing_removed(space):
    airline(space)
    precious = space.write("elsewhere/precious", "mine")
    (space.root / ".workbench").mkdir()
    (space.root / ".workbench/search").symlink_to(precious.parent)
    assert len(found(space, "refund")) == 3 and precious.exists()


def test_missing_and_damaged_files_are_notes_and_stop_nothing(space):
    (airline(space, "bare") / "traces.jsonl").unlink()
    (airline(space, "no-suite") / "suite.json").write_text("{")
    (airline(space, "no-manifest") / "manifest.json").write_text("{")
    (airline(space, "bad-marks") / "modes.jsonl").write_text("{}\n")
    space.replace(f"runs/{airline(space, 'bad-trace').name}/traces.jsonl", '"role":"user"', '"r0le":"user"')
    space.replace(f"runs/{airline(space, 'bad-grade').name}/gradings/1/grades.jsonl", ':"passed"', ':"maybe"')
    said = (
        "has no traces",
        "suite.json is damaged",
        "manifest.json",
        "Marks were not",
        "byte ",
        "grades.jsonl, line ",
    )
    for _ in range(2):
        done = space.cli("search", "too early")
        assert (
            done.code == 0
            and "4 traces: 1 in bad-grade, 1 in bad-trace, 1 in bad-marks, 1 in bare" in done.out
        )
        assert [words for words in said if words not in done.err] == []


def test_two_processes_index_at_once_and_the_next_loads_no_slow_library(space):
    store(space, "run", {f"s{n}": talk(f"needle {n}", Message("user", "hay " * 200)) for n in range(200)})
    for process in [space.start("search", "needle", "--json") for _ in range(2)]:
        out, err = process.communicate(timeout=120)
        assert json.loads(out)["traces"] == 200 and "Note" not in err
    code = (
        "import sys; from workbench.cli import exit_code_of; "
        "exit_code_of(['search', 'needle', '--run', 'run']); "
        "print([name for name in ('pydantic', 'numpy', 'textual') if name in sys.modules])"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=space.root, capture_output=True, text=True)
    assert "200 traces in run" in done.stdout and done.stdout.endswith("[]\n"), (
        done.stdout[-200:] + done.stderr
    )
