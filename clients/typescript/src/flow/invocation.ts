import type { Body } from "./definition.js";
import { type Ending, failureOf, type Opening, type WireRetry } from "./protocol.js";
import type { Tickets } from "../tickets.js";

/** The code of a step or of a compensation. */
export interface Work {
  body: Body<unknown>;
  retry: WireRetry | undefined;
}

export interface Operation {
  readonly position: number;
  readonly opening: Opening;
  readonly work: Work | undefined;
  /** The Tickets that the execution had when the function made it. */
  readonly ticketsBefore: readonly string[];

  readonly resolve: (value: unknown) => void;
  readonly reject: (error: Error) => void;
  /** The latest try that this execution began. */
  tried: number;
  /** The result that this execution sent. */
  sent?: string;
}

/** Resolves once every promise chain that can go on without I/O or a timer has done so. */
function blocked(): Promise<void> {
  return new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));
}

const outOfTurn =
  "ctx was used inside a step's body, or after waiting for something that is no ctx operation: " +
  "call ctx only from the workflow function, and put other waits in steps";

/**
 * One call of a workflow function. The function runs in turns, each begun by handing it a result.
 * Nothing is ever thrown into it to stop it: it is simply given no further turn.
 */
export class Invocation {
  /** The operations that the function is waiting for. */
  readonly waiting = new Set<Operation>();
  /** Those that the history has not ended, by position. */
  readonly unended = new Map<number, Operation>();
  /** Those that have had neither an `open` nor an `opened`. */
  readonly unopened = new Set<Operation>();
  nextPosition = 0;
  ending: Ending | undefined;
  private readonly tickets: Tickets;
  private readonly onMisuse: () => void;
  private inTurn = false;
  private wake: (() => void) | undefined;

  constructor(tickets: Tickets, onMisuse: () => void) {
    this.tickets = tickets;
    this.onMisuse = onMisuse;
  }

  /** `code` gives the JSON text of the result. */
  start(code: () => Promise<string>): Promise<void> {
    return this.turn(() => void this.runToEnd(code));
  }

  /** Gives the function an operation's value or error, and lets it run until it blocks. */
  give(operation: Operation, outcome: { value: unknown } | Error): Promise<void> {
    this.waiting.delete(operation);
    return this.turn(() =>
      outcome instanceof Error ? operation.reject(outcome) : operation.resolve(outcome.value),
    );
  }

  make(opening: Opening, work?: Work): Promise<unknown> {
    if (!this.inTurn) return this.misuse();
    let settle!: Pick<Operation, "resolve" | "reject">;
    const promise = handled(new Promise((resolve, reject) => (settle = { resolve, reject })));
    const position = this.nextPosition++;
    const ticketsBefore = this.tickets.oldest(this.tickets.size);
    const operation = { position, opening, work, ticketsBefore, tried: 0, ...settle };
    this.waiting.add(operation);
    this.unopened.add(operation);
    this.unended.set(position, operation);
    this.wake?.();
    return promise;
  }

  /** An operation made between turns could get another position in a replay. */
  private misuse(): Promise<never> {
    this.ending ??= { type: "crash", message: outOfTurn };
    this.onMisuse();
    return handled(Promise.reject(new Error(outOfTurn)));
  }

  /** A function that waits for no operation is busy with something else, and its turn goes on. */
  private async turn(begin: () => void): Promise<void> {
    this.inTurn = true;
    begin();
    await blocked();
    if (this.waiting.size === 0 && !this.ending) {
      await new Promise<void>((resolve) => (this.wake = resolve));
      this.wake = undefined;
      await blocked();
    }
    this.inTurn = false;
  }

  private async runToEnd(code: () => Promise<string>): Promise<void> {
    let ending: Ending;
    try {
      ending = { type: "finish", value: await code() };
    } catch (error) {
      const failure = failureOf(error);
      ending = failure.code
        ? { type: "fail", ...failure }
        : { type: "crash", message: failure.message };
    }
    this.ending ??= ending;
    this.wake?.();
  }
}

/** The function may await an operation long after it has failed, which must not end the process. */
export function handled<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => undefined);
  return promise;
}
