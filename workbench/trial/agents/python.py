"""An agent that is a Python function, sync or async."""

from workbench.errors import WorkbenchError
from workbench.providers.base import ProviderError
from workbench.records.config import AgentConfig
from workbench.records.trace import as_text
from workbench.trial.agents.base import Agent, AgentCode, AgentContext, FunctionFile
from workbench.trial.agents.reply import as_reply, only_resembles_a_reply
from workbench.trial.conversation import AgentFault, Conversation
from workbench.trial.tools import Tools
from workbench.usercode.function import BlameUnclear, FunctionFailed, NotJson, Outage, Returned, UserFunction
from workbench.workspace.folders import CONFIG_FILE
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite

# Their results are dataclasses and pydantic models too. As JSON, one would pass off the prompt and every
# tool's result as the answer.
_FRAMEWORKS = (
    "agents.items.",
    "agents.result.",
    "agno.",
    "anthropic.",
    "autogen_agentchat.",
    "claude_agent_sdk.",
    "crewai.",
    "google.adk.",
    "google.genai.",
    "langchain_core.",
    "langgraph.",
    "litellm.",
    "llama_index.",
    "openai.",
    "pydantic_ai.",
    "smolagents.",
    "strands.",
)


async def make(context: AgentContext) -> Agent:
    config = context.config
    function = context.functions.get(config.entry or "", context.workspace.root, config.python)
    await function.start()
    return PythonAgent(context.name, function)


def code(config: AgentConfig, workspace: Workspace, suite: Suite) -> AgentCode:
    return AgentCode(own_function=FunctionFile.of(config.entry or "", workspace.root))


class PythonAgent:
    def __init__(self, name: str, function: UserFunction) -> None:
        self._name = name
        self._function = function

    async def respond(self, conversation: Conversation, tools: Tools) -> None:
        try:
            returned = await self._function.call_typed(
                conversation.deadline, conversation.request(), repeatable=not conversation.has_own_state
            )
        except NotJson as error:
            raise self._unreadable(str(error).removeprefix("TypeError: ")) from None
        except Outage as error:
            raise ProviderError(f"a service that the agent calls failed: {error}") from None
        except BlameUnclear as error:
            raise ProviderError(f"the agent: {error}") from None
        except FunctionFailed as error:
            raise AgentFault(f"it crashed: {error}") from None
        self._take(returned, conversation)

    def _take(self, returned: Returned, conversation: Conversation) -> None:
        is_text = isinstance(returned.value, str)  # LangChain has a subclass of its own.
        if returned.kind.startswith(_FRAMEWORKS) and not is_text and as_reply(returned.value) is None:
            raise self._unreadable(f"it returned its framework's own {returned.kind}")
        foreign = [kind for kind in returned.converted if kind.startswith(_FRAMEWORKS)]
        value = returned.value
        if returned.kind in returned.converted and not foreign and only_resembles_a_reply(value):
            value = as_text(value)
        said_before = len(conversation.messages)
        try:
            conversation.take_reply(value)
        except AgentFault:
            # Plain data in a wrong shape may be the model's doing. A framework's classes never are.
            if foreign and len(conversation.messages) == said_before:
                raise self._unreadable(f"its messages are its framework's own {foreign[0]}") from None
            raise

    def _unreadable(self, why: str) -> WorkbenchError:
        """Every trial would end so, and a score of 0 would say nothing of the agent."""
        return WorkbenchError(
            f"{CONFIG_FILE}, agents.{self._name}: {why}. Return the answer itself, such as result.output, "
            "result.final_output or message.content: text, a JSON value, or a pydantic model or dataclass "
            "of your own."
        )
