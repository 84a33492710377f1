/** One move, as pi sees it: prepare, switch, then commit or abort. `lifecycle.ts` has the steps inside the switch. */

import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { lastRequestTokens, modelKeepsPrefix } from "./cache.ts";
import { capture, haveToolsChanged } from "./carry.ts";
import { ensureModelKeepsVariables, enterPendingDirectory } from "./follow.ts";
import type { Arrival, Decision, Notice, PiState } from "./generated/protocol.ts";
import { pinLeaf } from "./history.ts";
import { canWatchOpening, watchOpening } from "./internals/session-manager.ts";
import { complaint, inLines, refused, tell } from "./notify.ts";
import { expectModel, recoverModelAtStart } from "./outbox/lost-model.ts";
import { returnToEditor } from "./outbox/outbox.ts";
import type { FreshContext, Move } from "./phase.ts";
import { type Instance, type Seat, serialize, shared, stepOf } from "./seat.ts";

export type Go = Extract<Decision, { kind: "go" }> & { state: PiState; owedReply: string | null };

/** How much a move says that goes as expected. */
const MAX_LINES = 3;
const UPGRADE = "upgrade pi-cwd, or quit pi and use `pi-cwd mv`";

/** pi must be idle, and the phase `deciding`. Returns the new context and what to say, or throws with the session where it was. */
export async function move(
  instance: Instance,
  seat: Seat,
  ctx: ExtensionCommandContext,
  { request, unwritten, state, owedReply }: Go,
): Promise<{ fresh: FreshContext; notices: Notice[] }> {
  const { helper } = shared();
  const { machine } = seat;
  await ensureModelKeepsVariables(ctx, request.target);
  ensureCurrent(instance, seat);
  const { cwd: from, sessionManager: oldManager } = ctx;
  if (!canWatchOpening(oldManager)) throw refused("this pi opens sessions in a way that pi-cwd does not know", UPGRADE);
  if (oldManager.getLeafId() !== (oldManager.getEntries().at(-1)?.id ?? null)) pinLeaf(instance.pi);
  const queued = instance.messages.queued(ctx);

  const entries = unwritten ? serialize(oldManager) : [];
  const preparing = helper.call("prepare", { seat: seat.number, request, state, entries, owedReply });
  const choices = capture(instance.pi, ctx, seat);
  const prepared = await preparing;
  const move: Move = {
    prepared,
    oldManager,
    from,
    choices,
    keepsCache: state.keepsCache || prepared.keepCache,
    notices: [],
  };
  machine.enter({ name: "prepared", move });

  const fresh = await switchTo(instance, seat, ctx, move).catch(async (failure: unknown) => {
    machine.enter({ name: "aborting", move, cause: failure });
    const [now, step] = [machine.state, stepOf(seat)];
    if (now.name !== "aborting" || !step) throw failure;
    tell(seat.instance?.ctx, await helper.callWithRetry("abort", step).catch((error) => [complaint(error, "warning")]));
    throw now.cause;
  });

  machine.enter({ name: "arrived", move });
  move.notices.push(...enterPendingDirectory());
  if (!seat.instance) expectModel(seat, fresh, choices.model, choices.thinkingLevel);
  move.notices.push(...(await recoverModelAtStart(seat, fresh, seat.instance?.pi)));
  const step = stepOf(seat);
  const commit = step
    ? helper.callWithRetry("commit", { step, arrival: arrival(seat, move, fresh) })
    : Promise.resolve([]);
  const closing = await commit.catch((error) => [complaint(error, "warning")]);
  const astray: Notice = { level: "error", text: `${prepared.cwd} vanished during the move; pi is in ${fresh.cwd}` };
  const notices = [...(fresh.cwd === prepared.cwd ? prepared.notices : [astray]), ...move.notices, ...closing];
  notices.push(...returnToEditor(fresh, queued, "it was queued before the move", "warning"));
  shared().hasMoved = true;
  // What follows the arrival has something to say too.
  return { fresh, notices: inLines(request.afterArrival ? MAX_LINES - 1 : MAX_LINES, notices) };
}

/** The context of an instance that pi has shut down must not be used, even before it begins to throw. */
function ensureCurrent(instance: Instance, seat: Seat): void {
  if (seat.machine.state.name === "closed") throw new Error("pi left the session before it could be moved");
  if (seat.instance !== instance)
    throw refused("pi reloaded its extensions, so the session was not moved", "try again");
}

/** Throws unless pi ends up in the new file. */
async function switchTo(
  instance: Instance,
  seat: Seat,
  ctx: ExtensionCommandContext,
  move: Move,
): Promise<FreshContext> {
  ensureCurrent(instance, seat);
  let fresh: FreshContext | undefined;
  // A throw in here would end the TUI, so it does nothing that can.
  const withSession = async (replacement: FreshContext): Promise<void> => {
    fresh = replacement;
  };
  const onOpen = (manager: Move["oldManager"]): void => {
    // An extension may open the file too, to look at it. pi is the last to do so before it hands the session over.
    if (seat.machine.state.name === "prepared") move.newManager = manager;
  };
  await watchOpening(move.prepared, onOpen, () => ctx.switchSession(move.prepared.file, { withSession }));
  if (!fresh) throw new Error("another extension cancelled the move; nothing was changed");
  const manager = fresh.sessionManager;
  if (manager.getSessionId() !== move.oldManager.getSessionId() || manager.getSessionFile() !== move.prepared.file) {
    throw new Error("pi opened another session instead, so this one was not moved");
  }
  return fresh;
}

function arrival({ instance }: Seat, { choices, keepsCache }: Move, fresh: FreshContext): Arrival {
  return {
    extensionLoaded: instance !== undefined,
    trusted: fresh.isProjectTrusted(),
    tokens: lastRequestTokens(fresh),
    toolsChanged: instance !== undefined && haveToolsChanged(instance.pi, choices, "exceptLate"),
    keepsCache: instance !== undefined && keepsCache,
    modelKeepsPrefix: modelKeepsPrefix(fresh),
  };
}
