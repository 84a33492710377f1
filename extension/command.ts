/** `/cwd`, which runs every move from its decision to its end. */

import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { PiCwdError } from "./common/binary.ts";
import { abandon, decide, piState } from "./decide.ts";
import { MOVED_EVENT, type MovedEvent } from "./events.ts";
import { follow } from "./follow.ts";
import type { Asker, Decision, Failure, Notice, PiState, Reply, Request } from "./generated/protocol.ts";
import { letBashEnd } from "./internals/user-bash.ts";
import { closeSeat } from "./leave.ts";
import { tellModel } from "./model-note.ts";
import { move } from "./move.ts";
import { openMeantSession } from "./moved-away.ts";
import { complaint, describe, tell } from "./notify.ts";
import { openSession } from "./open-session.ts";
import { otherSwitchOver } from "./other-switch.ts";
import { returnToEditor } from "./outbox/outbox.ts";
import { stopPendingMessages } from "./outbox/stop.ts";
import type { FreshContext, Waiting } from "./phase.ts";
import type { Instance, Seat } from "./seat.ts";
import { busy, commandName, DESCRIPTION, dropWaiting, RUN_WAITING, report, startWaitingMove } from "./waiting.ts";

const ALIAS_DESCRIPTION = "The same as /cwd";
const NOT_MOVED = "the /cwd before it did not succeed";

/** The conversation that pi opens once the command has ended. That clears the screen, so `ofMove` is said afterwards. */
type ToOpen = Extract<Decision, { kind: "open" }> & { ofMove: Notice[] };

type Ending =
  | { status: "moved"; fresh: FreshContext; from: string; by: Asker; hasFailedLater: boolean; toOpen?: ToOpen }
  | { status: "unchanged"; toOpen?: ToOpen }
  | { status: "declined" }
  | { status: "failed"; error: Failure };

export function registerCommand(instance: Instance): void {
  instance.pi.registerCommand("cwd", { description: DESCRIPTION, handler: (text, ctx) => handle(instance, text, ctx) });
  // Inside this event pi defers the command, and awaits it: print mode would otherwise exit first.
  instance.pi.on("agent_settled", () => startWaitingMove(instance));
}

/** Call once every extension has loaded. Says whether `/cd` is ours. pi's own commands go before any extension's. */
export function registerAlias(instance: Instance): boolean {
  const taken = instance.pi.getCommands().find(({ name }) => name === "cd" || name.startsWith("cd:"));
  if (taken) return taken.description === ALIAS_DESCRIPTION;
  instance.pi.registerCommand("cd", {
    description: ALIAS_DESCRIPTION,
    handler: (text, ctx) => handle(instance, text, ctx),
  });
  return true;
}

async function handle(instance: Instance, text: string, ctx: ExtensionCommandContext): Promise<void> {
  const { seat } = instance;
  if (!seat) return tell(ctx, [complaint("/cwd needs a session that has started")]);
  const { machine } = seat;
  const { meantFile } = seat;
  if (text === RUN_WAITING && meantFile) {
    seat.meantFile = undefined;
    return openMeantSession(seat, ctx, meantFile);
  }
  if (text === RUN_WAITING && machine.state.waiting) {
    // If something else has begun meanwhile, the move is started again when that is over.
    const waiting = machine.enter({ name: "deciding" }) && machine.setWaiting(undefined);
    if (waiting) await runWaiting(instance, seat, ctx, waiting);
    return;
  }
  // pi does not say who sent a command.
  if (!machine.isBusy && seat.outbox.intercept(ctx, `/${commandName(instance)} ${text}`, "interactive")) return;
  if (machine.state.name === "otherSwitch") await otherSwitchOver(seat);
  if (!machine.enter({ name: "deciding" })) return tell(ctx, [complaint(new PiCwdError(busy(seat)))]);
  const { cwd } = ctx;
  const ending = await attempt(instance, seat, ctx, { line: { text, by: "user", keepCache: false } });
  if (ending.status === "declined") tell(ctx, [{ level: "info", text: `Stayed in ${cwd}` }]);
  conclude(seat, ctx, ending);
  if (!hasSucceeded(ending)) stopPendingMessages(seat, contextAfter(seat, ctx, ending), NOT_MOVED);
  if ("toOpen" in ending) await openChosen(seat, ending.status === "moved" ? ending.fresh : ctx, ending.toOpen);
  startWaitingMove(seat.instance);
}

async function openChosen(seat: Seat, ctx: ExtensionCommandContext, { file, notices, ofMove }: ToOpen): Promise<void> {
  const opened = await openSession(seat, ctx, file, "the conversation could not be opened");
  tell(opened ?? ctx, opened ? [...ofMove, ...notices] : ofMove);
}

async function runWaiting(
  instance: Instance,
  seat: Seat,
  ctx: ExtensionCommandContext,
  waiting: Waiting,
): Promise<void> {
  const ending = await attempt(instance, seat, ctx, waiting.request, waiting);
  conclude(seat, ctx, ending);
  startWaitingMove(seat.instance);
  report(waiting, outcomeOf(ending));
  if (waiting.by === "agent") await carryOn(instance, seat, ctx, ending);
}

