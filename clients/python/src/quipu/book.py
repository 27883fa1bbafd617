"""Books: named logs."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from datetime import datetime

from .channel import POLL_WAIT, Consistency, Resource, unless_absent
from .drivers import Mode, operation, stream
from .exact_json import stringify_json
from .replies import Payload, build
from .spelling import Data, Duration, duration_text, text_list, time_text


@dataclass(frozen=True)
class Receipt:
    """Where and when an entry was ordered."""

    seq: int
    time: datetime


@dataclass(frozen=True)
class LogRecord(Payload):
    seq: int
    time: datetime
    tags: list[str]


@dataclass(frozen=True)
class RecordPage:
    records: list[LogRecord]
    next: int | None
    """The `from_` that continues the read."""


@dataclass(frozen=True)
class Retention:
    max_age: str | None
    max_bytes: int | None


class Book(Resource[Mode]):
    """A named log. It exists once it is written, and until then reads as empty."""

    _COLLECTION = "books"

    @operation
    async def append(
        self,
        data: Data,
        *,
        tags: Sequence[str] = (),
        if_last: int | None = None,
        if_tag: str | None = None,
        deadline: datetime | None = None,
        idempotency_key: str | None = None,
    ) -> Receipt:
        """`if_last` must be the last record of the tag, or of the book. 0 means none."""
        reply = await self._channel.write(
            "POST",
            f"{self._path}/records",
            idempotency_key,
            data,
            tag=text_list(tags),
            if_last=if_last,
            if_tag=if_tag,
            deadline=time_text(deadline),
        )
        return build(Receipt, reply.json())

    @operation
    async def read(
        self,
        *,
        tag: str | None = None,
        from_: int | None = None,
        to: int | None = None,
        limit: int | None = None,
        reverse: bool = False,
        wait: Duration | None = None,
        consistency: Consistency | None = None,
    ) -> RecordPage:
        """One page, with both ends included. `wait` waits that long for its first record."""
        return await self._page(
            from_, tag=tag, to=to, limit=limit, reverse=reverse, wait=wait, consistency=consistency
        )

    @stream
    async def records(
        self,
        *,
        tag: str | None = None,
        from_: int | None = None,
        to: int | None = None,
        limit: int | None = None,
        reverse: bool = False,
        consistency: Consistency | None = None,
    ) -> AsyncGenerator[LogRecord, None]:
        """Every record of the range, in pages of `limit`."""
        while True:
            page = await self._page(
                from_, tag=tag, to=to, limit=limit, reverse=reverse, consistency=consistency
            )
            for record in page.records:
                yield record
            if not page.records or page.next is None:
                return
            from_ = page.next

    @stream
    async def subscribe(
        self, *, tag: str | None = None, from_: int | None = None, limit: int | None = None
    ) -> AsyncGenerator[LogRecord, None]:
        """The records so far and then each new one, in order and once, whichever nodes fail."""
        while True:
            page = await self._page(from_, tag=tag, limit=limit, wait=POLL_WAIT)
            for record in page.records:
                yield record
            from_ = page.next

    @operation
    async def tail(
        self, *, tag: str | None = None, consistency: Consistency | None = None
    ) -> LogRecord | None:
        """The last record of the book or of a tag."""
        request = self._channel.read(f"{self._path}/tail", tag=tag, consistency=consistency)
        reply = await unless_absent(request)
        return build(LogRecord, reply.json()) if reply else None

    @operation
    async def get(self, seq: int, *, consistency: Consistency | None = None) -> bytes:
        """The bytes of one record."""
        return (await self._channel.read(self._record_path(seq), consistency=consistency)).body

    @operation
    async def aux(self, seq: int) -> bytes | None:
        """Auxiliary data is kept as a cache is, so it may be gone at any time."""
        reply = await unless_absent(self._channel.read(f"{self._record_path(seq)}/aux"))
        return reply.body if reply else None

    @operation
    async def set_aux(self, seq: int, data: Data) -> None:
        await self._channel.write("PUT", f"{self._record_path(seq)}/aux", None, data)

    @operation
    async def trim(
        self, before: int, *, tag: str | None = None, idempotency_key: str | None = None
    ) -> None:
        """Drops the records below `before`, from the book or from one tag's sub-stream."""
        path = f"{self._path}/trim"
        await self._channel.write("POST", path, idempotency_key, before=before, tag=tag)

    @operation
    async def delete(self, *, idempotency_key: str | None = None) -> None:
        await self._channel.write("DELETE", self._path, idempotency_key)

    @operation
    async def retention(self) -> Retention:
        return build(Retention, (await self._channel.read(f"{self._path}/retention")).json())

    @operation
    async def set_retention(
        self,
        *,
        max_age: Duration | None = None,
        max_bytes: int | None = None,
        idempotency_key: str | None = None,
    ) -> None:
        """Sets both limits: one that is left out is lifted."""
        body = stringify_json({"max_age": duration_text(max_age), "max_bytes": max_bytes})
        await self._channel.write("PUT", f"{self._path}/retention", idempotency_key, body)

    async def _page(self, from_: int | None, **query: object) -> RecordPage:
        reply = await self._channel.read(f"{self._path}/records", **query, **{"from": from_})
        return build(RecordPage, reply.json())

    def _record_path(self, seq: int) -> str:
        return f"{self._path}/records/{int(seq)}"
