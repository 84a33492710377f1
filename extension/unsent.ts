/**
 * Messages that must not be sent, because the session is not where they were meant for. pi sends those of its command
 * line, and those that were typed while it was busy, whatever became of the command before them.
 */

import { type ExtensionAPI, type ExtensionContext, parseArgs } from "@earendil-works/pi-coding-agent";
import { kept } from "./common/kept.ts";
import { tell } from "./notify.ts";
import type { Message } from "./phase.ts";
import { shared } from "./seat.ts";

type Gate =
  | { name: "open" }
  /** pi is about to open another session, which gets these. */
  | { name: "postponing"; messages: Message[] }
  /** In the terminal. What comes before the next key was written before the user could see the cause. */
  | { name: "shutUntilKey"; cause: string }
  /** In print and JSON mode. */
  | { name: "shutForGood" };

function state(): { gate: Gate } {
  return kept("gate", (): { gate: Gate } => ({ gate: { name: "open" } }));
}

export function isShutForGood(): boolean {
  return state().gate.name === "shutForGood";
}

/** pi runs its command line and exits. Without the helper's word, its flags have to tell. */
export function isOneRun(ctx: ExtensionContext): boolean {
  if (ctx.hasUI) return false;
  return shared().isCli ?? parseArgs(process.argv.slice(2)).messages.some((text) => text.startsWith("/c"));
}

/** Stops the messages that are already on their way. An RPC client has none: it sees the error, and decides. */
export function shutGate(ctx: ExtensionContext, cause: string): void {
  if (isOneRun(ctx)) {
    state().gate = { name: "shutForGood" };
    process.exitCode = 1;
  } else if (ctx.mode === "tui") {
    state().gate = { name: "shutUntilKey", cause };
    const stopListening = ctx.ui.onTerminalInput(() => {
      openGate();
      stopListening();
      return undefined;
    });
  }
}

export function postponeMessages(): void {
  state().gate = { name: "postponing", messages: [] };
}

/** Returns the messages that were postponed. */
export function openGate(): Message[] {
  const { gate } = state();
  state().gate = { name: "open" };
  return gate.name === "postponing" ? gate.messages : [];
}

/** Says whether the gate has taken this message or `/cwd` line. */
export function isStopped(ctx: ExtensionContext, message: Message): boolean {
  const { gate } = state();
  if (gate.name === "postponing") gate.messages.push(message);
  if (gate.name === "shutUntilKey") handBack(ctx, [message], gate.cause);
  return gate.name !== "open";
}

export function guardGate(pi: ExtensionAPI): void {
  // An extension can start a run without any input.
  pi.on("turn_start", (_event, ctx) => void (isShutForGood() && ctx.abort()));
  // pi drops the listener for keys with the session.
  pi.on("session_shutdown", () => void (state().gate.name === "shutUntilKey" && openGate()));
}

/** Puts messages into the editor, so that the user decides about them. */
export function handBack(ctx: ExtensionContext | undefined, messages: Message[], cause: string): void {
  if (messages.length === 0) return;
  const text = messages.map(textOf).join("\n\n");
  let where = "";
  try {
    if (ctx?.hasUI) {
      ctx.ui.setEditorText([ctx.ui.getEditorText(), text].filter(Boolean).join("\n\n"));
      where = ". It is back in the editor";
    }
  } catch {
    // The context has gone stale, so the notice is all that is left.
  }
  tell(ctx, [{ level: "error", text: `This was not sent, because ${cause}${where}:\n${text}` }]);
}

function textOf(message: Message): string {
  if (typeof message === "string") return message;
  return message.map((part) => (part.type === "text" ? part.text : "[an image, to be attached again]")).join("\n");
}
