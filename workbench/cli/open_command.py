from typing import TYPE_CHECKING

import click

from workbench.cli import options as flags

if TYPE_CHECKING:
    from workbench.tasks.choosing import CompareOptions, ImportOptions


@click.command("open")
@click.argument("run", required=False, shell_complete=flags.runs)
@flags.baseline
@flags.comparing
@flags.importing
def command(
    run: str | None, baseline: str | None, options: "CompareOptions", imports: "ImportOptions"
) -> None:
    """Open the TUI, on a run or a file if one is named."""
    from workbench.tasks.choosing import choose_runs
    from workbench.tasks.workspaces import find_workspace, require_workspace
    from workbench.tui.app import WorkbenchApp

    if run is None:
        if baseline:
            raise click.UsageError("--baseline needs a RUN to compare with it.")
        app = WorkbenchApp(require_workspace())
    else:
        workspace = find_workspace()
        app = WorkbenchApp.comparing(workspace, choose_runs(workspace, run, baseline, imports, options))
    flags.require_terminal("`workbench compare`, `show` or `runs`")
    app.launch()
