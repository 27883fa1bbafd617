import { bodyOf, type Channel, pollWait, type ReadOptions, type WriteOptions } from "./channel.js";
import { QuipuError, unlessAbsent } from "./errors.js";
import { type Decimal, stringifyJson } from "./json.js";
import { camelCased, type Duration, durationText, percentEncoded } from "./spelling.js";
import { type Seqnum, type Time, timeText } from "./spelling.js";
import type { HttpReply } from "./transport.js";

/** RFC 6902, and an exact `increment`. */
export type JsonPatch = readonly (
  | { op: "add" | "replace" | "test"; path: string; value: unknown }
  | { op: "increment"; path: string; value: number | bigint | Decimal }
  | { op: "remove"; path: string }
  | { op: "move" | "copy"; from: string; path: string }
)[];

/** RFC 7396: members are merged, and `null` removes one. */
export type MergePatch<T> = T extends readonly unknown[]
  ? T
  : T extends object
    ? { [Name in keyof T]?: MergePatch<T[Name]> | null }
    : T;

export interface Version {
  /** The seqnum of the write that last changed the object. */
  version: Seqnum;
  time: string;
}

export interface StoredObject<T> extends Version {
  key: string;
  value: T;
}

/** One version of an object, which may be its deletion. */
export type Change<T> =
  | (StoredObject<T> & { deleted?: false })
  | (Version & { key: string; deleted: true; value?: undefined });

export interface SnapshotOptions extends ReadOptions {
  /** Reads the store as it was at this seqnum, or with `atTime` at that log time. */
  at?: Seqnum;
  atTime?: Time;
}

export interface Listing {
  prefix?: string;
  after?: string;
  /** How many objects one request brings. */
  limit?: number;
}

export interface ObjectPage<T> {
  objects: StoredObject<T>[];
  /** The `after` that continues the listing. A page may be short before it is `null`. */
  next: string | null;
  snapshot: Seqnum;
}

export interface Conditions extends WriteOptions {
  /** Writes only if the object has this version. `"0"` means that it is absent. */
  ifVersion?: Seqnum;
  ifExists?: true;
}

export interface PatchOptions {
  /** Starts from `{}` if the object is absent. */
  create?: boolean;
}

export interface StoreSettings {
  history: Duration;
  views: "none" | "local" | "backed_up";
  snapshotEvery: number;
}

export interface StoreStatus extends StoreSettings {
  /** The oldest snapshot that is kept. */
  horizon: Seqnum;
  horizonTime: string | null;
}

function conditionHeaders({ ifVersion, ifExists }: Conditions): Record<string, string> {
  if (ifVersion === "0") return { "If-None-Match": "*" };
  if (ifVersion !== undefined) return { "If-Match": `"${percentEncoded(ifVersion)}"` };
  return ifExists ? { "If-Match": "*" } : {};
}

function objectOf<T>(key: string, reply: HttpReply): StoredObject<T> {
  const { etag = "", "quipu-time": time = "" } = reply.headers;
  if (reply.status === 204) {
    const why = `the patch was applied as version ${etag}, and its result is no longer kept`;
    throw new QuipuError("trimmed", why, { status: reply.status });
  }
  return { key, version: etag.slice(1, -1), time, value: bodyOf(reply) as T };
}

/** Maps keys to JSON documents. Nothing checks that they are of the type `T`. */
export class Store<T = unknown> {
  private readonly channel: Channel;
  private readonly path: string;

  constructor(channel: Channel, name: string) {
    this.channel = channel;
    this.path = `/v1/stores/${percentEncoded(name)}`;
  }

  async get(key: string, options: SnapshotOptions = {}): Promise<T | undefined> {
    return (await this.read(key, options))?.value;
  }

  /** The document with its version. */
  async read(key: string, options: SnapshotOptions = {}): Promise<StoredObject<T> | undefined> {
    const query = { at: options.at, at_time: timeText(options.atTime) };
    const reply = await unlessAbsent(this.channel.read(this.objectPath(key), options, { query }));
    return reply && objectOf(key, reply);
  }

  async put(key: string, document: T, options: Conditions = {}): Promise<Version> {
    const call = { headers: conditionHeaders(options), body: stringifyJson(document) };
    return bodyOf(await this.channel.write("PUT", this.objectPath(key), options, call)) as Version;
  }

