"""The scenarios by name, in the order in which they run."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from . import comparisons, disk, footprint, libraries, ordering, supervision
from .quipu import QUIPU
from .sandbox import GB
from .session import Measure, Session

# Above what three copies of a saturating load write. A faster disk is caught by the sandbox, which
# fails a measurement before the disk is full.
FILL_BYTES_PER_SECOND = 2 * GB


@dataclass(frozen=True)
class Scenario:
    name: str
    summary: str
    run: Callable[[Session], None]
    gigabytes: float
    # The peers that take part.
    peers: tuple[str, ...] = ()
    # Whether it keeps all that it appends at full speed, so that its need grows with its length.
    fills: bool = False
    # Scenarios whose figures it is read beside, and which it brings along.
    beside: tuple[str, ...] = ()

    def needed_bytes(self, session: Session) -> float:
        seconds = session.seconds * (session.runs + comparisons.WARM_UP) if self.fills else 0
        return self.gigabytes * GB + seconds * FILL_BYTES_PER_SECOND


def _compared(name: str, summary: str, measure: Measure, *peers: str) -> Scenario:
    return Scenario(name, summary, partial(comparisons.compare, name, measure), 4, peers)


def _alone(measure: Callable[[Session], None], summary: str, gigabytes: float) -> Scenario:
    def run(session: Session) -> None:
        with session.attempt(measure.__name__, QUIPU):
            measure(session)

    return Scenario(measure.__name__, summary, run, gigabytes)


def _filling(scenario: Scenario) -> Scenario:
    return replace(scenario, fills=True)


LOGS = ("redis", "nats", "etcd")

SCENARIOS = [
    _filling(
        _compared("append", "appends per second, pipelined", comparisons.APPENDS, *LOGS, "kafka")
    ),
    Scenario(
        "disk",
        "what the disk allows for three synced copies",
        disk.bound,
        2,
        fills=True,
        beside=("append",),
    ),
    _compared("latency", "one append at a time", comparisons.LATENCY, *LOGS),
    _compared("read", "warm reads of one record", comparisons.READS, "redis"),
    _compared("replay", "warm reads of a whole book", comparisons.REPLAY, "redis"),
    Scenario(
        "failover", "the pause when a node is killed or stopped", comparisons.failover, 1, ("etcd",)
    ),
    _alone(footprint.idle, "CPU and disk writes with no load", 1),
    _alone(footprint.scale, "memory and restart with 10 million records", 8),
    _alone(supervision.swap, "the pause of a planned swap, and how it grows", 3),
    _alone(supervision.stability, "reconfigurations in 5 minutes at full load", 10),
    _alone(supervision.repair, "throughput while a wiped node is repaired", 15),
    _alone(footprint.retention, "disk use under a size limit", 10),
    _alone(footprint.demo, "building and running the demo in a fresh clone", 2),
    Scenario(
        "orders",
        "appends in both orders, at 1, 3 and 8 shards",
        ordering.orders,
        gigabytes=4,
        fills=True,
        beside=("append", "disk", "latency"),
    ),
    _alone(ordering.colors, "CPU with 100 idle colors, and the pause when a node dies", 1),
    _alone(ordering.tree, "requests that one tree node merges and answers", 0),
    _alone(ordering.study, "both orders simulated: 1 ms of delay, and 64 nodes", 0),
    _filling(_compared("put", "puts over 100,000 keys", comparisons.PUTS, "etcd")),
    _compared("get", "latest gets over 100,000 keys", comparisons.GETS, "etcd"),
    _compared("transfer", "transactions on two of 100,000 keys", comparisons.TRANSFERS, "etcd"),
    _compared("increment", "increments of one hot object", comparisons.INCREMENTS, "redis"),
    _filling(
        _compared("queue", "push, claim and acknowledge", comparisons.MESSAGES, "redis", "nats")
    ),
    _alone(libraries.cold, "a cold read after 100 writes, and after 1 million", 2),
    _alone(libraries.objects, "memory with 1 million objects", 8),
    _alone(libraries.backlog, "memory with 1 million waiting messages", 8),
    _alone(libraries.retwis, "Retwis with and without views, cache and backup", 2),
    _compared("flow", "three-step TypeScript workflows", comparisons.WORKFLOWS, "restate"),
    _compared("flow-latency", "one of them at a time", comparisons.WORKFLOW_LATENCY, "restate"),
    _compared("flow-cpp", "three-step C++ workflows", comparisons.NATIVE_WORKFLOWS),
    _alone(libraries.sleepers, "CPU and memory with 100,000 sleeping runs", 2),
    _alone(libraries.steps, "the time of a run of 1,000 steps, and of 10,000", 1),
]

DEFAULT_SET = "log"
SETS = {
    DEFAULT_SET: ["append", "disk", "latency", "read", "replay", "failover", "idle"],
    "ordering": ["orders", "colors", "tree", "study"],
    "libraries": [
        "put",
        "get",
        "transfer",
        "increment",
        "queue",
        "cold",
        "objects",
        "backlog",
        "retwis",
    ],
    "workflows": ["flow", "flow-latency", "flow-cpp", "sleepers", "steps"],
    "all": [scenario.name for scenario in SCENARIOS],
}
# Their runs are shorter by default, so that each set takes under five minutes.
BRISK_SETS = {"ordering", "libraries", "workflows"}


def choose(names: list[str]) -> list[Scenario]:
    named = {member for name in names or [DEFAULT_SET] for member in SETS.get(name, [name])}
    named |= {other for each in SCENARIOS if each.name in named for other in each.beside}
    return [scenario for scenario in SCENARIOS if scenario.name in named]
