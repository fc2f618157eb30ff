"""A Dask scheduler and two workers, as processes on loopback."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

from tests.support.space import wait_until


@contextmanager
def running_cluster(folder, **worker_environment):
    """Gives the scheduler's address and the workers' processes. Each worker has its name in WORKER."""
    from distributed import Client

    started = []
    scheduler_file = folder / "scheduler.json"

    def start(module, *arguments, **environment):
        command = [sys.executable, "-m", f"distributed.cli.{module}", "--host", "127.0.0.1"]
        command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", *map(str, arguments)]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        started.append(subprocess.Popen(command, cwd=folder, env=os.environ | environment, **quiet))

    try:
        start("dask_scheduler", "--port", 0, "--scheduler-file", scheduler_file)
        wait_until(lambda: scheduler_file.exists() and scheduler_file.read_text().endswith("}"), 60)
        address = json.loads(scheduler_file.read_text())["address"]
        for name in "12":
            options = ["--no-nanny", "--nthreads", 2, "--local-directory", folder / name]
            start("dask_worker", address, *options, WORKER=name, **worker_environment)
        with Client(address) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, started[1:]
    finally:
        for process in started:
            process.kill()
            process.wait(timeout=30)
