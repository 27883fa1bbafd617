"""What a client and a context both offer."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, overload

from .book import Book, Retention
from .channel import Channel
from .draft import Isolation
from .drivers import Async, Blocking, Driven, Driver, Mode, Pending, T, operation, stream
from .exact_json import stringify_json
from .flows.definition import Flow, Input, Output, spelled_name
from .flows.runs import Runs
from .queue import Queue
from .replies import build
from .spelling import Data, data_fields, seq_text, text_list, time_text
from .store import Store
from .tickets import Tickets
from .transaction import Transaction, transact
from .transport import Transport


@dataclass(frozen=True)
class NewRecord:
    book: str
    data: Data = b""
    tags: Sequence[str] = ()


@dataclass(frozen=True)
class Guard:
    """The last record of this tag, or of this book, is `last`. 0 means that there is none."""

    book: str
    last: int
    tag: str | None = None


@dataclass(frozen=True)
class Appended:
    seqs: list[int]
    time: datetime


@dataclass(frozen=True)
class BookInfo(Retention):
    name: str
    last: int


class Access(Driven[Mode]):
    """Opens books, stores, queues and flows, each named `name` or `name@color`."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._driver = channel.driver

    def book(self, name: str) -> Book[Mode]:
        return Book(self._channel, name)

    def store(self, name: str) -> Store[Mode, Any]:
        return Store(self._channel, name)

    def queue(self, name: str) -> Queue[Mode]:
        return Queue(self._channel, name)

    @overload
    def flow(self, flow: Flow[Input, Output]) -> Runs[Mode, Input, Output]: ...
    @overload
    def flow(self, flow: str) -> Runs[Mode, Any, Any]: ...
    def flow(self, flow: Flow[Any, Any] | str) -> Runs[Mode, Any, Any]:
        return Runs(self._channel, spelled_name(flow))

    @operation
    async def append(
        self,
        records: Iterable[NewRecord],
        *,
        guards: Iterable[Guard] = (),
        deadline: datetime | None = None,
        idempotency_key: str | None = None,
    ) -> Appended:
        """Appends all of the records or none: with guards in one color, or without in several."""
        entry = {
            "records": [
                {"book": each.book, "tags": text_list(each.tags), **data_fields(each.data)}
                for each in records
            ],
            "guards": [
                {"book": each.book, "tag": each.tag, "last": seq_text(each.last)} for each in guards
            ],
            "deadline": time_text(deadline),
        }
        body = stringify_json(entry)
        reply = await self._channel.write("POST", "/v1/append", idempotency_key, body)
        return build(Appended, reply.json())

    @stream
    async def books(
        self, *, color: str | None = None, limit: int | None = None
    ) -> AsyncGenerator[BookInfo, None]:
        """Every book of a color, by name, in pages of `limit`."""
        after = None
        while True:
            reply = await self._channel.read("/v1/books", color=color, limit=limit, after=after)
            page = reply.json()
            for each in page["books"]:
                yield build(BookInfo, each)
            if (after := page["next"]) is None:
                return

    @overload
    def transaction(
        self: "Access[Blocking]",
        body: Callable[[Transaction[Blocking]], T],
        *,
        isolation: Isolation | None = None,
        attempts: int = 64,
    ) -> T: ...
    @overload
    def transaction(
        self: "Access[Async]",
        body: Callable[[Transaction[Async]], Awaitable[T]],
        *,
        isolation: Isolation | None = None,
        attempts: int = 64,
    ) -> Pending[T]: ...
    @overload
    def transaction(
        self: "Access[Async]",
        body: Callable[[Transaction[Async]], T],
        *,
        isolation: Isolation | None = None,
        attempts: int = 64,
    ) -> Pending[T]: ...
    def transaction(
        self, body: Callable[[Any], Any], *, isolation: Isolation | None = None, attempts: int = 64
    ) -> Any:
        """Runs `body` on a snapshot and commits it as one entry. A conflict runs it again."""
        return self._driver.run(transact(self._channel, body, isolation, attempts))


class Context(Access[Mode]):
    """Carries a Ticket of all that it has written and read, and its reads reflect that much."""

    def __init__(
        self, driver: Driver, transport: Transport, tickets: Tickets, session: str | None = None
    ) -> None:
        super().__init__(Channel(driver, transport, tickets, session))
        self._tickets = tickets

    @property
    def ticket(self) -> str | None:
        """For another context, or a `Quipu-Ticket` header. None until there is one."""
        return self._tickets.text()

    def join(self, ticket: str | None) -> None:
        """Makes later reads reflect another's Ticket too."""
        self._tickets.join(ticket)
