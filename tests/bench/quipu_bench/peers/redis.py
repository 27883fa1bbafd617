"""Redis Streams: a primary and two replicas for writes, and one node for reads."""

import csv
import random
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .. import generator
from ..generator import Generator
from ..install import Installer, numbers, setting
from ..sandbox import LOOPBACK, Failed, Sandbox, free_ports
from ..system import (
    NODES,
    READS_IN_FLIGHT,
    RECORD_BYTES,
    STORED_RECORDS,
    Counted,
    Load,
    Loads,
    System,
    find,
    timed,
)

STREAM = "bench"
APPEND_DEPTHS = [(4, 32), (16, 32), (64, 32), (4, 512)]  # connections, appends per WAIT
INCREMENT_DEPTHS = [(16, 128), (4, 512), (2, 1024)]
QUEUE_DEPTHS = [(16, 128), (8, 512), (8, 1024)]
READ_CONNECTIONS = [1, 4, 16]
REPLAY_DEPTHS = [(2, 128), (4, 64), (4, 256), (2, 1024)]  # connections, records per page


@dataclass(frozen=True)
class Redis:
    server: Path
    generator: Path

    def pipelined(
        self, work: str, depths: list[tuple[int, int]], box: Sandbox, synced: bool = True
    ) -> Loads:
        primary = Generator(box, self.generator, self._replicated(box, synced))
        return {
            f"{connections} connections, {pipeline} per WAIT": primary.load(
                work, synced=synced, connections=connections, pipeline=pipeline
            )
            for connections, pipeline in depths
        }

    def latency(self, box: Sandbox, synced: bool) -> Loads:
        primary = Generator(box, self.generator, self._replicated(box, synced))
        return {"1 in flight": primary.load("redis-append", "p50_us", synced=synced)}

    def reads(self, box: Sandbox) -> Loads:
        port = self._filled(box)
        shapes = [(count, READS_IN_FLIGHT // count) for count in READ_CONNECTIONS]
        return {
            f"XRANGE COUNT 1, {connections} connections of {pipeline}": timed(
                partial(self._ranges, box, port, connections, pipeline, 1), guess=200_000
            )
            for connections, pipeline in shapes
        }

    def replay(self, box: Sandbox) -> Loads:
        port = self._filled(box)

        def pages(connections: int, page: int) -> Load:
            megabytes = page * RECORD_BYTES / 1e6
            run = partial(self._ranges, box, port, connections, 1, page)
            return timed(run, 500 / megabytes, lambda counted: counted.per_second * megabytes)

        return {
            f"XRANGE COUNT {page}, {connections} in flight": pages(connections, page)
            for connections, page in REPLAY_DEPTHS
        }

    def _start(self, box: Sandbox, port: int, *settings: str) -> None:
        folder = box.folder / f"redis-{port}"
        folder.mkdir()
        lines = [f"bind {LOOPBACK}", f"port {port}", f'dir "{folder}"', 'save ""', *settings]
        box.serve(self.server, box.write(f"redis-{port}.conf", "\n".join(lines)))
        box.until("Redis to answer", lambda: "PONG" in self._ask(box, port, "PING"))

    def _ask(self, box: Sandbox, port: int, *command: object) -> str:
        return box.run(self.server.with_name("redis-cli"), "-h", LOOPBACK, "-p", port, *command)

    def _replicated(self, box: Sandbox, synced: bool) -> int:
        primary = free_ports()
        settings = [
            "appendonly yes",
            f"appendfsync {'always' if synced else 'everysec'}",
            "auto-aof-rewrite-percentage 0",
            "client-output-buffer-limit replica 0 0 0",
            "repl-diskless-sync-delay 0",
        ]
        self._start(box, primary, *settings)
        for replica in range(primary + 1, primary + NODES):
            self._start(box, replica, *settings, f"replicaof {LOOPBACK} {primary}")
        box.until(
            "the replicas to come online",
            lambda: self._ask(box, primary, "INFO", "replication").count("=online") == NODES - 1,
        )
        return primary

    def _filled(self, box: Sandbox) -> int:
        """One node with a stream of the ids 0-1, 1-1 and so on, so any number starts a range."""
        port = free_ports()
        self._start(box, port)
        record = random.randbytes(RECORD_BYTES // 2).hex()
        fill = (
            "for id = 0, ARGV[1] - 1 do redis.call('XADD', KEYS[1], id .. '-1', 'd', ARGV[2]) end"
        )
        self._ask(box, port, "EVAL", fill, 1, STREAM, STORED_RECORDS, record)
        if self._ask(box, port, "XLEN", STREAM).strip() != str(STORED_RECORDS):
            raise Failed("Redis did not store the records")
        return port

    def _ranges(
        self, box: Sandbox, port: int, connections: int, pipeline: int, page: int, count: int
    ) -> Counted:
        output = box.run(
            *(self.server.with_name("redis-benchmark"), "-h", LOOPBACK, "-p", port, "--csv"),
            *("-c", connections, "-P", pipeline, "-n", count, "-r", STORED_RECORDS - page + 1),
            *("XRANGE", STREAM, "__rand_int__", "+", "COUNT", page),
        )
        return Counted(float(next(csv.DictReader(output.splitlines()))["rps"]))


def systems(installer: Installer) -> list[System]:
    server = setting("QUIPU_BENCH_REDIS") or (
        installer.conda("redis", "redis-server>=8.2") / "bin" / "redis-server"
    )
    version = find(r"v=(\S+)", installer.run(server, "--version"))
    if numbers(version) < [8, 2]:
        raise Failed(f"Redis {version} has no XACKDEL, which came with 8.2")
    redis = Redis(server, generator.build(installer))

    def replicated(name: str, settings: str, synced: bool) -> System:
        workloads = {
            "append": partial(redis.pipelined, "redis-append", APPEND_DEPTHS, synced=synced),
            "latency": partial(redis.latency, synced=synced),
        }
        if synced:
            workloads["increment"] = partial(redis.pipelined, "redis-increment", INCREMENT_DEPTHS)
            workloads["queue"] = partial(redis.pipelined, "redis-queue", QUEUE_DEPTHS)
        return System(name, version, f"primary and 2 replicas, {settings}", workloads)

    reads = {"read": redis.reads, "replay": redis.replay}
    return [
        replicated("Redis, unsynced", "appendfsync everysec, no rewrites, WAIT 2", False),
        replicated("Redis, synced", "appendfsync always, no rewrites, WAIT 2, WAITAOF 1 2", True),
        System("Redis", version, "one node, no persistence, redis-benchmark", reads),
    ]
