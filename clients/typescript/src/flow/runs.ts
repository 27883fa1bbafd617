import { bodyOf, type Call, type Channel, pollWait } from "../channel.js";
import type { RequestOptions, WriteOptions } from "../channel.js";
import { stringifyJson } from "../json.js";
import { type Duration, durationText, percentEncoded, type Seqnum } from "../spelling.js";

export type RunStatus =
  "pending" | "running" | "waiting" | "halted" | "done" | "failed" | "cancelled";

export interface RunProblem {
  code: string;
  message: string;
}

export interface RunStep {
  position: number;
  kind: string;
  name: string;
  status: "running" | "waiting" | "done" | "failed";
  tries: number;
  seq: Seqnum;
  /** Its last one. */
  error: RunProblem | null;
  /** The id of the run that a call or a send started. */
  child?: string;
}

export interface Run<Output = unknown> {
  flow: string;
  id: string;
  status: RunStatus;
  result: Output | null;
  /** Why the run failed or halted, or its latest crash. */
  error: RunProblem | null;
  version: string;
  attempts: number;
  parent: { flow: string; id: string } | null;
  created: string;
  updated: string;
  steps: RunStep[];
  /** The `from` that describes more steps. */
  next: number | null;
}

export interface StartOptions extends RequestOptions {
  version?: string;
}

export interface EndpointSettings {
  url: string;
  secret: string;
  version?: string;
  timeout?: Duration;
  concurrency?: number;
}

export interface FlowSettings {
  retention: Duration;
  endpoints: Required<Omit<EndpointSettings, "secret">>[];
}

/** A run that was waited for has failed, been cancelled or halted. */
export class RunError extends Error {
  override readonly name = "RunError";
  readonly run: Run;

  constructor(run: Run) {
    super(
      `run '${run.id}' of '${run.flow}' is ${run.status}: ${run.error?.message ?? "no reason"}`,
    );
    this.run = run;
  }
}

/** The runs and the settings of one flow. */
export class Runs<Input = unknown, Output = unknown> {
  private readonly channel: Channel;
  private readonly path: string;

  constructor(channel: Channel, name: string) {
    this.channel = channel;
    this.path = `/v1/flows/${percentEncoded(name)}`;
  }

  /** Starts a run, unless it exists with this input. With `wait`, waits that long for its end. */
  start(id: string, input: Input, options: StartOptions & { wait?: Duration } = {}) {
    const { version, wait, signal } = options;
    return this.ask("PUT", id, "", {
      query: { version },
      body: stringifyJson(input),
      wait,
      signal,
    });
  }

  /** Starts a run, and waits for its result. */
  async run(id: string, input: Input, options: StartOptions = {}): Promise<Output> {
    return this.resultOf(await this.start(id, input, { ...options, wait: pollWait }), options);
  }

  /** Waits for as long as it takes, and throws a `RunError` unless the run is `done`. */
  async result(id: string, options: RequestOptions = {}): Promise<Output> {
    return this.resultOf(await this.describe(id, { ...options, wait: pollWait }), options);
  }

  /** `from` is the position of the first step to show. */
  describe(id: string, options: RequestOptions & { wait?: Duration; from?: number } = {}) {
    const { from, wait, signal } = options;
    return this.ask("GET", id, "", { query: { from }, wait, signal });
  }

  async *list(
    options: RequestOptions & { status?: RunStatus; limit?: number } = {},
  ): AsyncGenerator<Pick<Run, "id" | "status">, void> {
    const { status, limit } = options;
    for (let after: string | undefined; ;) {
      const query = { status, limit, after };
      const reply = await this.channel.read(`${this.path}/runs`, options, { query });
      const { runs, next } = bodyOf(reply) as { runs: Run[]; next: string | null };
      yield* runs;
      if (next === null) return;
      after = next;
    }
  }

  /** A signal that comes before the run asks for it is kept. */
  async signal(id: string, name: string, value: unknown = true, options: WriteOptions = {}) {
    const path = `${this.path}/runs/${percentEncoded(id)}/signals/${percentEncoded(name)}`;
    const reply = await this.channel.write("POST", path, options, { body: stringifyJson(value) });
    return bodyOf(reply) as Run<Output>;
  }

  /** `force` ends the run at once, without its compensations. */
  cancel(id: string, { force, signal }: RequestOptions & { force?: boolean } = {}) {
    return this.ask("POST", id, "/cancel", { query: { force }, signal });
  }

  /** Tries a halted or crashing run again at once, perhaps on another version. */
  resume(id: string, { version, signal }: StartOptions = {}) {
    return this.ask("POST", id, "/resume", { query: { version }, signal });
  }

  async settings(options: RequestOptions = {}): Promise<FlowSettings> {
    return bodyOf(await this.channel.read(this.path, options)) as FlowSettings;
  }

  /** Sets how long finished runs are kept. */
  async setRetention(retention: Duration, options: WriteOptions = {}): Promise<void> {
    const body = stringifyJson({ retention: durationText(retention) });
    await this.channel.write("PUT", `${this.path}/retention`, options, { body });
  }

  /** Has Quipu call a handler for this flow's runs. */
  async setEndpoint(endpoint: EndpointSettings, options: WriteOptions = {}): Promise<void> {
    const { version, timeout, ...rest } = endpoint;
    const body = stringifyJson({ ...rest, timeout: durationText(timeout) });
    await this.channel.write("PUT", `${this.path}/endpoint`, options, { query: { version }, body });
  }

  async deleteEndpoint(options: WriteOptions & { version?: string } = {}): Promise<void> {
    const query = { version: options.version };
    await this.channel.write("DELETE", `${this.path}/endpoint`, options, { query });
  }

  private async ask(method: string, id: string, route: string, call: Call): Promise<Run<Output>> {
    const path = `${this.path}/runs/${percentEncoded(id)}${route}`;
    return bodyOf(await this.channel.send(method, path, call)) as Run<Output>;
  }

  private async resultOf(first: Run<Output>, { signal }: RequestOptions): Promise<Output> {
    let run = first;
    while (["pending", "running", "waiting"].includes(run.status)) {
      run = await this.describe(run.id, { signal, wait: pollWait });
    }
    if (run.status !== "done") throw new RunError(run);
    return run.result as Output;
  }
}
