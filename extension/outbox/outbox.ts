/**
 * Decides whether a message goes to the model now, later or not at all. pi sends the messages of its command line, and
 * those that were typed while it was busy, whatever became of the `/cwd` before them. Each session has one outbox.
 *
 *     open → holding → open
 *               └ the move fails → returning → open, at the next key
 *                                └ closed, in print and JSON mode
 */

import type { ExtensionAPI, ExtensionContext, InputSource } from "@earendil-works/pi-coding-agent";
import type { Notice } from "../generated/protocol.ts";
import { notify } from "../notices/notify.ts";

export type Message = Parameters<ExtensionAPI["sendUserMessage"]>[0];

type OutboxState =
  | { name: "open" }
  /** The session is being moved, or pi is about to open the one that these are meant for. */
  | { name: "holding"; messages: Message[] }
  /** Whatever comes from the user before the next key was written before the user could see `cause`. */
  | { name: "returning"; cause: string }
  | { name: "closed" };

export class Outbox {
  #state: OutboxState = { name: "open" };

  get isClosed(): boolean {
    return this.#state.name === "closed";
  }

  /** Says whether the outbox has taken the message, so that pi must not send it. */
  intercept(ctx: ExtensionContext, message: Message, source: InputSource): boolean {
    const state = this.#state;
    // pi queues no message of an extension, so one that comes now did not wait for the move.
    if (state.name === "open" || (state.name === "returning" && source === "extension")) return false;
    if (state.name === "holding") state.messages.push(message);
    if (state.name === "returning") notify(ctx, returnToEditor(ctx, [message], state.cause));
    return true;
  }

  hold(): void {
    if (this.#state.name !== "holding" && !this.isClosed) this.#state = { name: "holding", messages: [] };
  }

  /** Ends the holding, and returns the messages for the caller to send or to return to the editor. */
  release(): Message[] {
    const state = this.#state;
    if (state.name !== "holding") return [];
    this.#state = { name: "open" };
    return state.messages;
  }

  returnUntilKey(ctx: ExtensionContext, cause: string): void {
    const stopListening = ctx.ui.onTerminalInput(() => {
      this.stopReturning();
      stopListening();
      return undefined;
    });
    this.#state = { name: "returning", cause };
  }

  stopReturning(): void {
    if (this.#state.name === "returning") this.#state = { name: "open" };
  }

  close(): void {
    this.#state = { name: "closed" };
  }
}

/** Sends the messages that were held, in order. `sender` is an extension's `pi`, or the context that a switch gives. */
export function sendHeld(
  sender: { sendUserMessage(...args: Parameters<ExtensionAPI["sendUserMessage"]>): unknown },
  messages: Message[],
  onError: (error: unknown) => void,
): void {
  for (const message of messages) {
    const sending = sender.sendUserMessage(message, { deliverAs: "followUp", expandPromptTemplates: true });
    Promise.resolve(sending).catch(onError);
  }
}

/** Puts messages into the editor, so that the user decides about them. Returns the notice that says so, if there are any. */
export function returnToEditor(
  ctx: ExtensionContext,
  messages: Message[],
  cause: string,
  level: Notice["level"] = "error",
): Notice[] {
  if (messages.length === 0) return [];
  const text = messages.map(textOf).join("\n\n");
  let where = "";
  try {
    if (ctx.hasUI) {
      ctx.ui.setEditorText([ctx.ui.getEditorText(), text].filter(Boolean).join("\n\n"));
      where = ". It is back in the editor";
    }
  } catch {
    // The context has gone stale, so the notice is all that is left.
  }
  return [{ level, text: `This was not sent, because ${cause}${where}:\n${text}` }];
}

function textOf(message: Message): string {
  if (typeof message === "string") return message;
  return message.map((part) => (part.type === "text" ? part.text : "[an image, to be attached again]")).join("\n");
}
