/** `pi-cwd mv` asks this pi to move. A refusal goes back at once; a busy session moves when its run has settled. */

import { PiCwdError } from "./binary.ts";
import { BUSY, dispatch } from "./command.ts";
import { negotiate, situation } from "./move.ts";
import { describe } from "./notify.ts";
import type { Reply, Request } from "./protocol.ts";
import { type Instance, reply, type Seat } from "./seat.ts";

export async function takeRequest(instance: Instance, request: Request): Promise<void> {
  const report = (outcome: Reply): void => reply(request, outcome);
  try {
    const { seat, ctx } = instance;
    if (!seat || !ctx) throw new Error("that pi is still starting");
    ensureFree(seat);
    // Whether to kill a `!` command is asked later: that command may be the one waiting for this reply.
    const now = { ...situation(instance, ctx), bashRunning: false };
    const verdict = await negotiate(ctx, seat, now, { order: request.order });
    if (!verdict) throw new PiCwdError({ code: "CONSENT_REQUIRED", message: "the user declined the move" });
    ensureFree(seat);
    seat.requested = undefined;
    if (verdict.kind === "say") return report({ status: "unchanged" });

    const atOnce = ctx.isIdle() && !instance.traffic.isBashRunning(ctx);
    seat.requested = { order: verdict.order, resume: false, ...(atOnce && { report }) };
    if (!atOnce) report({ status: "queued" });
    dispatch(instance);
  } catch (error) {
    report({ status: "failed", error: describe(error) });
  }
}

/** A queued request gives way to a later one. One that somebody is waiting for does not. */
function ensureFree({ busy, requested }: Seat): void {
  if (busy || requested?.resume || requested?.report) throw new Error(BUSY);
}
