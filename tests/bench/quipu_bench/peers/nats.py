"""NATS JetStream: one file stream with three replicas, loaded through its leader."""

import csv
import json
import random
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from .. import generator
from ..generator import Generator
from ..install import Installer, numbers, setting
from ..sandbox import LOOPBACK, Failed, Sandbox, free_ports, say
from ..system import NODES, RECORD_BYTES, Counted, Loads, System, find, timed

STREAM = "bench"
ASYNC_MODES = ["async --batch=2048", "async --batch=512 --clients=4"]
QUEUE_DEPTHS = [(16, 128), (16, 512)]  # workers, messages in a batch
FAST_MODES = [
    "fast --batch=512 --max-outstanding-acks=4",
    "fast --batch=2048 --max-outstanding-acks=4",
]


@dataclass(frozen=True)
class Nats:
    server: Path
    tool: Path
    generator: Path
    has_fast_batches: bool
    synced: bool

    def appends(self, box: Sandbox) -> Loads:
        publish = partial(self._publish, box, self._start(box))
        modes = ASYNC_MODES + (FAST_MODES if self.has_fast_batches else [])
        return {
            f"nats bench js pub {mode}": timed(partial(publish, mode), 50_000) for mode in modes
        }

    def latency(self, box: Sandbox) -> Loads:
        publish = partial(self._publish, box, self._start(box), "sync")
        return {"nats bench js pub sync": timed(publish, 1000, lambda counted: counted.p50_us)}

    def queue(self, box: Sandbox) -> Loads:
        leader = self._start(box, retention="workqueue")
        config = {"durable_name": STREAM, "ack_policy": "explicit", "max_ack_pending": -1}
        consumer = json.dumps({"stream_name": STREAM, "config": config})
        create = f"CONSUMER.CREATE.{STREAM}"
        box.until("a consumer", lambda: self._ask(box, leader, create, consumer))
        load = partial(Generator(box, self.generator, leader).load, "jetstream-queue")
        return {
            f"{workers} workers, {'fast ' * fast}batches of {batch}": load(
                connections=workers, pipeline=batch, fast=fast
            )
            for fast in sorted({False, self.has_fast_batches})
            for workers, batch in QUEUE_DEPTHS
        }

    def _start(self, box: Sandbox, retention: str = "limits") -> int:
        """Returns the port of the stream's leader. Each server is named by its port."""
        first = free_ports()
        ports = range(first, first + NODES)
        for port in ports:
            settings = json.dumps(self._settings(box, port, ports), indent=1)
            box.serve(self.server, "--config", box.write(f"nats-{port}.conf", settings))
        stream = {"name": STREAM, "subjects": [STREAM], "storage": "file", "num_replicas": NODES}
        stream |= {"retention": retention}
        stream |= {"allow_batched": True} if self.has_fast_batches else {}
        box.until("a stream", lambda: self._ask(box, first, "STREAM.CREATE", json.dumps(stream)))
        info = partial(self._ask, box, first, "STREAM.INFO")
        return int(box.until("a leader", lambda: info()["cluster"].get("leader")))

    def _settings(self, box: Sandbox, port: int, ports: range) -> dict[str, object]:
        storage = {"store_dir": str(box.folder / f"nats-{port}")}
        return {
            "server_name": str(port),
            "listen": f"{LOOPBACK}:{port}",
            "jetstream": storage | ({"sync_interval": "always"} if self.synced else {}),
            "cluster": {
                "name": "bench",
                "listen": f"{LOOPBACK}:{port + NODES}",
                "routes": [f"nats://{LOOPBACK}:{peer + NODES}" for peer in ports if peer != port],
            },
        }

    def _command(self, box: Sandbox, port: int, *words: object) -> str:
        return box.run(self.tool, "--no-context", f"--server=nats://{LOOPBACK}:{port}", *words)

    def _ask(self, box: Sandbox, port: int, verb: str, body: str = "{}") -> Any:
        subject = f"$JS.API.{verb}.{STREAM}"
        output = self._command(box, port, "--timeout=1s", "request", "--raw", subject, body)
        if not output.strip() or "error" in (answer := json.loads(output)):
            raise Failed(f"{subject} answered: {output.strip() or 'nothing'}")
        return answer

    def _publish(self, box: Sandbox, port: int, mode: str, count: int) -> Counted:
        record = box.write("record", random.randbytes(RECORD_BYTES))
        table = box.folder / "clients.csv"
        self._command(
            box,
            port,
            *("--timeout=30s", "bench", "js", "pub", *mode.split(), STREAM),
            *(f"--stream={STREAM}", "--purge", f"--msgs={count}", f"--size={RECORD_BYTES}"),
            *(f"--payload={record}", "--no-progress", f"--csv={table}"),
        )
        clients = list(csv.DictReader(table.read_text().splitlines()))
        seconds = max(float(client["DurationSecs"]) for client in clients)
        return Counted(count / seconds, float(clients[0]["P50LatencyMicroSecs"]))


def _install_server(installer: Installer) -> Path:
    try:
        return installer.go("nats-server", "github.com/nats-io/nats-server/v2")
    except Failed as failure:
        say(f"using Debian's older and slower nats-server, because {failure}")
        return installer.debian("nats-server") / "usr" / "sbin" / "nats-server"


def systems(installer: Installer) -> list[System]:
    tool = installer.go("nats", "github.com/nats-io/natscli", "/nats")
    server = setting("QUIPU_BENCH_NATS") or _install_server(installer)
    version = find(r"v(\d\S+)", installer.run(server, "--version"))
    program = generator.build(installer)

    def system(name: str, settings: str, synced: bool) -> System:
        nats = Nats(server, tool, program, numbers(version) >= [2, 14], synced)
        workloads = {"append": nats.appends, "latency": nats.latency}
        workloads |= {"queue": nats.queue} if synced else {}
        return System(name, version, f"3 servers, one R3 file stream, {settings}", workloads)

    unsynced = system("JetStream, unsynced", "default sync_interval", False)
    if numbers(version) < [2, 10]:
        say(f"skipping synced JetStream: {version} has no sync_interval")
        return [unsynced]
    return [unsynced, system("JetStream, synced", "sync_interval always", True)]
