/** Closes a session's seat when pi leaves that session for good. */

import type { Closed } from "../generated/protocol.ts";
import { withTimeout } from "../helper/timeout.ts";
import { piProcess } from "./pi-process.ts";
import type { Seat } from "./seat.ts";
import { dropWaitingMove } from "./waiting-move.ts";

/**
 * Gives up the lease, and takes one on `next`, the file that pi opens now. The helper finishes or rolls
 * back a move that is under way.
 */
export async function closeSeat(seat: Seat, next: string | null): Promise<Closed | undefined> {
  const { helper, seats } = piProcess();
  if (seat.machine.state.name === "deciding") helper.callOptionally("interrupt", {});
  const closing = helper.callOptionally("close", { seat: seat.number, next });
  seat.machine.enter({ name: "closed" });
  seats.delete(seat);
  dropWaitingMove(seat, "pi left the session first");
  return withTimeout(closing).catch(() => undefined);
}
