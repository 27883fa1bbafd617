"""Workflows over HTTP and the command line, with a worker that is played by the test."""

import itertools
import json
from urllib.parse import quote

import pytest

from nodes import eventually

WORKERS = itertools.count()


def run_path(flow, run):
    return f"/v1/flows/{flow}/runs/{quote(run, safe='')}"


class Worker:
    def __init__(self, node, flow, lease="1m", **parameters):
        self.node = node
        self.parameters = parameters
        self.poll = {"worker": f"w{next(WORKERS)}", "flows": [{"name": flow}], "lease": lease}

    def exchange(self, **fields):
        body = {**self.poll, **fields}
        return self.node.post("/v1/flow-exchange", body, **self.parameters).json()["deliveries"]

    def take(self):
        return eventually(lambda: self.exchange(take=1, wait="5s"), "a task")[0]

    def report(self, task, *commands, seen=1):
        named = {field: task[field] for field in ("flow", "run", "key", "attempt")}
        (delivery,) = self.exchange(reports=[{**named, "seen": seen, "commands": commands}])
        return delivery


def step(position, name):
    return {"type": "open", "position": position, "kind": "step", "name": name}


def test_a_start_is_201_then_200_for_the_same_input_and_409_for_another(node, book):
    path = run_path(book, "r")
    node.get(path).error(404, "absent")
    first = node.request("PUT", path, '{"a": 1, "b": 2}').json(201)
    assert (first["status"], first["result"], first["steps"]) == ("pending", None, [])
    assert node.request("PUT", path, '{"b":2,"a":1}').json(200) == first
    assert "another input" in node.request("PUT", path, '{"a": 2}').error(409, "refused")


def test_an_idempotency_key_repeats_its_outcome_and_serves_no_other_request(node, book):
    path, key = run_path(book, "r"), {"Idempotency-Key": book}
    for _ in range(2):
        node.request("PUT", path, "1", key).json(201)
        node.post(f"{path}/signals/s", "2", {"Idempotency-Key": f"{book}-signal"}).json()
    node.request("PUT", run_path(book, "other"), "1", key).error(422, "key_reused")

    worker = Worker(node, book)
    wait = {"type": "open", "kind": "signal", "name": "s"}
    events = worker.report(worker.take(), {**wait, "position": 0}, {**wait, "position": 1})[
        "events"
    ]
    assert [each["value"] for each in events if each["type"] == "done"] == ["2"]


def test_a_repeated_report_changes_nothing_and_a_superseded_one_is_refused(shared, book):
    node, other = shared.nodes[:2]
    node.request("PUT", run_path(book, "r"), "9007199254740993").json(201)
    silent, replacement = Worker(node, book, lease="200ms"), Worker(other, book)
    old = silent.take()
    new = replacement.take()
    assert (old["attempt"], new["attempt"]) == (1, 2)
    assert new["events"] == old["events"]
    assert new["events"][0]["value"] == "9007199254740993"

    assert silent.report(old, step(0, "a"), {"type": "result", "position": 0, "value": "1"})["over"]
    commands = step(0, "a"), {"type": "result", "position": 0, "value": "2"}, step(1, "b")
    told = replacement.report(new, *commands)
    assert [each["type"] for each in told["events"]] == ["opened", "run", "done", "opened", "run"]
    assert told["events"][1]["seq"] == new["events"][0]["seq"]
    assert replacement.report(new, *commands) == told

    exact = "[18446744073709551616,0.10000000000000000000001]"
    assert replacement.report(new, {"type": "finish", "value": exact})["over"]
    assert f'"result":{exact}'.encode() in node.get(run_path(book, "r"), wait="5s").body


def test_a_command_that_breaks_the_protocol_halts_the_run_until_it_is_resumed(node, book):
    path = run_path(book, "r")
    node.request("PUT", path).json(201)
    worker = Worker(node, book)
    assert worker.report(worker.take(), step(3, "early"))["over"]
    halted = node.get(path, wait="30s").json()
    assert halted["status"] == "halted"
    assert "the next position is 0" in halted["error"]["message"]
    assert node.post(f"{path}/resume").json()["status"] == "pending"
    worker.take()
    assert node.post(f"{path}/cancel", force="true").json()["status"] == "cancelled"
    node.post(f"{path}/signals/late").error(409, "refused")


def test_an_operation_that_reaches_for_another_color_fails_and_says_why(node, book):
    node.request("PUT", run_path(f"{book}@blue", "r")).json(201)
    worker = Worker(node, book, color="blue")
    get = {"type": "open", "position": 0, "kind": "get", "name": "users", "key": "k"}
    failed = worker.report(worker.take(), get)["events"][-1]
    assert failed["code"] == "invalid"
    assert "users@blue" in failed["message"]


def test_a_child_inherits_its_parents_ticket_and_hands_its_own_back(node, book):
    handed = node.post(f"/v1/books/{book}@blue/records", b"x").ticket
    node.request("PUT", run_path(book, "r"), None, {"Quipu-Ticket": handed}).json(201)
    worker = Worker(node, book)
    parent = worker.take()
    assert parent["events"][0]["ticket"] == handed
    call = {"type": "open", "position": 0, "kind": "call", "name": book, "ticket": handed}
    worker.report(parent, call, {"type": "suspend"})
    child = worker.take()
    assert child["events"][0]["ticket"] == handed
    later = node.post(f"/v1/books/{book}@blue/records", b"y").ticket
    worker.report(child, {"type": "finish", "value": "5", "ticket": later})
    done = worker.take()["events"][-1]
    assert (done["value"], done["ticket"]) == ("5", later)


