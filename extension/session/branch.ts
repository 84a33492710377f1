/** Reads the entries on the present branch of a session's tree. */

import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";

/** The entries of the present branch. A caller that stops early does not pay for the length of the session. */
export function* newestFirst({ sessionManager }: ExtensionContext): Generator<SessionEntry> {
  let entry = sessionManager.getLeafEntry();
  for (; entry; entry = entry.parentId ? sessionManager.getEntry(entry.parentId) : undefined) yield entry;
}

/** The directory that a stored system prompt names. pi writes it with forward slashes. */
export function directoryInPrompt(entry: SessionEntry): string | undefined {
  const section = entry.type === "message" && entry.message.role === "system" && entry.message.sections?.cwd;
  return section ? section.replace(/^<cwd>\n|\n<\/cwd>$/g, "") : undefined;
}

export function hasConversation(ctx: ExtensionContext): boolean {
  for (const entry of newestFirst(ctx)) {
    if (entry.type === "message" && ["user", "assistant"].includes(entry.message.role)) return true;
  }
  return false;
}
