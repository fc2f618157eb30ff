"""Making an agent, and running one trial against it."""

import time
from dataclasses import dataclass, replace

from workbench.providers.base import AccessLost, ProviderError, read_key
from workbench.providers.prices import cost_of, load_prices
from workbench.providers.registry import Providers
from workbench.records.config import AgentConfig
from workbench.records.suite import Scenario
from workbench.records.trace import PERSONA, Message, Trace
from workbench.records.trial import Call, Trial, known_sum
from workbench.trial.agents.command import CommandAgent
from workbench.trial.agents.http import HttpAgent
from workbench.trial.agents.model import ModelAgent
from workbench.trial.agents.python import PythonAgent
from workbench.trial.conversation import Agent, AgentFault, Conversation
from workbench.trial.tools import Toolbox
from workbench.usercode.deadline import Deadline
from workbench.usercode.function import UserFunctions
from workbench.workspace.fixtures import Fixtures, fixture_paths
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite


@dataclass(frozen=True)
class Attempt:
    trial: Trial
    trace: Trace
    stops_run: bool = False
    was_repeated: bool = False


async def make_agent(
    name: str,
    home: Workspace,
    suite: Suite,
    fixtures: Fixtures,
    providers: Providers,
    functions: UserFunctions,
) -> Agent:
    """Raises WorkbenchError, before any trial, for an agent that could not run one."""
    config = home.agent(name)
    if config.kind == "python":
        function = functions.get(config.entry or "", home.root, config.python)
        await function.start()
        return PythonAgent(function)
    if config.kind == "command":
        return CommandAgent(name, config.command or [], home.root)
    if config.kind == "http":
        return HttpAgent(config.url or "", read_key(config.api_key_env, f"agents.{name}"), providers.clients)
    toolbox = Toolbox(suite, config.tools, fixtures, functions)
    await toolbox.start()
    load_prices(config.model, config.price)
    provider = config.provider or ""
    return ModelAgent(
        config, await providers.get(provider, home.config.providers[provider], home.root), toolbox
    )


@dataclass(frozen=True)
class TrialRunner:
    agent: Agent
    config: AgentConfig
    system_prompt: str | None
    suite: Suite
    fixtures: Fixtures

    async def run(self, scenario: Scenario, number: int) -> Attempt:
        """The attempt has the real text, with any keys."""
        conversation = self._opening(scenario, number)
        trial, stops_run = Trial(scenario.id, number), False
        try:
            for turn in scenario.input:
                conversation.messages.append(Message("user", turn))
                await self.agent.respond(conversation)
                answered = Trace(scenario.id, number, conversation.messages).answer
                if not answered and not conversation.messages[-1].refused:
                    raise AgentFault("its answer was empty")
        except AgentFault as fault:
            trial.status, trial.error = "agent-fault", str(fault)
        except TimeoutError:
            trial.status, trial.error = (
                "agent-fault",
                f"it timed out after {conversation.deadline.seconds:g} s",
            )
        except ProviderError as error:
            trial.status, trial.error, stops_run = "errored", str(error), isinstance(error, AccessLost)
        trace = Trace(
            scenario.id, number, [replace(message, opaque=None) for message in conversation.messages]
        )
        self._measure(trial, conversation, len(trace.replies))
        return Attempt(trial, trace, stops_run, conversation.deadline.had_to_repeat)

    def _opening(self, scenario: Scenario, number: int) -> Conversation:
        seeds = {
            name: seed for name in scenario.fixtures if (seed := self.fixtures[name].state.seed) is not None
        }
        deadline = Deadline(self.config.timeout or self.suite.settings.timeout)
        conversation = Conversation(
            scenario.id, number, fixture_paths(self.fixtures, scenario), seeds, deadline
        )
        if self.system_prompt:
            conversation.messages.append(Message("system", self.system_prompt))
        if context := self.suite.context(scenario):
            conversation.messages.append(Message("system", context, name=PERSONA))
        return conversation

    def _measure(self, trial: Trial, conversation: Conversation, replies: int) -> None:
        trial.seconds, trial.ended_at = round(conversation.deadline.used, 4), round(time.time(), 3)
        trial.served_model = conversation.served_model
        trial.retries = conversation.retries
        if not (calls := conversation.calls):
            return
        trial.round_trips = max(replies, len(calls))
        trial.calls = tuple(call for call in calls if call != Call())
        trial.input_tokens = known_sum(call.input_tokens for call in calls)
        trial.output_tokens = known_sum(call.output_tokens for call in calls)
        trial.tool_seconds = conversation.tool_seconds and round(conversation.tool_seconds, 4)
        reported = conversation.reported_cost
        trial.cost = cost_of(calls, self.config.model, self.config.price) if reported is None else reported
