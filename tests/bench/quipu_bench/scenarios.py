"""The scenarios by name, in the order in which they run."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from . import comparisons, footprint, supervision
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
    with_peers: bool
    by_default: bool
    gigabytes: float
    # Whether it keeps all that it appends at full speed, so that its need grows with its length.
    fills: bool = False

    def needed_bytes(self, session: Session) -> float:
        seconds = session.seconds * (session.runs + comparisons.WARM_UP) if self.fills else 0
        return self.gigabytes * GB + seconds * FILL_BYTES_PER_SECOND


def _compared(name: str, summary: str, measure: Measure, fills: bool = False) -> Scenario:
    run = partial(comparisons.compare, name, measure)
    return Scenario(name, summary, run, with_peers=True, by_default=True, gigabytes=4, fills=fills)


def _alone(
    measure: Callable[[Session], None], summary: str, gigabytes: float, by_default: bool = False
) -> Scenario:
    def run(session: Session) -> None:
        with session.attempt(measure.__name__, QUIPU):
            measure(session)

    return Scenario(measure.__name__, summary, run, False, by_default, gigabytes)


SCENARIOS = [
    _compared("append", "appends per second, pipelined", comparisons.APPENDS, fills=True),
    _compared("latency", "one append at a time", comparisons.LATENCY),
    _compared("read", "warm reads of one record", comparisons.READS),
    _compared("replay", "warm reads of a whole book", comparisons.REPLAY),
    Scenario(
        "failover",
        "the pause when a node is killed or stopped",
        comparisons.failover,
        with_peers=True,
        by_default=True,
        gigabytes=1,
    ),
    _alone(footprint.idle, "CPU and disk writes with no load", 1, by_default=True),
    _alone(footprint.scale, "memory and restart with 10 million records", 8),
    _alone(supervision.swap, "the pause of a planned swap, and how it grows", 3),
    _alone(supervision.stability, "reconfigurations in 5 minutes at full load", 10),
    _alone(supervision.repair, "throughput while a wiped node is repaired", 15),
    _alone(footprint.retention, "disk use under a size limit", 10),
    _alone(footprint.demo, "building and running the demo in a fresh clone", 2),
]
