"""More at once than a node's queues and links hold: callers are slowed, and nothing fails."""

import json
from concurrent.futures import ThreadPoolExecutor

from nodes import KIB, MIB, finish, quipu


def test_many_bulk_writers_all_get_through(cluster):
    node = cluster["n1"]

    def write(number):
        load = ["--book", f"book-{number}", "--size", 256 * KIB, "--count", 20, "--in-flight", 20]
        ran = quipu("bench", "append", *load, "--url", node.url, "--timeout", "2m", "--json")
        return json.loads(ran.stdout)["ops"]

    with ThreadPoolExecutor(40) as pool:
        assert list(pool.map(write, range(40))) == [20] * 40
    assert len(node.page("book-39")["records"]) == 20


def test_a_burst_of_large_auxiliary_values_breaks_no_link(cluster):
    node = cluster["n1"]
    path = f"/v1/books/book/records/{node.append('book')}/aux"
    term = node.color()["term"]
    value = b"v" * MIB
    writes = [node.send("PUT", path, value) for _ in range(60)]
    assert {finish(each).status for each in writes} <= {200, 204}
    reads = [node.send("GET", path) for _ in range(60)]
    assert all(finish(each).body == value for each in reads)
    assert node.color()["term"] == term
