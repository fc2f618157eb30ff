"""A workspace on disk, and the command line run in it."""

import io
import json
import subprocess
import sys
import textwrap
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import tomli_w

from workbench.cli import exit_code_of
from workbench.tasks.open_run import open_run
from workbench.workspace.root import load_workspace

ROOT = Path(__file__).parents[2]
SAYS_OK = "def answer(request):\n    return 'ok'\n"
# Fails the scenarios that are listed in the file `wrong`.
WRONG_ON_SOME = """
from pathlib import Path

def answer(request):
    wrong = Path("wrong").read_text().split() if Path("wrong").exists() else []
    return "no" if request["scenario"] in wrong else "ok"
"""


@dataclass
class Done:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)

    @property
    def text(self):
        return self.out + self.err

    def assert_fails(self, *said):
        assert self.code == 3, self.text
        assert "Traceback" not in self.text and "crashed (" not in self.text, self.text
        for words in said:
            assert words in self.err


def scenarios(count, **expected):
    return [
        {"id": f"s{n}", "input": f"question {n}", "expected": expected or {"equals": "ok"}}
        for n in range(count)
    ]


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


def is_alive(pid):
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True
    ).stdout.strip()
    return bool(state) and not state.startswith("Z")


class Space:
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            content = tomli_w.dumps(content) if name.endswith(".toml") else json.dumps(content)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        return path

    def read(self, name):
        return (self.root / name).read_text()

    def replace(self, name, old, new):
        assert old in self.read(name)
        (self.root / name).write_text(self.read(name).replace(old, new))

    def configure(self, code=SAYS_OK, agent=None, **config):
        """An agent named `a`; by default a python one."""
        self.write("agent.py", code)
        kind = {} if agent and "kind" in agent else {"kind": "python", "entry": "agent.py:answer"}
        self.write("workbench.toml", {"agents": {"a": {"model": "glm-5", **kind, **(agent or {})}}, **config})
        return self

    def suite(self, listed, name="s", **settings):
        self.write(f"suites/{name}/suite.toml", {"trials": 1, "scenarios": listed, **settings})
        return self

    def cli(self, *arguments):
        """The command's own entry point, in this process."""
        out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2))
        with chdir(self.root), redirect_stdout(out), redirect_stderr(err):
            code = exit_code_of([str(argument) for argument in arguments])
        return Done(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())

    def run(self, *flags, name="run"):
        return self.cli("run", "s", "--agent", "a", "--name", name, "--json", *flags)

    def start(self, *arguments, **options):
        command = [sys.executable, "-m", "workbench", *map(str, arguments)]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=self.root, text=True, **pipes | options)

    def process(self, *arguments, **options):
        """The command as a real process."""
        process = self.start(*arguments, **options)
        out, err = process.communicate(timeout=120)
        return Done(process.returncode, out, err)

    def git(self, *arguments):
        return subprocess.run(
            ["git", *arguments], cwd=self.root, check=True, capture_output=True, text=True
        ).stdout

    def commit(self):
        if not (self.root / ".git").exists():
            self.git("init", "-q", "-b", "main")
            self.git("config", "user.name", "Test")
            self.git("config", "user.email", "test@example.invalid")
        self.git("add", "-A")
        self.git("commit", "-qm", "state")

    @property
    def workspace(self):
        return load_workspace(self.root)

    def stored(self, name="run"):
        return open_run(self.workspace, name).run

    def grade(self, scenario="s0", trial=0, name="run"):
        return self.stored(name).results[scenario].grades[trial]

    def landed(self):
        return sum(
            path.read_bytes().count(b"\n") for path in self.root.glob("runs/[!.]*/gradings/1/grades.jsonl")
        )

    def everything_stored(self):
        files = (path for folder in ("runs", ".workbench") for path in (self.root / folder).rglob("*"))
        return b"".join(path.read_bytes() for path in files if path.is_file())
