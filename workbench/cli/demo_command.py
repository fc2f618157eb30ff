import shutil
import sys
from pathlib import Path

import click

from workbench.cli import options


@click.command("demo")
@click.argument(
    "folder", metavar="[DIR]", type=click.Path(path_type=Path, file_okay=False), default="workbench-demo"
)
@click.option("--no-tui", is_flag=True, help="Print the comparison instead.")
@options.as_json
def command(folder: Path, no_tui: bool, as_json: bool) -> None:
    """Watch a regression appear, with simulated agents and no key."""
    from shlex import quote

    from workbench.cli.output import show_run
    from workbench.report.printer import warn
    from workbench.tasks import demo as scaffold

    warn(f"Running the simulated baselines in {folder} …", "")
    workspace = scaffold.prepare_demo(folder)
    if no_tui or as_json or not options.has_terminal():
        show_run(scaffold.run_demo_candidate(workspace), as_json)
    else:
        from workbench.tui.app import WorkbenchApp

        WorkbenchApp.comparing(workspace, scaffold.start_demo_candidate(workspace)).launch()
    program = (
        "workbench" if shutil.which("workbench") else quote(str(Path(sys.executable).with_name("workbench")))
    )
    warn(f"Go on with: cd {quote(str(folder))} && {program} run warehouse --agent rewrite", "")
