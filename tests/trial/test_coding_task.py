"""The example of docs/coding-agents.md: an agent edits a folder, and hidden tests grade it."""

import os
import sys
from pathlib import Path

from tests.support.space import ROOT
from tests.test_manual import BLOCK, write_named_file


def test_hidden_tests_pass_the_agent_that_mends_the_code_and_fail_one_that_says_so(space, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for _, block in BLOCK.findall((ROOT / "docs/coding-agents.md").read_text()):
        write_named_file(space.root, block)
    space.commit()
    space.write("agent.py", "open('notes.txt', 'w').write('done'); print('I fixed it, and the tests pass.')")
    space.cli("run", "coding", "--agent", "coder", "--name", "run", "--trials", 1, "--paired-with", "main")
    assert space.grade("mean", name="run@main").outcome == "passed"
    assert space.stored("run@main").trace("mean", 0).answer == "[no output]"
    (failure,) = space.grade("mean").failures
    assert "mean([1, 2]) is 1" in failure.reason
    assert not space.git("status", "--porcelain", "suites/coding/repo")
