"""Requests that are mistaken, malformed or hostile get a clear error and harm nothing."""

import contextlib
import http.client
import re
import resource
import socket

import pytest

from nodes import MIB, ROOT, Reply, records_of

RECORDS = records_of("untouched")
POST = f"POST {RECORDS} HTTP/1.1\r\nHost: localhost\r\n"
CHUNKED = f"{POST}Transfer-Encoding: chunked\r\n\r\n"


@pytest.fixture(autouse=True)
def nothing_is_written(node):
    yield
    assert node.read("untouched") == []


def reply_on(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return Reply.of(response)


def exchange(node, text):
    with node.connect() as connection:
        connection.sendall(text.encode())
        return reply_on(connection)


def everything_from(connection):
    return b"".join(iter(lambda: connection.recv(MIB), b""))


@pytest.mark.parametrize(
    ("method", "target", "named"),
    [
        ("GET", f"{RECORDS}?tagg=a", "tagg"),
        ("GET", f"{RECORDS}?tag=a&tag=b", "repeated"),
        ("GET", f"{RECORDS}?tag=", "tag"),
        ("GET", f"{RECORDS}?tag=%zz", "percent"),
        ("GET", f"{RECORDS}?tag=%f", "percent"),
        ("GET", f"{RECORDS}?from=-1", "from"),
        ("GET", f"{RECORDS}?to={2**64}", "to"),
        ("GET", f"{RECORDS}?limit=0", "limit"),
        ("GET", f"{RECORDS}?limit=ten", "limit"),
        ("GET", f"{RECORDS}?reverse=yes", "reverse"),
        ("GET", f"{RECORDS}?reverse=true&wait=1s", "reverse"),
        ("GET", f"{RECORDS}?wait=5", "duration"),
        ("GET", f"{RECORDS}?wait=1h", "5m"),
        ("GET", f"{RECORDS}?consistency=strong", "strong"),
        ("GET", f"{RECORDS}/first", "seqnum"),
        ("GET", "/v1/books?color=a/b", "color"),
        ("GET", "/v1/books?after=%00", "name"),
        ("GET", "/healthz?verbose=1", "verbose"),
        ("POST", f"{RECORDS}?tag=%ff", "UTF-8"),
        ("POST", f"{RECORDS}?tag={'x' * 513}", "512"),
        ("POST", f"{RECORDS}?" + "&".join(f"tag={each}" for each in range(65)), "64"),
        ("POST", f"{RECORDS}?tag=a&tag=b&if_last=0", "if_tag"),
        ("POST", f"{RECORDS}?tag=a&if_tag=a", "if_last"),
        ("POST", f"{RECORDS}?tag=a&if_tag=b&if_last=0", "if_tag"),
        ("POST", f"{RECORDS}?deadline=soon", "deadline"),
        ("POST", "/v1/books/untouched/trim", "before"),
        *[
            ("POST", records_of(name), "name")
            for name in ["", "a%2Fb", "a%0D%0Ab", "%ff", "a@", "a@b@c", "n" * 129]
        ],
        ("POST", "/v1/actors/main/sequencer/0", "action"),
        ("POST", "/v1/colors/main/swap?to=", "node"),
        ("POST", "/v1/cluster/apply?dry_run=1", "dry_run"),
    ],
    ids=lambda each: each[-40:],
)
def test_a_mistake_in_the_url_is_named(node, method, target, named):
    assert named in node.request(method, target).error(400, "invalid")


GOOD = {"book": "untouched"}


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("", "JSON"),
        ('{"records": [', "JSON"),
        ("[" * 1000, "JSON"),
        (b'{"records": [{"book": "untouched", "data": "\xff"}]}', "JSON"),
        ('{"records": [{"book": "untouched", "data": "\\ud800"}]}', "JSON"),
        ('{"records": [{"book": "other", "book": "untouched"}]}', "repeated"),
        ([], "object"),
        ({"records": []}, "at least one"),
        ({"records": GOOD}, "array"),
        ({"records": [GOOD], "gaurds": []}, "gaurds"),
        ({"records": [GOOD, {"data": "x"}]}, "records[1]"),
        ({"records": [{**GOOD, "tags": [1]}]}, "tags"),
        ({"records": [{**GOOD, "data": {}}]}, "data"),
        ({"records": [{**GOOD, "data": "", "data_base64": ""}]}, "data_base64"),
        ({"records": [{**GOOD, "data_base64": "*"}]}, "base64"),
        ({"records": [GOOD], "guards": [{"book": "b@blue", "last": "0"}]}, "colors"),
        ({"records": [GOOD], "guards": [{**GOOD, "last": 0}]}, "string"),
        ({"records": [GOOD], "guards": [GOOD]}, "last"),
        ({"records": [GOOD], "deadline": "soon"}, "deadline"),
    ],
    ids=lambda each: ascii(each)[-40:],
)
def test_a_mistake_in_an_entry_is_named(node, body, named):
    assert named in node.post("/v1/append", body).error(400, "invalid")


