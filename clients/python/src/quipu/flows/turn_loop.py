"""The event loop that a workflow function runs on."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextvars import Context
from typing import Any, NoReturn

NOT_AN_OPERATION = (
    "a workflow function may wait only for ctx operations: use ctx.sleep, and put I/O in ctx.step"
)
# Each round interrupts one more wait in an `except` or `finally` block.
_MOST_UNWINDING_ROUNDS = 100


class TurnLoop(asyncio.AbstractEventLoop):
    """Has no clock, I/O or threads, so its tasks interleave the same way in every replay."""

    def __init__(self) -> None:
        self._ready: deque[asyncio.Handle] = deque()
        self._tasks: dict[asyncio.Task[Any], None] = {}

    def take_turn(self) -> None:
        """Runs until every task waits. It is called from a callback of the real loop."""
        outer = asyncio._get_running_loop()
        asyncio._set_running_loop(self)
        try:
            while self._ready:
                handle = self._ready.popleft()
                if not handle.cancelled():
                    handle._run()
        finally:
            asyncio._set_running_loop(outer)

    def unwind(self) -> None:
        """Frees the tasks' stacks. One that will not end is given no further turn."""
        for _ in range(_MOST_UNWINDING_ROUNDS):
            if not self._tasks:
                return
            for task in self._tasks:
                task.cancel()
            self.take_turn()

    def is_running(self) -> bool:
        return asyncio._get_running_loop() is self

    def is_closed(self) -> bool:
        return False

    def get_debug(self) -> bool:
        return False

    def call_soon(  # type: ignore[override]
        self, callback: Callable[..., object], *arguments: Any, context: Context | None = None
    ) -> asyncio.Handle:
        self._ready.append(asyncio.Handle(callback, arguments, self, context))
        return self._ready[-1]

    def create_future(self) -> asyncio.Future[Any]:
        return asyncio.Future(loop=self)

    def create_task(self, coro: Any, **options: Any) -> asyncio.Task[Any]:
        task = asyncio.Task(coro, loop=self, **options)
        self._tasks[task] = None
        task.add_done_callback(self._tasks.pop)
        return task

    def call_exception_handler(self, context: dict[str, Any]) -> None:
        """A failed operation that nobody awaited is in the run's history, and needs no log."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise RuntimeError(NOT_AN_OPERATION)

    time = getaddrinfo = create_connection = _refuse
    call_later = call_at = run_in_executor = _refuse  # type: ignore[assignment]
