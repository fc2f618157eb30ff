"""A run in a process of its own, which outlives the screen that started it."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.records.run import Run
from workbench.store import layout
from workbench.tasks import exit_codes
from workbench.workspace.root import Workspace


class BackgroundRun:
    def __init__(
        self, workspace: Workspace, arguments: Sequence[str], environment: Mapping[str, str] | None = None
    ) -> None:
        self._runs = workspace.runs
        self._known = self._folders()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as this object
        self._process = subprocess.Popen(
            # -P, so that a folder named workbench in the workspace cannot stand in for this package.
            [sys.executable, "-P", "-m", "workbench", *arguments],
            cwd=workspace.root,
            env={**os.environ, **(environment or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=self._errors,
            start_new_session=True,
        )

    @classmethod
    def start(
        cls,
        workspace: Workspace,
        suite: str,
        agent: str,
        flags: Sequence[tuple[str, str]] = (),
        environment: Mapping[str, str] | None = None,
    ) -> "BackgroundRun":
        written = [f"--{name}={value}" for name, value in [("agent", agent), *flags] if value]
        return cls(workspace, ["run", *written, "--", suite], environment)

    @classmethod
    def rerun(cls, workspace: Workspace, run: Run, scenario: str) -> "BackgroundRun":
        if run.manifest.agent is None or run.manifest.from_ref:
            raise WorkbenchError(
                f"{run.name} was not run by an agent of this working tree, so it cannot be rerun here."
            )
        flags = [("only", scenario), ("name", f"{run.name}-rerun")]
        return cls.start(workspace, run.manifest.suite or "", run.manifest.agent, flags)

    @classmethod
    def resume(cls, workspace: Workspace, run_id: str) -> "BackgroundRun":
        return cls(workspace, ["resume", "--", run_id])

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def new_run(self) -> str | None:
        return max((folder.name for folder in self._folders() - self._known), default=None)

    def failure(self) -> str | None:
        if self._process.poll() != exit_codes.FAILED:
            return None
        self._errors.seek(0)
        return self._errors.read().decode(errors="replace").strip().removeprefix("Error: ")

    def _folders(self) -> set[Path]:
        return {path.parent for path in self._runs.glob(f"[!.]*/{layout.MANIFEST}")}
