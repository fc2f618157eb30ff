"""The kinds of agent, by their `kind` in workbench.toml.

A new kind is a module with `make` and `code`, a line here, and its name and needed keys in records/config.py.
"""

from workbench.trial.agents import command, http, model, python
from workbench.trial.agents.base import Agent, AgentContext, AgentKind, ScopedAgent

KINDS = {
    "model": AgentKind(make=model.make, code=model.code, uses_suite_tools=True),
    "python": AgentKind(make=python.make, code=python.code, uses_suite_tools=False),
    "command": AgentKind(make=command.make, code=command.code, uses_suite_tools=False),
    "http": AgentKind(make=http.make, code=http.code, uses_suite_tools=False),
}


async def make_agent(context: AgentContext) -> Agent | ScopedAgent:
    """Raises WorkbenchError, before any trial, for an agent that could not run one."""
    kind = KINDS[context.config.kind]
    if not context.config.record:
        return await kind.make(context)
    from workbench.trial.recorded.agent import make_recorded  # The relay is slow to import.

    return await make_recorded(context, kind)
