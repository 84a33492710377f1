/** What all the sessions of one pi process share: the helper, and the list of their seats. */

import { CONFIG_DIR_NAME, type ExtensionContext, getAgentDir, getPackageDir } from "@earendil-works/pi-coding-agent";
import { processState } from "../common/process-state.ts";
import type { Event, OpenSession, Reply, Start } from "../generated/protocol.ts";
import { Helper } from "../helper/helper.ts";
import { refusalFailure } from "../notices/errors.ts";
import { notify } from "../notices/notify.ts";
import { Outbox } from "../outbox/outbox.ts";
import { MoveMachine } from "./phase.ts";
import { moveStepOf, type Seat } from "./seat.ts";

interface PiProcess {
  helper: Helper;
  readonly seats: Set<Seat>;
  lastSeat: number;
  /** This is pi's own program, and not one that embeds it. Unknown until the helper has answered. */
  isCli?: boolean;
  /** A session has moved, so pi is no longer in the directory of the user's shell. */
  hasMoved: boolean;
  /** pi has a dialog open. */
  isAsking: boolean;
  /** The sessions that pi has left. A reload that overlapped with that still starts an instance for one. */
  readonly leftManagers: WeakSet<object>;
}

export function piProcess(): PiProcess {
  return processState<PiProcess>("shared", () => ({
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
  const state = piProcess();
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
  const owner = { onStart: reopenAll, onEvent: onHelperEvent, needsHelper: () => piProcess().seats.size > 0 };
  return new Helper(owner, { dir, pid: process.pid, client, args: process.argv.slice(2), pi, trustedByPi });
}

function reopenAll(): void {
  for (const seat of piProcess().seats) reopenInHelper(seat);
}

/** Sends the helper the present state of a session that is already open. */
export function reopenInHelper(seat: Seat): void {
  const { helper } = piProcess();
  const flags = { expectsFile: false, isNew: false, canAsk: false, continues: false };
  helper.callOptionally("open", { session: seat.lease, moving: moveStepOf(seat), ...flags });
  const { state } = seat.machine;
  if (state.name === "otherSwitch") helper.callOptionally("hold", { seat: seat.number, files: [...state.heldFiles] });
}

function onHelperEvent(event: Event): void {
  const { seats, isAsking } = piProcess();
  if (event.event === "alive") return;
  if (event.event === "waiting") {
    showWait([...seats].find(({ instance }) => instance)?.instance?.ctx, event.text);
    return;
  }
  const instance = [...seats].find(({ number }) => number === event.seat)?.instance;
  if (event.event === "notices") notify(instance?.ctx, event.notices);
  else if (instance) instance.onShellEvent(event);
  else {
    const cause = isAsking ? "that pi is asking its user a question" : "that pi cannot take requests just now";
    replyToShell(event.name, { status: "failed", error: refusalFailure(cause) });
  }
}

/** Says what a call is waiting for, and lets Esc stop it. */
function showWait(ctx: ExtensionContext | undefined, text: string): void {
  const { helper } = piProcess();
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
  notify(ctx, [{ level: "info", text: canStop ? `${text}. Press Esc to stop.` : `${text}.` }]);
}

/** Recognises Esc in its plain form, and in that of the kitty keyboard protocol. */
function isEscape(key: string): boolean {
  return key === "\x1b" || key === "\x1b[27u" || key.startsWith("\x1b[27;1");
}

/** The seat that an earlier instance left for this session. */
export function findSeat(ctx: ExtensionContext): Seat | undefined {
  const marks: unknown[] = [ctx.sessionManager, ctx.sessionManager.getSessionFile()];
  return [...piProcess().seats].find(({ successor }) => successor && marks.includes(successor));
}

export function newSeat(session: Omit<OpenSession, "seat" | "subagent">): Seat {
  const { isCli, seats } = piProcess();
  // pi's own program has one session at a time, so a further one is an extension's.
  const subagent = isCli && [...seats].some(({ lease }) => !lease.subagent) ? "running" : null;
  const number = ++piProcess().lastSeat;
  return {
    number,
    machine: new MoveMachine(),
    outbox: new Outbox(),
    lease: { ...session, seat: number, subagent },
    narrowedTools: [],
  };
}

export function replyToShell(name: string, reply: Reply): void {
  piProcess().helper.callOptionally("reply", { name, reply });
}

/** `process.cwd()`, which throws once that directory has been deleted. */
export function processDir(): string {
  try {
    return process.cwd();
  } catch {
    return "";
  }
}
