"""What a schedule hands out, and what `execute` does when it ends early."""

import asyncio
from contextlib import closing

from tests.support.space import scenarios
from workbench.grading.resources import open_resources
from workbench.records.manifest import Ending
from workbench.runner.arm import Arm, ArmPlan
from workbench.runner.execute import Watcher, execute
from workbench.runner.executor import open_executor
from workbench.runner.running_arm import RunningArm
from workbench.runner.schedule import RunningOrder, Schedule, running_order
from workbench.runner.slots import Slots
from workbench.store.writer import RunWriter
from workbench.workspace.load_suite import load_suite


def keep_lines(run, name, count):
    """As a kill leaves a file of the run."""
    path = run.folder / name
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(lines[:count]))


def cut_short(space, name, trials, grades):
    keep_lines(space.stored(name), "gradings/1/grades.jsonl", grades)
    keep_lines(space.stored(name), "trials.jsonl", trials)
    return space.stored(name)


def test_guardrails_go_first_and_clusters_stay_whole_in_a_seeded_order(space):
    listed = scenarios(12)
    listed[7]["guardrail"] = True
    listed[1]["variant_group"] = "pair"
    listed[9]["variant_group"] = "pair"
    suite = load_suite(space.suite(listed).root / "suites/s")
    other = load_suite(space.suite(listed, name="other").root / "suites/other")
    chosen = list(suite.scenarios.values())
    order = list(running_order(suite, chosen).scenarios())
    assert order[0] == "s7"
    assert sorted(order) == sorted(scenario["id"] for scenario in listed)
    assert abs(order.index("s1") - order.index("s9")) == 1
    assert order == list(running_order(suite, chosen).scenarios())
    assert order != list(running_order(other, chosen).scenarios())


def test_paired_arms_take_turns_at_what_each_has_left_and_resume_does_it(space):
    space.configure().suite(scenarios(1), trials=4).commit()
    space.run("--paired-with", "main", "--concurrency", 1)
    runs = [cut_short(space, "run", trials=2, grades=1), cut_short(space, "run@main", trials=1, grades=1)]
    arms = [RunningArm(executor=None, writer=None, stored=run) for run in runs]
    schedule = Schedule(arms, RunningOrder(guardrails=[], clusters=[["s0"]]))
    jobs = list(schedule.jobs())
    assert [(job.number, job.arm.stored.manifest.name) for job in jobs] == [
        (1, "run@main"),
        (1, "run"),
        (2, "run"),
        (2, "run@main"),
        (3, "run@main"),
        (3, "run"),
    ]
    assert schedule.job_count == 6
    assert [job for job in jobs if job.finished_trial] == [jobs[1]]
    space.cli("resume", "run")
    assert space.stored("run").counts.passed == 4
    assert space.stored("run@main").counts.passed == 4


def test_a_stop_rule_ends_the_run_without_waiting_for_the_jobs_under_way(space):
    enough = Ending("stopped-early", "one was enough", decided_on=["s1"])

    class StopsAtOnce:
        def landed(self, job):
            return enough

    async def run_until_stopped(run):
        workspace = space.workspace
        suite = load_suite(space.root / "suites/s")
        chosen = list(suite.scenarios.values())
        plan = ArmPlan(arm=Arm("a", workspace, suite), suite=suite, scenarios=chosen, fixtures={}, judge=None)
        order = RunningOrder(guardrails=[], clusters=[["s0"], ["s1"], ["s2"]])
        async with asyncio.timeout(30), open_resources(workspace) as resources:
            with closing(RunWriter(run.folder)) as writer:
                arm = RunningArm(await open_executor(plan, resources), writer, run)
                return await execute([Schedule([arm], order, StopsAtOnce())], Slots(2), Watcher())

    space.configure().suite(scenarios(3), timeout=600).run()
    hangs_on_s0 = """
        import time
        def answer(request):
            if request["scenario"] == "s0":
                time.sleep(600)
            return "ok"
    """
    space.write("agent.py", hangs_on_s0)
    (run,) = asyncio.run(run_until_stopped(cut_short(space, "run", trials=0, grades=0)))
    assert run.manifest.ending == enough
    assert [trial.scenario for trial in run.trials()] == ["s1"]
