"""A run's results, as Markdown or as JSON."""

import json
import os
import platform
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path

from .session import Figure, Row, Session, amount
from .system import RECORD_BYTES
from .targets import Verdict


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
        f"{memory:.0f} GiB, Linux {platform.release()}"
    )


def as_markdown(session: Session, verdicts: Sequence[Verdict]) -> str:
    systems = ([system.name, system.version, system.settings] for system in session.systems)
    targets = ["Measure", "Target", "Quipu", "Against", "Ratio", "Verdict"]
    problems = [f"- Skipped {peer}: {reason}" for peer, reason in session.skipped.items()]
    problems += [f"- {f.scenario} failed for {f.system}: {f.reason}" for f in session.failures]
    method = (
        f"{machine()}. Records of {RECORD_BYTES} bytes; "
        f"medians of {session.runs} runs of {session.seconds:g} s, after a warm-up."
    )
    sections = [
        method,
        _table(["System", "Version", "Settings"], systems),
        _table(["Measure", "System", "Figure", "Runs", "Notes"], map(_figure_row, session.figures)),
        *(f"{title}:\n\n{_printed(rows)}" for title, rows in session.tables.items()),
        _table(targets, map(_verdict_row, verdicts)),
        "\n".join(problems),
    ]
    return "\n\n".join(filter(None, sections))


def _table(heading: list[str], rows: Iterable[list[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _printed(rows: list[Row]) -> str:
    """A table for each stretch of rows that have the same keys."""
    return "\n\n".join(
        _table(keys, ([str(value) for value in row.values()] for row in alike))
        for keys, alike in groupby(rows, key=list)
    )


def _spelt(figure: Figure | None) -> str:
    return amount(figure.value, figure.measure.unit) if figure else ""


def _figure_row(figure: Figure) -> list[str]:
    runs = "; ".join(map(amount, figure.samples)) if len(figure.samples) > 1 else ""
    return [figure.measure.name, figure.system, _spelt(figure), runs, figure.note]


def _verdict_row(verdict: Verdict) -> list[str]:
    against = verdict.against
    return [
        verdict.target.measure.name,
        verdict.target.goal(),
        _spelt(verdict.quipu),
        f"{_spelt(against)} ({against.system})" if against else "",
        "" if verdict.ratio is None else f"{verdict.ratio:.3g}x",
        verdict.outcome,
    ]


def as_json(session: Session, verdicts: Sequence[Verdict]) -> str:
    results = {
        "machine": machine(),
        "seconds": session.seconds,
        "runs": session.runs,
        "systems": [
            {"name": system.name, "version": system.version, "settings": system.settings}
            for system in session.systems
        ],
        "figures": [asdict(figure) for figure in session.figures],
        "tables": session.tables,
        "targets": [_verdict_object(verdict) for verdict in verdicts],
        "skipped": session.skipped,
        "failures": [asdict(failure) for failure in session.failures],
    }
    return json.dumps(results, indent=2)


def _verdict_object(verdict: Verdict) -> dict[str, object]:
    against = verdict.against
    return {
        "scenario": verdict.target.scenario,
        "measure": asdict(verdict.target.measure),
        "target": verdict.target.goal(),
        "quipu": verdict.quipu.value if verdict.quipu else None,
        "against": {"system": against.system, "value": against.value} if against else None,
        "ratio": verdict.ratio,
        "verdict": verdict.outcome,
    }
