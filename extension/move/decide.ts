/** Asks the helper whether a move goes ahead, and puts the helper's questions to the user. */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Choice, Decision, PiState, Request } from "../generated/protocol.ts";
import { isUserBashRunning } from "../internals/user-bash.ts";
import { notify } from "../notices/notify.ts";
import { shortenPathsInTui } from "../notices/text.ts";
import { patchesSinceCacheWasKept } from "../prompt/cache.ts";
import { piProcess, processDir } from "../seat/pi-process.ts";
import type { Seat } from "../seat/seat.ts";
import { visitsOf } from "../session/entries.ts";

export function piState(ctx: ExtensionContext): PiState {
  const history = visitsOf(ctx);
  return {
    header: JSON.stringify(ctx.sessionManager.getHeader()),
    history: JSON.stringify(history),
    canAsk: ctx.hasUI,
    isTerminal: ctx.mode === "tui",
    bashRunning: isUserBashRunning(ctx),
    keepsCache: history.some(({ keepCache }) => keepCache) && patchesSinceCacheWasKept(ctx) !== undefined,
    processDir: processDir(),
    hasMcpAdapter: [...piProcess().seats].some(({ instance }) => instance?.pi.getCommands().some(isMcpAdapterCommand)),
  };
}

/** pi-mcp-adapter has this command wherever it is installed. pi numbers a command that is registered twice. */
function isMcpAdapterCommand({ name }: { name: string }): boolean {
  return /^mcp-auth(:\d+)?$/.test(name);
}

/** Returns `undefined` if the user says no. `owedReply` names the request of a shell that may yet withdraw it. */
export async function decide(
  ctx: ExtensionContext,
  seat: Seat,
  state: PiState,
  request: Request,
  owedReply: string | null = null,
): Promise<Exclude<Decision, { kind: "ask" }> | undefined> {
  const decision = await piProcess().helper.callWithRetry("decide", { seat: seat.number, state, request, owedReply });
  if (decision.kind !== "ask") return decision;
  const next = (await askUser(ctx, decision.title, decision.choices)) ?? decision.otherwise;
  if (next) return decide(ctx, seat, state, next, owedReply);
  await abandonRequest(ctx, seat, state, decision.choices[0]?.request ?? null);
  return undefined;
}

/** Returns the request that the user picks. A single choice is asked as a yes-or-no question. */
async function askUser(ctx: ExtensionContext, title: string, choices: Choice[]): Promise<Request | null | undefined> {
  const labels = choices.map(({ label }) => shortenPathsInTui(ctx, label));
  const question = shortenPathsInTui(ctx, title);
  if (choices.length === 1) return (await ctx.ui.confirm(question, labels.join())) ? choices[0]?.request : undefined;
  const picked = await ctx.ui.select(
    question,
    choices.every(({ request }) => request) ? [...labels, "Cancel"] : labels,
  );
  return choices.find((_, index) => labels[index] === picked)?.request;
}

/** No move came of a request, so the user is told of any worktree that was made for it. */
export async function abandonRequest(
  ctx: ExtensionContext,
  seat: Seat,
  state: PiState,
  request: Request | null,
): Promise<void> {
  const call = { seat: seat.number, state, request: { abandon: request }, owedReply: null };
  const decision = await piProcess()
    .helper.call("decide", call)
    .catch(() => undefined);
  if (decision?.kind === "say") notify(ctx, decision.notices);
}
