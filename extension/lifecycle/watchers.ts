/** Tracks pi's open dialogs and whether a subagent is running, and notices when the directory is deleted. */

import { existsSync } from "node:fs";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Subagent } from "../generated/protocol.ts";
import { withTimeout } from "../helper/timeout.ts";
import { piState } from "../move/decide.ts";
import { notify } from "../notices/notify.ts";
import { piProcess, reopenInHelper } from "../seat/pi-process.ts";
import type { Instance } from "../seat/seat.ts";

export function trackDialogs({ pi }: Instance): void {
  const setAsking = (isAsking: boolean): void => {
    piProcess().isAsking = isAsking;
    piProcess().helper.callOptionally("asking", { isAsking });
  };
  pi.on("ui_prompt_start", () => setAsking(true));
  pi.on("ui_prompt_end", () => setAsking(false));
}

export function trackSubagent(instance: Instance): void {
  const setState = (ctx: ExtensionContext, state: Subagent): void => {
    const { seat } = instance;
    if (!seat?.lease.subagent || ctx.hasUI || !piProcess().seats.has(seat)) return;
    seat.lease.subagent = state;
    reopenInHelper(seat);
  };
  instance.pi.on("agent_start", (_event, ctx) => setState(ctx, "running"));
  instance.pi.on("agent_settled", (_event, ctx) => setState(ctx, "finished"));
}

export function detectDeletedDirectory(instance: Instance): void {
  let wasReported = false;
  const check = async (ctx: ExtensionContext): Promise<void> => {
    const { seat } = instance;
    if (existsSync(ctx.cwd)) wasReported = false;
    else if (seat?.machine.state.name === "idle" && !seat.machine.state.waiting && !wasReported) {
      wasReported = true;
      const call = { seat: seat.number, state: piState(ctx), request: "vanished", owedReply: null } as const;
      const decision = await withTimeout(piProcess().helper.callOptionally("decide", call)).catch(() => undefined);
      if (decision?.kind === "say") notify(ctx, decision.notices);
    }
  };
  instance.pi.on("agent_settled", (_event, ctx) => check(ctx));
  instance.pi.on("user_bash", async (_event, ctx) => void (await check(ctx)));
}
