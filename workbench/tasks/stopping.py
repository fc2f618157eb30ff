"""Stopping a live run, whichever process is running it."""

from workbench.store.liveness import request_stop

__all__ = ["request_stop"]
