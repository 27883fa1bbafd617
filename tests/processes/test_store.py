"""Objects, listings and versions over HTTP."""

import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from nodes import MIB, NO_ANSWER, Subscription, eventually, finish

JSON_PATCH = {"Content-Type": "application/json-patch+json"}
MERGE_PATCH = {"Content-Type": "application/merge-patch+json; charset=utf-8"}
ONE_MORE = [{"op": "increment", "path": "/n", "value": 1}]


class Store:
    def __init__(self, node, name):
        self.node = node
        self.name = name
        self.root = f"/v1/stores/{name}"

    def path(self, key):
        return f"{self.root}/objects/{quote(key, safe='')}"

    def get(self, key, headers=None, **parameters):
        return self.node.get(self.path(key), headers, **parameters)

    def put(self, key, body, headers=None):
        return self.node.request("PUT", self.path(key), body, headers)

    def patch(self, key, body, headers=None, **parameters):
        headers = {**(JSON_PATCH if isinstance(body, list) else MERGE_PATCH), **(headers or {})}
        return self.node.request("PATCH", self.path(key), body, headers, **parameters)

    def delete(self, key, headers=None):
        return self.node.request("DELETE", self.path(key), None, headers)

    def page(self, **parameters):
        return self.node.get(f"{self.root}/objects", **parameters).json()

    def versions(self, key, **parameters):
        return self.node.get(f"{self.path(key)}/versions", **parameters)

    def configure(self, **settings):
        return self.node.request("PATCH", f"{self.root}/settings", settings)


@pytest.fixture
def store(node, book):
    return Store(node, book)


def test_an_object_is_put_read_through_any_node_and_deleted(shared, store):
    store.get("k").error(404, "absent")
    put = store.put("k", '{ "a": 1 }')
    assert put.headers["ETag"] == f'"{put.json()["version"]}"'
    for each in shared.nodes:
        got = Store(each, store.name).get("k")
        assert (got.body, got.headers["ETag"]) == (b'{ "a": 1 }', put.headers["ETag"])
        assert got.headers["Quipu-Time"] == put.json()["time"]
    assert store.get("k", {"Quipu-Ticket": put.ticket}).json() == {"a": 1}
    store.delete("k").json()
    store.delete("k").error(404, "absent")
    store.patch("k", ONE_MORE).error(404, "absent")
    assert store.patch("k", ONE_MORE, create="true").json() == {"n": 1}


def test_keys_stores_and_colors_are_kept_apart(node, store):
    keys = ["a", "A", "a/b", "..", "a\0b", "😀 ?#%", "x" * 512]
    for index, key in enumerate(keys):
        store.put(key, str(index)).json()
    assert [store.get(key).json() for key in keys] == list(range(len(keys)))
    assert [each["key"] for each in store.page()["objects"]] == sorted(keys, key=str.encode)
    Store(node, f"{store.name}@blue").get("a").error(404, "absent")
    assert store.put("x" * 513, "1").status in (400, 413)
    node.request("PUT", f"{store.root}/objects/%FF", "1").error(400, "invalid")
    assert node.read(store.name) == []


def test_conditions_compare_versions(store):
    first = store.put("k", "1", {"If-None-Match": "*"})
    assert first.status == 201
    tag = first.headers["ETag"]
    assert store.put("k", "2", {"If-None-Match": "*"}).json(412)["last"] == tag.strip('"')
    assert store.get("k", {"If-None-Match": f'"7", W/{tag}'}).status == 304
    store.put("k", "2", {"If-Match": f"W/{tag}"}).error(412, "condition_failed")
    store.put("other", "2", {"If-Match": "*"}).error(412, "condition_failed")
    second = store.patch("k", {"a": 2}, {"If-Match": f'"7", {tag}'})
    assert second.json() == {"a": 2}
    store.delete("k", {"If-Match": tag}).error(412, "condition_failed")
    store.delete("k", {"If-Match": second.headers["ETag"]}).json()


def test_of_many_writers_with_one_etag_one_wins(shared, store):
    tag = store.put("k", "0").headers["ETag"]
    sent = [each.send("PUT", store.path("k"), "1", {"If-Match": tag}) for each in shared.nodes * 4]
    assert sorted(finish(each).status for each in sent) == [200] + [412] * 11


