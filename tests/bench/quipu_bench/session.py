"""One run of the benchmark: its settings, and what it has found so far."""

import contextlib
import os
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .cluster import Cluster
from .quipu import QUIPU
from .sandbox import Failed, Sandbox, sandbox, say
from .system import System

# One line of what a program printed.
Row = dict[str, Any]


@dataclass(frozen=True)
class Measure:
    name: str
    unit: str
    lower_is_better: bool = False


@dataclass(frozen=True)
class Figure:
    measure: Measure
    system: str
    value: float
    samples: Sequence[float]
    note: str


@dataclass(frozen=True)
class Failure:
    scenario: str
    system: str
    reason: str


def amount(value: float, unit: str = "") -> str:
    digits = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return f"{digits} {unit}".strip()


@dataclass
class Session:
    binary: Path
    data: Path
    seconds: float
    runs: int
    systems: list[System] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    figures: list[Figure] = field(default_factory=list)
    tables: dict[str, list[Row]] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)

    @contextlib.contextmanager
    def sandbox(self) -> Iterator[Sandbox]:
        # What the last system left for the disk to do must not be charged to the next.
        os.sync()
        with sandbox(self.data) as box:
            yield box

    @contextlib.contextmanager
    def cluster(self, settings: str = "") -> Iterator[Cluster]:
        with self.sandbox() as box:
            yield Cluster(self.binary, box, settings)

    @contextlib.contextmanager
    def attempt(self, scenario: str, system: str) -> Iterator[None]:
        """Notes a failed measurement, so that the others can go on."""
        say(f"{scenario}: {system}")
        try:
            yield
        except Failed as failure:
            say(f"  failed: {failure}")
            self.failures.append(Failure(scenario, system, str(failure)))

    def record(
        self, measure: Measure, *samples: float, system: str = QUIPU, note: str = ""
    ) -> None:
        figure = Figure(measure, system, statistics.median(samples), samples, note)
        say(f"  {measure.name}: {amount(figure.value, measure.unit)}{note and f' ({note})'}")
        self.figures.append(figure)
