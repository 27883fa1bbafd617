import type { Context } from "../context.js";
import { type Duration, type Seqnum, splitColor } from "../spelling.js";
import type { JsonPatch, MergePatch } from "../store.js";

/** What a step's body is given. `key` and `seq` are the same on every try. */
export interface StepInfo {
  /** An idempotency key for the outside effect. */
  readonly key: string;
  /** Grows from step to step: for `UPDATE ... WHERE version < $seq`. */
  readonly seq: Seqnum;
  /** From 1. A try that was cut short by a crash is repeated under the same number. */
  readonly try: number;
  /** Reads and writes with the run's Ticket. */
  readonly quipu: Context;
}

export type Body<T> = (step: StepInfo) => T | PromiseLike<T>;

export interface Retry {
  /** Counts the first try; 0 sets no limit. */
  attempts?: number;
  delay?: Duration;
  factor?: number;
  maxDelay?: Duration;
}

/** A store, each of whose operations happens exactly once. */
export interface FlowStore<T> {
  /** Gives `null` if the object is absent. */
  get(key: string): Promise<T | null>;
  put(key: string, document: T): Promise<void>;
  patch(key: string, patch: JsonPatch): Promise<T>;
  merge(key: string, patch: MergePatch<T>): Promise<T>;
  delete(key: string): Promise<void>;
}

/** A queue, each of whose operations happens exactly once. */
export interface FlowQueue {
  /** The message is the value's JSON text. */
  push(value: unknown): Promise<void>;
  ack(receipt: string): Promise<void>;
}

/** What a workflow can do, in a transaction or outside one. */
export interface FlowOperations {
  /** Runs a body and records its result, which comes back as JSON gives it. */
  step<T>(name: string, body: Body<T>, options?: { retry?: Retry }): Promise<T>;
  sleep(duration: Duration): Promise<void>;
  /** Gives the signal's value, or `null` after the timeout. */
  signal<T = unknown>(name: string, options?: { timeout?: Duration }): Promise<T | null>;
  /** Log time, in milliseconds since 1970. */
  now(): Promise<number>;
  /** A number in [0, 1). */
  random(): Promise<number>;
  /** Starts a child run, and gives its result. */
  call<Input, Output>(flow: Flow<Input, Output> | string, input: Input): Promise<Output>;
  /** Starts a child run, and gives its id at once. */
  send<Input>(flow: Flow<Input> | string, input: Input): Promise<string>;
  /** Gives `false` after the timeout. */
  lock(name: string, options?: { timeout?: Duration }): Promise<boolean>;
  unlock(name: string): Promise<void>;
  store<T = unknown>(name: string): FlowStore<T>;
  queue(name: string): FlowQueue;
}

export interface FlowContext extends FlowOperations {
  readonly runId: string;
  /** Registers a compensation. They run in reverse if the function throws a `Terminal`. */
  undo(name: string, body: Body<unknown>, options?: { retry?: Retry }): void;
  /** Runs workflow code, and the children that it calls through `tx`, as one transaction. */
  transaction<T>(body: (tx: FlowOperations) => Promise<T>): Promise<T>;
}

export interface FlowOptions {
  /** A run stays on the first version that executes it. */
  version?: string;
  /** A worker takes only the runs that are already on this version. */
  draining?: boolean;
}

export interface Flow<Input = never, Output = unknown> extends FlowOptions {
  readonly name: string;
  readonly color: string;
  readonly code: (ctx: FlowContext, input: Input) => Promise<Output>;
}

/** Defines a workflow, named `name` or `name@color`. */
export function flow<Input = unknown, Output = unknown>(
  name: string,
  code: (ctx: FlowContext, input: Input) => Promise<Output>,
  options: FlowOptions = {},
): Flow<Input, Output> {
  return { ...options, ...splitColor(name), code };
}

export function spelledName(named: Flow | string): string {
  if (typeof named === "string") return named;
  return named.color === "main" ? named.name : `${named.name}@${named.color}`;
}

/** The code for a run on `version`: that version's, or else the code that names none. */
export function findFlow(flows: readonly Flow[], name: string, version = ""): Flow | undefined {
  const named = flows.filter((each) => each.name === name);
  return (
    named.find((each) => each.version === version) ??
    named.find((each) => !each.version) ??
    named.find((each) => version === "" && !each.draining)
  );
}