/** Never throws. Without `waiting`, the user typed the command. */
async function attempt(
  instance: Instance,
  seat: Seat,
  ctx: ExtensionCommandContext,
  asked: Request,
  waiting?: Waiting,
): Promise<Ending> {
  const owedReply = waiting?.by === "shell" ? waiting.owedReply : null;
  let state: PiState | undefined;
  let decided: Request | null = null;
  seat.outbox.hold();
  try {
    if (waiting) await letBashEnd(ctx).then(() => ctx.waitForIdle());
    const from = ctx.cwd;
    state = piState(ctx);
    const decision = await decide(ctx, seat, state, asked, owedReply);
    if (!decision) return { status: "declined" };
    if (decision.kind === "open") return { status: "unchanged", toOpen: { ...decision, ofMove: [] } };
    if (decision.kind !== "go") {
      const repairs = decision.kind === "stay" ? await follow(ctx, from, from, "now") : [];
      await announce(seat, ctx, waiting ? repairs : [...decision.notices, ...repairs]);
      return { status: "unchanged" };
    }
    const { request } = decision;
    decided = { move: request };
    dropWaiting(seat, "the user moved the session first");
    if (!waiting && !ctx.isIdle()) ctx.abort();
    await ctx.waitForIdle();
    const { fresh, notices } = await move(instance, seat, ctx, { ...decision, state, owedReply });
    const moved = { status: "moved", from, by: request.by, fresh } as const;
    const next = await afterArrival(fresh, seat, request.afterArrival);
    if (next.kind === "open") return { ...moved, hasFailedLater: false, toOpen: { ...next, ofMove: notices } };
    notices.push(...next.notices);
    await announce(seat, fresh, notices);
    return { ...moved, hasFailedLater: notices.some(({ level }) => level === "error") };
  } catch (error) {
    if (state) await abandon(seat.instance?.ctx ?? ctx, seat, state, decided);
    return { status: "failed", error: describe(error) };
  }
}

/** What a request has left to do once the session has arrived. The move stands, whatever becomes of that. */
async function afterArrival(
  fresh: FreshContext,
  seat: Seat,
  request: Request | null,
): Promise<Extract<Decision, { notices: Notice[] }>> {
  try {
    const decision = request && (await decide(fresh, seat, piState(fresh), request));
    return decision && decision.kind !== "go" ? decision : { kind: "say", notices: [] };
  } catch (error) {
    return { kind: "say", notices: [complaint(error)] };
  }
}

async function announce({ instance }: Seat, ctx: ExtensionContext, notices: Notice[]): Promise<void> {
  tell(ctx, notices);
  for (const { text, forModel } of notices) if (forModel && instance) await tellModel(instance.pi, ctx, text);
}

/** Ends the phase, and sends the input that was held on to wherever the session is. */
function conclude(seat: Seat, ctx: ExtensionCommandContext, ending: Ending): void {
  const complain = (error: unknown): void => tell(seat.instance?.ctx ?? ctx, [complaint(error)]);
  if (ending.status === "failed") complain(new PiCwdError(ending.error));
  // pi left the session in the middle of the move, and did not come to the new file.
  const isOrphaned = ending.status === "failed" && typeof seat.successor === "string";
  if (isOrphaned) void closeSeat(seat, null);
  else seat.machine.enter({ name: "idle" });

  const pi = seat.instance?.pi;
  if (ending.status === "moved")
    pi?.events.emit(MOVED_EVENT, { from: ending.from, to: seat.lease.cwd, by: ending.by } satisfies MovedEvent);
  const fresh = ending.status === "moved" ? ending.fresh : undefined;
  const [held, sender] = ["toOpen" in ending ? [] : seat.outbox.release(), fresh ?? pi];
  if (sender && hasSucceeded(ending)) {
    for (const message of held)
      sender.sendUserMessage(message, { deliverAs: "followUp", expandPromptTemplates: true })?.catch(complain);
  } else {
    const current = contextAfter(seat, ctx, ending);
    tell(current, returnToEditor(current, held, NOT_MOVED));
  }
  seat.machine.reportEnd(fresh);
}

function hasSucceeded(ending: Ending): boolean {
  return ending.status === "unchanged" || (ending.status === "moved" && !ending.hasFailedLater);
}

function contextAfter(seat: Seat, ctx: ExtensionContext, ending: Ending): ExtensionContext {
  return ending.status === "moved" ? ending.fresh : (seat.instance?.ctx ?? ctx);
}

function outcomeOf(ending: Ending): Reply {
  if (ending.status === "moved") return { status: "moved", file: ending.fresh.sessionManager.getSessionFile() ?? "" };
  if (ending.status === "failed") return ending;
  if (ending.status === "unchanged") return { status: "unchanged" };
  return { status: "failed", error: { code: "REFUSED", message: "the user declined the move" } };
}

/** Tells the agent how its move went, and waits for the run that follows: print mode would exit otherwise. */
async function carryOn(instance: Instance, seat: Seat, ctx: ExtensionCommandContext, ending: Ending): Promise<void> {
  // A user message, because for a custom one pi 1.0 starts the run with the old directory's system prompt.
  if (ending.status === "moved")
    return ending.fresh.sendUserMessage("[pi-cwd] Continue with the task.", { deliverAs: "followUp" });
  if (seat.instance !== instance) return;
  const outcome = outcomeOf(ending);
  const cause = outcome.status === "failed" ? `The move failed: ${outcome.error.message}. ` : "";
  const content = `${cause}You are still in ${ctx.cwd}. Continue with the task.`;
  instance.pi.sendMessage(
    { customType: "pi-cwd-stayed", content, display: false },
    { triggerTurn: true, deliverAs: "followUp" },
  );
  await ctx.waitForIdle();
}
