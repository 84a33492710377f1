/** What happens around a session and bears on a move: pi asks its user something, or the directory vanishes. */

import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { briefly } from "./helper.ts";
import { visitsOf } from "./history.ts";
import { tell } from "./notify.ts";
import { type Instance, shared } from "./seat.ts";

export function watchQuestions({ pi }: Instance): void {
  const setAsking = (isAsking: boolean): void => {
    shared().isAsking = isAsking;
    shared().helper.callOptionally("asking", { isAsking });
  };
  pi.on("ui_prompt_start", () => setAsking(true));
  pi.on("ui_prompt_end", () => setAsking(false));
  pi.on("project_trust", async ({ cwd }, ctx) => {
    const answer = shared().helper.callOptionally("trust", { dir: cwd, canAsk: ctx.hasUI });
    const trusted = await briefly(answer).catch(() => undefined);
    if (typeof trusted === "boolean") return { trusted: trusted ? "yes" : "no" };
    if (trusted === undefined && isPullRequest(cwd)) return { trusted: "no" };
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

export function watchDirectory(instance: Instance): void {
  let wasSaid = false;
  const look = async (ctx: ExtensionContext): Promise<void> => {
    const { seat } = instance;
    if (existsSync(ctx.cwd)) wasSaid = false;
    else if (seat?.machine.state.name === "idle" && !seat.machine.state.waiting && !wasSaid) {
      wasSaid = true;
      const notices = shared().helper.callOptionally("vanished", { seat: seat.number, history: visitsOf(ctx) });
      tell(ctx, (await briefly(notices).catch(() => undefined)) ?? []);
    }
  };
  instance.pi.on("agent_settled", (_event, ctx) => look(ctx));
  instance.pi.on("user_bash", async (_event, ctx) => void (await look(ctx)));
}
