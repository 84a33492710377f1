/** `/cwd`. Only a command may switch sessions, so the agent's and the shell's moves come through it too. */

import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { PiCwdError } from "./binary.ts";
import { type FreshContext, move, negotiate, situation } from "./move.ts";
import type { Reply, Request } from "./protocol.ts";
import { complaint, describe, type Instance, type Requested, refusal, reply, type Seat, shared, tell } from "./seat.ts";

const DESCRIPTION = "Show or change this session's working directory";
/** Runs the seat's requested move. With none waiting, it is an unknown option like any other. */
const RUN_REQUESTED = "--requested";
const BUSY = "a move is already under way";

export function registerCommand(instance: Instance): void {
  instance.pi.registerCommand("cwd", {
    description: DESCRIPTION,
    handler: async (text, ctx) => {
      const { seat } = instance;
      if (!seat) return tell(ctx, [complaint("/cwd needs a session that has started")]);
      if (text === RUN_REQUESTED && seat.requested)
        return seat.busy ? undefined : runRequested(instance, seat, ctx, seat.requested);
      if (seat.busy) return tell(ctx, [complaint(BUSY)]);
      await exclusively(seat, ctx, () => runTyped(instance, seat, ctx, text));
    },
  });
  // Inside this event pi defers the command, and awaits it: print mode would otherwise exit first.
  instance.pi.on("agent_settled", () => dispatch(instance));
}

/** `cwd`, unless another extension has a command of that name too. */
export function commandName({ pi }: Instance): string {
  try {
    return pi.getCommands().find(({ description }) => description === DESCRIPTION)?.name ?? "cwd";
  } catch {
    return "cwd";
  }
}

function dispatch(instance: Instance | undefined): void {
  if (!instance?.seat?.requested || instance.traffic.isRunning()) return;
  instance.pi.sendUserMessage(`/${commandName(instance)} ${RUN_REQUESTED}`, { expandPromptTemplates: true });
}

/** Holds input back while `act` runs, then sends it on to wherever the session is. */
async function exclusively(
  seat: Seat,
  ctx: ExtensionContext,
  act: () => Promise<FreshContext | undefined>,
): Promise<FreshContext | undefined> {
  seat.busy = true;
  const fresh = await act().catch((error) => void tell(seat.instance?.ctx ?? ctx, [complaint(error)]));
  seat.busy = false;
  for (const message of seat.held.splice(0)) {
    const sender = fresh ?? seat.instance?.pi;
    sender
      ?.sendUserMessage(message, { deliverAs: "followUp", expandPromptTemplates: true })
      ?.catch((error) => tell(fresh, [complaint(error)]));
  }
  dispatch(seat.instance);
  return fresh;
}

async function runTyped(
  instance: Instance,
  seat: Seat,
  ctx: ExtensionCommandContext,
  text: string,
): Promise<FreshContext | undefined> {
  const now = situation(instance, ctx);
  const verdict = await negotiate(
    ctx,
    seat,
    now,
    await shared().helper.insist("read", { seat: seat.number, text, by: "user", situation: now }),
  );
  if (verdict?.kind !== "go")
    return void tell(ctx, verdict?.notices ?? [{ level: "info", text: `Stayed in ${ctx.cwd}` }]);

  seat.requested?.report?.({ status: "failed", error: refusal("the user moved the session first") });
  seat.requested = undefined;
  if (!ctx.isIdle()) ctx.abort();
  await ctx.waitForIdle();
  return move(instance, seat, ctx, verdict);
}

async function runRequested(
  instance: Instance,
  seat: Seat,
  ctx: ExtensionCommandContext,
  requested: Requested,
): Promise<void> {
  seat.requested = undefined;
  let outcome: Reply = { status: "unchanged" };
  const fresh = await exclusively(seat, ctx, async () => {
    try {
      await ctx.waitForIdle();
      const now = situation(instance, ctx);
      const verdict = await negotiate(
        ctx,
        seat,
        now,
        await shared().helper.insist("check", { seat: seat.number, order: requested.order, situation: now }),
      );
      if (!verdict) throw new PiCwdError(refusal("the user declined the move"));
      if (verdict.kind === "say") return undefined;
      const arrived = await move(instance, seat, ctx, verdict);
      outcome = { status: "moved", file: arrived.sessionManager.getSessionFile() ?? "" };
      return arrived;
    } catch (error) {
      outcome = { status: "failed", error: describe(error) };
      throw error;
    }
  });
  requested.report?.(outcome);
  if (requested.resume) await carryOn(seat, fresh ?? ctx, outcome);
}

/** Tells the agent how its move went, and waits for the run that follows. */
async function carryOn(seat: Seat, ctx: FreshContext | ExtensionCommandContext, outcome: Reply): Promise<void> {
  const result =
    outcome.status === "failed" ? `The move failed: ${outcome.error.message}. You are still in` : "You are now in";
  const message = {
    customType: "pi-cwd-moved",
    content: `${result} ${ctx.cwd}. Continue with the task.`,
    display: false,
  };
  await ("sendMessage" in ctx ? ctx : seat.instance?.pi)?.sendMessage(message, {
    triggerTurn: true,
    deliverAs: "followUp",
  });
  if (!("sendMessage" in ctx)) await ctx.waitForIdle();
}

/** `pi-cwd mv` asks. A refusal goes back at once; a busy session moves when its run has settled. */
export async function takeRequest(instance: Instance, request: Request): Promise<void> {
  const report = (outcome: Reply): void => reply(request, outcome);
  try {
    const { seat, ctx } = instance;
    if (!seat || !ctx) throw new Error("that pi is still starting");
    const ensureFree = (): void => {
      if (seat.busy || seat.requested?.resume || seat.requested?.report) throw new Error(BUSY);
    };
    ensureFree();
    // Whether to kill a `!` command is asked later: that command may be the one waiting for this reply.
    const now = { ...situation(instance, ctx), bashRunning: false };
    const verdict = await negotiate(
      ctx,
      seat,
      now,
      await shared().helper.call("check", { seat: seat.number, order: request.order, situation: now }),
    );
    if (!verdict) throw new PiCwdError({ code: "CONSENT_REQUIRED", message: "the user declined the move" });
    ensureFree();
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
