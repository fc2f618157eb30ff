"""Listing and finding stored runs without reading their trials."""

from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

from workbench.errors import WorkbenchError, explain, suggest
from workbench.files.records import read_record, write_record
from workbench.files.text import slug
from workbench.records.fingerprint import fingerprint
from workbench.records.manifest import Grading, Manifest
from workbench.records.run import Run, RunState, Summary
from workbench.store import layout
from workbench.store.reader import RunReader


@dataclass(frozen=True)
class ListedRun:
    folder: Path
    manifest: Manifest
    state: RunState
    summary: Summary
    is_simulated: bool
    terms: str
    """A fingerprint of its scenarios, fixtures and grading: of all but its agent and its trials."""

    @property
    def id(self) -> str:
        return self.manifest.id


@dataclass(frozen=True)
class Listing:
    runs: list[ListedRun]
    """Newest first."""
    problems: list[str]

    def of_suite(self, suite: str) -> list[ListedRun]:
        return [run for run in self.runs if run.summary.graded_by == suite]


@dataclass(frozen=True)
class _SavedSummary:
    grades_bytes: int
    summary: Summary


class Catalog:
    """Remembers what it has read, so that listing again is cheap."""

    def __init__(self, runs: Path) -> None:
        self._runs = runs
        self._last: dict[Path, tuple[tuple[int, int], ListedRun]] = {}
        self._readers: dict[Path, RunReader] = {}

    def list(self) -> Listing:
        found, problems = [], []
        for folder in _run_folders(self._runs):
            try:
                found.append(self._listed(folder))
            except (WorkbenchError, OSError) as error:
                problems.append(explain(error))
        return Listing(sorted(found, key=lambda run: (run.manifest.created, run.id), reverse=True), problems)

    def _listed(self, folder: Path) -> ListedRun:
        stamp = (folder / layout.MANIFEST).stat().st_mtime_ns, (folder / layout.GRADINGS).stat().st_mtime_ns
        last = None
        if folder in self._last and self._last[folder][0] == stamp:
            last = self._last[folder][1]
        if last and last.manifest.ending:
            return last
        manifest = layout.read_manifest(folder)
        grading_id = layout.grading_ids(folder)[-1]
        state = layout.run_state(folder, manifest)
        if (summary := _saved_summary(folder, grading_id)) is None:
            reader = self._readers.get(folder)
            if reader is None or reader.run.grading_id != grading_id:
                reader = self._readers[folder] = RunReader(folder, grading_id, scores_only=True)
            reader.poll()
            summary = reader.run.summary()
        if last:  # Only its trials can have changed.
            listed = replace(last, manifest=manifest, state=state, summary=summary)
        else:
            grading = read_record(folder / layout.GRADINGS / grading_id / layout.GRADING, Grading)
            is_simulated = manifest.simulated or grading.judge_simulated
            terms = _terms(folder, manifest, grading)
            listed = ListedRun(folder, manifest, state, summary, is_simulated, terms)
        self._last[folder] = stamp, listed
        if manifest.ending:
            self._readers.pop(folder, None)
        return listed


def find_run(runs: Path, reference: str) -> Path | None:
    """By id, or else the newest of that name."""
    folders = _run_folders(runs)
    if by_id := next((folder for folder in folders if folder.name == reference), None):
        return by_id
    named = []
    stem = slug(reference)
    for folder in folders:
        written_name = folder.name.partition("-")[2]
        if stem in (written_name, written_name.rpartition("-")[0]):
            try:
                manifest = layout.read_manifest(folder)
            except WorkbenchError:
                if stem != written_name:
                    continue
                # It may be the run that is meant, so an older one must not silently stand in for it.
                named.append((folder.name[:16], "~", folder))
                continue
            if manifest.name == reference:
                named.append((folder.name[:16], manifest.created, folder))
    return max(named)[2] if named else None


def no_such_run(runs: Path, reference: str) -> WorkbenchError:
    names = (run.manifest.name for run in Catalog(runs).list().runs)
    return WorkbenchError(f"'{reference}' is no file, and no run in {runs}. {suggest(reference, names)}")


def save_summary(folder: Path, grading_id: str, run: Run) -> None:
    """Only a shortcut: it is ignored once the grades have grown, and failing to write it loses nothing."""
    grading = folder / layout.GRADINGS / grading_id
    with suppress(OSError):
        write_record(
            grading / layout.SUMMARY, _SavedSummary((grading / layout.GRADES).stat().st_size, run.summary())
        )


def _saved_summary(folder: Path, grading_id: str) -> Summary | None:
    grading = folder / layout.GRADINGS / grading_id
    with suppress(WorkbenchError):
        saved = read_record(grading / layout.SUMMARY, _SavedSummary)
        if saved.grades_bytes == (grading / layout.GRADES).stat().st_size:
            return saved.summary
    return None


def _terms(folder: Path, manifest: Manifest, grading: Grading) -> str:
    scenarios = sha256((folder / layout.SCENARIOS).read_bytes()).hexdigest()
    timeless = replace(grading, created="", notes=[])
    return fingerprint(
        manifest.source, manifest.suite, manifest.suite_version, manifest.fixtures, scenarios, timeless
    )


def _run_folders(runs: Path) -> list[Path]:
    manifests = runs.glob(f"*/{layout.MANIFEST}")
    return [path.parent for path in manifests if not path.parent.name.startswith(".")]
