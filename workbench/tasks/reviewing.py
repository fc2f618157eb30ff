"""Reviewing a change to grading: edit, plan, ask the judge, then accept and commit, or discard."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.records.run import Run
from workbench.review.accept import Accepted, accept, was_edited_since
from workbench.review.commit import commit, commit_message, files_to_commit
from workbench.review.effects import Review, review
from workbench.review.flips import Flip
from workbench.review.runs import runs_to_review
from workbench.review.undo import OpenEdits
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
    Given `runs`, it regrades only those. Those `in_view` join the usual ones.
    `plan` and `ask_judge` are coroutines so that a screen can cancel them; a command uses `run_to_end`.
    """

    def __init__(
        self,
        workspace: Workspace,
        folder: Path,
        suite: Suite | None = None,
        runs: Sequence[Run] = (),
        in_view: Sequence[Run] = (),
    ) -> None:
        self.workspace = workspace
        self.folder = folder
        self._suite = suite
        self._runs = runs
        self._in_view = in_view
        self._edits = OpenEdits(workspace, folder.name)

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
        self._edits.add(edit)

    @contextmanager
    def editing(self, path: Path) -> Iterator[None]:
        """Around an edit that another program makes, so that `discard` can undo it too."""
        before = path.read_bytes()
        try:
            yield
        finally:
            if path.exists() and path.read_bytes() != before:
                self._edits.add(FileEdit(path, before, path.read_bytes()))

    def files_to_restore(self) -> list[Path]:
        """Those that `discard` would change. Raises WorkbenchError if there are none."""
        edits = self._edits.read()
        if not edits:
            raise WorkbenchError(
                "No edit made in Review is open. One made elsewhere is yours to undo, there or in git."
            )
        return [edit.path.relative_to(self.workspace.root) for edit in edits]

    def discard(self) -> None:
        """Undoes what Review has saved to this suite since the last accept, also on an earlier visit."""
        self._edits.undo()

    async def plan(self, progress: Progress = no_progress) -> Review:
        """Calls no judge. The review is finished if it needs no call; if not, it has their count and cost."""
        suite = self._suite
        if suite is None:
            self.workspace = load_workspace(self.workspace.root)
            suite = self.read_suite()
        runs = self._runs or runs_to_review(self.workspace, suite, self._in_view)
        return await review(self.workspace, suite, runs, may_call=False, progress=progress)

    async def ask_judge(self, plan: Review | None, progress: Progress = no_progress) -> Review:
        """Makes only the calls that the plan showed. With none, or one that is out of date, it plans."""
        if plan is None or not plan.calls_needed:
            return await self.plan(progress)
        if self._suite is None and was_edited_since(self.workspace, plan):
            again = await self.plan(progress)
            again.notes.append("The grading was edited since the calls were counted, so none was made.")
            return again
        return await review(self.workspace, plan.suite, plan.chosen, may_call=True, progress=progress)

    def accept(self, finished: Review) -> Accepted:
        accepted = accept(self.workspace, finished)
        self._edits.forget()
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


def start_review(workspace: Workspace, suite_name: str | None, run_names: Sequence[str]) -> Reviewer:
    """Of the suite as it is now, and of these runs. With none, of the pinned runs and the newest."""
    suite = load_suite(workspace.suite_folder(suite_name))
    runs = [open_run(workspace, name).run for name in run_names]
    return Reviewer(workspace, suite.folder, suite, runs)
