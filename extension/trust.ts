/** pi is about to decide whether it trusts a project, and the helper may have the answer. */

import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { briefly } from "./helper.ts";
import { shared } from "./seat.ts";

export function answerTrust(pi: ExtensionAPI): void {
  pi.on("project_trust", async ({ cwd }, ctx) => {
    const call = shared().helper.callOptionally("trust", { dir: cwd, canAsk: ctx.hasUI });
    const answer = await briefly(call).catch(() => undefined);
    if (!answer && isPullRequest(cwd)) return { trusted: "no" };
    if (!answer || answer.mayBeTrusted) shared().helper.rememberTrusted(cwd);
    if (typeof answer?.trusted === "boolean") return { trusted: answer.trusted ? "yes" : "no" };
    shared().isAsking = ctx.hasUI;
    return { trusted: "undecided" };
  });
}

/** For when the helper gives no answer in time: pi would then go by what is trusted above a stranger's worktree. */
function isPullRequest(dir: string): boolean {
  try {
    const record = readFileSync(join(dir, ".git"), "utf8").replace(/^gitdir: |[\r\n]+$/g, "");
    if (existsSync(resolve(dir, record, "pi-cwd-pull-request"))) return true;
  } catch {
    // This is not the top of a worktree.
  }
  return dirname(dir) !== dir && isPullRequest(dirname(dir));
}
