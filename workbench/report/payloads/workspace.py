"""The JSON of the commands that change a workspace."""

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


def unpin_payload(run_id: str) -> Json:
    return {"run": run_id, "pinned": False}


def rename_payload(run_id: str, name: str) -> Json:
    return {"run": run_id, "name": name}


def note_payload(run_id: str, note: str) -> Json:
    return {"run": run_id, "note": note or None}


def removal_payload(run_ids: list[str]) -> Json:
    return {"removed": run_ids}


def regrade_payload(result: "Regraded") -> Json:
    return {
        **arm_payload(result.after, result.after.mean),
        "grading": result.after.grading_id,
        "mean_before": result.before.mean,
        "pin_moved": result.pin_moved,
    }
