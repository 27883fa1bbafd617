"""Interactive transactions over the stores, queues and books of one color."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic

from .channel import Channel
from .draft import Draft, Isolation
from .drivers import Driven, Mode, operation
from .queue import NewMessage
from .replies import build
from .spelling import Data, Duration, data_fields, present, seq_text, text_list
from .store import Document, JsonPatch
from .transport import pause


@dataclass(frozen=True)
class SeenObject(Generic[Document]):
    key: str
    version: int | None
    """None for the transaction's own writes."""
    value: Document


@dataclass(frozen=True)
class SeenPage(Generic[Document]):
    objects: list[SeenObject[Document]]
    next: str | None


class TransactionStore(Driven[Mode], Generic[Mode, Document]):
    """A store as a transaction sees it: one snapshot, and the transaction's own writes."""

    def __init__(self, draft: Draft, name: str) -> None:
        self._driver = draft.driver
        self._draft = draft
        self._name = name

    @operation
    async def get(self, key: str) -> Document | None:
        found = await self._read(key)
        return found.value if found else None

    @operation
    async def read(self, key: str) -> SeenObject[Document] | None:
        return await self._read(key)

    @operation
    async def list(
        self, *, prefix: str | None = None, after: str | None = None, limit: int | None = None
    ) -> SeenPage[Document]:
        listing = present(prefix=prefix, after=after, limit=limit)
        return build(SeenPage, await self._ask("list", **listing))

    @operation
    async def patch(self, key: str, patch: JsonPatch, *, create: bool = False) -> Document:
        return await self._change("patch", key=key, patch=patch, create=create)

    @operation
    async def merge(self, key: str, patch: object, *, create: bool = False) -> Document:
        return await self._change("merge", key=key, patch=patch, create=create)

    def put(self, key: str, document: Document) -> None:
        self._add("put", key=key, value=document)

    def delete(self, key: str) -> None:
        self._add("delete", key=key)

    def check(self, key: str, *, version: int | None = None, exists: bool | None = None) -> None:
        """The commit fails unless the object has this version (0 for absent), or exists or not."""
        self._add("check", key=key, **present(version=seq_text(version), exists=exists))

    def _add(self, op: str, **fields: object) -> None:
        self._draft.add(self._name, {"op": op, "store": self._name, **fields})

    async def _ask(self, op: str, **fields: object) -> Any:
        return await self._draft.ask({"op": op, "store": self._name, **fields})

    async def _read(self, key: str) -> SeenObject[Document] | None:
        found = await self._ask("get", key=key)
        return None if found is None else build(SeenObject, found)

    async def _change(self, op: str, **fields: object) -> Document:
        document: Document = (await self._ask(op, **fields))["value"]
        return document


@dataclass(frozen=True)
class TransactionQueue:
    _draft: Draft
    _name: str

    def push(self, data: Data, *, key: str | None = None, delay: Duration | None = None) -> None:
        message = NewMessage(data, key, delay).fields()
        self._draft.add(self._name, {"op": "push", "queue": self._name, **message})

    def ack(self, receipt: str) -> None:
        """The commit fails if the receipt is stale."""
        self._draft.add(self._name, {"op": "ack", "queue": self._name, "receipt": receipt})


@dataclass(frozen=True)
class TransactionBook:
    _draft: Draft
    _name: str

    def append(self, data: Data, *, tags: Sequence[str] = ()) -> None:
        record = {"book": self._name, "tags": text_list(tags), **data_fields(data)}
        self._draft.add(self._name, {"op": "append", **record})


class Transaction(Generic[Mode]):
    """Gathers steps of one color, which are committed as one entry."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft

    def store(self, name: str) -> TransactionStore[Mode, Any]:
        return TransactionStore(self._draft, name)

    def queue(self, name: str) -> TransactionQueue:
        return TransactionQueue(self._draft, name)

    def book(self, name: str) -> TransactionBook:
        return TransactionBook(self._draft, name)


async def transact(
    channel: Channel, body: Callable[[Any], Any], isolation: Isolation | None, attempts: int
) -> Any:
    attempt = 1
    while True:
        draft = Draft(channel, isolation)
        try:
            value = await channel.driver.call(body, Transaction(draft))
            await draft.commit()
            return value
        except Exception:
            if not draft.lost or attempt >= attempts:
                raise
        if attempt > 1:
            await channel.driver.wait(pause(attempt - 2))
        attempt += 1
