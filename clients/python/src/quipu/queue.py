"""Queues: each message goes to one consumer at a time, until one acknowledges it."""

from collections.abc import AsyncGenerator, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from .channel import POLL_WAIT, Resource
from .drivers import Mode, operation, stream
from .exact_json import stringify_json
from .replies import Payload, build
from .spelling import Data, Duration, Fields, data_fields, duration_text, present, text_list


@dataclass(frozen=True)
class NewMessage:
    data: Data
    key: str | None = None
    """Picks the shard. Messages with one key keep their order."""
    delay: Duration | None = None

    def fields(self) -> Fields:
        return present(**data_fields(self.data), key=self.key, delay=duration_text(self.delay))


@dataclass(frozen=True)
class DeadLetter:
    """Where a message died."""

    queue: str
    id: int
    attempts: int
    reason: str


@dataclass(frozen=True)
class Message(Payload):
    id: int
    time: datetime
    shard: int
    attempt: int
    """From 1. In a peek, the attempts so far."""
    ticket: str
    """Covers all that the producer had seen."""
    key: str | None
    reason: str | None
    """Why the last attempt failed."""
    dead_letter: DeadLetter | None


@dataclass(frozen=True)
class ClaimedMessage(Message):
    receipt: str
    lease_end: datetime


@dataclass(frozen=True)
class Settlement:
    """What became of one receipt. A stale one is not `ok`, and has changed nothing."""

    receipt: str
    ok: bool
    code: str | None
    message: str | None


@dataclass(frozen=True)
class QueueSettings:
    shards: int
    max_attempts: int | None
    backoff: str
    max_backoff: str
    dead_letter: str


@dataclass(frozen=True)
class QueueStatus:
    depth: int
    ready: int
    delayed: int
    leased: int
    oldest_age_ms: int | None
    settings: QueueSettings


class Queue(Resource[Mode]):
    """Hands each message to one consumer at a time, until one acknowledges it."""

    _COLLECTION = "queues"

    @operation
    async def push(
        self,
        data: Data,
        *,
        key: str | None = None,
        delay: Duration | None = None,
        idempotency_key: str | None = None,
    ) -> int:
        """Gives the message's id."""
        pushed = await self._post(
            "messages", idempotency_key, data, key=key, delay=duration_text(delay)
        )
        return int(pushed["id"])

    @operation
    async def push_all(
        self, messages: Iterable[NewMessage], *, idempotency_key: str | None = None
    ) -> list[int]:
        """Pushes all or none."""
        body = stringify_json({"messages": [message.fields() for message in messages]})
        return [int(each) for each in (await self._post("batches", idempotency_key, body))["ids"]]

    @operation
    async def claim(
        self,
        *,
        max: int | None = None,
        lease: Duration | None = None,
        wait: Duration | None = None,
        idempotency_key: str | None = None,
    ) -> list[ClaimedMessage]:
        """Leases up to `max` messages. With `wait`, it waits that long for the first."""
        return await self._claim(idempotency_key, max=max, lease=duration_text(lease), wait=wait)

    @stream
    async def consume(
        self, *, max: int | None = None, lease: Duration | None = None
    ) -> AsyncGenerator[ClaimedMessage, None]:
        """Claims again once the loop has taken all of the last claim. It acknowledges nothing."""
        while True:
            for each in await self._claim(
                None, max=max, lease=duration_text(lease), wait=POLL_WAIT
            ):
                yield each

    @operation
    async def ack(
        self, receipts: Iterable[str], *, idempotency_key: str | None = None
    ) -> list[Settlement]:
        return await self._settle("acks", receipts, idempotency_key)

    @operation
    async def extend(
        self, receipts: Iterable[str], lease: Duration, *, idempotency_key: str | None = None
    ) -> list[Settlement]:
        """Each lease then ends that long from now."""
        return await self._settle(
            "extensions", receipts, idempotency_key, lease=duration_text(lease)
        )

    @operation
    async def reject(
        self,
        receipts: Iterable[str],
        *,
        delay: Duration | None = None,
        reason: str | None = None,
        idempotency_key: str | None = None,
    ) -> list[Settlement]:
        """Gives messages back. `delay` replaces the back-off."""
        return await self._settle(
            "rejections", receipts, idempotency_key, delay=duration_text(delay), reason=reason
        )

    @operation
    async def peek(self, *, max: int | None = None) -> list[Message]:
        """What the next claim would get."""
        reply = await self._channel.read(f"{self._path}/messages", max=max)
        return [build(Message, each) for each in reply.json()["messages"]]

    @operation
    async def status(self) -> QueueStatus:
        return build(QueueStatus, (await self._channel.read(self._path)).json())

    @operation
    async def configure(
        self,
        *,
        shards: int | None = None,
        max_attempts: int | None = None,
        backoff: Duration | None = None,
        max_backoff: Duration | None = None,
        dead_letter: str | None = None,
        idempotency_key: str | None = None,
    ) -> QueueSettings:
        """Replaces all the settings: one that is left out takes its default."""
        settings = present(
            shards=shards,
            max_attempts=max_attempts,
            backoff=duration_text(backoff),
            max_backoff=duration_text(max_backoff),
            dead_letter=dead_letter,
        )
        path = f"{self._path}/settings"
        reply = await self._channel.write("PUT", path, idempotency_key, stringify_json(settings))
        return build(QueueSettings, reply.json())

    @operation
    async def redrive(
        self, *, to: str | None = None, max: int | None = None, idempotency_key: str | None = None
    ) -> int:
        """Moves this dead-letter queue's messages to `to`, or back, and counts them."""
        return int((await self._post("redrive", idempotency_key, to=to, max=max))["moved"])

    async def _claim(self, idempotency_key: str | None, **query: Any) -> list[ClaimedMessage]:
        claimed = await self._post("claims", idempotency_key, **query)
        return [build(ClaimedMessage, each) for each in claimed["messages"]]

    async def _settle(
        self, route: str, receipts: Iterable[str], idempotency_key: str | None, **fields: object
    ) -> list[Settlement]:
        body = stringify_json(present(receipts=text_list(receipts), **fields))
        settled = await self._post(route, idempotency_key, body)
        return [build(Settlement, each) for each in settled["results"]]

    async def _post(
        self, route: str, idempotency_key: str | None, body: Data = b"", **query: Any
    ) -> Any:
        path = f"{self._path}/{route}"
        return (await self._channel.write("POST", path, idempotency_key, body, **query)).json()
