"""A run in a process of its own says which run it is, and why it failed."""

import sys

from tests.support.space import scenarios, wait_until
from workbench.tasks.background import BackgroundRun

# It is loaded before the run is stored, and holds the run back until the file `go` exists.
SLOW_TO_LOAD = """
    import os, time
    if os.environ.get("HELD"):
        open("loading", "w").close()
        deadline = time.monotonic() + 30
        while not os.path.exists("go") and time.monotonic() < deadline:
            time.sleep(0.01)
    def answer(request):
        return "ok"
"""
# Runs a suite of its own, and then a command that fails, leaving open all that it inherited.
CALLS_THE_WORKBENCH = f"""
    import subprocess
    def answer(request):
        if request["scenario"] == "outer":
            for arguments in ("run inner --agent a --name nested", "show nothing"):
                command = [{sys.executable!r}, "-m", "workbench", *arguments.split()]
                subprocess.run(command, close_fds=False, capture_output=True, timeout=30)
        return "ok"
"""


def ended(background):
    wait_until(lambda: background.has_ended, seconds=60)
    return background


def test_another_run_that_appears_meanwhile_is_not_taken_for_it(space):
    space.configure(SLOW_TO_LOAD).suite(scenarios(1))
    background = BackgroundRun.start(space.workspace, "s", "a", [("name", "mine")], {"HELD": "1"})
    try:
        wait_until((space.root / "loading").exists)
        assert space.run(name="other").code == 0
        assert background.run_id() is None
    finally:
        space.write("go", "")
    assert ended(background).run_id() == space.stored("mine").id
    assert background.failure() is None


def test_an_agents_own_calls_of_the_workbench_tell_nothing(space):
    space.configure(CALLS_THE_WORKBENCH).suite([{"id": "outer", "input": "q"}])
    space.suite(scenarios(1), name="inner")
    background = ended(BackgroundRun.start(space.workspace, "s", "a", [("name", "mine")]))
    assert space.stored("nested").state == "finished"
    assert background.run_id() == space.stored("mine").id
    assert background.failure() is None


def test_a_paired_run_is_its_candidate(space):
    space.configure().suite(scenarios(1)).commit()
    flags = [("name", "mine"), ("paired-with", "main")]
    background = ended(BackgroundRun.start(space.workspace, "s", "a", flags))
    candidate = space.stored("mine")
    assert candidate.manifest.paired_with == space.stored("mine@main").id
    assert background.run_id() == candidate.id


def test_a_failure_is_the_commands_message_and_nothing_else_that_was_printed(space):
    space.configure().suite(scenarios(1))
    background = ended(BackgroundRun.start(space.workspace, "s", "b", environment={"PYTHONVERBOSE": "1"}))
    assert background.run_id() is None
    assert space.cli("run", "s", "--agent", "b").err == f"Error: {background.failure()}\n"
