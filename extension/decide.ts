/** Finding out whether a move goes ahead: the helper decides, and its questions are put to the user. */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { keptPatches } from "./cache.ts";
import { visitsOf } from "./history.ts";
import { tell } from "./notify.ts";
import type { Wish } from "./phase.ts";
import type { Decision, MoveRequest, PiState } from "./protocol.ts";
import { type Instance, processDir, type Seat, shared } from "./seat.ts";

export function piState({ traffic }: Instance, ctx: ExtensionContext): PiState {
  const history = visitsOf(ctx);
  return {
    header: JSON.stringify(ctx.sessionManager.getHeader()),
    history,
    canAsk: ctx.hasUI,
    isTerminal: ctx.mode === "tui",
    bashRunning: traffic.isBashRunning(ctx),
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
): Promise<Exclude<Decision, { kind: "ask" }> | undefined> {
  const { helper } = shared();
  const check = (request: MoveRequest): Promise<Decision> =>
    helper.callWithRetry("check", { seat: seat.number, state, request, owedReply });
  let decision = await ("request" in wish
    ? check(wish.request)
    : helper.callWithRetry("read", { seat: seat.number, state, ...wish }));
  while (decision.kind === "ask") {
    const { title, choices } = decision;
    const picked = await ask(
      ctx,
      title,
      choices.map(({ label }) => label),
    );
    const request = choices.find(({ label }) => label === picked)?.request;
    if (!request) {
      await abandon(ctx, seat, choices[0]?.request);
      return undefined;
    }
    decision = await check(request);
  }
  return decision;
}

async function ask(ctx: ExtensionContext, title: string, labels: string[]): Promise<string | undefined> {
  const [first = ""] = labels;
  if (labels.length > 1) return ctx.ui.select(title, [...labels, "Cancel"]);
  return (await ctx.ui.confirm(title, first)) ? first : undefined;
}

/** No move came of a request, so the helper removes the worktree that it may have made for it. */
export async function abandon(ctx: ExtensionContext, seat: Seat, request?: MoveRequest): Promise<void> {
  const call = { seat: seat.number, request: request ?? null };
  tell(
    ctx,
    await shared()
      .helper.call("abandon", call)
      .catch(() => []),
  );
}
