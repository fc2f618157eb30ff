"""The program that ends what the workbench started, once the workbench has gone, however it went.

It reads `+GROUP` for each process group that starts and `-GROUP` for each that has been ended. Its input
closes when the workbench dies, even of SIGKILL. It runs as a script, and imports nothing of the workbench.
"""

import os
import signal
import sys
from contextlib import suppress


def main() -> None:
    groups: set[int] = set()
    for line in sys.stdin:
        group = int(line[1:])
        if line.startswith("+"):
            groups.add(group)
        else:
            groups.discard(group)
    for group in groups:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL)


if __name__ == "__main__":
    main()
