/** Stops the messages that pi has yet to send, in the way that pi's mode allows. */

import { type ExtensionContext, parseArgs } from "@earendil-works/pi-coding-agent";
import { stopPrintMode } from "../internals/print-mode.ts";
import { piProcess } from "../seat/pi-process.ts";
import type { Seat } from "../seat/seat.ts";

/** Whether pi runs its command line, and then exits. Without the helper's word, its flags have to tell. */
export function isPrintMode(ctx: ExtensionContext): boolean {
  if (ctx.hasUI) return false;
  return piProcess().isCli ?? parseArgs(process.argv.slice(2)).messages.some((text) => text.startsWith("/c"));
}

/** An RPC client has no messages queued in pi: it sees the error, and decides. */
export function stopPendingMessages(seat: Seat, ctx: ExtensionContext, cause: string): void {
  try {
    if (ctx.mode === "tui") {
      seat.outbox.returnUntilKey(ctx, cause);
    } else if (isPrintMode(ctx) && !seat.lease.subagent) {
      seat.outbox.close();
      stopPrintMode();
    }
  } catch {
    // pi has left the session, and with it what was on its way there.
  }
}
