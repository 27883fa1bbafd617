// Serves the workflow to Restate, at the host and port that are given. Both forms run once for an
// id: a workflow by its key, and a service by an idempotency key.
import { createServer } from "node:http2";
import { createEndpointHandler, service, workflow } from "@restatedev/restate-sdk";
import { threeSteps } from "./steps.mjs";

// Restate's SDK needs this, which came with Node 22. Both systems run on the same Node.
Promise.withResolvers ??= () => {
  const parts = {};
  parts.promise = new Promise((resolve, reject) => Object.assign(parts, { resolve, reject }));
  return parts;
};

const [host, port] = process.argv.slice(2);
const handlers = { run: (ctx, size) => threeSteps((name, body) => ctx.run(name, body), size) };
const services = [workflow({ name: "workflow", handlers }), service({ name: "service", handlers })];
createServer(createEndpointHandler({ services })).listen(Number(port), host);
