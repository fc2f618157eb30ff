"""Listing and finding stored runs without reading their trials."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from workbench.errors import WorkbenchError, explain, suggest
from workbench.files.documents import parse_json
from workbench.files.records import read_record, write_record
from workbench.files.text import read_text, slug
from workbench.records.fingerprint import fingerprint
from workbench.records.manifest import Grading, Manifest
from workbench.records.run import Run, RunState, Summary, is_simulated
from workbench.store import layout
from workbench.store.liveness import run_state
from workbench.store.reader import RunReader


@dataclass(frozen=True)
class ListedRun:
    """A stored run as a list of runs shows it: its manifest and its totals."""

    folder: Path
    manifest: Manifest
    state: RunState
    summary: Summary
    is_simulated: bool
    grading_id: str
    note: str

    @cached_property
    def terms(self) -> str:
        """A fingerprint of its scenarios, fixtures, user and grading: of all but its agent and its trials."""
        return _terms(self.folder, self.manifest, _read_grading(self.folder, self.grading_id))

    @property
    def id(self) -> str:
        return self.manifest.id


@dataclass(frozen=True)
class Listing:
    """A workspace's runs, and a message for each that cannot be read."""

    runs: list[ListedRun]
    """Newest first."""
    problems: list[str]
    unread: int = 0

    def of_suite(self, suite: str) -> list[ListedRun]:
        return [run for run in self.runs if run.summary.graded_by == suite]


@dataclass(frozen=True)
class _SavedSummary:
    grades_bytes: int
    summary: Summary


@dataclass(frozen=True)
class _JudgeOnly:
    """All that a list needs of a grading, whose criteria take five times as long to read."""

    judge_simulated: bool = False


class _ChangeTimes(NamedTuple):
    """They move when a run's manifest or note is saved, and when it gains a grading."""

    folder: int
    manifest: int
    gradings: int


class _Remembered(NamedTuple):
    times: _ChangeTimes
    run: ListedRun


class Catalog:
    """Lists stored runs. It remembers what it has read, so that listing again is cheap."""

    def __init__(self, runs: Path) -> None:
        self._runs = runs
        self._remembered: dict[Path, _Remembered] = {}
        self._readers: dict[Path, RunReader] = {}

    def list(self, newest: int | None = None, also: Collection[str] = ()) -> Listing:
        """Only the `newest` few, if that is given, and those whose ids are in `also`."""
        found = []
        problems = []
        folders = layout.run_folders(self._runs)
        wanted = folders
        if newest:
            by_time = sorted(folders, key=lambda folder: folder.name, reverse=True)
            wanted = by_time[:newest] + [folder for folder in by_time[newest:] if folder.name in also]
        for folder in wanted:
            try:
                found.append(self._listed(folder))
            except (WorkbenchError, OSError) as error:
                problems.append(explain(error))
        found.sort(key=lambda run: (run.manifest.created, run.id), reverse=True)
        return Listing(found, problems, unread=len(folders) - len(wanted))

    def _listed(self, folder: Path) -> ListedRun:
        times = _change_times(folder)
        known = None
        remembered = self._remembered.get(folder)
        if remembered and remembered.times == times:
            known = remembered.run
        if known and known.manifest.ending:
            return known
        listed = self._read(folder, known)
        self._remembered[folder] = _Remembered(times, listed)
        if listed.manifest.ending:
            self._readers.pop(folder, None)
        return listed

    def _read(self, folder: Path, known: ListedRun | None) -> ListedRun:
        """`known` is the run as it was last listed, if only its trials can have changed since."""
        manifest = layout.read_manifest(folder)
        grading_id = layout.current_grading_id(folder)
        state = run_state(folder, manifest)
        summary = _saved_summary(folder, grading_id) or self._summarize(folder, grading_id)
        if known:
            return replace(known, manifest=manifest, state=state, summary=summary)
        grading_file = layout.grading_folder(folder, grading_id) / layout.GRADING
        return ListedRun(
            folder=folder,
            manifest=manifest,
            state=state,
            summary=summary,
            is_simulated=is_simulated(manifest, read_record(grading_file, _JudgeOnly).judge_simulated),
            grading_id=grading_id,
            note=layout.read_note(folder),
        )

    def _summarize(self, folder: Path, grading_id: str) -> Summary:
        """The reader is kept, so that the next listing of a live run reads only its new grades."""
        reader = self._readers.get(folder)
        if reader is None or reader.run.grading_id != grading_id:
            reader = RunReader(folder, grading_id, scores_only=True)
            self._readers[folder] = reader
        reader.poll()
        return reader.run.summary()


