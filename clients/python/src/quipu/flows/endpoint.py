"""Answers Quipu's signed calls, whatever platform brought them."""

import asyncio
import hmac
import json
import re
import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ..client import Client
from ..errors import QuipuError
from ..spelling import Fields, text_list, utf8
from ..transport import Transport
from .definition import Flow
from .execution import Execution
from .host import Host, no_such_flow
from .kept import Kept
from .protocol import spelled, with_list

_MOST_SKEW_SECONDS = 300
_LEAST_SECRET_BYTES = 16
# Under Lambda's limit on a reply, as well as Quipu's.
_MOST_ANSWER_BYTES = 5 << 20


class Answer(NamedTuple):
    status: int
    body: bytes


def refusal(status: int, error: QuipuError) -> Answer:
    return Answer(status, spelled({"code": error.code, "message": error.message}))


def _secrets_of(secret: str | Sequence[str]) -> list[bytes]:
    secrets = [utf8(each or "") for each in text_list(secret or "")]
    if min(map(len, secrets)) < _LEAST_SECRET_BYTES:
        raise QuipuError("invalid", "a handler needs its endpoint's secret, of at least 16 bytes")
    return secrets


def _is_signed(secrets: list[bytes], header: str, body: bytes) -> bool:
    parts = re.fullmatch(r"t=([0-9]{1,20}),v1=([0-9a-f]{64})", header)
    if not parts or abs(time.time() - int(parts[1])) > _MOST_SKEW_SECONDS:
        return False
    signed, digest = f"{parts[1]}.".encode() + body, bytes.fromhex(parts[2])
    return any(hmac.compare_digest(hmac.digest(each, signed, "sha256"), digest) for each in secrets)


class Endpoint:
    def __init__(
        self,
        flows: Iterable[Flow[Any, Any]],
        *,
        secret: str | Sequence[str],
        client: Client[Any] | None = None,
        threads: int = 64,
        keep: int = 1000,
    ) -> None:
        """While the `secret` is being changed, list the old and the new.

        `client` serves a step's `quipu`. By default `QUIPU_URL` is connected to when one asks.
        """
        self._secrets = _secrets_of(secret)
        self._client = client
        self._own_transport: Transport | None = None
        self._host = Host(flows, self._transport, threads, keep)
        self._kept = Kept(keep)
        self._calls: dict[Execution, asyncio.Event] = {}

    async def _answer(self, signature: str, body: bytes) -> Answer:
        if not _is_signed(self._secrets, signature, body):
            mend = "check the secret, the clocks, and that nothing changes the body on its way"
            message = f"the Quipu-Signature is missing, wrong or too old: {mend}"
            return refusal(401, QuipuError("refused", message))
        task = json.loads(body)
        if flow := self._host.find(task, task["color"]):
            return Answer(200, await self._execute(self._execution_for(flow, task), task))
        return refusal(404, no_such_flow(task, task["color"]))

    async def _close(self) -> None:
        self._kept.clear()
        if transport := self._own_transport:
            self._own_transport = None
            await transport.close()

    def _transport(self) -> Transport:
        if self._client:
            return self._client.transport
        self._own_transport = self._own_transport or Transport()
        return self._own_transport

    def _execution_for(self, flow: Flow[Any, Any], task: Fields) -> Execution:
        if earlier := self._kept.take(task["key"]):
            if earlier.resume(task):
                return earlier
            earlier.drop()
        return Execution(self._host, flow, task, self._on_idle, reports_on_the_way=False)

    def _on_idle(self, execution: Execution) -> None:
        if execution.last and execution in self._calls:
            self._calls[execution].set()

    async def _execute(self, execution: Execution, task: Fields) -> bytes:
        ended = self._calls[execution] = asyncio.Event()
        try:
            execution.receive(task, task["ticket"])
            await ended.wait()
            commands = execution.outbox.take(_MOST_ANSWER_BYTES)
            if execution.outbox:
                # What does not fit is done again in the next call.
                execution.abandon({"type": "release"})
                commands += execution.outbox.take(0)
            return with_list({"seen": execution.seen}, "commands", commands)
        finally:
            del self._calls[execution]
            self._kept.offer(execution)
