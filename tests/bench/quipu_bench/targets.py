"""Quipu's targets, and the verdict that a run's figures give on each."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from . import comparisons, footprint, supervision
from .quipu import QUIPU
from .session import Failure, Figure, Measure, amount
from .system import MIB

Relation = Literal["at least", "at most", "under"]
HOLDS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}
DISK_BOUND_MIB = (2 * footprint.LIVE_BYTES + footprint.PREALLOCATED_BYTES) / MIB


@dataclass(frozen=True)
class Baseline:
    """The figure that a ratio is taken to: the highest of the systems whose names start so."""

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

TARGETS = [
    Target("append", comparisons.APPENDS, "at least", 2, FASTEST_PEER),
    Target("latency", comparisons.LATENCY, "at most", 1.1, ETCD),
    Target("read", comparisons.READS, "at least", 2, REDIS),
    Target("replay", comparisons.REPLAY, "at least", 1, REDIS),
    Target("scale", footprint.MEMORY, "at most", 512),
    Target("scale", footprint.RESTART_ALL, "at most", 2),
    Target("scale", footprint.RESTART_ONE, "at most", 2),
    Target("idle", footprint.IDLE_CPU, "under", 1),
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
    return max(candidates, key=lambda figure: figure.value, default=None)
