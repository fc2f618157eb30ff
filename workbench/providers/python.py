"""A Python function as a model: it takes a chat request, and returns text or one chat message."""

from workbench.providers.base import Completion, ModelRequest, ProviderError, read_usage
from workbench.providers.failures import RateCap
from workbench.records.config import ProviderConfig
from workbench.records.trace import Message, as_text
from workbench.usercode.deadline import Deadline
from workbench.usercode.function import FunctionFailed, UserFunction

_MESSAGE_KEYS = {"content", "tool_calls"}


class PythonProvider:
    def __init__(self, name: str, config: ProviderConfig, function: UserFunction) -> None:
        self._name, self._config, self._function = name, config, function
        self._cap = RateCap(config.requests_per_minute)

    async def complete(self, request: ModelRequest, deadline: Deadline) -> Completion:
        await self._cap.wait(deadline)
        sent = {
            "model": request.model,
            "messages": [message.to_chat() for message in request.messages],
            "tools": [{"type": "function", "function": vars(tool)} for tool in request.tools],
            "schema": request.schema,
            "params": request.settings.params,
        }
        clock = Deadline(self._config.timeout)
        try:
            value = await self._function.call(clock, sent)
            reply = (
                value
                if isinstance(value, dict) and _MESSAGE_KEYS & value.keys()
                else {"content": as_text(value)}
            )
            message = Message.from_chat(reply | {"role": "assistant"})
        except (FunctionFailed, ValueError, TimeoutError) as error:
            raise ProviderError(
                f"provider {self._name}: {str(error) or f'no reply for {clock.seconds:g} s'}"
            ) from None
        message.cut_off = reply.get("finish_reason") == "length"
        call = read_usage(reply.get("usage"))
        call.seconds = round(clock.used, 4)
        return Completion(message, call)
