"""Which agents to offer for a suite."""

from workbench.records.config import AgentConfig
from workbench.store.catalog import Catalog
from workbench.workspace.root import SUITES_FOLDER, Workspace


def agents_by_suite(workspace: Workspace) -> dict[str, list[str]]:
    """An agent whose files lie in other suites' folders is theirs, unless it has run this suite too."""
    has_run = {(run.manifest.suite, run.manifest.agent) for run in Catalog(workspace.runs).list().runs}
    suites = workspace.suite_names()
    homes = {name: _suites_named_by(agent, suites) for name, agent in workspace.config.agents.items()}
    offered = {}
    for suite in suites:
        fitting = [name for name, own in homes.items() if not own or suite in own or (suite, name) in has_run]
        offered[suite] = fitting or list(homes)
    return offered


def _suites_named_by(agent: AgentConfig, suites: list[str]) -> set[str]:
    paths = [path for path in (agent.entry, agent.system_prompt_file, agent.cwd) if path]
    paths += agent.command or []
    return {suite for suite in suites if any(f"/{SUITES_FOLDER}/{suite}/" in f"/{path}/" for path in paths)}
