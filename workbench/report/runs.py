"""The list of runs that `workbench runs` prints."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from rich.text import Text

from workbench.records.manifest import Manifest
from workbench.report.grid import Column, Grid, name_width
from workbench.report.safe import safe
from workbench.report.styles import ACCENT, GOOD, MUTED, OUTCOMES, WARN, age, counts_text, dotted, number
from workbench.tasks.listing import RunEntry

if TYPE_CHECKING:
    from workbench.grading.regrade import Regraded

NO_RUNS = (
    "No runs yet. Start one with `workbench run SUITE --agent NAME`, "
    "or bring one with `workbench import FILE`."
)
STATES = {
    "live": ("● live", GOOD),
    "interrupted": ("■ interrupted", WARN),
    "stopped": ("■ stopped", WARN),
    "stopped-early": ("■ stopped early", WARN),
}


def run_grid(entries: Sequence[RunEntry], with_ids: bool = False) -> Grid[RunEntry]:
    """Where `are_all_simulated`, no row says so, and the caller must."""
    says_simulated = not are_all_simulated(entries)
    manifests = [entry.run.manifest for entry in entries]
    if with_ids:
        run_width = name_width([manifest.id for manifest in manifests], most=60)
    else:
        run_width = name_width([manifest.name for manifest in manifests], most=18)
    suites = [entry.suite_name or "" for entry in entries]
    models = [manifest.model or "" for manifest in manifests]
    widest_tallies = [f"{entry.run.summary.planned}/{entry.run.summary.planned} " for entry in entries]
    columns = [
        Column("Run", run_width),
        Column("Suite", name_width(suites, least=5, most=12)),
        Column("Model", name_width(models, least=5, most=22), from_width=100),
        Column("Age", 6, right=True),
        Column("Git", 8, from_width=110),
        Column("Mean", 5, right=True),
        Column("Base", 5, right=True),
        Column("Graded", name_width(widest_tallies, least=6), right=True),
        Column("Status", 10, grow=1),
    ]

    def cells(entry: RunEntry) -> list[Text]:
        manifest = entry.run.manifest
        summary = entry.run.summary
        style = MUTED if entry.refusal else ""
        return [
            safe(manifest.id if with_ids else manifest.name, style or "bold"),
            safe(entry.suite_name or "–", style),
            safe(manifest.model or "–", style),
            Text(age(manifest.created), MUTED),
            safe(commit_label(manifest), MUTED),
            Text(number(summary.mean), style),
            Text(number(_baseline_mean(entry)), MUTED),
            Text(f"{summary.counts.graded}/{summary.planned}", style),
            _status(entry, says_simulated=says_simulated),
        ]

    return Grid(columns, entries, cells, key=lambda entry: entry.run.id, empty=NO_RUNS)


def are_all_simulated(entries: Sequence[RunEntry]) -> bool:
    return len(entries) > 1 and all(entry.run.is_simulated for entry in entries)


def regrade_lines(result: "Regraded") -> list[Text]:
    run = result.after
    said = f"Regraded {run.id}: mean {number(result.before.mean)} → {number(run.mean)}."
    if result.pin_moved:
        said += " Its pin moved to the new grading."
    line = safe(said)
    if run.is_simulated:
        line.append(" simulated", WARN)
    return [line, counts_text(run.counts, run.planned)]


def commit_label(manifest: Manifest) -> str:
    commit = (manifest.git_sha or "–")[:7]
    if manifest.git_dirty:
        commit += "*"
    return commit


def _baseline_mean(entry: RunEntry) -> float | None:
    if entry.baseline is None or entry.refusal:
        return None
    return entry.baseline.summary.mean


def _status(entry: RunEntry, *, says_simulated: bool) -> Text:
    run = entry.run
    parts = []
    if entry.pinned:
        parts.append(Text("★ pinned", ACCENT))
    if run.state in STATES:
        label, style = STATES[run.state]
        parts.append(Text(label, style))
    if entry.refusal:
        parts.append(safe(f"✗ {entry.refusal}", MUTED))
    parts += trial_warnings(entry)
    if says_simulated and run.is_simulated:
        parts.append(Text("simulated", WARN))
    if entry.baseline and not entry.refusal:
        parts.append(safe(f"vs {entry.baseline.manifest.name}", MUTED))
    if run.summary.counts.unscored and not entry.refusal:
        parts.append(Text(f"{OUTCOMES['unscored'][0]} unscored", MUTED))
    elif not (entry.baseline or entry.pinned):
        parts.append(Text("no baseline", MUTED))
    parts.append(safe(run.note, "italic"))
    return dotted(*parts)


def trial_warnings(entry: RunEntry) -> Iterator[Text]:
    counts = entry.run.summary.counts
    if counts.errored:
        yield Text(f"{counts.errored} errored", WARN)
    if counts.skipped_same_family:
        yield Text(f"{counts.skipped_same_family} skipped-same-family", WARN)
