"""The JSON of the commands that change a workspace: init, pin and regrade."""

from pathlib import Path
from typing import TYPE_CHECKING

from workbench.records.run import Run
from workbench.report.payloads.parts import Json, arm_payload

if TYPE_CHECKING:
    from workbench.grading.regrade import Regraded


def init_payload(files: list[Path]) -> Json:
    return {"files": [str(path) for path in files]}


def pin_payload(run: Run) -> Json:
    return {
        "run": run.id,
        "suite": run.manifest.suite,
        "model": run.manifest.model,
        "grading": run.grading_id,
    }


def regrade_payload(result: "Regraded") -> Json:
    return {
        **arm_payload(result.after, result.after.mean),
        "grading": result.after.grading_id,
        "mean_before": result.before.mean,
        "pin_moved": result.pin_moved,
    }
