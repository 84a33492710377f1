/** Subscribes to the events by which pi starts, switches, forks and shuts down a session. */

import { copyLateEntries } from "../move/hand-over.ts";
import { beforeOtherSwitch } from "../move/other-switch.ts";
import type { Instance } from "../seat/seat.ts";
import { shutDownSession } from "./shutdown.ts";
import { startSession } from "./start.ts";

export function registerSessionEvents(instance: Instance): void {
  const { pi } = instance;
  pi.on("session_start", (event, ctx) => startSession(instance, event, ctx));
  pi.on("session_shutdown", (event, ctx) => shutDownSession(instance, event, ctx));
  pi.on("session_before_fork", (_event, ctx) => instance.seat && beforeOtherSwitch(instance.seat, ctx));
  pi.on("session_before_switch", async ({ targetSessionFile }, ctx) => {
    const { seat } = instance;
    if (!seat) return undefined;
    const { state } = seat.machine;
    if (state.name !== "prepared" || targetSessionFile !== state.move.prepared.file)
      return beforeOtherSwitch(seat, ctx, targetSessionFile);
    try {
      await copyLateEntries(seat);
      return undefined;
    } catch (cause) {
      seat.machine.enter({ name: "aborting", move: state.move, cause });
      return { cancel: true };
    }
  });
}
