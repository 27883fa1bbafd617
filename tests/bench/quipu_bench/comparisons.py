"""The scenarios that Quipu and its peers all run, one system at a time."""

import statistics
from collections.abc import Mapping, Sequence
from signal import SIGKILL, SIGSTOP, Signals

from .session import Measure, Session
from .system import Loads, System, Trial, Workload

APPENDS = Measure("Appends", "/s")
LATENCY = Measure("One append at a time, p50", "us", lower_is_better=True)
READS = Measure("Warm reads", "/s")
REPLAY = Measure("Warm replay", "MB/s")
KILL_PAUSE = Measure("Pause after kill -9", "ms")
SILENCE_PAUSE = Measure("Pause after SIGSTOP", "ms")
PUTS = Measure("Puts", "/s")
GETS = Measure("Latest gets", "/s")
TRANSFERS = Measure("Transfers between two objects", "/s")
INCREMENTS = Measure("Increments of one object", "/s")
MESSAGES = Measure("Messages pushed, claimed and acknowledged", "/s")
WORKFLOWS = Measure("Three-step TypeScript workflows", "/s")
WORKFLOW_LATENCY = Measure("One such workflow at a time, p50", "us", lower_is_better=True)
NATIVE_WORKFLOWS = Measure("Three-step C++ workflows", "/s")

# Shares of --seconds.
WARM_UP = 0.5
DEPTH_TRIAL = 0.25


def compare(scenario: str, measure: Measure, session: Session) -> None:
    for system in session.systems:
        if workload := system.workloads.get(scenario):
            record_best(session, scenario, system.name, measure, workload)


def record_best(
    session: Session, scenario: str, system: str, measure: Measure, workload: Workload
) -> None:
    with session.attempt(scenario, system), session.sandbox() as box:
        loads = workload(box)
        best = _warm_up_and_choose(loads, measure, session.seconds)
        samples = [loads[best](session.seconds) for _ in range(session.runs)]
        session.record(measure, *samples, system=system, note=best)


def _warm_up_and_choose(loads: Loads, measure: Measure, seconds: float) -> str:
    first = next(iter(loads))
    loads[first](seconds * WARM_UP)
    if len(loads) == 1:
        return first
    best = min if measure.lower_is_better else max
    return best(loads, key=lambda depth: loads[depth](seconds * DEPTH_TRIAL))


def failover(session: Session) -> None:
    for system in session.systems:
        if system.trials:
            for measure, fault in ((KILL_PAUSE, SIGKILL), (SILENCE_PAUSE, SIGSTOP)):
                with session.attempt("failover", system.name):
                    _record_worst_victim(session, system, measure, fault)


def _record_worst_victim(
    session: Session, system: System, measure: Measure, fault: Signals
) -> None:
    def pause(trial: Trial) -> float:
        with session.sandbox() as box:
            return trial(box, fault)

    pauses = {
        victim: [pause(trial) for _ in range(session.runs)]
        for victim, trial in system.trials.items()
    }
    record_worst(session, system.name, measure, pauses)


def record_worst(
    session: Session, system: str, measure: Measure, pauses: Mapping[str, Sequence[float]]
) -> None:
    medians = {victim: statistics.median(samples) for victim, samples in pauses.items()}
    note = ", ".join(f"{victim} {median:,.0f} ms" for victim, median in medians.items())
    worst = max(medians, key=medians.__getitem__)
    session.record(measure, *pauses[worst], system=system, note=note)
