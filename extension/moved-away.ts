/** `pi -c` has opened an older session, or an empty one, because the latest has moved away. */

import { type ExtensionCommandContext, type ExtensionContext, parseArgs } from "@earendil-works/pi-coding-agent";
import type { MeantSession } from "./generated/protocol.ts";
import { forReader, tell } from "./notify.ts";
import { openSession } from "./open-session.ts";
import { stopPendingMessages } from "./outbox/stop.ts";
import type { Instance, Seat } from "./seat.ts";
import { commandName, RUN_WAITING } from "./waiting.ts";

const CAUSE = "the session that it was meant for has moved away";
const OPEN = "Open that session";
const STAY = "Stay in this one";

export function continuesLatest(ctx: ExtensionContext): boolean {
  const flags = parseArgs(process.argv.slice(2));
  return (
    ctx.mode !== "rpc" && flags.continue === true && !flags.session && !flags.fork && !flags.resume && !flags.noSession
  );
}

/** pi sends the messages of its command line only after this has returned. */
export async function offerMeantSession(
  instance: Instance,
  seat: Seat,
  ctx: ExtensionContext,
  { notice, file }: MeantSession,
): Promise<void> {
  const [title = ""] = notice.text.split("\n");
  const answer = ctx.hasUI && file ? await ctx.ui.select(forReader(ctx, title), [OPEN, STAY]) : undefined;
  if (answer === STAY) return;
  if (answer !== OPEN || !file) {
    tell(ctx, [{ ...notice, level: ctx.hasUI ? "warning" : "error" }]);
    return stopPendingMessages(seat, ctx, CAUSE);
  }
  seat.outbox.hold();
  seat.meantFile = file;
  // Only a command may switch sessions, and not before every extension has started.
  instance.pi.on("resources_discover", () => {
    const command = `/${commandName(instance)} ${RUN_WAITING}`;
    setImmediate(() => seat.instance?.pi.sendUserMessage(command, { expandPromptTemplates: true }));
  });
}

export async function openMeantSession(seat: Seat, ctx: ExtensionCommandContext, file: string): Promise<void> {
  await openSession(seat, ctx, file, CAUSE);
}
