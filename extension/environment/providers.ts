/** Lists the model providers that keep their variables through a move. A provider without a key takes the target's. */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { KeyProvider } from "../generated/protocol.ts";
import { newestFirst } from "../session/branch.ts";
import { environmentState } from "./variables.ts";

const VIRTUAL_API = "pi-virtual";

export function providersInUse(ctx: ExtensionContext): KeyProvider[] {
  const { model, modelRegistry } = ctx;
  const used = new Set<string>(model ? [model.provider] : []);
  const candidates = new Set(used);
  if (model?.api === VIRTUAL_API) {
    // It may ask any decision model, and send its next request to any provider that has a key.
    for (const { provider } of [...modelRegistry.getAll(), ...modelRegistry.getModelsOfType("classifier")]) {
      candidates.add(provider);
    }
    for (const entry of newestFirst(ctx)) {
      if (entry.type === "message" && entry.message.role === "assistant") used.add(entry.message.provider);
    }
  }
  const accounts = environmentState()?.accounts ?? {};
  // A key that an earlier move has kept may be missing only for now, as when `auth.json` has a mistake.
  const isKept = (name: string): boolean => Object.keys(accounts[name]?.overrides ?? {}).length > 0;
  const withKey = [...candidates].filter(
    (name) => isKept(name) || modelRegistry.getProviderAuthStatus(name).configured,
  );
  // A provider that went with a project's extension may come back with the next project's.
  const absent = Object.keys(accounts).filter((name) => !candidates.has(name) && !modelRegistry.getProvider(name));
  return [...withKey, ...absent].map((name) => {
    const keySource = modelRegistry.getProviderAuthStatus(name).label ?? null;
    const config = modelRegistry.getRegisteredProviderConfig(name);
    const registration = config ? { apiKey: config.apiKey, baseUrl: config.baseUrl, headers: config.headers } : null;
    return { name, keySource, registration, isUsed: used.has(name) };
  });
}
