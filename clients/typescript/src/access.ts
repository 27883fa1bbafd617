import { Book, type Retention } from "./book.js";
import { bodyOf, type Channel, type ReadOptions, type WriteOptions } from "./channel.js";
import { type Flow, spelledName } from "./flow/definition.js";
import { Runs } from "./flow/runs.js";
import { stringifyJson } from "./json.js";
import { type Data, wireData } from "./payload.js";
import { Queue } from "./queue.js";
import { type LogRecord, Records } from "./records.js";
import { camelCased, percentEncoded, type Seqnum, type Time, timeText } from "./spelling.js";
import { Store } from "./store.js";
import { transact, type Transaction, type TransactionOptions } from "./transaction.js";

export interface NewRecord {
  book: string;
  tags?: readonly string[];
  data?: Data;
}

/** "The last record of this tag, or of this book, is `last`." `"0"` means that there is none. */
export interface Guard {
  book: string;
  tag?: string;
  last: Seqnum;
}

export interface EntryOptions extends WriteOptions {
  guards?: readonly Guard[];
  deadline?: Time;
}

export interface BookInfo extends Retention {
  name: string;
  last: Seqnum;
}

/** What a client and a context both offer. Names are `name` or `name@color`. */
export class Access {
  private readonly channel: Channel;

  protected constructor(channel: Channel) {
    this.channel = channel;
  }

  book(name: string): Book {
    return new Book(this.channel, name);
  }

  /** The records of all the color's books, in the color's order. */
  color(name: string): Records<LogRecord & { book: string }> {
    return new Records(this.channel, `/v1/colors/${percentEncoded(name)}`);
  }

  store<T = unknown>(name: string): Store<T> {
    return new Store(this.channel, name);
  }

  queue(name: string): Queue {
    return new Queue(this.channel, name);
  }

  flow<Input = unknown, Output = unknown>(flow: Flow<Input, Output> | string): Runs<Input, Output> {
    return new Runs(this.channel, spelledName(flow));
  }

  /** Appends all of the records or none: with guards in one color, or without across colors. */
  async append(
    records: readonly NewRecord[],
    options: EntryOptions = {},
  ): Promise<{ seqs: Seqnum[]; time: string }> {
    const body = stringifyJson({
      records: records.map(({ book, tags, data = "" }) => ({ book, tags, ...wireData(data) })),
      guards: options.guards,
      deadline: timeText(options.deadline),
    });
    const reply = await this.channel.write("POST", "/v1/append", options, { body });
    return bodyOf(reply) as { seqs: Seqnum[]; time: string };
  }

  /** Every book of a color, by name. */
  async *books(
    options: ReadOptions & { color?: string; limit?: number } = {},
  ): AsyncGenerator<BookInfo, void> {
    for (let after: string | undefined; ;) {
      const query = { color: options.color, limit: options.limit, after };
      const reply = await this.channel.read("/v1/books", options, { query });
      const { books, next } = bodyOf(reply) as { books: unknown[]; next: string | null };
      yield* books.map(camelCased) as BookInfo[];
      if (next === null) return;
      after = next;
    }
  }

  /** Runs `body` on a snapshot and commits its steps as one entry. A conflict runs it again. */
  transaction<T>(
    body: (transaction: Transaction) => T | Promise<T>,
    options: TransactionOptions = {},
  ): Promise<T> {
    return transact(this.channel, body, options);
  }
}
