"""One try of a transaction. The server keeps nothing: each request brings the steps it needs."""

import asyncio
from dataclasses import dataclass
from typing import Any, Literal

from .channel import Channel
from .errors import QuipuError
from .exact_json import frozen_json, stringify_json
from .spelling import Fields, present, seq_text, split_color, utf8

Isolation = Literal["serializable", "snapshot"]

_PATH = "/v1/transactions"
_READS = ("get", "list")


@dataclass
class _Step:
    fields: Fields
    text: object
    """Spelled when the step is made, so that later changes to a document do not reach it."""

    def affects(self, read: Fields) -> bool:
        same_object = read["op"] == "list" or self.fields.get("key") == read["key"]
        is_write = self.fields["op"] not in (*_READS, "check")
        return is_write and same_object and self.fields.get("store") == read["store"]

    def become(self, fields: Fields) -> None:
        self.fields, self.text = fields, frozen_json(fields)


class Draft:
    def __init__(self, channel: Channel, isolation: Isolation | None) -> None:
        self.driver = channel.driver
        self.lost: QuipuError | None = None
        """Set once this try can no longer commit, and another may."""
        self._channel = channel
        self._isolation = isolation
        self._steps: list[_Step] = []
        self._snapshot: int | None = None
        self._color: str | None = None
        self._ended = False
        # Reads go one at a time, because the first one picks the snapshot.
        self._reading = asyncio.Lock()

    def add(self, name: str, fields: Fields) -> _Step:
        """Adds a step on the store, queue or book `name`."""
        if self._ended:
            raise QuipuError("invalid", "the transaction has ended: use it only inside its body")
        # A request names only some of the steps, so no node can see that their colors differ.
        _, color = split_color(name)
        self._color = self._color or color
        if color != self._color:
            both = f"'{self._color}' and '{color}'"
            raise QuipuError("invalid", f"a transaction cannot span the colors {both}: use one")
        self._steps.append(_Step(fields, frozen_json(fields)))
        return self._steps[-1]

    async def ask(self, fields: Fields) -> Any:
        """Adds a step on a store, and gives its result."""
        async with self._reading:
            earlier = [step for step in self._steps if step.affects(fields)]
            step = self.add(fields["store"], fields)
            if fields["op"] in _READS:
                return await self._rehearse([*earlier, step])
            return await self._rehearse_patch(earlier, step)

    async def commit(self) -> None:
        async with self._reading:
            self._ended = True
        if self.lost:
            raise self.lost
        if any(step.fields["op"] not in _READS for step in self._steps):
            await self._post(self._steps, results="none")

    async def _rehearse(self, steps: list[_Step]) -> Any:
        reply = await self._post(steps, dry_run=True, results="last")
        if self._snapshot is None and reply["snapshot"] is not None:
            self._snapshot = int(reply["snapshot"])
        return reply["results"][-1]

    async def _rehearse_patch(self, earlier: list[_Step], step: _Step) -> Any:
        """A body may go on after a failed patch, having learnt of the object: that is a read."""
        patch = step.fields
        try:
            return await self._rehearse([*earlier, step])
        except QuipuError:
            step.become({"op": "get", "store": patch["store"], "key": patch["key"]})
            if self._snapshot is not None:
                raise
            # A failure names no snapshot, so take one and judge the patch again there.
            await self._rehearse([*earlier, step])
            if self._snapshot is None:
                raise
        step.become(patch)
        return await self._rehearse_patch(earlier, step)

    async def _post(self, steps: list[_Step], **options: object) -> Any:
        options |= present(isolation=self._isolation, snapshot=seq_text(self._snapshot))
        body = utf8(stringify_json({"steps": [step.text for step in steps], **options}))
        try:
            if "dry_run" in options:
                return (await self._channel.send("POST", _PATH, body)).json()
            return (await self._channel.write("POST", _PATH, None, body)).json()
        except QuipuError as error:
            if error.conflict or error.code == "trimmed":
                self.lost = error
            raise
