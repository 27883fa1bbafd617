import assert from "node:assert/strict";
import { test } from "node:test";

import { Decimal, type Transaction } from "quipu";

import { Cluster, collect } from "./cluster.js";

const cluster = await Cluster.start();
const quipu = cluster.client();

test("objects are put, patched, merged and deleted", async () => {
  const users = quipu.store<{ name: string; visits?: number }>("users");
  const put = await users.put("ada", { name: "Ada" });
  assert.deepEqual(await users.read("ada"), { key: "ada", value: { name: "Ada" }, ...put });
  const patched = await users.patch("ada", [{ op: "increment", path: "/visits", value: 2 }]);
  assert.deepEqual(patched.value, { name: "Ada", visits: 2 });
  assert.deepEqual(await users.read("ada"), patched);
  assert.deepEqual((await users.merge("ada", { visits: null })).value, { name: "Ada" });
  assert.deepEqual(await users.get("ada", { at: patched.version }), patched.value);
  assert.deepEqual(await users.get("ada", { atTime: patched.time }), patched.value);
  assert.deepEqual([await users.delete("ada"), await users.delete("ada")], [true, false]);
  assert.equal(await users.get("ada"), undefined);
  await assert.rejects(users.merge("ada", {}), { code: "absent" });
  assert.equal((await users.merge("ada", { name: "A" }, { create: true })).value.name, "A");
});

test("a color that does not exist is an error, and not an absent object", async () => {
  await assert.rejects(quipu.store("users@nowhere").get("ada"), { message: /nowhere/ });
  await assert.rejects(quipu.store("users@nowhere").delete("ada"), { message: /nowhere/ });
});

test("keys may be any text", async () => {
  const store = quipu.store("keys");
  const keys = [" ", "%2F", ".", "..", "?a=b#c", "a+b", "a/versions", "🧶"];
  for (const key of keys) await store.put(key, key);
  for (const key of keys) assert.equal(await store.get(key), key);
  assert.deepEqual(await collect(store.keys({ limit: 3 })), keys);
  await assert.rejects(store.get(""), { code: "invalid" });
});

test("large numbers come back exactly, also beside a patched field", async () => {
  const store = quipu.store("exact");
  const numbers = {
    a: 9007199254740993n,
    b: 2n ** 64n,
    c: new Decimal("0.12345678901234567890123"),
  };
  await store.put("k", { ...numbers, n: 2n ** 60n });
  const { value } = await store.patch("k", [{ op: "increment", path: "/n", value: 1n }]);
  assert.deepEqual(value, { ...numbers, n: 2n ** 60n + 1n });
  assert.deepEqual((await store.list()).objects[0]?.value, value);
  assert.deepEqual(await quipu.transaction((tx) => tx.store("exact").get("k")), value);
});

test("a conditional write fails with the present version", async () => {
  const store = quipu.store("conditions");
  await assert.rejects(store.put("k", 0, { ifExists: true }), { last: "0" });
  const first = await store.put("k", 1, { ifVersion: "0" });
  const second = await store.put("k", 2, { ifVersion: first.version });
  const lost = { code: "condition_failed", last: second.version };
  await assert.rejects(store.put("k", 3, { ifVersion: "0" }), lost);
  await assert.rejects(store.merge("k", 3, { ifVersion: first.version }), lost);
  await assert.rejects(store.delete("k", { ifVersion: first.version }), lost);
});

test("all pages of a listing come from one snapshot", async () => {
  const store = quipu.store<number>("listed");
  for (const key of ["a/1", "a/2", "a/3", "b/1"]) await store.put(key, 1);
  const values = [];
  for await (const { value } of store.objects({ prefix: "a/", limit: 1 })) {
    values.push(value);
    await store.put("a/3", 2);
  }
  assert.deepEqual(values, [1, 1, 1]);
});

test("a watch brings the present version and then every later one", async () => {
  const store = quipu.store<number>("watched");
  const { version } = await store.put("k", 1);
  await store.put("k", 2);
  const changes = store.watch("k");
  assert.equal((await changes.next()).value?.value, 2);
  await store.put("k", 3);
  await store.delete("k");
  const [third, deletion] = await collect(changes, 2);
  assert.deepEqual([third?.value, deletion?.deleted], [3, true]);
  assert.equal((await store.watch("k", { after: version }).next()).value?.value, 2);
  assert.equal((await store.versions("k")).versions.length, 4);
});

