import assert from "node:assert/strict";
import { test } from "node:test";

import { flow } from "quipu";

import { Cluster } from "./cluster.js";
import { forward, type Received, serve } from "./servers.js";

const cluster = await Cluster.start(1);
const [node = ""] = cluster.urls();
let latest: Received | undefined;
const url = await serve((request) => forward(node, (latest = request)));
const watched = cluster.client({ url });
const quipu = cluster.client();

/** Joins Tickets. A node adds its own place in main, so compare only while main is still. */
async function joined(...tickets: (string | undefined)[]): Promise<string | null> {
  const reply = await fetch(`${node}/healthz`, { headers: { "Quipu-Ticket": tickets.join(",") } });
  assert.equal(reply.status, 200, await reply.text());
  return reply.headers.get("quipu-ticket");
}

async function assertCovers(ticket: string | undefined, other: string | undefined) {
  assert.equal(await joined(ticket, other), await joined(ticket));
}

async function writeElsewhere(): Promise<string | undefined> {
  const context = quipu.context();
  await context.book("elsewhere@eu").append("x");
  return context.ticket;
}

test("an older Ticket does not cover a newer one", async () => {
  await assert.rejects(assertCovers(await writeElsewhere(), await writeElsewhere()));
});

test("a client sends no Ticket, and a context sends all that it has seen", async () => {
  await watched.book("b").append("x");
  await watched.book("b").tail();
  assert.equal(latest?.headers["quipu-ticket"], undefined);
  const handed = await writeElsewhere();
  const context = watched.context({ ticket: handed });
  await context.book("b").append("y");
  const written = context.ticket;
  assert.equal((await context.book("b").tail())?.data.text(), "y");
  assert.equal(latest?.headers["quipu-ticket"], written);
  await assertCovers(written, handed);
});

test("concurrent replies are all joined, and the header stays short", async () => {
  const context = watched.context();
  await Promise.all([context.book("c@eu").append("x"), context.book("c").append("x")]);
  const tickets = [context.ticket];
  for (let count = 0; count < 40; count++) tickets.push(await writeElsewhere());
  for (const ticket of tickets.toReversed()) context.join(ticket);
  await context.book("c").tail();
  assert.doesNotMatch(latest?.headers["quipu-ticket"] ?? ",", /,/);
  await assertCovers(context.ticket, tickets.join(","));
});

test("a session's name travels as UTF-8", async () => {
  await watched.context({ session: "zoë 🧶" }).book("b").append("é");
  assert.equal(Buffer.from(latest?.headers["quipu-session"] ?? "", "latin1").toString(), "zoë 🧶");
});

test("a malformed Ticket is refused every time, and never dropped", async () => {
  const book = quipu.context({ ticket: "nonsense" }).book("b");
  await assert.rejects(book.tail(), { code: "invalid" });
  await assert.rejects(book.tail(), { code: "invalid" });
});

test("a message brings its producer's Ticket to the consumer", async () => {
  const ticket = await writeElsewhere();
  await quipu.context({ ticket }).queue("carried").push("x");
  const consumer = quipu.context();
  const [message] = await consumer.queue("carried").claim();
  await assertCovers(message?.ticket, ticket);
  await assertCovers(consumer.ticket, ticket);
});

test("a Ticket goes from the starter to a child, and back with the child's writes", async () => {
  const child = flow("child", (ctx) =>
    ctx.step("write", async (step) => {
      const inherited = step.quipu.ticket;
      await step.quipu.book("elsewhere@eu").append("x");
      return { inherited, written: step.quipu.ticket };
    }),
  );
  const parent = flow("parent", async (ctx) => ({
    ...(await ctx.call(child, null)),
    handedBack: await ctx.step("read", (step) => step.quipu.ticket),
  }));
  quipu.work([parent, child], { keep: 0 });
  const ticket = await writeElsewhere();
  const starter = quipu.context({ ticket });
  const { inherited, written, handedBack } = await starter.flow(parent).run("r", null);
  await assertCovers(inherited, ticket);
  await assertCovers(handedBack, written);
  await assertCovers(starter.ticket, written);
});
