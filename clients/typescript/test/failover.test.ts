import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";

import { flow, QuipuError } from "quipu";

import { Cluster, collect } from "./cluster.js";
import { forward, serve } from "./servers.js";

const cluster = await Cluster.start();
const [node = ""] = cluster.urls();
const quipu = cluster.client();
beforeEach(() => cluster.heal());

test("a write whose reply is lost takes effect once", async () => {
  let requests = 0;
  const url = await serve(async (request) => {
    const reply = await forward(node, request);
    return requests++ % 2 === 0 ? undefined : reply;
  });
  const lossy = cluster.client({ url });
  const increment = [{ op: "increment", path: "/n", value: 1 }] as const;
  await lossy.book("lost").append("x");
  await lossy.append([{ book: "lost" }, { book: "lost@eu" }]);
  await lossy.store("lost").patch("k", increment, { create: true });
  await lossy.transaction((tx) => tx.store("lost").patch("k", increment));
  await lossy.queue("lost").push("x");
  const [message] = await lossy.queue("lost").claim();
  assert.equal((await lossy.queue("lost").ack([message?.receipt ?? ""]))[0]?.ok, true);
  assert.equal((await quipu.book("lost").read()).records.length, 2);
  assert.equal((await quipu.book("lost@eu").read()).records.length, 1);
  assert.deepEqual(await quipu.store("lost").get("k"), { n: 2 });
  assert.equal((await quipu.queue("lost").status()).depth, 0);
});

test("a write that was never answered is unknown, and its key makes a repeat safe", async () => {
  const url = await serve((request) => forward(node, request).then(() => undefined));
  const attempt = cluster.client({ url, timeout: "300ms" }).book("unknown").append("x");
  const error = await attempt.catch((caught: unknown) => caught);
  assert.ok(error instanceof QuipuError && error.code === "outcome_unknown");
  await quipu.book("unknown").append("x", { idempotencyKey: error.idempotencyKey });
  assert.equal((await quipu.book("unknown").read()).records.length, 1);
});

test("a node that is silent or overloaded is left for the next", async () => {
  const silent = await serve(() => new Promise(() => undefined));
  const busy = await serve(() => Promise.resolve(new Response("busy", { status: 429 })));
  const client = cluster.client({ url: `${silent}, ${busy}, ${node}`, timeout: "6s" });
  assert.ok(await client.book("moved").append("x"));
  const refused = cluster.client({ url: busy, timeout: 0 }).book("moved").tail();
  await assert.rejects(refused, { code: "unavailable" });
});

test("a worker whose replies are lost still finishes its runs", async () => {
  let reports = 0;
  const url = await serve(async (request) => {
    const reply = await forward(node, request);
    return request.body.includes('"reports"') && reports++ % 2 === 0 ? undefined : reply;
  });
  const counting = flow("counting", async (ctx) => {
    const one = await ctx.step("one", () => 1);
    await ctx.queue("counted").push(one);
    return one + (await ctx.step("two", () => 2));
  });
  cluster.client({ url }).work([counting]);
  assert.equal(await quipu.flow(counting).run("r", null), 3);
  assert.equal((await quipu.queue("counted").status()).depth, 1);
});

test("writers and a subscriber go on when their node is killed", async () => {
  const victim = await cluster.primary();
  const client = cluster.client({ url: cluster.urls(victim) });
  const [writers, each] = [8, 10];
  const followed = collect(client.book("killed").subscribe(), writers * each);
  const write = async (_: unknown, writer: number) => {
    const seqs = [];
    for (let count = 0; count < each; count++) {
      if (writer === 0 && count === 3) await victim.kill();
      seqs.push((await client.book("killed").append("x")).seq);
      const increment = [{ op: "increment", path: "/n", value: 1 }] as const;
      await client.store("killed").patch("k", increment, { create: true });
      await client.queue("killed").push("x");
    }
    return seqs;
  };
  const written = (await Promise.all(Array.from({ length: writers }, write))).flat();
  written.sort((a, b) => (BigInt(a) < BigInt(b) ? -1 : 1));
  const seqsOf = (records: { seq: string }[]) => records.map(({ seq }) => seq);
  assert.deepEqual(seqsOf(await followed), written);
  assert.deepEqual(seqsOf(await collect(client.book("killed").records())), written);
  assert.deepEqual(await client.store("killed").get("k"), { n: writers * each });
  assert.equal((await client.queue("killed").status()).depth, writers * each);

  const alone = cluster.client({ url: victim.url, timeout: "50ms" });
  await assert.rejects(alone.book("killed").append("x"), { code: "unavailable" });
});
