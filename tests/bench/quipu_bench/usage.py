"""What a process or a folder uses, as the kernel counts it."""

import contextlib
import os
from pathlib import Path

from .system import find

BLOCK_BYTES = 512


def cpu_seconds(pid: int) -> float:
    fields_from_state = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    user, system = fields_from_state[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def written_bytes(pid: int) -> int:
    return int(find(r"\nwrite_bytes: (\d+)", Path(f"/proc/{pid}/io").read_text()))


def peak_resident_bytes(pid: int) -> int:
    return 1024 * int(find(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text()))


def allocated_bytes(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                total += Path(parent, name).stat().st_blocks * BLOCK_BYTES
    return total
