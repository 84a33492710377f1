/**
 * Asks the helper whether a project may be trusted, whenever pi is about to load its code: at a start, a switch and a
 * reload.
 */

import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { processState } from "../common/process-state.ts";
import type { Notice, Trust, TrustAnswer } from "../generated/protocol.ts";
import { withTimeout } from "../helper/timeout.ts";
import { distrustProject } from "../internals/project-trust.ts";
import { notify } from "../notices/notify.ts";
import { piProcess } from "../seat/pi-process.ts";

/** How much longer pi waits for a helper that is at work, and so probably waits for git. */
const SLOW_GIT_MS = 4000;
const PULL_REQUEST_MARKS = ["pi-cwd-pull-request", "pi-cwd-refused"];

export function registerTrust(pi: ExtensionAPI): void {
  // The next instance of the extension shows these.
  const reasons = processState<Notice[]>("reasons for distrust", () => []);
  pi.on("project_trust", async ({ cwd }, ctx) => {
    const answer = await askHelper({ dir: cwd, canAsk: ctx.hasUI, isReload: false });
    if (answer?.notice) reasons.push(answer.notice);
    if (!answer || answer.mayBeTrusted) piProcess().helper.rememberTrusted(cwd);
    if (typeof answer?.trusted === "boolean") return { trusted: answer.trusted ? "yes" : "no" };
    piProcess().isAsking = ctx.hasUI;
    return { trusted: "undecided" };
  });
  pi.on("session_shutdown", async ({ reason }, ctx) => {
    if (reason !== "reload" || !ctx.isProjectTrusted()) return;
    const answer = await askHelper({ dir: ctx.cwd, canAsk: false, isReload: true });
    if (answer?.notice) reasons.push(answer.notice);
    if (answer?.trusted === false) distrustProject(ctx);
  });
  pi.on("session_start", (_event, ctx) => notify(ctx, reasons.splice(0)));
}

/** `undefined` if the helper does not work, and we know nothing against the directory. */
async function askHelper(call: Trust): Promise<TrustAnswer | undefined> {
  const { helper } = piProcess();
  const [asked, heartbeats] = [helper.callOptionally("trust", call), helper.heartbeats];
  const distrusted = (notice: Notice | null): TrustAnswer => ({ trusted: false, mayBeTrusted: false, notice });
  try {
    const answer = await withTimeout(asked);
    if (answer) return answer;
    const text = "git was too slow to tell whether this is a pull request, so its code is not trusted for this run.";
    if (helper.heartbeats > heartbeats)
      return (await withTimeout(asked, SLOW_GIT_MS)) ?? distrusted({ level: "warning", text });
  } catch {
    // The helper's failure is reported when the session starts.
  }
  return isInPullRequestWorktree(call.dir) ? distrusted(null) : undefined;
}

/** Whether `dir` lies in a worktree in which we have seen a pull request. pi would go by what is trusted above it. */
function isInPullRequestWorktree(dir: string): boolean {
  try {
    const record = readFileSync(join(dir, ".git"), "utf8").replace(/^gitdir: |[\r\n]+$/g, "");
    if (PULL_REQUEST_MARKS.some((mark) => existsSync(resolve(dir, record, mark)))) return true;
  } catch {
    // This is not the top of a worktree.
  }
  return dirname(dir) !== dir && isInPullRequestWorktree(dirname(dir));
}
