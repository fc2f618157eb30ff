"""An agent that is a Python function, sync or async."""

from workbench.agents.base import AgentFault, Conversation
from workbench.usercode.function import FunctionFailed, UserFunction


class PythonAgent:
    def __init__(self, function: UserFunction) -> None:
        self._function = function

    async def respond(self, conversation: Conversation) -> None:
        try:
            conversation.take_reply(await self._function.call(conversation.deadline, conversation.request()))
        except FunctionFailed as error:
            raise AgentFault(f"it crashed: {error}") from None
