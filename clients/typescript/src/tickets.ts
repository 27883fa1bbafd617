/**
 * A Ticket that only Quipu can read, held as the list of those that it is the join of. A reply's
 * Ticket covers the ones that its request carried, so the list grows only with concurrency.
 */
export class Tickets {
  private readonly parts = new Set<string>();

  get size(): number {
    return this.parts.size;
  }

  /** The list as Quipu takes it, if it is not empty. */
  text(): string | undefined {
    return this.parts.size === 0 ? undefined : [...this.parts].join(",");
  }

  oldest(count: number): string[] {
    const found: string[] = [];
    for (const part of this.parts) {
      if (found.push(part) === count) break;
    }
    return found;
  }

  /** Adds a Ticket, and forgets those that it is known to cover. */
  join(ticket: string | undefined, covered: readonly string[] = []): void {
    if (!ticket) return;
    for (const part of covered) this.parts.delete(part);
    for (const part of ticket.split(",")) this.parts.add(part);
  }
}
