"""Queues through HTTP and the command line, on real nodes."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest

from nodes import MIB, Cluster, eventually, finish


class Queue:
    def __init__(self, node, name):
        self.node = node
        self.name = name
        self.path = f"/v1/queues/{name}"

    def through(self, node):
        return Queue(node, self.name)

    def post(self, verb, body=b"", headers=None, **parameters):
        return self.node.post(f"{self.path}/{verb}", body, headers, **parameters)

    def push(self, data, headers=None, **parameters):
        return self.post("messages", data, headers, **parameters).json(201)["id"]

    def push_all(self, messages):
        return self.post("batches", {"messages": messages}).json(201)["ids"]

    def claim(self, headers=None, **parameters):
        return self.post("claims", b"", headers, **parameters).json()["messages"]

    def settle(self, verb, messages, headers=None, **fields):
        receipts = [each["receipt"] for each in messages]
        results = self.post(verb, {"receipts": receipts, **fields}, headers).json()["results"]
        assert [each["receipt"] for each in results] == receipts
        return [each["ok"] for each in results]

    def peek(self, **parameters):
        return self.node.get(f"{self.path}/messages", **parameters).json()["messages"]

    def status(self):
        return self.node.get(self.path).json()

    def counts(self):
        status = self.status()
        return [status[each] for each in ("depth", "ready", "delayed", "leased")]

    def configure(self, **settings):
        return self.node.request("PUT", f"{self.path}/settings", settings)

    def dead_letters(self):
        name, at, color = self.name.partition("@")
        return Queue(self.node, f"{name}.dead{at}{color}")


@pytest.fixture(scope="module")
def shared(tmp_path_factory, request):
    colors = '[color.main]\norder = "metalog"\n[color.tree]\norder = "tree"'
    made = Cluster(tmp_path_factory.mktemp("queues"), 3, colors=colors)
    request.addfinalizer(made.remove)
    return made.start()


@pytest.fixture(params=["", "@tree"])
def jobs(node, book, request):
    return Queue(node, book + request.param)


def data_of(messages):
    return [each["data"] for each in messages]


def keyed(key):
    return {"Idempotency-Key": key}


def waiting_calls(cluster, name):
    steward = cluster[cluster.nodes[0].color()["steward"]]
    state = steward.get(f"/v1/actors/{steward.name}/queue").json()["state"]
    return state["colors"]["main"]["queues"].get(name, {}).get("waiting_calls")


def test_a_message_is_pushed_claimed_and_acknowledged_through_any_nodes(shared, jobs):
    assert jobs.claim() == []
    assert jobs.status()["oldest_age_ms"] is None
    ids = [jobs.push("one"), jobs.push("")]
    first, second = jobs.through(shared.nodes[1]).claim(max=5)
    assert [first["id"], second["id"]] == ids
    assert (first["data"], first["attempt"], second["data"]) == ("one", 1, "")
    assert jobs.claim() == []
    assert jobs.counts() == [2, 0, 0, 2]
    assert jobs.through(shared.nodes[2]).settle("acks", [first]) == [True]
    assert jobs.settle("acks", [first, second]) == [False, True]
    assert jobs.counts() == [0, 0, 0, 0]


def test_any_bytes_come_back_up_to_the_limit(jobs):
    largest = bytes(range(256)) * (MIB // 256)
    jobs.push(largest, key="🔑" * 128)
    jobs.push_all([{"data_base64": "AP8="}, {"data": "a\0é😀"}])
    first, second, third = jobs.claim(max=3)
    assert base64.b64decode(first["data_base64"]) == largest
    assert first["key"] == "🔑" * 128
    assert (second["data_base64"], third["data"]) == ("AP8=", "a\0é😀")
    jobs.post("messages", largest + b"x").error(413, "too_large")


def test_large_messages_are_claimed_buried_and_redriven_in_several_parts(node, book):
    jobs = Queue(node, book)
    jobs.configure(max_attempts=1).json()
    for letter in "abcdefg":
        jobs.push(letter * MIB)
    held = jobs.claim(max=7)
    assert len(held) < 7
    held += jobs.claim(max=7)
    assert jobs.settle("rejections", held) == [True] * 7
    assert jobs.dead_letters().post("redrive").json() == {"moved": 7}
    assert [each[0] for each in data_of(jobs.claim(max=7) + jobs.claim(max=7))] == list("abcdefg")


def test_a_key_keeps_to_one_shard_and_to_its_order(jobs):
    assert jobs.configure(shards=4).json()["shards"] == 4
    jobs.push_all([{"data": str(number), "key": f"k{number % 20}"} for number in range(200)])
    claimed = jobs.claim(max=1000)
    assert {each["shard"] for each in claimed} == {0, 1, 2, 3}
    assert len({(each["key"], each["shard"]) for each in claimed}) == 20
    for shard in range(4):
        numbers = [int(each["data"]) for each in claimed if each["shard"] == shard]
        assert numbers == sorted(numbers)
    assert len(claimed) == 200


def test_a_peek_and_the_status_change_nothing(jobs):
    jobs.push_all([{"data": "a"}, {"data": "b", "key": "k"}, {"data": "late", "delay": "1h"}])
    peeked = jobs.peek(max=5)
    assert data_of(peeked) == ["a", "b"]
    assert "receipt" not in peeked[0]
    assert jobs.counts() == [3, 2, 1, 0]
    eventually(lambda: jobs.status()["oldest_age_ms"] > 0, "the message to age")
    assert data_of(jobs.claim(max=5)) == ["a", "b"]


def test_a_delayed_message_wakes_a_long_poll_and_is_not_early(jobs):
    jobs.push("late", delay="300ms")
    (message,) = jobs.claim(wait="50s", lease="10s")
    waited = datetime.fromisoformat(message["lease_end"]) - datetime.fromisoformat(message["time"])
    assert waited >= timedelta(seconds=10.3)


def test_a_push_wakes_a_long_poll(shared, node, book):
    jobs = Queue(node, book)
    assert jobs.claim(wait="50ms") == []
    poll = node.send("POST", f"{jobs.path}/claims", wait="50s")
    eventually(lambda: waiting_calls(shared, book) == 1, "the poll to arrive")
    jobs.through(shared.nodes[2]).push("a")
    assert data_of(finish(poll).json()["messages"]) == ["a"]


def test_a_long_poll_whose_client_has_left_takes_no_message(shared, node, book):
    jobs = Queue(node, book)
    poll = node.send("POST", f"{jobs.path}/claims", wait="50s", lease="1h")
    eventually(lambda: waiting_calls(shared, book) == 1, "the poll to arrive")
    poll.close()
    jobs.push("a")
    (message,) = jobs.claim(wait="50s")
    assert message["attempt"] == 1


def test_an_expired_lease_makes_its_receipt_stale(jobs):
    jobs.push("a")
    first = jobs.claim(lease="50ms")
    second = jobs.claim(wait="50s")
    assert (second[0]["attempt"], second[0]["reason"]) == (2, "the lease ran out")
    (result,) = jobs.post("acks", {"receipts": [first[0]["receipt"]]}).json()["results"]
    assert (result["ok"], result["code"]) == (False, "stale")
    assert jobs.settle("extensions", first + second, lease="1h") == [False, True]
    assert jobs.settle("rejections", first + second, delay="1h") == [False, True]
    assert jobs.claim() == []
    assert jobs.counts() == [1, 0, 1, 0]


def test_a_rejected_message_goes_first_then_dies_and_is_redriven(jobs):
    jobs.configure(max_attempts=2).json()
    pushed = jobs.push("poison", key="k")
    jobs.push("fine")
    jobs.settle("rejections", jobs.claim(), reason="once")
    again = jobs.claim()
    assert (again[0]["data"], again[0]["reason"]) == ("poison", "once")
    jobs.settle("rejections", again, reason="twice")
    (dead,) = jobs.dead_letters().peek()
    name = jobs.name.partition("@")[0]
    assert dead["dead_letter"] == {"queue": name, "id": pushed, "attempts": 2, "reason": "twice"}
    assert jobs.dead_letters().post("redrive").json() == {"moved": 1}
    assert jobs.dead_letters().counts() == [0, 0, 0, 0]
    _, back = jobs.claim(max=5)
    assert (back["data"], back["key"], back["attempt"]) == ("poison", "k", 1)
    assert "dead_letter" not in back


def test_a_redrive_takes_a_target_and_a_limit(node, book):
    source, target = Queue(node, book), Queue(node, f"{book}-to")
    for start in (0, 1000):
        source.push_all([{"data": str(start + number)} for number in range(1000)])
    for _ in range(2):
        moved = source.post("redrive", b"", keyed(book), to=target.name, max=1500)
        assert moved.json() == {"moved": 1500}
    assert (source.status()["depth"], target.status()["depth"]) == (500, 1500)
    assert data_of(target.peek(max=2)) == ["0", "1"]


def test_an_idempotency_key_repeats_each_first_outcome(shared, jobs):
    other = jobs.through(shared.nodes[1])
    push, claim, ack = (keyed(f"{jobs.name}-{each}") for each in range(3))
    ticket = {"Quipu-Ticket": jobs.node.post("/v1/books/b/records").ticket}
    assert jobs.push("a", push) == other.push("a", push | ticket)
    jobs.post("messages", "b", push).error(422, "key_reused")
    jobs.push("b")
    held = jobs.claim(claim)
    assert other.claim(claim) == held
    jobs.post("claims", b"", claim, max=2).error(422, "key_reused")
    assert jobs.settle("acks", held, ack) == other.settle("acks", held, ack) == [True]
    assert jobs.counts() == [1, 1, 0, 0]


def test_a_message_carries_the_ticket_of_its_producer(shared, node, book):
    written = node.post(f"/v1/books/{book}@tree/records", "order")
    jobs = Queue(node, book)
    pushed = jobs.post("messages", "a", {"Quipu-Ticket": written.ticket})
    jobs.push("b")
    first, second = jobs.claim(max=2)
    assert pushed.status == 201
    assert len(first["ticket"]) > len(second["ticket"])
    assert shared.nodes[2].read(f"{book}@tree", {"Quipu-Ticket": first["ticket"]}) == ["order"]


def test_settings_are_replaced_as_a_whole(jobs):
    name = jobs.name.partition("@")[0]
    usual = {"shards": 1, "max_attempts": None, "max_backoff": "1h", "dead_letter": f"{name}.dead"}
    assert jobs.status()["settings"].items() >= usual.items()
    chosen = jobs.configure(shards=2, max_attempts=3, backoff="1s", dead_letter="graves").json()
    assert jobs.node.get(f"{jobs.path}/settings").json() == chosen
    assert jobs.configure(**chosen).json() == chosen
    jobs.configure().json()
    assert jobs.status()["settings"].items() >= usual.items()


@pytest.mark.parametrize(
    ("method", "path", "body", "named"),
    [
        ("POST", "a:b/messages", b"", "queue"),
        ("POST", "q/messages?key=", b"", "key"),
        ("POST", "q/messages?key=%ff", b"", "key"),
        ("POST", "q/messages?delay=soon", b"", "delay"),
        ("POST", "q/messages?delay=366d", b"", "delay"),
        ("POST", "q/batches", {"messages": []}, "messages"),
        ("POST", "q/batches", {"messages": [{}] * 1001}, "1000"),
        ("POST", "q/batches", {"messages": [{}, {"body": "x"}]}, "messages[1]"),
        ("POST", "q/claims?max=0", b"", "max"),
        ("POST", "q/claims?max=1001", b"", "max"),
        ("POST", "q/claims?lease=0", b"", "lease"),
        ("POST", "q/claims?wait=6m", b"", "wait"),
        ("POST", "q/acks", {}, "receipts"),
        ("POST", "q/acks", {"receipts": ["nonsense"]}, "nonsense"),
        ("POST", "q/extensions", {"receipts": ["1-1"]}, "lease"),
        ("POST", "q/rejections", {"receipts": ["1-1"], "reason": "x" * 513}, "reason"),
        ("POST", "q/redrive?to=q", b"", "another queue"),
        ("PUT", "q/settings", {"shards": 17}, "shards"),
        ("PUT", "q/settings", {"max_attempts": 1.5}, "max_attempts"),
        ("PUT", "q/settings", {"dead_letter": "d@tree"}, "same color"),
        ("PUT", "q/settings", {"colour": 1}, "colour"),
        ("GET", "q?consistency=eventual", None, "consistency"),
    ],
)
def test_a_bad_request_names_its_fault(node, method, path, body, named):
    assert named in node.request(method, f"/v1/queues/{path}", body).error(400, "invalid")


def test_consumers_at_all_nodes_share_the_messages_without_overlap(shared, jobs):
    jobs.push_all([{"data": str(number)} for number in range(300)])

    def consume(node):
        mine, source = [], jobs.through(node)
        while held := source.claim(max=7, lease="1h"):
            assert all(source.settle("acks", held))
            mine += data_of(held)
        return mine

    with ThreadPoolExecutor(6) as pool:
        shares = list(pool.map(consume, shared.nodes * 2))
    assert sorted(int(each) for share in shares for each in share) == list(range(300))


def test_leases_and_attempts_survive_the_steward_and_a_restart_of_all(cluster):
    steward = cluster[cluster.nodes[0].color()["steward"]]
    jobs = Queue(cluster.others(steward)[0], "jobs")
    jobs.push_all([{"data": each} for each in ("done", "held", "tried", "new")])
    done, held, tried = jobs.claim(max=3, lease="1h")
    steward.kill()
    assert jobs.settle("acks", [done]) == jobs.settle("rejections", [tried]) == [True]
    cluster.kill()
    cluster.start()
    left = jobs.claim(max=5)
    assert [(each["data"], each["attempt"]) for each in left] == [("tried", 2), ("new", 1)]
    assert jobs.settle("acks", [done, held]) == [False, True]


def test_the_command_line_takes_a_message_through_its_life(shared, book):
    def run(verb, *arguments, name=book, **options):
        return shared.run("queue", verb, name, *arguments, **options)

    run("configure", "--max-attempts", 1)
    assert json.loads(run("configure", "--shards", 2, "--json").stdout)["max_attempts"] == 1
    ids = run("push", stdin=b"\xef\xbb\xbfone\r\ntwo\n").stdout.split()
    run("push", "late", "--delay", "1h", "--key", "k")
    assert run("peek", "--max", 5).stdout == f"{ids[0]}\tone\n{ids[1]}\ttwo\n"
    receipt, data = run("claim").stdout.split()
    assert data == "one"
    run("extend", receipt, "--lease", "1m")
    run("reject", receipt, "--reason", "bad")
    assert "stale" in run("ack", receipt, status=1).stderr
    assert run("redrive", name=f"{book}.dead").stdout.split() == ["moved", "1"]
    assert run("claim", "--max", 5, "--ack").stdout == "two\none\n"
    assert json.loads(run("status", "--json").stdout)["depth"] == 1
    assert "delayed" in run("status").stdout


def test_queues_are_listed_until_they_are_purged(shared, node, jobs):
    name, _, color = jobs.name.partition("@")
    color = color or "main"

    def listed():
        page = node.get("/v1/queues", color=color, after=name[:-1], limit=1000).json()
        return [each["name"] for each in page["queues"]]

    jobs.push_all([{"data": "held"}, {"data": "ready"}, {"data": "late", "delay": "1h"}])
    jobs.dead_letters().push(b"dead")
    held = jobs.claim()
    assert name in listed()
    assert jobs.name in shared.run("queue", "list", "--color", color).stdout.split()
    assert node.get("/v1/queues", color=color, limit=1).json()["next"] is not None
    first = node.request("DELETE", jobs.path, None, keyed(jobs.name)).json()
    assert jobs.counts() == [0, 0, 0, 0]
    assert jobs.settle("acks", held) == [False]
    assert name not in listed()
    jobs.push(b"new")
    assert node.request("DELETE", jobs.path, None, keyed(jobs.name)).json() == first
    assert data_of(jobs.peek(max=5)) == ["new"]
    shared.run("queue", "purge", jobs.name)
    assert jobs.claim() == []


def test_the_bench_finishes_what_it_pushes_and_keeps_the_depth(shared, node, book):
    def bench(*arguments):
        ran = shared.run("bench", "queue", "--queue", book, "--size", 16, "--json", *arguments)
        figures = json.loads(ran.stdout)
        return figures["ops"], figures["errors"]

    assert bench("--fill", "--depth", 100) == (100, 0)
    assert bench("--count", 2000, "--depth", 50, "--batch", 64) == (2000, 0)
    assert Queue(node, book).counts() == [150, 150, 0, 0]
