"""Stopping a live run, whichever process is running it."""

from workbench.store.liveness import check_running, request_stop

__all__ = ["check_running", "request_stop"]
