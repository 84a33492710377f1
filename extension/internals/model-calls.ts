/** Runs pi's calls to a provider with that provider's own variables. pi has no API for that, so its methods are wrapped. */

import { createModels } from "@earendil-works/pi-ai";
import { type ExtensionContext, ModelRuntime } from "@earendil-works/pi-coding-agent";
import { processState } from "../common/process-state.ts";
import type { EnvironmentState } from "../generated/protocol.ts";
import { runWithOverrides, runWithoutOverrides } from "./process-env.ts";

type Accounts = EnvironmentState["accounts"];
/** Each method below takes the provider first, or its name, or one of its models. */
type Subject = string | { provider?: string; id: string };
type Wrapper = (call: (...args: unknown[]) => unknown, provider: string, rest: unknown[]) => unknown;

/** The third argument of these has callbacks, which run other extensions' handlers. */
const REQUESTS = ["stream", "streamSimple", "streamDeferred", "cancelDeferred", "generateImages", "classify"];
const KEY_LOOKUPS = ["getAuth", "getProviderAuthStatus", "getCompatibilityRequestConfig"];
/** pi refreshes all providers in one call. These are the steps that it takes for each. */
const REFRESH_STEPS = ["readCredential", "checkProviderAuth", "resolveRefreshCredential", "runProviderRefreshPhase"];

const modelsPrototype = (): object => Object.getPrototypeOf(createModels());

/** Whether pi still has the methods that we wrap. With `ctx`, it also checks that the session uses the classes that we wrap. */
export function canSeparateModelCalls(ctx?: ExtensionContext): boolean {
  const has = (owner: object, names: string[]): boolean =>
    names.every((name) => Object.getOwnPropertyDescriptor(owner, name)?.writable);
  try {
    const runtime = ctx && Reflect.get(ctx.modelRegistry, "runtime");
    return (
      Object.getOwnPropertyDescriptor(process, "env")?.configurable === true &&
      has(ModelRuntime.prototype, [...REQUESTS, ...KEY_LOOKUPS, "resolveModel", "registerProvider"]) &&
      has(modelsPrototype(), [...REFRESH_STEPS, "login"]) &&
      (!ctx ||
        (runtime instanceof ModelRuntime &&
          Object.getPrototypeOf(Reflect.get(runtime, "models")) === modelsPrototype()))
    );
  } catch {
    return false;
  }
}

/** From now on, a provider's calls see its overrides in `accounts`, until the user logs in to it. */
export function separateModelCalls(accounts: () => Accounts): void {
  const asProvider: Wrapper = (call, provider, rest) =>
    runWithOverrides(accounts()[provider]?.overrides ?? {}, () => call(...rest));
  processState("model calls", () => {
    wrap(ModelRuntime.prototype, KEY_LOOKUPS, asProvider);
    wrap(modelsPrototype(), REFRESH_STEPS, asProvider);
    wrap(ModelRuntime.prototype, REQUESTS, (call, provider, [input, options]) =>
      asProvider(call, provider, [input, options && withCallbacksOutside(options)]),
    );
    // This runs a virtual model's router, which is an extension's code.
    wrap(ModelRuntime.prototype, ["resolveModel"], (call, _, rest) => runWithoutOverrides(() => call(...rest)));
    wrap(ModelRuntime.prototype, ["registerProvider"], (call, provider, [config]) =>
      asProvider(call, provider, [{ ...(config as object), ...accounts()[provider]?.registration }]),
    );
    wrap(modelsPrototype(), ["login"], async (call, provider, rest) => {
      const credential = await runWithOverrides({}, () => call(...rest));
      delete accounts()[provider];
      return credential;
    });
  });
}

function wrap(owner: object, names: string[], wrapper: Wrapper): void {
  for (const name of names) {
    const original = Reflect.get(owner, name);
    Reflect.set(owner, name, function (this: unknown, subject: Subject, ...rest: unknown[]) {
      const provider = typeof subject === "string" ? subject : (subject.provider ?? subject.id);
      return wrapper(original.bind(this, subject), provider, rest);
    });
  }
}

function withCallbacksOutside(options: object): object {
  const outside = (value: unknown): unknown =>
    typeof value === "function" ? (...args: unknown[]) => runWithoutOverrides(() => value(...args)) : value;
  return Object.fromEntries(Object.entries(options).map(([name, value]) => [name, outside(value)]));
}
