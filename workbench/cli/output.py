"""How commands end."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.report.payloads.run import run_payload
from workbench.report.printer import print_json, warn, warn_all, write_out
from workbench.report.text import print_report
from workbench.tasks.exporting import save_table
from workbench.tasks.run_report import RunReport

if TYPE_CHECKING:
    from workbench.tasks.running import Watcher


def show_run(report: RunReport, *, as_json: bool, every_scenario: bool = False) -> None:
    if as_json:
        payload = run_payload(report)
        print_json(payload)
        warn_all(payload["notes"])
    else:
        print_report(report, every_scenario)


def _warn_before_run(warning: str) -> None:
    warn(f"Warning: {warning}")


def write_table(text: str, form: str, output: Path | None, inputs: Iterable[Path] = ()) -> None:
    """To standard output, unless a file is named. `inputs` are the files that the command read."""
    if output is None:
        write_out(text)
    else:
        save_table(text, form, output, inputs)
        warn(f"Wrote {output}.", "")


@contextmanager
def watched_run() -> Iterator["Watcher"]:
    """A progress bar, the run's id for a screen that started it, and the way to go on after Ctrl-C."""
    from workbench.report.progress import progress_bar
    from workbench.tasks import channel
    from workbench.tasks.running import Watcher, resume_command

    started: list[str] = []
    try:
        with progress_bar() as bar:

            def on_start(run_id: str, trials: int) -> None:
                started.append(run_id)
                channel.send_run_id(run_id)
                bar.set(0, trials)

            yield Watcher(on_start=on_start, on_grade=bar.count, on_warning=_warn_before_run)
    except KeyboardInterrupt:
        for run_id in started:
            warn(f"Interrupted. Finished trials are kept. Continue with: {resume_command(run_id)}")
        raise
