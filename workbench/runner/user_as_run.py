"""The simulated user as a manifest records it."""

from collections.abc import Sequence

from workbench.grading.judge_code import judge_code
from workbench.records.config import JudgeConfig
from workbench.records.fingerprint import fingerprint
from workbench.records.manifest import StoredUser
from workbench.records.suite import Scenario
from workbench.trial.user import required_user
from workbench.trial.user_prompt import PROMPT
from workbench.workspace.root import Workspace
from workbench.workspace.suite import Suite


def describe_user(workspace: Workspace, suite: Suite, scenarios: Sequence[Scenario]) -> StoredUser | None:
    """None where no scenario has a goal. Raises WorkbenchError where one has, and there is no [user]."""
    with_goals = [scenario for scenario in scenarios if scenario.user_goal]
    if not with_goals:
        return None
    config = required_user(workspace, suite, with_goals)
    max_turns = None
    if any(suite.max_turns(scenario) is None for scenario in with_goals):
        max_turns = config.max_turns
    # A python provider's code counts as it does for a judge: without an agent that shares its file.
    as_a_judge = JudgeConfig.model_validate({"provider": config.provider, "model": config.model})
    return StoredUser(
        model=config.model,
        prompt=fingerprint(PROMPT, config.system_prompt or None),
        parameters=fingerprint(config.temperature, config.params),
        code=judge_code(workspace, as_a_judge).digest,
        max_turns=max_turns,
        simulated=workspace.config.providers[config.provider].simulated,
    )
