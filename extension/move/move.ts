/**
 * Runs one move: prepares the copy, has pi switch to it, then commits or aborts. `hand-over.ts` has the steps inside
 * the switch.
 */

import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { ensureVariablesCanFollow, enterPendingDirectory } from "../environment/follow.ts";
import type { Arrival, Decision, Notice, PiState } from "../generated/protocol.ts";
import { canWatchOpening, watchOpening } from "../internals/session-manager.ts";
import { errorNotice, refusalError } from "../notices/errors.ts";
import { notify } from "../notices/notify.ts";
import { fitIntoLines } from "../notices/text.ts";
import { expectModel, recoverModelAtStart } from "../outbox/lost-model.ts";
import { returnToEditor } from "../outbox/outbox.ts";
import { lastRequestTokens, modelKeepsPrefix } from "../prompt/cache.ts";
import { captureChoices, haveToolsChanged } from "../seat/choices.ts";
import type { FreshContext, Move } from "../seat/phase.ts";
import { piProcess } from "../seat/pi-process.ts";
import { type Instance, moveStepOf, type Seat, serializeEntries } from "../seat/seat.ts";
import { pinLeaf } from "../session/entries.ts";

export type ApprovedMove = Extract<Decision, { kind: "go" }> & { state: PiState; owedReply: string | null };

/** The most lines that a move prints if all goes as expected. */
const MAX_LINES = 3;
const UPGRADE_HINT = "upgrade pi-cwd, or quit pi and use `pi-cwd mv`";

/** pi must be idle, and the phase `deciding`. Returns the new context and what to say, or throws with the session where it was. */
export async function moveSession(
  instance: Instance,
  seat: Seat,
  ctx: ExtensionCommandContext,
  { request, unwritten, state, owedReply }: ApprovedMove,
): Promise<{ fresh: FreshContext; notices: Notice[] }> {
  const { helper } = piProcess();
  const { machine } = seat;
  await ensureVariablesCanFollow(ctx, request.target);
  ensureCurrent(instance, seat);
  const { cwd: from, sessionManager: oldManager } = ctx;
  if (!canWatchOpening(oldManager))
    throw refusalError("this pi opens sessions in a way that pi-cwd does not know", UPGRADE_HINT);
  if (oldManager.getLeafId() !== (oldManager.getEntries().at(-1)?.id ?? null)) pinLeaf(instance.pi);
  const queued = instance.messages.queued(ctx);

  const entries = unwritten ? serializeEntries(oldManager) : [];
  const preparing = helper.call("prepare", { seat: seat.number, request, state, entries, owedReply });
  const choices = captureChoices(instance.pi, ctx, seat);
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
    const [now, step] = [machine.state, moveStepOf(seat)];
    if (now.name !== "aborting" || !step) throw failure;
    notify(
      seat.instance?.ctx,
      await helper.callWithRetry("abort", step).catch((error) => [errorNotice(error, "warning")]),
    );
    throw now.cause;
  });

  machine.enter({ name: "arrived", move });
  move.notices.push(...enterPendingDirectory());
  if (!seat.instance) expectModel(seat, fresh, choices.model, choices.thinkingLevel);
  move.notices.push(...(await recoverModelAtStart(seat, fresh, seat.instance?.pi)));
  const step = moveStepOf(seat);
  const commit = step
    ? helper.callWithRetry("commit", { step, arrival: describeArrival(seat, move, fresh) })
    : Promise.resolve([]);
  const closing = await commit.catch((error) => [errorNotice(error, "warning")]);
  const targetVanished: Notice = {
    level: "error",
    text: `${prepared.cwd} vanished during the move; pi is in ${fresh.cwd}`,
  };
  const notices = [...(fresh.cwd === prepared.cwd ? prepared.notices : [targetVanished]), ...move.notices, ...closing];
  notices.push(...returnToEditor(fresh, queued, "it was queued before the move", "warning"));
  piProcess().hasMoved = true;
  // What follows the arrival has something to say too.
  return { fresh, notices: fitIntoLines(request.afterArrival ? MAX_LINES - 1 : MAX_LINES, notices) };
}

/** The context of an instance that pi has shut down must not be used, even before it begins to throw. */
function ensureCurrent(instance: Instance, seat: Seat): void {
  if (seat.machine.state.name === "closed") throw new Error("pi left the session before it could be moved");
  if (seat.instance !== instance)
    throw refusalError("pi reloaded its extensions, so the session was not moved", "try again");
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

function describeArrival({ instance }: Seat, { choices, keepsCache }: Move, fresh: FreshContext): Arrival {
  return {
    extensionLoaded: instance !== undefined,
    trusted: fresh.isProjectTrusted(),
    tokens: lastRequestTokens(fresh),
    toolsChanged: instance !== undefined && haveToolsChanged(instance.pi, choices, "exceptMcp"),
    keepsCache: instance !== undefined && keepsCache,
    modelKeepsPrefix: modelKeepsPrefix(fresh),
  };
}
