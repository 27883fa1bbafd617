"""A folder and the processes that work in it, all of which end together."""

import contextlib
import ctypes
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

LOOPBACK = "127.0.0.1"
INTERRUPTS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
GB = 10**9
DISK_RESERVE_BYTES = 2 * GB
CHECK_SECONDS = 0.25
PORT_BLOCK = 100
PR_SET_PDEATHSIG = 1

Found = TypeVar("Found")


class Failed(Exception):
    """Something could not be installed or measured; the message says why."""


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def require_space(folder: Path, needed_bytes: float) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed_bytes + DISK_RESERVE_BYTES:
        raise Failed(
            f"{folder} has {free / GB:.1f} GB free, but needs "
            f"{(needed_bytes + DISK_RESERVE_BYTES) / GB:.1f} GB: "
            "free some, set QUIPU_BENCH_DATA, or lower --seconds or --runs"
        )


def free_ports() -> int:
    """The first of a block of unused ports, below the range that outgoing connections take."""
    firsts = range(20_000, 32_000, PORT_BLOCK)
    for first in random.sample(firsts, len(firsts)):
        with contextlib.suppress(OSError):
            for port in range(first, first + PORT_BLOCK):
                socket.create_server((LOOPBACK, port)).close()
            return first
    raise Failed(f"no {PORT_BLOCK} free ports in a row on {LOOPBACK}")


def _die_with_parent() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


class Process:
    """A child in a process group of its own, with its output in files."""

    def __init__(self, command: list[str], log: Path, environment: Mapping[str, str]) -> None:
        self.name = Path(command[0]).name
        self._stdout = log.with_suffix(".out")
        self._stderr = log.with_suffix(".err")
        with self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
            self._child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                cwd=log.parent,
                env=environment,
                start_new_session=True,
                preexec_fn=_die_with_parent,  # noqa: PLW1509 (there are no threads)
            )
        self.pid = self._child.pid

    def ended(self) -> bool:
        return self._child.poll() is not None

    def printed(self) -> str:
        return self._stdout.read_text(errors="replace")

    def complaints(self) -> str:
        return self._stderr.read_text(errors="replace")

    def output(self) -> str:
        """What an ended process printed, provided that it succeeded."""
        if self._child.returncode != 0:
            raise self.failure()
        return self.printed()

    def failure(self) -> Failed:
        last_words = " ".join((self.complaints() or self.printed())[-400:].split())
        return Failed(f"{self.name} exited with {self._child.returncode}: {last_words}")

    def signal(self, number: signal.Signals) -> None:
        if not self.ended():
            os.killpg(self.pid, number)

    def kill(self) -> None:
        self.signal(signal.SIGKILL)
        self._child.wait()


class Sandbox:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._started = 0
        self._processes: list[Process] = []
        self._servers: list[Process] = []

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def start(self, *command: object, **environment: str) -> Process:
        self._started += 1
        log = self.folder / f"process-{self._started}"
        variables = os.environ | {"TMPDIR": str(self.folder)} | environment
        try:
            process = Process([str(word) for word in command], log, variables)
        except OSError as error:
            raise Failed(f"cannot run {command[0]}: {error.strerror}") from error
        self._processes.append(process)
        return process

    def serve(self, *command: object) -> Process:
        """Starts a server. If it ends other than by `strike`, the measurement fails."""
        self._servers.append(self.start(*command))
        return self._servers[-1]

    def strike(self, server: Process, fault: signal.Signals) -> None:
        self._servers.remove(server)
        if fault == signal.SIGKILL:
            server.kill()
        else:
            server.signal(fault)

    def finish(self, process: Process, limit: float = 600) -> str:
        self.until(f"{process.name} to finish", process.ended, limit)
        self._check()
        return process.output()

    def run(self, *command: object, limit: float = 600, **environment: str) -> str:
        return self.finish(self.start(*command, **environment), limit)

    def until(
        self, what: str, look: Callable[[], Found | None], limit: float = 60, every: float = 0.05
    ) -> Found:
        """Polls until `look` finds something; a look that fails is tried again."""
        deadline = time.monotonic() + limit
        reason = ""
        while time.monotonic() < deadline:
            try:
                if found := look():
                    return found
            except Failed as failure:
                reason = f" ({failure})"
            self.sleep(every)
        raise Failed(f"waited {limit:g} s for {what}{reason}")

    def sleep(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self._check()
            time.sleep(min(left, CHECK_SECONDS))

    def _check(self) -> None:
        require_space(self.folder, 0)
        for server in self._servers:
            if server.ended():
                raise server.failure()

    def close(self) -> None:
        held = signal.pthread_sigmask(signal.SIG_BLOCK, INTERRUPTS)
        try:
            for process in self._processes:
                process.kill()
            shutil.rmtree(self.folder)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, held)


@contextlib.contextmanager
def sandbox(parent: Path) -> Iterator[Sandbox]:
    box = Sandbox(Path(tempfile.mkdtemp(prefix="data-", dir=parent)))
    try:
        yield box
    finally:
        box.close()
