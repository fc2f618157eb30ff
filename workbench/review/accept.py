"""Accepting a review: storing the new grades, and moving the pins to them."""

from contextlib import ExitStack
from dataclasses import dataclass

from workbench.errors import WorkbenchError
from workbench.grading.regrade import check_kept, check_unchanged, store_regraded
from workbench.review.changes import grading_of
from workbench.review.effects import Review, code_of_judges
from workbench.store.writer import writing
from workbench.workspace.load_suite import load_suite
from workbench.workspace.root import Workspace, load_workspace


@dataclass(frozen=True)
class Accepted:
    runs_regraded: int
    pins_moved: int


def accept(workspace: Workspace, review: Review) -> Accepted:
    """Every run is locked and checked before any is changed."""
    if not review.is_finished:
        raise WorkbenchError("There is no finished review to accept.")
    if was_edited_since(workspace, review):
        raise WorkbenchError(f"{review.suite.folder} was edited after this review. Review it again.")
    with ExitStack() as locks:
        for effect in review.runs:
            assert effect.stored.folder
            locks.enter_context(writing(effect.stored.folder))
            check_unchanged(effect.stored)
            check_kept(workspace, effect.stored, effect.after)
        pins_moved = 0
        for effect in review.runs:
            if store_regraded(workspace, effect.stored, effect.after):
                pins_moved += 1
    return Accepted(runs_regraded=len(review.runs), pins_moved=pins_moved)


def was_edited_since(workspace: Workspace, review: Review) -> bool:
    reviewed = grading_of(workspace, review.suite)
    current = grading_of(workspace, load_suite(review.suite.folder))
    return (
        reviewed.fingerprints != current.fingerprints
        or reviewed.rubrics != current.rubrics
        or reviewed.check_code != current.check_code
        or load_workspace(workspace.root).config.judges != workspace.config.judges
        or code_of_judges(workspace, review.suite) != review.judge_code
    )
