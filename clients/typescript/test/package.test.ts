// The package as a user gets it, and the manual's examples as one program that uses it.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";

import { Cluster } from "./cluster.js";

const cluster = await Cluster.start();
const sdk = resolve(import.meta.dirname, "../..");
const project = mkdtempSync(join(tmpdir(), "quipu-project-"));
after(() => rmSync(project, { recursive: true }));

async function run(program: string, words: string[], cwd = project): Promise<string> {
  const secret = "a secret of sixteen bytes";
  const env = { ...process.env, QUIPU_URL: cluster.urls().join(), QUIPU_SECRET: secret };
  try {
    return (await promisify(execFile)(program, words, { cwd, env, timeout: 200_000 })).stdout;
  } catch (error) {
    assert.fail(`${String(error)}${(error as { stdout: string }).stdout}`);
  }
}

/** What the examples take for granted. None of Node's types is installed. */
const prelude = `
declare const process: { env: Record<string, string | undefined> };
type Trip = { city: string };
const hotels = { book: async (t: Trip, key: string) => "H-17", cancel: async (id: string) => {} };
const flights = { book: async (t: Trip, key: string) => "F-42" };
const db = { query: async (text: string, values: unknown[]) => {} };
`;

test("the packed SDK installs, and the manual's examples compile and print what they say", async () => {
  // The other test files are using dist, so it is packed as it is.
  const packed = await run("npm", ["pack", "--ignore-scripts", "--pack-destination", project], sdk);
  writeFileSync(join(project, "package.json"), '{"type": "module"}');
  await run("npm", ["install", "--offline", "--no-audit", `./${packed.trim()}`]);

  const manual = readFileSync(join(sdk, "../../docs/typescript.md"), "utf8");
  const examples = [...manual.matchAll(/^```ts\n(.*?)^```/gms)].map(([, code]) => code).join("\n");
  writeFileSync(join(project, "manual.ts"), prelude + examples);
  const options = ["--strict", "--module", "nodenext", "--target", "es2022"];
  await run(join(sdk, "node_modules/.bin/tsc"), [...options, "manual.ts"]);

  const promised = [...examples.matchAll(/console\.log\(.*\); \/\/ (.*)/g)].map(([, line]) => line);
  assert.ok(promised.length > 5);
  assert.deepEqual((await run("node", ["manual.js"])).trimEnd().split("\n"), promised);
});
