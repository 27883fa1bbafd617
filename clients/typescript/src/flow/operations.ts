import { Terminal } from "../errors.js";
import { parseJson } from "../json.js";
import { type Duration, durationText } from "../spelling.js";
import type { Body, Flow, FlowContext, FlowOperations } from "./definition.js";
import { type FlowQueue, type FlowStore, type Retry, spelledName } from "./definition.js";
import { handled, type Invocation, type Work } from "./invocation.js";
import { type Opening, valueText } from "./protocol.js";

function workOf(body: Body<unknown>, retry: Retry | undefined): Work {
  if (!retry) return { body, retry };
  const { attempts, factor } = retry;
  const [delay, max_delay] = [durationText(retry.delay), durationText(retry.maxDelay)];
  return { body, retry: { attempts, delay, factor, max_delay } };
}

/** Spells each use of `ctx`, or of a transaction's `tx`, as an operation. */
class Operations implements FlowOperations {
  protected readonly invocation: Invocation;
  private readonly within: number | undefined;

  constructor(invocation: Invocation, transaction?: number) {
    this.invocation = invocation;
    this.within = transaction;
  }

  step<T>(name: string, body: Body<T>, options?: { retry?: Retry }): Promise<T> {
    return this.open({ kind: "step", name }, workOf(body, options?.retry));
  }

  sleep(duration: Duration): Promise<void> {
    return this.open({ kind: "sleep", duration: durationText(duration) });
  }

  signal<T>(name: string, options?: { timeout?: Duration }): Promise<T | null> {
    return this.open({ kind: "signal", name, duration: durationText(options?.timeout) });
  }

  now(): Promise<number> {
    return this.open({ kind: "now" });
  }

  // Quipu may spell it with more digits than a double needs.
  random(): Promise<number> {
    return handled(this.open({ kind: "random" }).then(Number));
  }

  call<Input, Output>(flow: Flow<Input, Output> | string, input: Input): Promise<Output> {
    return this.open({ kind: "call", name: spelledName(flow), value: valueText(input) });
  }

  send<Input>(flow: Flow<Input> | string, input: Input): Promise<string> {
    return this.open({ kind: "send", name: spelledName(flow), value: valueText(input) });
  }

  lock(name: string, options?: { timeout?: Duration }): Promise<boolean> {
    return this.open({ kind: "lock", name, duration: durationText(options?.timeout) });
  }

  unlock(name: string): Promise<void> {
    return this.open({ kind: "unlock", name });
  }

  store<T>(name: string): FlowStore<T> {
    return {
      get: (key) => this.open({ kind: "get", name, key }),
      put: (key, document) => this.open({ kind: "put", name, key, value: valueText(document) }),
      patch: (key, patch) => this.open({ kind: "patch", name, key, value: valueText(patch) }),
      merge: (key, patch) => this.open({ kind: "merge", name, key, value: valueText(patch) }),
      delete: (key) => this.open({ kind: "delete", name, key }),
    };
  }

  queue(name: string): FlowQueue {
    return {
      push: (value) => this.open({ kind: "push", name, value: valueText(value) }),
      ack: (receipt) => this.open({ kind: "ack", name, key: receipt }),
    };
  }

  protected open<T>(opening: Opening, work?: Work): Promise<T> {
    opening.name &&= opening.name.toWellFormed();
    opening.transaction ??= this.within;
    return this.invocation.make(opening, work) as Promise<T>;
  }
}

/** The `ctx` of one invocation. */
export class Workflow extends Operations implements FlowContext {
  readonly runId: string;
  private readonly compensations: { name: string; work: Work }[] = [];

  constructor(invocation: Invocation, runId: string) {
    super(invocation);
    this.runId = runId;
  }

  undo(name: string, body: Body<unknown>, options?: { retry?: Retry }): void {
    this.compensations.push({ name, work: workOf(body, options?.retry) });
  }

  transaction<T>(body: (tx: FlowOperations) => Promise<T>): Promise<T> {
    return handled(this.transact(body));
  }

  /** Runs the function, and its compensations if it fails. Takes and gives JSON text. */
  async run({ code }: Flow, input: string): Promise<string> {
    try {
      return valueText(await code(this, parseJson(input) as never));
    } catch (error) {
      if (error instanceof Terminal) await this.compensate();
      throw error;
    }
  }

  private async transact<T>(body: (tx: FlowOperations) => Promise<T>): Promise<T> {
    for (let number = 1; ; number++) {
      const transaction = this.invocation.nextPosition;
      await this.open({ kind: "begin", try: number });
      let value: T;
      try {
        value = await body(new Operations(this.invocation, transaction));
      } catch (error) {
        if (error instanceof Terminal && (await this.open({ kind: "abort", transaction })))
          continue;
        throw error;
      }
      try {
        await this.open({ kind: "commit", transaction });
        return value;
      } catch (error) {
        if (!(error instanceof Terminal && error.code === "conflict")) throw error;
      }
    }
  }

  private async compensate(): Promise<void> {
    for (let last = this.compensations.pop(); last; last = this.compensations.pop()) {
      await Promise.allSettled([this.open({ kind: "undo", name: last.name }, last.work)]);
    }
  }
}
