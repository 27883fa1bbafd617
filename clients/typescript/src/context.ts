import { Access } from "./access.js";
import { Channel } from "./channel.js";
import type { Tickets } from "./tickets.js";
import type { Transport } from "./transport.js";

/** Carries a Ticket: it joins in all that it writes and reads, and its reads reflect all of that. */
export class Context extends Access {
  private readonly tickets: Tickets;

  /** @internal */
  constructor(transport: Transport, tickets: Tickets, session?: string) {
    super(new Channel(transport, tickets, session));
    this.tickets = tickets;
  }

  /** For another context, or a `Quipu-Ticket` header. `undefined` until there is one. */
  get ticket(): string | undefined {
    return this.tickets.text();
  }

  /** Makes later reads reflect another's Ticket too. */
  join(ticket: string | undefined): void {
    this.tickets.join(ticket);
  }
}
