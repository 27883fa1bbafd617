"""The scenarios that measure planned swaps, stability under load, and repair."""

import json
import shutil
import statistics
import time

from .cluster import NAMES, Cluster, main_color
from .sandbox import Failed
from .session import Measure, Session, amount
from .system import MIB, NODES, RECORD_BYTES, STORED_RECORDS

SWAP = Measure("Pause for a planned swap", "ms")
SWAP_AFTER_TERMS = Measure("Pause for a swap after 1,000 terms", "ms")
SWAP_WITH_DATA = Measure("Pause for a swap with 10 times the data", "ms")
RECONFIGURATIONS = Measure("Reconfigurations under saturating load", "")
BEFORE_REPAIR = Measure("Appends before a repair", "/s")
DURING_REPAIR = Measure("Appends during a repair", "/s")
REPAIR_TIME = Measure("Time until a wiped node is repaired", "s")

SWAP_ROUNDS = 15
TERMS = 1000
STABILITY_SECONDS = 300
RETAINED_BYTES = 256 * MIB
REPAIRED_BYTES = 1024 * MIB
REPAIR_LIMIT_SECONDS = 300
SLICE_SECONDS = 1


def swap(session: Session) -> None:
    with session.cluster() as cluster:
        cluster.append(count=STORED_RECORDS)
        _record_swaps(session, cluster, SWAP)
        while cluster.color(cluster.entry)["term"] < TERMS:
            _swap_once(cluster)
        _record_swaps(session, cluster, SWAP_AFTER_TERMS)
    with session.cluster() as cluster:
        cluster.append(count=10 * STORED_RECORDS)
        _record_swaps(session, cluster, SWAP_WITH_DATA)


def _swap_once(cluster: Cluster) -> None:
    """Ends a term that holds a record, since an empty one might be forgotten at no cost."""
    cluster.ask(cluster.entry, "/v1/books/terms/records", "POST", "a record")
    cluster.ask(cluster.entry, "/v1/colors/main/swap", "POST")


def _record_swaps(session: Session, cluster: Cluster, measure: Measure) -> None:
    def drill() -> float:
        output = cluster.box.finish(cluster.client("drill", "swap", rounds=SWAP_ROUNDS))
        return float(json.loads(output)["median_pause_us"]) / 1000

    drill()
    pauses = [drill() for _ in range(session.runs)]
    session.record(measure, *pauses, note=f"medians of {SWAP_ROUNDS} swaps")


def stability(session: Session) -> None:
    with session.cluster() as cluster:
        cluster.retain(RETAINED_BYTES)
        first_term = cluster.color(cluster.entry)["term"]
        rate = cluster.append(seconds=STABILITY_SECONDS)["ops_per_s"]
        status = cluster.ask(cluster.entry, "/v1/cluster")
        causes = {past["cause"] for past in status["reconfigurations"] if past["term"] > first_term}
        note = "; ".join([f"{amount(rate)} appends/s for {STABILITY_SECONDS} s", *sorted(causes)])
        session.record(RECONFIGURATIONS, main_color(status)["term"] - first_term, note=note)


def repair(session: Session) -> None:
    with session.cluster() as cluster:
        cluster.append(book="kept", count=REPAIRED_BYTES // RECORD_BYTES)
        cluster.retain(RETAINED_BYTES)
        cluster.append(seconds=session.seconds)
        before = [_slice(cluster) for _ in range(max(1, round(session.seconds * session.runs)))]
        session.record(BEFORE_REPAIR, statistics.mean(before))
        _wipe(cluster, next(name for name in NAMES if name != cluster.entry))
        start = time.monotonic()
        during = [_slice(cluster)]
        while not _repaired(cluster):
            if time.monotonic() - start > REPAIR_LIMIT_SECONDS:
                raise Failed(f"copies were still short after {REPAIR_LIMIT_SECONDS} s")
            during.append(_slice(cluster))
        session.record(REPAIR_TIME, time.monotonic() - start, note=f"{REPAIRED_BYTES // MIB} MiB")
        note = f"{amount(min(during))} in the slowest second"
        session.record(DURING_REPAIR, statistics.mean(during), note=note)


def _slice(cluster: Cluster) -> float:
    return cluster.append(seconds=SLICE_SECONDS)["ops_per_s"]


def _repaired(cluster: Cluster) -> bool:
    return bool(cluster.color(cluster.entry)["copies"] == NODES)


def _wipe(cluster: Cluster, name: str) -> None:
    cluster.kill(name)
    shutil.rmtree(cluster.folder(name))
    cluster.box.until("the loss to be noticed", lambda: not _repaired(cluster))
    cluster.start(name)
