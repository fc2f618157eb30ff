"""Both arms are graded by the working tree's references, so the change under test must not move those."""

from workbench.grading.resources import Resources
from workbench.runner.arm import ArmPlan
from workbench.workspace.load_suite import load_suite
from workbench.workspace.root import SUITE_FILE


async def check_references(resources: Resources, baseline: ArmPlan) -> None:
    """Or a broken tool would define what is right, and the sound baseline would fail."""
    suite = baseline.suite
    scenarios = [scenario for scenario in baseline.scenarios if suite.code_of_reference(scenario)]
    folder = baseline.arm.workspace.suites / suite.name
    if not scenarios or not (folder / SUITE_FILE).exists():
        return
    from workbench.grading.state.context import ScenarioState, Shared
    from workbench.grading.state.reference import differs_with_tools_of

    at_commit = load_suite(folder)
    shared = Shared(suite, baseline.fixtures, resources.functions, resources.keys)
    await shared.own.start()
    for scenario in scenarios:
        if difference := await differs_with_tools_of(at_commit, ScenarioState(shared, scenario)):
            raise suite.fault(
                scenario,
                f"the tools that its end_state calls leave another state than at {baseline.arm.ref} "
                f"({difference}), so the change would grade itself. Mend the tools. If they are right, "
                "write the reference as sql, or pair with a commit that has them.",
            )
