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
# In huge pages, as the journal's is.
STAGING_BYTES = 4 * MIB


def bound(session: Session) -> None:
    comparisons.record_best(session, "disk", DISK, BOUND, _writers)


def _writers(box: Sandbox) -> Loads:
    def load(records: int, reuses: bool, seconds: float) -> float:
        write = partial(_write_until, time.monotonic() + seconds, records, reuses)
        start = time.monotonic()
        # The threads end before the sandbox next starts a process.
        with ThreadPoolExecutor(NODES) as writers:
            written = sum(writers.map(write, (box.folder / str(copy) for copy in range(NODES))))
        return written / NODES / (time.monotonic() - start)

    return {
        f"direct writes of {records} records into {space} space": partial(load, records, reuses)
        for records in RECORDS_PER_WRITE
        for space, reuses in {"new": False, "reused": True}.items()
    }


def _write_until(deadline: float, records: int, reuses: bool, folder: Path) -> int:
    """The records written."""
    folder.mkdir(exist_ok=True)
    written = 0
    with mmap.mmap(-1, STAGING_BYTES, mmap.MAP_PRIVATE) as staging:
        staging.madvise(mmap.MADV_HUGEPAGE)
        staging.write(random.randbytes(STAGING_BYTES))
        size = records * RECORD_BYTES
        for file in _files(folder, reuses):
            for _ in range(FILE_BYTES // size):
                written += os.write(file, memoryview(staging)[:size]) // RECORD_BYTES
                os.fdatasync(file)
                if time.monotonic() >= deadline:
                    return written
    return written


def _files(folder: Path, reuses: bool) -> Iterator[int]:
    while True:
        path = folder / ("reused" if reuses else str(time.monotonic_ns()))
        file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_DIRECT)
        try:
            os.posix_fallocate(file, 0, FILE_BYTES)
            yield file
        finally:
            os.close(file)