def find_run(runs: Path, reference: str) -> Path | None:
    """By id, or else the newest of that name."""
    folders = layout.run_folders(runs)
    for folder in folders:
        if folder.name == reference:
            return folder
    namesakes = _runs_named(reference, folders)
    if not namesakes:
        return None
    return max(namesakes).folder


class _Namesake(NamedTuple):
    """A run of the name that is looked for. The newest is the greatest."""

    folder_time: str
    is_unreadable: bool
    """Its exact time is unknown, so it counts as the newest of its second."""
    created: str
    folder: Path


def _runs_named(name: str, folders: list[Path]) -> list[_Namesake]:
    """The folders' names narrow the search, so that few manifests are read."""
    wanted = slug(name)
    found = []
    for folder in folders:
        folder_name = layout.FolderName.of(folder)
        is_likely = wanted in (folder_name.slug, folder_name.slug_without_number)
        if not is_likely and not (folder / layout.RENAMED).exists():
            continue
        written = _name_and_time(folder)
        if written is None:
            # It may be the run that is meant, so an older one must not silently stand in for it.
            if folder_name.slug == wanted:
                found.append(_Namesake(folder_name.time, is_unreadable=True, created="", folder=folder))
            continue
        if written[0] == name:
            found.append(_Namesake(folder_name.time, is_unreadable=False, created=written[1], folder=folder))
    return found


def _name_and_time(folder: Path) -> tuple[str, str] | None:
    """None if they cannot be read. The rest is checked when the run is opened, which a search may not do."""
    path = folder / layout.MANIFEST
    with suppress(WorkbenchError):
        match parse_json(read_text(path), path):
            case {"name": str(name), "created": str(created)}:
                return name, created
    return None


def no_such_run(runs: Path, reference: str) -> WorkbenchError:
    names = (run.manifest.name for run in Catalog(runs).list().runs)
    return WorkbenchError(f"'{reference}' is no file, and no run in {runs}. {suggest(reference, names)}")


def save_summary(folder: Path, grading_id: str, run: Run) -> None:
    """Only a shortcut: it is ignored once the grades have grown, and failing to write it loses nothing."""
    grading = layout.grading_folder(folder, grading_id)
    with suppress(OSError):
        grades_bytes = (grading / layout.GRADES).stat().st_size
        write_record(grading / layout.SUMMARY, _SavedSummary(grades_bytes, run.summary()))


def _saved_summary(folder: Path, grading_id: str) -> Summary | None:
    grading = layout.grading_folder(folder, grading_id)
    with suppress(WorkbenchError):
        saved = read_record(grading / layout.SUMMARY, _SavedSummary)
        if saved.grades_bytes == (grading / layout.GRADES).stat().st_size:
            return saved.summary
    return None


def _read_grading(folder: Path, grading_id: str) -> Grading:
    return read_record(layout.grading_folder(folder, grading_id) / layout.GRADING, Grading)


def _terms(folder: Path, manifest: Manifest, grading: Grading) -> str:
    scenarios = sha256((folder / layout.SCENARIOS).read_bytes()).hexdigest()
    timeless = replace(grading, created="", notes=[])
    return fingerprint(
        manifest.source,
        manifest.suite,
        manifest.suite_version,
        manifest.fixtures,
        manifest.user,
        scenarios,
        timeless,
    )


def _change_times(folder: Path) -> _ChangeTimes:
    return _ChangeTimes(
        folder=folder.stat().st_mtime_ns,
        manifest=(folder / layout.MANIFEST).stat().st_mtime_ns,
        gradings=(folder / layout.GRADINGS).stat().st_mtime_ns,
    )
