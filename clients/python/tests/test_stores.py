from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from flavours import raises
from quipu import Quipu, QuipuError


def increment(path, value):
    return [{"op": "increment", "path": path, "value": value}]


def test_documents_are_put_patched_merged_and_deleted(quipu, name):
    store = quipu.store(name)
    assert store.get("k") is None and not store.delete("k")
    first = store.put("k", {"n": 1, "gone": True})
    assert store.patch("k", increment("/n", 2)).value == {"n": 3, "gone": True}
    merged = store.merge("k", {"gone": None})
    assert store.read("k") == merged and merged.value == {"n": 3}
    assert store.get("k", at=first.version) == store.get("k", at_time=first.time)
    assert store.get("k", at=first.version)["n"] == 1
    assert store.delete("k") and store.read("k") is None
    with raises("absent"):
        store.merge("k", {})
    assert store.patch("k", increment("/n", 1), create=True).value == {"n": 1}


def test_keys_and_numbers_come_back_exactly(quipu, name):
    store = quipu.store(name)
    keys = ["..", ".", "a/b", "%2F", "a b+c?#", "😀"]
    numbers = {"odd": 2**53 + 1, "wide": 2**64, "long": Decimal("0.1234567890123456789012")}
    for key in keys:
        store.put(key, {**numbers, "key": key})
    for key in keys:
        assert store.merge(key, {"sibling": 1}).value == {**numbers, "key": key, "sibling": 1}
    assert list(store.keys()) == sorted(keys)


def test_conditions_guard_a_write(quipu, name):
    store = quipu.store(name)
    with raises("condition_failed"):
        store.put("k", 0, if_exists=True)
    version = store.put("k", 1, if_version=0).version
    with raises("condition_failed") as lost:
        store.put("k", 2, if_version=0)
    assert lost.value.last == version
    with raises("condition_failed"):
        store.delete("k", if_version=version + 1)
    with pytest.raises(TypeError, match="if_verison"):
        store.put("k", 2, if_verison=0)
    repeats = [store.put("k", 3, if_version=version, idempotency_key=name) for _ in range(2)]
    assert repeats[0] == repeats[1]


def test_a_listing_stays_on_one_snapshot(quipu, name):
    store = quipu.store(name)
    for key in ["a/1", "a/2", "a/3", "b"]:
        store.put(key, "old")
    listing = store.objects(prefix="a/", limit=1)
    assert next(listing).key == "a/1"
    store.put("a/3", "new")
    assert [each.value for each in listing] == ["old", "old"]
    assert [each.key for each in store.list(after="a/2").objects] == ["a/3", "b"]


def test_a_watch_sees_every_version(quipu, name):
    store = quipu.store(name)
    first = store.put("k", 0)
    store.put("k", 1)
    watch = store.watch("k")
    assert next(watch).value == 1
    store.put("k", 2)
    store.delete("k")
    assert next(watch).value == 2 and next(watch).deleted
    assert [each.value for each in store.versions("k").versions] == [0, 1, 2, None]
    assert next(store.watch("k", after=first.version)).value == 1


def test_only_the_given_settings_change(quipu, name):
    store = quipu.store(name)
    store.configure(history="1h", views="local")
    store.configure(snapshot_every=0)
    settings = store.settings()
    assert (settings.history, settings.views, settings.snapshot_every) == ("1h", "local", 0)


def test_a_transaction_sees_its_own_writes_and_commits_them_together(quipu, name):
    store = quipu.store(name)
    store.put("gone", 0)

    def body(tx):
        seen, document = tx.store(name), {"n": 1}
        seen.put("k", document)
        document["n"] = 100
        seen.delete("gone")
        assert seen.patch("k", increment("/n", 1)) == {"n": 2}
        assert seen.merge("new", {"m": 1}, create=True) == {"m": 1}
        assert seen.get("gone") is None and seen.read("k").version is None
        assert [each.key for each in seen.list().objects] == ["k", "new"]
        tx.queue(name).push("message", key="key")
        tx.book(name).append(b"\xff", tags=["tag"])
        assert store.get("k") is None
        return "done"

    assert quipu.transaction(body) == "done"
    assert {each.key: each.value for each in store.objects()} == {"k": {"n": 2}, "new": {"m": 1}}
    assert quipu.queue(name).peek()[0].text() == "message"
    assert quipu.book(name).tail(tag="tag").data == b"\xff"


def test_a_transaction_that_fails_writes_nothing(quipu, name):
    def failing(fail):
        return lambda tx: (tx.store(name).put("k", 1), fail(tx))

    with pytest.raises(ZeroDivisionError):
        quipu.transaction(failing(lambda tx: 1 / 0))
    with raises("condition_failed"):
        quipu.transaction(failing(lambda tx: tx.store(name).check("other", exists=True)))
    with raises("invalid", "cannot span the colors"):
        quipu.transaction(failing(lambda tx: tx.store(f"{name}@blue").get("k")))
    with raises("invalid", "has ended"):
        quipu.transaction(lambda tx: tx).store(name).put("k", 1)
    assert quipu.store(name).get("k") is None


@pytest.mark.parametrize(("isolation", "tries"), [("serializable", [0, 1]), ("snapshot", [0])])
def test_a_change_to_what_was_read_runs_a_serializable_body_again(quipu, name, isolation, tries):
    store, seen = quipu.store(name), []
    store.put("read", 0)

    def body(tx):
        seen.append(tx.store(name).get("read"))
        if len(seen) == 1:
            store.put("read", 1)
        tx.store(name).put("written", seen[-1])

    quipu.transaction(body, isolation=isolation)
    assert seen == tries and store.get("written") == tries[-1]


def test_a_failed_patch_counts_as_a_read(quipu, name):
    def body(tx):
        try:
            tx.store(name).merge("k", {})
        except QuipuError:
            quipu.store(name).put("k", {})
            tx.store(name).put("k was absent", True)

    with raises("condition_failed") as lost:
        quipu.transaction(body, attempts=1)
    assert lost.value.conflict


def test_concurrent_transactions_lose_no_update(quipu, name):
    def add_one(tx):
        tx.store(name).put("n", (tx.store(name).get("n") or 0) + 1)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: quipu.transaction(add_one), range(12)))
    assert quipu.store(name).get("n") == 12


def test_a_blocking_transaction_refuses_an_async_body(urls, name):
    async def body(tx):
        tx.store(name).put("k", 1)

    with Quipu(urls) as quipu, raises("invalid", "plain function"):
        quipu.transaction(body)
