/**
 * Stops a run in print mode, for which pi has no API. An `input` handler can drop its messages, but pi would still run
 * other extensions' commands, and then print the session's last answer, which is to some earlier question. It does stop
 * when `prompt` throws. Without this, the messages are still dropped and the exit status is still 1.
 */

import { AgentSession } from "@earendil-works/pi-coding-agent";
import { processState } from "../common/process-state.ts";

/** Call this before pi's first prompt, which may be the one that has to throw. */
export function makePrintModeStoppable(): { isStopped: boolean } {
  return processState("print mode run", () => {
    const run = { isStopped: false };
    const { prompt } = AgentSession.prototype;
    if (typeof prompt !== "function") return run;
    AgentSession.prototype.prompt = async function (...args) {
      // Extensions' messages have a source, and nobody may be there to catch a throw.
      if (args[1]?.source) return prompt.apply(this, args);
      if (!run.isStopped) await prompt.apply(this, args);
      if (run.isStopped) throw new Error("pi-cwd stopped this run, and nothing more was sent.");
    };
    return run;
  });
}

export function stopPrintMode(): void {
  makePrintModeStoppable().isStopped = true;
  process.exitCode = 1;
}
