/** pi's process follows the session: its directory, its environment, and what the terminal is told. The helper decides all three. */

import { isAbsolute } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { kept } from "./common/kept.ts";
import type { Follow, Followed, Notice } from "./generated/protocol.ts";
import { canSeparateModelCalls } from "./internals/model-calls.ts";
import { tellTerminal } from "./internals/terminal.ts";
import { complaint } from "./notify.ts";
import { providersInUse } from "./providers.ts";
import { processDir, shared } from "./seat.ts";
import { changeVariables, environmentState, needsSeparation, oneSetOnly } from "./variables.ts";

/** There is one process, whichever instance of the extension is running. */
interface ProcessState {
  /** The directory that the process followed a session to last. */
  followedTo?: string;
  /** The directory to change to as soon as the old session can no longer be written by a relative path. */
  pendingDir?: string | undefined;
  /** From a switch that is not ours, for the session that it opens. */
  noticesOfSwitch: Notice[];
}

function state(): ProcessState {
  return kept<ProcessState>("process", () => ({ noticesOfSwitch: [] }));
}

/** When the directory changes. The rest changes at once. */
export type ChdirTime = "now" | "atNextLoad";

/** Never throws. A move does the same within its hand-over. */
export async function follow(ctx: ExtensionContext, from: string, to: string, chdir: ChdirTime): Promise<Notice[]> {
  try {
    return applyFollowed(await shared().helper.callWithRetry("follow", followCall(ctx, from, to)), to, chdir);
  } catch (error) {
    return [complaint(error, "warning")];
  }
}

export function followCall(ctx: ExtensionContext, from: string, to: string): Follow {
  return {
    from,
    to,
    processDir: processDir(),
    isTerminal: ctx.mode === "tui",
    variables: process.env as Record<string, string>,
    providers: providersInUse(ctx),
    state: environmentState(),
  };
}

export function applyFollowed(followed: Followed, to: string, chdir: ChdirTime): Notice[] {
  const notices = followed.environment ? changeVariables(followed.environment) : [];
  Object.assign(state(), { followedTo: to, pendingDir: followed.chdir ? to : undefined });
  tellTerminal(followed);
  return [...followed.notices, ...notices, ...(chdir === "now" ? enterPendingDirectory() : [])];
}

/** Throws if the model would get the variables of `to`, and so perhaps another account. It changes nothing. */
export async function ensureModelKeepsVariables(ctx: ExtensionContext, to: string): Promise<void> {
  if (canSeparateModelCalls(ctx)) return;
  const { environment } = await shared().helper.callWithRetry("follow", followCall(ctx, ctx.cwd, to));
  if (environment && needsSeparation(environment)) throw oneSetOnly("the session was not moved");
}

export function enterPendingDirectory(): Notice[] {
  const dir = state().pendingDir;
  state().pendingDir = undefined;
  if (!dir) return [];
  try {
    process.chdir(dir);
    process.env.PWD = dir;
    return [];
  } catch (error) {
    return [complaint(error, "warning")];
  }
}

/** Before a switch that is not ours, so that the next session's extensions load in its directory. */
export async function followToSessionIn(ctx: ExtensionContext, dir: string): Promise<void> {
  if (dir === ctx.cwd && dir === processDir()) return;
  const chdir = isAbsolute(ctx.sessionManager.getSessionFile() ?? "/") ? "now" : "atNextLoad";
  state().noticesOfSwitch = await follow(ctx, ctx.cwd, dir, chdir);
}

/** After any switch. pi may have opened the session elsewhere than expected, as it does if its directory is missing. */
export async function followAfterSwitch(ctx: ExtensionContext): Promise<Notice[]> {
  const notices = state().noticesOfSwitch.splice(0);
  const { followedTo = processDir() } = state();
  return followedTo === ctx.cwd ? notices : [...notices, ...(await follow(ctx, followedTo || ctx.cwd, ctx.cwd, "now"))];
}