test("settings are changed one by one", async () => {
  const store = quipu.store("configured");
  await store.configure({ history: "2h" });
  await store.configure({ snapshotEvery: 50, views: "local" });
  const { history, snapshotEvery, views } = await store.settings();
  assert.deepEqual([history, snapshotEvery, views], ["2h", 50, "local"]);
});

test("concurrent transfers keep the total", async () => {
  const bank = quipu.store<number>("bank");
  await Promise.all([bank.put("a", 100), bank.put("b", 0)]);
  const transfer = async (tx: Transaction) => {
    const accounts = tx.store<number>("bank");
    const [a = 0, b = 0] = await Promise.all([accounts.get("a"), accounts.get("b")]);
    accounts.put("a", a - 1);
    accounts.put("b", b + 1);
  };
  await Promise.all(Array.from({ length: 8 }, () => quipu.transaction(transfer)));
  assert.deepEqual([await bank.get("a"), await bank.get("b")], [92, 8]);
});

test("a transaction sees its own writes, and nobody else does before it commits", async () => {
  const store = quipu.store("own");
  await store.put("gone", 0);
  await quipu.transaction(async (tx) => {
    const inside = tx.store<{ n: number }>("own");
    const document = { n: 1 };
    inside.put("k", document);
    document.n = 100;
    inside.delete("gone");
    assert.deepEqual(await inside.patch("k", [{ op: "increment", path: "/n", value: 1 }]), {
      n: 2,
    });
    assert.deepEqual(await inside.merge("new", { n: 3 }, { create: true }), { n: 3 });
    const { objects } = await inside.list();
    assert.deepEqual(
      objects.map(({ key }) => key),
      ["k", "new"],
    );
    assert.equal(await store.get("k"), undefined);
  });
  assert.deepEqual([await store.get("k"), await store.get("gone")], [{ n: 2 }, undefined]);
});

test("a change to what was read repeats a transaction, unless it asks only for a snapshot", async () => {
  const tries = async (isolation: "serializable" | "snapshot", attempts?: number) => {
    let count = 0;
    const body = async (tx: Transaction) => {
      await tx.store("skew").get("read");
      if (count++ === 0) await quipu.store("skew").put("read", 1);
      tx.store("skew").put("written", 1);
    };
    await quipu.transaction(body, { isolation, attempts });
    return count;
  };
  assert.equal(await tries("serializable"), 2);
  assert.equal(await tries("snapshot"), 1);
  await assert.rejects(tries("serializable", 1), { conflict: true });
});

test("a failed patch that the body catches counts as a read", async () => {
  const store = quipu.store("caught");
  await quipu.transaction(async (tx) => {
    try {
      await tx.store("caught").merge("k", { patched: true });
    } catch {
      await store.put("k", {});
      tx.store("caught").put("was absent", true);
    }
  });
  assert.deepEqual(await store.get("k"), { patched: true });
  assert.equal(await store.get("was absent"), undefined);
});

test("a transaction that throws, fails a check or spans colors writes nothing", async () => {
  const after = (step: (tx: Transaction) => unknown) =>
    quipu.transaction((tx) => {
      tx.store("nothing").put("k", 1);
      return step(tx);
    });
  await assert.rejects(
    after(() => Promise.reject(new RangeError("mine"))),
    RangeError,
  );
  await assert.rejects(
    after((tx) => tx.store("s").check("k", { exists: true })),
    { status: 412 },
  );
  await assert.rejects(
    after((tx) => tx.store("s@eu").get("k")),
    { message: /colors/ },
  );
  assert.equal(await quipu.store("nothing").get("k"), undefined);
  const ended = await quipu.transaction((tx) => tx);
  assert.throws(() => ended.store("s").put("k", 1), { message: /has ended/ });
});

test("a message that is acknowledged in a transaction is processed once", async () => {
  await quipu.queue("in").push("job");
  const [message] = await quipu.queue("in").claim();
  const handle = (tx: Transaction) => {
    tx.queue("in").ack(message?.receipt ?? "");
    tx.queue("out").push("result", { key: "k" });
    tx.book("audit").append("handled", { tags: ["t"] });
  };
  await quipu.transaction(handle);
  await assert.rejects(quipu.transaction(handle), { name: "QuipuError" });
  assert.equal((await quipu.queue("in").status()).depth, 0);
  assert.equal((await quipu.queue("out").status()).depth, 1);
  assert.equal((await quipu.book("audit").read({ tag: "t" })).records.length, 1);
});
