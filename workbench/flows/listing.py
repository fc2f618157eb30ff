"""The stored runs, with their pins and with what can be compared."""

from dataclasses import dataclass

from workbench.compare.refusal import listing_mismatch
from workbench.records.manifest import Manifest
from workbench.store.catalog import Catalog, ListedRun
from workbench.store.pins import Pins, find_pin, pin_key, pinned_ids, read_pins
from workbench.suite.workspace import Workspace


@dataclass(frozen=True)
class RunEntry:
    run: ListedRun
    pinned: bool
    baseline: ListedRun | None
    mismatch: str
    """Why it cannot be compared with that baseline, where that shows from the listing."""


@dataclass(frozen=True)
class RunList:
    entries: list[RunEntry]
    problems: list[str]

    def matching(self, words: str) -> list[RunEntry]:
        def text(manifest: Manifest) -> str:
            return f"{manifest.id} {manifest.name} {manifest.suite} {manifest.model}".casefold()

        return [
            e for e in self.entries if all(word in text(e.run.manifest) for word in words.casefold().split())
        ]


def list_runs(workspace: Workspace, catalog: Catalog | None = None, marked: str | None = None) -> RunList:
    """Each run is set against the marked baseline, or else against its pin."""
    listing, pins = (catalog or Catalog(workspace.runs)).list(), read_pins(workspace.runs)
    by_id, pinned = {run.id: run for run in listing.runs}, pinned_ids(pins)
    entries = []
    for run in listing.runs:
        baseline = by_id.get(marked or _default_baseline(run, pins))
        baseline = None if baseline is run else baseline
        mismatch = (
            listing_mismatch((run.manifest, run.summary), (baseline.manifest, baseline.summary))
            if baseline
            else ""
        )
        entries.append(RunEntry(run, run.id in pinned, baseline, mismatch))
    return RunList(entries, listing.problems)


def leaderboard(runs: RunList) -> list[list[RunEntry]]:
    """Groups of runs on the same scenarios, graded the same way; each with its best mean first."""
    groups: dict[str, list[RunEntry]] = {}
    for entry in runs.entries:
        manifest, summary = entry.run.manifest, entry.run.summary
        if summary.mean is not None:
            same = (manifest.suite, manifest.suite_version, manifest.fixtures, summary.judge)
            groups.setdefault(
                repr((same, summary.scenario_ids, summary.scenario_inputs, summary.criteria)), []
            ).append(entry)
    return [sorted(group, key=lambda entry: -(entry.run.summary.mean or 0)) for group in groups.values()]


def _default_baseline(run: ListedRun, pins: Pins) -> str:
    pin, _ = find_pin(pins, *pin_key(run.manifest))
    return run.manifest.paired_with or (pin.run if pin else "")
