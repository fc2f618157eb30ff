"""Driving the real app."""

import asyncio
import time

from textual.notifications import Notify

from workbench.tasks.run_report import choose_runs
from workbench.tui.app import WorkbenchApp
from workbench.workspace.root import find_workspace


def app_on(space, *references):
    workspace = find_workspace(space.root)
    return (
        WorkbenchApp.comparing(workspace, choose_runs(workspace, *map(str, references)))
        if references
        else WorkbenchApp(workspace)
    )


class Driver:
    def __init__(self, pilot, told=()):
        self.pilot, self.app, self._told = pilot, pilot.app, told

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def settle(self):
        """Wait until no work is under way, also work that finished work sets off."""
        for _ in range(2):
            await self.pilot.pause(0)
            while any(not worker.is_finished for worker in self.app.workers):
                await asyncio.sleep(0.01)
        await self.pilot.pause(0)

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.settle()

    async def type(self, text):
        await self.pilot.press(*text)
        await self.settle()

    async def until(self, *conditions, seconds=40):
        """Wait until all hold at once. A text is looked for on the screen, whose panes paint apart."""
        deadline = time.monotonic() + seconds
        while not all(each in self.text if isinstance(each, str) else each() for each in conditions):
            assert time.monotonic() < deadline, f"{conditions!r} never held:\n{self.text}"
            await self.pilot.pause(0.03)

    async def until_told(self, words):
        """The toast with these words. It may have left the screen by now, as toasts expire."""
        await self.until(lambda: any(words in message for message in self._told))
        return next(message for message in self._told if words in message)


def drive(app, size=(120, 40)):
    """Decorates a coroutine function, and runs it at once against the app."""

    def run(script):
        told = []

        def listen(message):
            if isinstance(message, Notify):
                told.append(message.notification.message)

        async def session():
            async with app.run_test(size=size, notifications=True, message_hook=listen) as pilot:
                driver = Driver(pilot, told)
                await driver.settle()
                await script(driver)

        asyncio.run(session())

    return run
