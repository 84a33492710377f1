/**
 * Tells the model of a move, once, before its next request. The note is stored like any message, so
 * the requests that follow all have it at the same place.
 */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { NOTE, visitOf } from "./history.ts";
import { shared } from "./seat.ts";

export function registerModelNote(pi: ExtensionAPI): void {
  pi.on("before_agent_start", async (_event, ctx) => {
    const [known, now] = [lastKnownDirectory(ctx), ctx.cwd];
    // pi writes the directory into the prompt with forward slashes.
    if (!known || known === now || known === now.replaceAll("\\", "/")) return;
    const content = await shared()
      .helper.call("note", { known, now })
      .catch(() => null);
    if (content)
      pi.sendMessage(
        { customType: NOTE, content, display: false, details: { version: 1, to: now } },
        { triggerTurn: false },
      );
  });
}

/** Where the model last was told that it is, on this branch of the conversation. */
function lastKnownDirectory({ sessionManager }: ExtensionContext): string | undefined {
  /** For a session whose prompt names no directory: where it was at the time of the last answer. */
  let atLastAnswer: string | undefined;
  let hasAnswer = false;
  for (
    let entry = sessionManager.getLeafEntry();
    entry;
    entry = entry.parentId ? sessionManager.getEntry(entry.parentId) : undefined
  ) {
    if (entry.type === "custom_message" && entry.customType === NOTE)
      return (entry.details as { to?: string } | undefined)?.to;
    if (!hasAnswer) atLastAnswer = visitOf(entry)?.from ?? atLastAnswer;
    if (entry.type !== "message") continue;
    const section = entry.message.role === "system" && entry.message.sections?.cwd;
    if (section) return section.replace(/^<cwd>\n|\n<\/cwd>$/g, "");
    hasAnswer ||= entry.message.role === "assistant";
  }
  return hasAnswer ? atLastAnswer : undefined;
}
