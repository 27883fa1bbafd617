"""Bad input on the framed protocol: messages/framing.hpp and messages/client.capnp."""

import contextlib
import random
import socket
import struct

import pytest

from nodes import MIB

PREFACE = b"\0QUIPU1\n"
# Cap'n Proto's ids of the root types.
HELLO = 0x848CB671F4BF5397
WELCOME = 0xC0651A7BD9789608
RESET = 0xE0E095E04AEDC388
QUERIES = 0xE4566C38CCA27284
SUBMISSION = 0xE7DC72D5DDEE2F4F


@pytest.fixture(autouse=True)
def no_actor_is_harmed(node, book):
    yield
    node.append(book)
    assert node.metric("actor_restarts_total") == 0


def frame(kind, body):
    return struct.pack("<QQ", kind, len(body)) + body


def message(*words):
    return struct.pack(f"<II{len(words)}Q", 0, len(words), *words)


def hello(color=b"main"):
    one_pointer = 1 << 48
    byte_list = 1 | 2 << 32 | (len(color) + 1) << 35
    return frame(HELLO, message(one_pointer, byte_list, int.from_bytes(color, "little")))


def frames_until_closed(connection):
    with connection.makefile("rb") as stream:
        while header := stream.read(16):
            kind, size = struct.unpack("<QQ", header)
            yield kind, stream.read(size)


def answer_to(node, sent):
    with node.connect() as connection:
        connection.sendall(sent)
        return list(frames_until_closed(connection))


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        pytest.param(b"\0QUIPU2\n" + hello(), b"version", id="another version"),
        pytest.param(PREFACE + struct.pack("<QQ", HELLO, 2**63), b"limit", id="oversized"),
        pytest.param(PREFACE + frame(HELLO, bytes(8 * MIB + 8)), b"limit", id="just too large"),
        pytest.param(PREFACE + frame(HELLO, b""), b"malformed", id="empty"),
        pytest.param(PREFACE + frame(HELLO, b"x" * 17), b"malformed", id="unaligned"),
        pytest.param(PREFACE + frame(HELLO, b"\xff" * 64), b"malformed", id="noise"),
        pytest.param(PREFACE + frame(HELLO, message(1 << 48 | 4000)), b"malformed", id="outside"),
        pytest.param(PREFACE + frame(QUERIES, message(0)), b"Hello", id="no Hello"),
        pytest.param(PREFACE + hello(b"teal"), b"teal", id="unknown color"),
        pytest.param(PREFACE + hello() + frame(7, message(0)), b"type", id="unknown type"),
        pytest.param(PREFACE + hello() + frame(SUBMISSION, message(0)), b"entries", id="no entry"),
    ],
)
def test_a_bad_frame_gets_a_reset_that_names_the_cause(node, sent, cause):
    kind, body = answer_to(node, sent)[-1]
    assert kind == RESET
    assert cause in body


def test_a_frame_that_is_cut_short_gets_a_reset(node):
    with node.connect() as connection:
        connection.sendall(PREFACE + hello()[:-3])
        connection.shutdown(socket.SHUT_WR)
        assert [kind for kind, _ in frames_until_closed(connection)] == [RESET]


def test_a_greeting_may_arrive_byte_by_byte(node):
    with node.connect() as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for byte in PREFACE + hello():
            connection.sendall(bytes([byte]))
        assert next(frames_until_closed(connection))[0] == WELCOME


def test_random_messages_harm_nothing(node):
    chance = random.Random(1)

    def pointer():
        sizes = chance.randrange(4) | chance.randrange(4) << 16
        return chance.randrange(2) | chance.randrange(4) << 2 | chance.choice([sizes, 15, 39]) << 32

    for _ in range(300):
        words = [chance.choice([0, 1, pointer(), pointer()]) for _ in range(24)]
        sent = frame(chance.choice([QUERIES, SUBMISSION]), message(pointer(), *words))
        with node.connect() as connection, contextlib.suppress(ConnectionError):
            connection.sendall(PREFACE + hello() + sent + frame(7, message(0)))
            assert list(frames_until_closed(connection))[-1][0] == RESET
