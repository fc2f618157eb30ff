"""JUnit XML. Only what sets the exit code fails: one scenario's dip is noise, and shows as output."""

from xml.etree import ElementTree

from workbench.report import verdict
from workbench.report.safe import clean, one_line
from workbench.report.styles import signed, trial_signs
from workbench.tasks.run_report import RunReport


def comparison_junit(report: RunReport) -> str:
    name = one_line(report.run.manifest.suite or report.run.name)
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name=name)

    def case(group: str, title: str, problem: str | None, message: str) -> None:
        element = ElementTree.SubElement(suite, "testcase", classname=f"{name}.{group}", name=one_line(title))
        attributes = {"message": one_line(message)} if problem else {}
        ElementTree.SubElement(element, problem or "system-out", attributes).text = clean(message)

    decided = report.comparison.verdict if report.comparison else "refused"
    lines = [
        verdict.headline(report).plain.strip(),
        verdict.title(report).plain,
        *verdict.problems(report),
        *report.notes,
    ]
    case(
        "comparison", "verdict", {"regression": "failure", "refused": "error"}.get(decided), "\n".join(lines)
    )
    alarms = {alarm.scenario: alarm for alarm in report.alarms}
    for pair in report.pairing.pairs:
        group = "guardrails" if pair.guardrail or pair.id in alarms else "scenarios"
        if pair.id in alarms:
            case(group, pair.id, "failure", f"scored {alarms[pair.id].score:.0f}: {alarms[pair.id].reason}")
        elif pair.mean is None:
            case(group, pair.id, "skipped", pair.reason or "not graded")
        else:
            change = (
                f"{signed(pair.delta)} from {trial_signs(pair.baseline)} to "
                if pair.delta is not None
                else ""
            )
            case(group, pair.id, None, f"{change}{trial_signs(pair.candidate)} {pair.reason}".strip())
    totals = {"tests": len(suite)} | {
        key: len(suite.findall(f"*/{tag}"))
        for key, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped"))
    }
    for element in (root, suite):
        element.attrib.update({key: str(total) for key, total in totals.items()})
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"
