// The JSON form of docs/step-protocol.md.

import { inspect } from "node:util";

import { QuipuError, Terminal } from "../errors.js";
import { stringifyJson } from "../json.js";

export type Event =
  | { type: "started"; value: string; seq: string; ticket?: string }
  | { type: "opened"; position: number; kind: string; name?: string }
  | { type: "run"; position: number; try: number; seq: string }
  | { type: "wait"; position: number }
  | { type: "done"; position: number; value?: string; ticket?: string }
  | { type: "failed"; position: number; code: string; message: string; ticket?: string };

export interface Delivery {
  flow: string;
  run: string;
  key: string;
  attempt: number;
  task?: boolean;
  version?: string;
  from: number;
  events: Event[];
  more?: boolean;
  over?: boolean;
}

/** What an `open` says of its operation. */
export interface Opening {
  kind: string;
  name?: string;
  key?: string;
  value?: string;
  duration?: string;
  transaction?: number;
  try?: number;
}

export interface WireRetry {
  attempts?: number;
  delay?: string;
  factor?: number;
  max_delay?: string;
}

export interface Failure {
  /** Makes the failure terminal. */
  code?: string;
  message: string;
}

/** How the function ended. */
export type Ending =
  | { type: "finish"; value: string }
  | ({ type: "fail" } & Failure)
  | { type: "crash"; message: string };

export type Command = { ticket?: string } & (
  | Ending
  | ({ type: "open"; position: number } & Opening)
  | { type: "result"; position: number; value: string }
  | ({ type: "failure"; position: number; try: number; retry?: WireRetry } & Failure)
  | { type: "suspend"; keep: boolean }
  | { type: "mismatch"; position: number; kind?: string; name?: string }
  | { type: "release" }
);

const mostValueBytes = 1 << 20;
const mostMessageLength = 4096;

function describe(error: unknown): string {
  if (error instanceof Terminal || error instanceof QuipuError) return error.message;
  if (error instanceof Error) return error.name === "Error" ? error.message : String(error);
  return typeof error === "string" ? error : inspect(error);
}

export function failureOf(error: unknown): Failure {
  const message = describe(error).slice(0, mostMessageLength).toWellFormed();
  return error instanceof Terminal ? { code: error.code, message } : { message };
}

/** A value's JSON text. No retry would mend one that has none, so that is a terminal error. */
export function valueText(value: unknown): string {
  let text: string;
  try {
    text = stringifyJson(value);
  } catch (cause) {
    throw new Terminal(`the value is not JSON: ${describe(cause)}`, { code: "invalid", cause });
  }
  if (Buffer.byteLength(text) <= mostValueBytes) return text;
  const message = "the value is over 1 MiB of JSON: store it elsewhere, and pass its key";
  throw new Terminal(message, { code: "too_large" });
}
