/** What is in flight in a session and would be lost in a switch. pi has no API that lists it. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Message } from "./phase.ts";

export interface MessagesInFlight {
  isRunning(): boolean;
  /** Messages that wait behind a run. The TUI has none after an abort: it puts them back in the editor. */
  queued(ctx: ExtensionContext): string[];
}

/** `hold` is offered each message, and says whether it keeps that for later. */
export function watchMessages(pi: ExtensionAPI, hold: (message: Message) => boolean): MessagesInFlight {
  let running = false;
  let queued: string[] = [];

  pi.on("agent_start", () => {
    running = true;
  });
  pi.on("agent_settled", () => {
    running = false;
  });
  pi.on("input", (event, ctx) => {
    if (hold(event.images?.length ? [{ type: "text", text: event.text }, ...event.images] : event.text))
      return { action: "handled" };
    if (!ctx.hasPendingMessages()) queued = [];
    if (event.streamingBehavior) queued.push(event.text);
    return { action: "continue" };
  });
  pi.on("message_start", ({ message }) => {
    if (message.role !== "user" || queued.length === 0) return;
    const [first] = typeof message.content === "string" ? [{ text: message.content }] : message.content;
    const delivered = queued.indexOf(first && "text" in first ? first.text : "");
    if (delivered >= 0) queued.splice(delivered, 1);
  });

  return {
    isRunning: () => running,
    queued: (ctx) => (ctx.hasPendingMessages() ? queued : []),
  };
}
