"""Cost in dollars: from the configured price, or else an offline catalogue. Unknown stays unknown."""

from collections.abc import Iterable
from functools import cache

from workbench.providers.families import families
from workbench.records.config import Price
from workbench.records.trial import Call, known_sum


def cost_of(calls: Iterable[Call], model: str | None, price: Price | None) -> float | None:
    total = known_sum(_call_cost(call, model, price) for call in calls)
    return None if total is None else round(total, 9)


def load_prices(model: str | None, price: Price | None) -> None:
    """Ahead of a run, since loading the catalogue midway would stall the calls being timed."""
    _call_cost(Call(input_tokens=0, output_tokens=0), model, price)


def _call_cost(call: Call, model: str | None, price: Price | None) -> float | None:
    if call.input_tokens is None or call.output_tokens is None:
        return None
    if price is None:
        if model and _is_listed(model):
            return _listed_cost(call, model)
        return None
    cached = min(call.cached_tokens, call.input_tokens)
    cached_price = price.input if price.cached_input is None else price.cached_input
    uncached = call.input_tokens - cached
    return (uncached * price.input + cached * cached_price + call.output_tokens * price.output) / 1e6


@cache
def _is_listed(model: str) -> bool:
    # The catalogue is slow to import, and holds no model of an unknown family.
    return bool(families(model)) and _listed_cost(Call(input_tokens=1, output_tokens=1), model) is not None


def _listed_cost(call: Call, model: str) -> float | None:
    from genai_prices import Usage, calc_price

    try:
        usage = Usage(
            input_tokens=call.input_tokens,
            output_tokens=call.output_tokens,
            cache_read_tokens=call.cached_tokens,
            cache_write_tokens=call.cache_write_tokens,
        )
        return float(calc_price(usage, model).total_price)
    except (LookupError, ValueError):
        return None
