/**
 * Tells the model of a move, once, before the next thing that it reads. The note is stored like any
 * message, so the requests that follow all have it at the same place.
 */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Note } from "../generated/protocol.ts";
import { piProcess } from "../seat/pi-process.ts";
import { directoryInPrompt, newestFirst } from "../session/branch.ts";
import { NOTE_TYPE, visitOf } from "../session/entries.ts";
import { isShownCommand, type NoteDetails, noteDetailsOf } from "./join-notes.ts";

export function registerModelNote(pi: ExtensionAPI): void {
  pi.on("before_agent_start", (_event, ctx) => addNoteIfMoved(pi, ctx));
  pi.on("user_bash", async ({ excludeFromContext }, ctx) => {
    if (!excludeFromContext) await addNoteIfMoved(pi, ctx);
    return undefined;
  });
}

/** Tells the model of something else that has happened to its directory. */
export async function tellModel(pi: ExtensionAPI, ctx: ExtensionContext, text: string): Promise<void> {
  await addNoteIfMoved(pi, ctx);
  const details: NoteDetails = { version: 2, to: ctx.cwd };
  pi.sendMessage(
    { customType: NOTE_TYPE, content: `[pi-cwd] ${text}`, display: false, details },
    { triggerTurn: false },
  );
}

async function addNoteIfMoved(pi: ExtensionAPI, ctx: ExtensionContext): Promise<void> {
  const note = noteDue(ctx);
  if (!note) return;
  const content = await piProcess()
    .helper.call("note", note)
    .catch(() => null);
  // A prompt and a `!` command may both have got this far.
  if (!content || noteDue(ctx)?.known !== note.known) return;
  const lateBy = commandsSinceMove(ctx);
  const details: NoteDetails = { version: 2, from: note.known, to: note.now, ...(lateBy > 0 && { lateBy }) };
  pi.sendMessage({ customType: NOTE_TYPE, content, display: false, details }, { triggerTurn: false });
}

function noteDue(ctx: ExtensionContext): Note | undefined {
  const [known, now] = [lastKnownDirectory(ctx), ctx.cwd];
  if (!known) return undefined;
  // pi writes the directory into the prompt with forward slashes.
  return known === now || known === now.replaceAll("\\", "/") ? noteToRenew(ctx) : { known, now, told: null };
}

/** The note of the last move, if the session has just come back from elsewhere. It may have brought its changes this time. */
function noteToRenew(ctx: ExtensionContext): Note | undefined {
  let hasComeBack = false;
  for (const entry of newestFirst(ctx)) {
    const visit = visitOf(entry);
    hasComeBack ||= visit !== undefined && visit.from !== visit.to;
    if (!hasComeBack && entry.type === "message" && entry.message.role === "assistant") return undefined;
    if (entry.type !== "custom_message" || entry.customType !== NOTE_TYPE) continue;
    const known = noteDetailsOf(entry)?.from;
    if (known) return hasComeBack ? { known, now: ctx.cwd, told: String(entry.content) } : undefined;
  }
  return undefined;
}

/** Where the model last was told that it is, on this branch of the conversation. */
function lastKnownDirectory(ctx: ExtensionContext): string | undefined {
  /** Where the session was at the entry that the walk has reached, if it has moved since. */
  let then: string | undefined;
  /** Where no prompt names a directory: that of the last answer or, before any answer, of the first `!` command. */
  let implied: string | undefined;
  let hasAnswer = false;
  for (const entry of newestFirst(ctx)) {
    if (entry.type === "custom_message" && entry.customType === NOTE_TYPE) return noteDetailsOf(entry)?.to;
    then = visitOf(entry)?.from ?? then;
    if (entry.type !== "message") continue;
    const { message } = entry;
    const named = directoryInPrompt(entry);
    if (named) return named;
    if (!hasAnswer && (message.role === "assistant" || isShownCommand(message))) implied = then;
    hasAnswer ||= message.role === "assistant";
  }
  return implied;
}

/** Counts the `!` commands that ran before the note was stored, as when a sandbox's extension took them over before us. */
function commandsSinceMove(ctx: ExtensionContext): number {
  let count = 0;
  for (const entry of newestFirst(ctx)) {
    const visit = visitOf(entry);
    if (visit && visit.from !== visit.to) return visit.to === ctx.cwd ? count : 0;
    if (entry.type !== "message") continue;
    if (entry.message.role !== "bashExecution") break;
    if (isShownCommand(entry.message)) count++;
  }
  return 0;
}
