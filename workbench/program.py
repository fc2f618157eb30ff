"""Whether this process is the workbench's own, or that of a program which calls the Python API.

Signal handlers and the garbage collector belong to the whole process, so they are touched only in the first.
"""

_owns_process = False


def take_process() -> None:
    """Only the command's entry point calls this."""
    global _owns_process
    _owns_process = True


def owns_process() -> bool:
    return _owns_process
