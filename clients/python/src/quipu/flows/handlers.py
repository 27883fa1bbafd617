"""Endpoints for ASGI servers and for AWS Lambda."""

import base64
from collections.abc import Awaitable, Callable, Mapping, MutableMapping
from typing import Any

from ..drivers import FLOWS
from ..errors import QuipuError
from ..spelling import Fields
from .endpoint import Answer, Endpoint, refusal

_Message = MutableMapping[str, Any]
_Receive = Callable[[], Awaitable[_Message]]
_Send = Callable[[_Message], Awaitable[None]]

_MOST_CALL_BYTES = 16 << 20


class AsgiHandler(Endpoint):
    """An ASGI application, to serve alone or to mount at any path of another."""

    async def __call__(self, scope: _Message, receive: _Receive, send: _Send) -> None:
        if scope["type"] == "lifespan":
            await self._live(receive, send)
        elif scope["type"] == "http":
            status, body = await self._serve(scope, receive)
            headers = [
                (b"content-type", b"application/json"),
                (b"content-length", b"%d" % len(body)),
            ]
            await send({"type": "http.response.start", "status": status, "headers": headers})
            await send({"type": "http.response.body", "body": body})

    async def _live(self, receive: _Receive, send: _Send) -> None:
        await receive()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        await self._close()
        await send({"type": "lifespan.shutdown.complete"})

    async def _serve(self, scope: _Message, receive: _Receive) -> Answer:
        """The body is read before its sender is known, so its size is bounded here."""
        body, more = bytearray(), True
        while more:
            message = await receive()
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > _MOST_CALL_BYTES:
                reason = "the body is over 16 MiB, which no call from Quipu is"
                return refusal(413, QuipuError("too_large", reason))
        signature = dict(scope["headers"]).get(b"quipu-signature", b"")
        return await self._answer(signature.decode("latin-1"), bytes(body))


class LambdaHandler(Endpoint):
    """A handler for AWS Lambda, behind a function URL, API Gateway or a load balancer."""

    def __call__(self, event: Mapping[str, Any], context: object = None) -> Fields:
        headers = {name.lower(): value for name, value in (event.get("headers") or {}).items()}
        text = event.get("body") or ""
        is_encoded = event.get("isBase64Encoded")
        body = base64.b64decode(text) if is_encoded else text.encode(errors="replace")
        status, answer = FLOWS.block(self._answer(headers.get("quipu-signature") or "", body))
        return {
            "statusCode": status,
            "headers": {"Content-Type": "application/json"},
            "body": answer.decode(),
        }
