"""The two clients. One serves a whole process."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Self

from .access import Access, Context
from .channel import Channel
from .drivers import AWAITED, FLOWS, REQUESTS, Async, Blocking, Driver, Mode, operation
from .flows.definition import Flow
from .flows.host import Host
from .flows.link import ErrorHandler, Link, complain
from .flows.worker import Dispatcher, Worker
from .spelling import Duration
from .tickets import Tickets
from .transport import Transport


class Client(Access[Mode], ABC):
    """A cluster. Its own reads reflect every acknowledged write."""

    _REQUEST_DRIVER: ClassVar[Driver]
    _FLOW_DRIVER: ClassVar[Driver]

    def __init__(
        self, url: str | Sequence[str] | None = None, *, timeout: Duration = "30s"
    ) -> None:
        """`url` names the nodes, as a list or with commas: by default `QUIPU_URL`, or port 7400.

        A request is retried for `timeout`, beyond any wait. One try gets a third of that.
        """
        self.transport = Transport(url, timeout)
        self._dispatchers: set[Dispatcher] = set()
        super().__init__(Channel(self._REQUEST_DRIVER, self.transport))

    def context(self, *, ticket: str | None = None, session: str | None = None) -> Context[Mode]:
        """A view of the cluster that carries a Ticket, a session's name, or both."""
        context: Context[Mode] = Context(self._driver, self.transport, Tickets(), session)
        context.join(ticket)
        return context

    def work(
        self,
        flows: Iterable[Flow[Any, Any]],
        *,
        concurrency: int = 1024,
        threads: int = 64,
        lease: Duration = "10s",
        keep: int = 1000,
        on_error: ErrorHandler = complain,
    ) -> Worker[Mode]:
        """Starts a worker for flows of one color, in the background."""
        host = Host(flows, lambda: self.transport, threads, keep)
        dispatcher = Dispatcher(
            host, Link(self.transport, host.flows, lease, on_error), concurrency
        )
        self._start(dispatcher)
        self._dispatchers = {each for each in self._dispatchers if not each.stopped.is_set()}
        self._dispatchers.add(dispatcher)
        return Worker(self._FLOW_DRIVER, dispatcher)

    @operation
    async def close(self) -> None:
        """Stops the workers, and then ends the connections and the requests that are on them."""
        if self._dispatchers:
            await self._FLOW_DRIVER.wait(self._stop_workers())
        await self._driver.wait(self.transport.close())

    @abstractmethod
    def _start(self, dispatcher: Dispatcher) -> None: ...

    async def _stop_workers(self) -> None:
        await asyncio.gather(*(each.stop() for each in self._dispatchers))


class Quipu(Client[Blocking]):
    """A client whose calls block. Threads may share it."""

    _REQUEST_DRIVER = REQUESTS
    _FLOW_DRIVER = FLOWS

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self, dispatcher: Dispatcher) -> None:
        async def start() -> None:
            dispatcher.start()

        FLOWS.block(start())


class AsyncQuipu(Client[Async]):
    """A client whose calls are awaited."""

    _REQUEST_DRIVER = _FLOW_DRIVER = AWAITED

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _start(self, dispatcher: Dispatcher) -> None:
        dispatcher.start()
