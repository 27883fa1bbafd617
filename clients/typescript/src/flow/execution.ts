import { Context } from "../context.js";
import { Terminal } from "../errors.js";
import { parseJson } from "../json.js";
import { Tickets } from "../tickets.js";
import type { Transport } from "../transport.js";
import type { Flow, StepInfo } from "./definition.js";
import { Invocation, type Operation, type Work } from "./invocation.js";
import { Workflow } from "./operations.js";
import { Outbox } from "./outbox.js";
import { type Command, type Delivery, type Event } from "./protocol.js";
import { type Failure, failureOf, valueText } from "./protocol.js";

/** The worker or the handler that an execution runs in. */
export interface Host {
  readonly transport: Transport;
  /** A worker reports on the way, so it suspends only once its commands have been answered. */
  readonly reportsOnTheWay: boolean;
  readonly keeps: boolean;
  /** The execution has done all that it can for now. */
  onIdle(execution: Execution): void;
}

interface Try {
  try: number;
  seq: string;
}

type Outcome = { operation: Operation; try: number } & ({ value: string } | { failure: Failure });

const handsTicketOn = new Set(["call", "send", "push"]);

/** Applies a run's events to one invocation of its function, and gathers the commands to send. */
export class Execution {
  readonly run: Pick<Delivery, "flow" | "run" | "key">;
  readonly outbox = new Outbox();
  attempt: number;
  /** How many events have been applied. */
  seen = 0;
  /** A report is on its way. */
  unanswered = false;
  /** How the attempt ended here. After that nothing more is applied, started or sent. */
  last: Command["type"] | "superseded" | undefined;

  private readonly host: Host;
  private readonly flow: Flow | undefined;
  private readonly tickets = new Tickets();
  private readonly invocation = new Invocation(this.tickets, () => void this.advance());
  private readonly inbox: Event[] = [];
  private readonly outcomes: Outcome[] = [];
  private readonly due = new Map<Operation, Try>();
  private received = 0;
  /** The least that the history's length can be. */
  private known = 0;
  /** Covers the events that were received. Quipu knows as much, so only bodies need it. */
  private historyTicket: string | undefined;
  private running = 0;
  private advancing = false;
  private leaving = false;

  constructor(host: Host, flow: Flow | undefined, { flow: name, run, key, attempt }: Delivery) {
    this.host = host;
    this.flow = flow;
    this.run = { flow: name, run, key };
    this.attempt = attempt;
  }

  /** Events exist that have not been received. */
  get behind(): boolean {
    return this.received < this.known && !this.last;
  }

  /** Takes the task's attempt over, if it goes on where this execution was suspended. */
  resume(task: Delivery): boolean {
    const follows =
      task.attempt === this.attempt + 1 && task.from > 0 && task.from <= this.received;
    if (!follows || this.last !== "suspend") return false;
    this.attempt = task.attempt;
    this.last = undefined;
    return true;
  }

  receive(delivery: Delivery, ticket: string | undefined): void {
    const { attempt, task, from, events, more, over } = delivery;
    if (attempt === this.attempt && !this.last && over) this.drop();
    if (attempt === this.attempt && !this.last) {
      if (task && (from > this.received || !this.flow)) this.end({ type: "release" });
      this.known = Math.max(this.known, from + events.length + (more ? 1 : 0));
      const fresh = from <= this.received ? events.slice(this.received - from) : [];
      for (const event of fresh) this.inbox.push(event);
      this.received += fresh.length;
      if (fresh.length > 0) this.historyTicket = ticket;
    }
    void this.advance();
  }

  /** Gives the attempt back as soon as the running bodies have ended. */
  leave(): void {
    this.leaving = true;
    void this.advance();
  }

  drop(): void {
    this.last = "superseded";
    this.outbox.clear();
  }

  /** Ends the attempt with this command alone. */
  abandon(command: Command): void {
    this.outbox.clear();
    this.end(command);
  }

  private end(command: Command): void {
    this.outbox.add(command);
    this.last = command.type;
  }

  private async advance(): Promise<void> {
    if (this.advancing) return;
    this.advancing = true;
    while (this.inbox.length + this.outcomes.length > 0) {
      for (const event of this.inbox.splice(0)) if (!this.last) await this.apply(event);
      for (const outcome of this.outcomes.splice(0)) if (!this.last) await this.record(outcome);
    }
    if (!this.last && !this.behind) this.act();
    this.advancing = false;
    this.host.onIdle(this);
  }

  private apply(event: Event): Promise<void> | undefined {
    this.seen++;
    if (event.type === "started") return this.start(event);
    const operation = this.invocation.unended.get(event.position);
    if (event.type === "opened") this.compare(event, operation);
    if (event.type === "opened" || !operation) return;
    this.due.delete(operation);
    if (event.type === "run") this.due.set(operation, event);
    if (event.type === "done" || event.type === "failed") return this.conclude(operation, event);
  }

