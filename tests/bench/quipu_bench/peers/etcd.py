"""etcd: three members, which sync every write."""

import json
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from signal import Signals

from .. import generator
from ..generator import Generator
from ..install import Installer, setting
from ..sandbox import LOOPBACK, Failed, Process, Sandbox, free_ports
from ..system import (
    NODES,
    PAUSE_LOAD_SECONDS,
    RECORD_BYTES,
    STORE_KEYS,
    Counted,
    Loads,
    System,
    Workloads,
    find,
    strike_under,
    timed,
)
from ..web import request

APPEND_DEPTHS = [(1, 256), (4, 1024), (4, 2048)]  # connections, puts in flight
STORE_DEPTHS = [256, 1024, 2048]
QUOTA_BYTES = 8 * 2**30


@dataclass(frozen=True)
class Etcd:
    server: Path
    benchmark: Path
    generator: Path

    def appends(self, box: Sandbox) -> Loads:
        leader = _leader(box, self._start(box))
        return {
            f"benchmark put --conns={connections} --clients={clients}": timed(
                partial(self._put, box, leader, connections, clients), guess=10_000
            )
            for connections, clients in APPEND_DEPTHS
        }

    def latency(self, box: Sandbox) -> Loads:
        put = partial(self._put, box, _leader(box, self._start(box)), 1, 1)
        return {"benchmark put --clients=1": timed(put, 1000, lambda counted: counted.p50_us)}

    def pause(self, box: Sandbox, fault: Signals) -> float:
        members = self._start(box)
        leader = _leader(box, members)
        survivor = next(port for port in members if port != leader)
        load = Generator(box, self.generator, survivor).start("etcd-retry", PAUSE_LOAD_SECONDS)
        (output,) = strike_under(box, [load], members[leader], fault)
        return float(json.loads(output)["max_gap_us"]) / 1000

    def store(self, work: str, box: Sandbox) -> Loads:
        leader = Generator(box, self.generator, _leader(box, self._start(box)))
        leader.load(work, keys=STORE_KEYS, fill=True)(0)
        return {
            f"{depth} in flight": leader.load(work, keys=STORE_KEYS, connections=depth)
            for depth in STORE_DEPTHS
        }

    def _start(self, box: Sandbox) -> dict[int, Process]:
        """The members, by their client ports."""
        first = free_ports()
        peers = {port: f"http://{LOOPBACK}:{port + NODES}" for port in range(first, first + NODES)}
        cluster = ",".join(f"etcd-{port}={url}" for port, url in peers.items())
        return {
            port: box.serve(
                *(self.server, f"--name=etcd-{port}", f"--data-dir={box.folder}/etcd-{port}"),
                f"--listen-client-urls=http://{LOOPBACK}:{port}",
                f"--advertise-client-urls=http://{LOOPBACK}:{port}",
                *(f"--listen-peer-urls={url}", f"--initial-advertise-peer-urls={url}"),
                *(f"--initial-cluster={cluster}", f"--quota-backend-bytes={QUOTA_BYTES}"),
                *("--logger=zap", "--log-level=error"),
            )
            for port, url in peers.items()
        }

    def _put(self, box: Sandbox, port: int, connections: int, clients: int, count: int) -> Counted:
        output = box.run(
            *(self.benchmark, "put", f"--endpoints={LOOPBACK}:{port}", "--precise"),
            *(f"--conns={connections}", f"--clients={clients}", f"--total={count}"),
            *(f"--val-size={RECORD_BYTES}", "--sequential-keys", f"--key-space-size={count}"),
        )
        if "Error distribution" in output:
            raise Failed(" ".join(output[output.index("Error distribution") :].split()))
        p50_seconds = float(find(r"50% in (\S+) secs", output))
        return Counted(float(find(r"Requests/sec:\s+(\S+)", output)), p50_seconds * 1e6)


def _leader(box: Sandbox, members: dict[int, Process]) -> int:
    def leads(port: int) -> bool:
        status = request(port, "POST", "/v3/maintenance/status", {})
        return bool(status.get("leader") == status["header"]["member_id"])

    # Every member is asked, so all of them are serving once a leader is found.
    return box.until("an etcd leader", lambda: list(filter(leads, members)))[0]


def systems(installer: Installer) -> list[System]:
    server = Path(
        setting("QUIPU_BENCH_ETCD")
        or shutil.which("etcd")
        or installer.debian("etcd-server") / "usr" / "bin" / "etcd"
    )
    version = find(r"etcd Version: (\S+)", installer.run(server, "--version"))
    benchmark = installer.generator("etcd-benchmark", "go.etcd.io/etcd/v3/tools/benchmark")
    etcd = Etcd(server, benchmark, generator.build(installer))
    settings = "3 members, synced, 8 GiB quota, default election timeout"
    workloads: Workloads = {
        "append": etcd.appends,
        "latency": etcd.latency,
        **{verb: partial(etcd.store, f"etcd-{verb}") for verb in ("put", "get", "transfer")},
    }
    return [System("etcd", version, settings, workloads, {"the leader": etcd.pause})]
