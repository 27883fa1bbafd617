"""Turns the JSON of a reply into the dataclass that describes it."""

import base64
import dataclasses
import functools
import typing
from collections.abc import Callable
from datetime import datetime
from types import UnionType
from typing import Any, TypeVar

from .exact_json import parse_json
from .spelling import Fields

T = TypeVar("T")

_Reader = Callable[[Any], Any]
_SCALARS: dict[object, _Reader] = {int: int, bool: bool, datetime: datetime.fromisoformat}


@dataclasses.dataclass(frozen=True)
class Payload:
    """The bytes of a record or a message."""

    data: bytes

    def text(self) -> str:
        return self.data.decode()

    def json(self) -> Any:
        return parse_json(self.data)


def build(shape: type[T], wire: Fields) -> T:
    """Fields that `shape` lacks are ignored, and those that `wire` lacks are None or False."""
    readers = _field_readers(typing.cast(type, shape))
    fields = {name: read(wire.get(name)) for name, read in readers}
    if issubclass(shape, Payload):
        text = fields["data"]
        fields["data"] = base64.b64decode(wire["data_base64"]) if text is None else text.encode()
    return shape(**fields)


@functools.cache
def _field_readers(shape: Any) -> list[tuple[str, _Reader]]:
    return [(field.name, _reader(field.type)) for field in dataclasses.fields(shape)]


def _reader(hint: Any) -> _Reader:
    origin = typing.get_origin(hint) or hint
    if origin is list:
        item = _reader(typing.get_args(hint)[0])
        return lambda wire: [item(each) for each in wire]
    if origin in (UnionType, typing.Union):
        given = _reader(typing.get_args(hint)[0])
        return lambda wire: None if wire is None else given(wire)
    if isinstance(origin, type) and dataclasses.is_dataclass(origin):
        return functools.partial(build, origin)
    return _SCALARS.get(origin, lambda wire: wire)
