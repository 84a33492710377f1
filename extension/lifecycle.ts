/** Sessions starting and ending: the lease, and the steps of a move that fall inside pi's switch. */

import { isAbsolute, resolve } from "node:path";
import type { ExtensionContext, SessionShutdownEvent, SessionStartEvent } from "@earendil-works/pi-coding-agent";
import { restore, warnIfLateToolsDiffer } from "./carry.ts";
import { registerAlias } from "./command.ts";
import { addCompletion } from "./complete.ts";
import { applyFollowed, enterPendingDirectory, followAfterSwitch, followCall, followToSessionIn } from "./follow.ts";
import type { Notice } from "./generated/protocol.ts";
import { recordVisit } from "./history.ts";
import { makePrintModeStoppable } from "./internals/print-mode.ts";
import { readAgain } from "./internals/session-manager.ts";
import { printPartingHint } from "./internals/terminal.ts";
import { closeSeat } from "./leave.ts";
import { complaint, tell } from "./notify.ts";
import { open } from "./opening.ts";
import { beforeOtherSwitch, giveUp } from "./other-switch.ts";
import { expectModel, lostWhileClosed, recoverModelAtStart } from "./outbox/lost-model.ts";
import { isPrintMode } from "./outbox/stop.ts";
import type { Move } from "./phase.ts";
import { findSeat, type Instance, newSeat, processDir, type Seat, shared, stepOf } from "./seat.ts";
import { commandNames, startWaitingMove } from "./waiting.ts";

export function registerLifecycle(instance: Instance): void {
  const { pi } = instance;
  pi.on("session_start", (event, ctx) => start(instance, event, ctx));
  pi.on("session_shutdown", (event, ctx) => shutDown(instance, event, ctx));
  pi.on("session_before_fork", (_event, ctx) => instance.seat && beforeOtherSwitch(instance.seat, ctx));
  pi.on("session_before_switch", async ({ targetSessionFile }, ctx) => {
    const { seat } = instance;
    if (!seat) return undefined;
    const { state } = seat.machine;
    if (state.name !== "prepared" || targetSessionFile !== state.move.prepared.file)
      return beforeOtherSwitch(seat, ctx, targetSessionFile);
    try {
      await catchUp(seat);
      return undefined;
    } catch (cause) {
      seat.machine.enter({ name: "aborting", move: state.move, cause });
      return { cancel: true };
    }
  });
}

async function catchUp(seat: Seat): Promise<void> {
  const step = stepOf(seat);
  if (step) await shared().helper.callWithRetry("catchUp", step);
}

async function attempt(notices: Notice[], act: () => Promise<unknown>): Promise<void> {
  await act().catch((error) => notices.push(complaint(error, "warning")));
}

async function start(instance: Instance, { reason }: SessionStartEvent, ctx: ExtensionContext): Promise<void> {
  const manager = ctx.sessionManager;
  if (reason === "reload" && shared().leftManagers.has(manager)) return;
  const changedDirectory = enterPendingDirectory();
  // Under a relative session dir the path is relative, and names another file after a `chdir`.
  const file = manager.getSessionFile();
  const session = { id: manager.getSessionId(), file: file ? resolve(processDir(), file) : null, cwd: ctx.cwd };
  const left = instance.seat ?? findSeat(ctx);
  const seat = left ?? newSeat({ ...session, draft: false });
  Object.assign(seat, { instance, successor: undefined });
  Object.assign(instance, { seat, ctx });
  shared().isAsking = false;

  const move = reason === "reload" ? undefined : seat.machine.move;
  const notices = move?.notices ?? [];
  notices.push(...changedDirectory);
  if (move) await attempt(notices, () => takeInLateEntries(seat, move, manager));
  seat.lease = { ...seat.lease, ...session };
  instance.hasAlias = registerAlias(instance);
  if (ctx.hasUI) addCompletion(ctx, seat, () => commandNames(instance));
  const [isNew, isStartup] = [left === undefined, reason === "startup"];
  await attempt(notices, async () => notices.push(...(await open(instance, seat, ctx, isNew, isStartup))));
  if (isPrintMode(ctx)) makePrintModeStoppable();
  if (isNew) checkStoredModel(instance, seat, ctx);

  if (move) return arrive(instance, seat, move, ctx);
  if (reason !== "startup" && reason !== "reload") notices.push(...(await followAfterSwitch(ctx)));
  // pi's "Resumed session" would overwrite a notice that is sent now.
  if (reason === "resume") setTimeout(() => seat.instance === instance && tell(ctx, notices), 0);
  else tell(ctx, notices);
  if (left) giveUp(seat);
  startWaitingMove(instance);
}

