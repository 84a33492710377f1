/**
 * A move that the agent, the shell or an extension asks for waits in the seat until pi is idle. It then runs through
 * `/cwd`, because only a command may switch sessions.
 */

import type { Failure, Reply } from "../generated/protocol.ts";
import { refusalFailure } from "../notices/errors.ts";
import { commandName } from "./command-name.ts";
import type { WaitingMove } from "./phase.ts";
import { piProcess, replyToShell } from "./pi-process.ts";
import type { Instance, Seat } from "./seat.ts";

/** Runs the move that is waiting. With none waiting, it is an unknown option like any other. */
export const RUN_WAITING_FLAG = "--requested";

/** Starts the move that is waiting, unless a run or a switch is in the way. */
export function startWaitingMove(instance: Instance | undefined): void {
  const state = instance?.seat?.machine.state;
  if (!instance || state?.name !== "idle" || !state.waiting || instance.messages.isRunning()) return;
  instance.pi.sendUserMessage(`/${commandName(instance)} ${RUN_WAITING_FLAG}`, { expandPromptTemplates: true });
}

/** Tells the shell or the extension how its move went. The agent learns that from a message instead. */
export function reportOutcome(waiting: WaitingMove | undefined, outcome: Reply): void {
  if (waiting?.by === "shell" && waiting.owedReply) replyToShell(waiting.owedReply, outcome);
  if (waiting?.by === "extension") waiting.done(outcome);
}

export function dropWaitingMove(seat: Seat, cause: string): void {
  reportOutcome(seat.machine.setWaiting(undefined), { status: "failed", error: refusalFailure(cause) });
}

/** Why the seat takes no request just now. */
export function busyFailure({ machine }: Seat): Failure {
  if (machine.state.name === "closed") return refusalFailure("pi has left the session");
  return refusalFailure(
    `a move is already under way${piProcess().isAsking ? ", and pi is asking its user a question" : ""}`,
  );
}
