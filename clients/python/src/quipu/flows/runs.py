"""Starts, awaits and manages the runs of one flow."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, Literal, cast

from ..channel import POLL_WAIT, Resource
from ..drivers import Mode, operation, stream
from ..exact_json import stringify_json
from ..replies import build
from ..spelling import Duration, duration_text, percent_encoded, present, utf8
from .definition import Input, Output

RunStatus = Literal["pending", "running", "waiting", "halted", "done", "failed", "cancelled"]


@dataclass(frozen=True)
class RunProblem:
    code: str
    message: str


@dataclass(frozen=True)
class RunStep:
    position: int
    kind: str
    name: str
    status: Literal["running", "waiting", "done", "failed"]
    tries: int
    seq: int | None
    error: RunProblem | None
    """Its last one."""
    child: str | None
    """The id of the run that a call or a send started."""


@dataclass(frozen=True)
class RunParent:
    flow: str
    id: str


@dataclass(frozen=True)
class ListedRun:
    id: str
    status: RunStatus


@dataclass(frozen=True)
class Run(ListedRun, Generic[Output]):
    flow: str
    result: Output | None
    error: RunProblem | None
    """Why the run failed or halted, or its latest crash."""
    version: str
    attempts: int
    parent: RunParent | None
    created: datetime
    updated: datetime
    steps: list[RunStep]
    next: int | None
    """The `from_` that describes more steps."""


@dataclass(frozen=True)
class EndpointSettings:
    version: str
    url: str
    timeout: str
    concurrency: int


@dataclass(frozen=True)
class FlowSettings:
    retention: str
    endpoints: list[EndpointSettings]


@dataclass(eq=False)
class RunError(Exception):
    """A run that was waited for has failed, been cancelled or halted."""

    run: Run[Any]

    def __str__(self) -> str:
        reason = f": {self.run.error.message}" if self.run.error else ""
        return f"run '{self.run.id}' of '{self.run.flow}' is {self.run.status}{reason}"


class Runs(Resource[Mode], Generic[Mode, Input, Output]):
    """The runs and the settings of one flow."""

    _COLLECTION = "flows"

    @operation
    async def start(
        self, id: str, input: Input, *, version: str | None = None, wait: Duration | None = None
    ) -> Run[Output]:
        """Starts a run, unless it exists with this input. `wait` waits that long for its end."""
        return await self._start(id, input, version=version, wait=wait)

    @operation
    async def run(self, id: str, input: Input, *, version: str | None = None) -> Output:
        """Starts a run, and waits for its result."""
        return await self._result_of(await self._start(id, input, version=version, wait=POLL_WAIT))

    @operation
    async def result(self, id: str) -> Output:
        """Waits for as long as it takes, and raises a `RunError` unless the run is `done`."""
        return await self._result_of(await self._ask("GET", id, wait=POLL_WAIT))

    @operation
    async def describe(
        self, id: str, *, wait: Duration | None = None, from_: int | None = None
    ) -> Run[Output]:
        """`from_` is the position of the first step to show."""
        return await self._ask("GET", id, "", None, wait=wait, **{"from": from_})

    @stream
    async def list(
        self, *, status: RunStatus | None = None, limit: int | None = None
    ) -> AsyncGenerator[ListedRun, None]:
        """Every run, in pages of `limit`."""
        path, after = f"{self._path}/runs", None
        while True:
            page = (await self._channel.read(path, status=status, limit=limit, after=after)).json()
            for each in page["runs"]:
                yield build(ListedRun, each)
            if (after := page["next"]) is None:
                return

    @operation
    async def signal(
        self, id: str, name: str, value: object = True, *, idempotency_key: str | None = None
    ) -> Run[Output]:
        """A signal that comes before the run asks for it is kept."""
        path = f"{self._run_path(id)}/signals/{percent_encoded(name)}"
        reply = await self._channel.write("POST", path, idempotency_key, stringify_json(value))
        return build(Run, reply.json())

    @operation
    async def cancel(self, id: str, *, force: bool = False) -> Run[Output]:
        """`force` ends the run at once, without its compensations."""
        return await self._ask("POST", id, "/cancel", force=force)

    @operation
    async def resume(self, id: str, *, version: str | None = None) -> Run[Output]:
        """Tries a halted or crashing run again at once, perhaps on another version."""
        return await self._ask("POST", id, "/resume", version=version)

    @operation
    async def settings(self) -> FlowSettings:
        return build(FlowSettings, (await self._channel.read(self._path)).json())

    @operation
    async def set_retention(self, retention: Duration) -> None:
        """Sets how long finished runs are kept."""
        body = stringify_json({"retention": duration_text(retention)})
        await self._channel.write("PUT", f"{self._path}/retention", None, body)

    @operation
    async def set_endpoint(
        self,
        url: str,
        *,
        secret: str,
        version: str | None = None,
        timeout: Duration | None = None,
        concurrency: int | None = None,
    ) -> None:
        """Has Quipu call a handler for this flow's runs."""
        limits = present(timeout=duration_text(timeout), concurrency=concurrency)
        body = stringify_json({"url": url, "secret": secret, **limits})
        await self._channel.write("PUT", f"{self._path}/endpoint", None, body, version=version)

    @operation
    async def delete_endpoint(self, *, version: str | None = None) -> None:
        await self._channel.write("DELETE", f"{self._path}/endpoint", None, version=version)

    def _run_path(self, id: str) -> str:
        return f"{self._path}/runs/{percent_encoded(id)}"

    async def _start(self, id: str, input: Input, **query: object) -> Run[Output]:
        return await self._ask("PUT", id, "", utf8(stringify_json(input)), **query)

    async def _ask(
        self, method: str, id: str, route: str = "", body: bytes | None = None, **query: object
    ) -> Run[Output]:
        reply = await self._channel.send(method, self._run_path(id) + route, body, query=query)
        return build(Run, reply.json())

    async def _result_of(self, run: Run[Output]) -> Output:
        while run.status in ("pending", "running", "waiting"):
            run = await self._ask("GET", run.id, wait=POLL_WAIT)
        if run.status != "done":
            raise RunError(run)
        return cast(Output, run.result)
