"""JSON in which no number is rounded."""

import json
from decimal import Decimal
from typing import Any

import simplejson

from .errors import QuipuError

# Python refuses to convert longer integers, since that takes quadratic time.
_MOST_INTEGER_DIGITS = 4300


def _fraction(text: str) -> float | Decimal:
    exact, rounded = Decimal(text), float(text)
    return rounded if Decimal(repr(rounded)) == exact else exact


def _integer(text: str) -> int | Decimal:
    return int(text) if len(text) <= _MOST_INTEGER_DIGITS else Decimal(text)


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not a JSON number")


_DECODER = json.JSONDecoder(parse_float=_fraction, parse_int=_integer, parse_constant=_refuse)
# The standard encoder cannot write a Decimal as a number. With no encoding, bytes are refused.
_ENCODER = simplejson.JSONEncoder(
    ensure_ascii=False,
    allow_nan=False,
    separators=(",", ":"),
    namedtuple_as_object=False,
    encoding=None,  # type: ignore[arg-type]
)


def parse_json(text: str | bytes) -> Any:
    """Like `json.loads`, but a number that a float would round becomes a `Decimal`."""
    return _DECODER.decode(text if isinstance(text, str) else text.decode())


def stringify_json(value: object) -> str:
    """Like `json.dumps`, but writes a `Decimal` as a number, and refuses NaN and infinities."""
    try:
        return _ENCODER.encode(value)
    except (TypeError, ValueError, RecursionError) as error:
        mend = "use dicts, lists, text, finite numbers, booleans and None"
        raise QuipuError("invalid", f"the value is not JSON ({error}): {mend}") from error


def frozen_json(value: object) -> simplejson.RawJSON:
    """Spells a value now, to be part of a larger one later."""
    return simplejson.RawJSON(stringify_json(value))
