/** `/scratch` takes the session to a new temporary directory, by asking pi-cwd to move it. */

import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { MovedEvent, MoveEvent } from "pi-cwd/events";

export default function (pi: ExtensionAPI): void {
  pi.registerCommand("scratch", {
    description: "Go on in a new temporary directory",
    // Waiting for the outcome keeps pi's print mode from exiting first. pi-cwd itself shows any error.
    handler: () =>
      new Promise((resolve) => {
        const request: MoveEvent = { path: join(tmpdir(), `scratch-${randomUUID()}`), done: () => resolve() };
        pi.events.emit("pi-cwd:move", request);
      }),
  });

  // pi loads every extension again in the target, so it is the new instance that hears of the move.
  let context: ExtensionContext | undefined;
  pi.on("session_start", (_event, ctx) => {
    context = ctx;
  });
  pi.events.on("pi-cwd:moved", (data) => {
    const { to } = data as MovedEvent;
    if (basename(to).startsWith("scratch-")) context?.ui.setStatus("scratch", "Scratch space is ready");
  });
}
