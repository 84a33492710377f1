/** pi leaves a session for good. */

import type { Closed } from "./generated/protocol.ts";
import { briefly } from "./helper.ts";
import { type Seat, shared } from "./seat.ts";
import { dropWaiting } from "./waiting.ts";

/**
 * Gives up the lease, and takes one on `next`, the file that pi opens now. The helper finishes or rolls
 * back a move that is under way.
 */
export async function closeSeat(seat: Seat, next: string | null): Promise<Closed | undefined> {
  const { helper, seats } = shared();
  if (seat.machine.state.name === "deciding") helper.callOptionally("interrupt", {});
  const closing = helper.callOptionally("close", { seat: seat.number, next });
  seat.machine.enter({ name: "closed" });
  seats.delete(seat);
  dropWaiting(seat, "pi left the session first");
  return briefly(closing).catch(() => undefined);
}
