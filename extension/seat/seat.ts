/**
 * A seat is one open session's state. It is kept apart from the instance of the extension that serves the session,
 * because pi loads extensions afresh on every switch, and the old `pi` and `ctx` throw from then on.
 */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Event, MoveStep, OpenSession } from "../generated/protocol.ts";
import type { ModelMemory } from "../outbox/lost-model.ts";
import type { Outbox } from "../outbox/outbox.ts";
import type { MessagesInFlight } from "../outbox/queued.ts";
import type { ToolMemory } from "./choices.ts";
import type { MoveMachine } from "./phase.ts";

export type ShellEvent = Extract<Event, { name: string }>;

/** One loading of the extension, for one session. */
export interface Instance {
  readonly pi: ExtensionAPI;
  readonly messages: MessagesInFlight;
  /** Both are set in `session_start`. */
  seat?: Seat;
  ctx?: ExtensionContext;
  /** `/cd` is ours. */
  hasAlias?: boolean;
  onShellEvent(event: ShellEvent): void;
}

export interface Seat extends ToolMemory, ModelMemory {
  readonly number: number;
  machine: MoveMachine;
  outbox: Outbox;
  /** None between pi's shutting one instance down and starting the next. */
  instance?: Instance | undefined;
  /** As the helper last returned it, to be given to a new helper. */
  lease: OpenSession;
  /** The session that the user has chosen to open in place of this one. */
  meantFile?: string | undefined;
  /** How the next instance knows this seat: the file that it opens, or on a reload the same manager. */
  successor?: string | object | undefined;
}

/** Names the seat's move and its phase, if it has one. */
export function moveStepOf({ number, machine: { state } }: Seat): MoveStep | null {
  if (!("move" in state)) return null;
  const { prepared, oldManager } = state.move;
  return {
    seat: number,
    ticket: prepared.ticket,
    phase: state.name,
    entries: prepared.unwritten ? serializeEntries(oldManager) : [],
  };
}

export function serializeEntries(manager: ExtensionContext["sessionManager"]): string[] {
  return manager.getEntries().map((entry) => JSON.stringify(entry));
}
