import { parseJson } from "./json.js";
import { wellFormed } from "./spelling.js";

/** What a record or a message is made of: any bytes, or text, which is stored as UTF-8. */
export type Data = string | Uint8Array;

/** How bytes travel in JSON. */
export interface WireData {
  data?: string;
  data_base64?: string;
}

export function wireData(data: Data): WireData {
  return typeof data === "string"
    ? { data: wellFormed(data) }
    : { data_base64: Buffer.from(data).toString("base64") };
}

/** The bytes of a record or a message. */
export class Payload {
  private readonly content: string | Buffer;

  constructor(wire: WireData) {
    this.content = wire.data ?? Buffer.from(wire.data_base64 ?? "", "base64");
  }

  bytes(): Uint8Array {
    return Buffer.from(this.content);
  }

  /** Bytes that are not UTF-8 become U+FFFD. */
  text(): string {
    return this.content.toString();
  }

  json(): unknown {
    return parseJson(this.text());
  }
}

/** A record or a message, with its bytes as a `Payload` in `data`. */
export function withPayload({ data, data_base64, ...rest }: WireData): unknown {
  return { ...rest, data: new Payload({ data, data_base64 }) };
}
