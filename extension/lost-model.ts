/**
 * A model that came from an extension of the old project is gone after a move, and pi takes its default in its place.
 * The user never meant that provider to read the conversation, so nothing goes to it until they have picked a model.
 */

import { type ExtensionContext, parseArgs, type SessionEntry } from "@earendil-works/pi-coding-agent";
import { directoryInPrompt, newestFirst, visitOf } from "./history.ts";
import { holdBack } from "./internals/hold-back.ts";

export interface ModelName {
  provider: string;
  id: string;
}

export interface ModelMemory {
  /** `since` is the session's last entry at that time. */
  lostModel?: (ModelName & { since: string | null }) | undefined;
}

export function loseModel(memory: ModelMemory, ctx: ExtensionContext, { provider, id }: ModelName): string {
  memory.lostModel = { provider, id, since: ctx.sessionManager.getLeafId() };
  return `The model ${provider}/${id} is not available here. No message is sent until you have picked one, with /model or --model.`;
}

/** For a session that has come to where this extension is not loaded. Returns what to tell the user. */
export function loseModelUnseen(ctx: ExtensionContext, model: ModelName | undefined): string | undefined {
  if (!model || ctx.modelRegistry.find(model.provider, model.id)) return undefined;
  const memory: ModelMemory = {};
  holdBack(ctx, () => missingModel(memory, ctx));
  return loseModel(memory, ctx, model);
}

/** The model that was lost, unless the user has picked one since. Picking pi's own choice again makes no event, only an entry. */
export function stillLost(memory: ModelMemory, ctx: ExtensionContext): ModelName | undefined {
  const lost = memory.lostModel;
  const entries = lost ? ctx.sessionManager.getEntries() : [];
  const later = entries.slice(entries.findLastIndex(({ id }) => id === lost?.since) + 1);
  if (later.some(({ type }) => type === "model_change")) memory.lostModel = undefined;
  return memory.lostModel;
}

/** Why nothing may be sent, if that is so. */
export function missingModel(memory: ModelMemory, ctx: ExtensionContext): string | undefined {
  const lost = stillLost(memory, ctx);
  return lost && `the model ${lost.provider}/${lost.id} is not available here, and no other has been picked`;
}

/** For a session that pi opens after it has moved: the model that it last used, if pi does not have that. */
export function lostWhileClosed(ctx: ExtensionContext): ModelName | undefined {
  if (parseArgs(process.argv.slice(2)).model) return undefined;
  for (const entry of newestFirst(ctx)) {
    const model = modelOf(entry);
    if (model)
      return !ctx.modelRegistry.find(model.provider, model.id) && hasMovedSinceLastAnswer(ctx) ? model : undefined;
  }
  return undefined;
}

/** A move from the shell leaves no entry, but the stored prompt names the directory of the last request. */
function hasMovedSinceLastAnswer(ctx: ExtensionContext): boolean {
  let hasPassedAnswer = false;
  for (const entry of newestFirst(ctx)) {
    if (!hasPassedAnswer && visitOf(entry)) return true;
    const named = directoryInPrompt(entry);
    if (named) return named !== ctx.cwd.replaceAll("\\", "/");
    hasPassedAnswer ||= entry.type === "message" && entry.message.role === "assistant";
  }
  return false;
}

function modelOf(entry: SessionEntry): ModelName | undefined {
  if (entry.type === "model_change") return { provider: entry.provider, id: entry.modelId };
  const message = entry.type === "message" ? entry.message : undefined;
  return message?.role === "assistant" ? { provider: message.provider, id: message.model } : undefined;
}
