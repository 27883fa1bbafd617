// What a workflow can do. Each test runs in a worker and behind both kinds of handler.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { type Flow, flow, type FlowContext, RunError, type StepInfo, Terminal } from "quipu";

import { Cluster, deferred, eventually } from "./cluster.js";
import { type Platform, platforms, secret, serve } from "./servers.js";

const cluster = await Cluster.start();
const quipu = cluster.client();

type Deploy = (definition: Flow) => unknown;

function behind(platform: Platform, keep?: number): Deploy {
  return async (definition) => {
    const url = await serve(platform([definition], { secret, client: quipu, keep }));
    await quipu.flow(definition).setEndpoint({ url, secret });
  };
}

const hosts: Record<string, Deploy> = {
  worker: (definition) => quipu.work([definition], { onError: () => undefined }),
  "forgetful-worker": (definition) =>
    quipu.work([definition], { keep: 0, onError: () => undefined }),
  fetch: behind(platforms.fetch),
  "forgetful-lambda": behind(platforms.lambda, 0),
};

let defined = 0;
const fresh = () => `name-${defined++}`;
const increment = (value: number) => [{ op: "increment", path: "/n", value }] as const;

for (const [host, deploy] of Object.entries(hosts)) {
  async function define<Input, Output>(code: (ctx: FlowContext, input: Input) => Promise<Output>) {
    const definition = flow(fresh(), code);
    await deploy(definition);
    return { definition, runs: quipu.flow(definition) };
  }

  async function run<Output>(code: (ctx: FlowContext) => Promise<Output>): Promise<Output> {
    return (await define(code)).runs.run("r", null);
  }

  describe(host, () => {
    test("steps run once, and values pass through exactly", async () => {
      const steps: StepInfo[] = [];
      const { runs } = await define(async (ctx, input: bigint) => {
        const big = await ctx.step("big", (step) => (steps.push(step), input + 1n));
        await ctx.sleep(1);
        const date = await ctx.step("é\ud800", (step) => (steps.push(step), new Date(0)));
        return [ctx.runId, big, typeof date, await ctx.step("nothing", (): unknown => undefined)];
      });
      const result = await runs.run("a/b 🧶", 2n ** 64n);
      assert.deepEqual(result, ["a/b 🧶", 2n ** 64n + 1n, "string", null]);
      const [first, second, ...others] = steps;
      assert.ok(first && second && others.length === 0);
      assert.ok(first.key !== second.key && BigInt(first.seq) < BigInt(second.seq));
    });

    test("a step is retried under one key and seqnum, until its tries are used up", async () => {
      const tries: StepInfo[] = [];
      const failing = (step: StepInfo) => {
        tries.push(step);
        throw new Error("no answer");
      };
      const { runs } = await define((ctx) =>
        ctx.step("s", failing, { retry: { attempts: 3, delay: 1 } }),
      );
      await assert.rejects(runs.run("r", null), RunError);
      const { status, error, steps } = await runs.describe("r");
      assert.deepEqual([status, error?.code, steps[0]?.tries], ["failed", "exhausted", 3]);
      assert.match(steps[0]?.error?.message ?? "", /no answer/);
      assert.deepEqual(
        tries.map((step) => step.try),
        [1, 2, 3],
      );
      assert.equal(new Set(tries.map(({ key, seq }) => key + seq)).size, 1);
    });

    test("a terminal error, or a result that cannot be recorded, is not retried", async () => {
      let tries = 0;
      const bodies = [
        () => Promise.reject(new Terminal("no")),
        () => NaN,
        () => "x".repeat(2 ** 20),
      ];
      const codes = await run(async (ctx) => {
        const steps = bodies.map((body) => ctx.step<unknown>("s", () => (tries++, body())));
        return Promise.all(
          steps.map((step) => step.catch((error: unknown) => (error as Terminal).code)),
        );
      });
      assert.deepEqual([codes, tries], [["terminal", "invalid", "too_large"], 3]);
    });

    test("parallel branches replay in their first order", async () => {
      const { promise: quickEnded, resolve } = deferred();
      const orders = new Set<string>();
      await run(async (ctx) => {
        const order: string[] = [];
        const branch = async (name: string, body: () => unknown) => {
          await ctx.step(name, body);
          order.push(name);
          await ctx.step(`after ${name}`, () => null);
        };
        await Promise.all([
          branch("slow", () => quickEnded.then(() => sleep(20))),
          branch("quick", resolve),
        ]);
        orders.add(order.join());
        await ctx.sleep(1);
      });
      assert.deepEqual([...orders], ["quick,slow"]);
    });

    test("parallel results that exceed one exchange are all recorded", async () => {
      const lengths = await run(async (ctx) => {
        const steps = [1, 2, 3, 4, 5, 6, 7].map((n) => ctx.step(`${n}`, () => '"'.repeat(400_000)));
        return (await Promise.all(steps)).map((text) => text.length);
      });
      assert.deepEqual(lengths, Array(7).fill(400_000));
    });

    test("time and randomness are the same in a replay", async () => {
      const drawn = new Set<string>();
      const [now, random] = await run(async (ctx) => {
        const values = [await ctx.now(), await ctx.random()] as const;
        drawn.add(values.join());
        await ctx.sleep("1ms");
        return values;
      });
      assert.ok(drawn.size === 1 && now > 1e12 && random >= 0 && random < 1);
    });

    test("catch and finally cannot see a suspension, and an early signal is kept", async () => {
      const seen: string[] = [];
      const { runs } = await define(async (ctx) => {
        try {
          const late = await ctx.signal("late");
          return [late, await ctx.signal("early"), await ctx.signal("never", { timeout: 1 })];
        } catch {
          seen.push("catch");
          return "swallowed";
        } finally {
          seen.push("finally");
        }
      });
      await runs.start("r", null);
      await runs.signal("r", "early", { n: 1 });
      await eventually("the wait", async () => (await runs.describe("r")).status === "waiting");
      assert.equal(seen.length, 0);
      await runs.signal("r", "late");
      assert.deepEqual([await runs.result("r"), seen], [[true, { n: 1 }, null], ["finally"]]);
    });

    test("a crash executes the run again, without its steps or compensations", async () => {
      const effects: string[] = [];
      let crashes = 0;
      await run(async (ctx) => {
        ctx.undo("s", () => effects.push("undo"));
        await ctx.step("s", () => effects.push("step"));
        if (crashes++ === 0) throw new TypeError("a bug");
      });
      assert.deepEqual([effects, crashes], [["step"], 2]);
    });

    test("cancellation runs the compensations in reverse, past one that fails", async () => {
      const undone: string[] = [];
      const { runs } = await define(async (ctx) => {
        ctx.undo("a", () => undone.push("a"));
        ctx.undo("b", () => Promise.reject(new Terminal("cannot")));
        ctx.undo("c", (step) => (step.try === 1 ? assert.fail() : undone.push("c")), {
          retry: { delay: 1 },
        });
        await ctx.sleep("1h");
      });
      await runs.start("r", null);
      await eventually("the sleep", async () => (await runs.describe("r")).status === "waiting");
      await runs.cancel("r");
      await assert.rejects(runs.result("r"), { name: "RunError", message: /is cancelled/ });
      assert.deepEqual(undone, ["c", "a"]);
    });

    test("a compensation waits for the parallel step that it takes back", async () => {
      const effects: string[] = [];
      const failed = run(async (ctx) => {
        ctx.undo("slow", () => effects.push("undo"));
        const slow = () => sleep(100).then(() => effects.push("slow"));
        await Promise.all([
          ctx.step("slow", slow),
          ctx.step("no", () => Promise.reject(new Terminal("no"))),
        ]);
      });
      await assert.rejects(failed, { message: /is failed: no/ });
      assert.deepEqual(effects, ["slow", "undo"]);
    });

    test("children are called or sent, and their errors are caught", async () => {
      const child = await define(async (ctx, n: number) => {
        if (n < 0) throw new Terminal("negative", { code: "range" });
        return ctx.step("double", () => n * 2);
      });
      const [doubled, code, sent] = await run(async (ctx) => [
        await ctx.call(child.definition, 2),
        await ctx.call(child.definition, -1).catch((error: unknown) => (error as Terminal).code),
        await ctx.send(child.definition.name, 5),
      ]);
      assert.deepEqual([doubled, code, await child.runs.result(sent)], [4, "range", 10]);
    });

    test("a lock admits one run at a time", async () => {
      const name = fresh();
      const holder = await define(async (ctx) => {
        await ctx.lock(name);
        await ctx.signal("release");
        await ctx.unlock(name);
        await ctx.sleep("1h");
      });
      await holder.runs.start("r", null);
      await eventually("the lock", async () => (await holder.runs.describe("r")).steps[1]);
      assert.equal(await run((ctx) => ctx.lock(name, { timeout: 1 })), false);
      await holder.runs.signal("r", "release");
      assert.equal(await run((ctx) => ctx.lock(name)), true);
    });

    test("store and queue operations happen once", async () => {
      const name = fresh();
      await quipu.queue(name).push("old");
      const [old] = await quipu.queue(name).claim({ lease: "1h" });
      const seen = await run(async (ctx) => {
        const store = ctx.store<{ n: number; m?: number }>(name);
        await store.put("k", { n: 1 });
        await store.put("gone", { n: 0 });
        await store.patch("k", increment(1));
        await ctx.queue(name).push(await store.merge("k", { m: 5 }));
        await ctx.queue(name).ack(old?.receipt ?? "");
        await store.delete("gone");
        await ctx.sleep(1);
        return [await store.get("k"), await store.get("gone")];
      });
      assert.deepEqual(seen, [{ n: 2, m: 5 }, null]);
      assert.equal((await quipu.queue(name).status()).depth, 1);
      assert.deepEqual((await quipu.queue(name).peek())[0]?.data.json(), { n: 2, m: 5 });
    });

    test("transactions span calls, survive conflicts, and leave nothing if they fail", async () => {
      const name = fresh();
      const store = quipu.store<{ n: number }>(name);
      await Promise.all([store.put("a", { n: 10 }), store.put("b", { n: 10 })]);
      const credit = await define((ctx, key: string) => ctx.store(name).patch(key, increment(1)));
      const { runs } = await define((ctx, [from, to, fails]: [string, string, boolean]) =>
        ctx.transaction(async (tx) => {
          await tx.store(name).patch(from, increment(-1));
          await tx.call(credit.definition, to);
          if (fails) throw new Terminal("changed my mind");
        }),
      );
      await Promise.all([
        runs.run("1", ["a", "b", false]),
        runs.run("2", ["b", "a", false]),
        runs.run("3", ["a", "b", false]),
        assert.rejects(runs.run("4", ["a", "b", true]), { message: /changed my mind/ }),
      ]);
      assert.deepEqual([await store.get("a"), await store.get("b")], [{ n: 9 }, { n: 11 }]);
    });

    test("a wait outside ctx is harmless while no operation is under way", async () => {
      const result = await run(async (ctx) => {
        await sleep(1);
        const value = await ctx.step("s", () => 1);
        await sleep(1);
        await ctx.sleep(1);
        await sleep(1);
        return value;
      });
      assert.equal(result, 1);
    });

    test("using ctx in a step's body is shown as the run's error", async () => {
      const { runs } = await define((ctx) => ctx.step("s", () => ctx.now()));
      await runs.start("r", null);
      const { message } = await eventually(
        "the error",
        async () => (await runs.describe("r")).error,
      );
      assert.match(message, /inside a step's body/);
    });

    test("a malformed operation is shown as the run's error", async () => {
      const { runs } = await define((ctx) => ctx.sleep("1.5s"));
      await runs.start("r", null);
      const { message } = await eventually(
        "the error",
        async () => (await runs.describe("r")).error,
      );
      assert.match(message, /1\.5s/);
    });
  });
}
