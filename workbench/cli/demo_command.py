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
    from workbench.cli.output import show_run
    from workbench.report.printer import warn
    from workbench.tasks import demo

    warn(f"Running the simulated baselines in {folder} …", "")
    workspace = demo.prepare_demo(folder)
    if no_tui or as_json or not options.has_terminal():
        show_run(demo.run_demo_candidate(workspace), as_json=as_json)
    else:
        from workbench.tui.app import WorkbenchApp

        WorkbenchApp.comparing(workspace, demo.start_demo_candidate(workspace)).launch()
    warn(f"Go on with: {_next_command(folder)}", "")


def _next_command(folder: Path) -> str:
    from shlex import quote

    program = "workbench"
    if not shutil.which(program):
        program = str(Path(sys.executable).with_name(program))
    return f"cd {quote(str(folder))} && {quote(program)} run warehouse --agent rewrite"
