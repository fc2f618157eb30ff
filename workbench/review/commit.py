"""Committing a reviewed edit, with the evidence in the message."""

from pathlib import Path

from workbench.errors import WorkbenchError, counted, listed
from workbench.records.run import Run
from workbench.review.effects import Review
from workbench.review.flips import RunEffect
from workbench.review.labels import LabelEffect
from workbench.stats.agreement import Agreement
from workbench.store.labels import ATTRIBUTES_FILE, LABELS_FILE
from workbench.system.git import changed_files, commit_of, commit_only
from workbench.workspace.root import Workspace


def files_to_commit(workspace: Workspace, review: Review) -> list[Path]:
    """Of the files that the edit concerns, those that differ from git HEAD."""
    if commit_of(workspace.root) is None:
        return []
    suite = review.suite
    paths = list(suite.files)
    if review.edit.head:
        for files in review.edit.head.command_files.values():
            paths += [path for path in files.digests if not path.exists()]  # A test that was deleted.
    for name in review.edit.rubrics:
        if rule := suite.rubrics[name].prompt_rule:
            paths.append(suite.resolve(rule.file))
    if review.labels:  # The message cites them.
        paths += [suite.folder / LABELS_FILE, suite.folder / ATTRIBUTES_FILE]
    paths += _files_of_judges(workspace, review)
    return changed_files(workspace.root, list(dict.fromkeys(paths)))


def _files_of_judges(workspace: Workspace, review: Review) -> list[Path]:
    paths = []
    if review.edit.judge_changed:
        paths.append(workspace.config_path)
    if review.edit.judge_code_changed:
        for code in review.judge_code:
            if code.file:
                paths.append(code.file)
                paths.extend(code.modules)
    return paths


def commit(workspace: Workspace, review: Review) -> str:
    """Returns the new commit's short SHA."""
    paths = files_to_commit(workspace, review)
    if not paths:
        raise WorkbenchError(
            f"There is nothing to commit: {workspace.root} has no git history, or no such change."
        )
    return commit_only(workspace.root, paths, commit_message(review))


def commit_message(review: Review) -> str:
    names = listed((change.name for change in review.edit.changes), most=2)
    flips = counted(len(review.flips), "flip")
    lines = [
        f"Change the grading of {review.suite.name}: {names}",
        "",
        f"{flips}: {review.flips_to_pass} to pass, {review.flips_to_fail} to fail.",
    ]
    lines += [_mean_line(effect) for effect in review.runs]
    if comparisons := review.comparisons:
        lines.append(f"Verdict: {comparisons.before.verdict} -> {comparisons.after.verdict}")
    lines += [_labels_line(labels) for labels in review.labels]
    lines += review.notes
    message = "\n".join(lines)
    return "".join(character for character in message if character == "\n" or character.isprintable())


def _mean_line(effect: RunEffect) -> str:
    name = effect.stored.id
    if effect.after.is_simulated:
        name += " (simulated)"
    return f"Mean of {name}: {_mean(effect.before)} -> {_mean(effect.after)}"


def _mean(run: Run) -> str:
    if run.mean is None:
        return "none"
    return f"{run.mean:.1f}"


def _labels_line(labels: LabelEffect) -> str:
    tuning = labels.agreement(held_out=False)
    held_out = labels.agreement(held_out=True)
    return (
        f"Labels on {labels.rubric}: {len(labels.fixed)} fixed, {len(labels.broken)} broken. "
        f"Kappa {_kappa(tuning.before)} -> {_kappa(tuning.after)}; "
        f"held out {_kappa(held_out.before)} -> {_kappa(held_out.after)}."
    )


def _kappa(agreement: Agreement | None) -> str:
    if agreement is None or agreement.kappa is None:
        return "unmeasured"
    return f"{agreement.kappa:.2f} (n {agreement.n})"
