"""Quipu's targets, and the verdict that a run's figures give on each."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from . import comparisons, disk, footprint, libraries, ordering, supervision
from .quipu import QUIPU
from .session import Failure, Figure, Measure, amount
from .system import MIB

Relation = Literal["at least", "at most", "under"]
HOLDS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}
DISK_BOUND_MIB = (2 * footprint.LIVE_BYTES + footprint.PREALLOCATED_BYTES) / MIB


@dataclass(frozen=True)
class Baseline:
    """The figure that a ratio is taken to: the best of the systems whose names start so."""

    label: str
    system: str
    measure: Measure | None = None


@dataclass(frozen=True)
class Target:
    scenario: str
    measure: Measure
    relation: Relation
    bound: float
    # If there is one, the bound is on the ratio to it.
    baseline: Baseline | None = None
    # A figure to show beside an absolute bound.
    beside: Baseline | None = None

    def goal(self) -> str:
        if self.baseline:
            return f"{self.relation} {self.bound:g}x {self.baseline.label}"
        return f"{self.relation} {amount(self.bound, self.measure.unit)}" if self.bound else "none"


@dataclass(frozen=True)
class Verdict:
    target: Target
    quipu: Figure | None
    against: Figure | None
    ratio: float | None
    outcome: Literal["met", "missed", "failed", "no peer", "not run"]


FASTEST_PEER = Baseline("the fastest peer", "")
ETCD = Baseline("etcd", "etcd")
REDIS = Baseline("Redis", "Redis")
FIRST_SWAPS = Baseline("the first swaps", QUIPU, supervision.SWAP)
BEFORE_REPAIR = Baseline("the rate before", QUIPU, supervision.BEFORE_REPAIR)
RESTATE = Baseline("Restate's best", "Restate")
PEERS_OR_DISK = Baseline("the fastest peer, or else the next target", "")
DISK = Baseline("the disk's bound", disk.DISK, disk.BOUND)
EARLY_COLD_READ = Baseline("the read after 100 writes", QUIPU, libraries.COLD_READ)
SHORT_RUN = Baseline("a run of 1,000 steps", QUIPU, libraries.SHORT_RUN)
NODE_MIB = 512
IDLE_PERCENT = 1
# Ten times the steps, with room for noise. A cost that grows with their square would give 100.
LINEAR_RATIO = 15

TARGETS = [
    Target("append", comparisons.APPENDS, "at least", 2, FASTEST_PEER),
    Target("append", comparisons.APPENDS, "at least", 3, PEERS_OR_DISK),
    Target("disk", comparisons.APPENDS, "at least", 0.7, DISK),
    Target("latency", comparisons.LATENCY, "at most", 0.65, ETCD),
    Target("read", comparisons.READS, "at least", 2, REDIS),
    Target("replay", comparisons.REPLAY, "at least", 1, REDIS),
    Target("scale", footprint.MEMORY, "at most", NODE_MIB),
    Target("scale", footprint.RESTART_ALL, "at most", 2),
    Target("scale", footprint.RESTART_ONE, "at most", 2),
    Target("idle", footprint.IDLE_CPU, "under", IDLE_PERCENT),
    Target("idle", footprint.IDLE_WRITES, "at most", 0),
    Target("demo", footprint.DEMO, "under", 360),
    Target("failover", comparisons.KILL_PAUSE, "under", 100, beside=ETCD),
    Target("failover", comparisons.SILENCE_PAUSE, "under", 500, beside=ETCD),
    Target("swap", supervision.SWAP, "under", 13),
    Target("swap", supervision.SWAP_AFTER_TERMS, "at most", 1.5, FIRST_SWAPS),
    Target("swap", supervision.SWAP_WITH_DATA, "at most", 1.5, FIRST_SWAPS),
    Target("stability", supervision.RECONFIGURATIONS, "at most", 0),
    Target("repair", supervision.DURING_REPAIR, "at least", 0.5, BEFORE_REPAIR),
    Target("retention", footprint.DISK, "at most", DISK_BOUND_MIB),
    Target("colors", ordering.COLORS_CPU, "under", 2),
    Target("colors", ordering.COLORS_PAUSE, "under", 200),
    Target("tree", ordering.MERGED, "at least", 2_400_000),
    Target("put", comparisons.PUTS, "at least", 3, ETCD),
    Target("get", comparisons.GETS, "at least", 2, ETCD),
    Target("transfer", comparisons.TRANSFERS, "at least", 2, ETCD),
    Target("increment", comparisons.INCREMENTS, "at least", 2, REDIS),
    Target("queue", comparisons.MESSAGES, "at least", 2, FASTEST_PEER),
    Target("cold", libraries.LATE_COLD_READ, "at most", 2, EARLY_COLD_READ),
    Target("objects", libraries.OBJECTS_MEMORY, "at most", NODE_MIB),
    Target("backlog", libraries.BACKLOG_MEMORY, "at most", NODE_MIB),
    Target("flow", comparisons.WORKFLOWS, "at least", 2, RESTATE),
    Target("flow-latency", comparisons.WORKFLOW_LATENCY, "at most", 0.5, RESTATE),
    Target("flow-cpp", comparisons.NATIVE_WORKFLOWS, "at least", 20_000),
    Target("sleepers", libraries.SLEEPERS_CPU, "under", IDLE_PERCENT),
    Target("sleepers", libraries.SLEEPERS_MEMORY, "at most", NODE_MIB),
    Target("steps", libraries.LONG_RUN, "at most", LINEAR_RATIO, SHORT_RUN),
]


def judge(target: Target, figures: Sequence[Figure], failures: Sequence[Failure]) -> Verdict:
    failed = {failure.system for failure in failures if failure.scenario == target.scenario}
    ours = next((f for f in figures if (f.system, f.measure) == (QUIPU, target.measure)), None)
    against = _against(target, ours, figures)
    if ours is None:
        return Verdict(target, None, against, None, "failed" if QUIPU in failed else "not run")
    ratio = ours.value / against.value if against and against.value else None
    # A peer that failed may have been the one to beat.
    if target.baseline and any(
        name.startswith(target.baseline.system) for name in failed - {QUIPU}
    ):
        return Verdict(target, ours, against, ratio, "failed")
    judged = ratio if target.baseline else ours.value
    if judged is None:
        return Verdict(target, ours, against, ratio, "no peer")
    met = HOLDS[target.relation](judged, target.bound)
    return Verdict(target, ours, against, ratio, "met" if met else "missed")


def _against(target: Target, ours: Figure | None, figures: Sequence[Figure]) -> Figure | None:
    baseline = target.baseline or target.beside
    if baseline is None:
        return None
    candidates = (
        figure
        for figure in figures
        if figure is not ours
        and figure.measure == (baseline.measure or target.measure)
        and figure.system.startswith(baseline.system)
    )
    best = min if target.measure.lower_is_better else max
    return best(candidates, key=lambda figure: figure.value, default=None)
