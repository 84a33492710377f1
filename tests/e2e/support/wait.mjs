import { spawnSync } from "node:child_process";
import { setTimeout } from "node:timers/promises";

const PATIENCE_MS = 60_000;

/** Resolves to the first truthy result of `condition`. */
export async function until(condition, describe = () => String(condition)) {
  for (const start = Date.now(); Date.now() < start + PATIENCE_MS; ) {
    const result = await condition();
    if (result) return result;
    // Some conditions start a program, so a long wait looks less often, and leaves the processor to what it waits for.
    await setTimeout(Math.min(100, 5 + (Date.now() - start) / 5));
  }
  throw new Error(`timed out waiting for ${describe()}`);
}

export const never = new Promise(() => {});

/** Waits for all the threads of a process that is not our child to end, and so for its locks to go. */
export function ended(pid) {
  const threads = process.platform === "linux" ? ["-L"] : [];
  return until(() => !/[^Z\s]/.test(spawnSync("ps", [...threads, "-o", "state=", "-p", pid]).stdout));
}