def test_a_failed_patch_changes_neither_the_document_nor_its_version(store):
    tag = store.put("k", {"n": 1}).headers["ETag"]
    missing = store.patch("k", [*ONE_MORE, {"op": "remove", "path": "/m"}])
    assert "operation 2" in missing.error(409, "refused")
    store.patch("k", [{"op": "test", "path": "/n", "value": 2}]).error(412, "condition_failed")
    store.patch("k", [{"op": "wave"}]).error(400, "invalid")
    store.patch("k", ONE_MORE, {"Content-Type": "text/plain"}).error(415, "invalid")
    assert (store.get("k").json(), store.get("k").headers["ETag"]) == ({"n": 1}, tag)
    assert store.patch("k", ONE_MORE, {"If-Match": tag}).json() == {"n": 2}


def test_documents_are_checked_up_to_their_limits(store):
    for body in [b"", b"{", b'"\xff"', b'"\\ud800"', b'{"a":1,"a":2}', b"[" * 129 + b"]" * 129]:
        store.put("k", body).error(400, "invalid")
    store.put("k", b'"' + b"x" * (MIB - 1) + b'"').error(413, "too_large")
    for body in [b"[" * 128 + b"]" * 128, b'"' + b"x" * (MIB - 2) + b'"']:
        store.put("k", body).json()
        assert store.get("k").body == store.patch("k", []).body == body


def test_a_repeated_key_gives_the_first_outcome(shared, store):
    other = Store(shared.nodes[1], store.name)
    tag = store.put("k", {"n": 0}).headers["ETag"]
    writes = [
        lambda to, key: to.patch("k", ONE_MORE, {**key, "If-Match": tag}),
        lambda to, key: to.patch("k", ONE_MORE, key),
        lambda to, key: to.delete("k", key),
        lambda to, key: to.put("k", "5", {**key, "If-None-Match": "*"}),
        lambda to, key: to.put("k", "6", key),
    ]
    keys = [{"Idempotency-Key": f"{store.name}-{index}"} for index in range(len(writes))]
    firsts = [write(store, key) for write, key in zip(writes, keys, strict=True)]
    for write, key, first in zip(writes, keys, firsts, strict=True):
        again = write(other, key)
        assert first.status < 300
        assert (again.status, again.body) == (first.status, first.body)
        assert again.headers["ETag"] == first.headers["ETag"]
        store.put("k", "7", {**key, "If-Match": "*"}).error(422, "key_reused")
    assert store.get("k").json() == 6


def test_stores_are_listed_by_name_in_pages(node, store):
    names = [f"{store.name}.{letter}" for letter in "ab"]
    for name in names:
        Store(node, f"{name}@blue").put("k", "1").json()
    after = f"{store.name}."
    first = node.get("/v1/stores", color="blue", after=after, limit=1).json()
    assert first == {"stores": [{"name": names[0]}], "next": names[0]}
    rest = node.get("/v1/stores", color="blue", after=first["next"]).json()
    assert rest["stores"][0] == {"name": names[1]}
    assert {"name": names[0]} not in node.get("/v1/stores", after=after).json()["stores"]
    node.get("/v1/stores", after="a b").error(400, "invalid")


def test_a_patch_that_would_shift_a_long_array_many_times_is_refused(store):
    store.put("k", json.dumps([0] * 100_000)).json()
    store.patch("k", [{"op": "remove", "path": "/0"}] * 1000).error(413, "too_large")
    assert len(store.patch("k", [{"op": "add", "path": "/-", "value": 1}] * 1000).json()) == 101_000


def test_a_late_repeat_of_a_patch_has_its_version_and_a_small_document(store):
    store.node.request("PATCH", f"{store.root}/settings", {"history": "1s"}).json()

    def patch(size):
        key = {"Idempotency-Key": f"{store.name}-{size}"}
        return store.patch("k", {"text": "x" * size}, key, create="true")

    small, large = patch(10), patch(10_000)
    store.delete("k").json()
    eventually(lambda: patch(10_000).status == 204, "the history to expire")
    assert patch(10_000).headers["ETag"] == large.headers["ETag"]
    assert patch(10).json() == small.json()
    store.get("k").error(404, "absent")


