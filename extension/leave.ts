/** pi leaves a session for good. */

import { briefly } from "./helper.ts";
import { releaseHeldFiles } from "./other-switch.ts";
import { type Seat, shared } from "./seat.ts";
import { dropWaiting } from "./waiting.ts";

/**
 * Gives up the lease, and takes one on `next`, the file that pi opens now. The helper finishes or rolls
 * back a move that is under way. Returns the command that resumes the session.
 */
export async function closeSeat(seat: Seat, next: string | null): Promise<string | undefined> {
  const { helper, seats } = shared();
  if (seat.machine.state.name === "deciding") helper.callOptionally("interrupt", {});
  const closing = helper.callOptionally("close", { seat: seat.number, next });
  releaseHeldFiles(seat, next);
  seat.machine.enter({ name: "closed" });
  seats.delete(seat);
  dropWaiting(seat, "pi left the session first");
  return (await briefly(closing).catch(() => undefined)) ?? undefined;
}
