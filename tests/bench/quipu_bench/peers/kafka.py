"""Kafka in KRaft mode: three brokers, which answer from their page caches.

Its producer benchmark cannot keep just one record in flight, so Kafka has no latency figure.
"""

import base64
import random
import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..install import Installer, setting
from ..sandbox import LOOPBACK, Failed, Process, Sandbox, free_ports
from ..system import NODES, RECORD_BYTES, Loads, System

CLUSTER_ID = "cXVpcHUtYmVuY2gta2FmYQ"
PRODUCER = ["acks=all", "batch.size=524288", "linger.ms=5", "send.buffer.bytes=-1"]
BROKER = ["min.insync.replicas=2", "replica.fetch.max.bytes=8388608"]
SOCKET_BUFFERS = ["socket.send", "socket.receive", "replica.socket.receive"]
TOPIC = "bench"
# The JVMs spend more on compiling than on records for the first million or so.
WARM_UP_RECORDS = 3_000_000
MOST_RECORDS = 1_000_000_000
WINDOW_MS = 100


@dataclass(frozen=True)
class Window:
    records: int
    seconds: float


@dataclass(frozen=True)
class Kafka:
    jars: Path

    def appends(self, box: Sandbox) -> Loads:
        """One producer runs throughout so that it stays warm; a run is a stretch of its reports."""
        broker = self._start(box)
        self._create_topic(box, broker)
        producer = self._start_producer(box, broker)
        box.until(
            "Kafka to warm up",
            lambda: sum(window.records for window in _windows(producer)) >= WARM_UP_RECORDS,
            limit=300,
            every=0.5,
        )
        return {f"ProducerPerformance, {NODES} partitions": partial(_watch, box, producer)}

    def _java(self, box: Sandbox, *words: object) -> list[object]:
        return [
            *("java", "-Xms1g", "-Xmx1g", "-XX:+UseParallelGC", "-XX:-UsePerfData"),
            *("-XX:+UseTransparentHugePages", "-Duser.language=en", "-Duser.country=US"),
            *("-Djava.net.preferIPv4Stack=true", f"-Djava.io.tmpdir={box.folder}"),
            *("-cp", self.jars / "*", *words),
        ]

    def _start(self, box: Sandbox) -> str:
        first = free_ports()
        files = [
            box.write(f"kafka-{node}.properties", _broker_settings(box, first, node))
            for node in range(NODES)
        ]
        for file in files:
            storage = ("kafka.tools.StorageTool", "format", f"--cluster-id={CLUSTER_ID}")
            box.run(*self._java(box, *storage, f"--config={file}"))
        for file in files:
            box.serve(*self._java(box, "kafka.Kafka", file))
        return f"{LOOPBACK}:{first}"

    def _create_topic(self, box: Sandbox, broker: str) -> None:
        create = self._java(
            box,
            *("org.apache.kafka.tools.TopicCommand", "--bootstrap-server", broker),
            *("--create", "--if-not-exists", "--topic", TOPIC),
            *("--partitions", NODES, "--replication-factor", NODES),
        )
        box.until("three brokers", lambda: box.run(*create) is not None, limit=180)

    def _start_producer(self, box: Sandbox, broker: str) -> Process:
        # With --record-size the producer would spend its time drawing random bytes.
        records = (base64.b64encode(random.randbytes(RECORD_BYTES * 3 // 4)) for _ in range(1024))
        producer = self._java(
            box,
            *("org.apache.kafka.tools.ProducerPerformance", "--bootstrap-server", broker),
            *("--topic", TOPIC, "--payload-file", box.write("records", b"\n".join(records))),
            *("--num-records", MOST_RECORDS, "--throughput", -1),
            *("--reporting-interval", WINDOW_MS, "--command-property", *PRODUCER),
        )
        return box.serve(*producer)


def _windows(producer: Process) -> list[Window]:
    reports = re.findall(r"(\d+) records sent, ([\d.]+) records/sec", producer.printed())
    return [Window(int(records), int(records) / float(rate)) for records, rate in reports]


def _watch(box: Sandbox, producer: Process, seconds: float) -> float:
    earlier = len(_windows(producer))
    box.sleep(seconds)
    windows = box.until("the producer to report", lambda: _windows(producer)[earlier:])
    # The producer prints a record's failure and goes on.
    if refusal := re.search(r".*Exception.*", producer.complaints()):
        raise Failed(refusal[0])
    return sum(window.records for window in windows) / sum(window.seconds for window in windows)


def _broker_settings(box: Sandbox, first: int, node: int) -> str:
    controllers = [f"{LOOPBACK}:{first + NODES + index}" for index in range(NODES)]
    voters = ",".join(f"{index}@{address}" for index, address in enumerate(controllers))
    return "\n".join(
        [
            "process.roles=broker,controller",
            f"node.id={node}",
            f"log.dirs={box.folder}/kafka-{node}",
            f"listeners=PLAINTEXT://{LOOPBACK}:{first + node},CONTROLLER://{controllers[node]}",
            "controller.listener.names=CONTROLLER",
            f"controller.quorum.voters={voters}",
            "auto.create.topics.enable=false",
            *BROKER,
            *(f"{buffer}.buffer.bytes=-1" for buffer in SOCKET_BUFFERS),
        ]
    )


def systems(installer: Installer) -> list[System]:
    project = Path(__file__).with_suffix(".xml")
    jars = setting("QUIPU_BENCH_KAFKA") or installer.maven("kafka", project)
    tools = next(jars.glob("kafka-tools-[0-9]*.jar"), None)
    if tools is None:
        raise Failed(f"{jars} has no kafka-tools jar")
    version = tools.stem.removeprefix("kafka-tools-")
    java = installer.run("java", "--version").splitlines()[0]
    settings = ", ".join(["3 KRaft brokers", "warmed JVMs", *BROKER, *PRODUCER])
    workloads = {"append": Kafka(jars).appends}
    return [System("Kafka, unsynced", f"{version} on {java}", settings, workloads)]
