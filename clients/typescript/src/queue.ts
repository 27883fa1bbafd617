import { bodyOf, type Channel, pollWait } from "./channel.js";
import type { RequestOptions, WriteOptions } from "./channel.js";
import { stringifyJson } from "./json.js";
import { type Data, type Payload, type WireData, wireData, withPayload } from "./payload.js";
import {
  camelCased,
  type Duration,
  durationText,
  percentEncoded,
  type Seqnum,
} from "./spelling.js";

export interface PushOptions {
  /** Picks the shard. Messages with one key keep their order. */
  key?: string;
  delay?: Duration;
}

export interface NewMessage extends PushOptions {
  data: Data;
}

export interface Message {
  id: Seqnum;
  time: string;
  shard: number;
  data: Payload;
  /** From 1. In a peek, the attempts so far. */
  attempt: number;
  /** Covers all that the producer had seen. */
  ticket: string;
  key?: string;
  /** Why the last attempt failed. */
  reason?: string;
  /** In a dead-letter queue: where the message died. */
  deadLetter?: { queue: string; id: Seqnum; attempts: number; reason: string };
}

export interface ClaimedMessage extends Message {
  receipt: string;
  leaseEnd: string;
}

export interface ClaimOptions extends RequestOptions {
  max?: number;
  lease?: Duration;
}

/** What became of one receipt. A stale one is not `ok`, and has changed nothing. */
export interface Settlement {
  receipt: string;
  ok: boolean;
  code?: string;
  message?: string;
}

export interface QueueSettings {
  shards: number;
  maxAttempts: number | null;
  backoff: Duration;
  maxBackoff: Duration;
  deadLetter: string;
}

export interface QueueStatus {
  depth: number;
  ready: number;
  delayed: number;
  leased: number;
  oldestAgeMs: number | null;
  settings: QueueSettings;
}

function messagesOf(body: unknown): Message[] {
  return (body as { messages: WireData[] }).messages.map(withPayload).map(camelCased) as Message[];
}

export function wireMessage({ data, key, delay }: NewMessage): object {
  return { ...wireData(data), key, delay: durationText(delay) };
}

/** Hands each message to one consumer at a time, until one acknowledges it. */
export class Queue {
  private readonly channel: Channel;
  private readonly path: string;

  constructor(channel: Channel, name: string) {
    this.channel = channel;
    this.path = `/v1/queues/${percentEncoded(name)}`;
  }

  /** Gives the message's id. */
  async push(data: Data, options: PushOptions & WriteOptions = {}): Promise<Seqnum> {
    const call = { query: { key: options.key, delay: durationText(options.delay) }, body: data };
    const reply = await this.channel.write("POST", `${this.path}/messages`, options, call);
    return (bodyOf(reply) as { id: Seqnum }).id;
  }

  /** Pushes all or none. */
  async pushAll(messages: readonly NewMessage[], options: WriteOptions = {}): Promise<Seqnum[]> {
    const batch = { messages: messages.map(wireMessage) };
    return ((await this.post("batches", batch, options)) as { ids: Seqnum[] }).ids;
  }

  /** Leases up to `max` messages. With `wait`, it waits that long for the first. */
  async claim(
    options: ClaimOptions & WriteOptions & { wait?: Duration } = {},
  ): Promise<ClaimedMessage[]> {
    const { max, lease, wait } = options;
    const call = { query: { max, lease: durationText(lease) }, wait };
    const reply = await this.channel.write("POST", `${this.path}/claims`, options, call);
    return messagesOf(bodyOf(reply)) as ClaimedMessage[];
  }

  /** Claims again whenever the loop has taken all of the last claim. It acknowledges nothing. */
  async *consume({ max, lease, signal }: ClaimOptions = {}): AsyncGenerator<ClaimedMessage, void> {
    for (;;) yield* await this.claim({ max, lease, signal, wait: pollWait });
  }

  ack(receipts: readonly string[], options: WriteOptions = {}): Promise<Settlement[]> {
    return this.settle("acks", { receipts }, options);
  }

  /** Each lease then ends that long from now. */
  extend(
    receipts: readonly string[],
    lease: Duration,
    options: WriteOptions = {},
  ): Promise<Settlement[]> {
    return this.settle("extensions", { receipts, lease: durationText(lease) }, options);
  }

  /** Gives messages back. `delay` replaces the back-off. */
  reject(
    receipts: readonly string[],
    options: WriteOptions & { delay?: Duration; reason?: string } = {},
  ): Promise<Settlement[]> {
    const body = { receipts, delay: durationText(options.delay), reason: options.reason };
    return this.settle("rejections", body, options);
  }

  /** What the next claim would get. */
  async peek(options: RequestOptions & { max?: number } = {}): Promise<Message[]> {
    const query = { max: options.max };
    return messagesOf(bodyOf(await this.channel.read(`${this.path}/messages`, options, { query })));
  }

  async status(options: RequestOptions = {}): Promise<QueueStatus> {
    const status = camelCased(bodyOf(await this.channel.read(this.path, options))) as QueueStatus;
    return { ...status, settings: camelCased(status.settings) as QueueSettings };
  }

  /** Replaces all the settings: one that is left out takes its default. */
  async configure(
    settings: Partial<QueueSettings>,
    options: WriteOptions = {},
  ): Promise<QueueSettings> {
    const body = stringifyJson({
      shards: settings.shards,
      max_attempts: settings.maxAttempts,
      backoff: durationText(settings.backoff),
      max_backoff: durationText(settings.maxBackoff),
      dead_letter: settings.deadLetter,
    });
    const reply = await this.channel.write("PUT", `${this.path}/settings`, options, { body });
    return camelCased(bodyOf(reply)) as QueueSettings;
  }

  /** Moves this dead-letter queue's messages to `to`, or back where they died, and counts them. */
  async redrive(options: WriteOptions & { to?: string; max?: number } = {}): Promise<number> {
    const query = { to: options.to, max: options.max };
    const reply = await this.channel.write("POST", `${this.path}/redrive`, options, { query });
    return (bodyOf(reply) as { moved: number }).moved;
  }

  private async settle(route: string, body: object, options: WriteOptions): Promise<Settlement[]> {
    return ((await this.post(route, body, options)) as { results: Settlement[] }).results;
  }

  private async post(route: string, body: object, options: WriteOptions): Promise<unknown> {
    const call = { body: stringifyJson(body) };
    return bodyOf(await this.channel.write("POST", `${this.path}/${route}`, options, call));
  }
}
