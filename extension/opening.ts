/** Telling the helper of a session that has started. pi goes on without the answer if that is slow to come. */

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { type ExtensionContext, getAgentDir } from "@earendil-works/pi-coding-agent";
import { registerAgentTool } from "./agent-tool.ts";
import type { Notice, Opened } from "./generated/protocol.ts";
import { briefly } from "./helper.ts";
import { readAgain } from "./internals/session-manager.ts";
import { continuesLatest, offerMeantSession } from "./moved-away.ts";
import { complaint, tell } from "./notify.ts";
import { type Instance, type Seat, shared, stepOf } from "./seat.ts";

/** Long enough for a silent helper to be replaced. */
const LONG_WAIT_MS = 6000;

export async function open(
  instance: Instance,
  seat: Seat,
  ctx: ExtensionContext,
  isNew: boolean,
  isStartup: boolean,
): Promise<Notice[]> {
  const { helper, seats } = shared();
  const session = seat.lease;
  const isCurrent = (): boolean => seat.instance === instance && seat.lease === session;
  const continues = isStartup && continuesLatest(ctx);
  const call = { session, expectsFile: isNew && hasConversation(ctx), isNew, canAsk: ctx.hasUI, continues };
  const ask = (): Promise<Opened> =>
    helper.callOptionally("open", { ...call, moving: stepOf(seat) }).catch((error) => {
      const wasReplaced = error.code === "HELPER" && helper.isRunning;
      return wasReplaced && isCurrent() ? ask() : Promise.reject(error);
    });
  const opening = ask().then((opened) => {
    if (!isCurrent()) return { notices: [], meant: null };
    const { lease } = opened;
    [seat.lease, shared().isCli] = [lease, opened.isCli];
    Object.assign(process.env, opened.variables);
    if (lease.file && lease.file !== session.file) readAgain(ctx.sessionManager, lease.file);
    if (opened.agentTool) registerAgentTool(instance, seat);
    return opened;
  });
  seats.add(seat);

  const inTime = await briefly(opening);
  // Without a user interface the one prompt follows at once, so an answer that comes late is of no use.
  const needsTool = !inTime && !ctx.hasUI && (await mayWantAgentTool());
  const opened = needsTool || (!inTime && continues) ? await briefly(opening, LONG_WAIT_MS) : inTime;
  if (opened?.meant) await offerMeantSession(instance, seat, ctx, opened.meant);
  if (opened) return opened.notices;
  opening.then(
    ({ notices, meant }) => tell(ctx, meant ? [...notices, meant.notice] : notices),
    (error) => tell(seat.instance?.ctx, [complaint(error, "warning")]),
  );
  const text = "pi-cwd's helper has not answered yet, so the model has no change_directory tool for now.";
  return needsTool ? [{ level: "warning", text }] : [];
}

/** Only whether waiting can be worth it. What the settings say is for the helper to work out. */
async function mayWantAgentTool(): Promise<boolean> {
  const settings = await readFile(join(getAgentDir(), "pi-cwd.json"), "utf8").catch(() => "");
  return /"agentTool"\s*:\s*true/.test(settings);
}

function hasConversation({ sessionManager }: ExtensionContext): boolean {
  let entry = sessionManager.getLeafEntry();
  while (entry && !(entry.type === "message" && ["user", "assistant"].includes(entry.message.role))) {
    entry = entry.parentId ? sessionManager.getEntry(entry.parentId) : undefined;
  }
  return entry !== undefined;
}
