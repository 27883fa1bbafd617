// The workflow that every system runs, given its SDK's way to take a step.
import { randomBytes } from "node:crypto";

export async function threeSteps(step, size) {
  let bytes = 0;
  for (const name of ["first", "second", "third"]) {
    const result = await step(name, () => randomBytes((size * 3) / 4).toString("base64"));
    bytes += result.length;
  }
  return `${bytes} bytes in steps`;
}
