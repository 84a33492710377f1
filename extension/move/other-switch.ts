/**
 * Keeps a move apart from `/new`, `/resume` and forks. Neither starts during the other, and the session that such a
 * switch opens is leased first.
 */

import { resolve } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isHelperDown } from "../helper/helper.ts";
import { withTimeout } from "../helper/timeout.ts";
import { errorNotice, refusalError } from "../notices/errors.ts";
import { notify } from "../notices/notify.ts";
import { piProcess, processDir } from "../seat/pi-process.ts";
import type { Seat } from "../seat/seat.ts";
import { startWaitingMove } from "../seat/waiting-move.ts";

/** pi does not tell us of another extension's veto. A switch counts as vetoed after this long without a question. */
const VETO_TIMEOUT_MS = 5000;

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
    notify(ctx, [
      errorNotice(
        refusalError("that was cancelled, because the session is being moved", "try again when the move is over"),
      ),
    ]);
    return { cancel: true };
  }
  endAfterTimeout(seat);
  if (!isAnotherSession) return undefined;
  try {
    await withTimeout(piProcess().helper.callOptionally("hold", { seat: seat.number, files: heldFiles }));
    return undefined;
  } catch (error) {
    // pi works without a helper too.
    if (isHelperDown(error)) return undefined;
    notify(ctx, [errorNotice(error)]);
    endOtherSwitch(seat);
    return { cancel: true };
  }
}

function endAfterTimeout(seat: Seat): void {
  let askedAt = Date.now();
  const timer = setInterval(() => {
    if (piProcess().isAsking) askedAt = Date.now();
    if (Date.now() - askedAt >= VETO_TIMEOUT_MS) endOtherSwitch(seat);
  }, VETO_TIMEOUT_MS / 20).unref();
  void seat.machine.changed().then(() => clearInterval(timer));
}

/** Returns the seat to idle, and gives up the leases that were taken for the switch. */
export function endOtherSwitch(seat: Seat): void {
  if (seat.machine.state.name !== "otherSwitch") return;
  piProcess().helper.callOptionally("hold", { seat: seat.number, files: [] });
  seat.machine.enter({ name: "idle" });
  startWaitingMove(seat.instance);
}

/** Resolves when the switch has happened, or counts as vetoed. */
export async function waitForOtherSwitch({ machine }: Seat): Promise<void> {
  // Print mode would exit if nothing held the event loop.
  const hold = setInterval(() => {}, VETO_TIMEOUT_MS);
  while (machine.state.name === "otherSwitch") await machine.changed();
  clearInterval(hold);
}
