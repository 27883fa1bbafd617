"""The native load generator in load/."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .install import Installer
from .sandbox import LOOPBACK, Process, Sandbox
from .system import RECORD_BYTES, Load


@dataclass(frozen=True)
class Generator:
    """Aimed at one server. Options are the program's flags."""

    box: Sandbox
    program: Path
    port: int
    # What the command line starts with, to run it where the server is.
    prefix: Sequence[object] = ()

    def start(self, work: str, seconds: float, **options: int) -> Process:
        return self.box.start(
            *(*self.prefix, self.program, f"-work={work}", f"-address={LOOPBACK}:{self.port}"),
            *(f"-size={RECORD_BYTES}", f"-duration={seconds}s"),
            *(f"-{option}={value}" for option, value in options.items()),
        )

    def load(self, work: str, figure: str = "ops_per_s", /, **options: int) -> Load:
        def run(seconds: float) -> float:
            return float(json.loads(self.box.finish(self.start(work, seconds, **options)))[figure])

        return run


def build(installer: Installer) -> Path:
    return installer.generator("load", ".")
