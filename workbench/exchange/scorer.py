"""Which of a log's scores is the one that counts."""

from collections.abc import Iterable
from pathlib import Path

from workbench.errors import WorkbenchError, listed, suggest
from workbench.exchange.options import ImportOptions


def pick_scorer(path: Path, names: Iterable[str], options: ImportOptions, notes: list[str]) -> str:
    """The one asked for, or else the first. It is empty for a log that was never scored."""
    known = list(dict.fromkeys(names))
    if not known and options.score is None:
        return ""
    if not known:
        raise WorkbenchError(f"{path} has no scores. Leave out --score to read its traces as unscored.")
    if options.score is not None:
        if options.score not in known:
            raise WorkbenchError(
                f"{path} has no score named '{options.score}'. {suggest(options.score, known)}"
            )
        return options.score
    first, *others = known
    if others:
        notes.append(f"Scored by {first}; --score picks another: {listed(others, 8)}.")
    return first
