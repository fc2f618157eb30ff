"""Giving an arm its MCP servers. The package is imported only for an arm that has some."""

from importlib import metadata

from workbench.errors import WorkbenchError
from workbench.grading.resources import Resources
from workbench.runner.arm import ArmPlan
from workbench.trial.environment import Environment
from workbench.trial.mcp.declared import server_place
from workbench.trial.tool_choice import check_served_names, servers_for
from workbench.usercode.function import OutputLog

_OLDEST = (1, 30)


async def with_servers(environment: Environment, plan: ArmPlan, resources: Resources) -> Environment:
    """Raises WorkbenchError, before any trial, for a server that cannot give the agent its tools."""
    arm = plan.arm
    names = servers_for(arm.config, arm.tools_from)
    if not names:
        return environment
    _require_package(server_place(arm.tools_from, names[0]))
    from workbench.trial.mcp.environment import WithServers

    log = OutputLog(resources.workspace.cache() / "output.log", resources.keys)
    wrapped = WithServers(
        environment, suite=plan.suite, tools_from=arm.tools_from, chosen=arm.config.tools, log=log
    )
    resources.functions.close_too(wrapped.aclose)
    served = await wrapped.start(plan.scenarios)
    if not arm.ref:  # A commit cannot be mended.
        check_served_names(arm.workspace, arm.agent, served)
    return wrapped


def _require_package(place: str) -> None:
    remedy = "Install it: pip install 'eval-workbench[mcp]'"
    try:
        import mcp  # noqa: F401

        version = metadata.version("mcp")
    except ImportError:
        raise WorkbenchError(f"{place} needs the package mcp. {remedy}") from None
    if tuple(int(part) for part in version.split(".")[:2] if part.isdigit()) < _OLDEST:
        raise WorkbenchError(f"{place} needs a newer package mcp than {version}. {remedy}")
