"""Telling a run that was never scored from one whose scores are missing."""

from workbench.errors import counted
from workbench.exchange.imported import ImportedRun, ImportedTrial


def settle_unscored(run: ImportedRun) -> bool:
    """Gives the outcome `unscored` to the trials that earn it, whatever the file says. Returns if any did.

    Beside a score, a blank may hide a failure. So one score anywhere leaves every blank errored.
    """
    waiting = [trial for trial in run.trials if _awaits_a_score(trial)]
    for trial in run.trials:
        if trial.outcome == "unscored":
            trial.outcome = None
    if any(_was_scored(trial) for trial in run.trials):
        return False
    for trial in run.trials:
        if _lacks_only_a_reply(trial):
            trial.error = "the file has no reply of the agent's for it"
    if not waiting:
        return False
    for trial in waiting:
        trial.outcome = "unscored"
    blamed = [trial for trial in run.trials if trial.blamed_for]
    for trial in blamed:
        _fail_once_graded(trial)
    if blamed:
        run.notes.append(f"The agent's own error ended {counted(len(blamed), 'trial')}. Grading fails those.")
    return True


def _fail_once_graded(trial: ImportedTrial) -> None:
    """Failed now, the few that an error shows would be all of the run's mean."""
    trial.summary.status = "agent-fault"
    trial.summary.error = trial.blamed_for
    trial.messages = trial.messages or []
    trial.outcome = "unscored"
    trial.score = None
    trial.criteria = ()


def _was_scored(trial: ImportedTrial) -> bool:
    return trial.lost_its_score or (trial.score is not None and not trial.blamed_for)


def _is_open(trial: ImportedTrial) -> bool:
    """It ran, and the file gives it neither a score nor an error."""
    has_an_error = trial.error or trial.grading_error or trial.summary.status == "errored"
    return trial.ran and trial.score is None and not has_an_error and trial.outcome != "skipped-same-family"


def _awaits_a_score(trial: ImportedTrial) -> bool:
    if trial.exported:
        return _is_open(trial) and trial.outcome == "unscored"
    return _is_open(trial) and _has_a_reply(trial)


def _lacks_only_a_reply(trial: ImportedTrial) -> bool:
    """That is how an outage looks in an application's log, so no rubric may pass or fail it."""
    return _is_open(trial) and not trial.exported and not _has_a_reply(trial)


def _has_a_reply(trial: ImportedTrial) -> bool:
    return any(message.role == "assistant" for message in trial.messages or ())
