import { bodyOf, type Channel, pollWait, type ReadOptions, type WriteOptions } from "./channel.js";
import { unlessAbsent } from "./errors.js";
import { stringifyJson } from "./json.js";
import { type Data, Payload, type WireData } from "./payload.js";
import { camelCased, type Duration, durationText, percentEncoded } from "./spelling.js";
import { type Seqnum, type Time, timeText } from "./spelling.js";

/** Where and when an entry was ordered. */
export interface Receipt {
  seq: Seqnum;
  time: string;
}

export interface LogRecord extends Receipt {
  tags: string[];
  data: Payload;
}

export interface AppendOptions extends WriteOptions {
  tags?: readonly string[];
  /** Appends only if this is the last record of the tag, or of the book. `"0"` means none. */
  ifLast?: Seqnum;
  /** Which of several tags `ifLast` guards. */
  ifTag?: string;
  deadline?: Time;
}

export interface Range extends ReadOptions {
  tag?: string;
  /** Inclusive, as is `to`. */
  from?: Seqnum;
  to?: Seqnum;
  /** How many records one request brings. */
  limit?: number;
  reverse?: boolean;
}

export interface RecordPage {
  records: LogRecord[];
  /** The `from` that continues the read. */
  next: Seqnum | null;
}

export interface Retention {
  maxAge: Duration | null;
  maxBytes: number | bigint | null;
}

type WireRecord = Omit<LogRecord, "data"> & WireData;

function recordOf(wire: WireRecord): LogRecord {
  return { seq: wire.seq, time: wire.time, tags: wire.tags, data: new Payload(wire) };
}

/** A named log. It exists once it is written, and until then reads as empty. */
export class Book {
  private readonly channel: Channel;
  private readonly path: string;

  constructor(channel: Channel, name: string) {
    this.channel = channel;
    this.path = `/v1/books/${percentEncoded(name)}`;
  }

  async append(data: Data, options: AppendOptions = {}): Promise<Receipt> {
    const { tags, ifLast, ifTag, deadline } = options;
    const query = { tag: tags, if_last: ifLast, if_tag: ifTag, deadline: timeText(deadline) };
    const call = { query, body: data };
    return bodyOf(
      await this.channel.write("POST", `${this.path}/records`, options, call),
    ) as Receipt;
  }

  /** One page. With `wait`, a forward read waits that long for its first record. */
  async read(range: Range & { wait?: Duration } = {}): Promise<RecordPage> {
    const { tag, from, to, limit, reverse, wait } = range;
    const call = { query: { tag, from, to, limit, reverse }, wait };
    const reply = await this.channel.read(`${this.path}/records`, range, call);
    const { records, next } = bodyOf(reply) as { records: WireRecord[]; next: Seqnum | null };
    return { records: records.map(recordOf), next };
  }

  /** Every record of the range, page after page. */
  async *records(range: Range = {}): AsyncGenerator<LogRecord, void> {
    for (let from = range.from; ;) {
      const { records, next } = await this.read({ ...range, from });
      yield* records;
      if (records.length === 0 || next === null) return;
      from = next;
    }
  }

  /** The records so far and then each new one, in order and once, whichever nodes fail. */
  async *subscribe(range: Omit<Range, "to" | "reverse"> = {}): AsyncGenerator<LogRecord, void> {
    for (let from = range.from; ;) {
      const { records, next } = await this.read({ ...range, from, wait: pollWait });
      yield* records;
      from = next ?? from;
    }
  }

  /** The last record of the book or of a tag. */
  async tail(options: ReadOptions & { tag?: string } = {}): Promise<LogRecord | undefined> {
    return (await this.read({ ...options, reverse: true, limit: 1 })).records[0];
  }

  /** The bytes of one record. */
  async get(seq: Seqnum, options: ReadOptions = {}): Promise<Uint8Array> {
    return (await this.channel.read(this.recordPath(seq), options)).body;
  }

  /** Auxiliary data is kept as a cache is, so it may be gone at any time. */
  async aux(seq: Seqnum, options: ReadOptions = {}): Promise<Uint8Array | undefined> {
    return (await unlessAbsent(this.channel.read(`${this.recordPath(seq)}/aux`, options)))?.body;
  }

  async setAux(seq: Seqnum, data: Data, options: WriteOptions = {}): Promise<void> {
    await this.channel.write("PUT", `${this.recordPath(seq)}/aux`, options, { body: data });
  }

  /** Drops the records below `before`, from the book or from one tag's sub-stream. */
  async trim(before: Seqnum, options: WriteOptions & { tag?: string } = {}): Promise<void> {
    const query = { before, tag: options.tag };
    await this.channel.write("POST", `${this.path}/trim`, options, { query });
  }

  async delete(options: WriteOptions = {}): Promise<void> {
    await this.channel.write("DELETE", this.path, options);
  }

  async retention(options: ReadOptions = {}): Promise<Retention> {
    const reply = await this.channel.read(`${this.path}/retention`, options);
    return camelCased(bodyOf(reply)) as Retention;
  }

  /** Sets both limits: one that is left out is lifted. */
  async setRetention(limits: Partial<Retention>, options: WriteOptions = {}): Promise<void> {
    const body = stringifyJson({
      max_age: durationText(limits.maxAge),
      max_bytes: limits.maxBytes,
    });
    await this.channel.write("PUT", `${this.path}/retention`, options, { body });
  }

  private recordPath(seq: Seqnum): string {
    return `${this.path}/records/${percentEncoded(seq)}`;
  }
}
