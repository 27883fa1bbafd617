import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { describe, test } from "node:test";

import { fetchHandler, flow, lambdaHandler } from "quipu";

import { platforms, secret } from "./servers.js";

let effects = 0;
const greet = flow("greet", async (ctx) => {
  await ctx.step("s", () => ++effects);
  await ctx.sleep("1s");
});

const task = { flow: "greet", color: "main", run: "é", key: "k", attempt: 1, task: true, from: 0 };
const events = [{ type: "started", value: "null", seq: "1" }];
const bodyOf = (changes = {}) => Buffer.from(JSON.stringify({ ...task, events, ...changes }));

function sign(body: Buffer, key = secret, age = 0): string {
  const time = Math.round(Date.now() / 1000) - age;
  return `t=${time},v1=${createHmac("sha256", key).update(`${time}.`).update(body).digest("hex")}`;
}

for (const [name, platform] of Object.entries(platforms)) {
  const respond = platform([greet], { secret: ["the secret that came before", secret] });
  const call = async (body: Buffer, signature = sign(body)) => {
    const headers = { "Quipu-Signature": signature };
    return (await respond({ method: "POST", url: "/", headers, body })) ?? assert.fail();
  };

  describe(name, () => {
    test("a call that is not signed as it should be runs nothing", async () => {
      const body = bodyOf();
      const before = effects;
      const signatures = [
        "",
        sign(body).slice(0, -2),
        sign(body, "another secret of enough bytes"),
        sign(bodyOf({ run: "another" })),
        sign(body, secret, 400),
        sign(body, secret, -400),
      ];
      for (const each of signatures) assert.equal((await call(body, each)).status, 401, each);
      assert.equal(effects, before);
      assert.equal((await call(body)).status, 200);
      assert.equal(effects, before + 1);
    });

    test("an unknown flow is 404", async () => {
      assert.equal((await call(bodyOf({ flow: "other" }))).status, 404);
      assert.equal((await call(bodyOf({ color: "eu" }))).status, 404);
    });

    test("a task that continues an execution that is not here is released", async () => {
      const reply = await call(bodyOf({ key: "unknown", attempt: 2, from: 4, events: [] }));
      assert.deepEqual(await reply.json(), { seen: 0, commands: [{ type: "release" }] });
    });
  });
}

test("Lambda's body may be plain text, or absent", async () => {
  const handler = lambdaHandler([greet], { secret });
  const body = bodyOf();
  const headers = { "quipu-signature": sign(body) };
  assert.equal((await handler({ headers, body: body.toString() })).statusCode, 200);
  assert.equal((await handler({ headers: null, body: null })).statusCode, 401);
});

test("a Fetch handler reads no more than Quipu would send", async () => {
  const request = new Request("http://127.0.0.1/", {
    method: "POST",
    body: Buffer.alloc(17 << 20),
  });
  assert.equal((await fetchHandler([greet], { secret })(request)).status, 413);
});

test("a handler refuses a missing or short secret", () => {
  for (const weak of ["", "short", [], undefined as never]) {
    assert.throws(() => fetchHandler([greet], { secret: weak }), { code: "invalid" });
  }
});
