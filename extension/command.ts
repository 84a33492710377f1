/** `/cwd`. Only a command may switch sessions, so the agent's and the shell's moves come through it too. */

import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type FreshContext, move, negotiate, situation } from "./move.ts";
import { complaint, describe, refusal, tell } from "./notify.ts";
import type { Reply } from "./protocol.ts";
import type { Instance, Requested, Seat } from "./seat.ts";

const DESCRIPTION = "Show or change this session's working directory";
/** Runs the seat's requested move. With none waiting, it is an unknown option like any other. */
const RUN_REQUESTED = "--requested";
export const BUSY = "a move is already under way";

/** The new context, if the session has moved. */
type Moved = FreshContext | undefined;

export function registerCommand(instance: Instance): void {
  instance.pi.registerCommand("cwd", {
    description: DESCRIPTION,
    handler: async (text, ctx) => {
      const { seat } = instance;
      const requested = text === RUN_REQUESTED ? seat?.requested : undefined;
      if (!seat) tell(ctx, [complaint("/cwd needs a session that has started")]);
      // A requested move that finds the seat busy is dispatched again when it is free.
      else if (seat.busy) tell(ctx, requested ? [] : [complaint(BUSY)]);
      else if (requested) await runRequested(instance, seat, ctx, requested);
      else await exclusively(seat, ctx, () => runTyped(instance, seat, ctx, text));
    },
  });
  // Inside this event pi defers the command, and awaits it: print mode would otherwise exit first.
  instance.pi.on("agent_settled", () => dispatch(instance));
}

/** `cwd`, unless another extension has a command of that name too. Never throws: the editor calls it. */
export function commandName({ pi }: Instance): string {
  try {
    return pi.getCommands().find(({ description }) => description === DESCRIPTION)?.name ?? "cwd";
  } catch {
    return "cwd";
  }
}

/** Starts the requested move, if there is one and no run is in the way. */
export function dispatch(instance: Instance | undefined): void {
  if (!instance?.seat?.requested || instance.traffic.isRunning()) return;
  instance.pi.sendUserMessage(`/${commandName(instance)} ${RUN_REQUESTED}`, { expandPromptTemplates: true });
}

/** Holds input back while `act` runs, then sends it on to wherever the session is. */
async function exclusively(seat: Seat, ctx: ExtensionContext, act: () => Promise<Moved>): Promise<Moved> {
  const complain = (error: unknown): undefined => void tell(seat.instance?.ctx ?? ctx, [complaint(error)]);
  seat.busy = true;
  const fresh = await act().catch(complain);
  seat.busy = false;
  const sender = fresh ?? seat.instance?.pi;
  for (const message of seat.held.splice(0)) {
    sender?.sendUserMessage(message, { deliverAs: "followUp", expandPromptTemplates: true })?.catch(complain);
  }
  dispatch(seat.instance);
  return fresh;
}

async function runTyped(instance: Instance, seat: Seat, ctx: ExtensionCommandContext, text: string): Promise<Moved> {
  const verdict = await negotiate(ctx, seat, situation(instance, ctx), { text, by: "user" });
  if (verdict?.kind !== "go") {
    tell(ctx, verdict?.notices ?? [{ level: "info", text: `Stayed in ${ctx.cwd}` }]);
    return undefined;
  }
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
      const verdict = await negotiate(ctx, seat, situation(instance, ctx), { order: requested.order });
      if (!verdict) throw new Error("the user declined the move");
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
  if (requested.resume) await carryOn(instance, ctx, fresh, outcome);
}

/** Tells the agent how its move went, and waits for the run that follows: print mode would exit otherwise. */
async function carryOn({ pi }: Instance, ctx: ExtensionCommandContext, fresh: Moved, outcome: Reply): Promise<void> {
  // A user message, because for a custom one pi 1.0 starts the run with the old directory's system prompt.
  if (fresh)
    return fresh.sendUserMessage(`[pi-cwd] You are now in ${fresh.cwd}. Continue with the task.`, {
      deliverAs: "followUp",
    });
  const cause = outcome.status === "failed" ? `The move failed: ${outcome.error.message}. ` : "";
  const content = `${cause}You are still in ${ctx.cwd}. Continue with the task.`;
  pi.sendMessage(
    { customType: "pi-cwd-stayed", content, display: false },
    { triggerTurn: true, deliverAs: "followUp" },
  );
  await ctx.waitForIdle();
}
