/** Finding out whether a move goes ahead: the helper decides, and its questions are put to the user. */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { keptPatches } from "./cache.ts";
import type { Choice, Decision, PiState, Request } from "./generated/protocol.ts";
import { visitsOf } from "./history.ts";
import { isBashRunning } from "./internals/user-bash.ts";
import { forReader, tell } from "./notify.ts";
import { processDir, type Seat, shared } from "./seat.ts";

export function piState(ctx: ExtensionContext): PiState {
  const history = visitsOf(ctx);
  return {
    header: JSON.stringify(ctx.sessionManager.getHeader()),
    history: JSON.stringify(history),
    canAsk: ctx.hasUI,
    isTerminal: ctx.mode === "tui",
    bashRunning: isBashRunning(ctx),
    keepsCache: history.some(({ keepCache }) => keepCache) && keptPatches(ctx) !== undefined,
    processDir: processDir(),
    hasMcpAdapter: [...shared().seats].some(({ instance }) => instance?.pi.getCommands().some(isOfMcpAdapter)),
  };
}

/** pi-mcp-adapter has this command wherever it is installed. pi numbers a command that is registered twice. */
function isOfMcpAdapter({ name }: { name: string }): boolean {
  return /^mcp-auth(:\d+)?$/.test(name);
}

/** `undefined` if the user says no. `owedReply` names the request of a shell that may yet withdraw it. */
export async function decide(
  ctx: ExtensionContext,
  seat: Seat,
  state: PiState,
  request: Request,
  owedReply: string | null = null,
): Promise<Exclude<Decision, { kind: "ask" }> | undefined> {
  const decision = await shared().helper.callWithRetry("decide", { seat: seat.number, state, request, owedReply });
  if (decision.kind !== "ask") return decision;
  const next = (await choose(ctx, decision.title, decision.choices)) ?? decision.otherwise;
  if (next) return decide(ctx, seat, state, next, owedReply);
  await abandon(ctx, seat, state, decision.choices[0]?.request ?? null);
  return undefined;
}

/** One choice makes a yes-or-no question. */
async function choose(ctx: ExtensionContext, title: string, choices: Choice[]): Promise<Request | null | undefined> {
  const labels = choices.map(({ label }) => forReader(ctx, label));
  const question = forReader(ctx, title);
  if (choices.length === 1) return (await ctx.ui.confirm(question, labels.join())) ? choices[0]?.request : undefined;
  const picked = await ctx.ui.select(
    question,
    choices.every(({ request }) => request) ? [...labels, "Cancel"] : labels,
  );
  return choices.find((_, index) => labels[index] === picked)?.request;
}

/** No move came of a request, so the user is told of any worktree that was made for it. */
export async function abandon(
  ctx: ExtensionContext,
  seat: Seat,
  state: PiState,
  request: Request | null,
): Promise<void> {
  const call = { seat: seat.number, state, request: { abandon: request }, owedReply: null };
  const decision = await shared()
    .helper.call("decide", call)
    .catch(() => undefined);
  if (decision?.kind === "say") tell(ctx, decision.notices);
}
