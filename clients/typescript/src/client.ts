import { Access } from "./access.js";
import { Channel } from "./channel.js";
import { Context } from "./context.js";
import type { Flow } from "./flow/definition.js";
import { Worker, type WorkerOptions } from "./flow/worker.js";
import { type Duration, milliseconds } from "./spelling.js";
import { Tickets } from "./tickets.js";
import { Transport } from "./transport.js";

export interface ClientOptions {
  /** The nodes, as a list or with commas between. By default `QUIPU_URL`, or port 7400 here. */
  url?: string | readonly string[];
  /** How long a request is retried, beyond any wait. One try gets a third. 30 s by default. */
  timeout?: Duration;
}

function urlsOf({ url = process.env.QUIPU_URL ?? "http://127.0.0.1:7400" }: ClientOptions) {
  const urls = typeof url === "string" ? url.split(",") : url;
  return urls.map((each) => each.trim()).filter(Boolean);
}

/** A cluster. Its own reads reflect every acknowledged write. One client serves a whole process. */
export class Quipu extends Access {
  /** @internal */
  readonly transport: Transport;
  private readonly workers: Worker[] = [];

  constructor(options: ClientOptions = {}) {
    const transport = new Transport(urlsOf(options), milliseconds(options.timeout ?? "30s"));
    super(new Channel(transport));
    this.transport = transport;
  }

  /** A view of the cluster that carries a Ticket, a session's name, or both. It costs nothing. */
  context({ ticket, session }: { ticket?: string; session?: string } = {}): Context {
    const context = new Context(this.transport, new Tickets(), session);
    context.join(ticket);
    return context;
  }

  /** Starts a worker for flows of one color. It keeps the process alive until it is stopped. */
  work(flows: readonly Flow[], options: WorkerOptions = {}): Worker {
    const worker = new Worker(this.transport, flows, options);
    this.workers.push(worker);
    return worker;
  }

  /** Stops the workers, and then ends the connections and the requests that are still on them. */
  async close(): Promise<void> {
    await Promise.all(this.workers.splice(0).map((worker) => worker.stop()));
    this.transport.close();
  }
}