  patch(
    key: string,
    patch: JsonPatch,
    options: Conditions & PatchOptions = {},
  ): Promise<StoredObject<T>> {
    return this.change(key, "application/json-patch+json", patch, options);
  }

  merge(
    key: string,
    patch: MergePatch<T>,
    options: Conditions & PatchOptions = {},
  ): Promise<StoredObject<T>> {
    return this.change(key, "application/merge-patch+json", patch, options);
  }

  /** Says whether there was such an object. */
  async delete(key: string, options: Conditions = {}): Promise<boolean> {
    const call = { headers: conditionHeaders(options) };
    const deletion = this.channel.write("DELETE", this.objectPath(key), options, call);
    return (await unlessAbsent(deletion)) !== undefined;
  }

  /** One page, in the order of the keys' bytes. */
  async list(options: Listing & SnapshotOptions = {}): Promise<ObjectPage<T>> {
    return (await this.page(options)) as ObjectPage<T>;
  }

  /** Every object of the listing, all from one snapshot. */
  objects(options: Listing & SnapshotOptions = {}): AsyncGenerator<StoredObject<T>, void> {
    return this.pages(options) as AsyncGenerator<StoredObject<T>, void>;
  }

  /** The same, without fetching the documents. */
  async *keys(options: Listing & SnapshotOptions = {}): AsyncGenerator<string, void> {
    for await (const { key } of this.pages(options, false)) yield key;
  }

  /** One page of an object's versions, oldest first. `next` is the `after` that continues it. */
  async versions(
    key: string,
    options: ReadOptions & { after?: Seqnum; limit?: number; wait?: Duration } = {},
  ): Promise<{ versions: Change<T>[]; next: Seqnum }> {
    const call = { query: { after: options.after, limit: options.limit }, wait: options.wait };
    const reply = await this.channel.read(`${this.objectPath(key)}/versions`, options, call);
    return bodyOf(reply) as { versions: Change<T>[]; next: Seqnum };
  }

  /** Every version above `after`, or else the present one and every later one. None is skipped. */
  async *watch(
    key: string,
    options: ReadOptions & { after?: Seqnum } = {},
  ): AsyncGenerator<Change<T>, void> {
    let { after } = options;
    if (after === undefined) {
      // A listing names its snapshot even if the object is absent.
      const { objects, snapshot } = await this.list({ ...options, prefix: key, limit: 1 });
      yield* objects.filter((each) => each.key === key);
      after = snapshot;
    }
    for (;;) {
      const { versions, next } = await this.versions(key, { ...options, after, wait: pollWait });
      yield* versions;
      after = next;
    }
  }

  async settings(options: ReadOptions = {}): Promise<StoreStatus> {
    const reply = await this.channel.read(`${this.path}/settings`, options);
    return camelCased(bodyOf(reply)) as StoreStatus;
  }

  /** Changes the settings that are given. */
  async configure(changes: Partial<StoreSettings>, options: WriteOptions = {}): Promise<void> {
    const { history, views, snapshotEvery } = changes;
    const settings = { history: durationText(history), views, snapshot_every: snapshotEvery };
    const call = { body: stringifyJson(settings) };
    await this.channel.write("PATCH", `${this.path}/settings`, options, call);
  }

  private async page(options: Listing & SnapshotOptions, values?: boolean) {
    const { prefix, after, limit, at, atTime } = options;
    const query = { prefix, after, limit, values, at, at_time: timeText(atTime) };
    const reply = await this.channel.read(`${this.path}/objects`, options, { query });
    return bodyOf(reply) as ObjectPage<unknown>;
  }

  private async *pages(first: Listing & SnapshotOptions, values?: boolean) {
    for (let options = first; ;) {
      const { objects, next, snapshot } = await this.page(options, values);
      yield* objects;
      if (next === null) return;
      options = { ...first, after: next, at: snapshot, atTime: undefined };
    }
  }

  private async change(
    key: string,
    type: string,
    patch: unknown,
    options: Conditions & PatchOptions,
  ): Promise<StoredObject<T>> {
    const headers = { ...conditionHeaders(options), "Content-Type": type };
    const call = { query: { create: options.create }, headers, body: stringifyJson(patch) };
    return objectOf(key, await this.channel.write("PATCH", this.objectPath(key), options, call));
  }

  private objectPath(key: string): string {
    return `${this.path}/objects/${percentEncoded(key)}`;
  }
}
