"""Quipu's side of the scenarios that it shares with its peers."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from signal import Signals

from . import generator, workflow
from .cluster import APPENDS_IN_FLIGHT, BOOK, NAMES, Cluster, figures
from .generator import Generator
from .install import ROOT, Installer, cache_folder
from .sandbox import Sandbox
from .system import (
    PAUSE_LOAD_SECONDS,
    READS_IN_FLIGHT,
    RECORD_BYTES,
    STORE_KEYS,
    STORED_RECORDS,
    Loads,
    System,
    Workloads,
    strike_under,
)

QUIPU = "Quipu"
READ_TAGS = 1024
REPLAY_DEPTHS = [1, 2, 4]
OBJECTS = {"keys": STORE_KEYS, "size": RECORD_BYTES}
# By scenario: the words after `quipu bench`, the operations in flight to try, and other options.
LIBRARY_LOADS: dict[str, tuple[str, list[int], dict[str, int]]] = {
    "put": ("store put", [2048], OBJECTS),
    "get": ("store get", [256, 2048], OBJECTS),
    "transfer": ("store transfer", [256, 2048], {"keys": STORE_KEYS}),
    "increment": ("store increment", [2048], {}),
    "queue": ("queue", [4096, 8192, 16384], {"size": RECORD_BYTES}),
    "flow-cpp": ("flow", [256, 2048], {"size": RECORD_BYTES}),
}


@dataclass(frozen=True)
class Quipu:
    binary: Path

    def appends(self, box: Sandbox) -> Loads:
        cluster = Cluster(self.binary, box)
        depth = f"{APPENDS_IN_FLIGHT} in flight"
        return {depth: lambda seconds: cluster.append(seconds=seconds)["ops_per_s"]}

    def latency(self, box: Sandbox) -> Loads:
        cluster = Cluster(self.binary, box)
        return {
            "1 in flight": lambda seconds: cluster.append(seconds=seconds, in_flight=1)["p50_us"]
        }

    def reads(self, box: Sandbox) -> Loads:
        read = partial(_read_back, Cluster(self.binary, box), "read", "ops_per_s")
        depth = f"{READ_TAGS} tags, ticket level, {READS_IN_FLIGHT} in flight"
        return {depth: partial(read, tags=READ_TAGS, in_flight=READS_IN_FLIGHT)}

    def replay(self, box: Sandbox) -> Loads:
        replay = partial(_read_back, Cluster(self.binary, box), "replay", "mb_per_s")
        return {f"{depth} in flight": partial(replay, in_flight=depth) for depth in REPLAY_DEPTHS}

    def library(
        self, command: str, depths: list[int], options: Mapping[str, int], box: Sandbox
    ) -> Loads:
        bench = partial(Cluster(self.binary, box).bench, *command.split(), **options)

        def load(depth: int, seconds: float) -> float:
            return bench(in_flight=depth, seconds=seconds)["ops_per_s"]

        return {f"{depth} in flight": partial(load, depth) for depth in depths}

    def worker(self, box: Sandbox) -> workflow.Ways:
        installer = Installer(cache_folder(), box)
        script = workflow.script(box, "quipu.mjs", _typescript_sdk(installer))
        program = generator.build(installer)
        cluster = Cluster(self.binary, box)
        box.serve("node", script, cluster.url())
        return {"a worker": (Generator(box, program, cluster.port(cluster.entry)), "quipu-flow")}

    def trial(self, victim: str, box: Sandbox, fault: Signals) -> float:
        return pause(Cluster(self.binary, box), victim, fault, [BOOK])


def pause(cluster: Cluster, victim: str, fault: Signals, books: list[str]) -> float:
    """The longest pause, in ms, that a writer of any of the books sees."""

    def is_written(book: str) -> bool:
        return bool(cluster.ask(cluster.entry, f"/v1/books/{book}/records?limit=1")["records"])

    cluster.entry = next(name for name in NAMES if name != victim)
    loads = [
        cluster.start_appends(book=book, seconds=PAUSE_LOAD_SECONDS, in_flight=1) for book in books
    ]
    cluster.box.until("the load to begin", lambda: all(map(is_written, books)))
    outputs = strike_under(cluster.box, loads, cluster.nodes[victim], fault)
    return max(figures(output)["max_gap_us"] for output in outputs) / 1000


def _typescript_sdk(installer: Installer) -> Path:
    """Builds the package from a copy of its sources, and installs it as a user would."""
    folder = installer.box.folder
    built = shutil.ignore_patterns("node_modules", "dist")
    sources = shutil.copytree(ROOT / "clients" / "typescript", folder / "sdk", ignore=built)
    installer.npm(sources)
    installer.run("npm", "pack", sources)
    installer.npm(folder / "application", *folder.glob("quipu-*.tgz"))
    return folder / "application" / "node_modules"


def _read_back(cluster: Cluster, verb: str, figure: str, seconds: float, **options: float) -> float:
    """Fills a book and reads it once, and only then measures."""
    book = {"records": STORED_RECORDS, "size": RECORD_BYTES}
    return cluster.bench(verb, seconds=seconds, **book, **options)[figure]


def system(binary: Path, box: Sandbox) -> System:
    quipu = Quipu(binary)
    version = box.run(binary, "--version").strip().removeprefix("quipu ")
    workloads: Workloads = {
        "append": quipu.appends,
        "latency": quipu.latency,
        "read": quipu.reads,
        "replay": quipu.replay,
        **{name: partial(quipu.library, *load) for name, load in LIBRARY_LOADS.items()},
        **workflow.workloads(quipu.worker),
    }
    trials = {name: partial(quipu.trial, name) for name in NAMES}
    return System(QUIPU, version, "3 nodes, 3 synced copies, default settings", workloads, trials)
