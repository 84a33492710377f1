/** The providers whose keys pi must keep through a move. */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { KeyProvider } from "./generated/protocol.ts";
import { newestFirst } from "./history.ts";

const VIRTUAL_API = "pi-virtual";

export function providersInUse(ctx: ExtensionContext): KeyProvider[] {
  const { model, modelRegistry } = ctx;
  const used = new Set<string>(model ? [model.provider] : []);
  const describe = (name: string): KeyProvider => {
    const keySource = modelRegistry.getProviderAuthStatus(name).label ?? null;
    const key = modelRegistry.getRegisteredProviderConfig(name)?.apiKey;
    return { name, keySource, registeredKey: key && /^!|\$/.test(key) ? key : null, isUsed: used.has(name) };
  };
  const isKnown = model && modelRegistry.find(model.provider, model.id);
  if (isKnown && model.api !== VIRTUAL_API) return [describe(model.provider)];

  // A virtual model may ask any decision model, and send its next request to any provider that has a key. So may a user
  // whose model pi has lost.
  for (const entry of newestFirst(ctx)) {
    if (entry.type === "message" && entry.message.role === "assistant") used.add(entry.message.provider);
  }
  const known = new Set(
    [...modelRegistry.getAll(), ...modelRegistry.getModelsOfType("classifier")].map((it) => it.provider),
  );
  const withKey = [...known].filter((name) => modelRegistry.getProviderAuthStatus(name).configured);
  return [...new Set([...used, ...withKey])].map(describe);
}
