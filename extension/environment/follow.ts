/**
 * Makes pi's process follow the session: its working directory, its variables, and the directory that the terminal is
 * told. The helper decides all three.
 */

import { isAbsolute } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { processState } from "../common/process-state.ts";
import type { Follow, Followed, Notice } from "../generated/protocol.ts";
import { canSeparateModelCalls } from "../internals/model-calls.ts";
import { reportDirectoryToTerminal } from "../internals/terminal.ts";
import { errorNotice } from "../notices/errors.ts";
import { piProcess, processDir } from "../seat/pi-process.ts";
import { providersInUse } from "./providers.ts";
import {
  cannotSeparateError,
  changeVariables,
  environmentState,
  hasOldSpawnHook,
  needsSeparation,
  restartError,
} from "./variables.ts";

/** There is one process, whichever instance of the extension is running. */
interface FollowState {
  /** The directory that the process followed a session to last. */
  followedTo?: string;
  /** The directory to change to as soon as the old session can no longer be written by a relative path. */
  pendingDir?: string | undefined;
  /** From a switch that is not ours, for the session that it opens. */
  noticesOfSwitch: Notice[];
}

function followState(): FollowState {
  return processState<FollowState>("process", () => ({ noticesOfSwitch: [] }));
}

/** When `chdir` is called. The variables change at once either way. */
export type ChdirTime = "now" | "atNextLoad";

/** Takes pi's process to `to`, and never throws. A move does the same within its hand-over. */
export async function followSession(
  ctx: ExtensionContext,
  from: string,
  to: string,
  chdir: ChdirTime,
): Promise<Notice[]> {
  try {
    return applyFollowed(await piProcess().helper.callWithRetry("follow", followArguments(ctx, from, to)), to, chdir);
  } catch (error) {
    return [errorNotice(error, "warning")];
  }
}

export function followArguments(ctx: ExtensionContext, from: string, to: string): Follow {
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
  Object.assign(followState(), { followedTo: to, pendingDir: followed.chdir ? to : undefined });
  reportDirectoryToTerminal(followed);
  return [...followed.notices, ...notices, ...(chdir === "now" ? enterPendingDirectory() : [])];
}

/** Throws if the model or the commands would get the wrong variables in `to`, and so perhaps another account. */
export async function ensureVariablesCanFollow(ctx: ExtensionContext, to: string): Promise<void> {
  if (hasOldSpawnHook()) throw restartError("the session was not moved");
  if (canSeparateModelCalls(ctx)) return;
  const { environment } = await piProcess().helper.callWithRetry("follow", followArguments(ctx, ctx.cwd, to));
  if (environment && needsSeparation(environment)) throw cannotSeparateError("the session was not moved");
}

export function enterPendingDirectory(): Notice[] {
  const dir = followState().pendingDir;
  followState().pendingDir = undefined;
  if (!dir) return [];
  try {
    process.chdir(dir);
    process.env.PWD = dir;
    return [];
  } catch (error) {
    return [errorNotice(error, "warning")];
  }
}

/** Before a switch that is not ours, so that the next session's extensions load in its directory. */
export async function followToSessionIn(ctx: ExtensionContext, dir: string): Promise<void> {
  if (dir === ctx.cwd && dir === processDir()) return;
  const chdir = isAbsolute(ctx.sessionManager.getSessionFile() ?? "/") ? "now" : "atNextLoad";
  followState().noticesOfSwitch = await followSession(ctx, ctx.cwd, dir, chdir);
}

/** After any switch. pi may have opened the session elsewhere than expected, as it does if its directory is missing. */
export async function followAfterSwitch(ctx: ExtensionContext): Promise<Notice[]> {
  const notices = followState().noticesOfSwitch.splice(0);
  const { followedTo = processDir() } = followState();
  return followedTo === ctx.cwd
    ? notices
    : [...notices, ...(await followSession(ctx, followedTo || ctx.cwd, ctx.cwd, "now"))];
}
