"""What the systems that run the three-step workflow share."""

import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

from .generator import Generator
from .install import BENCH
from .sandbox import Sandbox
from .system import Loads, Workloads

DEPTHS = [64, 256]
WARM_UP_SECONDS = 2

# The ways to start the workflow on one system, by description: a generator and its `-work`.
Ways = Mapping[str, tuple[Generator, str]]


def script(box: Sandbox, name: str, packages: Path) -> Path:
    """A copy of a file in workflows/, from which Node finds the packages."""
    folder = shutil.copytree(BENCH / "workflows", box.folder / "workflows")
    (folder / "node_modules").symlink_to(packages)
    return folder / name


def workloads(start: Callable[[Sandbox], Ways]) -> Workloads:
    def warmed(box: Sandbox) -> Ways:
        """JavaScript is compiled as it runs, which one workflow at a time would take long to do."""
        ways = start(box)
        for generator, work in ways.values():
            generator.load(work, connections=DEPTHS[0])(WARM_UP_SECONDS)
        return ways

    def throughput(box: Sandbox) -> Loads:
        return {
            f"{way}, {depth} in flight": generator.load(work, connections=depth)
            for way, (generator, work) in warmed(box).items()
            for depth in DEPTHS
        }

    def latency(box: Sandbox) -> Loads:
        ways = warmed(box).items()
        return {way: generator.load(work, "p50_us") for way, (generator, work) in ways}

    return {"flow": throughput, "flow-latency": latency}
