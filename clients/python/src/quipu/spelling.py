"""How Python's values are written in requests."""

import base64
import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import quote

from .errors import QuipuError

Data = str | bytes
"""What a record or a message is made of: any bytes, or text, which is stored as UTF-8."""

Duration = str | timedelta
"""A `timedelta`, or a whole number with a unit, such as "250ms" or "3d"."""

Fields = dict[str, Any]

_UNIT_SECONDS = {"us": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600, "d": 86400}


def duration_text(duration: Duration | None) -> str | None:
    if isinstance(duration, timedelta):
        return f"{-(-duration // timedelta(milliseconds=1))}ms"
    if duration is None or isinstance(duration, str):
        return duration
    raise _no_duration(duration)


def seconds(duration: Duration | None) -> float:
    text = duration_text(duration)
    if text is None or text == "0":
        return 0
    if parts := re.fullmatch(r"([0-9]+)(us|ms|s|m|h|d)", text):
        return int(parts[1]) * _UNIT_SECONDS[parts[2]]
    raise _no_duration(text)


def _no_duration(given: object) -> QuipuError:
    mend = "give a timedelta, or text such as '250ms', '30s' or '7d'"
    return QuipuError("invalid", f"{given!r} is not a duration: {mend}")


def time_text(time: datetime | None) -> str | None:
    if time is not None and time.utcoffset() is None:
        raise QuipuError("invalid", f"{time} has no time zone: give it one, such as datetime.UTC")
    return None if time is None else time.isoformat()


def seq_text(seq: int | None) -> str | None:
    return None if seq is None else str(seq)


def utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        message = f"{text[:80]!r} has a lone surrogate: use well-formed text"
        raise QuipuError("invalid", message) from None


def bytes_of(data: Data) -> bytes:
    if isinstance(data, str):
        return utf8(data)
    if isinstance(data, bytes | bytearray | memoryview):
        return bytes(data)
    raise QuipuError("invalid", f"data cannot be a {type(data).__name__}: give text or bytes")


def data_fields(data: Data) -> Fields:
    if isinstance(data, str):
        return {"data": data}
    return {"data_base64": base64.b64encode(bytes_of(data)).decode()}


def text_list(texts: Iterable[str]) -> list[str]:
    """A lone string stands for itself, and not for its letters."""
    return [texts] if isinstance(texts, str) else list(texts)


def percent_encoded(text: str) -> str:
    return quote(utf8(text), safe="")


def split_color(spelled: str) -> tuple[str, str]:
    name, at, color = spelled.partition("@")
    return name, color if at else "main"


def present(**fields: Any) -> Fields:
    """The fields that are not None."""
    return {name: value for name, value in fields.items() if value is not None}
