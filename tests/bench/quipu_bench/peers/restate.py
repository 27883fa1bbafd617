"""Restate, with its TypeScript SDK. Its server looks for updates and has no switch for that, so it
only ever runs where there is nothing but loopback."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .. import generator, workflow
from ..generator import Generator
from ..install import Installer
from ..isolation import UNSHARE, loopback_only
from ..sandbox import LOOPBACK, Failed, Sandbox
from ..system import NODES, System, find

PACKAGES = ["@restatedev/restate-server@1.8.1", "@restatedev/restate-sdk@1.17.2"]
QUIET = ("env", "DO_NOT_TRACK=1", "RESTATE_LOGGING=ERROR")
# The namespace is empty, so any port is free. Node N adds N to each.
FABRIC_PORT, INGRESS_PORT, ADMIN_PORT, SDK_PORT = 5120, 8080, 9070, 9080
PROBE_SECONDS = 0.5
FORMS = ["workflow", "service"]


@dataclass(frozen=True)
class Restate:
    server: Path
    packages: Path
    generator: Path
    nodes: int

    def start(self, box: Sandbox) -> workflow.Ways:
        inside = loopback_only(box)
        script = workflow.script(box, "restate.mjs", self.packages)
        box.serve(*inside, *QUIET, "node", script, LOOPBACK, SDK_PORT)
        for node in range(self.nodes):
            settings = box.write(f"restate-{node}.toml", self._settings(box, node))
            box.serve(*inside, *QUIET, self.server, "--no-logo", "--config-file", settings)
        box.until("Restate to take the workflow", lambda: _register(box, inside))
        ports = range(INGRESS_PORT, INGRESS_PORT + self.nodes)
        ingress = _quickest(box, [Generator(box, self.generator, port, inside) for port in ports])
        return {form: (ingress, f"restate-{form}") for form in FORMS}

    def _settings(self, box: Sandbox, node: int) -> str:
        fabrics = [f"http://{LOOPBACK}:{FABRIC_PORT + each}" for each in range(self.nodes)]
        settings = {
            "node-name": f"n{node}",
            "base-dir": str(box.folder / "restate"),
            "listen-mode": "tcp",
            "bind-address": f"{LOOPBACK}:{FABRIC_PORT + node}",
            "advertised-address": fabrics[node],
            "ingress.bind-address": f"{LOOPBACK}:{INGRESS_PORT + node}",
            "admin.bind-address": f"{LOOPBACK}:{ADMIN_PORT + node}",
            "metadata-client.addresses": fabrics,
            "auto-provision": node == 0,
            "default-num-partitions": 1,
            "default-replication": self.nodes // 2 + 1,
            "default-journal-retention": "0s",
            "log-filter": "warn",
            "disable-telemetry": True,
            "disable-prometheus": True,
            "networking.disable-compression": True,
            "log-server.rocksdb-disable-wal-compression": True,
            "rocksdb-perf-level": "disable",
        }
        return "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())


def _register(box: Sandbox, inside: Sequence[object]) -> str:
    curl = ("curl", "--silent", "--show-error", "--fail", "--noproxy", "*", "--max-time", 10)
    sdk = json.dumps({"uri": f"http://{LOOPBACK}:{SDK_PORT}"})
    return box.run(*inside, *curl, "--json", sdk, f"http://{LOOPBACK}:{ADMIN_PORT}/deployments")


def _quickest(box: Sandbox, ingresses: list[Generator]) -> Generator:
    """Stands for the node that leads the partition, which the admin API does not name."""
    probes = [ingress.load("restate-workflow", "p50_us") for ingress in ingresses]
    for probe in probes:
        box.until("a first workflow", partial(probe, PROBE_SECONDS))
    latencies = [probe(PROBE_SECONDS) for probe in probes]
    return ingresses[latencies.index(min(latencies))]


def systems(installer: Installer) -> list[System]:
    packages = installer.once("restate", lambda folder: installer.npm(folder, *PACKAGES))
    packages /= "node_modules"
    server = next(packages.glob("@restatedev/restate-server-*/bin/restate-server"), None)
    if server is None:
        raise Failed("Restate has no server for this platform")
    version = find(r"(\d\S+)", installer.run(*UNSHARE, *QUIET, server, "--version"))
    program = generator.build(installer)

    def system(name: str, nodes: int, copies: str) -> System:
        workloads = workflow.workloads(Restate(server, packages, program, nodes).start)
        settings = f"{copies}, one partition, no journal retention, metrics or compression"
        return System(name, version, settings, workloads)

    return [
        system("Restate, one node", 1, "1 synced copy"),
        system("Restate, three nodes", NODES, "2 synced copies"),
    ]
