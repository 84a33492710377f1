/**
 * Where a session's move is, and who is waiting for one. Only this file changes that.
 *
 *     idle → deciding → prepared → handedOver → arrived → idle
 *                          └ veto or failure → aborting → idle
 *
 * Refusing a second move and cancelling other switches follow from the phase.
 */

import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { MoveRequest, Notice, PreparedMove, Reply, Request } from "../generated/protocol.ts";
import type { Choices } from "./choices.ts";

type SwitchOptions = NonNullable<Parameters<ExtensionCommandContext["switchSession"]>[1]>;
export type FreshContext = Parameters<NonNullable<SwitchOptions["withSession"]>>[0];

/** Somebody who asked for a move that starts once pi is idle. */
export type WaitingMove =
  | { by: "agent"; request: Request }
  /** `owedReply` names the shell's request for as long as the shell has not been told that the move is queued. */
  | { by: "shell"; request: { move: MoveRequest }; owedReply: string | null }
  | { by: "extension"; request: Request; done(outcome: Reply): void };

/** A move from its preparation to its end. */
export interface Move {
  readonly prepared: PreparedMove;
  readonly from: string;
  readonly choices: Choices;
  /** The prompt cache is kept from this move on, or was already. */
  readonly keepsCache: boolean;
  /** Unlike the old context, this can still be read after the switch. */
  readonly oldManager: ExtensionContext["sessionManager"];
  /** The manager that pi has opened the new file with. */
  newManager?: ExtensionContext["sessionManager"];
  /** Shown at the end, because pi's "Resumed session" would overwrite them. */
  readonly notices: Notice[];
}

export type Phase =
  | { readonly name: "idle" }
  /** pi has announced a switch or fork that is not ours. It does not say so if another extension then vetoes it. */
  | { readonly name: "otherSwitch"; readonly heldFiles: readonly string[] }
  | { readonly name: "deciding" }
  | { readonly name: "prepared" | "handedOver" | "arrived"; readonly move: Move }
  | { readonly name: "aborting"; readonly move: Move; readonly cause: unknown }
  /** pi has left the session. */
  | { readonly name: "closed" };

export type MoveState = Phase & { readonly waiting?: WaitingMove | undefined };

/** The phases that may follow each. A move whose switch overlapped with another arrives without a hand-over. */
const NEXT_PHASES: Record<Phase["name"], readonly Phase["name"][]> = {
  idle: ["deciding", "otherSwitch", "closed"],
  otherSwitch: ["otherSwitch", "idle", "closed"],
  deciding: ["prepared", "idle", "closed"],
  prepared: ["handedOver", "arrived", "aborting", "closed"],
  handedOver: ["arrived", "closed"],
  arrived: ["idle", "closed"],
  aborting: ["idle", "closed"],
  closed: [],
};

export class MoveMachine {
  #state: MoveState = { name: "idle" };
  #watchers: (() => void)[] = [];
  #awaitingEnd: ((fresh: FreshContext | undefined) => void)[] = [];

  get state(): MoveState {
    return this.#state;
  }

  /** The move that has a record in the journal. */
  get move(): Move | undefined {
    return "move" in this.#state ? this.#state.move : undefined;
  }

  /** A `/cwd` is under way. */
  get isBusy(): boolean {
    return this.#state.name === "deciding" || this.move !== undefined;
  }

  /** Says whether `phase` can follow the present one. If not, nothing changes. */
  enter(phase: Phase): boolean {
    if (!NEXT_PHASES[this.#state.name].includes(phase.name)) return false;
    this.#state = { ...phase, waiting: this.#state.waiting };
    for (const watcher of this.#watchers.splice(0)) watcher();
    return true;
  }

  /** Resolves at the next change of phase. */
  changed(): Promise<void> {
    return new Promise((resolve) => this.#watchers.push(resolve));
  }

  /** Resolves when the `/cwd` that is under way has ended, with the new context if it moved the session. */
  async concluded(): Promise<FreshContext | undefined> {
    return this.isBusy ? new Promise((resolve) => this.#awaitingEnd.push(resolve)) : undefined;
  }

  reportEnd(fresh: FreshContext | undefined): void {
    for (const resolve of this.#awaitingEnd.splice(0)) resolve(fresh);
  }

  /** A shell that was told that its move is queued gives way to a later request. Anyone else is still waiting. */
  get acceptsRequest(): boolean {
    const { name, waiting } = this.#state;
    const isReplaceable = !waiting || (waiting.by === "shell" && !waiting.owedReply);
    return isReplaceable && (name === "idle" || name === "otherSwitch");
  }

  /** Returns who was waiting before. */
  setWaiting(waiting: WaitingMove | undefined): WaitingMove | undefined {
    const before = this.#state.waiting;
    this.#state = { ...this.#state, waiting };
    return before;
  }
}
