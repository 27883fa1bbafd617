import type { Command } from "./protocol.js";

/** The commands that an execution has yet to send, already spelled so that their size is known. */
export class Outbox {
  private texts: string[] = [];

  get empty(): boolean {
    return this.texts.length === 0;
  }

  add(command: Command): void {
    this.texts.push(JSON.stringify(command));
  }

  clear(): void {
    this.texts = [];
  }

  /** Takes the first command, and as many more as fit. */
  take(mostBytes: number): string[] {
    let bytes = 0;
    const beyond = this.texts.findIndex((text) => (bytes += Buffer.byteLength(text)) > mostBytes);
    return this.texts.splice(0, beyond < 0 ? this.texts.length : Math.max(beyond, 1));
  }
}
