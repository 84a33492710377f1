/**
 * The steps of a move that run inside pi's switch, from its events: entries that were appended late are copied, the new
 * file takes over from the old one, and the model and tools are restored.
 */

import { isAbsolute, resolve } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { applyFollowed, followAfterSwitch, followArguments } from "../environment/follow.ts";
import { reloadSessionFile } from "../internals/session-manager.ts";
import { warnOnFailure } from "../notices/errors.ts";
import { restoreChoices, warnIfMcpToolsDiffer } from "../seat/choices.ts";
import type { Move } from "../seat/phase.ts";
import { piProcess } from "../seat/pi-process.ts";
import { type Instance, moveStepOf, type Seat } from "../seat/seat.ts";
import { recordVisit } from "../session/entries.ts";

/** Has the helper add to the new file what was appended to the old one since the copy was made. */
export async function copyLateEntries(seat: Seat): Promise<void> {
  const step = moveStepOf(seat);
  if (step) await piProcess().helper.callWithRetry("catchUp", step);
}

/**
 * Makes the old file's name lead to the new file, after which the move can only be finished. With `oldContext`, pi's
 * process follows too: no veto can come now, and the next extensions have not loaded.
 */
export async function handOver(seat: Seat, move: Move, oldContext?: ExtensionContext): Promise<void> {
  seat.machine.enter({ name: "handedOver", move });
  await warnOnFailure(move.notices, async () => {
    const [step, to] = [moveStepOf(seat), move.prepared.cwd];
    if (!step) return;
    const follow = oldContext ? followArguments(oldContext, move.from, to) : null;
    const { lease, followed, notices } = await piProcess().helper.callWithRetry("handOver", { step, follow });
    seat.lease = lease;
    // The old extensions may still append, and a relative path has to lead to the session until they are gone.
    const oldFile = move.oldManager.getSessionFile() ?? "";
    const isSafeNow = isAbsolute(oldFile) || resolve(to, oldFile) === move.prepared.file;
    move.notices.push(...notices, ...(followed ? applyFollowed(followed, to, isSafeNow ? "now" : "atNextLoad") : []));
  });
}

/** Loads the late entries while extensions load, so that one that starts before ours finds what it saved at shutdown. */
export async function prepareArrivals(): Promise<void> {
  for (const seat of piProcess().seats) {
    const { state } = seat.machine;
    const manager = state.name === "handedOver" && !seat.instance && state.move.newManager;
    // If this fails, the session's start tries again, and reports it.
    if (manager) await loadLateEntries(seat, state.move, manager).catch(() => {});
  }
}

/** pi read the new file before other extensions had finished appending. If any did, it reads it again. */
export async function loadLateEntries(seat: Seat, move: Move, manager: Move["oldManager"]): Promise<void> {
  if (seat.machine.state.name === "prepared") await handOver(seat, move);
  const last = move.oldManager.getLeafId();
  if (!last || manager.getEntry(last)) return;
  await copyLateEntries(seat);
  reloadSessionFile(manager, move.prepared.file);
}

export async function restoreOnArrival({ pi }: Instance, seat: Seat, move: Move, ctx: ExtensionContext): Promise<void> {
  const { from, prepared, choices, notices } = move;
  await warnOnFailure(notices, async () => notices.push(...(await restoreChoices(pi, ctx, choices, seat))));
  notices.push(...(await followAfterSwitch(ctx)));
  const flags = { ...(prepared.keepCache && { keepCache: true }), ...(prepared.followsRename && { renamed: true }) };
  if (from !== ctx.cwd || prepared.keepCache) recordVisit(pi, { from, to: ctx.cwd, ...flags });
  if (move.keepsCache) warnIfMcpToolsDiffer(pi, choices);
}
