/** Tracks pi's open dialogs and whether a subagent is running, and notices when the directory is deleted. */

import { existsSync } from "node:fs";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { piState } from "./decide.ts";
import type { Subagent } from "./generated/protocol.ts";
import { briefly } from "./helper.ts";
import { tell } from "./notify.ts";
import { type Instance, reopen, shared } from "./seat.ts";

export function watchQuestions({ pi }: Instance): void {
  const setAsking = (isAsking: boolean): void => {
    shared().isAsking = isAsking;
    shared().helper.callOptionally("asking", { isAsking });
  };
  pi.on("ui_prompt_start", () => setAsking(true));
  pi.on("ui_prompt_end", () => setAsking(false));
}

export function watchSubagent(instance: Instance): void {
  const report = (ctx: ExtensionContext, state: Subagent): void => {
    const { seat } = instance;
    if (!seat?.lease.subagent || ctx.hasUI || !shared().seats.has(seat)) return;
    seat.lease.subagent = state;
    reopen(seat);
  };
  instance.pi.on("agent_start", (_event, ctx) => report(ctx, "running"));
  instance.pi.on("agent_settled", (_event, ctx) => report(ctx, "finished"));
}

export function watchDirectory(instance: Instance): void {
  let wasSaid = false;
  const look = async (ctx: ExtensionContext): Promise<void> => {
    const { seat } = instance;
    if (existsSync(ctx.cwd)) wasSaid = false;
    else if (seat?.machine.state.name === "idle" && !seat.machine.state.waiting && !wasSaid) {
      wasSaid = true;
      const call = { seat: seat.number, state: piState(ctx), request: "vanished", owedReply: null } as const;
      const decision = await briefly(shared().helper.callOptionally("decide", call)).catch(() => undefined);
      if (decision?.kind === "say") tell(ctx, decision.notices);
    }
  };
  instance.pi.on("agent_settled", (_event, ctx) => look(ctx));
  instance.pi.on("user_bash", async (_event, ctx) => void (await look(ctx)));
}
