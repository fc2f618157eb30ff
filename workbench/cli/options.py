"""Flags that several commands share."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

import click

from workbench.errors import WorkbenchError

Command = Callable[..., int | None]
POSITIVE = click.IntRange(min=1)
_SCALE_WORDS = {"fraction": "1", "fractions": "1", "points": "100", "percent": "100"}

as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
concurrency = click.option("--concurrency", type=POSITIVE, help="Trials at a time.")
dask = click.option("--dask", metavar="ADDRESS", help="Run the trials on this dask.distributed scheduler.")


def runs(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[Any]:
    """Completes a stored run, or else leaves it to the shell to complete a file."""
    from click.shell_completion import CompletionItem

    from workbench.tasks.completion import complete_name

    return complete_name("run", typed) or [CompletionItem(typed, type="file")]


def suites(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    from workbench.tasks.completion import complete_name

    return complete_name("suite", typed)


def agents(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    from workbench.tasks.completion import complete_name

    return complete_name("agent", typed)


baseline = click.option(
    "--baseline", metavar="RUN", shell_complete=runs, help="Compare with this, not the pin."
)


def _column_roles(
    _context: click.Context, _parameter: click.Parameter, given: tuple[str, ...]
) -> dict[str, str]:
    headers = {}
    for assignment in given or ():
        if "=" not in assignment:
            raise click.BadParameter("write it as ROLE=HEADER, as in score=correct.")
        role, _, header = assignment.partition("=")
        headers[role.strip().lower()] = header
    return headers


def _scale(_context: click.Context, _parameter: click.Parameter, given: str | None) -> float | None:
    if given is None:
        return None
    with suppress(ValueError):
        full_score = float(_SCALE_WORDS.get(given, given))
        if 0 < full_score < float("inf"):
            return full_score
    raise click.BadParameter("give the score that means full marks, such as 1, 5 or 100.")


columns = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="ROLE=HEADER",
    callback=_column_roles,
    help="Name a table's column.",
)


def _with(options: list[Callable[[Command], Command]], command: Command) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


def importing(command: Command) -> Command:
    """Gives the command `imports`."""

    @wraps(command)
    def gathered(**given: Any) -> int | None:
        from workbench.tasks.open_run import ImportOptions

        names = ("suite", "model", "score", "cluster_by", "scale", "columns")
        imports = ImportOptions(**{name: given.pop(name) for name in names})
        return command(imports=imports, **given)

    options: list[Callable[[Command], Command]] = [
        click.option("--suite", help="For a file: the suite that it is a run of."),
        click.option("--model", help="For a file: the agent's model, or which of its models to take."),
        click.option("--score", metavar="NAME", help="For a file: which scorer or column is the score."),
        click.option(
            "--cluster-by", multiple=True, metavar="KEY", help="For a file: metadata that joins scenarios."
        ),
        click.option(
            "--scale", metavar="FULL", callback=_scale, help="For a file: the score that means 100 points."
        ),
        columns,
    ]
    return _with(options, gathered)


def comparing(command: Command) -> Command:
    """Gives the command `options`."""

    @wraps(command)
    def gathered(target: tuple[str, ...], **given: Any) -> int | None:
        from workbench.tasks.choosing import CompareOptions

        names = ("method", "margin", "scope", "max_rise", "allow_partial")
        options = CompareOptions(targets=tuple(target or ()), **{name: given.pop(name) for name in names})
        return command(options=options, **given)

    options: list[Callable[[Command], Command]] = [
        click.option(
            "--margin",
            metavar="POINTS",
            callback=_margin,
            help="Pass only what is shown to be no more than this much worse; or none.",
        ),
        click.option(
            "--scope",
            type=click.Choice(["similar", "suite"]),
            help="Ask about scenarios like these (the default), or exactly these.",
        ),
        click.option(
            "--max-rise",
            multiple=True,
            metavar="DRIVER=PERCENT",
            callback=_rises,
            help="Exit 1 if cost, input_tokens, output_tokens, round_trips or tool_seconds rises by more.",
        ),
        click.option(
            "--method", type=click.Choice(["auto", "bootstrap", "calibrated"]), help="Which interval decides."
        ),
        click.option("--target", multiple=True, metavar="TAG", help="A tag that the change aimed at."),
        click.option(
            "--allow-partial", is_flag=True, help="Compare even if too little is graded in both runs."
        ),
    ]
    return _with(options, gathered)


def _margin(_context: click.Context, _parameter: click.Parameter, given: str | None) -> float | None:
    if given is None:
        return None
    if given == "none":
        from workbench.compare.options import NO_MARGIN

        return NO_MARGIN
    with suppress(ValueError):
        if 0 < float(given) <= 100:
            return float(given)
    raise click.BadParameter("give the points that may be lost, above 0 and up to 100, as in --margin 5.")


def _rises(_context: click.Context, _parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, float]:
    limits = {}
    for assignment in given or ():
        driver, _, written = assignment.partition("=")
        try:
            percent = float(written.removesuffix("%"))
        except ValueError:
            percent = -1
        if not 0 <= percent < float("inf"):
            raise click.BadParameter("write it as DRIVER=PERCENT, as in cost=20.")
        limits[driver.strip().replace("-", "_")] = percent
    return limits


def _dollars(_context: click.Context, _parameter: click.Parameter, given: str | None) -> float | None:
    if given is None:
        return None
    with suppress(ValueError):
        amount = float(given.removeprefix("$"))
        if 0 < amount < float("inf"):
            return amount
    raise click.BadParameter("give an amount above 0, as in --max-cost 2.50.")


max_cost = click.option(
    "--max-cost",
    metavar="DOLLARS",
    callback=_dollars,
    help="Stop, resumable, before spending more than this.",
)


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def require_terminal(instead: str) -> None:
    if not has_terminal():
        raise WorkbenchError(f"This opens the TUI, which needs a terminal. Without one, use {instead}.")