  private async start(event: Event & { type: "started" }): Promise<void> {
    const { flow, invocation } = this;
    if (!flow) return;
    this.tickets.join(event.ticket);
    await invocation.start(() => new Workflow(invocation, this.run.run).run(flow, event.value));
    // A lone first step need not wait for its `run`. One of several would hold up a handler's others.
    const first = invocation.unended.get(0);
    if (this.known === 1 && invocation.waiting.size === 1 && first?.opening.kind === "step") {
      this.due.set(first, { try: 1, seq: event.seq });
    }
  }

  private compare(event: Event & { type: "opened" }, operation: Operation | undefined): void {
    const { kind, name } = operation?.opening ?? {};
    const { ending, unopened } = this.invocation;
    if (operation && kind === event.kind && (name ?? "") === (event.name ?? "")) {
      unopened.delete(operation);
    } else if (ending?.type === "crash") {
      this.abandon(ending);
    } else {
      this.abandon({ type: "mismatch", position: event.position, kind, name });
    }
  }

  private conclude(operation: Operation, event: Event & { type: "done" | "failed" }) {
    const { invocation } = this;
    // A step's or a child's Ticket was built on the execution's own.
    const builtOn = event.type === "done" && (operation.work ?? operation.opening.kind === "call");
    this.tickets.join(event.ticket, builtOn ? operation.ticketsBefore : []);
    invocation.unended.delete(operation.position);
    if (!invocation.waiting.has(operation)) {
      // The function had the result early. If the history disagrees, only a replay can follow it.
      if (event.type === "failed") this.abandon({ type: "release" });
      return undefined;
    }
    return event.type === "failed"
      ? invocation.give(operation, new Terminal(event.message, { code: event.code }))
      : invocation.give(operation, { value: parseJson(event.value ?? operation.sent ?? "null") });
  }

  private record({ operation, ...outcome }: Outcome): Promise<void> | undefined {
    const { invocation } = this;
    const { position, work } = operation;
    this.running--;
    if (!invocation.unended.has(position)) return;
    if ("failure" in outcome) {
      const { failure } = outcome;
      this.outbox.add({
        type: "failure",
        position,
        try: outcome.try,
        retry: work?.retry,
        ...failure,
      });
      return;
    }
    operation.sent = outcome.value;
    this.outbox.add({
      type: "result",
      position,
      value: outcome.value,
      ticket: this.tickets.text(),
    });
    // With nothing else under way, no event can come between, so the result need not be waited for.
    if (invocation.waiting.size > 1) return;
    return invocation.give(operation, { value: parseJson(outcome.value) });
  }

  private act(): void {
    const { ending } = this.invocation;
    if (ending?.type !== "crash" && (ending || !this.leaving)) {
      this.openOperations();
      this.startBodies();
    }
    if (this.running > 0) return;
    const reported = !this.host.reportsOnTheWay || (this.outbox.empty && !this.unanswered);
    if (ending?.type === "crash") this.end(ending);
    else if (ending) this.end({ ...ending, ticket: this.tickets.text() });
    else if (this.leaving) this.end({ type: "release" });
    else if (reported) this.end({ type: "suspend", keep: this.host.keeps });
  }

  private openOperations(): void {
    for (const { position, opening } of this.invocation.unopened) {
      const ticket = handsTicketOn.has(opening.kind) ? this.tickets.text() : undefined;
      this.outbox.add({ type: "open", position, ...opening, ticket });
    }
    this.invocation.unopened.clear();
  }

  private startBodies(): void {
    for (const [operation, next] of this.due) {
      if (!operation.work || next.try <= operation.tried) continue;
      operation.tried = next.try;
      this.running++;
      void this.runBody(operation, operation.work, next);
    }
    this.due.clear();
  }

  private async runBody(operation: Operation, { body }: Work, next: Try): Promise<void> {
    const context = () => this.context();
    const step: StepInfo = {
      key: `${this.run.key}-${operation.position}`,
      seq: next.seq,
      try: next.try,
      get quipu() {
        return context();
      },
    };
    try {
      const value = valueText(await attempt(body, step));
      this.outcomes.push({ operation, try: next.try, value });
    } catch (error) {
      this.outcomes.push({ operation, try: next.try, failure: failureOf(error) });
    }
    void this.advance();
  }

  private context(): Context {
    this.tickets.join(this.historyTicket);
    this.historyTicket = undefined;
    return new Context(this.host.transport, this.tickets);
  }
}

/** Ends later than it is called, even if the body throws at once. */
async function attempt(body: Work["body"], step: StepInfo): Promise<unknown> {
  return await body(step);
}
