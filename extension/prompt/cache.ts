/**
 * Keeps the provider's prompt cache valid across a move, by leaving the start of the prompt unchanged.
 *
 * pi stores a change of the system prompt as a later system message, a patch, which for most models it folds into the
 * first one. Here the patch becomes a note where it stands. The result depends on the session's entries alone, so it is
 * the same on every turn and after a restart.
 */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { newestFirst } from "../session/branch.ts";
import { NOTE_TYPE, visitOf } from "../session/entries.ts";
import { isJoinedNote, joinNotes, type Messages, type NoteDetails } from "./join-notes.ts";

type Section = [name: string, text: string | null];

export function modelKeepsPrefix(ctx: ExtensionContext): boolean {
  const compat = ctx.model?.compat as { supportsMidConvoSystemMessages?: boolean } | undefined;
  return compat?.supportsMidConvoSystemMessages === true;
}

/** What the provider may have cached. `getContextUsage()` would go through the whole session for this. */
export function lastRequestTokens(ctx: ExtensionContext): number {
  for (const entry of newestFirst(ctx)) {
    if (entry.type === "compaction") break;
    const usage = entry.type === "message" && entry.message.role === "assistant" ? entry.message.usage : undefined;
    const tokens = usage ? usage.input + usage.cacheRead + usage.cacheWrite : 0;
    if (tokens > 0) return Math.round(tokens);
  }
  return 0;
}

/**
 * The patches since the first move that kept the cache, by timestamp; `undefined` if no move did. Each is sent as a note of
 * the version that the session's notes had by then.
 * It stays on until a compaction: a later patch that was folded in would be contradicted by an earlier one.
 */
export function patchesSinceCacheWasKept(ctx: ExtensionContext): Map<number, NoteDetails> | undefined {
  let patches: Map<number, NoteDetails> | undefined;
  let version: NoteDetails["version"] = 1;
  for (const entry of ctx.sessionManager.getBranch()) {
    if (entry.type === "compaction") patches = undefined;
    else if (isJoinedNote(entry)) version = 2;
    else if (visitOf(entry)?.keepCache) patches ??= new Map();
    else if (entry.type === "message" && entry.message.role === "system")
      patches?.set(entry.message.timestamp, { version });
  }
  return patches;
}

export function registerCache(pi: ExtensionAPI): void {
  pi.on("context_with_system", ({ messages }, ctx) => {
    const patches = modelKeepsPrefix(ctx) ? undefined : patchesSinceCacheWasKept(ctx);
    return { messages: joinNotes(patches?.size ? patchesAsNotes(messages, patches) : messages) };
  });
}

function patchesAsNotes(messages: Messages, patches: Map<number, NoteDetails>): Messages {
  const leading = messages.find(({ role }) => role === "system");
  const replaced = new Set<string>();
  let hasNote = false;
  return messages.flatMap((message): Messages => {
    if (message.role === "custom" && message.customType === NOTE_TYPE) hasNote = true;
    if (message.role === "assistant") hasNote = false;
    if (message.role !== "system" || message === leading || !patches.has(message.timestamp)) return [message];
    const sections: Section[] = Object.entries(message.sections ?? {});
    if (message.sections?.cwd) for (const [name] of sections) replaced.add(name);
    const inPlace = sections.filter(([name]) => replaced.has(name));
    if (inPlace.length === 0) return [message];
    // Tool declarations have to stay in a system message.
    const rest = { ...message, sections: Object.fromEntries(sections.filter(([name]) => !replaced.has(name))) };
    const { timestamp } = message;
    const [content, details] = [patchNoteText(inPlace, hasNote), patches.get(timestamp)];
    return [rest, { role: "custom", customType: NOTE_TYPE, content, display: false, details, timestamp }];
  });
}

/**
 * Changing these words changes the prefix of every session that has kept its cache.
 * `hasNote` says that the model has just been told of the move, which is then not said again.
 */
function patchNoteText(sections: Section[], hasNote: boolean): string {
  const moved =
    !hasNote && sections.some(([name]) => name === "cwd")
      ? "This session has moved to another working directory. "
      : "";
  return [
    `${moved}The sections below replace the sections of the same name in the system prompt and in earlier notes like this one. Follow these, and disregard the old ones.`,
    ...sections.map(([name, text]) => text ?? `The section <${name}> no longer applies.`),
  ].join("\n\n");
}
