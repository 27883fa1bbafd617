import { randomUUID } from "node:crypto";

import { QuipuError } from "../errors.js";
import { type Duration, durationText, milliseconds, percentEncoded } from "../spelling.js";
import { errorOf, pause, type Transport } from "../transport.js";
import type { Flow } from "./definition.js";
import type { Delivery } from "./protocol.js";

export interface Answer {
  ticket: string;
  deliveries: Delivery[];
}

/** A worker's exchanges with Quipu. They outlast any outage, until the link is closed. */
export class Link {
  private readonly transport: Transport;
  private readonly onError: (error: unknown) => void;
  private readonly path: string;
  private readonly worker = randomUUID();
  private readonly offer: object;
  private readonly polls = new AbortController();
  private closed = false;

  constructor(
    transport: Transport,
    flows: readonly Flow[],
    lease: Duration,
    onError: (error: unknown) => void,
  ) {
    const [color, ...others] = new Set(flows.map((each) => each.color));
    if (color === undefined || others.length > 0) {
      throw new QuipuError("invalid", "a worker needs flows, all of one color: start one for each");
    }
    this.transport = transport;
    this.onError = onError;
    this.path = `/v1/flow-exchange?color=${percentEncoded(color)}`;
    this.offer = {
      worker: this.worker,
      flows: flows.map(({ name, version, draining }) => ({ name, version, draining })),
      lease: durationText(lease),
    };
  }

  /** Asks for up to `take` tasks. After a failure it pauses, and brings nothing. */
  async poll(take: number, wait: Duration): Promise<Answer | undefined> {
    const body = JSON.stringify({ ...this.offer, take, wait });
    try {
      return await this.exchange(body, milliseconds(wait), this.polls.signal);
    } catch (error) {
      await this.endure(error);
      return undefined;
    }
  }

  /** Throws only if Quipu refuses the reports themselves. Brings nothing once the link is closed. */
  async report(reports: readonly string[]): Promise<Answer | undefined> {
    const body = `{"worker":"${this.worker}","reports":[${reports.join(",")}]}`;
    while (!this.closed) {
      try {
        return await this.exchange(body, 0);
      } catch (error) {
        if (error instanceof QuipuError && [400, 413].includes(error.status ?? 0)) throw error;
        await this.endure(error);
      }
    }
    return undefined;
  }

  close(): void {
    this.closed = true;
    this.polls.abort();
  }

  private async endure(error: unknown): Promise<void> {
    if (this.closed) return;
    this.onError(error);
    await pause(Infinity);
  }

  // Every value is inside a string, so the plain parser is exact.
  private async exchange(text: string, wait: number, signal?: AbortSignal): Promise<Answer> {
    const body = Buffer.from(text);
    const request = { method: "POST", path: this.path, headers: {}, body, wait, signal };
    const reply = await this.transport.send(request);
    if (reply.status !== 200) throw errorOf(reply);
    return JSON.parse(reply.body.toString()) as Answer;
  }
}
