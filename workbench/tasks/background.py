"""A run in a process of its own, which outlives the screen that started it."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from typing import Self

from workbench.errors import WorkbenchError
from workbench.records.run import Run
from workbench.tasks.channel import read_news
from workbench.tasks.suites import suite_of
from workbench.workspace.root import Workspace

# -P, so that a folder named workbench in the workspace cannot stand in for this package.
_PROGRAM = (sys.executable, "-P", "-m", "workbench.cli.background_main")


class BackgroundRun:
    """A `workbench run` or `workbench resume` under way, and what it has told of itself."""

    def __init__(
        self, workspace: Workspace, arguments: Sequence[str], environment: Mapping[str, str] | None = None
    ) -> None:
        self._channel = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as this object
        descriptor = self._channel.fileno()
        self._process = subprocess.Popen(
            [*_PROGRAM, str(descriptor), *arguments],
            cwd=workspace.root,
            env={**os.environ, **(environment or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[descriptor],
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
        switches: Sequence[str] = (),
    ) -> Self:
        """`flags` are those of `workbench run`, each a name and a value. An empty value leaves it out."""
        written = [f"--{name}={value}" for name, value in [("agent", agent), *flags] if value]
        written += [f"--{switch}" for switch in switches]
        return cls(workspace, ["run", *written, "--", suite], environment)

    @classmethod
    def rerun(cls, workspace: Workspace | None, run: Run, scenario: str) -> Self:
        """One scenario of a run, as a new run."""
        home = suite_of(workspace, run).workspace
        if run.manifest.agent is None or run.manifest.from_ref:
            raise WorkbenchError(
                f"{run.name} was not run by an agent of this working tree, so it cannot be rerun here."
            )
        flags = [("only", scenario), ("name", f"{run.name}-rerun"), ("model", run.manifest.asked_model or "")]
        return cls.start(home, run.manifest.suite or "", run.manifest.agent, flags)

    @classmethod
    def resume(cls, workspace: Workspace, run_id: str) -> Self:
        return cls(workspace, ["resume", "--", run_id])

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def run_id(self) -> str | None:
        """None until the run is stored. Of a paired run's two arms, it is the candidate."""
        return read_news(self._channel.fileno()).run_id

    def failure(self) -> str | None:
        """Why the command failed, if it did. A regression or a refusal is no failure."""
        return read_news(self._channel.fileno()).failure
