"""A trial's own state: copying a fixture, and storing, rebuilding, comparing and showing what became of it.

All of it blocks. On an event loop, call functions through `asyncio.to_thread`, and enter context managers
through `workbench.system.loop.in_thread`.
"""
