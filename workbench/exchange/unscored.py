"""Telling a run that was never scored from one whose scores are missing."""

from workbench.exchange.imported import ImportedRun, ImportedTrial


def settle_unscored(run: ImportedRun) -> bool:
    """Gives the outcome `unscored` to the trials that earn it, whatever the file says. Returns if any did.

    Beside a score, a blank may hide a failure. So one score anywhere leaves every blank errored.
    """
    waiting = [trial for trial in run.trials if _awaits_a_score(trial)]
    for trial in run.trials:
        if trial.outcome == "unscored":
            trial.outcome = None
    if not waiting or any(_was_scored(trial) for trial in run.trials):
        return False
    for trial in waiting:
        trial.outcome = "unscored"
    for trial in run.trials:
        if trial.blamed_for:
            # The few failures that an error shows would be all of the run's mean.
            trial.error = trial.blamed_for
            trial.score = trial.outcome = None
            trial.criteria = ()
        elif trial.ran and not trial.outcome and not trial.messages and not trial.error:
            trial.error = "the file has no messages for it"
    return True


def _was_scored(trial: ImportedTrial) -> bool:
    return trial.lost_its_score or (trial.score is not None and not trial.blamed_for)


def _awaits_a_score(trial: ImportedTrial) -> bool:
    has_an_error = trial.error or trial.grading_error or trial.summary.status == "errored"
    if not trial.ran or trial.score is not None or has_an_error:
        return False
    if trial.exported:
        return trial.outcome == "unscored"
    return bool(trial.messages) and trial.outcome != "skipped-same-family"
