"""What a worker and an endpoint both hold for their executions."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ..drivers import Pending
from ..errors import QuipuError
from ..spelling import Fields
from ..transport import Transport
from .definition import Flow


def no_such_flow(task: Fields, color: str) -> QuipuError:
    named = f"'{task['flow']}@{color}' at version '{task.get('version', '')}'"
    return QuipuError("absent", f"there is no flow {named} here: add it to the list of flows")


class Host:
    def __init__(
        self,
        flows: Iterable[Flow[Any, Any]],
        transport: Callable[[], Transport],
        threads: int,
        keep: int,
    ) -> None:
        self.flows = list(flows)
        self.transport = transport
        self.keep = keep
        self.threads = ThreadPoolExecutor(threads, "quipu step")
        self._tasks: set[asyncio.Task[None]] = set()

    def find(self, task: Fields, color: str) -> Flow[Any, Any] | None:
        """The code of the task's version, or else the code that names none."""
        name, version = task["flow"], task.get("version", "")
        named = [each for each in self.flows if (each.name, each.color) == (name, color)]
        fitting = [
            *(each for each in named if each.version == version),
            *(each for each in named if not each.version),
            *(each for each in named if not version and not each.draining),
        ]
        return fitting[0] if fitting else None

    def spawn(self, work: Pending[None]) -> asyncio.Task[None]:
        """Holds on to the task, which its loop does not."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def close(self) -> None:
        """Cancels every task. A body that has begun on a thread runs to its end."""
        for task in self._tasks:
            task.cancel()
        self.threads.shutdown(wait=False, cancel_futures=True)
