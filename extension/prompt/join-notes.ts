/**
 * Joins each stored note about a move to the user message that follows it, before a request is sent. The result depends
 * on the messages alone, so it is the same on every turn and after a restart.
 */

import { type ContextWithSystemEvent, convertToLlm, type SessionEntry } from "@earendil-works/pi-coding-agent";
import { NOTE_TYPE } from "../session/entries.ts";

export type Messages = ContextWithSystemEvent["messages"];

export interface NoteDetails {
  /** A note of version 1 is sent as a message of its own, as it always was: joining it would change the prefix. */
  version: 1 | 2;
  from?: string;
  to?: string;
  /** How many `!` commands are stored before the note, but ran after the move. */
  lateBy?: number;
}

export function isShownCommand(message: Messages[number]): boolean {
  return message.role === "bashExecution" && !message.excludeFromContext;
}

/** Whether this message or entry is a note that {@link joinNotes} joins to what follows it. */
export function isJoinedNote(item: Messages[number] | SessionEntry): boolean {
  return (
    "customType" in item && item.customType === NOTE_TYPE && "details" in item && noteDetailsOf(item)?.version === 2
  );
}

export function noteDetailsOf({ details }: { details?: unknown }): NoteDetails | undefined {
  return details as NoteDetails | undefined;
}

/** Some chat templates reject two user messages in a row, so a note becomes the start of the next one. */
export function joinNotes(messages: Messages): Messages {
  const joined: Messages = [];
  const waiting: string[] = [];
  for (const message of inChronologicalOrder(messages)) {
    if (message.role === "custom" && isJoinedNote(message) && typeof message.content === "string") {
      waiting.push(message.content);
      continue;
    }
    const [sent] = waiting.length > 0 ? convertToLlm([message]) : [];
    if (!sent || sent.role === "system") joined.push(message);
    else if (sent.role === "user") joined.push(prependNotes(waiting.splice(0), sent));
    else joined.push(prependNotes(waiting.splice(0), EMPTY_MESSAGE), message);
  }
  return waiting.length > 0 ? [...joined, prependNotes(waiting, EMPTY_MESSAGE)] : joined;
}

type UserMessage = Extract<Messages[number], { role: "user" }>;
const EMPTY_MESSAGE: UserMessage = { role: "user", content: [], timestamp: 0 };

/** The result has one text where `message` had one, since a server may put nothing between two. */
function prependNotes(notes: string[], message: UserMessage): UserMessage {
  const { content } = message;
  const parts = typeof content === "string" ? [{ type: "text" as const, text: content }] : [...content];
  const texts = parts[0]?.type === "text" ? [...notes, parts[0].text] : notes;
  return {
    ...message,
    content: [{ type: "text", text: texts.join("\n\n") }, ...parts.slice(texts.length - notes.length)],
  };
}

function inChronologicalOrder(messages: Messages): Messages {
  const ordered: Messages = [];
  for (const message of messages) {
    let place = ordered.length;
    const lateBy = message.role === "custom" && isJoinedNote(message) ? noteDetailsOf(message)?.lateBy : 0;
    for (let passed = 0; passed < (lateBy ?? 0); ) {
      const before = ordered[place - 1];
      // A compaction may have taken some of the commands.
      if (before?.role !== "bashExecution" && before?.role !== "custom") break;
      if (isShownCommand(before)) passed++;
      place--;
    }
    ordered.splice(place, 0, message);
  }
  return ordered;
}
