"""Values on their way to and from the wire, without a cluster."""

import copy
from datetime import datetime, timedelta
from decimal import Decimal

import pytest

from flavours import raises
from quipu import Quipu, QuipuError, flow, parse_json, stringify_json
from quipu.spelling import duration_text, seconds, time_text


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.1", 0.1),
        ("9007199254740993", 9007199254740993),
        ("18446744073709551616", 2**64),
        ("0.12345678901234567890123", Decimal("0.12345678901234567890123")),
        ("1E+400", Decimal("1e400")),
        pytest.param("9" * 5000, Decimal("9" * 5000), id="5,000 digits"),
        ('{"é":["\\u0000",null]}', {"é": ["\0", None]}),
    ],
)
def test_json_comes_back_exactly(text, value):
    parsed = parse_json(text)
    assert (parsed, type(parsed)) == (value, type(value))
    assert stringify_json(parsed) == text


@pytest.mark.parametrize("value", [float("nan"), Decimal("NaN"), Decimal("Inf"), b"x", {1}])
def test_what_json_cannot_hold_is_refused(value):
    with raises("invalid", "not JSON"):
        stringify_json([value])


def test_a_duration_is_never_shortened_and_needs_a_unit():
    assert duration_text(timedelta(microseconds=1500)) == "2ms"
    assert seconds("2m") == 120
    for wrong in (5, "soon", "1.5s"):
        with raises("invalid", "is not a duration"):
            seconds(wrong)


def test_a_time_needs_a_zone():
    with raises("invalid", "time zone"):
        time_text(datetime.fromisoformat("2030-01-01T00:00"))


@pytest.mark.parametrize("url", ["", "localhost:7400", "ftp://a", "http://a/v1", "http://a:b", []])
def test_a_url_that_names_no_node_is_refused(url):
    with raises("invalid", "URL"):
        Quipu(url)


def test_a_flow_without_a_name_is_refused():
    with pytest.raises(TypeError, match="needs a name"):
        flow(lambda ctx, _: None)


def test_an_error_can_be_copied_as_process_pools_do():
    assert vars(copy.copy(QuipuError("absent", "no", 404, last=1)))["last"] == 1
