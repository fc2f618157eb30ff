"""The JSON of the doctor's findings."""

from collections.abc import Sequence

from workbench.report.payloads.parts import Json
from workbench.tasks.doctor import Finding, Health


def doctor_payload(examined: Sequence[Health], *, promoted: bool) -> Json:
    findings = []
    guardrails = []
    for health in examined:
        findings += [_finding(finding, health.suite.name) for finding in health.findings]
        if promoted:
            guardrails += health.saturated
    return {"findings": findings, "promoted": guardrails}


def _finding(finding: Finding, suite: str) -> Json:
    return {
        "kind": finding.kind,
        "message": finding.message,
        "scenario": finding.scenario,
        "rubric": finding.rubric,
        "evidence": finding.evidence,
        "suite": suite,
    }
