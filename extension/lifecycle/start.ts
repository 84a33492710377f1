/**
 * pi starts a session, or reloads its extensions. The session gets a seat and a lease, and a move that is under way
 * arrives.
 */

import { resolve } from "node:path";
import type { ExtensionContext, SessionStartEvent } from "@earendil-works/pi-coding-agent";
import { registerAlias } from "../command/command.ts";
import { addCompletion } from "../command/completion.ts";
import { isPrintMode } from "../command/stop-messages.ts";
import { enterPendingDirectory, followAfterSwitch } from "../environment/follow.ts";
import type { Notice } from "../generated/protocol.ts";
import { makePrintModeStoppable } from "../internals/print-mode.ts";
import { loadLateEntries, restoreOnArrival } from "../move/hand-over.ts";
import { endOtherSwitch } from "../move/other-switch.ts";
import { warnOnFailure } from "../notices/errors.ts";
import { notify } from "../notices/notify.ts";
import { expectModel, modelLostWhileClosed, recoverModelAtStart } from "../outbox/lost-model.ts";
import { commandNames } from "../seat/command-name.ts";
import { findSeat, newSeat, piProcess, processDir } from "../seat/pi-process.ts";
import type { Instance, Seat } from "../seat/seat.ts";
import { startWaitingMove } from "../seat/waiting-move.ts";
import { openInHelper } from "./open-in-helper.ts";

export async function startSession(
  instance: Instance,
  { reason }: SessionStartEvent,
  ctx: ExtensionContext,
): Promise<void> {
  const manager = ctx.sessionManager;
  if (reason === "reload" && piProcess().leftManagers.has(manager)) return;
  const changedDirectory = enterPendingDirectory();
  // Under a relative session dir the path is relative, and names another file after a `chdir`.
  const file = manager.getSessionFile();
  const session = { id: manager.getSessionId(), file: file ? resolve(processDir(), file) : null, cwd: ctx.cwd };
  const left = instance.seat ?? findSeat(ctx);
  const seat = left ?? newSeat({ ...session, draft: false });
  Object.assign(seat, { instance, successor: undefined });
  Object.assign(instance, { seat, ctx });
  piProcess().isAsking = false;

  const move = reason === "reload" ? undefined : seat.machine.move;
  const notices = move?.notices ?? [];
  notices.push(...changedDirectory);
  if (move) await warnOnFailure(notices, () => loadLateEntries(seat, move, manager));
  seat.lease = { ...seat.lease, ...session };
  instance.hasAlias = registerAlias(instance);
  if (ctx.hasUI) addCompletion(ctx, seat, () => commandNames(instance));
  const [isNew, isStartup] = [left === undefined, reason === "startup"];
  await warnOnFailure(notices, async () =>
    notices.push(...(await openInHelper(instance, seat, ctx, isNew, isStartup))),
  );
  if (isPrintMode(ctx)) makePrintModeStoppable();
  if (isNew) checkStoredModel(instance, seat, ctx);

  if (move) return restoreOnArrival(instance, seat, move, ctx);
  if (reason !== "startup" && reason !== "reload") notices.push(...(await followAfterSwitch(ctx)));
  if (reason === "resume") notifyAfterStart(instance, ctx, notices);
  else notify(ctx, notices);
  if (left) endOtherSwitch(seat);
  startWaitingMove(instance);
}

function checkStoredModel(instance: Instance, seat: Seat, ctx: ExtensionContext): void {
  expectModel(seat, ctx, modelLostWhileClosed(ctx));
  if (!seat.lostModel) return;
  // This event follows the last `session_start`.
  instance.pi.on("resources_discover", async () => {
    const notices = await recoverModelAtStart(seat, ctx, instance.pi);
    notifyAfterStart(instance, ctx, notices);
  });
}

/** pi's "Resumed session" would overwrite a notice that is sent during the start. */
function notifyAfterStart(instance: Instance, ctx: ExtensionContext, notices: Notice[]): void {
  setTimeout(() => instance.seat?.instance === instance && notify(ctx, notices), 0);
}
