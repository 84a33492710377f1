/** pi's process follows the session: its directory, its environment, and what the terminal is told. The helper decides all three. */

import { isAbsolute } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { putBinaryOnPath } from "./common/binary.ts";
import { kept } from "./common/kept.ts";
import type { Follow, Followed, Notice } from "./generated/protocol.ts";
import { tellTerminal } from "./internals/terminal.ts";
import { complaint } from "./notify.ts";
import { providersInUse } from "./providers.ts";
import { processDir, shared } from "./seat.ts";

/** There is one process, whichever instance of the extension is running. */
interface ProcessState {
  /** The directory that the process followed a session to last. */
  followedTo?: string;
  /** The directory to change to as soon as the old session can no longer be written by a relative path. */
  pendingDir?: string | undefined;
  /** The virtualenvs that were deactivated. They are kept in memory only. */
  deactivated: string[];
  memory?: Followed["memory"];
  /** From a switch that is not ours, for the session that it opens. */
  noticesOfSwitch: Notice[];
}

function state(): ProcessState {
  return kept<ProcessState>("process", () => ({ deactivated: [], noticesOfSwitch: [] }));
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
    environment: process.env as Record<string, string>,
    ...providersInUse(ctx),
    deactivated: state().deactivated,
    memory: state().memory ?? null,
  };
}

export function applyFollowed(followed: Followed, to: string, chdir: ChdirTime): Notice[] {
  for (const [name, value] of Object.entries(followed.changes)) {
    if (typeof value === "string") process.env[name] = value;
    else delete process.env[name];
  }
  if (Object.keys(followed.changes).length > 0) putBinaryOnPath();
  Object.assign(state(), {
    followedTo: to,
    deactivated: followed.deactivated,
    memory: followed.memory,
    pendingDir: followed.chdir ? to : undefined,
  });
  tellTerminal(followed);
  return [...followed.notices, ...(chdir === "now" ? enterPendingDirectory() : [])];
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
