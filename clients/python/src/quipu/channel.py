"""Makes the requests of a client or a context, with its Ticket and its session's name."""

import re
import uuid
from collections.abc import Awaitable
from typing import ClassVar, Literal, TypeVar

from .drivers import Driven, Driver, Mode
from .errors import QuipuError
from .spelling import Data, Fields, bytes_of, duration_text, percent_encoded, seconds
from .tickets import Tickets
from .transport import Reply, Request, Transport

T = TypeVar("T")

Consistency = Literal["latest", "stale"]
"""Overrides the Ticket and the session."""

POLL_WAIT = "10s"
"""How long one request of an endless wait is held. It bounds the time lost to a frozen node."""

# Past this many, Tickets are folded into one before they go in a header.
_MOST_TICKETS = 32
_TICKETS_PER_FOLD = 256


def _query_text(query: Fields) -> str:
    pairs = [
        f"{name}={percent_encoded(str(value).lower() if isinstance(value, bool) else str(value))}"
        for name, given in query.items()
        for value in (given if isinstance(given, list) else [given])
        if value is not None
    ]
    return "?" + "&".join(pairs) if pairs else ""


def _check_header(name: str, text: str) -> None:
    if re.search(r"[\x00-\x1f\x7f\ud800-\udfff]|^ | $", text):
        mend = "leave out control characters, and spaces at either end"
        raise QuipuError("invalid", f"{name} cannot hold {text!r}: {mend}")


async def unless_absent(request: Awaitable[T]) -> T | None:
    """Gives None in place of the error `absent`."""
    try:
        return await request
    except QuipuError as error:
        if error.code != "absent":
            raise
        return None


class Channel:
    def __init__(
        self,
        driver: Driver,
        transport: Transport,
        tickets: Tickets | None = None,
        session: str | None = None,
    ) -> None:
        self.driver = driver
        self._transport = transport
        self._tickets = tickets
        self._headers = {} if session is None else {"Quipu-Session": session}

    async def read(self, path: str, **query: object) -> Reply:
        return await self.send("GET", path, query=query)

    async def write(
        self,
        method: str,
        path: str,
        idempotency_key: str | None,
        body: Data = b"",
        headers: dict[str, str] | None = None,
        **query: object,
    ) -> Reply:
        key = uuid.uuid4().hex if idempotency_key is None else idempotency_key
        headers = {**(headers or {}), "Idempotency-Key": key}
        return await self.send(method, path, bytes_of(body), headers, query)

    async def send(
        self,
        method: str,
        path: str,
        body: bytes | None = None,
        headers: dict[str, str] | None = None,
        query: Fields | None = None,
    ) -> Reply:
        """For what is harmless to repeat, or has its key already."""
        query = query or {}
        wait = duration_text(query.get("wait"))
        target = path + _query_text({**query, "wait": wait})
        while self._tickets and len(self._tickets) > _MOST_TICKETS:
            # Any reply covers the Tickets that it was sent, so the cheapest request joins them.
            await self._exchange(Request("GET", "/healthz"))
        return await self._exchange(Request(method, target, body, headers or {}, seconds(wait)))

    async def _exchange(self, request: Request) -> Reply:
        sent = self._tickets.oldest(_TICKETS_PER_FOLD) if self._tickets else []
        request.headers |= self._headers | ({"Quipu-Ticket": ",".join(sent)} if sent else {})
        for name, text in request.headers.items():
            _check_header(name, text)
        reply = await self.driver.wait(self._transport.send(request))
        # A Ticket that was refused is not covered by the refusal's.
        if self._tickets is not None and reply.status != 400:
            self._tickets.join(reply.headers.get("Quipu-Ticket"), sent)
        if reply.status >= 300:
            raise reply.error()
        return reply


class Resource(Driven[Mode]):
    """A book, a store, a queue or a flow, named `name` or `name@color`."""

    _COLLECTION: ClassVar[str]

    def __init__(self, channel: Channel, name: str) -> None:
        self._channel = channel
        self._driver = channel.driver
        self._path = f"/v1/{self._COLLECTION}/{percent_encoded(name)}"
