import { bodyOf, type Channel, type ReadOptions, type WriteOptions } from "./channel.js";
import { unlessAbsent } from "./errors.js";
import { stringifyJson } from "./json.js";
import type { Data } from "./payload.js";
import { type LogRecord, type Receipt, Records } from "./records.js";
import { camelCased, type Duration, durationText, percentEncoded } from "./spelling.js";
import { type Seqnum, type Time, timeText } from "./spelling.js";

export interface AppendOptions extends WriteOptions {
  tags?: readonly string[];
  /** Appends only if this is the last record of the tag, or of the book. `"0"` means none. */
  ifLast?: Seqnum;
  /** Which of several tags `ifLast` guards. */
  ifTag?: string;
  deadline?: Time;
}

export interface Retention {
  maxAge: Duration | null;
  maxBytes: number | bigint | null;
}

/** A named log. It exists once it is written, and until then reads as empty. */
export class Book extends Records {
  constructor(channel: Channel, name: string) {
    super(channel, `/v1/books/${percentEncoded(name)}`);
  }

  async append(data: Data, options: AppendOptions = {}): Promise<Receipt> {
    const { tags, ifLast, ifTag, deadline } = options;
    const query = { tag: tags, if_last: ifLast, if_tag: ifTag, deadline: timeText(deadline) };
    const call = { query, body: data };
    return bodyOf(
      await this.channel.write("POST", `${this.path}/records`, options, call),
    ) as Receipt;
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
