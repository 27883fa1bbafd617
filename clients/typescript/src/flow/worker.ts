import { pollWait } from "../channel.js";
import { QuipuError } from "../errors.js";
import { type Duration, milliseconds } from "../spelling.js";
import type { Transport } from "../transport.js";
import { findFlow, type Flow } from "./definition.js";
import { Execution, type Host } from "./execution.js";
import { Kept } from "./kept.js";
import { type Answer, Link } from "./link.js";
import { type Delivery, failureOf } from "./protocol.js";

export interface WorkerOptions {
  /** How many runs it executes at once. 1,024 by default. */
  concurrency?: number;
  /** How long a run waits for this worker, if it dies, before another takes over. 10 s by default. */
  lease?: Duration;
  /** How many suspended runs stay in memory, to go on without a replay. 1,000 by default. */
  keep?: number;
  /** Hears of failed exchanges, after which the worker tries again. By default they go to stderr. */
  onError?: (error: unknown) => void;
}

interface Report {
  execution: Execution;
  attempt: number;
  text: string;
  /** It holds the command that ends the attempt. */
  final: boolean;
}

const mostTasks = 1024;
const mostReports = 4096;
/** What is ready while these are under way makes the next exchange bigger. */
const mostExchanges = 4;
/** An exchange of 6 MiB has room for this much, and then for one more report of this size. */
const reportBytes = 2.5 * 2 ** 20;

/** Keeps an unreachable cluster from holding up an idle worker that stops. */
const lastPollMs = 2000;

async function within(limit: number, work: Promise<void>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  await Promise.race([work, new Promise((resolve) => (timer = setTimeout(resolve, limit)))]);
  clearTimeout(timer);
}

function complain(error: unknown): void {
  console.error(`quipu worker: ${failureOf(error).message}`);
}

function reportOf(execution: Execution): Report {
  const { run, attempt, seen, outbox, behind } = execution;
  const commands = behind ? [] : outbox.take(reportBytes);
  const head = JSON.stringify({ ...run, attempt, seen }).slice(0, -1);
  const text = `${head},"commands":[${commands.join(",")}]}`;
  execution.unanswered = true;
  return { execution, attempt, text, final: execution.last !== undefined && outbox.empty };
}

/** Polls Quipu for runs, and executes them until it is stopped. */
export class Worker {
  private readonly flows: readonly Flow[];
  private readonly concurrency: number;
  private readonly onError: (error: unknown) => void;
  private readonly link: Link;
  private readonly kept: Kept;
  private readonly host: Host;
  private readonly renewal: NodeJS.Timeout;
  /** The executions that hold an attempt, by their run's key. */
  private readonly active = new Map<string, Execution>();
  /** Those of them that have something to report. */
  private readonly ready = new Set<Execution>();
  private exchanges = 0;
  private latestPoll: { take: number } | undefined;
  private flushing = false;
  private stopping: Promise<void> | undefined;
  private onEmpty: (() => void) | undefined;

  /** @internal */
  constructor(transport: Transport, flows: readonly Flow[], options: WorkerOptions) {
    const { concurrency = mostTasks, lease = "10s", keep, onError = complain } = options;
    if (!Number.isInteger(concurrency) || concurrency < 1) {
      throw new QuipuError("invalid", `concurrency is ${concurrency}: give a whole number from 1`);
    }
    this.flows = flows;
    this.concurrency = concurrency;
    this.onError = onError;
    this.link = new Link(transport, flows, lease, onError);
    this.kept = new Kept(keep);
    const onIdle = (execution: Execution) => {
      if (execution.behind || !execution.outbox.empty) this.queueReport(execution);
    };
    this.host = { transport, reportsOnTheWay: true, keeps: this.kept.enabled, onIdle };
    const renew = () => this.active.forEach((execution) => this.queueReport(execution));
    this.renewal = setInterval(renew, milliseconds(lease) / 3);
    this.flushSoon();
  }

  /** Lets running bodies end, for up to `grace`, and gives every run back for another worker. */
  stop({ grace = "30s" }: { grace?: Duration } = {}): Promise<void> {
    return (this.stopping ??= this.windDown(milliseconds(grace)));
  }

  private async windDown(grace: number): Promise<void> {
    await within(grace, this.handBack());
    clearInterval(this.renewal);
    this.link.close();
    for (const execution of this.active.values()) this.retire(execution).drop();
  }

