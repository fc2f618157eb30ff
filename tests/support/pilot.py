"""Driving the real app."""

import asyncio
import time

from textual.notifications import Notify

from workbench.tasks.choosing import choose_runs
from workbench.tui.app import WorkbenchApp
from workbench.workspace.root import find_workspace


def app_on(space, *references):
    workspace = find_workspace(space.root)
    if not references:
        return WorkbenchApp(workspace)
    names = [str(reference) for reference in references]
    return WorkbenchApp.comparing(workspace, choose_runs(workspace, *names))


class Driver:
    def __init__(self, pilot, told=()):
        self.pilot = pilot
        self.app = pilot.app
        self._told = told

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def settle(self, seconds=60):
        """Wait until no work is under way, also work that finished work sets off."""
        deadline = time.monotonic() + seconds
        for _ in range(2):
            await self.pilot.pause(0)
            while busy := [worker for worker in self.app.workers if not worker.is_finished]:
                assert time.monotonic() < deadline, f"{busy} never finished:\n{self.text}"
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
        while not all(self._holds(condition) for condition in conditions):
            assert time.monotonic() < deadline, f"{conditions!r} never held:\n{self.text}"
            await self.pilot.pause(0.03)

    def _holds(self, condition):
        if isinstance(condition, str):
            return condition in self.text
        return condition()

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
