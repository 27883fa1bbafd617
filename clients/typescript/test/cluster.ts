// Real `quipu node` processes on loopback.

import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { type ClientOptions, Quipu } from "quipu";

const program = process.env.QUIPU ?? assert.fail("set QUIPU to the quipu program");
const patienceMs = 60_000;
const peerOffset = 50;

/** Polls until `condition` gives something true, and returns that. */
export async function eventually<T>(
  what: string,
  condition: () => T | Promise<T>,
): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + patienceMs; Date.now() < deadline;) {
    const outcome = await condition();
    if (outcome) return outcome;
    await sleep(10);
  }
  assert.fail(`gave up waiting for ${what}`);
}

export async function collect<T>(items: AsyncIterable<T>, most = Infinity): Promise<T[]> {
  const found: T[] = [];
  for await (const item of items) if (found.push(item) === most) break;
  return found;
}

export async function kill(child: ChildProcess | undefined): Promise<void> {
  if (child?.exitCode === null && child.signalCode === null && child.kill("SIGKILL")) {
    await once(child, "exit");
  }
}

async function isFree(port: number): Promise<boolean> {
  const probe = createServer().listen(port, "127.0.0.1");
  const [outcome] = await Promise.allSettled([once(probe, "listening")]);
  await new Promise((resolve) => probe.close(resolve));
  return outcome.status === "fulfilled";
}

/** Below the ephemeral range, so that no client's socket can take a stopped node's port. */
async function freePorts(size: number): Promise<number[]> {
  for (;;) {
    const base = 10_000 + 100 * randomInt(100) + 4 * randomInt(12);
    const ports = Array.from({ length: size }, (_, index) => base + index);
    const free = await Promise.all(ports.flatMap((port) => [port, port + peerOffset]).map(isFree));
    if (free.every(Boolean)) return ports;
  }
}

interface Status {
  settled: boolean;
  nodes: { up: boolean }[];
  colors: { name: string; sequencer: string | null; copies: number; wanted_copies: number }[];
}

export class Node {
  readonly name: string;
  readonly port: number;
  readonly url: string;
  process: ChildProcess | undefined;
  private readonly folder: string;

  constructor(folder: string, name: string, port: number) {
    this.folder = folder;
    this.name = name;
    this.port = port;
    this.url = `http://127.0.0.1:${port}`;
  }

  start(): void {
    const log = openSync(join(this.folder, `${this.name}.log`), "a");
    const command = ["node", "--config", join(this.folder, "cluster.toml"), "--name", this.name];
    this.process = spawn(program, command, { stdio: ["ignore", log, log] });
    this.process.unref();
  }

  async kill(): Promise<void> {
    this.process?.ref();
    await kill(this.process);
    this.process = undefined;
  }

  checkAlive(): void {
    if (!this.process || (this.process.exitCode ?? this.process.signalCode) === null) return;
    const log = readFileSync(join(this.folder, `${this.name}.log`), "utf8");
    assert.fail(`${this.name} ended unasked: ${log.slice(-4000)}`);
  }

  /** What the node knows, if it is ready. */
  async status(): Promise<Status | undefined> {
    this.checkAlive();
    const ready = await fetch(`${this.url}/readyz`).catch(() => undefined);
    await ready?.text();
    return ready?.ok
      ? ((await fetch(`${this.url}/v1/cluster`)).json() as Promise<Status>)
      : undefined;
  }
}

function isWhole(status: Status | undefined): boolean {
  return (
    status?.settled === true &&
    status.nodes.every((node) => node.up) &&
    status.colors.every((color) => color.sequencer && color.copies >= color.wanted_copies)
  );
}

const settings = `
[color.eu]

[functions]
allow = ["http://127.0.0.1:*"]

[limits]
segment = "8MiB"
disk_reserve = "8MiB"
`;

/** A cluster with the colors `main` and `eu`, which lasts until the file's tests have ended. */
export class Cluster {
  readonly nodes: Node[];
  private readonly folder = mkdtempSync(join(tmpdir(), "quipu-typescript-"));
  private readonly clients: Quipu[] = [];

  private constructor(ports: number[]) {
    this.nodes = ports.map((port, index) => new Node(this.folder, `n${index + 1}`, port));
    const shape = ["--nodes", String(ports.length), "--port", String(ports[0])];
    execFileSync(program, ["init", "--dir", this.folder, ...shape], { stdio: "pipe" });
    const file = join(this.folder, "cluster.toml");
    writeFileSync(file, readFileSync(file, "utf8") + settings);
    process.once("SIGTERM", () => process.exit(1));
    process.once("exit", () => {
      for (const node of this.nodes) node.process?.kill("SIGKILL");
      rmSync(this.folder, { recursive: true, force: true, maxRetries: 10 });
    });
    after(async () => {
      await Promise.all(this.clients.map((client) => client.close()));
      for (const node of this.nodes) node.checkAlive();
    });
  }

  static async start(size = 3): Promise<Cluster> {
    const cluster = new Cluster(await freePorts(size));
    await cluster.heal();
    return cluster;
  }

  /** Every node's URL, with this one's first. */
  urls(first?: Node): string[] {
    const others = this.nodes.filter((node) => node !== first);
    return (first ? [first, ...others] : others).map((node) => node.url);
  }

  client(options: ClientOptions = {}): Quipu {
    const client = new Quipu({ url: this.urls(), timeout: patienceMs, ...options });
    this.clients.push(client);
    return client;
  }

  /** Starts the nodes that are not running, and waits for every node and every copy. */
  async heal(): Promise<void> {
    for (const node of this.nodes) if (!node.process) node.start();
    for (const node of this.nodes) {
      await eventually("a whole cluster", async () => isWhole(await node.status()));
    }
  }

  /** The node with main's primary sequencer. */
  primary(): Promise<Node> {
    return eventually("a primary", async () => {
      const status = await this.nodes[0]?.status();
      const main = status?.colors.find((color) => color.name === "main");
      return this.nodes.find((node) => node.name === main?.sequencer);
    });
  }
}

/** A promise that a test resolves when it chooses. */
export function deferred(): { promise: Promise<void>; resolve: () => void } {
  let resolve!: () => void;
  const promise = new Promise<void>((given) => (resolve = given));
  return { promise, resolve };
}
