/** Tracks the agent's run and the messages that pi has queued behind it, which a switch would lose. pi has no API that lists them. */

import type { ExtensionAPI, ExtensionContext, InputEvent } from "@earendil-works/pi-coding-agent";

export interface MessagesInFlight {
  isRunning(): boolean;
  /** Call for each message that goes on to pi. */
  noteInput(event: InputEvent, ctx: ExtensionContext): void;
  /** Messages that wait behind a run. The TUI has none after an abort: it puts them back in the editor. */
  queued(ctx: ExtensionContext): string[];
}

export function trackMessages(pi: ExtensionAPI): MessagesInFlight {
  let running = false;
  let queued: string[] = [];

  pi.on("agent_start", () => {
    running = true;
  });
  pi.on("agent_settled", () => {
    running = false;
  });
  pi.on("message_start", ({ message }) => {
    if (message.role !== "user" || queued.length === 0) return;
    const [first] = typeof message.content === "string" ? [{ text: message.content }] : message.content;
    const delivered = queued.indexOf(first && "text" in first ? first.text : "");
    if (delivered >= 0) queued.splice(delivered, 1);
  });

  return {
    isRunning: () => running,
    noteInput(event, ctx) {
      if (!ctx.hasPendingMessages()) queued = [];
      if (event.streamingBehavior) queued.push(event.text);
    },
    queued: (ctx) => (ctx.hasPendingMessages() ? queued : []),
  };
}
