"""What a command's exit code says. Scripts rely on these numbers."""

OK = 0
"""An improvement, or no reliable change. For a command that gives no verdict, that it did its work."""
WORSE = 1
"""A regression, a guardrail alarm, or a figure below the least that was asked for."""
CANNOT_COMPARE = 2
"""The comparison is refused or has no baseline, or the figure to be checked is unmeasured."""
FAILED = 3
"""The command itself failed."""
INTERRUPTED = 130
