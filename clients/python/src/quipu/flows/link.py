"""A worker's exchanges with Quipu, which outlast any outage."""

import asyncio
import logging
import uuid
from collections.abc import Callable, Sequence
from typing import Any

from ..errors import QuipuError
from ..spelling import Duration, Fields, duration_text, percent_encoded, present, seconds
from ..transport import Request, Transport
from .definition import Flow
from .protocol import spelled, with_list

ErrorHandler = Callable[[QuipuError], None]

_PAUSE_SECONDS = 1
_REFUSALS = (400, 413)


def complain(error: QuipuError) -> None:
    logging.getLogger("quipu").warning("quipu worker: %s", error)


class Link:
    def __init__(
        self,
        transport: Transport,
        flows: Sequence[Flow[Any, Any]],
        lease: Duration,
        on_error: ErrorHandler,
    ) -> None:
        if len({each.color for each in flows}) != 1:
            raise QuipuError(
                "invalid", "a worker needs flows, all of one color: start one for each"
            )
        self.color = flows[0].color
        self.lease_seconds = seconds(lease)
        self._transport = transport
        self._on_error = on_error
        self._worker = {"worker": uuid.uuid4().hex}
        offered = [
            present(name=each.name, version=each.version, draining=each.draining) for each in flows
        ]
        self._offer = {**self._worker, "flows": offered, "lease": duration_text(lease)}

    async def poll(self, take: int, wait: str) -> Fields:
        """Asks for up to `take` tasks. After a failure it pauses, and brings nothing."""
        try:
            body = spelled({**self._offer, "take": take, "wait": wait})
            return await self._exchange(body, seconds(wait))
        except QuipuError as error:
            await self._endure(error)
            return {"deliveries": []}

    async def report(self, reports: list[bytes]) -> Fields:
        """Raises only if Quipu refuses the reports themselves."""
        body = with_list(self._worker, "reports", reports)
        while True:
            try:
                return await self._exchange(body, 0)
            except QuipuError as error:
                if error.status in _REFUSALS:
                    raise
                await self._endure(error)

    def tell(self, error: QuipuError) -> None:
        """From a callback, so that a handler which raises does not end the worker."""
        asyncio.get_running_loop().call_soon(self._on_error, error)

    async def _endure(self, error: QuipuError) -> None:
        self.tell(error)
        await asyncio.sleep(_PAUSE_SECONDS)

    async def _exchange(self, body: bytes, wait: float) -> Fields:
        target = f"/v1/flow-exchange?color={percent_encoded(self.color)}"
        reply = await self._transport.send(Request("POST", target, body, wait=wait))
        if reply.status != 200:
            raise reply.error()
        answer: Fields = reply.json()
        return answer