def test_the_task_of_a_worker_that_hung_up_does_not_wait_for_its_lease(node, book):
    gone = Worker(node, book, lease="1h")
    connection = node.send("POST", "/v1/flow-exchange", {**gone.poll, "take": 1, "wait": "1m"})
    node.get(f"/v1/flows/{book}").json()
    connection.close()
    node.get(f"/v1/flows/{book}").json()
    node.request("PUT", run_path(book, "r")).json(201)
    assert Worker(node, book).take()["run"] == "r"


@pytest.mark.parametrize(
    ("method", "path", "body", "named"),
    [
        ("PUT", "/v1/flows/a%20b/runs/r", "1", "flow name"),
        ("PUT", "/v1/flows/f/runs/%FF", "1", "UTF-8"),
        ("PUT", "/v1/flows/f/runs/" + "x" * 513, "1", "513 bytes"),
        ("PUT", "/v1/flows/f/runs/r", "{", "JSON"),
        ("PUT", "/v1/flows/f/runs/r", '"\\ud800"', "JSON"),
        ("PUT", "/v1/flows/f/runs/r", b'"\xff"', "UTF-8"),
        ("GET", "/v1/flows/f/runs?status=asleep", None, "pending"),
        ("GET", "/v1/flows/f/runs?after=x", None, "next"),
        ("GET", "/v1/flows/f/runs?limit=0", None, "limit"),
        ("PUT", "/v1/flows/f/retention", {"retention": "0"}, "retention"),
        ("PUT", "/v1/flows/f/endpoint", {"url": "http://127.0.0.1", "secret": "s" * 16}, "allow"),
        ("POST", "/v1/flow-exchange", {"worker": "w", "tke": 1}, "'tke'"),
        ("POST", "/v1/flow-exchange", {"worker": "w", "take": -1}, "'take'"),
        ("POST", "/v1/flow-exchange", {"worker": "w", "reports": [{}]}, "'flow'"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(node, method, path, body, named):
    assert named in node.request(method, path, body).error(400, "invalid")


def test_odd_ids_are_kept_apart_across_a_restart(cluster):
    ids = ["a", "A", "a/b", "a b", "a\0b", "🧶", "%41", "x" * 512]
    for each in ids:
        cluster.nodes[0].request("PUT", run_path("f", each), json.dumps(each)).json(201)
    cluster.kill()
    node = cluster.start().nodes[1]
    listed = node.get("/v1/flows/f/runs", status="pending").json()
    assert sorted(each["id"] for each in listed["runs"]) == sorted(ids)
    tasks = Worker(node, "f").exchange(take=len(ids), wait="30s")
    assert {each["run"]: json.loads(each["events"][0]["value"]) for each in tasks} == {
        each: each for each in ids
    }


def test_a_finished_run_is_collected_after_its_retention(node, book):
    assert node.get(f"/v1/flows/{book}").json() == {"retention": "7d", "endpoints": []}
    node.request("PUT", f"/v1/flows/{book}/retention", {"retention": "1s"}).json()
    for run in ("kept", "collected"):
        node.request("PUT", run_path(book, run)).json(201)
    assert node.post(run_path(book, "collected") + "/cancel").json()["status"] == "cancelled"
    eventually(lambda: node.get(run_path(book, "collected")).status == 404, "the collection")
    assert node.get(f"/v1/flows/{book}/runs").json()["runs"] == [
        {"id": "kept", "status": "pending"}
    ]


def test_the_command_line_starts_steers_and_awaits_a_run(shared, book):
    assert "pending" in shared.run("flow", "start", book, "r", "-", stdin=b"[1]\n").stdout
    assert shared.run("flow", "list", book, "--status", "pending").stdout == "pending\tr\n"
    assert "pending" in shared.run("flow", "await", book, "r", "--wait", "10ms", status=1).stderr
    shared.run("flow", "signal", book, "r", "go", "2")
    worker = Worker(shared.nodes[0], book)
    task = worker.take()
    failure = {"type": "failure", "position": 0, "try": 1, "message": "no \x1b[2J answer"}
    worker.report(task, step(0, "hotel"), failure)
    shown = shared.run("flow", "describe", book, "r").stdout
    assert "hotel" in shown and "answer" in shown and "\x1b" not in shown
    worker.report(task, {"type": "finish", "value": "[2]"})
    assert shared.run("flow", "await", book, "r").stdout == "[2]\n"
    assert json.loads(shared.run("flow", "cancel", book, "r", "--json").stdout)["status"] == "done"
    assert "3d" in shared.run("flow", "retain", book, "3d").stdout


@pytest.mark.parametrize(
    "load", [("--count", 50), ("--count", 2, "--steps", 20, "--pause", "1ms"), ("--sleeping", 50)]
)
def test_the_benchmark_finishes_its_runs(shared, book, load):
    seen = json.loads(shared.run("bench", "flow", "--flow", book, "--json", *load).stdout)
    assert (seen["ops"], seen["errors"]) == (load[1], 0)
