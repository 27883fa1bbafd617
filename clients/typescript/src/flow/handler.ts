import { createHmac, timingSafeEqual } from "node:crypto";

import { Quipu } from "../client.js";
import { QuipuError } from "../errors.js";
import type { Transport } from "../transport.js";
import { findFlow, type Flow } from "./definition.js";
import { Execution, type Host } from "./execution.js";
import { Kept } from "./kept.js";
import type { Delivery } from "./protocol.js";

export interface HandlerOptions {
  /** What the endpoint was registered with. While it is being changed, list the old and the new. */
  secret: string | readonly string[];
  /** Serves a step's `quipu`. By default a client for `QUIPU_URL` is opened when one asks. */
  client?: Quipu;
  /** How many suspended runs stay in memory while the process is warm. 1,000 by default. */
  keep?: number;
}

/** What a function URL, API Gateway and a load balancer all send. */
export interface LambdaEvent {
  headers?: Record<string, string | undefined> | null;
  body?: string | null;
  isBase64Encoded?: boolean;
}

export interface LambdaResult {
  statusCode: number;
  headers: Record<string, string>;
  body: string;
}

type Call = Delivery & { ticket: string; color: string };

const mostSkewSeconds = 300;
const leastSecretBytes = 16;
const mostCallBytes = 16 << 20;
/** Under Lambda's limit on a reply, as well as Quipu's. */
const mostAnswerBytes = 5 << 20;

function respond(statusCode: number, body: string): LambdaResult {
  return { statusCode, headers: { "Content-Type": "application/json" }, body };
}

function refuse(status: number, code: string, message: string): LambdaResult {
  return respond(status, JSON.stringify({ code, message }));
}

function secretsOf({ secret }: HandlerOptions): readonly string[] {
  // Plain JavaScript may pass a variable of the environment that is not set.
  const secrets: unknown[] = [secret].flat();
  const good = (each: unknown): each is string =>
    typeof each === "string" && Buffer.byteLength(each) >= leastSecretBytes;
  if (secrets.length > 0 && secrets.every(good)) return secrets;
  throw new QuipuError("invalid", "a handler needs its endpoint's secret, of at least 16 bytes");
}

function isSigned(secrets: readonly string[], header: string, body: Uint8Array): boolean {
  const [, time, digest] = /^t=(\d+),v1=([0-9a-f]{64})$/.exec(header) ?? [];
  if (!time || !digest || Math.abs(Date.now() / 1000 - Number(time)) > mostSkewSeconds)
    return false;
  const expected = (secret: string) =>
    createHmac("sha256", secret).update(`${time}.`).update(body).digest();
  return secrets.some((secret) => timingSafeEqual(expected(secret), Buffer.from(digest, "hex")));
}

/** Answers Quipu's calls, whatever platform brought them. */
class Endpoint implements Host {
  readonly reportsOnTheWay = false;
  readonly keeps: boolean;
  private readonly flows: readonly Flow[];
  private readonly secrets: readonly string[];
  private readonly kept: Kept;
  private readonly calls = new Map<Execution, () => void>();
  private client: Quipu | undefined;

  constructor(flows: readonly Flow[], options: HandlerOptions) {
    this.flows = flows;
    this.secrets = secretsOf(options);
    this.client = options.client;
    this.kept = new Kept(options.keep);
    this.keeps = this.kept.enabled;
  }

  get transport(): Transport {
    return (this.client ??= new Quipu()).transport;
  }

  onIdle(execution: Execution): void {
    if (execution.last) this.calls.get(execution)?.();
  }

  async answer(signature: string, body: Buffer): Promise<LambdaResult> {
    if (!isSigned(this.secrets, signature, body)) {
      const mend = "check the secret, the clocks, and that nothing changes the body on its way";
      return refuse(401, "refused", `the Quipu-Signature is missing, wrong or too old: ${mend}`);
    }
    const call = JSON.parse(body.toString()) as Call;
    const ofColor = this.flows.filter(({ color }) => color === call.color);
    const flow = findFlow(ofColor, call.flow, call.version);
    if (flow) return respond(200, await this.execute(flow, call));
    const named = `'${call.flow}@${call.color}' at version '${call.version ?? ""}'`;
    return refuse(404, "absent", `this handler has no flow ${named}: add it to the handler's list`);
  }

  private async execute(flow: Flow, call: Call): Promise<string> {
    const earlier = this.kept.take(call);
    const execution = earlier?.resume(call) ? earlier : new Execution(this, flow, call);
    await new Promise<void>((resolve) => {
      this.calls.set(execution, resolve);
      execution.receive(call, call.ticket);
    });
    this.calls.delete(execution);
    const commands = execution.outbox.take(mostAnswerBytes);
    // What does not fit is done again in the next call.
    if (execution.outbox.empty) this.kept.offer(execution);
    else commands.push(JSON.stringify({ type: "release" }));
    return `{"seen":${execution.seen},"commands":[${commands.join(",")}]}`;
  }
}

/** The body is read before its sender is known, so its size is bounded here. */
async function boundedBody(request: Request): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of (request.body ?? []) as AsyncIterable<Uint8Array>) {
    if ((bytes += chunk.length) > mostCallBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** An endpoint for platforms that hand over a `Request` and expect a `Response`. */
export function fetchHandler(
  flows: readonly Flow[],
  options: HandlerOptions,
): (request: Request) => Promise<Response> {
  const endpoint = new Endpoint(flows, options);
  return async (request) => {
    const received = await boundedBody(request);
    const { statusCode, headers, body } = received
      ? await endpoint.answer(request.headers.get("quipu-signature") ?? "", received)
      : refuse(413, "too_large", "the body is over 16 MiB, which no call from Quipu is");
    return new Response(body, { status: statusCode, headers });
  };
}

/** An endpoint for AWS Lambda. */
export function lambdaHandler(
  flows: readonly Flow[],
  options: HandlerOptions,
): (event: LambdaEvent) => Promise<LambdaResult> {
  const endpoint = new Endpoint(flows, options);
  return ({ headers, body, isBase64Encoded }) => {
    const signature = Object.entries(headers ?? {}).find(([name]) =>
      /^quipu-signature$/i.test(name),
    );
    const received = Buffer.from(body ?? "", isBase64Encoded ? "base64" : "utf8");
    return endpoint.answer(signature?.[1] ?? "", received);
  };
}
