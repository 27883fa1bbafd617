"""Stores: keys and their JSON documents."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, Literal, TypedDict, TypeVar, Unpack

from .channel import POLL_WAIT, Consistency, Resource, unless_absent
from .drivers import Mode, operation, stream
from .errors import QuipuError
from .exact_json import stringify_json
from .replies import build
from .spelling import Duration, Fields, duration_text, percent_encoded, present, time_text
from .transport import Reply

Document = TypeVar("Document")

JsonPatch = Sequence[Mapping[str, object]]
"""RFC 6902, and an exact `increment`."""

Views = Literal["none", "local", "backed_up"]


@dataclass(frozen=True)
class Version:
    version: int
    """The seqnum of the write that last changed the object."""
    time: datetime


@dataclass(frozen=True)
class StoredObject(Version, Generic[Document]):
    key: str
    value: Document


@dataclass(frozen=True)
class Change(StoredObject[Document | None]):
    """One version of an object, which may be its deletion."""

    deleted: bool


@dataclass(frozen=True)
class ObjectPage(Generic[Document]):
    objects: list[StoredObject[Document]]
    next: str | None
    """The `after` that continues the listing. A page may be short before it is None."""
    snapshot: int


@dataclass(frozen=True)
class VersionPage(Generic[Document]):
    versions: list[Change[Document]]
    next: int
    """The `after` that continues it."""


@dataclass(frozen=True)
class StoreSettings:
    history: str
    views: Views
    snapshot_every: int
    horizon: int
    """The oldest snapshot that is kept."""
    horizon_time: datetime | None


class Snapshot(TypedDict, total=False):
    """Which state a read sees: that at a seqnum, or at a log time. By default, the present one."""

    at: int | None
    at_time: datetime | None
    consistency: Consistency | None


class Listing(Snapshot, total=False):
    prefix: str | None
    after: str | None
    limit: int | None
    """How many objects one request brings."""


class Conditions(TypedDict, total=False):
    if_version: int | None
    """Writes only if the object has this version. 0 means that it is absent."""
    if_exists: bool
    idempotency_key: str | None


def _object_of(key: str, reply: Reply) -> StoredObject[Any]:
    version, time = reply.headers["ETag"].strip('"'), reply.headers["Quipu-Time"]
    if reply.status == 204:
        why = f"the patch was applied as version {version}, and its result is no longer kept"
        raise QuipuError("trimmed", why, reply.status)
    return StoredObject(int(version), datetime.fromisoformat(time), key, reply.json())


def _condition_headers(if_version: int | None = None, if_exists: bool = False) -> dict[str, str]:
    if if_version is None:
        return {"If-Match": "*"} if if_exists else {}
    return {"If-Match": f'"{if_version}"'} if if_version else {"If-None-Match": "*"}


class Store(Resource[Mode], Generic[Mode, Document]):
    """Maps keys to JSON documents. Nothing checks that they are of the type `Document`."""

    _COLLECTION = "stores"

    @operation
    async def get(self, key: str, **snapshot: Unpack[Snapshot]) -> Document | None:
        found = await self._read(key, snapshot)
        return found.value if found else None

    @operation
    async def read(self, key: str, **snapshot: Unpack[Snapshot]) -> StoredObject[Document] | None:
        """The document with its version. Unlike `get`, it tells `null` from absent."""
        return await self._read(key, snapshot)

    @operation
    async def put(self, key: str, document: Document, **conditions: Unpack[Conditions]) -> Version:
        reply = await self._write("PUT", key, conditions, stringify_json(document))
        return build(Version, reply.json())

    @operation
    async def patch(
        self, key: str, patch: JsonPatch, *, create: bool = False, **conditions: Unpack[Conditions]
    ) -> StoredObject[Document]:
        """`create` starts from `{}` if the object is absent."""
        return await self._change("json-patch", key, patch, create, conditions)

    @operation
    async def merge(
        self, key: str, patch: object, *, create: bool = False, **conditions: Unpack[Conditions]
    ) -> StoredObject[Document]:
        """RFC 7396: members are merged, and None removes one."""
        return await self._change("merge-patch", key, patch, create, conditions)

    @operation
    async def delete(self, key: str, **conditions: Unpack[Conditions]) -> bool:
        """Says whether there was such an object."""
        return await unless_absent(self._write("DELETE", key, conditions)) is not None

    @operation
    async def list(self, **listing: Unpack[Listing]) -> ObjectPage[Document]:
        """One page, in the order of the keys' bytes."""
        return await self._page(listing)

    @stream
    async def objects(
        self, **listing: Unpack[Listing]
    ) -> AsyncGenerator[StoredObject[Document], None]:
        """Every object of the listing, all from one snapshot."""
        async for each in self._pages({**listing}):
            yield each

    @stream
    async def keys(self, **listing: Unpack[Listing]) -> AsyncGenerator[str, None]:
        """The same, without fetching the documents."""
        async for each in self._pages({**listing, "values": False}):
            yield each.key

    @operation
    async def versions(
        self,
        key: str,
        *,
        after: int | None = None,
        limit: int | None = None,
        wait: Duration | None = None,
    ) -> VersionPage[Document]:
        """One page of an object's versions, oldest first."""
        return await self._versions(key, after=after, limit=limit, wait=wait)

    @stream
    async def watch(
        self, key: str, *, after: int | None = None
    ) -> AsyncGenerator[Change[Document], None]:
        """Every version above `after`, or else the present one and every later one."""
        if after is None:
            # A listing names its snapshot even if the object is absent.
            listed = await self._page({"prefix": key, "limit": 1})
            for found in listed.objects:
                if found.key == key:
                    yield Change(found.version, found.time, key, found.value, deleted=False)
            after = listed.snapshot
        while True:
            page = await self._versions(key, after=after, wait=POLL_WAIT)
            for change in page.versions:
                yield change
            after = page.next

    @operation
    async def settings(self) -> StoreSettings:
        return build(StoreSettings, (await self._channel.read(f"{self._path}/settings")).json())

    @operation
    async def configure(
        self,
        *,
        history: Duration | None = None,
        views: Views | None = None,
        snapshot_every: int | None = None,
        idempotency_key: str | None = None,
    ) -> None:
        """Changes the settings that are given."""
        changes = present(
            history=duration_text(history), views=views, snapshot_every=snapshot_every
        )
        path = f"{self._path}/settings"
        await self._channel.write("PATCH", path, idempotency_key, stringify_json(changes))

    async def _get(self, path: str, options: Mapping[str, Any]) -> Reply:
        query = {**options, "at_time": time_text(options.get("at_time"))}
        return await self._channel.read(path, **query)

    async def _read(self, key: str, snapshot: Snapshot) -> StoredObject[Document] | None:
        reply = await unless_absent(self._get(self._object_path(key), snapshot))
        return _object_of(key, reply) if reply else None

    async def _page(self, listing: Mapping[str, object]) -> ObjectPage[Document]:
        return build(ObjectPage, (await self._get(f"{self._path}/objects", listing)).json())

    async def _pages(self, listing: Fields) -> AsyncGenerator[StoredObject[Document], None]:
        while True:
            page = await self._page(listing)
            for each in page.objects:
                yield each
            if page.next is None:
                return
            listing |= {"after": page.next, "at": page.snapshot, "at_time": None}

    async def _versions(self, key: str, **query: object) -> VersionPage[Document]:
        reply = await self._channel.read(f"{self._object_path(key)}/versions", **query)
        return build(VersionPage, reply.json())

    async def _change(
        self, kind: str, key: str, patch: object, create: bool, conditions: Conditions
    ) -> StoredObject[Document]:
        headers = {"Content-Type": f"application/{kind}+json"}
        body = stringify_json(patch)
        reply = await self._write("PATCH", key, conditions, body, headers, create=create)
        return _object_of(key, reply)

    async def _write(
        self,
        method: str,
        key: str,
        conditions: Conditions,
        body: str = "",
        headers: dict[str, str] | None = None,
        **query: object,
    ) -> Reply:
        options: Fields = {**conditions}
        idempotency_key = options.pop("idempotency_key", None)
        headers = {**(headers or {}), **_condition_headers(**options)}
        path = self._object_path(key)
        return await self._channel.write(method, path, idempotency_key, body, headers, **query)

    def _object_path(self, key: str) -> str:
        return f"{self._path}/objects/{percent_encoded(key)}"
