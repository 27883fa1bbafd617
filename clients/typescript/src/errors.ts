/** What is known about a failed request, beside its code and message. */
export interface ErrorDetails {
  status?: number;
  last?: string;
  conflict?: boolean;
  idempotencyKey?: string;
  cause?: unknown;
}

/** A request failed. `code` is one of the HTTP API's, such as `absent` or `condition_failed`. */
export class QuipuError extends Error {
  override readonly name = "QuipuError";
  readonly code: string;
  /** The HTTP status, if a node answered. */
  readonly status: number | undefined;
  /** After a failed condition: the seqnum or version that won, or `"0"`. */
  readonly last: string | undefined;
  /** A transaction lost to another writer. */
  readonly conflict: boolean;
  /** After `outcome_unknown`: the key with which the write is safe to repeat. */
  readonly idempotencyKey: string | undefined;

  constructor(code: string, message: string, details: ErrorDetails = {}) {
    super(message, "cause" in details ? { cause: details.cause } : {});
    this.code = code;
    this.status = details.status;
    this.last = details.last;
    this.conflict = details.conflict ?? false;
    this.idempotencyKey = details.idempotencyKey;
  }
}

/** An error that no retry can mend. It fails a step at once, and a run after its compensations. */
export class Terminal extends Error {
  override readonly name = "Terminal";
  readonly code: string;

  constructor(message: string, options: { code?: string; cause?: unknown } = {}) {
    super(message, options);
    this.code = options.code ?? "terminal";
  }
}

/** Gives `undefined` in place of the error `absent`, except for a misspelled color. */
export async function unlessAbsent<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    const isAbsent = error instanceof QuipuError && error.code === "absent";
    if (isAbsent && !error.message.startsWith("there is no color")) return undefined;
    throw error;
  }
}
