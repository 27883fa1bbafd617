"""Lets a plain workflow function wait as a coroutine does, on a stack of its own."""

import asyncio
from collections.abc import Callable
from typing import Any

from greenlet import getcurrent, greenlet

from ..drivers import BlockingDriver, Pending


async def on_fiber(function: Callable[..., Any], *arguments: object) -> Any:
    """Calls `function`, and awaits on its behalf whatever it blocks on."""
    fiber = greenlet(function)
    handed = fiber.switch(*arguments)
    while not fiber.dead:
        try:
            value = await handed
        except (Exception, asyncio.CancelledError) as error:  # noqa: BLE001
            handed = fiber.throw(type(error), error, error.__traceback__)
        else:
            handed = fiber.switch(value)
    return handed


def _block(work: Pending[Any]) -> Any:
    parent = getcurrent().parent
    # Off a fiber, ctx is being misused, which `work` finds and reports before it would wait.
    return FIBERS.run(work) if parent is None else parent.switch(work)


FIBERS = BlockingDriver(_block)
