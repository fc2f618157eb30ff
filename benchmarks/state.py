"""Trials that each change one row of a 10 MB database: python -m benchmarks.state [TRIALS]"""

import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.common import WORKBENCH, measure, print_table, timed
from workbench.state.copies import fresh_copy
from workbench.state.difference import difference
from workbench.state.rebuild import rebuild

ROWS = 80_000
AGENT = """
import sqlite3

def answer(request):
    database = sqlite3.connect(request["fixtures"]["shop"])
    database.execute("PRAGMA synchronous = OFF")
    with database:
        database.execute("UPDATE orders SET status = 'refunded' WHERE id = ?", [request["trial"] + 1])
    database.close()
    return "Refunded."
"""
SUITE = """
[fixtures.shop]
path = "shop.db"
writable = true

[[scenarios]]
id = "refund"
input = "Refund my order."
fixtures = ["shop"]
expected.contains = ["Refunded"]
"""


def write_database(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(
            "CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INT, status TEXT, total REAL, note TEXT)"
        )
        database.execute("CREATE INDEX by_customer ON orders (customer)")
        rows = ((n, n % 5000, "paid", n / 7, f"note {n:08} " * 6 + "x" * 6) for n in range(1, ROWS + 1))
        database.executemany("INSERT INTO orders VALUES (?, ?, ?, ?, ?)", rows)


def run_row(folder, trials):
    cost = measure([*WORKBENCH, "run", "s", "--agent", "a", "--trials", trials], folder, 1)
    [traces] = folder.glob("runs/*/traces.jsonl")
    states = [json.loads(line)["end_state"] for line in traces.read_text().splitlines()]
    changed_rows = [len(state["shop"]["files"][0]["database"]["tables"][0]["rows"]) for state in states]
    assert changed_rows == [1] * trials
    state_bytes = sum(len(json.dumps(state, separators=(",", ":"))) for state in states)
    run_bytes = sum(path.stat().st_size for path in traces.parent.rglob("*") if path.is_file())
    return (
        f"{trials:,}",
        f"{(folder / 'suites/s/shop.db').stat().st_size / 1e6:.1f} MB",
        f"{state_bytes / 1e6:.2f} MB",
        f"{run_bytes / 1e6:.2f} MB",
        f"{cost.seconds / trials * 1000:.0f} ms",
        f"{cost.megabytes:.0f} MB",
    )


def steps_row(original):
    def enter(manager):
        with manager:
            pass

    with fresh_copy(original) as copy:
        with closing(sqlite3.connect(copy)) as database, database:
            database.execute("UPDATE orders SET status = 'refunded' WHERE id = 1")
        change = difference(original, copy)
        seconds = [
            timed(lambda: enter(fresh_copy(original))),
            timed(lambda: difference(original, copy)),
            timed(lambda: enter(rebuild(original, change))),
        ]
    return [f"{each * 1000:.0f} ms" for each in seconds]


def main():
    trials = int(sys.argv[1]) if sys.argv[1:] else 1000
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "suites/s").mkdir(parents=True)
        (folder / "agent.py").write_text(AGENT)
        (folder / "workbench.toml").write_text('[agents.a]\nkind = "python"\nentry = "agent.py:answer"')
        (folder / "suites/s/suite.toml").write_text(SUITE)
        write_database(folder / "suites/s/shop.db")
        header = ["Trials", "Database", "State stored", "Whole run", "Time a trial", "Memory"]
        print_table(header, [run_row(folder, trials)])
        print_table(["Copy", "Difference", "Rebuild"], [steps_row(folder / "suites/s/shop.db")])


if __name__ == "__main__":
    main()
