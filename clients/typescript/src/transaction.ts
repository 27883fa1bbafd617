import { bodyOf, type Channel, type RequestOptions } from "./channel.js";
import { QuipuError } from "./errors.js";
import { stringifyJson } from "./json.js";
import { type Data, wireData } from "./payload.js";
import { type PushOptions, wireMessage } from "./queue.js";
import { type Seqnum, splitColor } from "./spelling.js";
import type { JsonPatch, Listing, MergePatch, PatchOptions } from "./store.js";
import { pause } from "./transport.js";

export interface TransactionOptions extends RequestOptions {
  isolation?: "serializable" | "snapshot";
  /** How often the body may run before a conflict is thrown. 64 by default. */
  attempts?: number;
}

/** What a transaction reads. Its own writes have no version yet. */
export interface SeenObject<T> {
  key: string;
  version: Seqnum | null;
  value: T;
}

/** A store as a transaction sees it: one snapshot, and the transaction's own writes. */
export interface TransactionStore<T> {
  get(key: string): Promise<T | undefined>;
  read(key: string): Promise<SeenObject<T> | undefined>;
  list(listing?: Listing): Promise<{ objects: SeenObject<T>[]; next: string | null }>;
  patch(key: string, patch: JsonPatch, options?: PatchOptions): Promise<T>;
  merge(key: string, patch: MergePatch<T>, options?: PatchOptions): Promise<T>;
  put(key: string, document: T): void;
  delete(key: string): void;
  /** The commit fails unless the object has this version (`"0"` for absent), or exists or not. */
  check(key: string, expected: { version: Seqnum } | { exists: boolean }): void;
}

/** Gathers steps of one color, which are committed as one entry. */
export interface Transaction {
  store<T = unknown>(name: string): TransactionStore<T>;
  queue(name: string): {
    push(data: Data, options?: PushOptions): void;
    ack(receipt: string): void;
  };
  book(name: string): { append(data: Data, options?: { tags?: readonly string[] }): void };
}

interface Fields extends Record<string, unknown> {
  op: string;
  store?: string;
  queue?: string;
  book?: string;
  key?: string;
}

/** A step is spelled when it is made, so that later changes to a document do not reach it. */
interface Step {
  fields: Fields;
  text: string;
}

const readingOps = new Set(["get", "list", "check"]);

function changes(step: Fields, seenBy: Fields): boolean {
  const sameObject = seenBy.op === "list" || step.key === seenBy.key;
  return step.store === seenBy.store && sameObject && !readingOps.has(step.op);
}

/** One try of a transaction. The server keeps nothing: each request brings the steps it needs. */
class Draft {
  /** Set once this try can no longer commit, and another may. */
  lost = false;
  private readonly channel: Channel;
  private readonly options: TransactionOptions;
  private readonly steps: Step[] = [];
  private snapshot: Seqnum | undefined;
  private color: string | undefined;
  private ended = false;
  /** Reads go one at a time, because the first one picks the snapshot. */
  private reading: Promise<unknown> = Promise.resolve();

  constructor(channel: Channel, options: TransactionOptions) {
    this.channel = channel;
    this.options = options;
  }

  add(fields: Fields): Step {
    if (this.ended) {
      throw new QuipuError("invalid", "the transaction has ended: await its steps inside its body");
    }
    // A request names only some of the steps, so no node can see that their colors differ.
    const { color } = splitColor(fields.store ?? fields.queue ?? fields.book ?? "");
    if (color !== (this.color ??= color)) {
      const both = `'${this.color}' and '${color}'`;
      throw new QuipuError("invalid", `a transaction cannot span the colors ${both}: use one`);
    }
    const step = { fields, text: stringifyJson(fields) };
    this.steps.push(step);
    return step;
  }

  /** Adds a step, and gives its result. */
  async ask(fields: Fields): Promise<unknown> {
    const step = this.add(fields);
    const answer = this.reading.then(() => this.rehearse(step));
    this.reading = answer.catch(() => undefined);
    return answer;
  }

