"""The scenarios that measure what Quipu takes: memory, CPU, disk, and time to start."""

import time
from functools import partial
from urllib.parse import urlencode

from . import usage
from .cluster import BOOK, NAMES, Cluster
from .install import ROOT
from .sandbox import Failed
from .session import Measure, Session, amount
from .system import MIB, RECORD_BYTES

MEMORY = Measure("Peak resident memory of a node", "MiB")
RESTART_ALL = Measure("Ready after a restart of all nodes", "s")
RESTART_ONE = Measure("Ready after a restart of one node", "s")
IDLE_CPU = Measure("CPU of an idle node", "% of a core")
IDLE_WRITES = Measure("Disk writes of an idle node", "bytes")
DISK = Measure("Disk of a node under retention", "MiB")
DEMO = Measure("deploy/run demo in a fresh clone", "s")

SCALE_RECORDS = 10_000_000
SCALE_TAGS = 1_000_000
SCALE_RECORD_BYTES = 100
SETTLE_SECONDS = 5
IDLE_SECONDS = 10
LIVE_BYTES = 512 * MIB
# The segment that is being written, and two spares.
PREALLOCATED_BYTES = 3 * 32 * MIB
STEADY_IN_FLIGHT = 256
WINDOW_SECONDS = 10
MOST_WINDOWS = 18
LEVEL_GROWTH = 1.05


def scale(session: Session) -> None:
    with session.cluster() as cluster:
        cluster.append(count=SCALE_RECORDS, size=SCALE_RECORD_BYTES, tags=SCALE_TAGS)
        last = cluster.ask(cluster.entry, f"/v1/books/{BOOK}/records?reverse=true&limit=1")
        query = urlencode({"tag": last["records"][0]["tags"][0], "limit": 1})
        read = f"/v1/books/{BOOK}/records?{query}"
        record_memory(session, cluster, MEMORY)
        session.record(RESTART_ALL, _restart(cluster, read, NAMES))
        cluster.box.until("a healthy cluster", cluster.healthy, limit=300)
        session.record(RESTART_ONE, _restart(cluster, read, [cluster.entry]))


def record_memory(session: Session, cluster: Cluster, measure: Measure) -> None:
    peaks = [usage.peak_resident_bytes(node.pid) / MIB for node in cluster.nodes.values()]
    session.record(measure, max(peaks), note=_by_node(peaks))


def _restart(cluster: Cluster, read: str, names: list[str]) -> float:
    """Seconds from starting killed nodes until each is ready and has answered a read by tag."""

    def serves(name: str) -> bool:
        cluster.ask(name, "/readyz")
        return bool(cluster.ask(name, read)["records"])

    cluster.kill(*names)
    start = time.monotonic()
    cluster.start(*names)
    for name in names:
        cluster.box.until(f"{name} to serve", partial(serves, name), limit=300, every=0.01)
    return time.monotonic() - start


def idle(session: Session) -> None:
    with session.cluster() as cluster:
        cluster.append(count=1000)
        record_rest(session, cluster, IDLE_CPU, IDLE_WRITES)


def record_rest(
    session: Session, cluster: Cluster, cpu: Measure, writes: Measure | None = None
) -> None:
    """What the nodes take while nothing is asked of them."""
    cluster.box.sleep(SETTLE_SECONDS)
    pids = [node.pid for node in cluster.nodes.values()]
    cpu_before = {pid: usage.cpu_seconds(pid) for pid in pids}
    written_before = {pid: usage.written_bytes(pid) for pid in pids}
    cluster.box.sleep(IDLE_SECONDS)
    shares = [100 * (usage.cpu_seconds(pid) - cpu_before[pid]) / IDLE_SECONDS for pid in pids]
    written = [float(usage.written_bytes(pid) - written_before[pid]) for pid in pids]
    cluster.box.until("the idle nodes to answer", cluster.healthy)
    session.record(cpu, max(shares), note=_by_node(shares))
    if writes:
        session.record(writes, max(written), note=_by_node(written))


def retention(session: Session) -> None:
    with session.cluster() as cluster:
        cluster.retain(LIVE_BYTES)
        peaks: list[float] = []
        appended = 0.0
        while len(peaks) < MOST_WINDOWS:
            # Only a window that began with the book full can show that the disk has levelled off.
            was_full = appended > 2 * LIVE_BYTES
            peak, window_bytes = _watch_disk(cluster)
            peaks.append(peak / MIB)
            appended += window_bytes
            if was_full and peaks[-1] <= peaks[-2] * LEVEL_GROWTH:
                note = f"{LIVE_BYTES // MIB} MiB live of {appended / MIB:,.0f} MiB appended"
                session.record(DISK, max(peaks), note=note)
                return
        raise Failed(f"the disk did not level off; its peaks in MiB: {[round(p) for p in peaks]}")


def _watch_disk(cluster: Cluster) -> tuple[int, float]:
    """The largest that any node's folder gets in one window, and the bytes appended meanwhile."""
    load = cluster.start_appends(seconds=WINDOW_SECONDS, in_flight=STEADY_IN_FLIGHT)
    peak = 0

    def sample() -> bool:
        nonlocal peak
        peak = max(peak, *(usage.allocated_bytes(cluster.folder(name)) for name in NAMES))
        return load.ended()

    cluster.box.until("the load to finish", sample, limit=WINDOW_SECONDS + 120, every=0.2)
    return peak, cluster.finish(load)["ops"] * RECORD_BYTES


def demo(session: Session) -> None:
    with session.sandbox() as box:
        box.run("git", "clone", "--quiet", ROOT, "clone")
        start = time.monotonic()
        box.run(box.folder / "clone" / "deploy" / "run", "demo", limit=1800, CCACHE_DISABLE="1")
        session.record(DEMO, time.monotonic() - start, note="with its packages already installed")


def _by_node(values: list[float]) -> str:
    return ", ".join(f"{name} {amount(value)}" for name, value in zip(NAMES, values, strict=True))
