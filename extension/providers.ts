/** The providers whose keys a move must leave as they are. */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Follow } from "./generated/protocol.ts";
import { newestFirst } from "./history.ts";

const VIRTUAL_API = "pi-virtual";

export function providersInUse(ctx: ExtensionContext): Pick<Follow, "provider" | "keySource" | "routes"> {
  const { model, modelRegistry } = ctx;
  const keySourceOf = (name: string): string | null => modelRegistry.getProviderAuthStatus(name).label ?? null;
  const own = { provider: model?.provider ?? null, keySource: model ? keySourceOf(model.provider) : null };
  const isKnown = model && modelRegistry.find(model.provider, model.id);
  if (isKnown && model.api !== VIRTUAL_API) return { ...own, routes: [] };

  // A virtual model may send its next request to any provider that has a key. So may a user whose model pi has lost.
  const used = new Set<string>();
  for (const entry of newestFirst(ctx)) {
    if (entry.type === "message" && entry.message.role === "assistant") used.add(entry.message.provider);
  }
  const names = new Set([...used, ...modelRegistry.getAvailable().map(({ provider }) => provider)]);
  return { ...own, routes: [...names].map((name) => ({ name, keySource: keySourceOf(name), isUsed: used.has(name) })) };
}
