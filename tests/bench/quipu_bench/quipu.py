"""Quipu's side of the scenarios that it shares with its peers."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from signal import Signals

from .cluster import APPENDS_IN_FLIGHT, BOOK, NAMES, Cluster, figures
from .sandbox import Sandbox
from .system import (
    PAUSE_LOAD_SECONDS,
    READS_IN_FLIGHT,
    RECORD_BYTES,
    STORED_RECORDS,
    Loads,
    System,
    strike_under,
)

QUIPU = "Quipu"
READ_TAGS = 1024
REPLAY_DEPTHS = [1, 2, 4]


@dataclass(frozen=True)
class Quipu:
    binary: Path

    def appends(self, box: Sandbox) -> Loads:
        cluster = Cluster(self.binary, box)
        depth = f"{APPENDS_IN_FLIGHT} in flight"
        return {depth: lambda seconds: cluster.append(seconds=seconds)["ops_per_s"]}

    def latency(self, box: Sandbox) -> Loads:
        cluster = Cluster(self.binary, box)
        return {
            "1 in flight": lambda seconds: cluster.append(seconds=seconds, in_flight=1)["p50_us"]
        }

    def reads(self, box: Sandbox) -> Loads:
        read = partial(_read_back, Cluster(self.binary, box), "read", "ops_per_s")
        depth = f"{READ_TAGS} tags, ticket level, {READS_IN_FLIGHT} in flight"
        return {depth: partial(read, tags=READ_TAGS, in_flight=READS_IN_FLIGHT)}

    def replay(self, box: Sandbox) -> Loads:
        replay = partial(_read_back, Cluster(self.binary, box), "replay", "mb_per_s")
        return {f"{depth} in flight": partial(replay, in_flight=depth) for depth in REPLAY_DEPTHS}

    def pause(self, victim: str, box: Sandbox, fault: Signals) -> float:
        cluster = Cluster(self.binary, box)
        cluster.entry = next(name for name in NAMES if name != victim)
        load = cluster.start_appends(seconds=PAUSE_LOAD_SECONDS, in_flight=1)
        first = f"/v1/books/{BOOK}/records?limit=1"
        box.until("the load to begin", lambda: cluster.ask(cluster.entry, first)["records"])
        return figures(strike_under(box, load, cluster.nodes[victim], fault))["max_gap_us"] / 1000


def _read_back(cluster: Cluster, verb: str, figure: str, seconds: float, **options: float) -> float:
    """Fills a book and reads it once, and only then measures."""
    book = {"records": STORED_RECORDS, "size": RECORD_BYTES}
    return cluster.finish(cluster.client("bench", verb, seconds=seconds, **book, **options))[figure]


def system(binary: Path, box: Sandbox) -> System:
    quipu = Quipu(binary)
    version = box.run(binary, "--version").strip().removeprefix("quipu ")
    workloads = {
        "append": quipu.appends,
        "latency": quipu.latency,
        "read": quipu.reads,
        "replay": quipu.replay,
    }
    trials = {name: partial(quipu.pause, name) for name in NAMES}
    return System(QUIPU, version, "3 nodes, 3 synced copies, default settings", workloads, trials)
