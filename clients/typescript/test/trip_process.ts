// The process that trip.test.ts kills. Its arguments: worker, fetch or lambda; the flow's name; and
// the URL of the agency that books hotels and flights.

import { flow, Quipu, Terminal } from "quipu";

import { platforms, secret, serve } from "./servers.js";

const [host, name = "", agency = ""] = process.argv.slice(2);

interface Trip {
  id: string;
}

async function ask(effect: string, run: string, key: string): Promise<string> {
  const reply = await fetch(agency, { method: "POST", body: JSON.stringify({ effect, run, key }) });
  return reply.text();
}

const hotels = {
  book: (t: Trip, key: string) => ask("hotel", t.id, key),
  cancel: (run: string) => ask("cancel", run, run),
};
const flights = { book: (t: Trip, key: string) => ask("flight", t.id, key) };

const trip = flow("trip", async (ctx, t: Trip) => {
  ctx.undo("hotel", () => hotels.cancel(ctx.runId));
  const hotel = await ctx.step("hotel", ({ key }) => hotels.book(t, key));
  const flight = await ctx.step("flight", ({ key }) => flights.book(t, key));
  if (!(await ctx.signal("approved", { timeout: "3d" }))) throw new Terminal("declined");
  return { hotel, flight };
});

const quipu = new Quipu();
const flows = [{ ...trip, name }];
if (host === "fetch" || host === "lambda") {
  const url = await serve(platforms[host](flows, { secret }));
  await quipu.flow(name).setEndpoint({ url, secret, timeout: "1m" });
} else {
  quipu.work(flows, { lease: "1s" });
}
process.on("disconnect", () => process.exit());
