import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { flow, type FlowContext, type Runs, type RunStatus } from "quipu";

import { Cluster, collect, deferred, eventually } from "./cluster.js";
import { forward, serve } from "./servers.js";

const cluster = await Cluster.start();
const [node = ""] = cluster.urls();
const quipu = cluster.client();

function reaches(runs: Runs, status: RunStatus, id = "r") {
  return eventually(status, async () => (await runs.describe(id)).status === status);
}

function ids(count: number): string[] {
  return Array.from({ length: count }, (_, index) => `${index}`);
}

test("runs are started once, listed by status and configured", async () => {
  const runs = quipu.flow("unserved@eu");
  for (const id of ["a", "b", "c", "a"]) assert.equal((await runs.start(id, 1)).status, "pending");
  await assert.rejects(runs.start("a", 2), { status: 409 });
  await assert.rejects(runs.describe("z"), { code: "absent" });
  await runs.cancel("b", { force: true });
  const pending = await collect(runs.list({ status: "pending", limit: 1 }));
  assert.deepEqual(pending.map(({ id }) => id).sort(), ["a", "c"]);
  await runs.setRetention("2h");
  const endpoint = { url: `${node}/unused`, version: "v1", timeout: "5s", concurrency: 2 } as const;
  const idle = quipu.flow("idle");
  await idle.setEndpoint({ ...endpoint, secret: "x".repeat(16) });
  assert.deepEqual((await idle.settings()).endpoints, [endpoint]);
  await idle.deleteEndpoint({ version: "v1" });
  assert.deepEqual((await idle.settings()).endpoints, []);
  assert.equal((await runs.settings()).retention, "2h");
});

test("a worker serves flows of another color, but not of two", async () => {
  const child = flow("child@eu", (ctx) => ctx.store("s@eu").get("k"));
  const parent = flow("parent@eu", (ctx) => ctx.call(child, null));
  await quipu.store("s@eu").put("k", 7);
  quipu.work([parent, child]);
  assert.equal(await quipu.flow(parent).run("r", null), 7);
  assert.throws(() => quipu.work([parent, flow("here", parent.code)]), { message: /one color/ });
});

test("swapped steps halt a run, which goes on after a rollback", async () => {
  const effects: string[] = [];
  const inOrder = (...names: string[]) =>
    flow("swapped", async (ctx) => {
      for (const name of names) await ctx.step(name, () => effects.push(name));
      return ctx.signal("go");
    });
  const runs = quipu.flow("swapped");
  const original = quipu.work([inOrder("hotel", "flight")]);
  await runs.start("r", null);
  await reaches(runs, "waiting");
  await original.stop();
  const swapped = quipu.work([inOrder("flight", "hotel")]);
  await runs.signal("r", "go", "gone");
  await assert.rejects(runs.result("r"), { message: /halted: (?=.*hotel)(?=.*flight)/ });
  await swapped.stop();
  quipu.work([inOrder("hotel", "flight")]);
  await reaches(runs, "done");
  assert.deepEqual([await runs.result("r"), effects], ["gone", ["hotel", "flight"]]);
});

test("a run stays on its version until it is resumed on another", async () => {
  const versioned = (version: string, signal: string, draining?: boolean) =>
    flow("versioned", (ctx) => ctx.signal(signal).then(() => version), { version, draining });
  const runs = quipu.flow("versioned");
  const first = quipu.work([versioned("v1", "go")]);
  for (const id of ["stays", "moves"]) {
    await runs.start(id, null);
    await reaches(runs, "waiting", id);
  }
  await first.stop();
  const second = quipu.work([versioned("v1", "go", true), versioned("v2", "go")]);
  await runs.start("new", null);
  await Promise.all([runs.signal("stays", "go"), runs.signal("new", "go")]);
  assert.deepEqual([await runs.result("stays"), await runs.result("new")], ["v1", "v2"]);
  await second.stop();
  quipu.work([versioned("v1", "other", true), versioned("v2", "go")]);
  await runs.signal("moves", "go");
  await reaches(runs, "halted", "moves");
  await runs.resume("moves", { version: "v2" });
  assert.equal(await runs.result("moves"), "v2");
});

