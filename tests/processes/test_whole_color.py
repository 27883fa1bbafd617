"""Reading and following all the books of a color."""

import itertools
import json

from nodes import MIB, Subscription, eventually

BLUE = "/v1/colors/blue/records"
MAIN = "/v1/colors/main/records"


def named(records):
    return [(each["book"], each["data"]) for each in records]


def subscribe(node, path, headers=None, **parameters):
    accept = {"Accept": "text/event-stream", **(headers or {})}
    return Subscription(node.send("GET", path, None, accept, **parameters))


def test_a_color_is_read_in_order_without_void_trimmed_or_foreign_records(shared, node, book):
    other = f"{book}-other"
    first = node.append(f"{book}@blue", "trimmed")
    node.append(f"{other}@blue", "one", tag="t")
    node.append(book, "in main")
    node.post(f"/v1/books/{book}@blue/records", "void", if_last=0).error(412, "condition_failed")
    two, _ = node.append_all(f"{book}@blue", ["two", "three"])
    node.post(f"/v1/books/{book}@blue/trim", before=two).json()
    live = [(other, "one"), (book, "two"), (book, "three")]

    for each in shared.nodes:
        assert named(each.get(BLUE, from_=first).json()["records"]) == live
    assert named(node.get(BLUE, to=first, reverse="true").json()["records"]) == live[::-1]
    assert named(node.get(BLUE, from_=first, to=two).json()["records"]) == live[:2]
    page = node.get(BLUE, from_=first, limit=1).json()
    assert page["records"][0]["tags"] == ["t"]
    assert named(page["records"] + node.get(BLUE, from_=page["next"]).json()["records"]) == live
    assert "book" not in node.page(f"{book}@blue")["records"][0]


def test_a_subscriber_gets_the_records_of_books_that_did_not_exist_yet(shared, node, book):
    old = node.append(f"{book}@blue", "old")
    with subscribe(shared.nodes[1], BLUE, from_=old) as events:
        assert next(events)["id"] == old
        written = [(f"{book}-{number}", str(number)) for number in range(10)]
        seqs = [node.append(f"{name}@blue", data) for name, data in written]
        assert named(event["data"] for event in itertools.islice(events, 10)) == written
    with subscribe(node, BLUE, {"Last-Event-ID": seqs[7]}, limit=2) as events:
        assert [event["id"] for event in events] == seqs[8:]


def test_a_color_that_cannot_be_read_is_refused(shared, node):
    node.get("/v1/colors/nowhere/records").error(404, "absent")
    node.get("/v1/colors/no%20name/records").error(400, "invalid")
    node.get(BLUE, tag="t").error(400, "invalid")
    assert "without a tag" in shared.run("log", "read", "@blue", "--tag", "t", status=1).stderr
    assert "not a color name" in shared.run("log", "read", "@", status=1).stderr


def test_the_command_line_names_the_book_of_each_record(shared, node, book):
    first = node.append(f"{book}@blue", "one")
    node.append(f"{book}-other@blue", "two")
    lines = f"{book}\tone\n{book}-other\ttwo\n"
    assert shared.run("log", "read", "@blue", "--from", first).stdout == lines
    assert shared.run("log", "tail", "@blue", "-n", 2, "--no-follow").stdout == lines
    shown = shared.run("log", "read", "@blue", "--from", first, "--json").stdout.splitlines()
    assert list(map(json.loads, shown)) == node.get(BLUE, from_=first).json()["records"]


def test_a_color_is_read_across_records_whose_bytes_are_gone(make_cluster):
    cluster = make_cluster(limits={"record_cache": "1MiB"}).start()
    node = cluster.nodes[0]
    node.append("kept", "first")
    for _ in range(80):
        node.append("doomed", "x" * MIB)
    node.append("kept", "last")
    node.append_all("doomed", ["x"] * 1000)
    eventually(lambda: node.metric("journal_bytes") > 80 * MIB, "the space to be counted")
    node.request("DELETE", "/v1/books/doomed").json()
    eventually(lambda: node.metric("journal_bytes") <= 64 * MIB, "the space to come back")

    live = [("kept", "first"), ("kept", "last")]
    for each in cluster.nodes:
        assert named(each.get(MAIN).json()["records"]) == live
        assert named(each.get(MAIN, reverse="true", limit=1).json()["records"]) == live[1:]
