"""Kept HTTP connections, for each event loop that makes requests."""

import asyncio
import weakref
from asyncio import AbstractEventLoop

import aiohttp

# Half of the time after which a node closes an idle connection.
_IDLE_SECONDS = 60
_MOST_HEADER_BYTES = 128 << 10

_Sessions = dict[AbstractEventLoop, aiohttp.ClientSession]


async def _without_repeats(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """aiohttp repeats a PUT after these errors, which would hide that it may have taken effect."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise aiohttp.ClientConnectionError(str(error)) from error


def _open_session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        # With a limit, long polls would keep other requests from their turn.
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS),
        timeout=aiohttp.ClientTimeout(),
        cookie_jar=aiohttp.DummyCookieJar(),
        max_field_size=_MOST_HEADER_BYTES,
        middlewares=[_without_repeats],
    )


def _close_soon(sessions: _Sessions) -> None:
    for loop, session in sessions.items():
        if loop.is_running():
            loop.call_soon_threadsafe(_begin_closing, session)


def _begin_closing(session: aiohttp.ClientSession) -> None:
    asyncio.create_task(session.close())


class Connections:
    def __init__(self) -> None:
        self._sessions: _Sessions = {}
        weakref.finalize(self, _close_soon, self._sessions)

    def session(self) -> aiohttp.ClientSession:
        loop = asyncio.get_running_loop()
        if loop not in self._sessions:
            for ended in filter(lambda each: each.is_closed(), list(self._sessions)):
                self._sessions.pop(ended, None)
            self._sessions[loop] = _open_session()
        return self._sessions[loop]

    async def close(self) -> None:
        own = self._sessions.pop(asyncio.get_running_loop(), None)
        _close_soon(self._sessions.copy())
        self._sessions.clear()
        if own:
            await own.close()
