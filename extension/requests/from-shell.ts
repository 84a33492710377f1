/**
 * Handles `pi-cwd mv` on a session that this pi has open. A refusal goes back at once; a busy session moves after its
 * run.
 */

import { PiCwdError } from "../common/binary.ts";
import type { MoveRequest, Reply } from "../generated/protocol.ts";
import { isUserBashRunning } from "../internals/user-bash.ts";
import { decide, piState } from "../move/decide.ts";
import { waitForOtherSwitch } from "../move/other-switch.ts";
import { toFailure } from "../notices/errors.ts";
import { piProcess, replyToShell } from "../seat/pi-process.ts";
import type { Instance, Seat, ShellEvent } from "../seat/seat.ts";
import { busyFailure, startWaitingMove } from "../seat/waiting-move.ts";

export async function handleShellEvent(instance: Instance, event: ShellEvent): Promise<void> {
  try {
    const { seat } = instance;
    if (!seat) throw new Error("that pi is still starting");
    const outcome =
      event.event === "cancel"
        ? cancelQueuedMove(seat, event.run)
        : await queueMove(instance, seat, event.name, event.request);
    if (outcome) replyToShell(event.name, outcome);
  } catch (error) {
    replyToShell(event.name, { status: "failed", error: toFailure(error) });
  }
}

/** Returns the reply, unless it has been sent or is still owed. */
async function queueMove(instance: Instance, seat: Seat, name: string, asked: MoveRequest): Promise<Reply | undefined> {
  const { machine } = seat;
  await waitForOtherSwitch(seat);
  const { ctx } = instance;
  if (!ctx || !machine.acceptsRequest) throw new PiCwdError(busyFailure(seat));
  // Whether to kill a `!` command is asked later: that command may be the one waiting for this reply.
  const state = { ...piState(ctx), bashRunning: false };
  const decision = await decide(ctx, seat, state, { move: asked }, name);
  if (!decision) throw new PiCwdError({ code: "CONSENT_REQUIRED", message: "the user declined the move" });
  if (!machine.acceptsRequest) throw new PiCwdError(busyFailure(seat));
  if (decision.kind !== "go") {
    machine.setWaiting(undefined);
    return { status: "unchanged" };
  }

  const request = { move: decision.request };
  const isIdle = ctx.isIdle() && !isUserBashRunning(ctx);
  const before = machine.setWaiting({ by: "shell", request, owedReply: name });
  if (!isIdle) {
    // The helper refuses to say "queued" to a shell that has withdrawn its request.
    const told = piProcess().helper.call("reply", { name, reply: { status: "queued" } });
    const isQueued = await told.then(
      () => true,
      () => false,
    );
    if (machine.state.waiting?.request === request)
      machine.setWaiting(isQueued ? { by: "shell", request, owedReply: null } : before);
  }
  startWaitingMove(seat.instance);
  return undefined;
}

function cancelQueuedMove(seat: Seat, run: string): Reply {
  const { waiting } = seat.machine.state;
  if (waiting?.by === "shell" && waiting.request.move.run?.id === run) seat.machine.setWaiting(undefined);
  else if (seat.machine.isBusy) return { status: "failed", error: busyFailure(seat) };
  return { status: "unchanged" };
}
