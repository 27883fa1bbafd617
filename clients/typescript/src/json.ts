import { randomUUID } from "node:crypto";

import { QuipuError } from "./errors.js";

const number = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const stringOrNumber = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
/** A number that does not match has at most 15 digits and a small exponent, so a double holds it. */
const longNumber = /(?:^|[\s:,[])-?(?:[\d.]{16}|[\d.]+[eE][+-]?\d{3})/;

// Node 20's JSON neither shows nor takes a number's text, so exact numbers pass through it as
// strings that begin with this mark. It never leaves the process, so no document holds it.
const mark = randomUUID();
const marked = new RegExp(`"${mark}([^"]+)"`, "g");

/** A JSON number that is no integer and that a `number` would round. */
export class Decimal {
  readonly text: string;

  constructor(text: string) {
    if (!number.test(text)) {
      throw new QuipuError("invalid", `'${text}' is not a JSON number: write it like -12.5e3`);
    }
    this.text = text;
  }

  toString(): string {
    return this.text;
  }
}

function significantDigits(text: string): string {
  return /[1-9](?:\d*[1-9])?/.exec(text.replace(/[eE].*|\./g, ""))?.[0] ?? "";
}

function exactNumber(text: string): number | bigint | Decimal {
  const rounded = Number(text);
  if (!number.test(text)) throw new SyntaxError(`'${text}' is not a JSON number`);
  if (!/[.eE]/.test(text)) return Number.isSafeInteger(rounded) ? rounded : BigInt(text);
  const same = significantDigits(String(rounded)) === significantDigits(text);
  return same ? rounded : new Decimal(text);
}

/** Like `JSON.parse`, but a number that would be rounded comes as a `bigint` or a `Decimal`. */
export function parseJson(text: string): unknown {
  if (!longNumber.test(text)) return JSON.parse(text);
  const guarded = text.replace(stringOrNumber, (token) =>
    longNumber.test(token) && !token.startsWith('"') ? `"${mark}${token}"` : token,
  );
  return JSON.parse(guarded, (_, value: unknown) =>
    typeof value === "string" && value.startsWith(mark)
      ? exactNumber(value.slice(mark.length))
      : value,
  );
}

function markExactNumbers(_: string, value: unknown): unknown {
  if (typeof value === "bigint" || value instanceof Decimal) return mark + value.toString();
  if (typeof value === "number" && !Number.isFinite(value)) {
    throw new QuipuError("invalid", `JSON cannot hold ${value}: use a string or null`);
  }
  return value;
}

/** Like `JSON.stringify`, but it writes a `bigint` or a `Decimal`, and `undefined` as `null`. */
export function stringifyJson(value: unknown): string {
  const text = JSON.stringify(value, markExactNumbers) as string | undefined;
  return text?.replace(marked, "$1") ?? "null";
}
