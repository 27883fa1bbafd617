"""Sends requests to one node, and moves to the next when that one fails."""

import asyncio
import contextlib
import os
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import aiohttp
from yarl import URL

from .connections import Connections
from .errors import QuipuError
from .exact_json import parse_json
from .spelling import Duration, Fields, seconds

_PASSING_STATUSES = (429, 502, 503, 504)
_UNCERTAIN_STATUSES = (502, 504)
_LONGEST_PAUSE_SECONDS = 1
# Its own generator, so that a program which seeds the shared one is not disturbed.
_JITTER = random.SystemRandom()


@dataclass
class Request:
    """One that is safe to repeat."""

    method: str
    target: str
    body: bytes | None = None
    headers: dict[str, str] = field(default_factory=dict)
    wait: float = 0
    """How many seconds the node is asked to hold it."""


@dataclass
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes

    def json(self) -> Any:
        try:
            return parse_json(self.body)
        except ValueError as error:
            raise QuipuError("unavailable", self._foreign(), self.status) from error

    def _foreign(self) -> str:
        return f"status {self.status} from something that is not Quipu: check the URL"

    def error(self) -> QuipuError:
        """The error that it describes. A proxy's reply may be anything."""
        told: Fields = {}
        with contextlib.suppress(TypeError, ValueError):
            told = dict(parse_json(self.body))
        return QuipuError(
            told.get("code", "unavailable"),
            told.get("message", self._foreign()),
            self.status,
            last=int(told["last"]) if "last" in told else None,
            conflict=told.get("conflict", False),
        )


@dataclass
class _Miss:
    """One try that came to nothing."""

    error: QuipuError
    may_have_acted: bool


async def pause(rounds: int) -> None:
    """Backs off, at random so that those who failed together do not return together."""
    longest = min(0.005 * 2 ** min(rounds, 10), _LONGEST_PAUSE_SECONDS)
    await asyncio.sleep(_JITTER.uniform(longest / 2, longest))


def _origin(url: str) -> str:
    with contextlib.suppress(ValueError):
        parsed = URL(url)
        if parsed.scheme in ("http", "https") and parsed == parsed.origin():
            return str(parsed.origin())
    raise QuipuError("invalid", f"'{url}' is not a node's URL: write it like http://host:7400")


def _outcome_unknown(cause: QuipuError, request: Request) -> QuipuError:
    key = request.headers.get("Idempotency-Key")
    mend = "repeat it with this error's idempotency_key" if key else "repeat it"
    message = f"the request may have taken effect: {mend} ({cause})"
    return QuipuError("outcome_unknown", message, idempotency_key=key)


class Transport:
    def __init__(self, url: str | Sequence[str] | None = None, timeout: Duration = "30s") -> None:
        url = os.environ.get("QUIPU_URL", "http://127.0.0.1:7400") if url is None else url
        urls = [each.strip() for each in (url.split(",") if isinstance(url, str) else url)]
        self._nodes = [_origin(each) for each in urls if each]
        if not self._nodes:
            raise QuipuError("invalid", "the list of URLs is empty: name at least one node")
        self._timeout = seconds(timeout)
        self._current = 0
        self._connections = Connections()
        self._closed = False

    async def send(self, request: Request) -> Reply:
        """Gives any reply but a passing failure."""
        clock = asyncio.get_running_loop().time
        deadline = clock() + self._timeout + request.wait
        may_have_acted = False
        tries = 0
        while isinstance(outcome := await self._try_current(request), _Miss):
            may_have_acted |= outcome.may_have_acted and request.method != "GET"
            if clock() >= deadline or outcome.error.code == "closed":
                raise _outcome_unknown(outcome.error, request) if may_have_acted else outcome.error
            tries += 1
            if tries % len(self._nodes) == 0:
                await pause(tries // len(self._nodes))
        return outcome

    async def close(self) -> None:
        self._closed = True
        await self._connections.close()

    async def _try_current(self, request: Request) -> Reply | _Miss:
        if self._closed:
            return _Miss(QuipuError("closed", "the client has been closed: open another"), False)
        tried = self._current
        outcome = await self._try(self._nodes[tried], request)
        # Of many requests that fail at one node, only the first moves the client on.
        if isinstance(outcome, _Miss) and tried == self._current:
            self._current = (tried + 1) % len(self._nodes)
        return outcome

    async def _try(self, node: str, request: Request) -> Reply | _Miss:
        try:
            async with asyncio.timeout(request.wait + self._timeout / 3):
                reply = await self._exchange(node, request)
        except (aiohttp.ClientError, TimeoutError) as cause:
            reason = str(cause) or "timed out"
            message = f"no answer from {node} ({reason}): check that a node runs there"
            never_sent = isinstance(cause, aiohttp.ClientConnectorError)
            return _Miss(QuipuError("unavailable", message), not never_sent)
        if reply.status in _PASSING_STATUSES:
            return _Miss(reply.error(), reply.status in _UNCERTAIN_STATUSES)
        return reply

    async def _exchange(self, node: str, request: Request) -> Reply:
        async with self._connections.session().request(
            request.method,
            URL(node + request.target, encoded=True),
            data=request.body,
            headers=request.headers,
            allow_redirects=False,
        ) as response:
            return Reply(response.status, response.headers, await response.read())
