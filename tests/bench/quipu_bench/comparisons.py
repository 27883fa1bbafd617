"""The scenarios that Quipu and its peers all run, one system at a time."""

import statistics
from signal import SIGKILL, SIGSTOP, Signals

from .session import Measure, Session
from .system import Loads, System, Trial

APPENDS = Measure("Appends", "/s")
LATENCY = Measure("One append at a time, p50", "us")
READS = Measure("Warm reads", "/s")
REPLAY = Measure("Warm replay", "MB/s")
KILL_PAUSE = Measure("Pause after kill -9", "ms")
SILENCE_PAUSE = Measure("Pause after SIGSTOP", "ms")

# Shares of --seconds.
WARM_UP = 0.5
DEPTH_TRIAL = 0.25


def compare(scenario: str, measure: Measure, session: Session) -> None:
    for system in session.systems:
        if workload := system.workloads.get(scenario):
            with session.attempt(scenario, system.name), session.sandbox() as box:
                loads = workload(box)
                best = _warm_up_and_choose(loads, session.seconds)
                samples = [loads[best](session.seconds) for _ in range(session.runs)]
                session.record(measure, *samples, system=system.name, note=best)


def _warm_up_and_choose(loads: Loads, seconds: float) -> str:
    first = next(iter(loads))
    loads[first](seconds * WARM_UP)
    if len(loads) == 1:
        return first
    return max(loads, key=lambda depth: loads[depth](seconds * DEPTH_TRIAL))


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
    medians = {victim: statistics.median(samples) for victim, samples in pauses.items()}
    note = ", ".join(f"{victim} {median:,.0f} ms" for victim, median in medians.items())
    worst = max(medians, key=medians.__getitem__)
    session.record(measure, *pauses[worst], system=system.name, note=note)
