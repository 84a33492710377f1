/**
 * When `pi -c` opens an older session or an empty one because the latest has moved away, this offers to open the
 * latest.
 */

import { type ExtensionCommandContext, type ExtensionContext, parseArgs } from "@earendil-works/pi-coding-agent";
import type { MeantSession } from "../generated/protocol.ts";
import { notify } from "../notices/notify.ts";
import { shortenPathsInTui } from "../notices/text.ts";
import { commandName } from "../seat/command-name.ts";
import type { Instance, Seat } from "../seat/seat.ts";
import { RUN_WAITING_FLAG } from "../seat/waiting-move.ts";
import { openSession } from "./open-session.ts";
import { stopPendingMessages } from "./stop-messages.ts";

const MOVED_AWAY = "the session that it was meant for has moved away";
const OPEN = "Open that session";
const STAY = "Stay in this one";

export function continuesLatest(ctx: ExtensionContext): boolean {
  const flags = parseArgs(process.argv.slice(2));
  return (
    ctx.mode !== "rpc" && flags.continue === true && !flags.session && !flags.fork && !flags.resume && !flags.noSession
  );
}

/** Asks whether to open the session that has moved. pi sends the messages of its command line only after this returns. */
export async function offerMeantSession(
  instance: Instance,
  seat: Seat,
  ctx: ExtensionContext,
  { notice, file }: MeantSession,
): Promise<void> {
  const [title = ""] = notice.text.split("\n");
  const answer = ctx.hasUI && file ? await ctx.ui.select(shortenPathsInTui(ctx, title), [OPEN, STAY]) : undefined;
  if (answer === STAY) return;
  if (answer !== OPEN || !file) {
    notify(ctx, [{ ...notice, level: ctx.hasUI ? "warning" : "error" }]);
    return stopPendingMessages(seat, ctx, MOVED_AWAY);
  }
  seat.outbox.hold();
  seat.meantFile = file;
  // Only a command may switch sessions, and not before every extension has started.
  instance.pi.on("resources_discover", () => {
    const command = `/${commandName(instance)} ${RUN_WAITING_FLAG}`;
    setImmediate(() => seat.instance?.pi.sendUserMessage(command, { expandPromptTemplates: true }));
  });
}

export async function openMeantSession(seat: Seat, ctx: ExtensionCommandContext, file: string): Promise<void> {
  await openSession(seat, ctx, file, MOVED_AWAY);
}
