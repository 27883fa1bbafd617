import assert from "node:assert/strict";
import { test } from "node:test";

import { Cluster, collect, eventually } from "./cluster.js";

const cluster = await Cluster.start();
const quipu = cluster.client();

test("messages are pushed, claimed in order and acknowledged once", async () => {
  const queue = quipu.queue("jobs");
  const first = await queue.push("one", { key: "k é" });
  const rest = await queue.pushAll([{ data: Uint8Array.of(0xff) }, { data: "later", delay: "1h" }]);
  assert.equal((await queue.peek())[0]?.data.text(), "one");
  const [one, two, ...others] = await queue.claim({ max: 10, lease: "1h" });
  assert.ok(one && two && others.length === 0);
  assert.deepEqual([one.id, one.key, one.attempt, two.id], [first, "k é", 1, rest[0]]);
  assert.deepEqual(two.data.bytes(), Buffer.of(0xff));
  assert.ok(one.leaseEnd > one.time);
  const { depth, leased, delayed, oldestAgeMs } = await queue.status();
  assert.deepEqual([depth, leased, delayed, typeof oldestAgeMs], [3, 2, 1, "number"]);
  assert.deepEqual(await queue.ack([one.receipt]), [{ receipt: one.receipt, ok: true }]);
  assert.equal((await queue.ack([one.receipt]))[0]?.code, "stale");
});

test("a message comes back when the lease that an extension set has ended", async () => {
  const queue = quipu.queue("leased");
  await queue.push("x");
  const [first] = await queue.claim({ lease: "1h" });
  assert.equal((await queue.extend([first?.receipt ?? ""], 1))[0]?.ok, true);
  const [again] = await queue.claim({ wait: "1m" });
  assert.deepEqual([again?.id, again?.attempt], [first?.id, 2]);
});

test("a message that has used up its attempts is dead until it is redriven", async () => {
  const [queue, dead] = [quipu.queue("fragile"), quipu.queue("graves")];
  const settings = { shards: 2, maxAttempts: 1, backoff: "1s", maxBackoff: "1m" } as const;
  const all = { ...settings, deadLetter: "graves" };
  assert.deepEqual(await queue.configure(all), all);
  assert.deepEqual((await queue.status()).settings, all);
  const id = await queue.push("x");
  const [message] = await queue.claim();
  await queue.reject([message?.receipt ?? ""], { reason: "broken" });
  const { deadLetter } = await eventually("the dead letter", async () => (await dead.peek())[0]);
  assert.deepEqual(deadLetter, { queue: "fragile", id, attempts: 1, reason: "broken" });
  assert.equal(await dead.redrive(), 1);
  assert.equal((await queue.claim({ wait: "1m" }))[0]?.data.text(), "x");
});

test("a consumer waits for messages, until it is aborted", async () => {
  const queue = quipu.queue("consumed@eu");
  const consumed = collect(queue.consume({ max: 2 }), 3);
  for (const data of ["a", "b", "c"]) await queue.push(data);
  assert.equal((await consumed).map((message) => message.data.text()).join(""), "abc");
  await assert.rejects(collect(queue.consume({ signal: AbortSignal.timeout(10) })), {
    name: "TimeoutError",
  });
});
