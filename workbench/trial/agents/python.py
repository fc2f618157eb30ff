"""An agent that is a Python function, sync or async."""

from workbench.providers.base import ProviderError
from workbench.records.config import AgentConfig
from workbench.trial.agents.base import Agent, AgentCode, AgentContext, FunctionFile
from workbench.trial.conversation import AgentFault, Conversation
from workbench.trial.tools import Tools
from workbench.usercode.function import BlameUnclear, FunctionFailed, Outage, UserFunction
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite


async def make(context: AgentContext) -> Agent:
    config = context.config
    function = context.functions.get(config.entry or "", context.workspace.root, config.python)
    await function.start()
    return PythonAgent(function)


def code(config: AgentConfig, workspace: Workspace, suite: Suite) -> AgentCode:
    return AgentCode(own_function=FunctionFile.of(config.entry or "", workspace.root))


class PythonAgent:
    def __init__(self, function: UserFunction) -> None:
        self._function = function

    async def respond(self, conversation: Conversation, tools: Tools) -> None:
        try:
            reply = await self._function.call(conversation.deadline, conversation.request())
        except Outage as error:
            raise ProviderError(f"a service that the agent calls failed: {error}") from None
        except BlameUnclear as error:
            raise ProviderError(f"the agent: {error}") from None
        except FunctionFailed as error:
            raise AgentFault(f"it crashed: {error}") from None
        conversation.take_reply(reply)
