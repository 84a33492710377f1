/**
 * What outlives an instance of the extension. pi loads extensions afresh on every switch, and the
 * old `pi` and `ctx` throw from then on, so a session's state is kept apart from them, in its seat.
 */

import {
  CONFIG_DIR_NAME,
  type ExtensionAPI,
  type ExtensionContext,
  getAgentDir,
  getPackageDir,
} from "@earendil-works/pi-coding-agent";
import type { ToolMemory } from "./carry.ts";
import { kept } from "./common/kept.ts";
import type { Event, MoveStep, OpenSession, Reply, Start } from "./generated/protocol.ts";
import { Helper } from "./helper.ts";
import { refusal, tell } from "./notify.ts";
import type { ModelMemory } from "./outbox/lost-model.ts";
import { Outbox } from "./outbox/outbox.ts";
import type { MessagesInFlight } from "./outbox/queued.ts";
import { MoveMachine } from "./phase.ts";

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

interface Shared {
  helper: Helper;
  readonly seats: Set<Seat>;
  lastSeat: number;
  /** This is pi's own program, and not one that embeds it. Unknown until the helper has answered. */
  isCli?: boolean;
  /** From then on, pi is no longer where the user's shell is. */
  hasMoved: boolean;
  /** pi shows its user a question. */
  isAsking: boolean;
  /** The sessions that pi has left. A reload that overlapped with that still starts an instance for one. */
  readonly leftManagers: WeakSet<object>;
}

export function shared(): Shared {
  return kept<Shared>("shared", () => ({
    seats: new Set(),
    lastSeat: 0,
    hasMoved: false,
    isAsking: false,
    leftManagers: new WeakSet(),
    helper: newHelper({ dir: processDir(), client: `${Date.now()}-${Math.random()}` }),
  }));
}

/** Starts the helper while pi is still loading. After an upgrade and `/reload`, it takes over from the older one. */
export function startHelper(): void {
  const state = shared();
  if (Helper.isOutdated(state.helper)) {
    state.helper = newHelper(Helper.retire(state.helper));
    for (const seat of state.seats) [seat.machine, seat.outbox] = [new MoveMachine(), new Outbox()];
  }
  state.helper.warmUp();
}

function newHelper({ dir, client, trustedByPi = [] }: Pick<Start, "dir" | "client"> & Partial<Start>): Helper {
  const pi = {
    title: process.title,
    agentDir: getAgentDir(),
    configDir: CONFIG_DIR_NAME,
    packageDir: getPackageDir(),
    script: process.argv[1] ?? null,
  };
  const owner = { onStart: reopenAll, onEvent, needsHelper: () => shared().seats.size > 0 };
  return new Helper(owner, { dir, pid: process.pid, client, args: process.argv.slice(2), pi, trustedByPi });
}

function reopenAll(): void {
  for (const seat of shared().seats) reopen(seat);
}

/** Tells the helper how a session that is already open stands. */
export function reopen(seat: Seat): void {
  const { helper } = shared();
  const flags = { expectsFile: false, isNew: false, canAsk: false, continues: false };
  helper.callOptionally("open", { session: seat.lease, moving: stepOf(seat), ...flags });
  const { state } = seat.machine;
  if (state.name === "otherSwitch") helper.callOptionally("hold", { seat: seat.number, files: [...state.heldFiles] });
}

function onEvent(event: Event): void {
  const { seats, isAsking } = shared();
  if (event.event === "alive") return;
  if (event.event === "waiting") {
    showWait([...seats].find(({ instance }) => instance)?.instance?.ctx, event.text);
    return;
  }
  const instance = [...seats].find(({ number }) => number === event.seat)?.instance;
  if (event.event === "notices") tell(instance?.ctx, event.notices);
  else if (instance) instance.onShellEvent(event);
  else {
    const cause = isAsking ? "that pi is asking its user a question" : "that pi cannot take requests just now";
    reply(event.name, { status: "failed", error: refusal(cause) });
  }
}

/** Says what a call is waiting for, and lets Esc stop it. */
function showWait(ctx: ExtensionContext | undefined, text: string): void {
  const { helper } = shared();
  let canStop = false;
  try {
    if (ctx?.mode === "tui") {
      const onKey = (key: string): undefined => void (isEscape(key) && helper.callOptionally("interrupt", {}));
      helper.onceDone(ctx.ui.onTerminalInput(onKey));
      canStop = true;
    }
  } catch {
    // The context has gone stale. Every wait has a deadline as well.
  }
  tell(ctx, [{ level: "info", text: canStop ? `${text}. Press Esc to stop.` : `${text}.` }]);
}

/** In the plain form, or that of the kitty keyboard protocol. */
function isEscape(key: string): boolean {
  return key === "\x1b" || key === "\x1b[27u" || key.startsWith("\x1b[27;1");
}

/** The seat that an earlier instance left for this session. */
export function findSeat(ctx: ExtensionContext): Seat | undefined {
  const marks: unknown[] = [ctx.sessionManager, ctx.sessionManager.getSessionFile()];
  return [...shared().seats].find(({ successor }) => successor && marks.includes(successor));
}

export function newSeat(session: Omit<OpenSession, "seat" | "subagent">): Seat {
  const { isCli, seats } = shared();
  // pi's own program has one session at a time, so a further one is an extension's.
  const subagent = isCli && [...seats].some(({ lease }) => !lease.subagent) ? "running" : null;
  const number = ++shared().lastSeat;
  return {
    number,
    machine: new MoveMachine(),
    outbox: new Outbox(),
    lease: { ...session, seat: number, subagent },
    narrowedTools: [],
  };
}

/** Names the seat's move and its phase, if it has one. */
export function stepOf({ number, machine: { state } }: Seat): MoveStep | null {
  if (!("move" in state)) return null;
  const { prepared, oldManager } = state.move;
  return {
    seat: number,
    ticket: prepared.ticket,
    phase: state.name,
    entries: prepared.unwritten ? serialize(oldManager) : [],
  };
}

export function serialize(manager: ExtensionContext["sessionManager"]): string[] {
  return manager.getEntries().map((entry) => JSON.stringify(entry));
}

export function reply(name: string, reply: Reply): void {
  shared().helper.callOptionally("reply", { name, reply });
}

/** `process.cwd()`, which throws once that directory has been deleted. */
export function processDir(): string {
  try {
    return process.cwd();
  } catch {
    return "";
  }
}
