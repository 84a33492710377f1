/** pi shuts a session down. For a reload or a move, its seat waits for the next instance; otherwise it is closed. */

import { resolve } from "node:path";
import type { ExtensionContext, SessionShutdownEvent } from "@earendil-works/pi-coding-agent";
import { followToSessionIn } from "../environment/follow.ts";
import { replaceResumeHint } from "../internals/terminal.ts";
import { handOver } from "../move/hand-over.ts";
import { closeSeat } from "../seat/close.ts";
import { piProcess, processDir } from "../seat/pi-process.ts";
import type { Instance, Seat } from "../seat/seat.ts";

export async function shutDownSession(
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
      piProcess().leftManagers.add(move.oldManager);
      seat.successor = targetSessionFile;
      await handOver(seat, move, ctx);
    } else if (machine.state.name === "prepared" && reason !== "quit") {
      // A switch that had passed our handler earlier overtakes ours. Ours follows it, and takes the seat along.
      seat.successor = machine.state.move.prepared.file;
    } else if (targetSessionFile && targetSessionFile === seat.lease.file) {
      seat.successor = targetSessionFile;
    } else {
      await leaveSession(seat, ctx, reason, targetSessionFile);
    }
  } finally {
    if (seat.instance === instance) seat.instance = undefined;
  }
}

async function leaveSession(
  seat: Seat,
  ctx: ExtensionContext,
  reason: SessionShutdownEvent["reason"],
  target: string | undefined,
): Promise<void> {
  piProcess().leftManagers.add(ctx.sessionManager);
  const next = target ? resolve(processDir(), target) : null;
  const closing = closeSeat(seat, next);
  if (reason === "quit") {
    const { resume, wayOut } = (await closing) ?? {};
    if (wayOut && process.stderr.isTTY) process.once("exit", () => console.error(wayOut));
    if (resume && piProcess().hasMoved && ctx.mode === "tui") replaceResumeHint(resume);
  } else if (reason === "resume" && next) {
    const dir = (await closing)?.nextDir;
    if (dir) await followToSessionIn(ctx, dir);
  }
}
