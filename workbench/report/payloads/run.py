"""The JSON of one run's report."""

from workbench.records.run import Run, ScenarioResult
from workbench.report.payloads.comparison import comparison_payload
from workbench.report.payloads.parts import (
    Json,
    alarm_payload,
    arm_payload,
    counts_payload,
    profile_payload,
)
from workbench.tasks.run_report import RunReport


def run_payload(report: RunReport) -> Json:
    run = report.run
    return {
        **arm_payload(run, run.mean),
        "exit_code": report.exit_code,
        "scenarios": [_scenario(name, result) for name, result in run.results.items()],
        "alarms": [alarm_payload(alarm) for alarm in report.alarms],
        **profile_payload(report.profile),
        "notes": _notes(report),
        "comparison": comparison_payload(report) if report.comparison else None,
    }


def import_payload(reports: list[RunReport]) -> Json:
    """The file's first run in full, and a few keys of each of its runs."""
    return {**run_payload(reports[0]), "runs": [_imported_run(report.run) for report in reports]}


def _scenario(name: str, result: ScenarioResult) -> Json:
    return {
        "id": name,
        "mean": result.mean,
        "graded": len(result.scores),
        "guardrail": result.scenario.guardrail,
    }


def _notes(report: RunReport) -> list[str]:
    if report.comparison:
        return report.notes
    # With no comparison to hold the reasons, they lead the notes.
    return report.why_no_verdict + report.notes


def _imported_run(run: Run) -> Json:
    return {
        "run": run.id,
        "name": run.manifest.name,
        "model": run.manifest.model,
        "mean": run.mean,
        "counts": counts_payload(run.counts),
    }
