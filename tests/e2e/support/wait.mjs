import { spawnSync } from "node:child_process";
import { setTimeout } from "node:timers/promises";

const PATIENCE_MS = 60_000;

/** Resolves to the first truthy result of `condition`. */
export async function until(condition, describe = () => String(condition)) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await setTimeout(10)) {
    const result = await condition();
    if (result) return result;
  }
  throw new Error(`timed out waiting for ${describe()}`);
}

export const never = new Promise(() => {});

/** Waits for all the threads of a process that is not our child to end, and so for its locks to go. */
export function ended(pid) {
  const threads = process.platform === "linux" ? ["-L"] : [];
  return until(() => !/[^Z\s]/.test(spawnSync("ps", [...threads, "-o", "state=", "-p", pid]).stdout));
}
