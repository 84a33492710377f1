/**
 * The `/cwd` command and its alias `/cd`. Every move runs through it, whoever asked, because only a command may switch
 * sessions.
 */

import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { PiCwdError } from "../common/binary.ts";
import { followSession } from "../environment/follow.ts";
import { MOVED_EVENT, type MovedEvent } from "../events.ts";
import type { Asker, Decision, Failure, Notice, PiState, Reply, Request } from "../generated/protocol.ts";
import { waitForUserBash } from "../internals/user-bash.ts";
import { abandonRequest, decide, piState } from "../move/decide.ts";
import { moveSession } from "../move/move.ts";
import { waitForOtherSwitch } from "../move/other-switch.ts";
import { errorNotice, toFailure } from "../notices/errors.ts";
import { notify } from "../notices/notify.ts";
import { returnToEditor, sendHeld } from "../outbox/outbox.ts";
import { tellModel } from "../prompt/model-note.ts";
import { closeSeat } from "../seat/close.ts";
import { COMMAND_DESCRIPTION, commandName } from "../seat/command-name.ts";
import type { FreshContext, WaitingMove } from "../seat/phase.ts";
import type { Instance, Seat } from "../seat/seat.ts";
import {
  busyFailure,
  dropWaitingMove,
  RUN_WAITING_FLAG,
  reportOutcome,
  startWaitingMove,
} from "../seat/waiting-move.ts";
import { openMeantSession } from "./continue-latest.ts";
import { openSession } from "./open-session.ts";
import { stopPendingMessages } from "./stop-messages.ts";

const ALIAS_DESCRIPTION = "The same as /cwd";
const NOT_MOVED = "the /cwd before it did not succeed";

/** The conversation that pi opens once the command has ended. That clears the screen, so `moveNotices` are shown afterwards. */
type SessionToOpen = Extract<Decision, { kind: "open" }> & { moveNotices: Notice[] };

type CommandResult =
  | { status: "moved"; fresh: FreshContext; from: string; by: Asker; hasFailedLater: boolean; toOpen?: SessionToOpen }
  | { status: "unchanged"; toOpen?: SessionToOpen }
  | { status: "declined" }
  | { status: "failed"; error: Failure };

export function registerCommand(instance: Instance): void {
  instance.pi.registerCommand("cwd", {
    description: COMMAND_DESCRIPTION,
    handler: (text, ctx) => runCommand(instance, text, ctx),
  });
  // Inside this event pi defers the command, and awaits it: print mode would otherwise exit first.
  instance.pi.on("agent_settled", () => startWaitingMove(instance));
}

/** Registers `/cd` unless another extension has it, and says whether it is ours. Call it once every extension has loaded. */
export function registerAlias(instance: Instance): boolean {
  const taken = instance.pi.getCommands().find(({ name }) => name === "cd" || name.startsWith("cd:"));
  if (taken) return taken.description === ALIAS_DESCRIPTION;
  instance.pi.registerCommand("cd", {
    description: ALIAS_DESCRIPTION,
    handler: (text, ctx) => runCommand(instance, text, ctx),
  });
  return true;
}

async function runCommand(instance: Instance, text: string, ctx: ExtensionCommandContext): Promise<void> {
  const { seat } = instance;
  if (!seat) return notify(ctx, [errorNotice("/cwd needs a session that has started")]);
  const { machine, meantFile } = seat;
  if (text === RUN_WAITING_FLAG && meantFile) {
    seat.meantFile = undefined;
    return openMeantSession(seat, ctx, meantFile);
  }
  if (text === RUN_WAITING_FLAG && machine.state.waiting) {
    // If something else has begun meanwhile, the move is started again when that is over.
    const waiting = machine.enter({ name: "deciding" }) && machine.setWaiting(undefined);
    if (waiting) await runWaitingMove(instance, seat, ctx, waiting);
    return;
  }
  // pi does not say who sent a command.
  if (!machine.isBusy && seat.outbox.intercept(ctx, `/${commandName(instance)} ${text}`, "interactive")) return;
  if (machine.state.name === "otherSwitch") await waitForOtherSwitch(seat);
  if (!machine.enter({ name: "deciding" })) return notify(ctx, [errorNotice(new PiCwdError(busyFailure(seat)))]);
  const { cwd } = ctx;
  const result = await tryRequest(instance, seat, ctx, { line: { text, by: "user", keepCache: false } });
  if (result.status === "declined") notify(ctx, [{ level: "info", text: `Stayed in ${cwd}` }]);
  finishCommand(seat, ctx, result);
  if (!hasSucceeded(result)) stopPendingMessages(seat, contextAfter(seat, ctx, result), NOT_MOVED);
  if ("toOpen" in result) await openChosenSession(seat, result.status === "moved" ? result.fresh : ctx, result.toOpen);
  startWaitingMove(seat.instance);
}

async function openChosenSession(
  seat: Seat,
  ctx: ExtensionCommandContext,
  { file, notices, moveNotices }: SessionToOpen,
): Promise<void> {
  const opened = await openSession(seat, ctx, file, "the conversation could not be opened");
  notify(opened ?? ctx, opened ? [...moveNotices, ...notices] : moveNotices);
}

async function runWaitingMove(
  instance: Instance,
  seat: Seat,
  ctx: ExtensionCommandContext,
  waiting: WaitingMove,
): Promise<void> {
  const result = await tryRequest(instance, seat, ctx, waiting.request, waiting);
  finishCommand(seat, ctx, result);
  startWaitingMove(seat.instance);
  reportOutcome(waiting, replyFor(result));
  if (waiting.by === "agent") await continueAgentRun(instance, seat, ctx, result);
}

