"""Transactions over HTTP."""

import pytest

from nodes import finish

PATH = "/v1/transactions"


@pytest.fixture
def step(book):
    """Makes a step on the test's own store."""
    return lambda op, key=None, **fields: {
        "op": op,
        "store": book,
        **({} if key is None else {"key": key}),
        **fields,
    }


@pytest.fixture
def run(node):
    return lambda *steps, headers=None, **fields: node.post(
        PATH, {"steps": steps, **fields}, headers
    )


def add(amount):
    return [{"op": "increment", "path": "/n", "value": amount}]


def test_steps_see_the_writes_before_them_and_commit_together(node, book, run, step):
    run(step("put", "a/1", value={"n": 1}), step("put", "a/2", value=None)).json()
    done = run(
        step("patch", "a/1", patch=add(1)),
        step("merge", "a/3", patch={"m": 1}, create=True),
        step("delete", "a/2"),
        step("get", "a/2"),
        step("list", prefix="a/"),
        {"op": "append", "book": book, "tags": ["t"], "data": "noted"},
    ).json()
    patched, _, _, deleted, listed, appended = done["results"]
    assert deleted is None
    assert [each["value"] for each in listed["objects"]] == [{"n": 2}, {"m": 1}]
    got = node.get(f"/v1/stores/{book}/objects/a%2F1")
    assert (got.json(), got.headers["ETag"]) == (patched["value"], f'"{patched["version"]}"')
    assert node.read_all(book) == [(appended["seq"], "noted")]


def test_a_step_that_fails_writes_nothing_and_is_named(node, book, run, step):
    run(step("put", "a", value=1))
    put = step("put", "b", value=2)
    failed = run(put, step("check", "a", version="0"))
    assert "steps[1]" in failed.error(412, "condition_failed")
    assert "conflict" not in failed.json(412)
    run(put, step("patch", "c", patch=add(1))).error(404, "absent")
    assert "colour" in run({**put, "colour": 1}).error(400, "invalid")
    assert "span" in run(put, {**put, "store": "s@blue"}).error(400, "invalid")
    run(put, {"op": "append", "book": f"store:{book}"}).error(400, "invalid")
    for body in ["", "[]", '{"steps": []}', '{"steps": [1]}', '{"steps": [{"op": "wave"}]}']:
        node.post(PATH, body).error(400, "invalid")
    assert run(put, dry_run=True).json()["seq"] is None
    assert run(step("get", "b")).json()["results"] == [None]


def test_numbers_keep_their_spelling(node, book):
    value = '[18446744073709551616,1.50,"\\u00e9"]'
    put = f'{{"op":"put","store":"{book}","key":"k","value":{value}}}'
    get = f'{{"op":"get","store":"{book}","key":"k"}}'
    assert value in node.post(PATH, f'{{"steps":[{put},{get}]}}').body.decode()


@pytest.mark.parametrize(
    ("read", "intruder", "conflicts"),
    [
        ({"op": "get", "key": "a/1"}, "a/1", True),
        ({"op": "get", "key": "a/2"}, "a/2", True),
        ({"op": "get", "key": "a/1"}, "a/2", False),
        ({"op": "list", "prefix": "a/"}, "a/2", True),
        ({"op": "list", "prefix": "a/"}, "b/2", False),
        ({"op": "list", "prefix": "a"}, "ab", True),
    ],
)
def test_what_was_read_is_guarded_only_when_serializable(run, step, read, intruder, conflicts):
    run(step("put", "a/1", value=1))
    reading = step(**read)
    first = run(reading, dry_run=True).json()
    run(step("put", intruder, value=2))
    at = {"snapshot": first["snapshot"]}
    assert run(reading, **at).json()["results"] == first["results"]
    commit = run(reading, step("put", "out", value=3), **at)
    assert commit.json(412 if conflicts else 200).get("conflict", False) == conflicts
    run(reading, step("put", "other", value=3), isolation="snapshot", **at).json()
    assert run(step("put", intruder, value=3), isolation="snapshot", **at).json(412)["conflict"]


def test_a_transaction_that_reads_more_keys_than_an_entry_has_guards_is_still_guarded(run, step):
    steps = [*(step("get", str(key)) for key in range(1500)), step("put", "out", value=1)]
    snapshot = run(*steps, results="none").json()["snapshot"]
    assert run(*steps, snapshot=snapshot).json(412)["conflict"]


def test_concurrent_transfers_keep_the_total(shared, run, step):
    run(*(step("put", key, value={"n": 0}) for key in "ab"))
    body = {"steps": [step("patch", "a", patch=add(-1)), step("patch", "b", patch=add(1))]}
    for each in [through.send("POST", PATH, body) for through in shared.nodes * 5]:
        finish(each).json()
    found = run(step("get", "a"), step("get", "b")).json()["results"]
    assert [each["value"]["n"] for each in found] == [-15, 15]


def test_a_repeat_returns_the_first_results(book, run, step):
    key = {"Idempotency-Key": book}
    steps = [step("check", "k", exists=False), step("patch", "k", patch=add(1), create=True)]
    first = run(*steps, headers=key).json()
    again = run(*steps, headers=key).json()
    assert (again["seq"], again["results"]) == (first["seq"], first["results"])
    run(steps[1], headers=key).error(422, "key_reused")


def test_an_acknowledgement_and_a_write_happen_together_and_once(node, book, run, step):
    pushed = run({"op": "push", "queue": book, "data": "job"}, step("put", "k", value={"n": 0}))
    [message] = node.post(f"/v1/queues/{book}/claims", wait="30s").json()["messages"]
    assert message["id"] == pushed.json()["results"][0]["id"]
    ack = {"op": "ack", "queue": book, "receipt": message["receipt"]}
    run(ack, step("patch", "k", patch=add(1))).json()
    run(ack, step("patch", "k", patch=add(1))).error(409, "refused")
    assert run(step("get", "k")).json()["results"][0]["value"] == {"n": 1}
