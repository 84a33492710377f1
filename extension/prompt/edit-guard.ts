/** Asks the helper about each edit and command of the model after a move, since it may be meant for the checkout that was left. */

import type { ExtensionAPI, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import type { CallSubject, Happening, ToolCall } from "../generated/protocol.ts";
import { withTimeout } from "../helper/timeout.ts";
import { piProcess } from "../seat/pi-process.ts";
import { newestFirst } from "../session/branch.ts";
import { NOTE_TYPE, visitOf } from "../session/entries.ts";
import { noteDetailsOf } from "./join-notes.ts";

export function registerEditGuard(pi: ExtensionAPI): void {
  pi.on("tool_call", async ({ toolName, input }, ctx) => {
    const subject = subjectOf(toolName, input as object);
    if (!subject) return undefined;
    const call = { subject, cwd: ctx.cwd, ...historySinceFirstMove(ctx) };
    if (call.past.length === 0) return undefined;
    // Without an answer, the call goes ahead.
    const ask = async (): Promise<string | null | undefined> =>
      withTimeout(piProcess().helper.callOptionally("guard", call));
    const reason = await ask().catch(() => null);
    return reason ? { block: true, reason } : undefined;
  });
}

function subjectOf(tool: string, { path, command }: { path?: unknown; command?: unknown }): CallSubject | undefined {
  if ((tool === "edit" || tool === "write") && typeof path === "string") return { file: wellFormed(path) };
  if ((tool === "bash" || tool === "powershell") && typeof command === "string")
    return { command: wellFormed(command) };
  return undefined;
}

function historySinceFirstMove(ctx: ExtensionContext): Pick<ToolCall, "message" | "past"> {
  const past: Happening[] = [];
  let message = "";
  for (const entry of newestFirst(ctx)) {
    const dir = directoryLeft(entry);
    if (dir) past.push({ left: { entry: entry.id, dir } });
    if (entry.type !== "message") continue;
    if (entry.message.role === "assistant") message ||= entry.id;
    if (entry.message.role !== "user") continue;
    const { content } = entry.message;
    const texts = typeof content === "string" ? [content] : content.map((part) => ("text" in part ? part.text : ""));
    past.push({ userSaid: wellFormed(texts.join("\n")) });
  }
  return { message, past: past.slice(0, past.findLastIndex((happening) => "left" in happening) + 1) };
}

/** Replaces lone surrogates, which the helper cannot read. */
function wellFormed(text: string): string {
  return Buffer.from(text).toString();
}

/** A move from the shell leaves no entry of its own, but the model's note about it does. */
function directoryLeft(entry: SessionEntry): string | undefined {
  return entry.type === "custom_message" && entry.customType === NOTE_TYPE
    ? noteDetailsOf(entry)?.from
    : visitOf(entry)?.from;
}