  private async handBack(): Promise<void> {
    for (const execution of this.active.values()) execution.leave();
    // A new poll makes Quipu answer the open one, whose tasks would else be lost for a lease.
    await within(lastPollMs, this.poll(0, "0"));
    if (this.active.size > 0) await new Promise<void>((resolve) => (this.onEmpty = resolve));
  }

  private queueReport(execution: Execution): void {
    if (execution.unanswered || this.active.get(execution.run.key) !== execution) return;
    this.ready.add(execution);
    this.flushSoon();
  }

  /** All that one turn of the event loop makes ready goes in one exchange, without a timer. */
  private flushSoon(): void {
    if (this.flushing) return;
    this.flushing = true;
    setImmediate(() => {
      this.flushing = false;
      while (this.ready.size > 0 && this.exchanges < mostExchanges) void this.send(this.gather());
      this.keepPolling();
    });
  }

  private gather(): Report[] {
    const reports: Report[] = [];
    let bytes = 0;
    for (const execution of this.ready) {
      this.ready.delete(execution);
      const report = reportOf(execution);
      bytes += Buffer.byteLength(report.text);
      if (reports.push(report) === mostReports || bytes > reportBytes) break;
    }
    return reports;
  }

  private async send(reports: Report[]): Promise<void> {
    this.exchanges++;
    await this.deliver(reports);
    this.exchanges--;
    this.flushSoon();
  }

  /** One run's bad command must not hold up the others, so a refused batch is sent singly. */
  private async deliver(reports: Report[]): Promise<void> {
    let answer: Answer | undefined;
    try {
      answer = await this.link.report(reports.map(({ text }) => text));
    } catch (error) {
      for (const report of reports) {
        if (reports.length > 1) await this.deliver([report]);
        else this.refused(report, error);
      }
    }
    answer?.deliveries.forEach((delivery, index) => {
      const report = reports[index];
      if (report) this.answered(report, delivery, answer.ticket);
    });
  }

  private answered({ execution, attempt, final }: Report, delivery: Delivery, ticket: string) {
    execution.unanswered = false;
    execution.receive(delivery, ticket);
    if (execution.attempt !== attempt || !(final || delivery.over)) return;
    if (this.active.get(execution.run.key) === execution) this.kept.offer(this.retire(execution));
  }

  private refused({ execution }: Report, error: unknown): void {
    execution.unanswered = false;
    this.onError(error);
    if (execution.last === "crash") this.retire(execution).drop();
    else execution.abandon({ type: "crash", message: failureOf(error).message });
    this.queueReport(execution);
  }

  private retire(execution: Execution): Execution {
    if (this.active.get(execution.run.key) === execution) this.active.delete(execution.run.key);
    this.ready.delete(execution);
    if (this.active.size === 0) this.onEmpty?.();
    return execution;
  }

  private keepPolling(): void {
    const room = Math.min(Math.max(this.concurrency - this.active.size, 0), mostTasks);
    const wanted = !this.latestPoll || (this.latestPoll.take === 0 && room > 0);
    if (wanted && !this.stopping) void this.poll(room, pollWait);
  }

  private async poll(take: number, wait: Duration): Promise<void> {
    const poll = (this.latestPoll = { take });
    const answer = await this.link.poll(take, wait);
    if (this.latestPoll === poll) this.latestPoll = undefined;
    for (const delivery of answer?.deliveries ?? []) {
      const execution = delivery.task ? this.take(delivery) : this.active.get(delivery.key);
      execution?.receive(delivery, answer?.ticket);
      if (execution?.last === "superseded") this.retire(execution);
    }
    this.flushSoon();
  }

  /** The task may overtake the answer to the `suspend` that it follows, or come late itself. */
  private take(task: Delivery): Execution | undefined {
    let execution = this.active.get(task.key) ?? this.kept.take(task);
    if (execution && execution.attempt >= task.attempt) return undefined;
    if (!execution?.resume(task)) {
      if (execution) this.retire(execution).drop();
      execution = new Execution(this.host, findFlow(this.flows, task.flow, task.version), task);
    }
    this.active.set(task.key, execution);
    if (this.stopping) execution.abandon({ type: "release" });
    return execution;
  }
}
