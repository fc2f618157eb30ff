"""Finding and listing stored runs, and telling whether one is being written."""

from contextlib import closing

import pytest

from workbench.errors import WorkbenchError
from workbench.records.manifest import FORMAT_VERSION, NATIVE, Ending, Grading, Manifest, StoredScenario
from workbench.records.trial import Grade, Trial, rubric_criterion, rubric_of, value_criterion
from workbench.store.catalog import Catalog, find_run
from workbench.store.liveness import request_stop
from workbench.store.reader import load_run
from workbench.store.writer import create_run


def start(runs, name, second="00.000000"):
    created = f"2025-01-31T23:59:{second}+00:00"
    manifest = Manifest(format=FORMAT_VERSION, id="", name=name, created=created, source=NATIVE)
    return create_run(runs, manifest, [StoredScenario("s", trials=2)], Grading(created))


def stored(runs, name, second="00.000000"):
    with closing(start(runs, name, second)) as writer:
        return writer.folder


def test_a_name_finds_its_newest_run_and_no_run_of_a_like_name(tmp_path):
    newest = stored(tmp_path, "my run", "01.900000")
    same_second = stored(tmp_path, "my run", "01.100000")
    stored(tmp_path, "my run", "00.950000")
    same_slug = stored(tmp_path, "my-run", "02.000000")
    numbered = stored(tmp_path, "my run 2", "03.000000")

    assert newest.name == "20250131T235901Z-my-run"
    assert same_second.name == "20250131T235901Z-my-run-2"
    assert find_run(tmp_path, "my run") == newest
    assert find_run(tmp_path, "my-run") == same_slug
    assert find_run(tmp_path, "my run 2") == numbered
    assert find_run(tmp_path, same_second.name) == same_second
    assert find_run(tmp_path, "my") is None


def test_an_older_run_does_not_stand_in_for_one_that_cannot_be_read(tmp_path):
    damaged = stored(tmp_path, "run", "01.100000")
    stored(tmp_path, "run", "01.900000")
    of_another_name = stored(tmp_path, "run-b", "02.000000")
    for folder in (damaged, of_another_name):
        (folder / "manifest.json").write_text("{")
    assert find_run(tmp_path, "run") == damaged


def test_one_catalog_follows_a_run_to_its_end(tmp_path):
    catalog = Catalog(tmp_path)

    def listed():
        [run] = catalog.list().runs
        return run.state, run.summary.counts.passed

    with closing(start(tmp_path, "run")) as writer:
        assert listed() == ("live", 0)
        writer.add_trial(Trial("s", 0), None)
        writer.add_grade(Grade("s", 0, "passed", 100.0))
        assert listed() == ("live", 1)
        writer.set_ending(Ending("stopped"))
    assert listed() == ("stopped", 1)


def test_a_request_to_stop_outlasts_a_saved_manifest_and_needs_a_live_run(tmp_path):
    with closing(start(tmp_path, "run")) as writer:
        request_stop(writer.folder)
        writer.add_note("a note")
        writer.save_manifest()
        assert writer.stop_requested
        assert load_run(writer.folder).manifest.notes == ["a note"]
    with pytest.raises(WorkbenchError, match="is not running"):
        request_stop(writer.folder)


def test_runs_are_the_same_only_if_read_from_one_place(tmp_path):
    folder = stored(tmp_path, "run")
    run = load_run(folder)
    assert run.is_same_as(load_run(folder))
    assert not run.is_same_as(load_run(stored(tmp_path, "run")))
    run.folder = None
    assert not run.is_same_as(run)


def test_a_criterion_names_its_rubric():
    assert rubric_of(rubric_criterion("rubric:a")) == "rubric:a"
    assert rubric_of(value_criterion("a")) is None
