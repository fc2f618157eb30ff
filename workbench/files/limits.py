"""Bounds on what is read, set well above real use so that only a runaway file meets them."""

from pathlib import Path

from workbench.errors import WorkbenchError

MEGABYTE = 1024 * 1024
FILE_BYTES = 1024 * MEGABYTE
UNPACKED_BYTES = 4096 * MEGABYTE
MEMBER_BYTES = 256 * MEGABYTE
NESTING = 100
TRIALS = 1_000_000


def check_size(place: Path | str, size: int, limit: int, what: str = "holds") -> None:
    if size > limit:
        raise WorkbenchError(
            f"{place} {what} {size // MEGABYTE:,} MB, over the limit of {limit // MEGABYTE:,} MB. "
            "Split it, or export only its scores as a table."
        )


def check_trials(place: Path | str, trials: int) -> None:
    if trials > TRIALS:
        raise WorkbenchError(f"{place} has more than {TRIALS:,} trials, which is the limit. Split it.")
