import http from "node:http";
import https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { urlToHttpOptions } from "node:url";

import { type ErrorDetails, QuipuError } from "./errors.js";

export interface HttpRequest {
  method: string;
  path: string;
  headers: Record<string, string>;
  body: Uint8Array | undefined;
  /** How long the node was asked to hold the request, in milliseconds. */
  wait: number;
  /** Names a write, so that it takes effect once however often it is sent. */
  idempotencyKey?: string;
  signal?: AbortSignal;
}

export interface HttpReply {
  status: number;
  headers: Record<string, string | undefined>;
  /** @internal so that the declarations need none of Node's types */
  body: Buffer;
}

interface Node {
  url: string;
  send: typeof http.request;
  options: http.RequestOptions & { agent: http.Agent };
}

const passingStatuses = new Set([429, 502, 503, 504]);
const longestPauseMs = 1000;
/** Half of the time after which a node closes an idle connection. */
const idleMs = 60_000;

function parseNode(url: string): Node {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (!parsed || !/^https?:$/.test(parsed.protocol) || parsed.href !== `${parsed.origin}/`) {
    throw new QuipuError("invalid", `'${url}' is not a node's URL: write it like http://host:7400`);
  }
  const { Agent, request } = parsed.protocol === "https:" ? https : http;
  const { hostname, port } = urlToHttpOptions(parsed);
  const agent = new Agent({ keepAlive: true, maxFreeSockets: 1024, timeout: idleMs });
  return { url: parsed.origin, send: request, options: { hostname, port, agent } };
}

function sendOnce(node: Node, request: HttpRequest, patience: number): Promise<HttpReply> {
  const { method, path, headers, signal } = request;
  return new Promise((resolve, reject) => {
    const sent = node.send({ ...node.options, method, path, headers, signal }, (response) => {
      const chunks: Buffer[] = [];
      response.on("data", (chunk: Buffer) => chunks.push(chunk));
      response.on("error", reject);
      response.on("end", () => {
        const received = response.headers as HttpReply["headers"];
        resolve({
          status: response.statusCode ?? 0,
          headers: received,
          body: Buffer.concat(chunks),
        });
      });
    });
    const timer = setTimeout(() => sent.destroy(new Error("timed out")), patience);
    sent.on("close", () => clearTimeout(timer));
    sent.on("error", reject);
    sent.end(request.body);
  });
}

/** The error that a reply describes. A proxy's reply may be anything. */
export function errorOf(reply: HttpReply): QuipuError {
  const { status, headers, body } = reply;
  const text = body.toString();
  const isQuipus = headers["content-type"] === "application/json";
  const told = (isQuipus ? JSON.parse(text) : {}) as ErrorDetails & Partial<QuipuError>;
  const message =
    told.message ?? `status ${status} from something that is not Quipu: check the URL`;
  return new QuipuError(told.code ?? "unavailable", message, { ...told, status });
}

/** One try that came to nothing. */
interface Miss {
  error: QuipuError;
  mayHaveActed: boolean;
}

function noAnswer(node: Node, cause: NodeJS.ErrnoException): Miss {
  const message = `no answer from ${node.url} (${cause.message || String(cause.code)})`;
  const error = new QuipuError("unavailable", `${message}: check that a node runs there`, {
    cause,
  });
  const neverSent = cause.code === "ECONNREFUSED" || cause.syscall === "getaddrinfo";
  return { error, mayHaveActed: !neverSent };
}

function outcomeUnknown(cause: QuipuError, idempotencyKey: string | undefined): QuipuError {
  const mend = idempotencyKey ? "repeat it with this error's idempotencyKey" : "repeat it";
  const message = `the request may have taken effect: ${mend} (${cause.message})`;
  return new QuipuError("outcome_unknown", message, { cause, idempotencyKey });
}

/** Sends requests to one node over kept connections, and moves to the next when that one fails. */
export class Transport {
  private readonly nodes: Node[];
  private readonly timeout: number;
  private current: Node;
  private closed = false;

  constructor(urls: readonly string[], timeout: number) {
    this.nodes = urls.map(parseNode);
    this.timeout = timeout;
    const [first] = this.nodes;
    if (!first)
      throw new QuipuError("invalid", "the list of URLs is empty: name at least one node");
    this.current = first;
  }

  /** Every request that comes here is safe to repeat. Any reply but a passing failure is returned. */
  async send(request: HttpRequest): Promise<HttpReply> {
    const deadline = performance.now() + this.timeout + request.wait;
    let mayHaveActed = false;
    for (let tries = 1; ; tries++) {
      const outcome = await this.tryCurrent(request);
      if ("status" in outcome) return outcome;
      mayHaveActed ||= outcome.mayHaveActed && request.method !== "GET";
      if (performance.now() >= deadline || this.closed) {
        throw mayHaveActed ? outcomeUnknown(outcome.error, request.idempotencyKey) : outcome.error;
      }
      if (tries % this.nodes.length === 0) await pause(tries / this.nodes.length);
    }
  }

  close(): void {
    this.closed = true;
    for (const node of this.nodes) node.options.agent.destroy();
  }

  private async tryCurrent(request: HttpRequest): Promise<HttpReply | Miss> {
    request.signal?.throwIfAborted();
    if (this.closed) throw new QuipuError("closed", "the client has been closed: open another");
    const node = this.current;
    let reply: HttpReply;
    try {
      reply = await sendOnce(node, request, request.wait + this.timeout / 3);
    } catch (error) {
      request.signal?.throwIfAborted();
      this.leave(node);
      return noAnswer(node, error as NodeJS.ErrnoException);
    }
    if (!passingStatuses.has(reply.status)) return reply;
    this.leave(node);
    return { error: errorOf(reply), mayHaveActed: reply.status === 502 || reply.status === 504 };
  }

  /** Of many requests that fail at one node, only the first moves the client on. */
  private leave(node: Node): void {
    if (node !== this.current) return;
    this.current = this.nodes[(this.nodes.indexOf(node) + 1) % this.nodes.length] ?? node;
  }
}

/** Backs off, at random so that those who failed together do not return together. */
export function pause(round: number): Promise<void> {
  return sleep(Math.min(5 * 2 ** round, longestPauseMs) * (0.5 + Math.random() / 2));
}
