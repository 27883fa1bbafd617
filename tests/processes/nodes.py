"""Real `quipu node` processes on loopback, and a plain HTTP client for them."""

import http.client
import json
import os
import random
import re
import shutil
import signal
import socket
import subprocess
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

ROOT = Path(__file__).resolve().parents[2]
QUIPU = os.environ.get("QUIPU", str(ROOT / "build" / "quipu"))
KIB = 1 << 10
MIB = 1 << 20
PATIENCE = 60
MOST_NODES = 8
PEER_OFFSET = 50
ORDER = os.environ.get("QUIPU_ORDER", "tree")
SMALL_LIMITS = {"segment": "4MiB", "disk_reserve": "8MiB"}
NO_ANSWER = (OSError, http.client.HTTPException)


def eventually(condition, what, patience=PATIENCE):
    """Polls until `condition` returns something true, and returns that."""
    deadline = time.monotonic() + patience
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return outcome


def quipu(*arguments, stdin=b"", status=0):
    """Runs a command to its end and checks its exit status."""
    ran = subprocess.run(
        [QUIPU, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        timeout=2 * PATIENCE,
        check=False,
    )
    ran.stdout = ran.stdout.decode(errors="replace")
    ran.stderr = ran.stderr.decode(errors="replace")
    assert ran.returncode == status, f"{arguments}: {ran.stdout}{ran.stderr}"
    return ran


def is_free(port):
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True


def free_base_port():
    """Below the ephemeral range, so that no client's socket can take a stopped node's port."""
    offsets = [*range(MOST_NODES), *range(PEER_OFFSET, PEER_OFFSET + MOST_NODES)]
    bases = random.Random(os.getpid() ^ time.time_ns()).sample(range(20000, 32000, 100), 120)
    return next(base for base in bases if all(is_free(base + each) for each in offsets))


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @classmethod
    def of(cls, response):
        return cls(response.status, response.headers, response.read())

    @property
    def ticket(self):
        return self.headers["Quipu-Ticket"]

    def json(self, status=200):
        assert self.status == status, f"{self.status} {self.body[:500]}"
        assert self.headers["Content-Type"] == "application/json"
        assert self.ticket
        return json.loads(self.body)

    def error(self, status, code):
        """Checks that the reply is this error, and returns its message."""
        body = self.json(status)
        assert body["code"] == code, body
        assert body["message"]
        return body["message"]


class Node:
    def __init__(self, cluster, number):
        self.name = f"n{number}"
        self.port = cluster.base_port + number - 1
        self.peer_port = self.port + PEER_OFFSET
        self.url = f"http://127.0.0.1:{self.port}"
        self.folder = cluster.folder / self.name
        self.log = cluster.folder / f"{self.name}.log"
        self.arguments = ["node", "--config", str(cluster.config), "--name", self.name]
        self.process = None
        self.launch = subprocess.Popen

    def __repr__(self):
        return self.name

    def start(self):
        assert not self.running()
        with self.log.open("ab") as log:
            self.process = self.launch(
                [QUIPU, *self.arguments], stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def running(self):
        return self.process is not None and self.process.poll() is None

    def kill(self):
        if self.process is not None:
            self.process.kill()
            self.process.wait()
            self.process = None

    def terminate(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE) == 0
        self.process = None

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def wipe(self):
        self.kill()
        shutil.rmtree(self.folder)

    def files(self, pattern="*"):
        return sorted(each for each in self.folder.rglob(pattern) if each.is_file())

    def resident_bytes(self):
        pages = Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGE_SIZE")

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=PATIENCE)

    def send(self, method, path, body=None, headers=None, timeout=PATIENCE, **parameters):
        """Sends a request and returns its connection. Write `from_` for `from`."""
        query = {name.rstrip("_"): value for name, value in parameters.items()}
        if isinstance(body, (dict, list)):
            body = json.dumps(body)
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=timeout)
        connection.request(
            method,
            f"{path}?{urlencode(query, doseq=True)}" if query else path,
            body.encode() if isinstance(body, str) else body,
            headers or {},
        )
        return connection

    def request(self, method, path, body=None, headers=None, **parameters):
        return finish(self.send(method, path, body, headers, **parameters))

    def get(self, path, headers=None, **parameters):
        return self.request("GET", path, None, headers, **parameters)

    def post(self, path, body=b"", headers=None, **parameters):
        return self.request("POST", path, body, headers, **parameters)

    def append(self, book, data=b"", headers=None, **parameters):
        return self.post(records_of(book), data, headers, **parameters).json(201)["seq"]

    def append_all(self, book, bodies):
        records = [{"book": book, "data": body} for body in bodies]
        return self.post("/v1/append", {"records": records}).json(201)["seqs"]

    def page(self, book, headers=None, **parameters):
        return self.get(records_of(book), headers, **parameters).json()

    def read(self, book, headers=None, **parameters):
        """The data of one page."""
        return [each["data"] for each in self.page(book, headers, **parameters)["records"]]

    def read_all(self, book):
        """Every record of the book, as (seqnum, data)."""
        found = []
        page = self.page(book, limit=10000)
        while page["records"]:
            found += [(each["seq"], each["data"]) for each in page["records"]]
            page = self.page(book, limit=10000, from_=page["next"])
        return found

    def subscribe(self, book, headers=None, **parameters):
        accept = {"Accept": "text/event-stream", **(headers or {})}
        return Subscription(self.send("GET", records_of(book), None, accept, **parameters))

    def status(self):
        return self.get("/v1/cluster").json()

    def color(self, name="main"):
        return next((each for each in self.status()["colors"] if each["name"] == name), None)

    def metric(self, name):
        lines = self.get("/metrics").body.decode().splitlines()
        return next(float(line.split()[1]) for line in lines if line.startswith(f"quipu_{name} "))

    def answers(self, path):
        assert self.running(), f"{self.name} has ended"
        try:
            return self.get(path).status == 200
        except NO_ANSWER:
            return False

    def await_alive(self):
        eventually(lambda: self.answers("/healthz"), f"{self.name} to listen")

    def await_ready(self):
        eventually(lambda: self.answers("/readyz"), f"{self.name} to be ready")


