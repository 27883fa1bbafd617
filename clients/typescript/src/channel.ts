import { randomUUID } from "node:crypto";

import { QuipuError } from "./errors.js";
import { parseJson } from "./json.js";
import type { Data } from "./payload.js";
import { type Duration, durationText, milliseconds } from "./spelling.js";
import { percentEncoded, wellFormed } from "./spelling.js";
import type { Tickets } from "./tickets.js";
import { errorOf, type HttpReply, type Transport } from "./transport.js";

export interface RequestOptions {
  /** Gives the request up. A write may still take effect. */
  signal?: AbortSignal;
}

export interface ReadOptions extends RequestOptions {
  /** Overrides the Ticket and the session. */
  consistency?: "latest" | "stale";
}

export interface WriteOptions extends RequestOptions {
  /** Makes the write count once across your own repeats too. By default it is random. */
  idempotencyKey?: string;
}

type Query = Record<string, string | number | boolean | readonly string[] | undefined>;

export interface Call extends RequestOptions {
  query?: Query;
  headers?: Record<string, string>;
  body?: Data;
  wait?: Duration;
  idempotencyKey?: string;
}

/** How long one request of an endless wait is held. It bounds the time lost to a frozen node. */
export const pollWait: Duration = "10s";
/** Past this many, Tickets are folded into one before they go in a header. */
const mostTickets = 32;
const ticketsPerFold = 256;

function queryText(query: Query): string {
  let text = "";
  for (const [name, given] of Object.entries(query)) {
    if (given === undefined) continue;
    for (const value of typeof given === "object" ? given : [String(given)]) {
      text += `${text ? "&" : "?"}${name}=${percentEncoded(value)}`;
    }
  }
  return text;
}

/** Node writes each character of a header as one byte. */
function headerText(name: string, text: string): string {
  const bytes = Buffer.from(wellFormed(text)).toString("latin1");
  if (!/[^\t -~\x80-\xff]|^[\t ]|[\t ]$/.test(bytes)) return bytes;
  const mend = "leave out control characters, and spaces at either end";
  throw new QuipuError("invalid", `${name} cannot hold ${JSON.stringify(text)}: ${mend}`);
}

/** The JSON of a reply. */
export function bodyOf(reply: HttpReply): unknown {
  return parseJson(reply.body.toString());
}

/** Makes the requests of a client or a context, with its Ticket and its session's name. */
export class Channel {
  readonly transport: Transport;
  private readonly tickets: Tickets | undefined;
  private readonly session: string | undefined;
  private folding: Promise<unknown> | undefined;

  constructor(transport: Transport, tickets?: Tickets, session?: string) {
    this.transport = transport;
    this.tickets = tickets;
    this.session = session === undefined ? undefined : headerText("Quipu-Session", session);
  }

  read(path: string, { consistency, signal }: ReadOptions, call: Call = {}): Promise<HttpReply> {
    return this.send("GET", path, { ...call, query: { ...call.query, consistency }, signal });
  }

  write(method: string, path: string, options: WriteOptions, call: Call = {}): Promise<HttpReply> {
    const { idempotencyKey = randomUUID(), signal } = options;
    return this.send(method, path, { ...call, idempotencyKey, signal });
  }

  /** For what is harmless to repeat, or has its key already. */
  async send(method: string, path: string, call: Call): Promise<HttpReply> {
    while (this.crowded()) await this.fold();
    const reply = await this.exchange(method, path, call, mostTickets);
    // A longer list is still right, so a failure to shorten it does not fail the request.
    if (this.crowded()) await this.fold().catch(() => undefined);
    if (reply.status >= 300) throw errorOf(reply);
    return reply;
  }

  private crowded(): boolean {
    return this.tickets !== undefined && this.tickets.size > mostTickets;
  }

  /** Any reply covers the Tickets that it was sent, so the cheapest request joins them. */
  private fold(): Promise<unknown> {
    return (this.folding ??= this.exchange("GET", "/healthz", {}, ticketsPerFold)
      .then((reply) => {
        if (reply.status >= 300) throw errorOf(reply);
      })
      .finally(() => (this.folding = undefined)));
  }

  private async exchange(method: string, path: string, call: Call, ticketCount: number) {
    const { idempotencyKey, signal, wait = 0 } = call;
    const sent = this.tickets?.oldest(ticketCount) ?? [];
    const headers = { ...call.headers };
    if (sent.length > 0) headers["Quipu-Ticket"] = headerText("Quipu-Ticket", sent.join(","));
    if (this.session !== undefined) headers["Quipu-Session"] = this.session;
    if (idempotencyKey !== undefined) {
      headers["Idempotency-Key"] = headerText("Idempotency-Key", idempotencyKey);
    }
    const reply = await this.transport.send({
      method,
      path: path + queryText({ ...call.query, wait: durationText(call.wait) }),
      headers,
      body: typeof call.body === "string" ? Buffer.from(wellFormed(call.body)) : call.body,
      wait: milliseconds(wait),
      idempotencyKey,
      signal,
    });
    // A Ticket that was refused is not covered by the refusal's.
    if (reply.status !== 400) this.tickets?.join(reply.headers["quipu-ticket"], sent);
    return reply;
  }
}
