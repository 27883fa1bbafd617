import { QuipuError } from "./errors.js";

/** A place in a color's log, in decimal because it may exceed 2^53. Compare with `BigInt`. */
export type Seqnum = string;

/** A whole number with a unit, such as `"250ms"` or `"3d"`, or a number of milliseconds. */
export type Duration = `${number}${"us" | "ms" | "s" | "m" | "h" | "d"}` | "0" | number;

const unitMilliseconds = new Map(
  Object.entries({ us: 0.001, ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }),
);

export function milliseconds(duration: Duration): number {
  const text = durationText(duration);
  const [, count, unit = ""] = /^(\d+)([a-z]+)$/.exec(text) ?? [];
  const size = unitMilliseconds.get(unit);
  if (size !== undefined) return Number(count) * size;
  if (text === "0") return 0;
  throw new QuipuError("invalid", `'${text}' is not a duration: write it like 250ms, 30s or 7d`);
}

export function durationText(duration: Duration): string;
export function durationText(duration: Duration | null | undefined): string | undefined;
export function durationText(duration: Duration | null | undefined): string | undefined {
  return typeof duration === "number" ? `${Math.ceil(duration)}ms` : (duration ?? undefined);
}

/** A `Date`, or RFC 3339 text, which keeps log time's microseconds. */
export type Time = Date | string;

export function timeText(time: Time | undefined): string | undefined {
  return time instanceof Date ? time.toISOString() : time;
}

/** Encoding would replace a lone surrogate, and so make two different texts the same. */
export function wellFormed(text: string): string {
  if (text.isWellFormed()) return text;
  const shown = JSON.stringify(text.slice(0, 80));
  throw new QuipuError("invalid", `${shown} has a lone surrogate: use well-formed text`);
}

export function percentEncoded(text: string): string {
  return encodeURIComponent(wellFormed(text));
}

/** Splits `name` or `name@color`. */
export function splitColor(spelled: string): { name: string; color: string } {
  const at = spelled.indexOf("@");
  return at < 0
    ? { name: spelled, color: "main" }
    : { name: spelled.slice(0, at), color: spelled.slice(at + 1) };
}

/** Respells the names of an object's own fields, as `lease_end` to `leaseEnd`. */
export function camelCased(wire: unknown): unknown {
  const respell = (name: string) => name.replace(/_(.)/g, (_, next: string) => next.toUpperCase());
  const fields = Object.entries(wire as object);
  return Object.fromEntries(fields.map(([name, value]) => [respell(name), value]));
}
