/**
 * Tells the helper of a session that has started, so that it takes a lease. pi goes on if the answer is slow to come.
 */

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { type ExtensionContext, getAgentDir } from "@earendil-works/pi-coding-agent";
import { continuesLatest, offerMeantSession } from "../command/continue-latest.ts";
import type { Notice, Opened } from "../generated/protocol.ts";
import { isHelperDown } from "../helper/helper.ts";
import { withTimeout } from "../helper/timeout.ts";
import { reloadSessionFile } from "../internals/session-manager.ts";
import { errorNotice } from "../notices/errors.ts";
import { notify } from "../notices/notify.ts";
import { registerAgentTool } from "../requests/agent-tool.ts";
import { piProcess } from "../seat/pi-process.ts";
import { type Instance, moveStepOf, type Seat } from "../seat/seat.ts";
import { hasConversation } from "../session/branch.ts";

/** Long enough for a silent helper to be replaced. */
const LONG_WAIT_MS = 6000;

export async function openInHelper(
  instance: Instance,
  seat: Seat,
  ctx: ExtensionContext,
  isNew: boolean,
  isStartup: boolean,
): Promise<Notice[]> {
  const { helper, seats } = piProcess();
  const session = seat.lease;
  const isCurrent = (): boolean => seat.instance === instance && seat.lease === session;
  const continues = isStartup && continuesLatest(ctx);
  const call = { session, expectsFile: isNew && hasConversation(ctx), isNew, canAsk: ctx.hasUI, continues };
  const ask = (): Promise<Opened> =>
    helper.callOptionally("open", { ...call, moving: moveStepOf(seat) }).catch((error) => {
      const wasReplaced = isHelperDown(error) && helper.isRunning;
      return wasReplaced && isCurrent() ? ask() : Promise.reject(error);
    });
  const opening = ask().then((opened) => {
    if (!isCurrent()) return { notices: [], meant: null };
    const { lease } = opened;
    [seat.lease, piProcess().isCli] = [lease, opened.isCli];
    Object.assign(process.env, opened.variables);
    if (lease.file && lease.file !== session.file) reloadSessionFile(ctx.sessionManager, lease.file);
    if (opened.agentTool) registerAgentTool(instance, seat);
    return opened;
  });
  seats.add(seat);

  const inTime = await withTimeout(opening);
  // Without a user interface the one prompt follows at once, so an answer that comes late is of no use.
  const needsTool = !inTime && !ctx.hasUI && (await mayWantAgentTool());
  const opened = needsTool || (!inTime && continues) ? await withTimeout(opening, LONG_WAIT_MS) : inTime;
  if (opened?.meant) await offerMeantSession(instance, seat, ctx, opened.meant);
  if (opened) return opened.notices;
  opening.then(
    ({ notices, meant }) => notify(ctx, meant ? [...notices, meant.notice] : notices),
    (error) => notify(seat.instance?.ctx, [errorNotice(error, "warning")]),
  );
  const text = "pi-cwd's helper has not answered yet, so the model has no change_directory tool for now.";
  return needsTool ? [{ level: "warning", text }] : [];
}

/** A quick look at the settings, only to tell whether the helper is worth waiting for. It is the helper that reads them. */
async function mayWantAgentTool(): Promise<boolean> {
  const settings = await readFile(join(getAgentDir(), "pi-cwd.json"), "utf8").catch(() => "");
  return /"agentTool"\s*:\s*true/.test(settings);
}
