"""Spells each use of `ctx`, or of a transaction's `tx`, as an operation."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any, Generic, TypeVar, cast, overload

from ..drivers import Async, Blocking, Driven, Driver, Mode, Pending, T, operation
from ..spelling import Duration, duration_text, present
from ..store import Document, JsonPatch
from .definition import Flow, Input, Output, spelled_name
from .fibers import FIBERS, on_fiber
from .invocation import Invocation, Work
from .protocol import value_text, well_formed
from .step import Retry, StepInfo

_Json = TypeVar("_Json", bound=Mapping[str, object] | Sequence[object] | Decimal | float | None)
_EPOCH = datetime.fromtimestamp(0, UTC)


def work_of(body: Callable[[Any], Any], retry: Retry | None) -> Work:
    if not callable(body):
        raise TypeError("a body must be a function: write it like lambda step: book(step.key)")
    return Work(body, retry.fields() if retry else None)


class _Opener(Driven[Mode]):
    def __init__(
        self,
        driver: Driver,
        invocation: Invocation,
        transaction: int | None = None,
        name: str | None = None,
    ) -> None:
        self._driver = driver
        self._invocation = invocation
        self._transaction = transaction
        self._name = name

    async def _open(
        self, kind: str, name: str | None = None, work: Work | None = None, **fields: object
    ) -> Any:
        name = self._name if name is None else name
        opening = present(kind=kind, name=name and well_formed(name), transaction=self._transaction)
        return await self._driver.wait(self._invocation.perform(opening | present(**fields), work))


class FlowStore(_Opener[Mode], Generic[Mode, Document]):
    """A store, each of whose operations happens exactly once."""

    @operation
    async def get(self, key: str) -> Document | None:
        return cast(Document | None, await self._open("get", key=key))

    @operation
    async def put(self, key: str, document: Document) -> None:
        await self._open("put", key=key, value=value_text(document))

    @operation
    async def patch(self, key: str, patch: JsonPatch) -> Document:
        return cast(Document, await self._open("patch", key=key, value=value_text(patch)))

    @operation
    async def merge(self, key: str, patch: object) -> Document:
        return cast(Document, await self._open("merge", key=key, value=value_text(patch)))

    @operation
    async def delete(self, key: str) -> None:
        await self._open("delete", key=key)


class FlowQueue(_Opener[Mode]):
    """A queue, each of whose operations happens exactly once."""

    @operation
    async def push(self, value: object) -> None:
        """The message is the value's JSON text."""
        await self._open("push", value=value_text(value))

    @operation
    async def ack(self, receipt: str) -> None:
        await self._open("ack", key=receipt)


class FlowOperations(_Opener[Mode]):
    """What a workflow can do, in a transaction or outside one."""

    @overload
    def step(
        self: "FlowOperations[Blocking]",
        name: str,
        body: Callable[[StepInfo[Blocking]], T],
        *,
        retry: Retry | None = None,
    ) -> T: ...
    @overload
    def step(
        self: "FlowOperations[Async]",
        name: str,
        body: Callable[[StepInfo[Async]], Awaitable[T]],
        *,
        retry: Retry | None = None,
    ) -> Pending[T]: ...
    @overload
    def step(
        self: "FlowOperations[Async]",
        name: str,
        body: Callable[[StepInfo[Async]], _Json],
        *,
        retry: Retry | None = None,
    ) -> Pending[_Json]: ...
    def step(self, name: str, body: Callable[[Any], Any], *, retry: Retry | None = None) -> Any:
        """Runs a body and records its result, which comes back as JSON gives it."""
        return self._driver.run(self._open("step", name, work_of(body, retry)))

    @operation
    async def sleep(self, duration: Duration) -> None:
        await self._open("sleep", duration=duration_text(duration))

    @operation
    async def signal(self, name: str, *, timeout: Duration | None = None) -> Any:
        """Gives the signal's value, or None after the timeout."""
        return await self._open("signal", name, duration=duration_text(timeout))

    @operation
    async def now(self) -> datetime:
        """Log time, to the millisecond."""
        return _EPOCH + timedelta(milliseconds=await self._open("now"))

    @operation
    async def random(self) -> float:
        """A number in [0, 1)."""
        return float(await self._open("random"))

    @overload
    def call(
        self: "FlowOperations[Blocking]", flow: Flow[Input, Output], input: Input
    ) -> Output: ...
    @overload
    def call(
        self: "FlowOperations[Async]", flow: Flow[Input, Output], input: Input
    ) -> Pending[Output]: ...
    @overload
    def call(self, flow: str, input: object) -> Any: ...
    def call(self, flow: Flow[Any, Any] | str, input: object) -> Any:
        """Starts a child run, and gives its result."""
        return self._driver.run(self._open("call", spelled_name(flow), value=value_text(input)))

    @operation
    async def send(self, flow: Flow[Any, Any] | str, input: object) -> str:
        """Starts a child run, and gives its id at once."""
        return str(await self._open("send", spelled_name(flow), value=value_text(input)))

    @operation
    async def lock(self, name: str, *, timeout: Duration | None = None) -> bool:
        """Gives False after the timeout."""
        return bool(await self._open("lock", name, duration=duration_text(timeout)))

    @operation
    async def unlock(self, name: str) -> None:
        await self._open("unlock", name)

    def store(self, name: str) -> FlowStore[Mode, Any]:
        return FlowStore(self._driver, self._invocation, self._transaction, name)

    def queue(self, name: str) -> FlowQueue[Mode]:
        return FlowQueue(self._driver, self._invocation, self._transaction, name)

    @operation
    async def gather(self, *branches: Callable[[], Any]) -> list[Any]:
        """Runs functions of workflow code in parallel, and gives their results in order."""

        async def all_of() -> list[Any]:
            return await asyncio.gather(*map(self._branch, branches))

        return await self._driver.wait(all_of())

    @operation
    async def race(self, *branches: Callable[[], Any]) -> tuple[int, Any]:
        """Gives the index and the result of the first to end. The others go on."""

        async def first_of() -> tuple[int, Any]:
            tasks = [asyncio.create_task(self._branch(each)) for each in branches]
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            return next((index, task.result()) for index, task in enumerate(tasks) if task.done())

        return await self._driver.wait(first_of())

    def _branch(self, code: Callable[..., Any], *arguments: object) -> Pending[Any]:
        """Workflow code as a coroutine, whichever its flavour."""
        call = on_fiber if self._driver is FIBERS else self._driver.call
        return call(code, *arguments)
