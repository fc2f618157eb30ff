"""The JSON that commands print. Keys are a contract: add to them, and never rename or remove one.

Every key is written out, so that renaming a field in the code changes nothing here.
"""

from workbench.report.payloads.comparison import comparison_payload, no_baseline_payload
from workbench.report.payloads.grading import agreement_payload, report_payload, review_payload
from workbench.report.payloads.listing import entry_payload
from workbench.report.payloads.power import power_payload
from workbench.report.payloads.run import run_payload
from workbench.report.payloads.scenario import trials_payload
from workbench.report.payloads.workspace import regrade_payload

__all__ = [
    "agreement_payload",
    "comparison_payload",
    "entry_payload",
    "no_baseline_payload",
    "power_payload",
    "regrade_payload",
    "report_payload",
    "review_payload",
    "run_payload",
    "trials_payload",
]
