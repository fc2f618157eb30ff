"""The keys that Runs and Compare share: controlling a run, and going to its suite's screens."""

from collections.abc import Callable
from pathlib import Path

from textual.binding import Binding

from workbench.errors import WorkbenchError
from workbench.tasks.background import BackgroundRun
from workbench.tasks.labelling import open_label_queue
from workbench.tasks.open_run import open_folder
from workbench.tasks.pinning import Pinned, pin_run
from workbench.tasks.stopping import request_stop
from workbench.tasks.suites import evident_suite_folder
from workbench.tasks.workspaces import Workspace, load_workspace
from workbench.tui.launcher import follow
from workbench.tui.page import Page
from workbench.tui.screens.calibration import CalibrationScreen
from workbench.tui.screens.dialogs import ChoiceDialog
from workbench.tui.screens.health import HealthScreen
from workbench.tui.screens.label import LabelScreen
from workbench.tui.screens.review import ReviewScreen


def workspace_keys(*shown: str) -> list[Binding]:
    keys = (
        ("p", "pin", "Pin", "Pin the run as the baseline for its suite and model"),
        ("x", "stop", "Stop", "Stop the live run; it can be resumed"),
        ("r", "resume", "Resume", "Redo the run's missing and errored trials"),
        ("h", "health", "Health", "Find faults of the suite itself"),
        ("l", "label", "Label", "Label traces by hand, to measure the judge"),
        ("C", "calibrate", "Calibrate", "See how well the judge agrees with the labels"),
        ("R", "review", "Review", "Edit the grading, and see what flips"),
    )
    return [Binding(key, action, name, show=key in shown, tooltip=about) for key, action, name, about in keys]


class WorkspacePage(Page):
    """A page with a run in view. Each kind says which, through `run_folder` and `suite_name`."""

    def __init__(self, workspace: Workspace | None) -> None:
        super().__init__()
        self._root = workspace.root if workspace else None

    def run_folder(self) -> Path | None:
        raise NotImplementedError

    def suite_name(self) -> str | None:
        raise NotImplementedError

    def workspace(self) -> Workspace:
        """Read afresh, since workbench.toml may be edited while the app is open."""
        if self._root is None:
            raise WorkbenchError(
                "This needs a workspace. Make one with `workbench init`, and import the file there."
            )
        return load_workspace(self._root)

    def action_pin(self) -> None:
        def pin() -> Pinned:
            return pin_run(self.workspace(), open_folder(self._folder()).run)

        def tell(pinned: Pinned) -> None:
            self.say(" ".join([pinned.message, *pinned.warnings]))

        self.in_background(pin, tell)

    def action_stop(self) -> None:
        with self.reporting_errors():
            request_stop(self._folder())
            self.say("Stopping. Press r to resume it.")

    def action_resume(self) -> None:
        with self.reporting_errors():
            follow(self, BackgroundRun.resume(self.workspace(), self._folder().name))
            self.say("Resuming its missing and errored trials.")

    def action_health(self) -> None:
        self._with_suite(lambda workspace, folder: self.app.push_screen(HealthScreen(workspace, folder)))

    def action_calibrate(self) -> None:
        self._with_suite(lambda workspace, folder: self.app.push_screen(CalibrationScreen(workspace, folder)))

    def action_review(self) -> None:
        self._with_suite(lambda workspace, folder: self.app.push_screen(ReviewScreen(workspace, folder)))

    def action_label(self) -> None:
        def start(workspace: Workspace, folder: Path) -> None:
            self.in_background(
                lambda: open_label_queue(workspace, folder),
                lambda queue: self.app.push_screen(LabelScreen(workspace, queue)),
            )

        self._with_suite(start)

    def _folder(self) -> Path:
        if (folder := self.run_folder()) is None:
            raise WorkbenchError("This needs a stored run. `workbench import` stores a file.")
        return folder

    def _with_suite(self, go: Callable[[Workspace, Path], object]) -> None:
        with self.reporting_errors():
            workspace = self.workspace()
            if folder := evident_suite_folder(workspace, self.suite_name()):
                go(workspace, folder)
                return
            names = workspace.suite_names()

            def chosen(index: int | None) -> None:
                if index is not None:
                    go(workspace, workspace.suite_folder(names[index]))

            self.app.push_screen(ChoiceDialog("Which suite?", [(name, "") for name in names]), chosen)
