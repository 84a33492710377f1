/**
 * Holds messages back while the session's model is missing.
 *
 * pi takes its default model when it opens a session whose own it cannot find, such as one from an extension of the old
 * project. The user never meant that provider to read the conversation, so nothing is sent until the session's model
 * has turned up or the user has picked another. It may turn up late: an extension can register a provider at any time.
 */

import {
  type ExtensionAPI,
  type ExtensionContext,
  parseArgs,
  type SessionEntry,
} from "@earendil-works/pi-coding-agent";
import type { Notice } from "../generated/protocol.ts";
import { checkBeforeSending } from "../internals/before-sending.ts";
import { directoryInPrompt, newestFirst } from "../session/branch.ts";
import { visitOf } from "../session/entries.ts";

export interface ModelName {
  provider: string;
  id: string;
}

type ThinkingLevel = ReturnType<ExtensionAPI["getThinkingLevel"]>;

/** An extension's `pi`, or pi's own session object. One returns `false` for a model without a key, and the other throws. */
interface ModelSelector {
  setModel(model: Parameters<ExtensionAPI["setModel"]>[0]): Promise<unknown>;
  setThinkingLevel(level: ThinkingLevel): void;
}

export interface ModelMemory {
  /** `since` is the session's last entry when the model was lost. */
  lostModel?: (ModelName & { since: string | null; thinkingLevel?: ThinkingLevel | undefined }) | undefined;
}

/** Records that the session is to use `model`, if pi has selected another. */
export function expectModel(
  memory: ModelMemory,
  ctx: ExtensionContext,
  model: ModelName | undefined,
  thinkingLevel?: ThinkingLevel,
): void {
  memory.lostModel = undefined;
  if (!model || isSelected(ctx, model)) return;
  memory.lostModel = { provider: model.provider, id: model.id, thinkingLevel, since: ctx.sessionManager.getLeafId() };
}

/** The model that was lost, unless one has been selected since. Picking pi's own choice again makes no event, only an entry. */
export function stillLostModel(memory: ModelMemory, ctx: ExtensionContext): ModelMemory["lostModel"] {
  const lost = memory.lostModel;
  const entries = lost ? ctx.sessionManager.getEntries() : [];
  const later = entries.slice(entries.findLastIndex(({ id }) => id === lost?.since) + 1);
  if (later.some(({ type }) => type === "model_change")) memory.lostModel = undefined;
  return memory.lostModel;
}

/** Selects the lost model if pi has it by now. Otherwise returns why nothing may be sent. */
export async function recoverModel(
  memory: ModelMemory,
  ctx: ExtensionContext,
  selector: ModelSelector,
): Promise<string | undefined> {
  const lost = stillLostModel(memory, ctx);
  const found = lost && ctx.modelRegistry.find(lost.provider, lost.id);
  if (found) await selector.setModel(found).catch(() => false);
  if (lost && stillLostModel(memory, ctx))
    return `the model ${lost.provider}/${lost.id} is not available here, and no other has been picked`;
  if (lost?.thinkingLevel) selector.setThinkingLevel(lost.thinkingLevel);
  return undefined;
}

/**
 * Call this once every extension has started. Returns a warning if the model is still lost. Without `pi`, this
 * extension is not loaded in the session, and can select the model only when a message is sent.
 */
export async function recoverModelAtStart(
  memory: ModelMemory,
  ctx: ExtensionContext,
  pi: ExtensionAPI | undefined,
): Promise<Notice[]> {
  if (pi) await recoverModel(memory, ctx, pi);
  else if (memory.lostModel) checkBeforeSending(ctx, (session) => recoverModel(memory, ctx, session));
  const lost = memory.lostModel;
  if (!lost || (!pi && ctx.modelRegistry.find(lost.provider, lost.id))) return [];
  const text = `The model ${lost.provider}/${lost.id} is not available here. No message is sent until you have picked one, with /model or --model.`;
  return [{ level: "warning", text }];
}

/** For a session that pi opens after it has moved: the model that it last used, if pi has not gone on with that. */
export function modelLostWhileClosed(ctx: ExtensionContext): ModelName | undefined {
  const last = newestModel(ctx, ["message", "model_change"]);
  if (!last || isSelected(ctx, last) || parseArgs(process.argv.slice(2)).model) return undefined;
  // An answer names the real model that a virtual one has asked.
  const isVirtual =
    ctx.modelRegistry.find(last.provider, last.id) && isSelected(ctx, newestModel(ctx, ["model_change"]));
  return !isVirtual && hasMovedSinceLastAnswer(ctx) ? last : undefined;
}

function isSelected(ctx: ExtensionContext, model: ModelName | undefined): boolean {
  return model?.provider === ctx.model?.provider && model?.id === ctx.model?.id;
}

function newestModel(ctx: ExtensionContext, types: SessionEntry["type"][]): ModelName | undefined {
  for (const entry of newestFirst(ctx)) {
    const model = types.includes(entry.type) && modelOf(entry);
    if (model) return model;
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
