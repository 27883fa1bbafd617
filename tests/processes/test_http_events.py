"""Server-sent events."""

import contextlib
import itertools
import resource
import socket

from nodes import KIB, MIB, eventually, records_of

EVENTS = {"Accept": "text/event-stream"}


def ids(events, count=None):
    return [event["id"] for event in itertools.islice(events, count)]


def test_a_subscriber_gets_old_records_and_then_new_ones(shared, node, book):
    old = node.append(book, "two\nlines", tag="t")
    with shared.nodes[1].subscribe(book, tag="t") as events:
        assert events.response.headers["Content-Type"] == "text/event-stream"
        assert events.response.headers["Quipu-Ticket"]
        assert next(events) == {"id": old, "data": node.page(book)["records"][0]}
        node.append(book, "untagged")
        new = [node.append(book, tag="t") for _ in range(20)]
        assert ids(events, 20) == new


def test_a_subscription_resumes_after_the_last_event(node, book):
    seqs = node.append_all(book, "abcd")
    with node.subscribe(book, {"Last-Event-ID": seqs[1]}, from_=seqs[0]) as events:
        assert ids(events, 2) == seqs[2:]


def test_a_stream_ends_where_it_is_told_to(node, book):
    seqs = node.append_all(book, "abcd")
    for ending, count in [({"limit": 3}, 3), ({"to": seqs[1]}, 2), ({"wait": "20ms"}, 4)]:
        with node.subscribe(book, **ending) as events:
            assert ids(events) == seqs[:count]


def test_a_subscription_that_cannot_begin_is_an_ordinary_error(node, book):
    seqs = node.append_all(book, "ab")
    node.post(f"/v1/books/{book}/trim", before=seqs[1]).json()
    node.get(records_of(book), EVENTS, from_=seqs[0]).error(410, "trimmed")
    node.get(records_of(book), EVENTS, reverse="true").error(400, "invalid")
    node.get(records_of(book), {**EVENTS, "Last-Event-ID": "x"}).error(400, "invalid")


def test_a_trim_that_overtakes_a_stalled_subscriber_is_an_error_event(node, book):
    seqs = [node.append(book, "x" * MIB) for _ in range(16)]
    with node.subscribe(book) as events:
        node.post(f"/v1/books/{book}/trim", before=seqs[-1]).json()
        seen = []
        while (event := next(events)).get("event") != "error":
            seen.append(event["id"])
        assert event["data"]["code"] == "trimmed"
        assert seen == seqs[: len(seen)]
        assert list(events) == []


def test_a_subscription_goes_on_across_a_failover(cluster, book):
    primary = cluster.primary()
    node = cluster.others(primary)[0]
    with node.subscribe(book) as events:
        seqs = node.append_all(book, "ab")
        primary.kill()
        seqs += node.append_all(book, "cd")
        assert ids(events, 4) == seqs


def test_clients_that_leave_while_waiting_free_their_connections(node, book):
    waiting = [node.send("GET", records_of(book), wait="5m") for _ in range(20)]
    waiting += [node.send("GET", records_of(book), None, EVENTS) for _ in range(20)]
    eventually(lambda: node.metric("connections") > 40, "the connections to be counted")
    for each in waiting:
        each.close()
    eventually(lambda: node.metric("connections") < 5, "the connections to be freed")


def test_a_thousand_subscribers_that_stop_reading_cost_little(make_cluster, book):
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    (node,) = make_cluster(1, limits={"record_cache": "16MiB"}).start().nodes
    request = (
        f"GET {records_of(book)} HTTP/1.1\r\nHost: localhost\r\nAccept: text/event-stream\r\n\r\n"
    )
    with contextlib.ExitStack() as stack:
        for _ in range(1000):
            stalled = stack.enter_context(socket.socket())
            stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 * KIB)
            stalled.connect(("127.0.0.1", node.port))
            stalled.sendall(request.encode())
        eventually(lambda: node.metric("connections") > 1000, "the subscribers")
        events = stack.enter_context(node.subscribe(book))
        # Buffering this for each of them would take 32 GiB.
        for _ in range(64):
            seqs = node.append_all(book, ["x" * 4 * KIB] * 128)
            assert ids(events, len(seqs)) == seqs
            assert node.resident_bytes() < 400 * MIB
