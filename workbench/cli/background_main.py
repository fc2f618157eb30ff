"""The entry point of a background run: the channel's descriptor, and then the arguments of `workbench`.

It is an argument and no environment variable, so an agent that itself calls `workbench` knows nothing of it.
"""

import sys

from workbench.cli import main
from workbench.tasks import channel

if __name__ == "__main__":
    channel.send_to(int(sys.argv.pop(1)))
    main()
