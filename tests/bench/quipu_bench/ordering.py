"""The scenarios that compare the two orders, and measure many colors and the sequencer tree."""

import json
from functools import partial
from signal import SIGKILL

from . import comparisons, footprint, quipu
from .cluster import APPENDS_IN_FLIGHT, BOOK, NAMES, Cluster
from .install import companion
from .quipu import QUIPU
from .sandbox import Failed
from .session import Measure, Row, Session

COLORS = 100
COLORS_CPU = Measure(f"CPU of a node with {COLORS} idle colors", "% of a core")
COLORS_PAUSE = Measure(f"Pause after kill -9 with {COLORS} colors", "ms")
MERGED = Measure("Order requests merged and answered by one tree node", "/s")

ORDERS = ["tree", "metalog"]
SHARDS = [1, 3, 8]


def orders(session: Session) -> None:
    for shards in SHARDS:
        for order in ORDERS:
            with session.attempt("orders", f"{QUIPU}, {order}"):
                _measure_order(session, order, shards)


def _measure_order(session: Session, order: str, shards: int) -> None:
    with session.cluster(f'[color.main]\norder = "{order}"\nshards = {shards}\n') as cluster:
        # One at a time goes first, while the disk has nothing left to do.
        for measure, figure, in_flight, seconds in (
            (comparisons.LATENCY, "p50_us", 1, session.seconds / 4),
            (comparisons.APPENDS, "ops_per_s", APPENDS_IN_FLIGHT, session.seconds),
        ):
            cluster.append(seconds=seconds * comparisons.WARM_UP, in_flight=in_flight)
            runs = [
                cluster.append(seconds=seconds, in_flight=in_flight) for _ in range(session.runs)
            ]
            named = Measure(f"{measure.name}, {order} order, shards = {shards}", measure.unit)
            session.record(named, *(run[figure] for run in runs), note=f"{in_flight} in flight")


def colors(session: Session) -> None:
    names = [f"c{number:03}" for number in range(COLORS)]
    settings = "".join(f"[color.{name}]\n" for name in names)
    # Whatever order the colors are recovered in, one of these is late.
    watched = [BOOK, f"{BOOK}@{names[0]}", f"{BOOK}@{names[-1]}"]
    pauses: dict[str, list[float]] = {}
    for victim in NAMES:
        with session.cluster(settings) as cluster:
            _write_to_each(cluster, names)
            if not pauses:
                footprint.record_rest(session, cluster, COLORS_CPU)
            pauses[victim] = [quipu.pause(cluster, victim, SIGKILL, watched)]
    comparisons.record_worst(session, QUIPU, COLORS_PAUSE, pauses)


def _write_to_each(cluster: Cluster, names: list[str]) -> None:
    for name in names:
        path = f"/v1/books/once@{name}/records"
        cluster.box.until(name, partial(cluster.ask, cluster.entry, path, "POST", "a record"))
    cluster.box.until("a healthy cluster", cluster.healthy)


def tree(session: Session) -> None:
    rows = _show(session, "quipu_tree_bench", "One tree node, with no data")
    if rates := [row["requests_per_s"] for row in rows if "requests_per_s" in row]:
        session.record(MERGED, min(rates), note="the slowest row of its table")
    else:
        raise Failed("quipu_tree_bench printed no requests_per_s")


def study(session: Session) -> None:
    _show(session, "quipu_order_study", "Both orders in the simulator")


def _show(session: Session, program: str, title: str) -> list[Row]:
    with session.sandbox() as box:
        lines = box.run(companion(box, session.binary, program)).splitlines()
    session.tables[title] = [json.loads(line) for line in lines]
    return session.tables[title]
