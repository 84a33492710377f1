/** What is in flight in a session and would be lost in a switch. pi has no API that lists it. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Seat } from "./seat.ts";

export type Message = Parameters<ExtensionAPI["sendUserMessage"]>[0];

export interface Traffic {
  isRunning(): boolean;
  /** An estimate: commands started, less results recorded. */
  isBashRunning(ctx: ExtensionContext): boolean;
  /** Messages that wait behind a run. The TUI has none after an abort: it puts them back in the editor. */
  queued(ctx: ExtensionContext): string[];
}

export function watchTraffic(pi: ExtensionAPI, seat: () => Seat | undefined): Traffic {
  let running = false;
  let queued: string[] = [];
  let bashExpected: number | undefined;
  const bashRecorded = (ctx: ExtensionContext): number =>
    ctx.sessionManager
      .getEntries()
      .filter((entry) => entry.type === "message" && entry.message.role === "bashExecution").length;

  pi.on("agent_start", () => {
    running = true;
  });
  pi.on("agent_settled", () => {
    running = false;
  });
  pi.on("user_bash", (_event, ctx) => {
    bashExpected = (bashExpected ?? bashRecorded(ctx)) + 1;
  });
  pi.on("input", (event, ctx) => {
    const moving = seat();
    if (moving?.busy) {
      moving.held.push([{ type: "text", text: event.text }, ...(event.images ?? [])]);
      return { action: "handled" };
    }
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
    isBashRunning: (ctx) => bashExpected !== undefined && bashRecorded(ctx) < bashExpected,
    queued: (ctx) => (ctx.hasPendingMessages() ? queued : []),
  };
}
