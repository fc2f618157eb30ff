"""What --dry-run prints."""

from collections.abc import Iterator

from rich.text import Text

from workbench.errors import counted
from workbench.report.grid import Column, Grid, name_width
from workbench.report.printer import Printer
from workbench.report.safe import safe
from workbench.report.styles import dollars, number
from workbench.tasks.running import Forecast, Prospect


def print_prospect(prospect: Prospect) -> None:
    cost = "an unknown cost" if prospect.cost is None else f"about {dollars(prospect.cost)}"
    out = Printer()
    out.line(
        safe(
            f"{counted(prospect.calls, 'call')} to the agent, on {counted(prospect.scenarios, 'scenario')} "
            f"of {prospect.suite}, for {cost}. Nothing was run.",
            "bold",
        )
    )
    columns = [Column("Run", name_width([each.name for each in prospect.forecasts], most=20))]
    columns += [Column("Calls", 6, right=True), Column("Model calls", 11, right=True)]
    columns += [Column(title, 9, right=True) for title in ("Agent", "Judge", "User")]
    out.grid(Grid(columns, prospect.forecasts, _cells))
    out.line()
    out.lines(_caveats(prospect))


def _cells(forecast: Forecast) -> list[Text]:
    costs = (forecast.agent_cost, forecast.judge_cost, forecast.user_cost)
    counts = [Text(f"{forecast.calls:,}"), Text(number(forecast.model_calls, 0))]
    return [safe(forecast.name), *counts, *(Text(dollars(cost)) for cost in costs)]


def _caveats(prospect: Prospect) -> Iterator[str]:
    baseline = prospect.predicted_by
    if baseline is None:
        yield "There is no baseline to predict the cost from. Pin a run, or pass --baseline."
        return
    source = f"{baseline.name}, which is simulated," if baseline.is_simulated else baseline.name
    yield f"This is what {source} took, at each model's price. A change to the agent can move it."
    if prospect.cost is None:
        yield "A cost is unknown where the baseline recorded no tokens, or a model has no price."
    request = prospect.request
    if request.until_decided or request.stop_early:
        yield "These figures are for every trial. It may stop sooner."
    if request.max_cost and prospect.cost and prospect.cost > request.max_cost:
        yield f"--max-cost would stop it after about {request.max_cost / prospect.cost:.0%} of the trials."
