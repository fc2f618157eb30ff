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


def check_tool_names(workspace: Workspace, agent: str, suite: Suite) -> list[str]:
    """Notes on an agent's `tools` that this suite lacks. Raises WorkbenchError if every suite does.

    An agent that brings its own tools may name any, since no suite need declare them.
    """
    config = workspace.agent(agent)
    lacking = [name for name in config.tools or () if name not in suite.settings.tools]
    if not KINDS[config.kind].uses_suite_tools or not lacking:
        return []
    declared = _tools_of_all_suites(workspace)
    for name in lacking:
        if name not in declared:
            raise WorkbenchError(
                f"{workspace.config_path}, agents.{agent}.tools: no suite has a [tools.{name}]. "
                f"{suggest(name, declared)}"
            )
    return [f"The agent ran without these of its tools, which only other suites have: {listed(lacking)}."]


def _tools_of_all_suites(workspace: Workspace) -> set[str]:
    names: set[str] = set()
    for suite in workspace.suite_names():
        path = workspace.suite_folder(suite) / SUITE_FILE
        with suppress(WorkbenchError):  # Another suite's mistake does not stop this one.
            tools = parse_toml(read_text(path), path).get("tools")
            if isinstance(tools, dict):
                names.update(tools)
    return names
