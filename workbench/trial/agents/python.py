"""An agent that is a Python function, sync or async."""

from workbench.providers.base import ProviderError
from workbench.trial.conversation import AgentFault, Conversation
from workbench.usercode.function import BlameUnclear, FunctionFailed, Outage, UserFunction


class PythonAgent:
    def __init__(self, function: UserFunction) -> None:
        self._function = function

    async def respond(self, conversation: Conversation) -> None:
        try:
            conversation.take_reply(await self._function.call(conversation.deadline, conversation.request()))
        except Outage as error:
            raise ProviderError(f"a service that the agent calls failed: {error}") from None
        except BlameUnclear as error:
            raise ProviderError(f"the agent: {error}") from None
        except FunctionFailed as error:
            raise AgentFault(f"it crashed: {error}") from None
