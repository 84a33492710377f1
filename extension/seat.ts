/**
 * What outlives an instance of the extension. pi loads extensions afresh on every switch, and the
 * old `pi` and `ctx` throw from then on, so a session's state is kept on `globalThis`, in its seat.
 */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Helper, PROTOCOL } from "./helper.ts";
import type { Switch } from "./move.ts";
import { refusal, tell } from "./notify.ts";
import type { OpenSession, Order, Reply, Request } from "./protocol.ts";
import type { Message, Traffic } from "./traffic.ts";

/** One loading of the extension, for one session. */
export interface Instance {
  pi: ExtensionAPI;
  traffic: Traffic;
  onRequest(request: Request): void;
  /** Both are set in `session_start`. */
  seat?: Seat;
  ctx?: ExtensionContext;
}

/** A move that the agent or the shell asked for, and that waits for pi to be idle. */
export interface Requested {
  order: Order;
  /** The agent goes on working afterwards. */
  resume: boolean;
  report?(reply: Reply): void;
}

export interface Seat {
  readonly number: number;
  instance?: Instance | undefined;
  lease?: OpenSession;
  /** How the next instance knows this seat: the file that it opens, or on a reload the same manager. */
  successor?: string | object | undefined;
  /** A `/cwd` is under way, and input is held until it ends. */
  busy: boolean;
  held: Message[];
  switching?: Switch | undefined;
  requested?: Requested | undefined;
}

interface Shared {
  helper: Helper;
  seats: Set<Seat>;
  lastSeat: number;
  /** From then on, pi is no longer where the user's shell is. */
  hasMoved?: boolean;
}

export function shared(): Shared {
  const key = Symbol.for(`pi-cwd/${PROTOCOL}`);
  const scope = globalThis as { [key]?: Shared };
  const seats = (): Seat[] => [...shared().seats];
  scope[key] ??= {
    seats: new Set(),
    lastSeat: 0,
    helper: new Helper({
      leases: () => seats().flatMap(({ lease, switching }) => (lease ? [{ session: lease, recover: !switching }] : [])),
      onEvent: ({ seat, request, notices }) => {
        const instance = seats().find(({ number }) => number === seat)?.instance;
        if (notices) tell(instance?.ctx, notices);
        if (request && instance) instance.onRequest(request);
        else if (request) reply(request, { status: "failed", error: refusal("that pi cannot take requests just now") });
      },
    }),
  };
  return scope[key];
}

/** Gives a starting instance the seat that its predecessor left for it, or a new one. */
export function takeSeat(instance: Instance, ctx: ExtensionContext): Seat {
  const marks = [ctx.sessionManager, ctx.sessionManager.getSessionFile()];
  const left =
    instance.seat ?? [...shared().seats].find(({ successor }) => successor && marks.includes(successor as string));
  const seat = left ?? { number: ++shared().lastSeat, busy: false, held: [] };
  shared().seats.add(Object.assign(seat, { instance, successor: undefined }));
  Object.assign(instance, { seat, ctx });
  return seat;
}

export function reply({ name }: Request, reply: Reply): void {
  shared()
    .helper.call("reply", { name, reply })
    .catch(() => {});
}
