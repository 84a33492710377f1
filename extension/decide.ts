/** Finding out whether a move goes ahead: the helper decides, and its questions are put to the user. */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { keptPatches } from "./cache.ts";
import type { Decision, Guess, LikelyHome, MoveRequest, Notice, PiState } from "./generated/protocol.ts";
import { visitsOf } from "./history.ts";
import { isBashRunning } from "./internals/user-bash.ts";
import { forReader, tell } from "./notify.ts";
import type { Wish } from "./phase.ts";
import { processDir, type Seat, shared } from "./seat.ts";

export function piState(ctx: ExtensionContext): PiState {
  const history = visitsOf(ctx);
  return {
    header: JSON.stringify(ctx.sessionManager.getHeader()),
    history,
    canAsk: ctx.hasUI,
    isTerminal: ctx.mode === "tui",
    bashRunning: isBashRunning(ctx),
    keepsCache: history.some(({ keepCache }) => keepCache) && keptPatches(ctx) !== undefined,
    processDir: processDir(),
  };
}

/** `undefined` if the user says no. `owedReply` names the request of a shell that may yet withdraw it. */
export async function decide(
  ctx: ExtensionContext,
  seat: Seat,
  state: PiState,
  wish: Wish,
  owedReply: string | null = null,
): Promise<Exclude<Decision, { kind: "ask" | "adopt" }> | undefined> {
  const { helper } = shared();
  const check = (request: MoveRequest): Promise<Decision> =>
    helper.callWithRetry("check", { seat: seat.number, state, request, owedReply });
  let decision = await ("request" in wish
    ? check(wish.request)
    : helper.callWithRetry("read", { seat: seat.number, state, ...wish }));
  while (decision.kind === "ask") {
    const { title, choices } = decision;
    const request = (await choose(ctx, title, choices))?.request;
    if (!request) {
      await abandon(ctx, seat, choices[0]?.request);
      return undefined;
    }
    decision = await check(request);
  }
  return decision.kind === "adopt" ? { kind: "say", notices: await adopt(ctx, seat, decision.guesses) } : decision;
}

async function adopt(ctx: ExtensionContext, seat: Seat, guesses: Guess[]): Promise<Notice[]> {
  const accepted: LikelyHome["pair"][] = [];
  for (const { title, homes } of ctx.hasUI ? guesses : []) {
    const home = await choose(ctx, title, homes);
    if (home) accepted.push(home.pair);
  }
  return shared().helper.call("adopt", { seat: seat.number, accepted: ctx.hasUI ? accepted : null });
}

/** One option makes a yes-or-no question. */
async function choose<T extends { label: string }>(
  ctx: ExtensionContext,
  title: string,
  options: T[],
): Promise<T | undefined> {
  const labels = options.map(({ label }) => forReader(ctx, label));
  const question = forReader(ctx, title);
  if (options.length === 1) return (await ctx.ui.confirm(question, labels.join())) ? options[0] : undefined;
  const picked = await ctx.ui.select(question, [...labels, "Cancel"]);
  return options.find((_, index) => labels[index] === picked);
}

/** No move came of a request, so the user is told of any worktree that was made for it. */
export async function abandon(ctx: ExtensionContext, seat: Seat, request?: MoveRequest): Promise<void> {
  const call = { seat: seat.number, request: request ?? null };
  tell(
    ctx,
    await shared()
      .helper.call("abandon", call)
      .catch(() => []),
  );
}