function checkStoredModel(instance: Instance, seat: Seat, ctx: ExtensionContext): void {
  expectModel(seat, ctx, lostWhileClosed(ctx));
  if (!seat.lostModel) return;
  // This event follows the last `session_start`.
  instance.pi.on("resources_discover", async () => {
    const notices = await recoverModelAtStart(seat, ctx, instance.pi);
    setTimeout(() => seat.instance === instance && tell(ctx, notices), 0);
  });
}

/** Call while extensions load. One that starts before ours then finds what it saved when it was shut down. */
export async function prepareArrivals(): Promise<void> {
  for (const seat of shared().seats) {
    const { state } = seat.machine;
    const manager = state.name === "handedOver" && !seat.instance && state.move.newManager;
    // If this fails, the session's start tries again, and reports it.
    if (manager) await takeInLateEntries(seat, state.move, manager).catch(() => {});
  }
}

/** pi read the new file before other extensions had finished appending. If any did, it reads it again. */
async function takeInLateEntries(seat: Seat, move: Move, manager: Move["oldManager"]): Promise<void> {
  if (seat.machine.state.name === "prepared") await handOver(seat, move);
  const last = move.oldManager.getLeafId();
  if (!last || manager.getEntry(last)) return;
  await catchUp(seat);
  readAgain(manager, move.prepared.file);
}

async function arrive({ pi }: Instance, seat: Seat, move: Move, ctx: ExtensionContext): Promise<void> {
  const { from, prepared, choices, notices } = move;
  await attempt(notices, async () => notices.push(...(await restore(pi, ctx, choices, seat))));
  notices.push(...(await followAfterSwitch(ctx)));
  const flags = { ...(prepared.keepCache && { keepCache: true }), ...(prepared.followsRename && { renamed: true }) };
  if (from !== ctx.cwd || prepared.keepCache) recordVisit(pi, { from, to: ctx.cwd, ...flags });
  if (move.keepsCache) warnIfLateToolsDiffer(pi, choices);
}

async function shutDown(
  instance: Instance,
  { reason, targetSessionFile }: SessionShutdownEvent,
  ctx: ExtensionContext,
): Promise<void> {
  const { seat } = instance;
  if (!seat) return;
  const { machine } = seat;
  const { move } = machine;
  try {
    if (reason === "reload") {
      seat.successor = ctx.sessionManager;
    } else if (move && targetSessionFile === move.prepared.file) {
      shared().leftManagers.add(move.oldManager);
      seat.successor = targetSessionFile;
      await handOver(seat, move, ctx);
    } else if (machine.state.name === "prepared" && reason !== "quit") {
      // A switch that had passed our handler earlier overtakes ours. Ours follows it, and takes the seat along.
      seat.successor = machine.state.move.prepared.file;
    } else if (targetSessionFile && targetSessionFile === seat.lease.file) {
      seat.successor = targetSessionFile;
    } else {
      await leave(seat, ctx, reason, targetSessionFile);
    }
  } finally {
    if (seat.instance === instance) seat.instance = undefined;
  }
}

/** With the old session's context, pi's process follows too: no veto can come now, and the next extensions have not loaded. */
async function handOver(seat: Seat, move: Move, oldContext?: ExtensionContext): Promise<void> {
  seat.machine.enter({ name: "handedOver", move });
  await attempt(move.notices, async () => {
    const [step, to] = [stepOf(seat), move.prepared.cwd];
    if (!step) return;
    const follow = oldContext ? followCall(oldContext, move.from, to) : null;
    const { lease, followed, notices } = await shared().helper.callWithRetry("handOver", { step, follow });
    seat.lease = lease;
    // The old extensions may still append, and a relative path has to lead to the session until they are gone.
    const oldFile = move.oldManager.getSessionFile() ?? "";
    const isSafeNow = isAbsolute(oldFile) || resolve(to, oldFile) === move.prepared.file;
    move.notices.push(...notices, ...(followed ? applyFollowed(followed, to, isSafeNow ? "now" : "atNextLoad") : []));
  });
}

async function leave(
  seat: Seat,
  ctx: ExtensionContext,
  reason: SessionShutdownEvent["reason"],
  target: string | undefined,
): Promise<void> {
  shared().leftManagers.add(ctx.sessionManager);
  const next = target ? resolve(processDir(), target) : null;
  const closing = closeSeat(seat, next);
  if (reason === "quit") {
    const { resume, wayOut } = (await closing) ?? {};
    if (wayOut && process.stderr.isTTY) process.once("exit", () => console.error(wayOut));
    if (resume && shared().hasMoved && ctx.mode === "tui") printPartingHint(resume);
  } else if (reason === "resume" && next) {
    const dir = (await closing)?.nextDir;
    if (dir) await followToSessionIn(ctx, dir);
  }
}
