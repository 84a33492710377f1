/** Handles the `pi-cwd:move` event, by which another extension asks for a move. */

import { MOVE_EVENT, type MoveEvent } from "../events.ts";
import type { Reply } from "../generated/protocol.ts";
import { errorNotice } from "../notices/errors.ts";
import { notify } from "../notices/notify.ts";
import type { Instance } from "../seat/seat.ts";
import { busyFailure, startWaitingMove } from "../seat/waiting-move.ts";

export function registerMoveEvent(instance: Instance): void {
  const { pi } = instance;
  /** Requests from the time before every extension has started, when a switch would cut that short. */
  let early: unknown[] | undefined = [];
  const queueEarlyRequests = (): void => {
    const requests = early ?? [];
    early = undefined;
    for (const request of requests) queueMove(instance, request);
  };
  pi.events.on(MOVE_EVENT, (request) => (early ? early.push(request) : queueMove(instance, request)));
  // This event follows the last `session_start`. If pi shuts down first, the requests are refused.
  pi.on("resources_discover", queueEarlyRequests);
  pi.on("session_shutdown", queueEarlyRequests);
}

function queueMove(instance: Instance, request: unknown): void {
  const { path, keepCache, done: callback } = (request ?? {}) as Partial<MoveEvent>;
  const done = (outcome: Reply): void => {
    if (outcome.status === "queued") return;
    try {
      if (typeof callback === "function") callback(outcome);
    } catch (error) {
      notify(instance.seat?.instance?.ctx, [errorNotice(error, "warning")]);
    }
  };
  const { seat } = instance;
  if (typeof path !== "string") {
    done({ status: "failed", error: { code: "INVALID_INPUT", message: `${MOVE_EVENT} needs a path` } });
  } else if (seat?.instance !== instance) {
    done({ status: "failed", error: { code: "REFUSED", message: "pi has left the session" } });
  } else if (!seat.machine.acceptsRequest) {
    done({ status: "failed", error: busyFailure(seat) });
  } else {
    seat.machine.setWaiting({
      by: "extension",
      request: { line: { text: path, by: "extension", keepCache: keepCache === true } },
      done,
    });
    startWaitingMove(instance);
  }
}
