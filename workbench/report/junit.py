"""JUnit XML. Only what sets the exit code fails: one scenario's dip is noise, and shows as output."""

from dataclasses import dataclass
from typing import Literal
from xml.etree import ElementTree

from workbench.compare.pairing import Alarm, ScenarioPair
from workbench.report import verdict
from workbench.report.safe import clean, one_line
from workbench.report.styles import signed, trial_signs
from workbench.tasks.run_report import RunReport

_Problem = Literal["failure", "error", "skipped"]
_VERDICT_PROBLEMS: dict[str, _Problem] = {"regression": "failure", "refused": "error"}


@dataclass(frozen=True)
class _Case:
    group: str
    name: str
    message: str
    problem: _Problem | None = None


def comparison_junit(report: RunReport) -> str:
    alarms = {alarm.scenario: alarm for alarm in report.alarms}
    cases = [_verdict_case(report)]
    cases += [_scenario_case(pair, alarms.get(pair.id)) for pair in report.pairing.pairs]
    problems = [case.problem for case in cases]
    totals = {
        "tests": str(len(cases)),
        "failures": str(problems.count("failure")),
        "errors": str(problems.count("error")),
        "skipped": str(problems.count("skipped")),
    }
    suite_name = one_line(report.run.manifest.suite or report.run.name)
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", {"name": suite_name, **totals})
    for case in cases:
        suite.append(_element(case, suite_name))
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"


def _verdict_case(report: RunReport) -> _Case:
    decided = report.comparison.verdict if report.comparison else "refused"
    lines = [
        verdict.headline(report).plain.strip(),
        verdict.title(report).plain,
        *verdict.problems(report),
        *report.notes,
    ]
    return _Case("comparison", "verdict", message="\n".join(lines), problem=_VERDICT_PROBLEMS.get(decided))


def _scenario_case(pair: ScenarioPair, alarm: Alarm | None) -> _Case:
    if alarm:
        message = f"scored {alarm.score:.0f}: {_reason(alarm.reason)}"
        return _Case("guardrails", pair.id, message, problem="failure")
    group = "guardrails" if pair.guardrail else "scenarios"
    if pair.mean is None:
        return _Case(group, pair.id, message=_reason(pair.reason) or "not graded", problem="skipped")
    message = f"{trial_signs(pair.candidate)} {_reason(pair.reason)}"
    if pair.delta is not None:
        message = f"{signed(pair.delta)} from {trial_signs(pair.baseline)} to {message}"
    return _Case(group, pair.id, message.strip())


def _reason(reason: str) -> str:
    """On one line, and whole."""
    return one_line(reason, most=len(reason))


def _element(case: _Case, suite_name: str) -> ElementTree.Element:
    element = ElementTree.Element(
        "testcase", classname=f"{suite_name}.{case.group}", name=one_line(case.name)
    )
    if case.problem:
        detail = ElementTree.SubElement(element, case.problem, message=one_line(case.message))
    else:
        detail = ElementTree.SubElement(element, "system-out")
    detail.text = clean(case.message)
    return element
