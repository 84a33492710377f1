/** Gives the helper a say whenever pi is about to load a project's code: at a start, a switch and a reload. */

import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { kept } from "./common/kept.ts";
import type { Notice, Trust, TrustAnswer } from "./generated/protocol.ts";
import { briefly } from "./helper.ts";
import { distrustProject } from "./internals/project-trust.ts";
import { tell } from "./notify.ts";
import { shared } from "./seat.ts";

/** How much longer pi waits for a helper that is at work, and so probably waits for git. */
const SLOW_GIT_MS = 4000;
const MARKS = ["pi-cwd-pull-request", "pi-cwd-refused"];

export function answerTrust(pi: ExtensionAPI): void {
  // The next instance of the extension shows these.
  const reasons = kept<Notice[]>("reasons for distrust", () => []);
  pi.on("project_trust", async ({ cwd }, ctx) => {
    const answer = await ask({ dir: cwd, canAsk: ctx.hasUI, isReload: false });
    if (answer?.notice) reasons.push(answer.notice);
    if (!answer || answer.mayBeTrusted) shared().helper.rememberTrusted(cwd);
    if (typeof answer?.trusted === "boolean") return { trusted: answer.trusted ? "yes" : "no" };
    shared().isAsking = ctx.hasUI;
    return { trusted: "undecided" };
  });
  pi.on("session_shutdown", async ({ reason }, ctx) => {
    if (reason !== "reload" || !ctx.isProjectTrusted()) return;
    const answer = await ask({ dir: ctx.cwd, canAsk: false, isReload: true });
    if (answer?.notice) reasons.push(answer.notice);
    if (answer?.trusted === false) distrustProject(ctx);
  });
  pi.on("session_start", (_event, ctx) => tell(ctx, reasons.splice(0)));
}

/** `undefined` if the helper does not work, and we know nothing against the directory. */
async function ask(call: Trust): Promise<TrustAnswer | undefined> {
  const { helper } = shared();
  const [asked, heartbeats] = [helper.callOptionally("trust", call), helper.heartbeats];
  const refusal = (notice: Notice | null): TrustAnswer => ({ trusted: false, mayBeTrusted: false, notice });
  try {
    const answer = await briefly(asked);
    if (answer) return answer;
    const text = "git was too slow to tell whether this is a pull request, so its code is not trusted for this run.";
    if (helper.heartbeats > heartbeats)
      return (await briefly(asked, SLOW_GIT_MS)) ?? refusal({ level: "warning", text });
  } catch {
    // The helper's failure is reported when the session starts.
  }
  return isMarked(call.dir) ? refusal(null) : undefined;
}

/** Whether `dir` lies in a worktree in which we have seen a pull request. pi would go by what is trusted above it. */
function isMarked(dir: string): boolean {
  try {
    const record = readFileSync(join(dir, ".git"), "utf8").replace(/^gitdir: |[\r\n]+$/g, "");
    if (MARKS.some((mark) => existsSync(resolve(dir, record, mark)))) return true;
  } catch {
    // This is not the top of a worktree.
  }
  return dirname(dir) !== dir && isMarked(dirname(dir));
}
