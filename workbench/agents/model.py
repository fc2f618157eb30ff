"""A bare model as an agent: the workbench runs its tool loop."""

from workbench.agents.base import AgentFault, Conversation
from workbench.agents.tools import Toolbox
from workbench.providers.base import ModelRequest, Provider
from workbench.records.config import AgentConfig
from workbench.records.trace import Message


class ModelAgent:
    def __init__(self, config: AgentConfig, provider: Provider, toolbox: Toolbox) -> None:
        self._config, self._provider, self._toolbox = config, provider, toolbox

    async def respond(self, conversation: Conversation) -> None:
        config, deadline = self._config, conversation.deadline
        conversation.reported_cost = None
        for _ in range(config.max_steps):
            request = ModelRequest(config.model or "", config, conversation.messages, self._toolbox.specs)
            async with deadline.enforced():
                completion = await self._provider.complete(request, deadline)
            reply = completion.message
            conversation.messages.append(reply)
            conversation.calls.append(completion.call)
            conversation.served_model = completion.served_model
            if reply.cut_off and (reply.tool_calls or not reply.content.strip()):
                raise AgentFault("it reached its token limit before it answered; max_tokens raises the limit")
            if not reply.tool_calls and not completion.paused:
                return
            for call in reply.tool_calls:
                before = deadline.used
                result = await self._toolbox.run(call, conversation)
                conversation.tool_seconds = (conversation.tool_seconds or 0.0) + deadline.used - before
                conversation.messages.append(Message("tool", result, tool_call_id=call.id))
        raise AgentFault(
            f"it was still calling tools after {config.max_steps} steps; max_steps raises the limit"
        )