@pytest.mark.parametrize(
    "body",
    [{"max_age": 7}, {"max_age": "0"}, {"max_bytes": -1}, {"max_bytes": 1.5}, {"max_size": 1}],
)
def test_a_mistake_in_a_retention_is_named(node, body):
    reply = node.request("PUT", "/v1/books/untouched/retention", body)
    assert next(iter(body)) in reply.error(400, "invalid")


@pytest.mark.parametrize(
    "header", [{"Quipu-Ticket": "1AAAA"}, {"Idempotency-Key": ""}, {"Quipu-Session": "s" * 513}]
)
def test_a_bad_header_is_refused(node, header):
    node.post(RECORDS, "x", header).error(400, "invalid")


def test_a_ticket_of_another_cluster_is_refused(node, make_cluster):
    ticket = make_cluster(1).start().nodes[0].post(RECORDS).ticket
    assert "another cluster" in node.get(RECORDS, {"Quipu-Ticket": ticket}).error(400, "invalid")


def test_unknown_colors_are_absent_however_many_are_tried(node):
    for number in range(300):
        assert f"c{number}" in node.post(records_of(f"b@c{number}")).error(404, "absent")


def test_a_wrong_method_is_told_the_right_ones(node):
    reply = node.request("PUT", RECORDS)
    reply.error(405, "invalid")
    assert set(reply.headers["Allow"].split(", ")) == {"GET", "HEAD", "POST"}
    node.get("/v2/books").error(404, "absent")


def test_one_byte_over_a_limit_is_too_large(node, book):
    node.post(RECORDS, b"x" * (MIB + 1)).error(413, "too_large")
    node.request("PUT", f"{RECORDS}/1/aux", b"x" * (MIB + 1)).error(413, "too_large")
    full = [{**GOOD, "data": "x" * MIB}] * 4
    for records in [[*full, {**GOOD, "data": "x"}], [GOOD] * 4097, [0] * 10**6]:
        node.post("/v1/append", {"records": records}).error(413, "too_large")
    assert len(node.append_all(book, ["x" * MIB] * 4)) == 4


def test_a_huge_request_is_answered_readably(node):
    node.post(RECORDS, b"x" * 32 * MIB).error(413, "too_large")
    node.post(RECORDS, iter([b"x" * 65536] * 64)).error(413, "too_large")
    node.get(RECORDS, tag="x" * MIB).error(413, "too_large")
    exchange(node, POST + "A: b\r\n" * 100_000).error(413, "too_large")


def test_an_oversized_body_is_refused_before_it_is_sent(node):
    announced = f"{POST}Content-Length: {2**40}\r\n"
    exchange(node, f"{announced}\r\n").error(413, "too_large")
    exchange(node, f"{announced}Expect: 100-continue\r\n\r\n").error(413, "too_large")
    exchange(node, f"{CHUNKED}{2**64 - 1:x}\r\n").error(413, "too_large")


@pytest.mark.parametrize(
    "text",
    [
        "\x16\x03\x01 hello\r\n\r\n",
        "GET / HTTP/2.0\r\n\r\n",
        "GET / HTTP/1.1\r\n\r\n",
        f"{POST}Host: localhost\r\n\r\n",
        f"{POST}no colon\r\n\r\n",
        f"{POST}Content-Length: -1\r\n\r\n",
        f"{POST}Content-Length: 1\r\nContent-Length: 2\r\n\r\nxx",
        f"{POST}Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        f"{POST}Transfer-Encoding: gzip\r\n\r\n",
        f"{CHUNKED}zz\r\n",
    ],
    ids=lambda each: ascii(each[-40:]),
)
def test_malformed_http_ends_the_connection(node, text):
    reply = exchange(node, text)
    reply.error(400, "invalid")
    assert reply.headers["Connection"] == "close"


def test_a_request_that_is_cut_short_is_not_appended(node):
    with node.connect() as connection:
        connection.sendall(f"{POST}Content-Length: 10\r\n\r\nhalf".encode())
        connection.shutdown(socket.SHUT_WR)
        assert "cut short" in reply_on(connection).error(400, "invalid")


def test_a_body_may_wait_for_leave_and_come_in_chunks(node, book):
    head = POST.replace("untouched", book)
    with node.connect() as connection:
        connection.sendall(
            f"{head}Expect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n".encode()
        )
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        for byte in b"2\r\nab\r\n1\r\nc\r\n0\r\n\r\n":
            connection.sendall(bytes([byte]))
        reply_on(connection).json(201)
    assert node.read(book) == ["abc"]


