"""Searching a stored run: through its index where that is up to date, and by reading it where it is not."""

import os
from collections.abc import Iterator
from pathlib import Path

from workbench.search.batches import Batch, RunFiles
from workbench.search.index import VERSION, Contents, Index
from workbench.search.match import Match, match_in
from workbench.search.segment import Damaged, members, open_segment
from workbench.search.sieve import needed_words
from workbench.search.source import Tally, no_traces_note
from workbench.store import layout

_FILES = (layout.MANIFEST, layout.SCENARIOS, layout.TRIALS, layout.TRACES, layout.MARKS, layout.MODES)
_UNKNOWN = ""


class StoredSource:
    """Each batch of the run has one segment, whose key is a digest of all that went into it."""

    def __init__(self, folder: Path, index: Index | None) -> None:
        """With no index, every search reads the run."""
        self.id = folder.name
        self._folder = folder
        self._index = index
        self._saved = index.contents(self.id) if index else None
        self.name = ""
        self.created = ""
        self._stamps: dict[str, str] = {}
        self._notes: list[str] = []
        self._keys: list[str] = []
        self._unindexed: set[int] = set()
        self._batches: list[Batch] | None = None
        """None unless the run had to be read."""

    def has_changed(self) -> bool:
        return self._stamps_now() != self._stamps

    def refresh(self) -> None:
        stamps = self._stamps_now()
        if stamps != self._stamps:
            self._take_in(stamps)

    def search(self, tally: Tally) -> Iterator[Match]:
        if not self._is_as_saved:
            self._read()
        tally.note(*self._notes)
        for number in range(len(self._keys)):
            matches = self._from_segment(number, tally)
            # While there are matches to list, reading gives them sooner than indexing would.
            if matches is None and not tally.room:
                self._build(number, tally)
                matches = self._from_segment(number, tally)
            if matches is not None:
                yield from matches
            elif batch := self._batch(number):
                yield from tally.scan(self.id, batch.documents(needed_words(tally.query)))
                tally.note(*batch.notes)

    def finish_index(self, tally: Tally) -> None:
        for number in sorted(self._unindexed):
            self._build(number, tally)
        if self._index is None or self._unindexed or self._batches is None:
            return
        self._saved = Contents(VERSION, self._stamps, self.name, self.created, self._notes, list(self._keys))
        self._index.save_contents(self.id, self._saved)
        self._batches = None

    @property
    def _is_as_saved(self) -> bool:
        return self._saved is not None and self._saved.stamps == self._stamps

    def _stamps_now(self) -> dict[str, str]:
        """Taken before anything is read, so that what lands meanwhile counts as a change."""
        grading_id = layout.current_grading_id(self._folder)
        stamps = {name: _stamp(f"{self._folder}/{name}") for name in _FILES}
        stamps[layout.GRADES] = _stamp(f"{layout.grading_folder(self._folder, grading_id)}/{layout.GRADES}")
        stamps[layout.GRADINGS] = grading_id
        return stamps

    def _take_in(self, stamps: dict[str, str]) -> None:
        self._batches = None
        self._unindexed = set()
        if self._saved and self._saved.stamps == stamps:
            self.name = self._saved.name
            self.created = self._saved.created
            self._notes = self._saved.notes
            self._keys = list(self._saved.keys)
        else:
            manifest = layout.read_manifest(self._folder)
            self.name = manifest.name
            self.created = manifest.created
        self._stamps = stamps

    def _read(self) -> list[Batch]:
        if self._batches is None:
            files = RunFiles(self._folder, self._stamps[layout.GRADINGS])
            self._batches = files.batches()
            self._notes = files.notes
            if not files.has_traces:
                self._notes.append(no_traces_note(self.id))
            if not self._is_as_saved:
                self._keys = [_UNKNOWN] * len(self._batches)
        return self._batches

    def _batch(self, number: int) -> Batch | None:
        """None only if the run was cut down during this search."""
        batches = self._read()
        return batches[number] if number < len(batches) else None

    def _key(self, number: int) -> str:
        if self._keys[number] == _UNKNOWN:
            self._keys[number] = self._key_of(self._read()[number])
        return self._keys[number]

    def _key_of(self, batch: Batch) -> str:
        opening = f"{VERSION} {batch.facts_digest()} "
        # A new mark or grade is no reason to read every trace again.
        if self._saved and self._saved.stamps[layout.TRACES] == self._stamps[layout.TRACES]:
            for key in self._saved.keys:
                if key.startswith(opening):
                    return key
        return opening + batch.traces_digest()

    def _from_segment(self, number: int, tally: Tally) -> list[Match] | None:
        """None if the batch has no segment that is whole and up to date."""
        if self._index is None or number in self._unindexed:
            return None
        tally.on_trace()
        try:
            with open_segment(self._index.segment_path(self.id, number)) as segment:
                if segment.key != self._key(number):
                    raise Damaged
                found = segment.matching(tally.query)
                listed = members(found)[: tally.room] if tally.room else []
                matches = [match_in(self.id, segment.document(at), tally.query) for at in listed]
        except Damaged:
            self._unindexed.add(number)
            return None
        tally.traces += found.bit_count()
        tally.room -= len(matches)
        tally.note(*segment.notes)
        return matches

    def _build(self, number: int, tally: Tally) -> None:
        if self._index is None or self._index.problem:
            return
        batch = self._batch(number)
        if batch is None:
            return
        # Imported here, since numpy takes as long to load as a search of the index does.
        from workbench.search.segment_builder import SegmentBuilder

        key = self._key_of(batch)
        builder = SegmentBuilder()
        for document in batch.documents(needed=[]):
            tally.on_trace()
            if document:
                builder.add(document)
                tally.indexed += 1
        self._index.save_segment(self.id, number, builder.content(key, batch.notes))
        tally.note(*batch.notes)
        if not self._index.problem:
            self._keys[number] = key
            self._unindexed.discard(number)


def _stamp(path: str) -> str:
    """With hundreds of runs, making a Path for each file would take longer than asking about it."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except FileNotFoundError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