def test_a_listing_pages_through_one_snapshot(store):
    for key in ["a", "b/1", "b/2", "b/3", "b/4", "b/5", "c"]:
        store.put(key, json.dumps(key))
    store.delete("b/2")
    first = store.page(prefix="b/", limit=2)
    store.delete("b/4")
    store.put("b/45", "0")
    rest = store.page(prefix="b/", after=first["next"], at=first["snapshot"])
    assert [each["value"] for each in first["objects"] + rest["objects"]] == [
        "b/1",
        "b/3",
        "b/4",
        "b/5",
    ]
    assert rest["next"] is None
    assert "value" not in store.page(values="false")["objects"][0]


def test_old_versions_are_read_by_seqnum_and_by_time(store):
    puts = [store.put("k", str(number)).json() for number in range(5)]
    store.delete("k")
    for number, put in enumerate(puts):
        assert store.get("k", at=put["version"]).json() == number
        assert store.get("k", at_time=put["time"]).json() == number
    store.get("k", at=int(puts[0]["version"]) - 1).error(404, "absent")
    store.get("k", at_time="2001-01-01T00:00:00Z").error(404, "absent")
    assert "ahead" in store.get("k", at=1 << 62).error(400, "invalid")
    assert "future" in store.get("k", at_time="2200-01-01T00:00:00Z").error(400, "invalid")
    store.delete("k")
    kept = store.versions("k").json()["versions"]
    assert [each.get("value", "deleted") for each in kept] == [0, 1, 2, 3, 4, "deleted"]
    assert [each["time"] for each in kept[:5]] == [each["time"] for each in puts]


def test_a_watcher_gets_each_version_once(shared, store):
    first = store.put("k", '{\n"n": 0}').json()["version"]
    path = f"{store.path('k')}/versions"
    poll = shared.nodes[2].send("GET", path, after=first, wait="60s")
    accept = {"Accept": "text/event-stream"}
    with Subscription(shared.nodes[1].send("GET", path, None, accept)) as events:
        assert next(events)["id"] == first
        store.patch("k", [{"op": "remove", "path": "/m"}])
        store.patch("k", ONE_MORE)
        store.delete("k")
        assert next(events)["data"]["value"] == {"n": 1}
        assert next(events)["data"]["deleted"]
    assert finish(poll).json()["versions"][0]["value"] == {"n": 1}
    resumed = store.node.send("GET", path, None, {**accept, "Last-Event-ID": first}, wait="20ms")
    with Subscription(resumed) as events:
        assert len(list(events)) == 2


def test_history_expires_as_the_settings_say(store):
    assert "history" in store.configure(history="1ms").error(400, "invalid")
    assert "colour" in store.configure(colour="red").error(400, "invalid")
    assert store.configure(history="1s").json()["views"] == "backed_up"
    old = store.put("k", {"n": 0}).json()["version"]
    tag = store.patch("k", ONE_MORE).headers["ETag"]
    eventually(lambda: store.get("k", at=old).status == 410, "the old version to expire")
    assert (store.get("k").json(), store.get("k").headers["ETag"]) == ({"n": 1}, tag)


@pytest.mark.parametrize("order", ["tree", "metalog"])
def test_increments_count_once_while_nodes_are_killed_and_text_survives(make_cluster, order):
    cluster = make_cluster(colors=f'[color.main]\norder = "{order}"').start()
    exact = '[9007199254740993,18446744073709551616,0.10000000000000000555,"\\u0000\\/😀"]'
    Store(cluster.nodes[0], "s").put("😀\0", f'{{"v":{exact},"n":0}}').json()

    def succeeds(through, key):
        try:
            return (
                Store(through, "s").patch("😀\0", ONE_MORE, {"Idempotency-Key": key}).status == 200
            )
        except NO_ANSWER:
            return False

    def count(through, key):
        eventually(lambda: succeeds(through, key), "an increment")

    with ThreadPoolExecutor(6) as pool:
        for victim in cluster.nodes:
            sent = [pool.submit(count, cluster.nodes[n % 3], f"{victim}-{n}") for n in range(60)]
            sent[10].result()
            victim.kill()
            victim.start()
            for each in sent:
                each.result()
    cluster.kill()
    for each in cluster.start().nodes:
        assert Store(each, "s").get("😀\0").body.decode() == f'{{"v":{exact},"n":180}}'
