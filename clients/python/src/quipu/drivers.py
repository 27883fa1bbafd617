"""Offers logic that is written once, as coroutines, both blocking and to asyncio.

The logic waits only through `Driver.wait`. Under a blocking driver that call blocks and never
yields, so the whole coroutine runs to its end on the caller's stack, with no event loop.
"""

import asyncio
import functools
import os
import threading
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, overload

from .errors import QuipuError


class Blocking:
    """Marks a type whose calls block, as in `Book[Blocking]`."""


class Async:
    """Marks a type whose calls are awaited, as in `Book[Async]`."""


Mode = TypeVar("Mode", bound=Blocking | Async)
P = ParamSpec("P")
T = TypeVar("T")
Pending = Coroutine[Any, Any, T]


class Driver:
    """Leaves the logic to be awaited by its caller."""

    def run(self, logic: Pending[Any]) -> Any:
        return logic

    def iterate(self, logic: AsyncGenerator[Any, None]) -> Any:
        return logic

    async def wait(self, work: Pending[T]) -> T:
        return await work

    async def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        """Calls a user's function, which is of this driver's flavour."""
        value = function(*arguments)
        return await value if hasattr(value, "__await__") else value


class BlockingDriver(Driver):
    def __init__(self, block: Callable[[Pending[Any]], Any]) -> None:
        self.block = block

    def run(self, logic: Pending[Any]) -> Any:
        try:
            logic.send(None)
        except StopIteration as end:
            return end.value
        raise AssertionError("the logic waited for something behind its driver's back")

    def iterate(self, logic: AsyncGenerator[T, None]) -> Generator[T, None, None]:
        while True:
            try:
                yield self.run(logic.asend(None))
            except StopAsyncIteration:
                return

    async def wait(self, work: Pending[T]) -> T:
        value: T = self.block(work)
        return value

    async def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        value = function(*arguments)
        if asyncio.iscoroutine(value):
            value.close()
            raise QuipuError("invalid", "blocking code cannot await: give it a plain function")
        return value


class LoopThread:
    """An event loop on a daemon thread, which starts at its first use in each process."""

    def __init__(self, name: str) -> None:
        self._name = name
        # A forked child holds on to its parent's loop, since closing that would disturb the parent.
        self._loops: dict[int, asyncio.AbstractEventLoop] = {}

    def block(self, work: Pending[T]) -> T:
        outcome = asyncio.run_coroutine_threadsafe(work, self._loop())
        try:
            return outcome.result()
        finally:
            outcome.cancel()

    def _loop(self) -> asyncio.AbstractEventLoop:
        process = os.getpid()
        if process not in self._loops:
            loop = asyncio.new_event_loop()
            if self._loops.setdefault(process, loop) is loop:
                threading.Thread(target=loop.run_forever, name=self._name, daemon=True).start()
            else:
                loop.close()
        return self._loops[process]


AWAITED = Driver()
REQUESTS = BlockingDriver(LoopThread("quipu requests").block)
# Users' code runs on this loop, so it is not the one that their blocking requests need.
FLOWS = BlockingDriver(LoopThread("quipu flows").block)


class Driven(Generic[Mode]):
    """An object whose `@operation` and `@stream` methods take its driver's flavour."""

    _driver: Driver


class _Method:
    def __init__(self, logic: Callable[..., Any], drive: Callable[[Driver, Any], Any]) -> None:
        @functools.wraps(logic)
        def driven(owner: Driven[Any], /, *arguments: object, **options: object) -> Any:
            return drive(owner._driver, logic(owner, *arguments, **options))

        self._function: Any = driven


class operation(_Method, Generic[P, T]):
    """Makes a coroutine method block, or be awaited, as its object's driver has it."""

    def __init__(self, logic: Callable[Concatenate[Any, P], Pending[T]]) -> None:
        super().__init__(logic, lambda driver, begun: driver.run(begun))

    @overload
    def __get__(self, owner: Driven[Blocking], kind: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, owner: Driven[Async], kind: type) -> Callable[P, Pending[T]]: ...
    @overload
    def __get__(self, owner: None, kind: type) -> Self: ...
    def __get__(self, owner: object, kind: type) -> Any:
        return self._function.__get__(owner, kind)


class stream(_Method, Generic[P, T]):
    """Makes an asynchronous generator serve `for`, or `async for`, as its object's driver has it."""

    def __init__(self, logic: Callable[Concatenate[Any, P], AsyncGenerator[T, None]]) -> None:
        super().__init__(logic, lambda driver, begun: driver.iterate(begun))

    @overload
    def __get__(
        self, owner: Driven[Blocking], kind: type
    ) -> Callable[P, Generator[T, None, None]]: ...
    @overload
    def __get__(self, owner: Driven[Async], kind: type) -> Callable[P, AsyncGenerator[T, None]]: ...
    @overload
    def __get__(self, owner: None, kind: type) -> Self: ...
    def __get__(self, owner: object, kind: type) -> Any:
        return self._function.__get__(owner, kind)
