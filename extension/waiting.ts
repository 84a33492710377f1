/** Moves that the agent, the shell or an extension asked for. Only a command may switch sessions, so they go through `/cwd`. */

import type { Failure, Reply } from "./generated/protocol.ts";
import { refusal } from "./notify.ts";
import type { Waiting } from "./phase.ts";
import { type Instance, reply, type Seat, shared } from "./seat.ts";

export const DESCRIPTION = "Show or change this session's working directory";
/** Runs the move that is waiting. With none waiting, it is an unknown option like any other. */
export const RUN_WAITING = "--requested";

/** `cwd`, unless another extension has a command of that name too. Never throws: the editor calls it. */
export function commandName({ pi }: Instance): string {
  try {
    return pi.getCommands().find(({ description }) => description === DESCRIPTION)?.name ?? "cwd";
  } catch {
    return "cwd";
  }
}

/** With `cd`, if that is ours. */
export function commandNames(instance: Instance): string[] {
  return [commandName(instance), ...(instance.hasAlias ? ["cd"] : [])];
}

/** Starts the move that is waiting, unless a run or a switch is in the way. */
export function startWaitingMove(instance: Instance | undefined): void {
  const state = instance?.seat?.machine.state;
  if (!instance || state?.name !== "idle" || !state.waiting || instance.messages.isRunning()) return;
  instance.pi.sendUserMessage(`/${commandName(instance)} ${RUN_WAITING}`, { expandPromptTemplates: true });
}

/** The agent learns of its outcome from a message instead. */
export function report(waiting: Waiting | undefined, outcome: Reply): void {
  if (waiting?.by === "shell" && waiting.owedReply) reply(waiting.owedReply, outcome);
  if (waiting?.by === "extension") waiting.done(outcome);
}

export function dropWaiting(seat: Seat, cause: string): void {
  report(seat.machine.setWaiting(undefined), { status: "failed", error: refusal(cause) });
}

/** Why the seat takes no request just now. */
export function busy({ machine }: Seat): Failure {
  if (machine.state.name === "closed") return refusal("pi has left the session");
  return refusal(`a move is already under way${shared().isAsking ? ", and pi is asking its user a question" : ""}`);
}