def test_pipelined_requests_are_answered_in_order(node, book):
    head = POST.replace("untouched", book)
    bodies = [f"{number:03}" for number in range(300)]
    requests = "".join(f"{head}Content-Length: 3\r\n\r\n{body}" for body in bodies)
    with node.connect() as connection:
        connection.sendall(f"{requests}HEAD /healthz HTTP/1.0\r\n\r\n".encode())
        replies = everything_from(connection).decode()
    assert replies.endswith("\r\n\r\n")
    assert node.read_all(book) == list(zip(re.findall(r'"seq":"(\d+)"', replies), bodies))


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "example.com"},
        {"Host": "localhost.example.com"},
        {"Host": "127.0.0.1.example.com"},
        {"Host": "example.com@localhost"},
        {"Origin": "http://example.com"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_a_page_from_elsewhere_can_neither_read_nor_write(node, header):
    for reply in [node.post(RECORDS, "x", header), node.get("/metrics", header)]:
        reply.error(403, "refused")
        assert "Access-Control-Allow-Origin" not in reply.headers


@pytest.mark.parametrize("host", ["localhost:7400", "LOCALHOST", "127.0.0.2:80", "[::1]:7400"])
def test_a_page_from_the_node_itself_may(node, host):
    own = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
    node.get(RECORDS, own).json()


def test_a_record_is_never_served_as_a_page(node, book):
    seq = node.append(book, "<script>alert(1)</script>", {"Content-Type": "text/html"})
    headers = node.get(f"{records_of(book)}/{seq}", {"Accept": "text/html"}).headers
    assert headers["Content-Type"] == "application/octet-stream"
    assert headers["X-Content-Type-Options"] == "nosniff"
    assert "sandbox" in headers["Content-Security-Policy"]


def test_replies_that_nobody_reads_cost_bounded_memory(make_cluster):
    (node,) = make_cluster(1).start().nodes
    node.append_all("big", ["x" * MIB] * 4)
    node.append_all("big", ["x" * MIB] * 4)
    with contextlib.ExitStack() as stack:
        for _ in range(80):
            stalled = stack.enter_context(contextlib.closing(node.send("GET", records_of("big"))))
            stalled.sock.recv(1)
        assert node.metric("connections") < 40
        assert node.resident_bytes() < 500 * MIB
        assert len(node.read("big")) == 8


def test_connections_past_the_limit_are_told_so_and_spare_the_storage(make_cluster):
    (node,) = make_cluster(1).nodes
    launch = node.launch

    def with_few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))

    node.launch = lambda *given, **options: launch(*given, **options, preexec_fn=with_few_files)
    node.start()
    node.await_ready()
    with contextlib.ExitStack() as stack:
        early, *_ = [stack.enter_context(node.connect()) for _ in range(110)]
        assert "connections" in node.get("/healthz").error(429, "overloaded")
        early.sendall(f"{POST}\r\n".encode())
        reply_on(early).json(201)
    node.await_ready()


def query_parameters(file):
    """The name in a query of each parameter that the file declares as a component."""
    components = file.read_text().split("\ncomponents:\n")[1]
    return dict(re.findall(r"^    (\w+):\n +name: (\w+)\n +in: query$", components, re.MULTILINE))


def documented_routes():
    """(method, path, query parameters), from the few shapes of line that the files use."""
    files = list((ROOT / "docs" / "openapi").glob("*.yaml"))
    in_query = {file.name: query_parameters(file) for file in files}
    for file in files:
        paths = file.read_text().split("\ncomponents:\n")[0]
        for path, operations in re.findall(r"^  (/\S*):\n((?:    .*\n)+)", paths, re.MULTILINE):
            for method, lines in re.findall(
                r"^    (\w+):\n((?:      .*\n)+)", operations, re.MULTILINE
            ):
                used = re.findall(r"([\w.]*)#/components/parameters/([\w-]+)", lines)
                names = [in_query[where or file.name].get(each) for where, each in used]
                yield method.upper(), path, sorted(filter(None, names))


def test_openapi_lists_exactly_the_routes_and_parameters_that_are_served(node):
    routes = node.get("/").json()["routes"]
    served = [(each["method"], each["path"], sorted(each["parameters"].split())) for each in routes]
    assert sorted(documented_routes()) == sorted(served)
    for method, path, _ in served:
        reply = node.request(method, re.sub(r"{\w+}", "1", path), surprise=1)
        assert "surprise" in reply.error(400, "invalid")
