"""Multi-color append, over HTTP and through the C++ client's example."""

import re
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from nodes import MIB, NO_ANSWER, PATIENCE, QUIPU, ROOT, eventually

EXAMPLE = Path(QUIPU).with_name("example_analysis")


def spanning(*books, data=""):
    return {"records": [{"book": book, "data": data} for book in books]}


def test_each_record_gets_its_seqnum_and_the_ticket_covers_every_color(shared, node, book):
    records = [
        {"book": f"{book}@blue", "data": "one", "tags": ["t"]},
        {"book": book, "data_base64": "/wA="},
        {"book": f"{book}@blue", "data": "three"},
    ]
    reply = node.post("/v1/append", {"records": records})
    first, second, third = reply.json(201)["seqs"]
    for reader in shared.nodes:
        ticket = {"Quipu-Ticket": reply.ticket}
        blue = reader.page(f"{book}@blue", ticket)["records"]
        assert [(each["seq"], each["data"], each["tags"]) for each in blue] == [
            (first, "one", ["t"]),
            (third, "three", []),
        ]
        assert reader.get(f"/v1/books/{book}/records/{second}", ticket).body == b"\xff\0"
    assert all(":" not in each["name"] for each in node.get("/v1/books").json()["books"])


def test_a_key_makes_repeats_return_the_first_outcome(shared, book):
    key = {"Idempotency-Key": book}
    body = spanning(book, f"{book}@blue", data="once")
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda n: n.post("/v1/append", body, key), shared.nodes * 3))
    assert all(each.json(201) == replies[0].json(201) for each in replies)
    node = shared.nodes[0]
    node.post("/v1/append", spanning(book, f"{book}@blue"), key).error(422, "key_reused")
    node.post("/v1/append", spanning(book), key).error(422, "key_reused")
    assert node.read(book) == node.read(f"{book}@blue") == ["once"]


@pytest.mark.parametrize(
    ("last", "more", "status", "mention"),
    [
        ({}, {"guards": [{"book": "b", "last": "0"}]}, 400, "guards"),
        ({}, {"deadline": "2100-01-01T00:00:00Z"}, 400, "deadline"),
        ({"book": "b@teal"}, {}, 404, "teal"),
        ({"book": "queue:b@blue"}, {}, 400, "queue:b"),
        ({"tags": [str(each) for each in range(65)]}, {}, 400, "tags"),
        ({"data": "x" * (MIB + 1)}, {}, 413, "record"),
    ],
)
def test_a_refused_append_leaves_nothing_in_any_color(node, book, last, more, status, mention):
    body = {"records": [{"book": book}, {"book": f"{book}@blue", **last}], **more}
    assert mention in node.post("/v1/append", body).json(status)["message"]
    node.post("/v1/append", spanning(book, f"{book}@blue", data="after")).json(201)
    assert node.read(book) == node.read(f"{book}@blue") == ["after"]


def test_the_largest_records_and_the_most_records_arrive(node, book):
    large = spanning(*[f"{book}@blue"] * 3, data="x" * MIB)["records"]
    for records in (large, spanning(*[f"{book}@blue"] * 4094)["records"]):
        seqs = node.post("/v1/append", {"records": [{"book": book}, *records]}).json(201)["seqs"]
        assert [seq for seq, _ in node.read_all(f"{book}@blue")][-len(records) :] == seqs[1:]


def test_appends_are_once_and_in_one_order_while_each_node_is_killed(make_cluster):
    cluster = make_cluster(colors="[color.red]\n[color.blue]").start()
    books = ["b@red", "b", "b@blue"]
    stop = threading.Event()
    acknowledged = {}

    def insist(name, turn):
        while True:
            turn += 1
            try:
                reply = cluster.nodes[turn % 3].post(
                    "/v1/append", spanning(*books, data=name), {"Idempotency-Key": name}
                )
            except NO_ANSWER:
                continue
            if reply.status not in {503, 504}:
                return reply.json(201)["seqs"]

    def write(writer):
        count = 0
        while not stop.is_set():
            count += 1
            acknowledged[f"{writer}-{count}"] = insist(f"{writer}-{count}", writer + count)

    def await_progress():
        goal = len(acknowledged) + 20
        eventually(lambda: len(acknowledged) > goal, "appends to be acknowledged")

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, each) for each in range(4)]
        try:
            for victim in cluster.nodes:
                await_progress()
                victim.kill()
                await_progress()
                cluster.start()
        finally:
            stop.set()
        for each in writers:
            each.result()

    logs = [cluster.nodes[0].read_all(book) for book in books]
    for place, log in enumerate(logs):
        assert sorted(log) == sorted((seqs[place], name) for name, seqs in acknowledged.items())
        assert [name for _, name in log] == [name for _, name in logs[0]]


def analyse(node, *arguments, status=0):
    ran = subprocess.run(
        [EXAMPLE, node.url, *arguments],
        capture_output=True,
        text=True,
        timeout=2 * PATIENCE,
        check=False,
    )
    assert ran.returncode == status, ran.stdout + ran.stderr
    return ran.stdout + ran.stderr


def test_the_analysis_counts_words_and_survives_being_killed_and_rerun(cluster, tmp_path):
    node = cluster.nodes[0]
    text = tmp_path / "text"
    text.write_text((ROOT / "LICENSE").read_text() * 100)
    counts = Counter(re.findall("[a-z]+", text.read_text().lower()))
    summary = f"{counts.total()} words, {len(counts)} different"

    def await_record(tag):
        eventually(lambda: node.get("/v1/books/job@analysis/tail", tag=tag).status == 200, tag)

    for tag in ("dealt", "counted"):
        with subprocess.Popen([EXAMPLE, node.url, "job", text], stdout=subprocess.DEVNULL) as first:
            try:
                await_record(tag)
            finally:
                first.kill()
    assert summary in analyse(node, "job", text)
    again = analyse(node, "job", text)
    assert summary in again
    assert again.count("done before") == 3
    assert node.read("job@analysis", tag="phases") == ["split", "count", "merge"]

    assert "own JOB" in analyse(node, "job", status=1)
    assert "9 different" in analyse(node, "generated")
