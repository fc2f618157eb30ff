"""Reviewing a change to grading: edit, plan, ask the judge, then accept and commit, or discard."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.records.run import Run
from workbench.review.accept import Accepted, accept
from workbench.review.commit import commit, commit_message, files_to_commit
from workbench.review.effects import Review, review
from workbench.review.flips import Flip
from workbench.system.loop import Progress, no_progress, run_to_end
from workbench.tasks.open_run import open_run
from workbench.workspace.edit_suite import FileEdit, criteria_text, set_criteria, set_rubric_text
from workbench.workspace.load_suite import load_suite
from workbench.workspace.root import Workspace, load_workspace
from workbench.workspace.suite import Suite

__all__ = [
    "Accepted",
    "CommitOffer",
    "Draft",
    "Flip",
    "Review",
    "Reviewer",
    "Suite",
    "run_to_end",
    "start_review",
]


@dataclass(frozen=True)
class Draft:
    """A rubric, or else a scenario's criteria, as the text that a person starts to edit."""

    scenario: str | None
    rubric: str | None
    text: str

    def line_of(self, criterion: str | None) -> int:
        """Counted from 0, which is also the answer for a criterion that has no line of its own."""
        for number, line in enumerate(self.text.split("\n")):
            if criterion and line.startswith(f"{criterion} ="):
                return number
        return 0


@dataclass(frozen=True)
class CommitOffer:
    files: list[Path]
    message: str


class Reviewer:
    """The steps of reviewing one suite, for the command and the screen alike.

    Given a `suite`, it reviews that one throughout. Otherwise it reads the files afresh for each review.
    `plan` and `ask_judge` are coroutines so that a screen can cancel them; a command uses `run_to_end`.
    """

    def __init__(
        self, workspace: Workspace, folder: Path, suite: Suite | None = None, runs: Sequence[Run] = ()
    ) -> None:
        self.workspace = workspace
        self.folder = folder
        self._suite = suite
        self._runs = runs
        self._edits: list[FileEdit] = []

    def read_suite(self) -> Suite:
        return load_suite(self.folder)

    def draft(self, scenario: str | None, rubric: str | None) -> Draft:
        suite = self.read_suite()
        if rubric in suite.rubrics:
            text = suite.rubrics[rubric].text
        else:
            text = criteria_text(suite.scenario(scenario or ""))
        return Draft(scenario, rubric, text)

    def save(self, draft: Draft, text: str) -> None:
        """Writes the edited text to the suite's file, in a way that `discard` can undo."""
        if draft.rubric:
            edit = set_rubric_text(self.folder, draft.rubric, draft.text, text.strip())
        else:
            edit = set_criteria(self.folder, draft.scenario or "", draft.text, text)
        self._edits.append(edit)

    def discard(self) -> None:
        """Undoes what was saved here since the last accept, newest first."""
        if not self._edits:
            raise WorkbenchError(
                "No edit was made on this screen. One made elsewhere is yours to undo, there or in git."
            )
        while self._edits:
            self._edits[-1].undo()  # One that cannot be undone stays on the list.
            self._edits.pop()

    async def plan(self, progress: Progress = no_progress) -> Review:
        """Calls no judge. The review is finished if it needs no call; if not, it has their count and cost."""
        return await self._review(may_call=False, progress=progress)

    async def ask_judge(self, plan: Review | None, progress: Progress = no_progress) -> Review:
        """Calls are made only after a plan that says what they cost. With no such plan, this makes one."""
        may_call = plan is not None and plan.calls_needed > 0
        return await self._review(may_call=may_call, progress=progress)

    def accept(self, finished: Review) -> Accepted:
        accepted = accept(self.workspace, finished)
        self._edits.clear()
        return accepted

    def commit_offer(self, accepted: Review) -> CommitOffer | None:
        """What `commit` would commit. None when there is nothing."""
        files = files_to_commit(self.workspace, accepted)
        if not files:
            return None
        return CommitOffer(files, commit_message(accepted))

    def commit(self, accepted: Review) -> str:
        """Returns the new commit's short SHA."""
        return commit(self.workspace, accepted)

    async def _review(self, *, may_call: bool, progress: Progress) -> Review:
        suite = self._suite
        if suite is None:
            self.workspace = load_workspace(self.workspace.root)
            suite = self.read_suite()
        return await review(self.workspace, suite, self._runs, may_call=may_call, progress=progress)


def start_review(workspace: Workspace, suite_name: str | None, run_names: Sequence[str]) -> Reviewer:
    """Of the suite as it is now, and of these runs. With none, of the pinned runs and the newest."""
    suite = load_suite(workspace.suite_folder(suite_name))
    runs = [open_run(workspace, name).run for name in run_names]
    return Reviewer(workspace, suite.folder, suite, runs)
