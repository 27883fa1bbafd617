import { bodyOf, type Channel, pollWait, type ReadOptions } from "./channel.js";
import { type Payload, type WireData, withPayload } from "./payload.js";
import type { Duration, Seqnum } from "./spelling.js";

/** Where and when an entry was ordered. */
export interface Receipt {
  seq: Seqnum;
  time: string;
}

export interface LogRecord extends Receipt {
  tags: string[];
  data: Payload;
}

export interface Range extends ReadOptions {
  /** One sub-stream of a book. */
  tag?: string;
  /** Inclusive, as is `to`. */
  from?: Seqnum;
  to?: Seqnum;
  /** How many records one request brings. */
  limit?: number;
  reverse?: boolean;
}

export interface RecordPage<Item = LogRecord> {
  records: Item[];
  /** The `from` that continues the read. */
  next: Seqnum | null;
}

/** Reads the records of a book, or of a whole color. */
export class Records<Item extends LogRecord = LogRecord> {
  protected readonly channel: Channel;
  protected readonly path: string;

  constructor(channel: Channel, path: string) {
    this.channel = channel;
    this.path = path;
  }

  /** One page. With `wait`, a forward read waits that long for its first record. */
  async read(range: Range & { wait?: Duration } = {}): Promise<RecordPage<Item>> {
    const { tag, from, to, limit, reverse, wait } = range;
    const call = { query: { tag, from, to, limit, reverse }, wait };
    const reply = await this.channel.read(`${this.path}/records`, range, call);
    const { records, next } = bodyOf(reply) as { records: WireData[]; next: Seqnum | null };
    return { records: records.map(withPayload) as Item[], next };
  }

  /** Every record of the range, page after page. */
  async *records(range: Range = {}): AsyncGenerator<Item, void> {
    for (let from = range.from; ;) {
      const { records, next } = await this.read({ ...range, from });
      yield* records;
      if (records.length === 0 || next === null) return;
      from = next;
    }
  }

  /** The records so far and then each new one, in order and once, whichever nodes fail. */
  async *subscribe(range: Omit<Range, "to" | "reverse"> = {}): AsyncGenerator<Item, void> {
    for (let from = range.from; ;) {
      const { records, next } = await this.read({ ...range, from, wait: pollWait });
      yield* records;
      from = next ?? from;
    }
  }
}
