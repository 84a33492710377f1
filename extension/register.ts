/** The extension's entry point, from which the bundle is built. It registers the command and the event handlers. */

import { type ExtensionAPI, VERSION } from "@earendil-works/pi-coding-agent";
import { registerCommand } from "./command/command.ts";
import { registerInput } from "./command/input.ts";
import { PACKAGE_DIR, putBinaryOnPath } from "./common/binary.ts";
import { enterPendingDirectory } from "./environment/follow.ts";
import { inheritVariables } from "./environment/variables.ts";
import { trackUserBash } from "./internals/user-bash.ts";
import { registerSessionEvents } from "./lifecycle/session-events.ts";
import { registerTrust } from "./lifecycle/trust.ts";
import { detectDeletedDirectory, trackDialogs, trackSubagent } from "./lifecycle/watchers.ts";
import { prepareArrivals } from "./move/hand-over.ts";
import { errorNotice, refusalError } from "./notices/errors.ts";
import { notify } from "./notices/notify.ts";
import { trackMessages } from "./outbox/queued.ts";
import { registerCache } from "./prompt/cache.ts";
import { registerEditGuard } from "./prompt/edit-guard.ts";
import { registerModelNote } from "./prompt/model-note.ts";
import { guardAgentMoves } from "./requests/agent-tool.ts";
import { registerMoveEvent } from "./requests/from-extension.ts";
import { handleShellEvent } from "./requests/from-shell.ts";
import { startHelper } from "./seat/pi-process.ts";
import type { Instance } from "./seat/seat.ts";
import { registerEntries } from "./session/entries.ts";

export async function register(pi: ExtensionAPI): Promise<void> {
  if (!(Number.parseInt(VERSION, 10) >= 1)) registerTooOld(pi);
  else if (!isSecondCopy(pi)) await registerAll(pi);
}

async function registerAll(pi: ExtensionAPI): Promise<void> {
  inheritVariables();
  // The helper starts first, so that it sees whether the user's own PATH has the command.
  startHelper();
  putBinaryOnPath();
  // The old session's extensions are gone now, and those that load after us should see the new directory.
  notify(undefined, enterPendingDirectory());
  const instance: Instance = {
    pi,
    messages: trackMessages(pi),
    onShellEvent: (event) => void handleShellEvent(instance, event),
  };
  registerInput(instance);
  trackUserBash(pi);
  guardAgentMoves(instance);
  registerSessionEvents(instance);
  detectDeletedDirectory(instance);
  trackDialogs(instance);
  trackSubagent(instance);
  registerTrust(pi);
  registerCommand(instance);
  registerMoveEvent(instance);
  registerEntries(pi);
  registerModelNote(pi);
  registerEditGuard(pi);
  registerCache(pi);
  await prepareArrivals();
}

function registerTooOld(pi: ExtensionAPI): void {
  const cause = refusalError(`pi-cwd needs pi 1.0 or later, and this is ${VERSION}`, "run `pi update`");
  pi.on("session_start", (_event, ctx) => notify(ctx, [errorNotice(cause, "warning")]));
  pi.registerCommand("cwd", {
    description: "Needs pi 1.0 or later",
    handler: async (_text, ctx) => notify(ctx, [errorNotice(cause)]),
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
