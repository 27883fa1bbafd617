import type { Execution } from "./execution.js";
import type { Delivery } from "./protocol.js";

/** Suspended executions, so that a run that wakes need not be replayed. The oldest are let go. */
export class Kept {
  private readonly executions = new Map<string, Execution>();
  private readonly most: number;

  constructor(most = 1000) {
    this.most = most;
  }

  get enabled(): boolean {
    return this.most > 0;
  }

  offer(execution: Execution): void {
    if (execution.last !== "suspend") return;
    this.executions.set(execution.run.key, execution);
    for (const key of this.executions.keys()) {
      if (this.executions.size <= this.most) break;
      this.executions.delete(key);
    }
  }

  take({ key }: Delivery): Execution | undefined {
    const execution = this.executions.get(key);
    this.executions.delete(key);
    return execution;
  }
}
