/** Registration, and nothing else. */

import { type ExtensionAPI, VERSION } from "@earendil-works/pi-coding-agent";
import { guardAgentMoves } from "./agent-tool.ts";
import { PACKAGE_DIR } from "./binary.ts";
import { registerCache } from "./cache.ts";
import { registerCommand } from "./command.ts";
import { registerHistory } from "./history.ts";
import { registerLifecycle } from "./lifecycle.ts";
import { complaint, tell } from "./notify.ts";
import { takeRequest } from "./requests.ts";
import type { Instance } from "./seat.ts";
import { watchTraffic } from "./traffic.ts";

export function register(pi: ExtensionAPI): void {
  if (!(Number.parseInt(VERSION, 10) >= 1)) registerTooOld(pi);
  else if (!isSecondCopy(pi)) registerAll(pi);
}

function registerAll(pi: ExtensionAPI): void {
  const instance: Instance = {
    pi,
    traffic: watchTraffic(pi, () => instance.seat),
    onRequest: (request) => void takeRequest(instance, request),
  };
  guardAgentMoves(instance);
  registerLifecycle(instance);
  registerCommand(instance);
  registerHistory(pi);
  registerCache(pi);
}

function registerTooOld(pi: ExtensionAPI): void {
  const text = `pi-cwd needs pi 1.0 or later, and this is ${VERSION}\nhint: run \`pi update\``;
  pi.on("session_start", (_event, ctx) => tell(ctx, [complaint(text, "warning")]));
  pi.registerCommand("cwd", {
    description: "Needs pi 1.0 or later",
    handler: async (_text, ctx) => tell(ctx, [complaint(text)]),
  });
}

/** Installed twice, the command would become `/cwd:1` and `/cwd:2`. The first copy to load answers the call. */
function isSecondCopy(pi: ExtensionAPI): boolean {
  const answers: string[] = [];
  pi.events.emit("pi-cwd:roll-call", answers);
  if (answers.some((dir) => dir !== PACKAGE_DIR)) return true;
  pi.events.on("pi-cwd:roll-call", (list) => (list as string[]).push(PACKAGE_DIR));
  return false;
}
