"""The JSON of several candidates."""

from workbench.report.payloads.comparison import comparison_payload
from workbench.report.payloads.parts import Json
from workbench.report.payloads.run import run_payload
from workbench.tasks.candidates import Candidates


def candidates_payload(candidates: Candidates) -> Json:
    """In the order in which they were named."""
    compared = [comparison_payload(report) for report in candidates.reports]
    return {"exit_code": candidates.comparison_exit_code, "candidates": compared}


def started_candidates_payload(candidates: Candidates) -> Json:
    """Each is a run's report, with its verdict and interval at hand as well as under `comparison`."""
    runs = []
    for report in candidates.reports:
        run = run_payload(report)
        comparison = run["comparison"] or {}
        runs.append(run | {key: comparison.get(key) for key in ("verdict", "delta", "ci")})
    return {"exit_code": candidates.exit_code, "candidates": runs}
