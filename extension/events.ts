/** For other extensions: the events by which they move the session, and learn of a move. See `docs/extensions.md`. */

import type { Failure } from "./generated/protocol.ts";

export const MOVE_EVENT = "pi-cwd:move";
export const MOVED_EVENT = "pi-cwd:moved";

/** The data of `pi-cwd:move`. */
export interface MoveEvent {
  /** Absolute, or relative to the session's directory. A missing directory is created. */
  path: string;
  keepCache?: boolean;
  /** Called exactly once. After a move, the `pi` and `ctx` that the caller had are stale, and throw. */
  done?(outcome: MoveOutcome): void;
}

export type MoveOutcome =
  { status: "moved"; file: string } | { status: "unchanged" } | { status: "failed"; error: Failure };

/** The data of `pi-cwd:moved`, which is emitted once the target's extensions have loaded. */
export interface MovedEvent {
  from: string;
  to: string;
  by: "user" | "agent" | "shell" | "extension";
}
