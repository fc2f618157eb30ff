"""Which of a suite's tools an agent gets, and checking the names in its `tools`."""

from contextlib import suppress

from workbench.errors import WorkbenchError, listed, suggest
from workbench.files.documents import parse_toml
from workbench.files.text import read_text
from workbench.records.config import AgentConfig
from workbench.records.suite import Tool
from workbench.trial.agents.kinds import KINDS
from workbench.workspace.root import SUITE_FILE, Workspace
from workbench.workspace.suite import Suite


def tools_for(config: AgentConfig, suite: Suite) -> dict[str, Tool]:
    if not KINDS[config.kind].uses_suite_tools:
        return {}
    if config.tools is None:
        return dict(suite.settings.tools)
    return {name: tool for name, tool in suite.settings.tools.items() if name in config.tools}


def servers_for(config: AgentConfig, suite: Suite) -> list[str]:
    """The names of its MCP servers. Which of their tools it gets is known once they have started."""
    if not KINDS[config.kind].uses_suite_tools or config.tools == []:
        return []
    return list(suite.settings.mcp)


def check_tool_names(workspace: Workspace, agent: str, suite: Suite) -> list[str]:
    """Notes on an agent's `tools` that this suite lacks. Raises WorkbenchError if every suite does.

    An agent that brings its own tools may name any, since no suite need declare them.
    """
    config = workspace.agent(agent)
    lacking = [name for name in config.tools or () if name not in suite.settings.tools]
    if not KINDS[config.kind].uses_suite_tools or not lacking:
        return []
    declared = _names_in_all_suites(workspace, "tools")
    if suite.settings.mcp:
        # `check_served_names` sees to the rest.
        if elsewhere := [name for name in lacking if name in declared]:
            return [
                "Unless an MCP server has them, the agent ran without these of its tools, which other "
                f"suites have: {listed(elsewhere)}."
            ]
        return []
    unknown = [name for name in lacking if name not in declared]
    if not unknown:
        return [f"The agent ran without these of its tools, which only other suites have: {listed(lacking)}."]
    if _names_in_all_suites(workspace, "mcp"):
        return [
            "The agent ran without these of its tools, which are misspelt or belong to another suite or "
            f"its MCP servers: {listed(lacking)}."
        ]
    raise WorkbenchError(
        f"{workspace.config_path}, agents.{agent}.tools: no suite has a [tools.{unknown[0]}]. "
        f"{suggest(unknown[0], declared)}"
    )


def check_served_names(workspace: Workspace, agent: str, served: set[str]) -> None:
    """Raises WorkbenchError for a name in `tools` that is neither served nor declared by any suite."""
    known = served | _names_in_all_suites(workspace, "tools")
    for name in workspace.agent(agent).tools or ():
        if name not in known:
            raise WorkbenchError(
                f"{workspace.config_path}, agents.{agent}.tools: no MCP server of this suite lists '{name}', "
                f"and no suite has a [tools.{name}]. {suggest(name, known)}"
            )


def _names_in_all_suites(workspace: Workspace, table: str) -> set[str]:
    names: set[str] = set()
    for suite in workspace.suite_names():
        path = workspace.suite_folder(suite) / SUITE_FILE
        with suppress(WorkbenchError):  # Another suite's mistake does not stop this one.
            entries = parse_toml(read_text(path), path).get(table)
            if isinstance(entries, dict):
                names.update(entries)
    return names
