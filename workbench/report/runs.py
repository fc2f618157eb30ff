"""The list of runs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.text import Text

from workbench.records.manifest import NATIVE
from workbench.report.grid import Column, Grid, name_width
from workbench.report.safe import safe
from workbench.report.styles import ACCENT, GOOD, MUTED, WARN, age, counts_text, dotted, number
from workbench.report.verdict import provenance
from workbench.tasks.listing import RunEntry

if TYPE_CHECKING:
    from workbench.grading.regrade import Regraded

NO_RUNS = (
    "No runs yet. Start one with `workbench run SUITE --agent NAME`, "
    "or bring one with `workbench import FILE`."
)
_STATES = {
    "live": ("● live", GOOD),
    "interrupted": ("! interrupted", WARN),
    "stopped": ("■ stopped", WARN),
    "stopped-early": ("■ stopped early", WARN),
}


def run_grid(
    entries: Sequence[RunEntry], marked: str | None = None, with_ids: bool = False
) -> Grid[RunEntry]:
    manifests = [entry.run.manifest for entry in entries]
    columns = [
        Column(
            "Run", name_width([m.id if with_ids else m.name for m in manifests], most=60 if with_ids else 18)
        ),
        Column("Suite", name_width([m.suite or "" for m in manifests], 5, 12)),
        Column("Model", name_width([m.model or "" for m in manifests], 5, 22), from_width=100),
        Column("Age", 6, right=True),
        Column("Git", 8, from_width=110),
        Column("Mean", 5, right=True),
        Column("Base", 5, right=True),
        Column("Graded", name_width([f"{e.run.summary.planned}/" * 2 for e in entries], 6), right=True),
        Column("Status", 10, grow=1),
    ]

    def cells(entry: RunEntry) -> list[Text]:
        manifest, summary = entry.run.manifest, entry.run.summary
        style = MUTED if entry.refusal else ""
        return [
            safe(manifest.id if with_ids else manifest.name, style or "bold"),
            safe(manifest.suite or "–", style),
            safe(manifest.model or "–", style),
            Text(age(manifest.created), MUTED),
            safe((manifest.git_sha or "–")[:7] + "*" * bool(manifest.git_dirty), MUTED),
            Text(number(summary.mean), style),
            Text(
                number(entry.baseline.summary.mean if entry.baseline and not entry.refusal else None), MUTED
            ),
            Text(f"{summary.counts.graded}/{summary.planned}", style),
            _status(entry, marked),
        ]

    return Grid(columns, entries, cells, lambda entry: entry.run.id, NO_RUNS)


def entry_lines(entry: RunEntry) -> list[Text]:
    run = entry.run
    if run.state in ("live", "stopped", "interrupted") and run.manifest.source == NATIVE:
        second = dotted(
            Text("x stops it" if run.state == "live" else "r resumes it", ACCENT),
            counts_text(run.summary.counts, run.summary.planned),
        )
    elif entry.refusal and entry.baseline:
        second = safe(
            f"Cannot be compared with {entry.baseline.manifest.name}: {entry.refusal}. "
            f"Enter gives the remedy.",
            WARN,
        )
    else:
        second = counts_text(run.summary.counts, run.summary.planned)
    return [provenance(run.manifest), second]


def regrade_lines(result: "Regraded") -> list[Text]:
    run, moved = result.after, " Its pin moved to the new grading." * result.pin_moved
    said = f"Regraded {run.id}: mean {number(result.before.mean)} → {number(run.mean)}.{moved}"

    return [
        Text.assemble(safe(said), (" simulated" * run.is_simulated, WARN)),
        counts_text(run.counts, run.planned),
    ]


def _status(entry: RunEntry, marked: str | None) -> Text:
    run, counts = entry.run, entry.run.summary.counts
    return dotted(
        Text("◆ baseline", f"bold {ACCENT}") if run.id == marked else None,
        Text("★ pinned", ACCENT) if entry.pinned else None,
        Text(*_STATES[run.state]) if run.state in _STATES else None,
        safe(f"✗ {entry.refusal}", MUTED) if entry.refusal else None,
        Text(f"{counts.errored} errored", WARN) if counts.errored else None,
        Text(f"{counts.skipped_same_family} skipped-same-family", WARN)
        if counts.skipped_same_family
        else None,
        Text("simulated", WARN) if run.is_simulated else None,
        safe(f"vs {entry.baseline.manifest.name}", MUTED) if entry.baseline and not entry.refusal else None,
        Text("no baseline", MUTED) if not (entry.baseline or entry.pinned or run.id == marked) else None,
    )
