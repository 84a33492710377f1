/** One move, as pi sees it: prepare, switch, then commit or abort. `lifecycle.ts` has the steps inside the switch. */

import { resolve } from "node:path";
import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { keptPatches, lastRequestTokens, modelKeepsPrefix } from "./cache.ts";
import { type Choices, capture, declarations } from "./carry.ts";
import { processDir } from "./helper.ts";
import { pinLeaf, visitOf } from "./history.ts";
import { complaint, tell } from "./notify.ts";
import type { Arrival, Notice, Order, Prepared, Situation, Step, Verdict } from "./protocol.ts";
import { type Instance, type Seat, shared } from "./seat.ts";

type SessionManager = ExtensionContext["sessionManager"];
type SwitchOptions = NonNullable<Parameters<ExtensionCommandContext["switchSession"]>[1]>;
export type FreshContext = Parameters<NonNullable<SwitchOptions["withSession"]>>[0];
export type Go = Extract<Verdict, { kind: "go" }>;

/** A move from its preparation to its end. */
export interface Switch {
  prepared: Prepared;
  from: string;
  choices: Choices;
  /** Unlike the old context, this can still be read after the switch. */
  oldManager: SessionManager;
  handedOver: boolean;
  /** Why we cancelled the switch ourselves. */
  veto?: unknown;
  /** Shown at the end: pi's "Resumed session" would overwrite them. */
  notices: Notice[];
}

export function situation({ traffic }: Instance, ctx: ExtensionContext): Situation {
  return {
    header: JSON.stringify(ctx.sessionManager.getHeader()),
    history: ctx.sessionManager.getEntries().flatMap((entry) => visitOf(entry) ?? []),
    canAsk: ctx.hasUI,
    bashRunning: traffic.isBashRunning(ctx),
    processDir: processDir(),
  };
}

/** Puts the helper's questions to the user until it has none. `undefined` if the user says no. */
export async function negotiate(
  ctx: ExtensionContext,
  seat: Seat,
  situation: Situation,
  wish: { text: string; by: "user" | "agent" } | { order: Order },
): Promise<Exclude<Verdict, { kind: "ask" }> | undefined> {
  const { helper } = shared();
  const about = { seat: seat.number, situation };
  let verdict = await ("order" in wish
    ? helper.insist("check", { ...about, ...wish })
    : helper.insist("read", { ...about, ...wish }));
  while (verdict.kind === "ask") {
    const { title, choices } = verdict;
    const labels = choices.map(({ label }) => label);
    const picked =
      labels.length > 1
        ? await ctx.ui.select(title, [...labels, "Cancel"])
        : (await ctx.ui.confirm(title, labels.join())) && labels[0];
    const order = choices.find(({ label }) => label === picked)?.order;
    if (!order) return undefined;
    verdict = await helper.insist("check", { ...about, order });
  }
  return verdict;
}

/** pi must be idle. Returns the new context, or throws with the session where it was. */
export async function move(
  instance: Instance,
  seat: Seat,
  ctx: ExtensionCommandContext,
  go: Go,
): Promise<FreshContext> {
  const { helper } = shared();
  const { pi } = instance;
  const oldManager = ctx.sessionManager;
  const id = oldManager.getSessionId();
  if (oldManager.getLeafId() !== (oldManager.getEntries().at(-1)?.id ?? null)) pinLeaf(pi);
  const queued = instance.traffic.queued(ctx);

  const prepared = await helper.call("prepare", {
    seat: seat.number,
    order: go.order,
    situation: situation(instance, ctx),
    entries: go.unwritten ? serialize(oldManager) : [],
  });
  const switching: Switch = {
    prepared,
    oldManager,
    from: ctx.cwd,
    choices: capture(pi, ctx),
    handedOver: false,
    notices: [],
  };
  seat.switching = switching;

  let fresh: FreshContext | undefined;
  let failure: unknown;
  try {
    await ctx.switchSession(prepared.file, {
      // A throw in here would end the TUI, so it does nothing that can.
      withSession: async (replacement) => {
        fresh = replacement;
      },
    });
  } catch (error) {
    failure = error;
  }

  try {
    if (fresh?.sessionManager.getSessionId() !== id || fresh.sessionManager.getSessionFile() !== prepared.file) {
      tell(
        fresh ?? ctx,
        await helper.insist("abort", step(seat, switching)).catch((error) => [complaint(error, "warning")]),
      );
      throw switching.veto ?? failure ?? new Error("another extension cancelled the move; nothing was changed");
    }
    enterDirectory(switching);
    const closing = await helper
      .insist("commit", { step: step(seat, switching), arrival: arrival(seat, switching, fresh) })
      .catch((error) => [complaint(error, "warning")]);
    const astray: Notice = { level: "error", text: `${prepared.cwd} vanished during the move; pi is in ${fresh.cwd}` };
    tell(fresh, [...(fresh.cwd === prepared.cwd ? prepared.notices : [astray]), ...switching.notices, ...closing]);
    if (queued.length > 0) handBack(fresh, queued);
    shared().hasMoved = true;
    return fresh;
  } finally {
    seat.switching = undefined;
  }
}

export function step(seat: Seat, { prepared, oldManager }: Switch): Step {
  return { seat: seat.number, ticket: prepared.ticket, entries: prepared.unwritten ? serialize(oldManager) : [] };
}

/** Takes the process along, where the helper allows it. Does so once. */
export function enterDirectory({ prepared, notices }: Switch): void {
  if (!prepared.chdir) return;
  prepared.chdir = false;
  try {
    process.chdir(prepared.cwd);
    process.env.PWD = prepared.cwd;
  } catch (error) {
    notices.push(complaint(error, "warning"));
  }
}

function serialize(manager: SessionManager): string[] {
  return manager.getEntries().map((entry) => JSON.stringify(entry));
}

function arrival({ instance }: Seat, { choices }: Switch, fresh: FreshContext): Arrival {
  return {
    extensionLoaded: instance !== undefined,
    trusted: fresh.isProjectTrusted(),
    sessionDir: resolve(processDir(), fresh.sessionManager.getSessionDir()),
    tokens: lastRequestTokens(fresh),
    toolsChanged: instance !== undefined && declarations(instance.pi) !== choices.declarations,
    keepsCache: instance !== undefined && keptPatches(fresh) !== undefined,
    modelKeepsPrefix: modelKeepsPrefix(fresh),
  };
}

/** As the TUI does on an abort: they were written for the old directory, so the user decides. */
function handBack(fresh: FreshContext, queued: string[]): void {
  const text = queued.join("\n\n");
  fresh.ui.setEditorText([text, fresh.ui.getEditorText()].filter(Boolean).join("\n\n"));
  tell(fresh, [
    { level: "warning", text: `These queued messages were not sent, and are back in the editor:\n${text}` },
  ]);
}
