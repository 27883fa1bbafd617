"""A three-node Quipu cluster, driven as a user would drive it."""

import json
from pathlib import Path
from signal import SIGKILL
from typing import Any

from .sandbox import LOOPBACK, Failed, Process, Sandbox, free_ports
from .system import NODES, RECORD_BYTES
from .web import request

NAMES = [f"n{number}" for number in range(1, NODES + 1)]
BOOK = "bench"
APPENDS_IN_FLIGHT = 2048
USUAL_APPENDS: dict[str, float | str] = {
    "book": BOOK,
    "size": RECORD_BYTES,
    "in_flight": APPENDS_IN_FLIGHT,
}


def figures(output: str) -> dict[str, float]:
    """What `quipu bench` printed. A run with errors has no figures."""
    seen: dict[str, float] = json.loads(output)
    if seen.get("errors"):
        raise Failed(f"quipu bench saw {seen['errors']} errors")
    return seen


def spelt(**options: float | str) -> list[str]:
    words: list[str] = []
    for option, value in options.items():
        words += [
            f"--{option.replace('_', '-')}",
            f"{value:g}" if isinstance(value, float) else str(value),
        ]
    return words


def main_color(status: Any) -> Any:
    return next(color for color in status["colors"] if color["name"] == "main")


class Cluster:
    def __init__(self, binary: Path, box: Sandbox, settings: str = "") -> None:
        """`settings` is added to the file that `quipu init` writes."""
        self.box = box
        self.nodes: dict[str, Process] = {}
        self._binary = binary
        self._root = box.folder / "quipu"
        self._first_port = free_ports()
        box.run(binary, "init", "--nodes", NODES, "--dir", self._root, "--port", self._first_port)
        with (self._root / "cluster.toml").open("a") as config:
            config.write(f"\n{settings}")
        self.start(*NAMES)
        box.until("a healthy cluster", self.healthy)
        # Like each peer, Quipu is loaded through the node that orders its log.
        self.entry: str = self.color(NAMES[0])["sequencer"]

    def start(self, *names: str) -> None:
        config = self._root / "cluster.toml"
        for name in names:
            command = ("node", "--config", config, "--name", name)
            self.nodes[name] = self.box.serve(self._binary, *command)

    def kill(self, *names: str) -> None:
        # All are signalled before any is awaited, so that none sees another die.
        for name in names:
            self.nodes[name].signal(SIGKILL)
        for name in names:
            self.box.strike(self.nodes[name], SIGKILL)

    def folder(self, name: str) -> Path:
        return self._root / name

    def ask(self, name: str, path: str, method: str = "GET", body: object = None) -> Any:
        return request(self.port(name), method, path, body)

    def color(self, name: str) -> Any:
        return main_color(self.ask(name, "/v1/cluster"))

    def healthy(self) -> bool:
        for name in NAMES:
            self.ask(name, "/readyz")
        status = self.ask(NAMES[0], "/v1/cluster")
        return bool(
            status["settled"] and all(color["copies"] == NODES for color in status["colors"])
        )

    def retain(self, max_bytes: int) -> None:
        self.ask(self.entry, f"/v1/books/{BOOK}/retention", "PUT", {"max_bytes": max_bytes})

    def client(self, *command: str, **options: float | str) -> Process:
        """Starts a client command, with `in_flight=1` spelt `--in-flight 1`."""
        return self.box.start(self._binary, *command, "--json", *spelt(url=self.url(), **options))

    def bench(self, *command: str, **options: float | str) -> dict[str, float]:
        return self.finish(self.client("bench", *command, **options))

    def start_appends(self, **options: float | str) -> Process:
        return self.client("bench", "append", **(USUAL_APPENDS | options))

    def append(self, **options: float | str) -> dict[str, float]:
        return self.finish(self.start_appends(**options))

    def finish(self, load: Process) -> dict[str, float]:
        return figures(self.box.finish(load))

    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port(self.entry)}"

    def port(self, name: str) -> int:
        return self._first_port + NAMES.index(name)
