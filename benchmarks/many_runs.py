"""How soon Runs opens on 1,000 stored runs, and fills in their verdicts: python -m benchmarks.many_runs

The command runs in a pseudo-terminal, so its start and its first paint are both in the time.
"""

import fcntl
import json
import os
import pty
import select
import shutil
import struct
import subprocess
import tempfile
import termios
import time
from pathlib import Path
from statistics import median

from benchmarks.common import WORKBENCH, measure, print_table
from workbench.tasks.demo import prepare_demo, run_demo_candidate

RUNS = 1000
REPEATS = 5
ROWS = 40
COLUMNS = 120


def make_workspace(folder):
    """The demo, with copies of its candidate: 63 scenarios of three trials each."""
    workspace = prepare_demo(folder)
    original = run_demo_candidate(workspace).run.folder
    manifest = json.loads((original / "manifest.json").read_text())
    for number in range(RUNS - len(list(workspace.runs.glob("*/manifest.json")))):
        copy = original.with_name(f"{original.name}-{number}")
        shutil.copytree(original, copy, ignore=shutil.ignore_patterns("traces.jsonl"))
        (copy / "manifest.json").write_text(json.dumps(manifest | {"name": f"copy-{number}"}))
    return workspace.root


def wait_for(keyboard, is_there, seen):
    deadline = time.monotonic() + 120
    while not is_there(seen):
        assert time.monotonic() < deadline, "it never showed"
        if select.select([keyboard], [], [], 1)[0]:
            seen += os.read(keyboard, 1 << 16)


def open_runs(root):
    """Seconds until the list shows, and until every row in sight has its verdict."""
    keyboard, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, COLUMNS, 0, 0))
    seen = bytearray()
    started = time.perf_counter()
    ends = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    with subprocess.Popen(WORKBENCH, cwd=root, env=os.environ | {"TERM": "xterm-256color"}, **ends) as app:
        try:
            wait_for(keyboard, lambda text: b"copy-" in text, seen)
            listed = time.perf_counter() - started
            # A row is painted again only when it changes, so each verdict is counted about once.
            wait_for(keyboard, lambda text: text.count(b"worse") >= ROWS - 12, seen)
            filled = time.perf_counter() - started
        finally:
            app.kill()
    os.close(keyboard)
    os.close(terminal)
    return listed, filled


def main():
    with tempfile.TemporaryDirectory() as folder:
        root = make_workspace(Path(folder) / "demo")
        listed, filled = zip(*(open_runs(root) for _ in range(REPEATS)), strict=True)
        history = measure([*WORKBENCH, "history", "warehouse", "--json"], root, repeats=1)
        rows = [
            ("Runs shows its list", f"{median(listed):.2f} s"),
            ("The rows in sight have their verdicts", f"{median(filled):.1f} s"),
            ("`history` of them all", f"{history.seconds:.0f} s, {history.megabytes:.0f} MB"),
        ]
        print_table([f"With {RUNS:,} runs", "Time"], rows)


if __name__ == "__main__":
    main()
