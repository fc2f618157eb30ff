"""A trial's setup, turns and teardown, through the real environment and small agents and users."""

import asyncio
import json
import sqlite3
from contextlib import asynccontextmanager, closing
from pathlib import Path

import pytest

from workbench.providers.base import AccessLost, ProviderError
from workbench.records.manifest import FixtureState
from workbench.records.suite import Tool
from workbench.records.trace import ToolCall
from workbench.trial.conversation import AgentFault, Conversation
from workbench.trial.environment import SharedFixtures
from workbench.trial.lifecycle import TrialRunner
from workbench.trial.tools import Toolbox, Tools
from workbench.trial.user import ScriptedUser
from workbench.usercode.deadline import Deadline
from workbench.workspace.fixture_watch import FixtureWatch
from workbench.workspace.fixtures import ReadyFixture
from workbench.workspace.load_suite import load_suite

WRITTEN = "the fixture f was written to during the run"


class StepsAgent:
    """Takes the given steps in each turn, and then answers."""

    def __init__(self, *steps):
        self._steps = steps

    async def respond(self, conversation, tools):
        for step in self._steps:
            await step(conversation)
        conversation.take_text("ok")


async def write(conversation):
    Path(conversation.fixtures["f"]).write_text("spoilt")


async def crash(conversation):
    raise AgentFault("it crashed")


async def run_out_of_time(conversation):
    async with Deadline(0.01).enforced():
        await asyncio.Event().wait()


class Pause:
    """A step that holds a trial until it is let go."""

    def __init__(self):
        self.reached = asyncio.Event()
        self.over = asyncio.Event()

    async def __call__(self, conversation):
        self.reached.set()
        await self.over.wait()


class Trials:
    """Trials of one two-turn scenario, which share the fixture `f`."""

    def __init__(self, space):
        scenario = {"id": "s0", "input": ["one", "two"], "fixtures": ["f"]}
        space.configure().suite([scenario], fixtures={"f": {"path": "data"}})
        self._config = space.workspace.agent("a")
        fixtures = {"f": ReadyFixture(space.write("suites/s/data", ""), FixtureState(seed=7))}
        self._suite = load_suite(space.root / "suites/s")
        watch = FixtureWatch()
        asyncio.run(watch.add(fixtures))
        self.environment = SharedFixtures(fixtures, watch, Toolbox({}, {}, []), read_by_tools=set())

    async def run(self, *steps, user_for=ScriptedUser):
        runner = TrialRunner(
            environment=self.environment,
            user_for=user_for,
            agent=StepsAgent(*steps),
            config=self._config,
            system_prompt=None,
            suite=self._suite,
        )
        return await runner.run(self._suite.scenarios["s0"], 0)


@pytest.fixture
def trials(space):
    return Trials(space)


def finish(work):
    return asyncio.run(asyncio.wait_for(work, 30))


def ending(attempt):
    return attempt.trial.status, attempt.trial.error


def said(attempt):
    return [message.content for message in attempt.trace.messages]


def test_the_user_says_each_turn_and_then_ends_the_trial(trials):
    attempt = finish(trials.run())
    assert ending(attempt) == ("completed", "")
    assert said(attempt) == ["one", "ok", "two", "ok"]


@pytest.mark.parametrize(("fault", "reason"), [(crash, "it crashed"), (run_out_of_time, "it timed out")])
def test_teardown_finds_the_write_of_an_agent_that_then_failed(trials, fault, reason):
    attempt = finish(trials.run(write, fault))
    assert attempt.trial.status == "agent-fault"
    assert attempt.trial.error.startswith(reason)
    assert trials.environment.written == {"f"}


def test_a_cancelled_trial_gives_up_the_fixtures(trials):
    async def cancel_one_and_run_another():
        pause = Pause()
        cancelled = asyncio.create_task(trials.run(pause))
        await pause.reached.wait()
        cancelled.cancel()
        await asyncio.wait([cancelled])
        assert cancelled.cancelled()
        return await trials.run(write)

    # A trial that writes stands only if it was alone.
    assert ending(finish(cancel_one_and_run_another())) == ("completed", "")


def test_a_fault_at_setup_is_an_error_and_the_agent_is_never_asked(trials):
    finish(trials.run(write))
    attempt = finish(trials.run(crash))
    assert ending(attempt) == ("errored", WRITTEN)
    assert said(attempt) == []


def test_a_fault_at_teardown_overrules_the_agents_and_keeps_the_trace(trials):
    async def write_beside_another():
        pause = Pause()
        other = asyncio.create_task(trials.run(pause, crash))
        await pause.reached.wait()
        await trials.run(write)
        pause.over.set()
        return await other

    attempt = finish(write_beside_another())
    assert ending(attempt) == ("errored", WRITTEN)
    assert said(attempt) == ["one"]


@pytest.mark.parametrize("error", [ProviderError("down"), AccessLost("bad key"), TimeoutError()])
def test_the_users_fault_is_an_error_and_teardown_follows(trials, error):
    class FailsAfterOneTurn(ScriptedUser):
        async def next_turn(self, conversation):
            if conversation.messages:
                raise error
            return await super().next_turn(conversation)

    attempt = finish(trials.run(write, user_for=FailsAfterOneTurn))
    assert attempt.trial.status == "errored"
    assert attempt.trial.error
    assert attempt.access_lost == isinstance(error, AccessLost)
    assert said(attempt) == ["one", "ok"]
    assert trials.environment.written == {"f"}


def test_an_environment_that_times_out_is_not_the_agents_timeout(trials):
    class NeverReady:
        @asynccontextmanager
        async def open(self, scenario, number):
            yield await run_out_of_time(None)

    trials.environment = NeverReady()
    assert ending(finish(trials.run())) == ("errored", "its environment or its user timed out")


def test_one_toolbox_reads_each_trials_own_database(tmp_path):
    toolbox = Toolbox({"query": Tool(sql="shop")}, {}, [])
    call = ToolCall("1", "query", json.dumps({"sql": "SELECT owner FROM shop"}))
    for owner in ("first", "second"):
        with closing(sqlite3.connect(tmp_path / owner)) as database:
            database.execute(f"CREATE TABLE shop AS SELECT '{owner}' AS owner")
        tools = Tools(toolbox, {"shop": tmp_path / owner})
        conversation = Conversation(scenario="s0", trial=0, fixtures={}, seeds={}, deadline=Deadline(30))
        assert json.loads(finish(tools.run(call, conversation)))["rows"] == [[owner]]
