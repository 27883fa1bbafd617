"""The `ctx` of one invocation: operations, and the transactions and compensations made of them."""

import contextlib
import itertools
from collections.abc import Awaitable, Callable, Iterator
from typing import Any, overload

from ..drivers import AWAITED, Async, Blocking, Driver, Mode, Pending, T
from ..errors import Terminal
from ..exact_json import parse_json
from .definition import Flow
from .fibers import FIBERS
from .invocation import Invocation, Work
from .operations import FlowOperations, work_of
from .protocol import value_text
from .step import Retry, StepInfo


@contextlib.contextmanager
def _ungrouped() -> Iterator[None]:
    """A task group wraps its errors, which must not make a terminal one worth a retry."""
    try:
        yield
    except ExceptionGroup as group:
        if group.split(Terminal)[1]:
            raise
        first: Exception = group
        while isinstance(first, ExceptionGroup):
            first = first.exceptions[0]
        raise first from group


class Workflow(FlowOperations[Mode]):
    def __init__(self, driver: Driver, invocation: Invocation, run_id: str) -> None:
        super().__init__(driver, invocation)
        self.run_id = run_id
        self._compensations: list[tuple[str, Work]] = []

    def undo(
        self, name: str, body: Callable[[StepInfo[Mode]], object], *, retry: Retry | None = None
    ) -> None:
        """Registers a compensation. They run in reverse if the function raises a `Terminal`."""
        self._compensations.append((name, work_of(body, retry)))

    @overload
    def transaction(
        self: "Workflow[Blocking]", body: Callable[[FlowOperations[Blocking]], T]
    ) -> T: ...
    @overload
    def transaction(
        self: "Workflow[Async]", body: Callable[[FlowOperations[Async]], Awaitable[T]]
    ) -> Pending[T]: ...
    def transaction(self, body: Callable[[Any], Any]) -> Any:
        """Runs workflow code, and the children that it calls through `tx`, as one transaction."""
        return self._driver.run(self._transact(body))

    async def _transact(self, body: Callable[[Any], Any]) -> Any:
        for number in itertools.count(1):
            position = self._invocation.next_position
            await self._open("begin", None, None, **{"try": number})
            try:
                with _ungrouped():
                    within = FlowOperations[Mode](self._driver, self._invocation, position)
                    value = await self._driver.call(body, within)
            except Terminal:
                if await self._open("abort", transaction=position):
                    continue
                raise
            try:
                await self._open("commit", transaction=position)
                return value
            except Terminal as error:
                if error.code != "conflict":
                    raise


async def run_flow(flow: Flow[Any, Any], invocation: Invocation, run_id: str, input: str) -> str:
    """Runs the function, and its compensations if it fails. Takes and gives JSON text."""
    ctx: Workflow[Any] = Workflow(FIBERS if flow.blocking else AWAITED, invocation, run_id)
    try:
        with _ungrouped():
            return value_text(await ctx._branch(flow.code, ctx, parse_json(input)))
    except Terminal:
        awaited: FlowOperations[Async] = FlowOperations(AWAITED, invocation)
        for name, work in reversed(ctx._compensations):
            with contextlib.suppress(Terminal):
                await awaited._open("undo", name, work)
        raise


FlowContext = Workflow[Blocking]
"""The `ctx` of a plain function."""

AsyncFlowContext = Workflow[Async]
"""The `ctx` of an `async` function."""