test("a kept run is not replayed, and a long history is replayed in pages", async () => {
  let invocations = 0;
  const long = flow("long", async (ctx) => {
    invocations++;
    await Promise.all(ids(12).map((id) => ctx.step(id, () => "x".repeat(900_000))));
    for (let count = 0; count < 5; count++) await ctx.sleep(1);
    return ctx.signal("go");
  });
  const runs = quipu.flow(long);
  const first = quipu.work([long], { lease: "1m" });
  await runs.start("r", null);
  await eventually("the signal", async () => (await runs.describe("r")).steps[17]);
  await first.stop();
  assert.equal(invocations, 1);
  quipu.work([long]);
  await runs.signal("r", "go");
  assert.deepEqual([await runs.result("r"), invocations], [true, 2]);
});

test("the reports of many runs share exchanges, three for each run", async () => {
  const sizes: number[] = [];
  const url = await serve((request) => {
    const { reports } = JSON.parse(request.body.toString()) as { reports?: unknown[] };
    if (reports) sizes.push(reports.length);
    return forward(node, request);
  });
  const three = flow("three", async (ctx) => {
    for (const name of ["a", "b", "c"]) await ctx.step(name, () => name);
  });
  await Promise.all(ids(50).map((id) => quipu.flow(three).start(id, null)));
  cluster.client({ url }).work([three], { lease: "1h" });
  await Promise.all(ids(50).map((id) => quipu.flow(three).result(id)));
  assert.deepEqual(sizes, [50, 50, 50]);
});

test("a run whose report is refused holds up no other", async () => {
  const named = flow("named", (ctx, name: string) => ctx.store("s").get(name.repeat(2 ** 23)));
  const runs = quipu.flow(named);
  await Promise.all([runs.start("bad", "x"), runs.start("other", "")]);
  const worker = quipu.work([named], { onError: () => undefined });
  const errorOf = (id: string) => eventually(id, async () => (await runs.describe(id)).error);
  assert.notEqual((await errorOf("bad")).message, (await errorOf("other")).message);
  await worker.stop();
});

test("a worker executes no more runs at once than it may", async () => {
  let [running, most] = [0, 0];
  const body = async () => {
    most = Math.max(most, ++running);
    await sleep(5);
    running--;
  };
  const limited = flow("limited", (ctx) => ctx.step("s", body));
  await Promise.all(ids(7).map((id) => quipu.flow(limited).start(id, null)));
  quipu.work([limited], { concurrency: 2 });
  await Promise.all(ids(7).map((id) => quipu.flow(limited).result(id)));
  assert.equal(most, 2);
});

test("a worker renews the lease of a body that runs long", async () => {
  const renewed = deferred();
  let renewals = 0;
  const url = await serve((request) => {
    if (request.body.includes('"commands":[]') && ++renewals === 2) renewed.resolve();
    return forward(node, request);
  });
  const slow = flow("slow", (ctx) => ctx.step("s", () => renewed.promise.then(() => 1)));
  cluster.client({ url }).work([slow], { lease: "1s" });
  assert.equal(await quipu.flow(slow).run("r", null), 1);
});

test("a worker that stops records its running step, and gives the run back", async () => {
  const [entered, released] = [deferred(), deferred()];
  const by = (worker: string) =>
    flow("handed", async (ctx: FlowContext) => [
      await ctx.step("a", async () => {
        entered.resolve();
        await released.promise;
        return worker;
      }),
      await ctx.step("b", () => worker),
    ]);
  const first = quipu.work([by("first")], { lease: "1h" });
  await quipu.flow("handed").start("r", null);
  await entered.promise;
  const stopped = first.stop();
  released.resolve();
  await stopped;
  quipu.work([by("second")]);
  assert.deepEqual(await quipu.flow("handed").result("r"), ["first", "second"]);
});

test("a worker that was cut off past its lease records nothing, and goes no further", async () => {
  const [entered, released] = [deferred(), deferred()];
  const url = await serve(async (request) => {
    if (request.body.includes('"reports"')) await released.promise;
    return forward(node, request);
  });
  const effects: string[] = [];
  const by = (worker: string) =>
    flow("fenced", async (ctx) => {
      const winner = await ctx.step("a", () => {
        entered.resolve();
        return worker;
      });
      await ctx.step("b", () => effects.push(worker));
      return winner;
    });
  const cutOff = cluster.client({ url }).work([by("old")], { lease: "200ms", concurrency: 1 });
  await quipu.flow("fenced").start("r", null);
  await entered.promise;
  quipu.work([by("new")]);
  assert.equal(await quipu.flow("fenced").result("r"), "new");
  released.resolve();
  await cutOff.stop();
  assert.deepEqual([await quipu.flow("fenced").result("r"), effects], ["new", ["new"]]);
});