  async commit(): Promise<void> {
    this.ended = true;
    await this.reading;
    if (this.lost) throw new QuipuError("trimmed", "the snapshot has expired: be quicker");
    if (this.steps.every(({ fields }) => fields.op === "get" || fields.op === "list")) return;
    await this.post(this.steps, { results: "none" });
  }

  private async rehearse(step: Step): Promise<unknown> {
    const earlier = this.steps.slice(0, this.steps.indexOf(step));
    const needed = [...earlier.filter(({ fields }) => changes(fields, step.fields)), step];
    try {
      const { snapshot, results } = await this.post(needed, { dry_run: true, results: "last" });
      this.snapshot ??= snapshot ?? undefined;
      return results.at(-1);
    } catch (error) {
      if (readingOps.has(step.fields.op)) throw error;
      return this.afterFailedPatch(step, error);
    }
  }

  /** The body may go on, having learnt something of the object: so the patch counts as a read. */
  private async afterFailedPatch(step: Step, error: unknown): Promise<unknown> {
    const patch = { ...step };
    step.fields = { op: "get", store: patch.fields.store, key: patch.fields.key };
    step.text = stringifyJson(step.fields);
    if (this.hasSnapshot()) throw error;
    // A failure names no snapshot, so take one and judge the patch again there.
    await this.rehearse(step);
    if (!this.hasSnapshot()) throw error;
    return this.rehearse(Object.assign(step, patch));
  }

  private hasSnapshot(): boolean {
    return this.snapshot !== undefined;
  }

  private async post(steps: Step[], fields: { dry_run?: true; results: string }) {
    const { isolation, signal } = this.options;
    const rest = JSON.stringify({ ...fields, isolation, snapshot: this.snapshot }).slice(1);
    const body = `{"steps":[${steps.map(({ text }) => text).join(",")}],${rest}`;
    try {
      const reply = await (fields.dry_run
        ? this.channel.send("POST", "/v1/transactions", { body, signal })
        : this.channel.write("POST", "/v1/transactions", { signal }, { body }));
      return bodyOf(reply) as { snapshot: Seqnum | null; results: unknown[] };
    } catch (error) {
      this.lost ||= error instanceof QuipuError && (error.conflict || error.code === "trimmed");
      throw error;
    }
  }
}

function storeIn<T>(draft: Draft, store: string): TransactionStore<T> {
  const read = async (key: string) =>
    ((await draft.ask({ op: "get", store, key })) as SeenObject<T> | null) ?? undefined;
  const change = (op: string) => async (key: string, patch: unknown, options?: PatchOptions) =>
    ((await draft.ask({ op, store, key, patch, create: options?.create })) as SeenObject<T>).value;
  return {
    read,
    get: async (key) => (await read(key))?.value,
    list: ({ prefix, after, limit } = {}) =>
      draft.ask({ op: "list", store, prefix, after, limit }) as Promise<never>,
    patch: change("patch"),
    merge: change("merge"),
    put: (key, value) => void draft.add({ op: "put", store, key, value: value ?? null }),
    delete: (key) => void draft.add({ op: "delete", store, key }),
    check: (key, expected) => void draft.add({ ...expected, op: "check", store, key }),
  };
}

function transactionOn(draft: Draft): Transaction {
  return {
    store: (name) => storeIn(draft, name),
    queue: (queue) => ({
      push: (data, options) =>
        void draft.add({ op: "push", queue, ...wireMessage({ ...options, data }) }),
      ack: (receipt) => void draft.add({ op: "ack", queue, receipt }),
    }),
    book: (book) => ({
      append: (data, options) =>
        void draft.add({ op: "append", book, tags: options?.tags, ...wireData(data) }),
    }),
  };
}

export async function transact<T>(
  channel: Channel,
  body: (transaction: Transaction) => T | Promise<T>,
  options: TransactionOptions,
): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    const draft = new Draft(channel, options);
    try {
      const value = await body(transactionOn(draft));
      await draft.commit();
      return value;
    } catch (error) {
      if (!draft.lost || attempt >= (options.attempts ?? 64)) throw error;
    }
    if (attempt > 1) await pause(attempt - 2);
  }
}
