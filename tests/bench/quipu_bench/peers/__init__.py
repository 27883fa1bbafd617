"""The systems that Quipu is compared with. Each module installs one and describes its set-ups."""

from collections.abc import Callable

from ..install import Installer
from ..system import System
from . import etcd, kafka, nats, redis, restate

PEERS: dict[str, Callable[[Installer], list[System]]] = {
    "redis": redis.systems,
    "nats": nats.systems,
    "etcd": etcd.systems,
    "kafka": kafka.systems,
    "restate": restate.systems,
}
