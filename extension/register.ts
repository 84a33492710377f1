/** Registration, and nothing else. */

import { type ExtensionAPI, VERSION } from "@earendil-works/pi-coding-agent";
import { guardAgentMoves } from "./agent-tool.ts";
import { registerCache } from "./cache.ts";
import { registerCommand } from "./command.ts";
import { PACKAGE_DIR, putBinaryOnPath } from "./common/binary.ts";
import { guardEdits } from "./edit-guard.ts";
import { takeEventRequests } from "./event-requests.ts";
import { enterPendingDirectory } from "./follow.ts";
import { registerHistory } from "./history.ts";
import { watchUserBash } from "./internals/user-bash.ts";
import { prepareArrivals, registerLifecycle } from "./lifecycle.ts";
import { registerModelNote } from "./model-note.ts";
import { complaint, refused, tell } from "./notify.ts";
import { registerOutbox } from "./outbox/input.ts";
import { watchMessages } from "./outbox/queued.ts";
import { takeShellEvent } from "./requests.ts";
import { type Instance, startHelper } from "./seat.ts";
import { answerTrust } from "./trust.ts";
import { inheritVariables } from "./variables.ts";
import { watchDirectory, watchQuestions, watchSubagent } from "./watch.ts";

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
  tell(undefined, enterPendingDirectory());
  const instance: Instance = {
    pi,
    messages: watchMessages(pi),
    onShellEvent: (event) => void takeShellEvent(instance, event),
  };
  registerOutbox(instance);
  watchUserBash(pi);
  guardAgentMoves(instance);
  registerLifecycle(instance);
  watchDirectory(instance);
  watchQuestions(instance);
  watchSubagent(instance);
  answerTrust(pi);
  registerCommand(instance);
  takeEventRequests(instance);
  registerHistory(pi);
  registerModelNote(pi);
  guardEdits(pi);
  registerCache(pi);
  await prepareArrivals();
}

function registerTooOld(pi: ExtensionAPI): void {
  const cause = refused(`pi-cwd needs pi 1.0 or later, and this is ${VERSION}`, "run `pi update`");
  pi.on("session_start", (_event, ctx) => tell(ctx, [complaint(cause, "warning")]));
  pi.registerCommand("cwd", {
    description: "Needs pi 1.0 or later",
    handler: async (_text, ctx) => tell(ctx, [complaint(cause)]),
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