/** Decides on a request and carries it out. It never throws. Without `waiting`, the user typed the command. */
async function tryRequest(
  instance: Instance,
  seat: Seat,
  ctx: ExtensionCommandContext,
  asked: Request,
  waiting?: WaitingMove,
): Promise<CommandResult> {
  const owedReply = waiting?.by === "shell" ? waiting.owedReply : null;
  let state: PiState | undefined;
  let decided: Request | null = null;
  seat.outbox.hold();
  try {
    if (waiting) await waitForUserBash(ctx).then(() => ctx.waitForIdle());
    const from = ctx.cwd;
    state = piState(ctx);
    const decision = await decide(ctx, seat, state, asked, owedReply);
    if (!decision) return { status: "declined" };
    if (decision.kind === "open") return { status: "unchanged", toOpen: { ...decision, moveNotices: [] } };
    if (decision.kind !== "go") {
      const repairs = decision.kind === "stay" ? await followSession(ctx, from, from, "now") : [];
      await notifyUserAndModel(seat, ctx, waiting ? repairs : [...decision.notices, ...repairs]);
      return { status: "unchanged" };
    }
    const { request } = decision;
    decided = { move: request };
    dropWaitingMove(seat, "the user moved the session first");
    if (!waiting && !ctx.isIdle()) ctx.abort();
    await ctx.waitForIdle();
    const { fresh, notices } = await moveSession(instance, seat, ctx, { ...decision, state, owedReply });
    const moved = { status: "moved", from, by: request.by, fresh } as const;
    const next = await runAfterArrival(fresh, seat, request.afterArrival);
    if (next.kind === "open") return { ...moved, hasFailedLater: false, toOpen: { ...next, moveNotices: notices } };
    notices.push(...next.notices);
    await notifyUserAndModel(seat, fresh, notices);
    return { ...moved, hasFailedLater: notices.some(({ level }) => level === "error") };
  } catch (error) {
    if (state) await abandonRequest(seat.instance?.ctx ?? ctx, seat, state, decided);
    return { status: "failed", error: toFailure(error) };
  }
}

/** Runs what follows a move, such as the removal of a worktree. The move stands even if that fails. */
async function runAfterArrival(
  fresh: FreshContext,
  seat: Seat,
  request: Request | null,
): Promise<Extract<Decision, { notices: Notice[] }>> {
  try {
    const decision = request && (await decide(fresh, seat, piState(fresh), request));
    return decision && decision.kind !== "go" ? decision : { kind: "say", notices: [] };
  } catch (error) {
    return { kind: "say", notices: [errorNotice(error)] };
  }
}

async function notifyUserAndModel({ instance }: Seat, ctx: ExtensionContext, notices: Notice[]): Promise<void> {
  notify(ctx, notices);
  for (const { text, forModel } of notices) if (forModel && instance) await tellModel(instance.pi, ctx, text);
}

/** Ends the phase, and sends the input that was held on to wherever the session is. */
function finishCommand(seat: Seat, ctx: ExtensionCommandContext, result: CommandResult): void {
  const showError = (error: unknown): void => notify(seat.instance?.ctx ?? ctx, [errorNotice(error)]);
  if (result.status === "failed") showError(new PiCwdError(result.error));
  // pi left the session in the middle of the move, and did not come to the new file.
  const isOrphaned = result.status === "failed" && typeof seat.successor === "string";
  if (isOrphaned) void closeSeat(seat, null);
  else seat.machine.enter({ name: "idle" });

  const pi = seat.instance?.pi;
  if (result.status === "moved")
    pi?.events.emit(MOVED_EVENT, { from: result.from, to: seat.lease.cwd, by: result.by } satisfies MovedEvent);
  const fresh = result.status === "moved" ? result.fresh : undefined;
  const [held, sender] = ["toOpen" in result ? [] : seat.outbox.release(), fresh ?? pi];
  if (sender && hasSucceeded(result)) {
    sendHeld(sender, held, showError);
  } else {
    const current = contextAfter(seat, ctx, result);
    notify(current, returnToEditor(current, held, NOT_MOVED));
  }
  seat.machine.reportEnd(fresh);
}

function hasSucceeded(result: CommandResult): boolean {
  return result.status === "unchanged" || (result.status === "moved" && !result.hasFailedLater);
}

function contextAfter(seat: Seat, ctx: ExtensionContext, result: CommandResult): ExtensionContext {
  return result.status === "moved" ? result.fresh : (seat.instance?.ctx ?? ctx);
}

function replyFor(result: CommandResult): Reply {
  if (result.status === "moved") return { status: "moved", file: result.fresh.sessionManager.getSessionFile() ?? "" };
  if (result.status === "failed") return result;
  if (result.status === "unchanged") return { status: "unchanged" };
  return { status: "failed", error: { code: "REFUSED", message: "the user declined the move" } };
}

/** Tells the agent how its move went, and waits for the run that follows: print mode would exit otherwise. */
async function continueAgentRun(
  instance: Instance,
  seat: Seat,
  ctx: ExtensionCommandContext,
  result: CommandResult,
): Promise<void> {
  // A user message, because for a custom one pi 1.0 starts the run with the old directory's system prompt.
  if (result.status === "moved")
    return result.fresh.sendUserMessage("[pi-cwd] Continue with the task.", { deliverAs: "followUp" });
  if (seat.instance !== instance) return;
  const outcome = replyFor(result);
  const cause = outcome.status === "failed" ? `The move failed: ${outcome.error.message}. ` : "";
  const content = `${cause}You are still in ${ctx.cwd}. Continue with the task.`;
  instance.pi.sendMessage(
    { customType: "pi-cwd-stayed", content, display: false },
    { triggerTurn: true, deliverAs: "followUp" },
  );
  await ctx.waitForIdle();
}
