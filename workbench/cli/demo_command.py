import shutil
import sys
from pathlib import Path
from shlex import quote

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
    warn(f"Go on with: cd {quote(str(folder))} && {_program()} run warehouse --agent rewrite", "")
    if demo.has_support(workspace):
        command = f"{_program()} compare {demo.SUPPORT_CANDIDATE.agent}"
        warn(f"Then see a support agent that says the right thing and does the wrong one: {command}", "")


def _program() -> str:
    program = "workbench"
    if not shutil.which(program):
        program = str(Path(sys.executable).with_name(program))
    return quote(program)
