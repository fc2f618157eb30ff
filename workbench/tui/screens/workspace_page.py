"""The keys that Runs and Compare share: controlling a run, and going to its suite's screens."""

from collections.abc import Callable
from pathlib import Path

from textual.binding import Binding

from workbench.errors import WorkbenchError
from workbench.records.run import Run
from workbench.tasks.labelling import open_label_queue
from workbench.tasks.open_run import open_folder
from workbench.tasks.pinning import Pinned, pin_consequences, pin_run
from workbench.tasks.stopping import check_running, request_stop
from workbench.tasks.workspaces import Workspace
from workbench.tui.page import Page
from workbench.tui.screens.calibration import CalibrationScreen
from workbench.tui.screens.dialogs import confirm
from workbench.tui.screens.grading import grade_run
from workbench.tui.screens.health import HealthScreen
from workbench.tui.screens.label import LabelScreen
from workbench.tui.screens.remedy import resume_run
from workbench.tui.screens.review import ReviewScreen
from workbench.tui.screens.suite_choice import change_suite, current, with_any_suite, with_suite

WORKSPACE_KEY_GROUPS = {
    "Runs": ("new_run", "pin", "grade", "stop", "resume"),
    "The run's suite": ("health", "label", "calibrate", "review", "change_suite"),
}


def workspace_keys(*shown: str) -> list[Binding]:
    keys = (
        ("p", "pin", "Pin", "Pin the run as the baseline for its suite and model"),
        ("G", "grade", "Grade", "Grade the run's traces by rubrics, or regrade them"),
        ("x", "stop", "Stop", "Stop the live run; it can be resumed"),
        ("r", "resume", "Resume", "Redo the run's missing and errored trials"),
        ("h", "health", "Health", "Find faults of the suite itself"),
        ("l", "label", "Label", "Label traces by hand, to measure the judge"),
        ("C", "calibrate", "Calibrate", "See how well the judge agrees with the labels"),
        ("R", "review", "Review", "Edit the grading, and see what flips"),
        ("S", "change_suite", "Suite", "Give an imported run another suite"),
    )
    return [Binding(key, action, name, show=key in shown, tooltip=about) for key, action, name, about in keys]


class WorkspacePage(Page):
    """A page with a run in view. Each kind says which, through `run_folder` and `runs_in_view`."""

    def __init__(self, workspace: Workspace | None) -> None:
        super().__init__()
        self._opened_in = workspace

    def run_folder(self) -> Path | None:
        raise NotImplementedError

    def runs_in_view(self) -> list[Run]:
        """The candidate, and then its baseline. It is called off the screen's thread."""
        raise NotImplementedError

    def workspace(self) -> Workspace:
        return current(self._opened_in)

    def action_pin(self) -> None:
        def prepare() -> tuple[Run, list[str]]:
            run = self._stored_run()
            return run, pin_consequences(self.workspace(), run)

        def ask(prepared: tuple[Run, list[str]]) -> None:
            run, consequences = prepared
            confirm(self, f"Pin {run.name} as the baseline?", "\n\n".join(consequences), lambda: pin(run))

        def pin(run: Run) -> None:
            self.in_background(lambda: pin_run(self.workspace(), run), tell)

        def tell(pinned: Pinned) -> None:
            self.say(pinned.message)

        self.in_background(prepare, ask)

    def action_grade(self) -> None:
        self.in_background(self._stored_run, lambda run: grade_run(self, self._opened_in, run, self.refresh))

    def action_stop(self) -> None:
        def stop() -> None:
            with self.reporting_errors():
                request_stop(folder)
                self.say("Stopping. Press r to resume it.")

        with self.reporting_errors():
            folder = self._folder()
            check_running(folder)
            confirm(
                self, f"Stop {folder.name}?", "The trials that have landed are kept, and r resumes it.", stop
            )

    def action_resume(self) -> None:
        self.in_background(self._stored_run, lambda run: resume_run(self, self._opened_in, run, self.refresh))

    def action_health(self) -> None:
        self._with_suite(
            lambda workspace, folder, runs: self.app.push_screen(HealthScreen(workspace, folder, runs))
        )

    def action_calibrate(self) -> None:
        self._with_suite(
            lambda workspace, folder, runs: self.app.push_screen(CalibrationScreen(workspace, folder, runs))
        )

    def action_review(self) -> None:
        self._with_suite(
            lambda workspace, folder, runs: self.app.push_screen(
                ReviewScreen(workspace, folder, in_view=runs)
            )
        )

    def action_label(self) -> None:
        def start(workspace: Workspace, folder: Path, runs: list[Run]) -> None:
            self.in_background(
                lambda: open_label_queue(workspace, folder, runs),
                lambda queue: self.app.push_screen(LabelScreen(workspace, queue)),
            )

        self._with_suite(start)

    def action_change_suite(self) -> None:
        def opened(runs: list[Run]) -> None:
            if runs:
                change_suite(self, self._opened_in, runs[0])

        self.in_background(self.runs_in_view, opened)

    def _folder(self) -> Path:
        if (folder := self.run_folder()) is None:
            raise WorkbenchError("This needs a stored run. `workbench import` stores a file.")
        return folder

    def _stored_run(self) -> Run:
        return open_folder(self._folder()).run

    def _with_suite(self, go: Callable[[Workspace, Path, list[Run]], object]) -> None:
        def opened(runs: list[Run]) -> None:
            def then(workspace: Workspace, folder: Path) -> None:
                go(workspace, folder, runs)

            with self.reporting_errors():
                if runs:
                    with_suite(self, self._opened_in, runs[0], then)
                else:
                    with_any_suite(self, self.workspace(), then)

        self.in_background(self.runs_in_view, opened)
