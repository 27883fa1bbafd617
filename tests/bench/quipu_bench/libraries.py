"""The scenarios of stores, queues and workflows that no peer takes part in."""

from . import footprint
from .cluster import Cluster, spelt
from .install import companion
from .session import Measure, Session
from .system import RECORD_BYTES

COLD_READ = Measure("Cold read after 100 writes, p50", "us")
LATE_COLD_READ = Measure("Cold read after 1 million writes, p50", "us")
OBJECTS_MEMORY = Measure("Peak memory of a node with 1 million objects", "MiB")
BACKLOG_MEMORY = Measure("Peak memory of a node with 1 million waiting messages", "MiB")
SLEEPERS_CPU = Measure("CPU of a node with 100,000 sleeping runs", "% of a core")
SLEEPERS_MEMORY = Measure("Peak memory of a node with 100,000 sleeping runs", "MiB")
SHORT_RUN = Measure("A run of 1,000 steps", "s")
LONG_RUN = Measure("A run of 10,000 steps", "s")

MILLION = 1_000_000
SLEEPERS = 100_000
# Their views are about ten times the small cache.
RETWIS_USERS = 10_000
SMALL_CACHE = '[limits]\nview_cache = "1MiB"\naux_cache = "1MiB"\nrecord_cache = "1MiB"\n'
# By description: the program's --views, and the cluster's settings.
RETWIS_SET_UPS = {
    "no views": ("off", ""),
    "views": ("cache", ""),
    "views in a small cache": ("cache", SMALL_CACHE),
    "views in a small cache, and their backup": ("backup", SMALL_CACHE),
}


def cold(session: Session) -> None:
    with session.cluster() as cluster:
        for measure, writes in ((COLD_READ, 100), (LATE_COLD_READ, MILLION)):
            session.record(measure, cluster.bench("store", "cold", writes=writes)["p50_us"])


def objects(session: Session) -> None:
    with session.cluster() as cluster:
        cluster.bench("store", "put", keys=MILLION, count=MILLION, size=RECORD_BYTES)
        footprint.record_memory(session, cluster, OBJECTS_MEMORY)


def backlog(session: Session) -> None:
    with session.cluster() as cluster:
        cluster.bench("queue", "--fill", depth=MILLION, size=RECORD_BYTES)
        footprint.record_memory(session, cluster, BACKLOG_MEMORY)


def retwis(session: Session) -> None:
    for set_up, (views, settings) in RETWIS_SET_UPS.items():
        with session.cluster(settings) as cluster:
            rate = _retwis(session, cluster, views)
            session.record(Measure(f"Retwis requests, {set_up}", "/s"), rate)


def _retwis(session: Session, cluster: Cluster, views: str) -> float:
    """One run, as long as the usual ones together, since histories grow as it goes."""
    program = companion(cluster.box, session.binary, "example_retwis")
    options = spelt(
        url=cluster.url(), views=views, users=RETWIS_USERS, seconds=session.seconds * session.runs
    )
    return cluster.finish(cluster.box.start(program, "--json", *options))["ops_per_s"]


def sleepers(session: Session) -> None:
    with session.cluster() as cluster:
        cluster.bench("flow", sleeping=SLEEPERS)
        footprint.record_rest(session, cluster, SLEEPERS_CPU)
        footprint.record_memory(session, cluster, SLEEPERS_MEMORY)


def steps(session: Session) -> None:
    with session.cluster() as cluster:
        for measure, count in ((SHORT_RUN, 1000), (LONG_RUN, 10_000)):
            seen = cluster.bench("flow", steps=count, count=1, in_flight=1, size=RECORD_BYTES)
            session.record(measure, seen["seconds"])
