"""Accepting a review: storing the new grades, moving the pins, and committing the evidence."""

from contextlib import ExitStack
from pathlib import Path

from workbench.errors import WorkbenchError, counted, listed
from workbench.grading.regrade import check_kept, check_unchanged, store_regraded
from workbench.review.changes import grading_of
from workbench.review.effects import Review, code_of_judges
from workbench.stats.agreement import Agreement
from workbench.store.writer import writing
from workbench.system.git import changed_files, commit_of, commit_only
from workbench.workspace.load_suite import load_suite
from workbench.workspace.root import Workspace, load_workspace


def accept(workspace: Workspace, review: Review) -> str:
    """Returns what was done."""
    if not review.is_finished:
        raise WorkbenchError("There is no finished review to accept.")
    if _was_edited_since(workspace, review):
        raise WorkbenchError(f"{review.suite.folder} was edited after this review. Review it again.")
    with ExitStack() as locks:
        for effect in review.runs:
            assert effect.stored.folder
            locks.enter_context(writing(effect.stored.folder))
            check_unchanged(effect.stored)
            check_kept(workspace, effect.stored, effect.after)
        pins = sum(store_regraded(workspace, effect.stored, effect.after) for effect in review.runs)
    return (
        f"Regraded {counted(len(review.runs), 'run')}, and moved {counted(pins, 'pin')} to the new grading."
    )


def _was_edited_since(workspace: Workspace, review: Review) -> bool:
    reviewed = grading_of(workspace, review.suite)
    current = grading_of(workspace, load_suite(review.suite.folder))
    return (
        reviewed.fingerprints != current.fingerprints
        or reviewed.rubrics != current.rubrics
        or reviewed.check_code != current.check_code
        or load_workspace(workspace.root).config.judges != workspace.config.judges
        or code_of_judges(workspace, review.suite) != review.judge_code
    )


def files_to_commit(workspace: Workspace, review: Review) -> list[Path]:
    if commit_of(workspace.root) is None:
        return []
    suite = review.suite
    rules = (suite.rubrics[name].prompt_rule for name in review.edit.rubrics)
    paths = [*suite.files, *(suite.resolve(rule.file) for rule in rules if rule)]
    paths += [workspace.config_path] if review.edit.judge_changed else []
    if review.edit.judge_code_changed:
        paths += [path for code in review.judge_code if code.file for path in (code.file, *code.modules)]
    return changed_files(workspace.root, list(dict.fromkeys(paths)))


def commit(workspace: Workspace, review: Review) -> str:
    """Returns the new commit's short SHA."""
    if not (paths := files_to_commit(workspace, review)):
        raise WorkbenchError(
            f"There is nothing to commit: {workspace.root} has no git history, or no such change."
        )
    return commit_only(workspace.root, paths, commit_message(review))


def commit_message(review: Review) -> str:
    names = listed((change.name for change in review.edit.changes), 2)
    to_pass = sum(flip.after for flip in review.flips)
    lines = [
        f"Change the grading of {review.suite.name}: {names}",
        "",
        f"{counted(len(review.flips), 'flip')}: {to_pass} to pass, {len(review.flips) - to_pass} to fail.",
    ]
    for effect in review.runs:
        means = (
            f"{run.mean:.1f}" if run.mean is not None else "none" for run in (effect.before, effect.after)
        )
        simulated = " (simulated)" * effect.after.is_simulated
        lines.append(f"Mean of {effect.stored.id}{simulated}: {' -> '.join(means)}")
    if review.comparisons:
        lines.append(f"Verdict: {' -> '.join(comparison.verdict for comparison in review.comparisons)}")
    for labels in review.labels:
        tuning, held_out = (" -> ".join(map(_kappa, labels.agreement(part))) for part in (False, True))
        lines.append(
            f"Labels on {labels.rubric}: {len(labels.moved(True))} fixed, {len(labels.moved(False))} broken. "
            f"Kappa {tuning}; held out {held_out}."
        )
    message = "\n".join([*lines, *review.notes])
    return "".join(character for character in message if character == "\n" or character.isprintable())


def _kappa(result: Agreement | None) -> str:
    return f"{result.kappa:.2f} (n {result.n})" if result and result.kappa is not None else "unmeasured"
