/** `pi-cwd mv` asks this pi to move. A refusal goes back at once; a busy session moves when its run has settled. */

import { PiCwdError } from "./common/binary.ts";
import { decide, piState } from "./decide.ts";
import type { MoveRequest, Reply } from "./generated/protocol.ts";
import { isBashRunning } from "./internals/user-bash.ts";
import { describe } from "./notify.ts";
import { otherSwitchOver } from "./other-switch.ts";
import { type Instance, reply, type Seat, type ShellEvent, shared } from "./seat.ts";
import { busy, startWaitingMove } from "./waiting.ts";

export async function takeShellEvent(instance: Instance, event: ShellEvent): Promise<void> {
  try {
    const { seat } = instance;
    if (!seat) throw new Error("that pi is still starting");
    const outcome =
      event.event === "cancel" ? cancel(seat, event.run) : await take(instance, seat, event.name, event.request);
    if (outcome) reply(event.name, outcome);
  } catch (error) {
    reply(event.name, { status: "failed", error: describe(error) });
  }
}

/** Returns the reply, unless it has been sent or is still owed. */
async function take(instance: Instance, seat: Seat, name: string, asked: MoveRequest): Promise<Reply | undefined> {
  const { machine } = seat;
  await otherSwitchOver(seat);
  const { ctx } = instance;
  if (!ctx || !machine.acceptsRequest) throw new PiCwdError(busy(seat));
  // Whether to kill a `!` command is asked later: that command may be the one waiting for this reply.
  const state = { ...piState(ctx), bashRunning: false };
  const decision = await decide(ctx, seat, state, { move: asked }, name);
  if (!decision) throw new PiCwdError({ code: "CONSENT_REQUIRED", message: "the user declined the move" });
  if (!machine.acceptsRequest) throw new PiCwdError(busy(seat));
  if (decision.kind !== "go") {
    machine.setWaiting(undefined);
    return { status: "unchanged" };
  }

  const request = { move: decision.request };
  const isIdle = ctx.isIdle() && !isBashRunning(ctx);
  const before = machine.setWaiting({ by: "shell", request, owedReply: name });
  if (!isIdle) {
    // The helper refuses to say "queued" to a shell that has withdrawn its request.
    const told = shared().helper.call("reply", { name, reply: { status: "queued" } });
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

function cancel(seat: Seat, run: string): Reply {
  const { waiting } = seat.machine.state;
  if (waiting?.by === "shell" && waiting.request.move.run?.id === run) seat.machine.setWaiting(undefined);
  else if (seat.machine.isBusy) return { status: "failed", error: busy(seat) };
  return { status: "unchanged" };
}
