"""The appends per second that the disk allows for three synced copies, with no other work."""

import mmap
import os
import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from . import comparisons
from .cluster import APPENDS_IN_FLIGHT
from .sandbox import Sandbox
from .session import Measure, Session
from .system import MIB, NODES, RECORD_BYTES, Loads

DISK = "the disk"
BOUND = Measure("Appends that three synced writers allow", "/s")

# No write can hold more than is in flight.
RECORDS_PER_WRITE = [APPENDS_IN_FLIGHT // 4, APPENDS_IN_FLIGHT]
FILE_BYTES = 32 * MIB


def bound(session: Session) -> None:
    comparisons.record_best(session, "disk", DISK, BOUND, _writers)


def _writers(box: Sandbox) -> Loads:
    def load(records: int, seconds: float) -> float:
        write = partial(_write_until, time.monotonic() + seconds, records)
        start = time.monotonic()
        # The threads end before the sandbox next starts a process.
        with ThreadPoolExecutor(NODES) as writers:
            written = sum(writers.map(write, (box.folder / str(copy) for copy in range(NODES))))
        return written / NODES / (time.monotonic() - start)

    return {
        f"direct writes of {records} records into new space": partial(load, records)
        for records in RECORDS_PER_WRITE
    }


def _write_until(deadline: float, records: int, folder: Path) -> int:
    """The records written. Like a log that keeps them, it never overwrites."""
    folder.mkdir(exist_ok=True)
    written = 0
    with mmap.mmap(-1, records * RECORD_BYTES) as aligned:
        aligned.write(random.randbytes(len(aligned)))
        for file in _new_files(folder):
            for _ in range(FILE_BYTES // len(aligned)):
                written += os.write(file, aligned) // RECORD_BYTES
                os.fdatasync(file)
                if time.monotonic() >= deadline:
                    return written
    return written


def _new_files(folder: Path) -> Iterator[int]:
    while True:
        path = folder / str(time.monotonic_ns())
        file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_DIRECT)
        try:
            os.posix_fallocate(file, 0, FILE_BYTES)
            yield file
        finally:
            os.close(file)
