"""What a measured system offers to the scenarios, and the workload that all of them share."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from signal import Signals

from .sandbox import Failed, Process, Sandbox

MIB = 2**20
NODES = 3
RECORD_BYTES = 1024
STORED_RECORDS = 64 * MIB // RECORD_BYTES
READS_IN_FLIGHT = 256
STORE_KEYS = 100_000
PAUSE_LOAD_SECONDS = 2
FAULT_AFTER_SECONDS = 0.7

# Runs for about so many seconds, and returns the scenario's figure.
Load = Callable[[float], float]
# The ways to do one workload, by description. The scenario tries each and keeps the best.
Loads = Mapping[str, Load]
# Starts the servers that it needs.
Workload = Callable[[Sandbox], Loads]
# By scenario.
Workloads = Mapping[str, Workload]
# Starts a cluster, strikes one server under a light load, and returns the pause in ms.
Trial = Callable[[Sandbox, Signals], float]


@dataclass(frozen=True)
class System:
    name: str
    version: str
    settings: str
    workloads: Workloads
    # By the server that is struck.
    trials: Mapping[str, Trial] = field(default_factory=dict)


@dataclass(frozen=True)
class Counted:
    per_second: float
    p50_us: float = 0


def timed(
    run: Callable[[int], Counted], guess: float, figure: Callable[[Counted], float] | None = None
) -> Load:
    """Makes a load of a tool that takes a count, sizing each run by the rate of the one before."""
    per_second = guess

    def load(seconds: float) -> float:
        nonlocal per_second
        counted = run(max(1, round(per_second * seconds)))
        per_second = counted.per_second
        return figure(counted) if figure else per_second

    return load


def find(pattern: str, output: str) -> str:
    """The pattern's one group in a tool's output."""
    if match := re.search(pattern, output):
        return match[1]
    raise Failed(f"expected {pattern!r} in: {' '.join(output[-400:].split())}")


def strike_under(
    box: Sandbox, loads: Sequence[Process], victim: Process, fault: Signals
) -> list[str]:
    """Strikes the victim while the loads run, and returns their outputs."""
    box.sleep(FAULT_AFTER_SECONDS)
    for load in loads:
        if load.ended():
            raise load.failure()
    box.strike(victim, fault)
    return [box.finish(load, limit=60) for load in loads]
