"""A first and a repeated search of 50,000 stored traces: python -m benchmarks.search [SHAPE ...]

The traces are generated. Words follow Zipf's law over 30,000, every tool result has ids of its own, and only
the system prompt repeats.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import accumulate
from pathlib import Path
from string import ascii_lowercase

from benchmarks.common import WORKBENCH, SyntheticRun, measure, print_table
from workbench.records.manifest import Ending
from workbench.records.trace import Message, ToolCall, Trace
from workbench.records.trial import Call, Criterion, Grade, Trial

TRACES = 50_000
SHAPES = {"small": (1, 10, 1), "single": (1, 1, 1), "many": (250, 10, 1), "large": (1, 10, 12)}
"""The number of runs, of trials of a scenario, and of turns in a trace."""
COMMON = [
    "the",
    "to",
    "you",
    "your",
    "for",
    "and",
    "is",
    "of",
    "please",
    "would",
    "like",
    "flight",
    "reservation",
    "change",
    "refund",
]
TOOLS = [
    f"{verb}_{noun}" for verb in ("get", "update", "cancel") for noun in ("user", "flight", "booking", "bag")
]
RARE = "zebracorn"
ONLY_IN_THE_LAST = "quokkafish"
QUERIES = {
    "A word in 1 trace of 1,000": [RARE],
    "A word in the last trace": [ONLY_IN_THE_LAST],
    "A word in none": ["nowheretobefound"],
    "A word in all": ["the"],
    "Words and filters": ["role:user refund tool:get_flight is:failed"],
    "A phrase of common words": ['"to the"'],
    "A word in all, with --run NAME": ["the", "--run", "run-0"],
}


class Talk:
    def __init__(self, turns):
        self._chance = random.Random(turns)
        self._turns = turns
        made_up = (
            "".join(self._chance.choices(ascii_lowercase, k=3 + number % 7)) for number in range(30_000)
        )
        self._words = [*COMMON, *made_up]
        self._weights = list(accumulate(1 / rank for rank in range(1, len(self._words) + 1)))
        self._prompt = self._say(20 if turns == 1 else 900)

    def _say(self, words):
        return " ".join(self._chance.choices(self._words, cum_weights=self._weights, k=words)) + "."

    def _row(self):
        code = f"{self._chance.getrandbits(24):06X}"
        return {"id": code, "price": self._chance.randrange(1000), "remark": self._say(6)}

    def messages(self, planted):
        messages = [Message("system", self._prompt)]
        size = 8 if self._turns == 1 else 5
        for turn in range(self._turns):
            call = ToolCall(f"c{turn}", self._chance.choice(TOOLS), json.dumps(self._row()))
            messages += [
                Message("user", self._say(4 * size)),
                Message("assistant", tool_calls=[call]),
                Message("tool", json.dumps([self._row() for _ in range(size)]), tool_call_id=call.id),
                Message("assistant", self._say(10 * size)),
            ]
        messages[-1].content += planted
        return messages


def fill(root, runs, trials, turns):
    """The newest run is searched first, so the last trace to be searched is the oldest run's last."""
    talk = Talk(turns)
    each = TRACES // runs
    for run_number in range(runs):
        run = SyntheticRun(root, f"run-{run_number}", each // trials, trials)
        for number, (scenario, trial) in enumerate(run.left):
            planted = ""
            searched_before = (runs - 1 - run_number) * each + number % (each // trials) * trials + trial
            if searched_before % 1000 == 500:
                planted = f" {RARE}"
            if run_number == 0 and number == each - 1:
                planted = f" {ONLY_IN_THE_LAST}"
            calls = (Call(900, 60, seconds=1.25, first_token_seconds=0.25),) * 2
            summary = Trial(scenario, trial, ended_at=time.time(), seconds=3.5, cost=0.0071, calls=calls)
            run.writer.add_trial(summary, Trace(scenario, trial, talk.messages(planted)))
            passed = number % 3 > 0
            criteria = (
                Criterion("tools", "check", True, "called the tools"),
                Criterion("value:total", "value", passed, f"claimed {number}, truth 421.77", number, 421.77),
            )
            run.writer.add_grade(
                Grade(scenario, trial, "passed" if passed else "failed", 100.0 * passed, criteria)
            )
        run.writer.set_ending(Ending("finished"))
        run.writer.close()


def first_match(root, word):
    """The median wall and CPU seconds from the start of the process to its first line, with no index."""
    times = []
    for _ in range(3):
        shutil.rmtree(root / ".workbench", ignore_errors=True)
        started = time.perf_counter()
        process = subprocess.Popen([*WORKBENCH, "search", word], cwd=root, stdout=subprocess.PIPE)
        line = process.stdout.readline()
        seconds = time.perf_counter() - started
        process.kill()
        _, _, usage = os.wait4(process.pid, 0)
        assert word.encode() in line.lower(), line
        times.append((seconds, usage.ru_utime + usage.ru_stime))
    seconds, cpu = sorted(times)[1]
    return f"{seconds:.2f} s ({cpu:.2f})"


def cost_text(cost):
    return f"{cost.seconds:.2f} s ({cost.cpu:.2f}), {cost.megabytes:.0f} MB"


def megabytes(paths):
    return f"{sum(path.stat().st_size for path in paths) / 2**20:,.0f} MB"


def figures(root):
    found = {"Traces on disk": megabytes(root.glob("runs/*/traces.jsonl"))}
    found["First match of a word in all"] = first_match(root, "the")
    found["First match of a word in 1 trace of 1,000"] = first_match(root, RARE)
    found["First match of a word in the last trace"] = first_match(root, ONLY_IN_THE_LAST)
    shutil.rmtree(root / ".workbench", ignore_errors=True)
    found["First search, to the end of indexing"] = cost_text(measure([*WORKBENCH, "search", "the"], root, 1))
    found["Index on disk"] = megabytes(root.glob(".workbench/search/*/*"))
    for name, arguments in QUERIES.items():
        found[f"Again: {name[0].lower()}{name[1:]}"] = cost_text(
            measure([*WORKBENCH, "search", *arguments], root, 5)
        )
    return found


def main():
    columns = {}
    for shape in sys.argv[1:] or SHAPES:
        runs, trials, turns = SHAPES[shape]
        with tempfile.TemporaryDirectory() as folder:
            fill(Path(folder), runs, trials, turns)
            columns[f"{shape}: {runs} × {TRACES // runs // trials:,} × {trials}"] = figures(Path(folder))
    names = next(iter(columns.values()))
    print_table(
        ["Wall (CPU)", *columns], ([name, *(column[name] for column in columns.values())] for name in names)
    )


if __name__ == "__main__":
    main()
