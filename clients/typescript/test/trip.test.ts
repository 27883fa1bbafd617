import assert from "node:assert/strict";
import { type ChildProcess, fork } from "node:child_process";
import { beforeEach, test, type TestContext } from "node:test";

import { Cluster, eventually, kill, type Node } from "./cluster.js";
import { serve } from "./servers.js";

const cluster = await Cluster.start();
const quipu = cluster.client();
beforeEach(() => cluster.heal());

const hosts = ["worker", "fetch", "lambda"];
const aroundBookings = ["before hotel", "after hotel", "before flight", "after flight"];
const aroundCancelling = ["before cancel", "after cancel"];

/** Applies each key once, and can leave a run's request hanging before or after its effect. */
class Agency {
  /** Where each run is to hang, and the runs that do. */
  readonly traps = new Map<string, string>();
  readonly trapped = new Set<string>();
  private readonly requests: { effect: string; run: string }[] = [];
  private readonly applied = new Map<string, { effect: string; run: string }>();

  async handle(body: Buffer): Promise<Response> {
    const { key, ...request } = JSON.parse(body.toString()) as Record<
      "effect" | "run" | "key",
      string
    >;
    this.requests.push(request);
    await this.pass(request.run, `before ${request.effect}`);
    this.applied.set(key, request);
    await this.pass(request.run, `after ${request.effect}`);
    return new Response(`${request.effect} for ${request.run}`);
  }

  effectsOf(run: string): string[] {
    return [...this.applied.values()].filter((each) => each.run === run).map((each) => each.effect);
  }

  requestsOf(run: string): string[] {
    return this.requests.filter((each) => each.run === run).map((each) => each.effect);
  }

  private async pass(run: string, point: string): Promise<void> {
    if (this.traps.get(run) !== point) return;
    this.trapped.add(run);
    await new Promise(() => undefined);
  }
}

let flows = 0;

async function setUp(context: TestContext, host: string, first?: Node) {
  const agency = new Agency();
  const name = `trip-${flows++}`;
  const command = [host, name, await serve(({ body }) => agency.handle(body))];
  const env = { ...process.env, QUIPU_URL: cluster.urls(first).join() };
  let child: ChildProcess | undefined;
  const start = () => (child = fork(new URL("trip_process.js", import.meta.url), command, { env }));
  context.after(() => kill(child));
  start();
  const runs = quipu.flow(name);

  /** Kills the process, and starts another with these traps. */
  async function crash(traps: [string, string][] = []) {
    await kill(child);
    agency.traps.clear();
    agency.trapped.clear();
    for (const [run, point] of traps) agency.traps.set(run, point);
    start();
  }

  async function assertWhole(id: string, approved: boolean) {
    if (approved) {
      assert.deepEqual(await runs.result(id), {
        hotel: `hotel for ${id}`,
        flight: `flight for ${id}`,
      });
    } else {
      await assert.rejects(runs.result(id), { message: /is failed: declined/ });
    }
    const effects = approved ? ["hotel", "flight"] : ["hotel", "flight", "cancel"];
    assert.deepEqual(agency.effectsOf(id), effects, id);
    // A step may be attempted again, but never once the next has begun.
    const requests = agency.requestsOf(id);
    assert.deepEqual(
      requests.filter((effect, at) => effect !== requests[at - 1]),
      effects,
      id,
    );
  }

  return { agency, runs, crash, assertWhole };
}

const trips = [true, false].flatMap((approved) =>
  [...aroundBookings, "waiting", ...(approved ? [] : aroundCancelling)].map((point) => ({
    id: `${point}, ${approved ? "approved" : "declined"}`,
    point,
    approved,
  })),
);

type Site = Awaited<ReturnType<typeof setUp>>;

/** Brings one trip to each point at which its process can die. */
async function bringToEveryPoint({ agency, runs }: Site): Promise<void> {
  for (const { id, point, approved } of trips) {
    agency.traps.set(id, point);
    await runs.start(id, { id });
    if (point !== "waiting") await runs.signal(id, "approved", approved);
  }
  for (const { id, point } of trips) {
    await eventually(id, async () =>
      point === "waiting" ? (await runs.describe(id)).steps.length > 2 : agency.trapped.has(id),
    );
  }
}

async function assertAllWhole({ agency, runs, assertWhole }: Site): Promise<void> {
  for (const { id, point, approved } of trips) {
    if (point === "waiting") await runs.signal(id, "approved", approved);
    await assertWhole(id, approved);
  }
  assert.ok(agency.requestsOf("after flight, approved").length > 2, "it was attempted twice");
}

async function killAtEveryPoint(context: TestContext, node?: Node): Promise<void> {
  const sites = await Promise.all(hosts.map((host) => setUp(context, host, node)));
  await Promise.all(sites.map(bringToEveryPoint));
  await Promise.all([node?.kill(), ...sites.map((site) => site.crash())]);
  await Promise.all(sites.map(assertAllWhole));
}

async function killInTurn({ agency, runs, crash, assertWhole }: Site): Promise<void> {
  const [first = "", ...later] = [...aroundBookings, ...aroundCancelling];
  agency.traps.set("t", first);
  await runs.start("t", { id: "t" });
  await runs.signal("t", "approved", false);
  for (const next of [...later, "nowhere"]) {
    await eventually(`the point before "${next}"`, () => agency.trapped.has("t"));
    await crash([["t", next]]);
  }
  await assertWhole("t", false);
}

test("trips killed at every point, in a worker or a handler, apply each effect once", (context) =>
  killAtEveryPoint(context));

test("a trip that is killed at each point in turn applies each effect once", async (context) => {
  await Promise.all(hosts.map(async (host) => killInTurn(await setUp(context, host))));
});

test("trips killed together with the primary node apply each effect once", async (context) =>
  killAtEveryPoint(context, await cluster.primary()));