class Subscription:
    def __init__(self, connection):
        self.response = connection.getresponse()
        assert self.response.status == 200, self.response.read()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.response.close()

    def __iter__(self):
        return self

    def __next__(self):
        """The fields of the next event, with its data parsed. Comments are skipped."""
        fields = {}
        deadline = time.monotonic() + PATIENCE
        while line := self.response.readline().decode():
            assert time.monotonic() < deadline, "gave up waiting for an event"
            if line == "\n" and fields:
                return {**fields, "data": json.loads(fields["data"])}
            name, _, value = line.rstrip("\n").partition(": ")
            if name:
                fields[name] = value
        raise StopIteration


def finish(connection):
    try:
        return Reply.of(connection.getresponse())
    finally:
        connection.close()


def records_of(book):
    return f"/v1/books/{book}/records"


def in_order(tables):
    """Gives main, and each other color of these tables that names no order, the one under test."""
    tables = tables if "[color.main]" in tables else f"{tables}\n[color.main]"
    table = r"(?m)^\[color\.[^]]+]$(?!(\n[^[].*)*\norder)"
    return re.sub(table, f'\\g<0>\norder = "{ORDER}"', tables)


class Cluster:
    """A folder made by `quipu init`, and its nodes. None is started yet."""

    def __init__(self, folder, size, limits=None, **shape):
        self.folder = folder
        self.config = folder / "cluster.toml"
        self.base_port = free_base_port()
        self.limits = {**SMALL_LIMITS, **(limits or {})}
        quipu("init", "--nodes", size, "--dir", folder, "--port", self.base_port)
        self.name = tomllib.loads(self.config.read_text())["name"]
        self.all_nodes = [Node(self, number) for number in range(1, MOST_NODES + 1)]
        self.configure(self.all_nodes[:size], **shape)

    def __getitem__(self, name):
        return next(node for node in self.all_nodes if node.name == name)

    def configure(self, nodes, roles=None, colors=""):
        """Rewrites cluster.toml. `roles` maps the names of some nodes to their roles."""
        self.nodes = list(nodes)
        lines = ["version = 1", f'name = "{self.name}"']
        for node in nodes:
            lines += ["[[node]]", f'name = "{node.name}"', f'http = "127.0.0.1:{node.port}"']
            lines.append(f'peer = "127.0.0.1:{node.peer_port}"')
            if roles and node.name in roles:
                lines.append(f"roles = {json.dumps(roles[node.name])}")
        lines += [
            in_order(colors),
            "[limits]",
            *(f'{key} = "{size}"' for key, size in self.limits.items()),
        ]
        self.config.write_text("\n".join(lines) + "\n")

    def start(self):
        """Starts the nodes that are not running, and waits until the cluster is whole."""
        for node in self.nodes:
            if not node.running():
                node.start()
        self.await_whole()
        return self

    def await_whole(self):
        for node in self.nodes:
            node.await_ready()
        eventually(lambda: all(map(is_whole, self.nodes)), "every node and every copy")

    def kill(self):
        """All at once: none gets to see another die."""
        for node in self.all_nodes:
            if node.running():
                node.pause()
        for node in self.all_nodes:
            node.kill()

    def primary(self):
        """The node with main's primary sequencer."""
        asked = next(node for node in self.nodes if node.running())
        return self[eventually(lambda: asked.color()["sequencer"], "a primary")]

    def others(self, *excluded):
        return [node for node in self.nodes if node not in excluded]

    def run(self, *arguments, **options):
        """Runs a client command against the cluster."""
        urls = ",".join(node.url for node in self.nodes)
        return quipu(*arguments, "--url", urls, **options)

    def remove(self):
        """Ends everything, shows the logs to a failed test, and fails if a node ended unasked."""
        ended = [node for node in self.all_nodes if node.process and not node.running()]
        self.kill()
        for node in self.all_nodes:
            if node.log.exists():
                lines = node.log.read_text(errors="replace").splitlines()[-40:]
                print(*(f"{node.name} | {line}" for line in lines), sep="\n")
        shutil.rmtree(self.folder, ignore_errors=True)
        assert not ended, f"{ended} ended unasked"


def is_whole(node):
    status = node.status()
    return (
        status["settled"]
        and all(each["up"] for each in status["nodes"])
        and all(
            each["sequencer"] and each["copies"] >= each["wanted_copies"]
            for each in status["colors"]
        )
    )
