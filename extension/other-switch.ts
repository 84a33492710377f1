/** Switches and forks that are not ours: none runs during a move, no move starts during one, and its target is leased. */

import { resolve } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { PiCwdError } from "./common/binary.ts";
import { briefly } from "./helper.ts";
import { complaint, refused, tell } from "./notify.ts";
import { processDir, type Seat, shared } from "./seat.ts";
import { startWaitingMove } from "./waiting.ts";

/** pi does not tell us of another extension's veto. A switch counts as vetoed after this long without a question. */
const GIVE_UP_AFTER_MS = 5000;

export async function beforeOtherSwitch(
  seat: Seat,
  ctx: ExtensionContext,
  target?: string,
): Promise<{ cancel: true } | undefined> {
  const { machine } = seat;
  const file = target && resolve(processDir(), target);
  const heldBefore = machine.state.name === "otherSwitch" ? machine.state.heldFiles : [];
  const isAnotherSession = file && file !== seat.lease.file;
  const heldFiles = isAnotherSession ? [...heldBefore, file] : [...heldBefore];
  if (!machine.enter({ name: "otherSwitch", heldFiles })) {
    tell(ctx, [
      complaint(refused("that was cancelled, because the session is being moved", "try again when the move is over")),
    ]);
    return { cancel: true };
  }
  giveUpLater(seat);
  if (!isAnotherSession) return undefined;
  try {
    await briefly(shared().helper.callOptionally("hold", { seat: seat.number, files: heldFiles }));
    return undefined;
  } catch (error) {
    // pi works without a helper too.
    if (error instanceof Error && (error as PiCwdError).code === "HELPER") return undefined;
    tell(ctx, [complaint(error)]);
    giveUp(seat);
    return { cancel: true };
  }
}

function giveUpLater(seat: Seat): void {
  let askedAt = Date.now();
  const timer = setInterval(() => {
    if (shared().isAsking) askedAt = Date.now();
    if (Date.now() - askedAt >= GIVE_UP_AFTER_MS) giveUp(seat);
  }, GIVE_UP_AFTER_MS / 20).unref();
  void seat.machine.changed().then(() => clearInterval(timer));
}

/** The switch is not going to happen. */
export function giveUp(seat: Seat): void {
  if (seat.machine.state.name !== "otherSwitch") return;
  shared().helper.callOptionally("hold", { seat: seat.number, files: [] });
  seat.machine.enter({ name: "idle" });
  startWaitingMove(seat.instance);
}

/** Resolves when the switch has happened, or counts as vetoed. */
export async function otherSwitchOver({ machine }: Seat): Promise<void> {
  // Print mode would exit if nothing held the event loop.
  const hold = setInterval(() => {}, GIVE_UP_AFTER_MS);
  while (machine.state.name === "otherSwitch") await machine.changed();
  clearInterval(hold);
}
